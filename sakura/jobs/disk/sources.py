"""Find and read the source files on disk."""

import logging
import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from sakura.errors import FileError
from sakura.formats import Document, is_supported, read_source
from sakura.formats.account import Reason
from sakura.i18n import Text, msg, recognized
from sakura.utils.japanese import has_kana

log = logging.getLogger(__name__)

_TELLING_LENGTH = 50
"""Characters. A shorter Japanese text may well be all kanji."""


def identity(path: Path) -> str:
    """One spelling for all the names of a path."""
    return storable(os.path.normcase(os.path.realpath(path)))


def storable(name: str) -> str:
    """An archive from Windows often unpacks to names that are not valid Unicode."""
    return name.encode(errors="backslashreplace").decode()


def read_files(source: Path) -> dict[str, bytes]:
    return {storable(name): data for name, data in read_source(source).items()}


def read(source: Path, parse: Callable[[dict[str, bytes]], Document]) -> tuple[dict[str, bytes], Document]:
    files = read_files(source)
    try:
        return files, parse(files)
    except FileError as error:
        # A format knows the file by its name alone, which many folders of a game may have.
        message = msg("{folder}: {cause}", folder=source.parent, cause=error) if source.parent.parts else error.message
        raise FileError(message) from error


def not_japanese(source: Path, document: Document) -> Text | None:
    """A warning, if the file does not look like something to translate."""
    texts = [segment.text for segment in document.segments]
    if not texts:
        if document.paired:  # Its reader has said why.
            return None
        if any(omission.reason is Reason.CHINESE for omission in document.omissions):
            return msg("{name} has hardly any kana: it is Chinese already, so its output is a copy of it.", name=source)
        return msg("{name} has no Japanese to translate, so its output is a copy of it.", name=source)
    if sum(map(len, texts)) >= _TELLING_LENGTH and 20 * sum(map(has_kana, texts)) < len(texts):
        return msg("{name} has hardly any kana. It may be Chinese already, or read in the wrong encoding.", name=source)
    return None


def files_in(folder: Path, skipped: Collection[Path] = ()) -> Iterator[Path]:
    """The supported files at any depth, in order, less hidden ones and those in or under `skipped`."""

    def refuse(error: OSError) -> None:
        raise FileError(
            msg(
                "Cannot read {path}: {cause}. Check the folder's permissions.",
                path=error.filename,
                cause=recognized(error.strerror),
            )
        )

    avoided = set(map(identity, skipped))
    unsupported = 0
    for parent, folders, names in os.walk(folder, onerror=refuse):
        for entries in (folders, names):
            visible = sorted(name for name in entries if not name.startswith((".", "__MACOSX")))
            entries[:] = [name for name in visible if identity(Path(parent, name)) not in avoided]
        unsupported += sum(not is_supported(name) for name in names)
        yield from (Path(parent, name) for name in names if is_supported(name))
    if unsupported:
        log.info(msg("{folder}: passing over {count} files of other kinds", folder=folder, count=unsupported))
