"""Write a glossary for a client tool or a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from sakura.errors import FileError
from sakura.formats.glossary.delimited import ARROW
from sakura.formats.glossary.objects import looks_like_json
from sakura.formats.glossary.table import COMMENT, tidy
from sakura.formats.workbooks import FORMULA
from sakura.i18n import listed, msg
from sakura.types import Term

GLOSSARY_SUFFIXES = (".csv", ".json", ".tsv", ".txt", ".xlsx")

_HEADER = ("src", "dst", "info")
_OWN = (*_HEADER, "gender", "kind")
_MOST_COLUMNS = 256

_Table = list[list[str | int]]


def write_glossary(terms: Iterable[Term], name: str, extra: Mapping[str, Sequence[str | int]] | None = None) -> bytes:
    """A file in the format that `name`'s extension stands for.

    `extra` holds further columns, by heading. Its cells take the place of a term's own under the same heading.
    """
    terms = list(terms)
    further = _further_columns(terms, extra or {})
    suffix = PurePath(name).suffix.lower()
    # The tools' text form has three columns, so there the gender and the kind go into the note.
    fields: dict[str, list[str | int]] = {
        "src": [term.source for term in terms],
        "dst": [term.target for term in terms],
        "info": [term.prompt_note if suffix == ".txt" else term.note for term in terms],
    }
    optional: dict[str, list[str | int]] = {
        "gender": [term.gender for term in terms],
        "kind": [term.kind for term in terms],
    }
    columns = (
        fields | {heading: cells for heading, cells in optional.items() if any(cells) and suffix != ".txt"} | further
    )
    header = list(columns)
    rows: _Table = [
        [tidy(cell) if isinstance(cell, str) else cell for cell in row] for row in zip(*columns.values(), strict=True)
    ]
    match suffix:
        case ".txt":
            return _lines(header, rows).encode()
        case ".json":
            return (json.dumps([_object(header, row) for row in rows], ensure_ascii=False, indent=2) + "\n").encode()
        case ".csv":
            return _delimited([[*header], *rows], ",")
        case ".tsv":
            return _delimited([[*header], *rows], "\t")
        case ".xlsx":
            return _workbook([[*header], *rows])
    message = msg(
        "Cannot tell a glossary format from {name}. End the name in {suffixes}.",
        name=name,
        suffixes=listed(GLOSSARY_SUFFIXES),
    )
    raise FileError(message, reason="unsupported")


def _further_columns(terms: list[Term], extra: Mapping[str, Sequence[str | int]]) -> dict[str, list[str | int]]:
    own = [dict(term.columns) for term in terms]
    headings = dict.fromkeys([*(heading for cells in own for heading in cells), *extra])
    if len(headings) > _MOST_COLUMNS:
        message = msg(
            "The glossary has more than {limit} further columns, which is the limit. Remove some.", limit=_MOST_COLUMNS
        )
        raise FileError(message, reason="too_large")
    columns = {}
    for heading in headings:
        given = extra.get(heading, [""] * len(terms))
        written = f"{heading} 2" if heading in _OWN else tidy(heading)
        columns[written] = [cell or cells.get(heading, cell) for cell, cells in zip(given, own, strict=True)]
    return columns


def _object(header: list[str], row: list[str | int]) -> dict[str, str | int]:
    """A switch, such as LinguaGacha's `case_sensitive`, is written as one."""
    further = zip(header[3:], row[3:], strict=True)
    switched = {heading: True if cell == "true" else cell for heading, cell in further if cell != ""}
    return dict(zip(_HEADER, row, strict=False)) | switched


def _lines(header: list[str], rows: _Table) -> str:
    """The tools' own form. They take three columns and no header, so further columns become a comment."""
    written = []
    for row in rows:
        if more := [(heading, cell) for heading, cell in zip(header[3:], row[3:], strict=True) if cell != ""]:
            written.append("// " + "; ".join(f"{heading}: {cell}" for heading, cell in more))
        cells = [str(cell) for cell in row[: 3 if row[2] else 2]]
        cells = [f"'{cell}" if cell.startswith("'") and FORMULA.match(cell) else cell for cell in cells]
        if _needs_quotes(cells):
            cells = ['"' + cell.replace('"', '""') + '"' for cell in cells]
        written.append("\t".join(cells))
    return "".join(line + "\n" for line in written)


def _needs_quotes(cells: list[str]) -> bool:
    """Whether the bare line would be read as another form."""
    if COMMENT.match(cells[0]) or ARROW.search(cells[0]) or ARROW.match("".join(cells[1:])):
        return True
    return looks_like_json("\t".join(cells)) or any(cell.startswith('"') for cell in cells)


def _delimited(rows: _Table, separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel assumes the system's code page.


def _workbook(rows: _Table) -> bytes:
    from openpyxl import Workbook

    book = Workbook()
    sheet = book.worksheets[0]
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            cell = sheet.cell(number, column, value)
            if isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"
    for letter in "ABC":
        sheet.column_dimensions[letter].width = 30
    packed = io.BytesIO()
    book.save(packed)
    return packed.getvalue()
