"""How large a user's file may be. Each limit is far above any real book or game script."""

from pathlib import Path
from typing import Literal

from sakura.errors import FileError
from sakura.i18n import msg, sentences
from sakura.utils.decoding import unreadable

_MB = 1 << 20

MAX_FILE_BYTES = 512 * _MB
MAX_TEXT_BYTES = 64 * _MB
"""Of a text file, or of all the pages and style sheets of a book together."""
MAX_GLOSSARY_BYTES = 32 * _MB
"""Unpacked, for a workbook."""
MAX_UNPACKED_BYTES = 1024 * _MB
MAX_MEMBERS = 20_000
MAX_NESTING = 200


def check_size(name: str, size: int, limit: int, of: Literal["file", "contents", "text"] = "file") -> None:
    if size <= limit:
        return
    values = {"name": name, "limit": limit // _MB}
    causes = {
        "file": msg("{name} is more than {limit} MB, which is the limit.", **values),
        "contents": msg("{name} unpacks to more than {limit} MB, which is the limit.", **values),
        "text": msg("{name} has text of more than {limit} MB, which is the limit.", **values),
    }
    raise FileError(sentences(causes[of], msg("Split it into smaller files.")), reason="too_large")


def too_deep(name: str) -> FileError:
    return FileError(
        msg(
            "{name} is nested more than {limit} levels deep, which is the limit. Flatten it.",
            name=name,
            limit=MAX_NESTING,
        ),
        reason="too_deep",
    )


def read_file(path: Path, limit: int) -> bytes:
    """The file's bytes. One past the limit is refused unread."""
    try:
        check_size(str(path), path.stat().st_size, limit)
        with path.open("rb") as file:
            # A pipe has no size to check beforehand.
            data = file.read() if path.is_file() else file.read(limit + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    check_size(str(path), len(data), limit)
    return data
