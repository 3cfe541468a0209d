"""Turn a user's bytes into text."""

import logging
from pathlib import Path

from sakura.errors import FileError
from sakura.i18n import Text, msg, recognized, sentences

log = logging.getLogger(__name__)

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_CANDIDATES = (*UNICODE, "cp932", "euc-jp", "gb18030")


def guess_encoding(data: bytes, big5: bool = False) -> str:
    """`big5` is for files that may be mostly Chinese."""
    import chardet

    candidates = (*_CANDIDATES, "big5") if big5 else _CANDIDATES
    guess = chardet.detect(data, include_encodings=candidates, no_match_encoding="utf-8", max_bytes=1 << 20)
    encoding = (guess["encoding"] or "utf-8").lower()
    return "big5hkscs" if encoding == "big5" else encoding  # Only the extension has kana in their usual place.


def decode(data: bytes, name: str, encoding: str | None = None, flag: str | None = None) -> str:
    """The text of the file called `name`, without a byte order mark and with its line ends as they are.

    `flag` is what the user sets this file's encoding with, if anything.
    """
    if encoding is None:
        encoding = guess_encoding(data)
        if encoding not in UNICODE:
            log.warning(guessed(name, encoding, flag))
    try:
        text = data.decode(encoding)
        text.encode()  # UTF-7 can spell half a character, which nothing can store.
        return text.removeprefix("\ufeff")
    except UnicodeError as error:
        cause = msg("{name} is not {encoding} text.", name=name, encoding=encoding)
        if isinstance(error, UnicodeDecodeError):
            cause = msg("{name} is not {encoding} text (byte {byte}).", name=name, encoding=encoding, byte=error.start)
        raise FileError(sentences(cause, encoding_fix(flag)), reason="encoding") from None
    except LookupError:
        message = msg("{encoding} is not an encoding. Try utf-8, cp932, euc-jp or gb18030.", encoding=encoding)
        raise FileError(message, reason="encoding") from None


def guessed(name: str, encoding: str, flag: str | None) -> Text:
    """The warning that a file is read in an encoding that nobody chose."""
    if not flag:
        return msg("Reading {name} as {encoding}. If that is wrong, save it as UTF-8.", name=name, encoding=encoding)
    values = {"name": name, "encoding": encoding}
    return msg("Reading {name} as {encoding}. If that is wrong, set {flag}.", flag=flag, **values).on_page(
        msg(
            "Reading {name} as {encoding}. If it looks garbled, upload it again and choose its Text encoding.", **values
        )
    )


def encoding_fix(flag: str | None) -> Text:
    if not flag:
        return msg("Save it as UTF-8.")
    return msg("Save it as UTF-8, or set {flag}.", flag=flag).on_page(
        msg("Save it as UTF-8, or choose its Text encoding and upload it again.")
    )


def unreadable(path: Path, error: OSError) -> FileError:
    return FileError(msg("Cannot read {path}: {cause}. Check the path.", path=path, cause=recognized(error.strerror)))


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise unreadable(path, error) from None
