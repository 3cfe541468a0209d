"""Glossary files, as the client tools and spreadsheets write them."""

import logging
from pathlib import Path, PurePath

from sakura.errors import FileError
from sakura.formats.base import Source
from sakura.formats.glossary.delimited import read_rows
from sakura.formats.glossary.export import GLOSSARY_SUFFIXES, write_glossary
from sakura.formats.glossary.objects import looks_like_json, read_objects
from sakura.formats.glossary.table import Entry, Warn, read_table, tidy
from sakura.formats.glossary.workbook import read_workbook
from sakura.formats.limits import MAX_GLOSSARY_BYTES, check_size, read_file
from sakura.types import Term
from sakura.utils.decoding import guess_encoding

__all__ = ["GLOSSARY_SUFFIXES", "parse_glossary", "read_glossary", "write_glossary"]

log = logging.getLogger(__name__)

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_TELLING_BYTES = 320
"""Outside ASCII. From about 20 terms on, the detector no longer takes GBK for EUC-JP."""
_REGEX_SYNTAX = frozenset(r"\.^$*+?()[]{}|")


def read_glossary(path: Path, encoding: str | None = None, *, keep_empty: bool = False) -> list[Term]:
    return parse_glossary(read_file(path, MAX_GLOSSARY_BYTES), str(path), encoding, keep_empty=keep_empty)


def parse_glossary(
    data: bytes,
    name: str,
    encoding: str | None = None,
    *,
    keep_empty: bool = False,
    flag: str = "--glossary_encoding",
    warn: Warn = log.warning,
) -> list[Term]:
    """The file's terms in its order, each source once. One with no target yet is left out unless `keep_empty`."""
    check_size(name, len(data), MAX_GLOSSARY_BYTES)
    terms: dict[str, Term] = {}
    patterns, conflicts = [], []
    for entry in _entries(data, name, encoding, flag, warn):
        term = Term(*map(tidy, entry.term))
        earlier = terms.get(term.source)
        if entry.regex and not _REGEX_SYNTAX.isdisjoint(term.source):
            patterns.append(entry.place)
        elif term.source and (term.target or (keep_empty and not earlier)):
            if earlier and earlier.target not in ("", term.target):
                conflicts.append(entry.place)
            terms[term.source] = term
    if not terms:
        warn(f"{name} holds no term with a translation.")
    if patterns:
        warn(f"{name}: skipping regular expressions ({_some(patterns)}). Put them in --rules.")
    if conflicts:
        warn(f"{name} gives a term a second translation ({_some(conflicts)}). The later one is used.")
    return list(terms.values())


def _entries(data: bytes, name: str, encoding: str | None, flag: str, warn: Warn) -> list[Entry]:
    suffix = PurePath(name).suffix.lower()
    if data.startswith(_OLE_SIGNATURE):
        raise FileError(f"{name} is an old Excel workbook or has a password. Save it as .xlsx or CSV, without one.")
    if suffix == ".xlsx" or data.startswith(b"PK\x03\x04"):
        return read_workbook(data, name, warn)
    if encoding is None and _is_ambiguous(data):
        raise FileError(f"{name} could be GBK or EUC-JP. Save it as UTF-8, or set {flag} gbk or {flag} euc-jp.")
    text = Source({name: data}, encoding, flag).text
    if text.strip() and (suffix == ".json" or looks_like_json(text)):
        return read_objects(text, name)
    return read_table(read_rows(text, name), name, warn)


def _is_ambiguous(data: bytes) -> bool:
    """GBK and EUC-JP have their kana in the same place, and a short list of names holds little else.

    A wrong guess would put nonsense into every name of the book.
    """
    if sum(byte > 0x7F for byte in data[: 1 << 20]) >= _TELLING_BYTES:
        return False
    return guess_encoding(data).startswith("euc") and "\ufffd" not in data.decode("gb2312", "replace")


def _some(places: list[str]) -> str:
    return ", ".join(places[:5]) + (f" and {len(places) - 5} more" if len(places) > 5 else "")
