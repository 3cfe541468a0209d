"""Glossaries in Excel workbooks."""

from sakura.errors import FileError
from sakura.formats.glossary.table import Entry, Row, Warn, find_header, holds_terms, read_table, tidy
from sakura.formats.limits import MAX_GLOSSARY_BYTES
from sakura.formats.workbooks import EXCEL_ROWS, opened_workbook
from sakura.i18n import msg

_COLUMNS = 64


def read_workbook(data: bytes, name: str, warn: Warn) -> list[Entry]:
    sheets = [held for rows in read_sheets(data, name, warn) if (held := list(filter(holds_terms, rows)))]
    tables = [rows for rows in sheets if find_header(rows) is not None] or [
        rows for rows in sheets if any(row.filled > 1 for row in rows)
    ]
    if sheets and not tables:
        message = msg("{name} has no translation beside its terms. Put sources and targets in two columns.", name=name)
        raise FileError(message, reason="no_targets")
    if len(tables) < len(sheets):
        warn(
            msg(
                "{name}: skipping {count} sheets without a header such as src, dst.",
                name=name,
                count=len(sheets) - len(tables),
            )
        )
    return [entry for rows in tables for entry in read_table(rows, name, warn)]


def read_sheets(data: bytes, name: str, warn: Warn) -> list[list[Row]]:
    """The rows that hold something, of each visible sheet."""
    sheets = []
    with opened_workbook(data, name, MAX_GLOSSARY_BYTES, read_only=True, data_only=True, keep_links=False) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                warn(msg("{name}: skipping the hidden sheet {sheet}.", name=name, sheet=sheet.title))
                continue
            # Explicit bounds, since the size that a sheet declares is often wrong.
            cells = sheet.iter_rows(max_row=EXCEL_ROWS, max_col=_COLUMNS + 1, values_only=True)
            rows = [
                Row(f"{sheet.title}, row {number}", [_text(value) for value in values])
                for number, values in enumerate(cells, 1)
                if values.count(None) < len(values)
            ]
            if any(row.cells[-1] for row in rows):
                warn(
                    msg(
                        "{name}: skipping the columns after the first {limit} of {sheet}.",
                        name=name,
                        limit=_COLUMNS,
                        sheet=sheet.title,
                    )
                )
            sheets.append([Row(place, cells[:-1]) for place, cells in rows if any(cells[:-1])])
    return sheets


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else tidy(str(value))
