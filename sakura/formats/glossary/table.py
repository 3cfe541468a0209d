"""Find the terms in rows of cells: past a title, under a header or under none, in one table or several side by side."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from sakura.errors import FileError
from sakura.formats.glossary.headings import SUBJECT, columns_of, role
from sakura.formats.glossary.order import is_backwards, is_undecided, starts_with_notes
from sakura.formats.places import worded
from sakura.i18n import Text, msg, sentences
from sakura.types import GENDERS, Term
from sakura.utils.japanese import has_kana

Warn = Callable[[Text], None]
"""Told of what is left out of a file, or guessed."""

COMMENT = re.compile(r"\s*(?://|\\\\|#(?:[#\s]|[^\t,;>]*$))")

_FIELDS = ("source", "target", "note", "gender", "kind")
_HEADER_WITHIN = 20
_CONTROLS = re.compile("(?:[\x00-\x1f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff]|_x000D_)+")
"""The last is how Excel spells a carriage return."""
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff]")
"""These come along with text that is copied from a web page, and would keep a term from matching."""
_RULE = re.compile(r"[-=_*|:+\s]+")
_RULED_CELL = re.compile(r":?-+:|:?-{2,}:?|:-|={2,}")


class Row(NamedTuple):
    place: str
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Entry(NamedTuple):
    place: str
    term: Term
    regex: bool = False


def tidy(cell: str) -> str:
    """On one line, and with nothing that some form of glossary cannot hold."""
    return _CONTROLS.sub(" ", _INVISIBLE.sub("", cell)).strip()


def holds_terms(row: Row) -> bool:
    """Whether it is more than empty cells, a rule or a lone comment."""
    cells = list(filter(None, row.cells))
    if len(cells) == 1:
        return not _RULE.fullmatch(cells[0]) and not COMMENT.match(cells[0])
    return not all(map(_RULED_CELL.fullmatch, cells))


def find_header(rows: list[Row]) -> int | None:
    """The header's index."""
    pairs = 0
    for index, row in enumerate(rows[:_HEADER_WITHIN]):
        if {"source", "target"} <= _header_columns(row.cells, is_first=not pairs).keys():
            return index
        # Under several terms, a row that looks like a header is one more of them.
        pairs += row.filled > 1
        if pairs > 3:
            break
    return None


def _header_columns(headings: list[str], is_first: bool = True) -> dict[str, int]:
    columns = columns_of(headings)
    roles = [role(heading) for heading in headings[:2]]
    # The heading of a note, gender or kind vouches for a header in which one of the two names is unknown.
    if is_first and not columns.keys().isdisjoint(_FIELDS[2:]) and None in roles and {"source", "target"} & set(roles):
        unknown = roles.index(None)
        if unknown not in columns.values():
            columns.setdefault("target" if "source" in columns else "source", unknown)
    if is_first and columns.get("target") and SUBJECT.fullmatch(headings[columns["target"] - 1]):
        columns.setdefault("source", columns["target"] - 1)
    following = max(columns.get("source", 0), columns.get("target", 0)) + 1
    if not columns_of(headings[following : following + 1]):
        columns.setdefault("note", following)
    return columns


def read_table(rows: list[Row], name: str, warn: Warn) -> list[Entry]:
    """`rows` are stripped, and each holds terms."""
    if not rows:
        return []
    if (index := find_header(rows)) is not None:
        header = rows[index]
        if any(row.filled > 1 for row in rows[:index]):
            warn(msg("{name}: skipping what stands above the header ({place}).", name=name, place=worded(header.place)))
        rows = rows[index + 1 :]
        entries = [
            entry
            for section in _sections(header, rows)
            for headings, *body in _cut(section, _repeats(section[0].cells))
            for entry in _entries(body, _header_columns(headings.cells), headings.cells)
        ]
    else:
        start = next((index for index, row in enumerate(rows) if row.filled > 1), None)
        if start is None and all(len(row.cells) == 1 for row in rows):
            raise FileError(
                msg(
                    "{name} has no translation beside its terms ({place}). "
                    "Write each as source->target, or in two columns.",
                    name=name,
                    place=worded(rows[0].place),
                ),
                reason="no_targets",
            )
        rows = rows[start:]
        entries = [entry for body in _cut(rows, _gaps(rows)) for entry in _without_header(body, name, warn)]

    if unsplit := [row.place for row in rows if len(row.cells) == 1]:
        warn(
            msg(
                "{name}: no translation on {count} rows, first on {place}. Check its separator.",
                name=name,
                count=len(unsplit),
                place=worded(unsplit[0]),
            )
        )
    return entries


def _sections(header: Row, rows: list[Row]) -> list[list[Row]]:
    """The tables that stand one below another, each with its header. Those name the source and the target alike."""
    columns = _header_columns(header.cells)
    names = {header.cells[columns[found]] for found in ("source", "target")}
    sections = [[header]]
    for row in rows:
        if names.issubset(row.cells) and find_header([row]) is not None:
            sections.append([])
        sections[-1].append(row)
    return sections


def _cut(rows: list[Row], starts: list[int]) -> list[list[Row]]:
    """The tables that stand side by side, of which all but the first start at these columns."""
    if not starts:
        return [rows]
    tables = ([Row(row.place, row.cells[start:end]) for row in rows] for start, end in pairwise([0, *starts, None]))
    return [[row for row in table if row.filled] for table in tables]


def _repeats(headings: list[str]) -> list[int]:
    """Where a header starts anew: after an empty column or with its first heading again, or else at each source."""
    first = next(filter(None, headings))
    pairs = list(enumerate(pairwise(headings), 1))
    apart = [index for index, (before, heading) in pairs if heading and (not before or heading == first)]
    sources = [index for index, (_, heading) in pairs if "source" in columns_of([heading])]
    for starts in (apart, sources):
        spans = pairwise([0, *starts, len(headings)])
        if found := [start for start, end in spans if {"source", "target"} <= columns_of(headings[start:end]).keys()][
            1:
        ]:
            return found
    return []


def _gaps(rows: list[Row]) -> list[int]:
    """Where another table starts in rows with no header: after an empty column, with Japanese and its translation."""
    used = sorted({index for row in rows for index, cell in enumerate(row.cells) if cell})
    groups = [[index for _, index in run] for _, run in groupby(enumerate(used), lambda pair: pair[1] - pair[0])]
    return [
        group[0]
        for group in groups[1:]
        if len(group) > 1 and sum(map(has_kana, _column(rows, group[0]))) > sum(map(has_kana, _column(rows, group[1])))
    ]


def _column(rows: list[Row], index: int) -> list[str]:
    """Its cells that are not empty."""
    return [cell for row in rows for cell in row.cells[index : index + 1] if cell]


def _without_header(rows: list[Row], name: str, warn: Warn) -> list[Entry]:
    first = min(next(index for index, cell in enumerate(row.cells) if cell) for row in rows)
    if len(rows) > 1 and all(len(row.cells) > first + 2 and row.cells[first].isdecimal() for row in rows):
        first += 1  # The rows are numbered.
    columns = {"source": first, "target": first + 1, "note": first + 2}
    third, fourth = ({cell.casefold() for cell in _column(rows, first + offset)} for offset in (2, 3))
    if fourth <= {"true", "false"}:
        columns["regex"] = first + 3  # LinguaGacha's.
    elif fourth <= GENDERS.keys():
        columns["gender"] = first + 3
    elif third <= GENDERS.keys():
        columns |= {"gender": first + 2, "note": first + 3}
    entries = _entries(rows, columns, [])
    _check_order(entries, rows[0], name, warn)
    if further := next((entry for entry in entries if entry.term.columns), None):
        warn(
            msg(
                "{name} has more columns than source, target and note, and no header ({place}). They are kept, "
                "but not used. If they hold terms, genders or kinds, add a header.",
                name=name,
                place=worded(further.place),
            )
        )
    return entries


def _check_order(entries: list[Entry], top: Row, name: str, warn: Warn) -> None:
    place, first, _ = entries[0]
    cells = [entry.term[:3] for entry in entries]
    half_a_header = len(columns_of(top.cells)) == top.filled > 1
    notes_first = starts_with_notes(cells)
    if half_a_header or notes_first or is_backwards(cells):
        values = {"name": name, "place": worded(place)}
        cause = msg("{name} does not start with a Japanese column and a Chinese one ({place}).", **values)
        if notes_first:
            cause = msg(
                "{name} does not start with a Japanese column and a Chinese one, and seems to have "
                "translations or notes in its first column ({place}).",
                **values,
            )
        fix = msg("Put them in that order, or add a header that names them src and dst.")
        raise FileError(sentences(cause, fix), reason="column_order")
    if is_undecided(cells):
        warn(
            msg(
                "{name} has no header, and its letters do not tell which column is which. They are read as "
                "source, target and note ({place}: {source} -> {target}). If the notes come first, "
                "add the header info, src, dst.",
                name=name,
                place=worded(place),
                source=first.source,
                target=first.target,
            )
        )


def _entries(rows: list[Row], columns: dict[str, int], headings: Sequence[str]) -> list[Entry]:
    # Numbers that only count the rows say nothing of a term.
    if rows and (first := next((index for index, cell in enumerate(rows[0].cells) if cell), 0)) < columns["source"]:
        counts = _column(rows, first) == [str(number) for number in range(1, len(rows) + 1)]
        columns = columns | {"number": first} if counts else columns
    return [read_entry(row, columns, headings) for row in rows]


def read_entry(row: Row, columns: dict[str, int], headings: Sequence[str]) -> Entry:
    """`columns` has the index of each role. Every other cell is kept under its heading, or else its column's number."""
    cells = {index: text for index, cell in enumerate(row.cells) if cell and (text := tidy(cell))}
    source, target, note, gender, kind, regex, _ = (
        cells.pop(columns.get(found, -1), "") for found in (*_FIELDS, "regex", "number")
    )
    further = [("".join(headings[index : index + 1]) or str(index + 1), cell) for index, cell in cells.items()]
    # The tools write every switch that is off.
    kept = merge_columns((tidy(heading), cell) for heading, cell in further if cell.casefold() != "false")
    return Entry(row.place, Term(source, target, note, gender, kind, kept), regex.casefold() == "true")


def merge_columns(columns: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """With each heading once."""
    cells: dict[str, list[str]] = {}
    for heading, cell in columns:
        cells.setdefault(heading, []).append(cell)
    return tuple((heading, merge_cells(texts)) for heading, texts in cells.items())


def merge_cells(cells: Iterable[str]) -> str:
    return "；".join(dict.fromkeys(filter(None, cells)))
