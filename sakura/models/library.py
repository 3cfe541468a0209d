"""The models on disk: those in our model folder, and the Sakura models in the hub's cache."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Literal

from sakura.errors import SakuraError, SetupError
from sakura.i18n import Text, msg, recognized, sentences
from sakura.models.downloads.files import PARTIAL, Origin, Report, download, locked
from sakura.models.downloads.hub import HubModel, look_up
from sakura.models.gguf.identify import read_parts
from sakura.models.gguf.split import first_part, part_names
from sakura.models.releases import Release, find_releases, release_of_file
from sakura.utils.fetching import wait_for

log = logging.getLogger(__name__)

_LAST_USED = ".last-used"
_WEIGHTS = (".safetensors", ".bin")


@dataclass(frozen=True)
class Stored:
    name: str
    """A release's short name, or the path within the model folder."""
    path: Path
    """The GGUF file, or the checkpoint's folder."""
    files: tuple[Path, ...]
    size: int
    release: Release | None = None
    complete: bool = True
    ours: bool = True
    """False outside the model folder, as in the hub's cache, which other programs use too."""


class Library:
    def __init__(self, data_folder: Path) -> None:
        self.folder = data_folder.absolute() / "models"

    def stored(self) -> list[Stored]:
        """Every model, each under a name of its own. Unfinished downloads come last."""
        found = [*_scan(self.folder, ours=True), *_hub_cache()]
        models: dict[str, Stored] = {}
        for model in sorted(found, key=lambda model: (not model.complete, not model.ours, len(model.path.parts))):
            if model.release and model.release.name not in models:
                model = replace(model, name=model.release.name)
            models.setdefault(model.name, model)
        return list(models.values())

    def find(self, name: str) -> Stored | None:
        """Names are only compared with those listed, so none can lead out of the folders."""
        models = self.stored()
        releases = find_releases(name)
        names = [name, releases[0].name] if len(releases) == 1 else [name]
        exact = (model for wanted in names for model in models if model.name == wanted)
        loose = [model for model in models if _spelling(model.name) == _spelling(name)]
        return next(exact, loose[0] if len(loose) == 1 else None)

    def path_of(self, source: HubModel) -> Path:
        """Where it is kept. A release lies at the top, where users also put the files that they got elsewhere."""
        if source.release and not source.revision:
            return self.folder / source.release.file
        revision = "@" + re.sub(r"[^\w.-]|\.$", "_", source.revision) if source.revision else ""
        return self.folder / f"{source.repository}{revision}" / (source.file or "")

    def pull(self, source: HubModel, report: Report) -> Path:
        """Download what is not here yet, and return the model's path."""
        path = self.path_of(source)
        folder = path.parent if source.file else path
        log.info(msg("Downloading {name} from {host}", name=source.name, host=source.host))
        with self._locked(source.origin, path):
            files = wait_for(lambda: look_up(source), lambda: report(0, 0))
            download(source.origin, [(file, folder / PurePosixPath(file.name).name) for file in files], report)
        return path

    def remove(self, model: Stored) -> None:
        """Delete its own files and no others. Of a link, only the link goes."""
        root = self.folder.resolve()
        if not model.ours:
            cause = msg("{name} lies outside the model folder, where other programs may use it too.", name=model.name)
            fix = msg("Delete it yourself; from Hugging Face's cache, with `hf cache rm`.")
            raise SetupError(sentences(cause, fix.on_page(msg("Delete {path} yourself.", path=model.path))))
        if not all(file.parent.resolve().is_relative_to(root) for file in model.files):
            raise SetupError(
                msg(
                    "{name} is reached through a link that leaves {folder}. Remove it by hand.",
                    name=model.name,
                    folder=self.folder,
                )
            )
        with self._locked(Origin(model.name), model.path):
            try:
                for file in model.files:
                    file.unlink(missing_ok=True)
            except OSError as error:
                raise SakuraError(
                    msg(
                        "{name} cannot be removed: {cause}. Stop any server that has it loaded.",
                        name=model.name,
                        cause=recognized(error.strerror),
                    )
                ) from error
        with suppress(OSError):  # The first folder that holds anything else stays.
            for folder in model.files[0].parents[: len(model.files[0].relative_to(self.folder).parts) - 1]:
                folder.rmdir()

    @property
    def last_used(self) -> str:
        """The name of the model that was last loaded from here, or an empty string."""
        try:
            return (self.folder / _LAST_USED).read_text(encoding="utf-8", errors="replace")
        except OSError:
            return ""

    def note_used(self, path: Path) -> None:
        name = next((model.name for model in self.stored() if model.path == path), None)
        with suppress(OSError):  # The folder may be a read-only mount.
            if name:
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / _LAST_USED).write_text(name, encoding="utf-8", errors="replace")

    def _locked(self, origin: Origin, path: Path) -> AbstractContextManager[None]:
        name = hashlib.sha256(os.fsencode(path.relative_to(self.folder))).hexdigest()[:16]
        return locked(origin, self.folder / ".locks" / name)


def damage(model: Stored) -> Text | Literal[""]:
    """What is wrong with a GGUF file, such as one that a browser left cut short, or an empty string."""
    try:
        return _damage(model.path, model.size, model.path.stat().st_mtime_ns) if model.path.is_file() else ""
    except OSError:  # It has just been removed.
        return ""


def stored_at(path: Path) -> Stored:
    """A model that the user has named, wherever it is."""
    path = path.with_name(first_part(path.name))
    files = tuple(path.iterdir() if path.is_dir() else map(path.with_name, part_names(path.name)))
    return Stored(path.name, path, files, sum(map(_size, files)), release_of_file(path.name), ours=False)


@lru_cache(maxsize=256)
def _damage(path: Path, size: int, changed: int) -> Text | Literal[""]:
    """Cached for as long as the files stay the same, since the page asks every second or two."""
    try:
        read_parts(path)
    except SetupError as error:
        return error.message
    return ""


def _scan(root: Path, ours: bool) -> Iterator[Stored]:
    """Models at any depth, named by their paths."""
    for parent, folders, names in os.walk(root):
        folder = Path(parent)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        groups: dict[Path, list[Path]] = {}
        for name in sorted(name for name in names if not name.startswith(".")):
            final = found[1] if (found := PARTIAL.fullmatch(name)) else name
            if final.lower().endswith(".gguf"):
                groups.setdefault(folder / first_part(final), []).append(folder / name)
            elif folder != root or not ours:
                groups.setdefault(folder, []).append(folder / name)
        for path, files in groups.items():
            weights = any(file.suffix in _WEIGHTS for file in files)
            complete = (weights and "config.json" in names) if path == folder else path.is_file()
            # A checkpoint's config.json comes last, so before that its files are known only by an unfinished one.
            if complete or path != folder or any(PARTIAL.fullmatch(file.name) for file in files):
                name = path.relative_to(root).as_posix()
                release = None if "@" in name else release_of_file(path.name)
                yield Stored(name, path, tuple(files), sum(map(_size, files)), release, complete, ours)


def _hub_cache() -> Iterator[Stored]:
    from huggingface_hub import constants

    for folder in sorted(Path(constants.HF_HUB_CACHE).glob("models--*")):
        repository = folder.name.removeprefix("models--").replace("--", "/")
        if re.search("sakura|galtransl", repository, re.IGNORECASE):
            for snapshot in sorted(folder.glob("snapshots/*"), key=os.path.getmtime, reverse=True):
                for model in _scan(snapshot, ours=False):
                    if model.complete:
                        yield replace(model, name=str(PurePosixPath(repository, model.name)))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # A download has just renamed it, or a link is broken.
        return 0


def _spelling(name: str) -> str:
    return name.strip().lower().replace("\\", "/").removesuffix(".gguf")
