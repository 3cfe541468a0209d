"""Glossaries in Excel workbooks."""

import io
import warnings

from sakura.errors import FileError
from sakura.formats.archive import Archive
from sakura.formats.glossary.table import Entry, Row, Warn, find_header, read_table, tidy
from sakura.formats.limits import MAX_GLOSSARY_BYTES

_COLUMNS = 32
_EXCEL_ROWS = 1 << 20


def read_workbook(data: bytes, name: str, warn: Warn) -> list[Entry]:
    archive = Archive(data, name, MAX_GLOSSARY_BYTES)
    archive.verify()
    # No spreadsheet program declares entities, and openpyxl would expand them.
    if any(b"<!DOCTYPE" in archive.read(member).replace(b"\0", b"") for member in archive.members):
        raise FileError(f"{name} declares XML entities, which a workbook never needs. Save it again as .xlsx or CSV.")
    try:
        sheets = _sheets(data)
    except Exception as error:  # openpyxl has no error type of its own for a malformed workbook.
        raise FileError(f"{name} is not a readable Excel workbook ({error}). Save it again as .xlsx or CSV.") from error
    tables = [rows for rows in sheets if find_header(rows)] or [
        rows for rows in sheets if any(sum(map(bool, row.cells)) > 1 for row in rows)
    ]
    if sheets and not tables:
        raise FileError(f"{name} has no translation beside its terms. Put sources and targets in two columns.")
    if len(tables) < len(sheets):
        warn(f"{name}: skipping {len(sheets) - len(tables)} sheets without a header such as src, dst.")
    return [entry for rows in tables for entry in read_table(rows, name, warn)]


def _sheets(data: bytes) -> list[list[Row]]:
    """The rows that hold something, of each visible sheet that has any."""
    from openpyxl import load_workbook

    sheets = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions, which hold no terms.
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                # Explicit bounds, since the size that a sheet declares is often wrong.
                cells = sheet.iter_rows(max_row=_EXCEL_ROWS, max_col=_COLUMNS, values_only=True)
                rows = [
                    Row(f"{sheet.title}, row {number}", [_text(value) for value in values])
                    for number, values in enumerate(cells, 1)
                    if values.count(None) < len(values)
                ]
                sheets.append([row for row in rows if any(row.cells)])
        book.close()
    return [rows for rows in sheets if rows]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else tidy(str(value))
