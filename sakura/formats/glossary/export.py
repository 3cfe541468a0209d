"""Write a glossary for a client tool or a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from sakura.errors import FileError
from sakura.formats.glossary.delimited import ARROW, COMMENT, FORMULA
from sakura.formats.glossary.objects import looks_like_json
from sakura.formats.glossary.table import tidy
from sakura.types import Term

GLOSSARY_SUFFIXES = (".csv", ".json", ".tsv", ".txt", ".xlsx")

_HEADER = ("src", "dst", "info")

_Table = list[list[str | int]]


def write_glossary(terms: Iterable[Term], name: str, extra: Mapping[str, Sequence[str | int]] | None = None) -> bytes:
    """A file in the format that `name`'s extension stands for. `extra` holds further columns, by heading."""
    extra = extra or {}
    header = [*_HEADER, *extra]
    rows: _Table = [
        [tidy(cell) if isinstance(cell, str) else cell for cell in (*term, *more)]
        for term, *more in zip(terms, *extra.values(), strict=True)
    ]
    match PurePath(name).suffix.lower():
        case ".txt":
            return _lines(header, rows).encode()
        case ".json":
            objects = [dict(zip(header, row, strict=True)) for row in rows]
            return (json.dumps(objects, ensure_ascii=False, indent=2) + "\n").encode()
        case ".csv":
            return _delimited([[*header], *rows], ",")
        case ".tsv":
            return _delimited([[*header], *rows], "\t")
        case ".xlsx":
            return _workbook([[*header], *rows])
    raise FileError(f"Cannot tell a glossary format from {name}. End the name in {', '.join(GLOSSARY_SUFFIXES)}.")


def _lines(header: list[str], rows: _Table) -> str:
    """The tools' own form. They take three columns and no header, so further columns become a comment."""
    written = []
    for row in rows:
        if more := list(zip(header[3:], row[3:], strict=True)):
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
