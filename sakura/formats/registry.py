"""Choose the format of a source."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from sakura.errors import FileError
from sakura.formats.base import Document, Source, lines
from sakura.formats.epub.book import Epub
from sakura.formats.games.formats import GAME_FORMATS
from sakura.formats.games.leftovers import leftovers
from sakura.formats.limits import MAX_FILE_BYTES, check_size, read_file
from sakura.formats.markdown.blocks import Markdown
from sakura.formats.subtitles.ass import Ass
from sakura.formats.subtitles.lrc import Lrc
from sakura.formats.subtitles.srt import Srt, Vtt
from sakura.formats.text import PlainText
from sakura.formats.workbooks import is_workbook
from sakura.i18n import listed, msg, sentences

# The first that claims a source reads it.
FORMATS: list[type[Document]] = [*GAME_FORMATS, Epub, Markdown, Srt, Vtt, Ass, Lrc, PlainText]

SUFFIXES = tuple(sorted({suffix for document in FORMATS for suffix in document.suffixes}))

_ADVICE = {
    (".mobi", ".azw", ".azw3", ".kfx", ".fb2"): msg("Convert it to EPUB first, with Calibre for example."),
    (".pdf", ".doc", ".docx", ".odt", ".rtf", ".htm", ".html"): msg("Save it as text or convert it to EPUB first."),
    (".zip", ".rar", ".7z", ".gz", ".tar"): msg("Unpack it and translate the folder.").on_page(
        msg("Unpack it, and add the files that are inside.")
    ),
    (".ks", ".rpyc", ".rpa", ".xp3", ".exe", ".rvdata2", ".wolf"): msg(
        "It is part of a game: translate the whole folder."
    ).on_page(msg("It is part of a game: drop the game's whole folder on the Library.")),
    (".mkv", ".mp4", ".sup", ".sub", ".idx"): msg("Extract its subtitles as SRT or ASS first."),
}


def is_supported(name: str | PurePath) -> bool:
    """Whether some format goes by this file's extension."""
    return PurePath(name).suffix.lower() in SUFFIXES


def read_source(path: Path) -> dict[str, bytes]:
    """What `open_document` takes, and what a job keeps."""
    if path.is_file() and not is_supported(path):
        raise _unsupported(path.name)
    return {path.name: read_file(path, MAX_FILE_BYTES)}


def open_document(
    files: Mapping[str, bytes] | Path,
    encoding: str | None = None,
    *,
    quiet: bool = False,
    rules: Sequence[tuple[str, str]] = (),
    translated: bool = False,
) -> Document:
    """Parse a file, or files given as relative names and bytes. `encoding` overrides the guess for text files.

    `quiet` is for files that have been opened before: it logs no warning. `Source` explains the others.
    """
    if isinstance(files, Path):
        files = read_source(files)
    if not files:
        raise FileError(msg("There is no file to translate."), reason="empty")
    source = Source(files, encoding, quiet=quiet, rules=rules, translated=translated)
    check_size(source.name, sum(map(len, files.values())), MAX_FILE_BYTES)
    for document in FORMATS:
        if document.claims(source):
            return _read(document, source)
    if len(files) > 1:
        raise FileError(
            msg(
                "No format reads {name} and {count} more as one. Translate each by itself.",
                name=source.name,
                count=len(files) - 1,
            ),
            reason="unsupported",
        )
    raise _unsupported(source.name)


def _read(reader: type[Document], source: Source) -> Document:
    document = reader(source)
    if reader in GAME_FORMATS and not is_workbook(source.data):
        document.omissions += list(leftovers(document, ((line.place, line.text) for line in lines(source.text))))
    return document


def _unsupported(name: str) -> FileError:
    suffix = PurePath(name).suffix.lower()
    if suffix:
        cause = msg("Cannot translate {name}: {suffix} files are not supported.", name=name, suffix=suffix)
    else:
        cause = msg("Cannot translate {name}: it has no extension to tell its format by.", name=name)
    supported = msg("Supported: {suffixes}.", suffixes=listed(SUFFIXES))
    advice = next((advice for suffixes, advice in _ADVICE.items() if suffix in suffixes), supported)
    return FileError(sentences(cause, advice), reason="unsupported")
