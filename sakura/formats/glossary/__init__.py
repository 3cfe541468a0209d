"""Glossary files, as the client tools and spreadsheets write them."""

import logging
from pathlib import Path, PurePath

from sakura.errors import FileError
from sakura.formats.base import Source
from sakura.formats.glossary.delimited import read_rows
from sakura.formats.glossary.export import GLOSSARY_SUFFIXES, write_glossary
from sakura.formats.glossary.objects import looks_like_json, read_objects
from sakura.formats.glossary.table import Entry, Warn, merge_cells, merge_columns, read_table
from sakura.formats.glossary.workbook import read_workbook
from sakura.formats.limits import MAX_GLOSSARY_BYTES, check_size, read_file
from sakura.formats.places import worded
from sakura.formats.workbooks import FORMULA_ERRORS, is_workbook
from sakura.i18n import Text, listed, msg, sentences
from sakura.types import Term
from sakura.utils.decoding import UNICODE, guess_encoding, guessed

__all__ = ["GLOSSARY_SUFFIXES", "parse_glossary", "read_glossary", "write_glossary"]

log = logging.getLogger(__name__)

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
    """The file's terms in its order, each source once, with the notes of all its entries.

    One with no target yet is left out unless `keep_empty`.
    """
    check_size(name, len(data), MAX_GLOSSARY_BYTES)
    repeats: dict[str, list[Term]] = {}
    targets: dict[str, str] = {}
    patterns, conflicts, unnamed, failed = [], [], [], []
    for place, term, regex in _entries(data, name, encoding, flag, warn):
        if term.target in FORMULA_ERRORS:
            failed.append(place)
        if regex and not _REGEX_SYNTAX.isdisjoint(term.source):
            patterns.append(place)
        elif term.source:
            repeats.setdefault(term.source, []).append(term)
            if term.target and targets.setdefault(term.source, term.target) != term.target:
                targets[term.source] = term.target
                conflicts.append(place)
        elif term.target:
            unnamed.append(place)
    terms = [
        _merged(each, targets.get(source, "")) for source, each in repeats.items() if keep_empty or source in targets
    ]
    if not terms:
        warn(msg("{name} holds no term with a translation.", name=name))
    if patterns:
        cause = msg("{name}: skipping regular expressions ({places}).", name=name, places=_some(patterns))
        warn(sentences(cause, msg("Put them in --rules.").on_page(msg("Put them in the project's Rules."))))
    if failed:
        warn(
            msg(
                "{name} has a formula's error in place of a translation ({places}). Correct it there.",
                name=name,
                places=_some(failed),
            )
        )
    if conflicts:
        warn(
            msg(
                "{name} gives a term a second translation ({places}). The later one is used.",
                name=name,
                places=_some(conflicts),
            )
        )
    if unnamed:
        warn(msg("{name}: skipping translations with no term ({places}).", name=name, places=_some(unnamed)))
    return terms


def _merged(terms: list[Term], target: str) -> Term:
    """One term with all that its entries say."""
    if len(terms) == 1:
        return terms[0]
    note, gender, kind = map(merge_cells, zip(*(term[2:5] for term in terms), strict=True))
    columns = merge_columns(column for term in terms for column in term.columns)
    return Term(terms[0].source, target, note, gender, kind, columns)


def _entries(data: bytes, name: str, encoding: str | None, flag: str, warn: Warn) -> list[Entry]:
    suffix = PurePath(name).suffix.lower()
    if suffix == ".xlsx" or is_workbook(data):
        return read_workbook(data, name, warn)
    text = Source({name: data}, encoding or _encoding(data, name, flag, warn), flag).text
    if text.strip() and (suffix == ".json" or looks_like_json(text)):
        return read_objects(text, name)
    return read_table(read_rows(text, name), name, warn)


def _encoding(data: bytes, name: str, flag: str, warn: Warn) -> str:
    """A wrong guess would put nonsense into every name of the book, and a short list gives little to go by."""
    sample = data[: 1 << 20]
    fits_gb2312 = "\ufffd" not in sample.decode("gb2312", "replace")
    encoding = guess_encoding(data, big5=not fits_gb2312)
    # GBK and EUC-JP have their kana in the same place, and a list of names holds little else.
    if encoding.startswith("euc") and fits_gb2312 and sum(byte > 0x7F for byte in sample) < _TELLING_BYTES:
        fix = msg("Save it as UTF-8, or set {flag} gbk or {flag} euc-jp.", flag=flag).on_page(
            msg("Choose its Text encoding. A file that was saved on a Chinese Windows is GBK.")
        )
        raise FileError(sentences(msg("{name} could be GBK or EUC-JP.", name=name), fix), reason="ambiguous_encoding")
    if encoding not in UNICODE:
        warn(guessed(name, encoding, flag))
    return encoding


def _some(places: list[str]) -> Text:
    shown = listed(map(worded, places[:5]))
    return msg("{places} and {count} more", places=shown, count=len(places) - 5) if len(places) > 5 else shown
