"""Lines in a spreadsheet, for proofreading in Excel or WPS."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from sakura.errors import FileError
from sakura.formats.base import Source
from sakura.formats.exchange.rows import Incoming, Outgoing, Review, Stamp, comparable, writable
from sakura.formats.glossary.headings import role
from sakura.formats.limits import MAX_TEXT_BYTES, MAX_UNPACKED_BYTES
from sakura.formats.places import worded
from sakura.formats.workbooks import EXCEL_ROWS, FORMULA, FORMULA_ERRORS, opened_workbook
from sakura.i18n import msg

# Each column's heading, in both of the page's languages, and its width.
_COLUMNS = {
    "file": ("文件 File", 18),
    "place": ("位置 Place", 12),
    "speaker": ("说话人 Speaker", 14),
    "source": ("原文 Source", 55),
    "target": ("译文 Translation", 55),
    "warnings": ("警告 Warnings", 30),
    "review": ("校对 Review", 14),
    "stamp": ("编号 ID", 24),
}
_HEADINGS = {
    spelling.casefold(): column for column, (heading, _) in _COLUMNS.items() for spelling in (heading, *heading.split())
}
_REVIEW_LABELS: dict[Review, str] = {"done": "已校对 Reviewed", "needed": "待复核 To review"}  # untranslated: both
_NOT_REVIEWED = ("", "no", "n", "false", "0", "否", "未", "未校对", "-", "×", "✗")
_REVIEWED = ("已校对", "已校對", "reviewed", "yes", "y", "ok", "true", "1", "是", "已", "√", "✓", "✔", "○", "x")
_TO_REVIEW = ("待复核", "待複核", "to", "?")
_WARNING_LABELS = {
    "failed": "引擎出错",
    "empty": "译文为空",
    "loop": "重复退化",
    "cut": "译文被截断",
    "lines": "行数不符",
    "code": "控制符不符",
    "copy": "与其他行译文相同",
    "length": "长度异常",
    "kana": "残留日文",
    "language": "不是中文",
    "refusal": "模型拒绝翻译",
    "garbled": "乱码",
    "number": "数字不符",
    "term": "未使用术语",
    "form": "标点或格式不符",
    "review": "原文有变动",
    "clash": "与导入的译文不同",
}
_HEADER_WITHIN = 20
_MOST_COLUMNS = 64
_LONGEST_CELL = 32_767

_Table = tuple[str, list[list[str]]]
"""What a report calls its rows, and the rows."""


def write_csv(rows: Sequence[Outgoing]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        [f"'{cell}" if FORMULA.match(cell.lstrip()) else cell for cell in cells] for cells in _cells(rows)
    )
    data = text.getvalue().encode("utf-8-sig")  # Without the mark, Excel assumes the system's code page.
    if len(data) > MAX_TEXT_BYTES:
        message = msg("The CSV would be too large to import again. Export it as .xlsx.")
        raise FileError(message, reason="too_much_for_csv")
    return data


def write_xlsx(rows: Sequence[Outgoing]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font, NamedStyle
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    _check_fit(rows)
    book = Workbook(write_only=True)
    wrapped = Alignment(wrap_text=True, vertical="top")
    book.add_named_style(NamedStyle("Text", font=Font(size=11), alignment=wrapped, number_format="@"))
    book.add_named_style(NamedStyle("Header", font=Font(size=11, bold=True)))
    sheet = book.create_sheet("Sakura")
    letters = {column: get_column_letter(number) for number, column in enumerate(_COLUMNS, 1)}
    for column, (_, width) in _COLUMNS.items():
        sheet.column_dimensions[letters[column]].width = width
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{letters['stamp']}{len(rows) + 1}"
    choices = f'"{",".join(_REVIEW_LABELS.values())}"'
    column = f"{letters['review']}2:{letters['review']}{len(rows) + 2}"
    sheet.data_validations.append(DataValidation(type="list", formula1=choices, sqref=column))
    for number, texts in enumerate(_cells(rows)):
        cells = [WriteOnlyCell(sheet, text) for text in texts]
        for cell in cells:
            cell.style, cell.data_type = "Text" if number else "Header", "s"
        sheet.append(cells)
    packed = io.BytesIO()
    book.save(packed)
    return packed.getvalue()


def read_sheet(source: Source) -> list[Incoming]:
    """By its headings, so that rows may be in any order, and columns too. Nothing, if no heading is found."""
    tables = _workbook_tables(source) if source.suffix == ".xlsx" else _text_tables(source)
    return [row for label, rows in tables for row in _incoming(label, rows, source)]


def _cells(rows: Iterable[Outgoing]) -> Iterator[list[str]]:
    yield [heading for heading, _ in _COLUMNS.values()]
    for row in rows:
        warnings = "\n".join(f"{_WARNING_LABELS.get(kind, '')} {message}".strip() for kind, message in row.warnings)
        texts = "".join(row.source), "".join(row.translation)
        review = _REVIEW_LABELS.get(row.stamp.review, "")
        yield [writable(cell) for cell in (row.file, row.place, row.speaker, *texts, warnings, review, str(row.stamp))]


def _check_fit(rows: Sequence[Outgoing]) -> None:
    if len(rows) >= EXCEL_ROWS:
        message = msg("The project has more lines than a sheet has rows. Export it as .xlf instead.")
        raise FileError(message, reason="too_much_for_excel")
    for row in rows:
        if max(sum(map(len, row.source)), sum(map(len, row.translation))) > _LONGEST_CELL:
            message = msg(
                "{name}, {place}, is too long for a cell. Export it as .xlf instead.",
                name=row.file,
                place=worded(row.place),
            )
            raise FileError(message, reason="too_much_for_excel")


def _workbook_tables(source: Source) -> list[_Table]:
    with opened_workbook(source.data, source.name, MAX_UNPACKED_BYTES, read_only=True, data_only=True) as book:
        # Explicit bounds, since the size that a sheet declares is often wrong.
        bounds = {"max_row": EXCEL_ROWS, "max_col": _MOST_COLUMNS}
        return [
            (f"{sheet.title}, row", [_texts(values) for values in sheet.iter_rows(values_only=True, **bounds)])
            for sheet in book.worksheets
        ]


def _texts(values: Sequence[object]) -> list[str]:
    if values.count(None) == len(values):
        return []
    return ["" if value is None else str(value) for value in values]


def _text_tables(source: Source) -> list[_Table]:
    """The separator is the one that makes a header of some row."""
    for separator in ",\t;":
        reader = csv.reader(io.StringIO(source.text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            rows = list(islice(reader, _HEADER_WITHIN))
            if any(map(_header, rows)):
                return [("row", [[_unguarded(cell) for cell in cells] for cells in (*rows, *reader)])]
        except csv.Error as error:
            raise FileError(
                msg(
                    "{name} has a stray quotation mark before line {line}. Close or remove it.",
                    name=source.name,
                    line=reader.line_num,
                ),
                reason="stray_quote",
                line=reader.line_num,
            ) from error
    return []


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell[1:].lstrip()) else cell


def _header(cells: Sequence[str]) -> dict[str, int] | None:
    """Where each column is. Our own headings outrank others', which a user's added columns may have."""
    headings = [" ".join(unicodedata.normalize("NFKC", cell[:60]).casefold().split()) for cell in cells]
    ranked = [
        *((index, _HEADINGS.get(heading)) for index, heading in enumerate(headings) if " " in heading),
        *((index, _HEADINGS.get(heading) or role(heading)) for index, heading in enumerate(headings)),
    ]
    columns = {column: index for index, column in reversed(ranked) if column in _COLUMNS}
    return columns if "source" in columns and "target" in columns else None


def _incoming(label: str, rows: list[list[str]], source: Source) -> Iterator[Incoming]:
    top = next((number for number, cells in enumerate(rows[:_HEADER_WITHIN]) if _header(cells)), None)
    if top is None or not (columns := _header(rows[top])):
        return
    for number, cells in enumerate(rows, 1):
        row = dict.fromkeys(_COLUMNS, "") | {
            column: comparable(cells[index]) for column, index in columns.items() if index < len(cells)
        }
        # Sorting without "my data has headers" moves the header in among the rows.
        if row["source"] and cells != rows[top]:
            where, stamp = f"{label} {number}", Stamp.parse(row["stamp"])
            review = _review(row["review"], where, source) if "review" in columns else stamp and stamp.review
            if number > top or stamp:
                text = "" if row["target"] in FORMULA_ERRORS else row["target"]
                yield Incoming(where, row["source"], text, review or None, stamp, row["file"], row["place"])


def _review(cell: str, where: str, source: Source) -> Review:
    word = re.split(r"\s", unicodedata.normalize("NFKC", cell).casefold())[0]
    if word in _REVIEWED:
        return "done"
    if word not in (*_NOT_REVIEWED, *_TO_REVIEW):
        message = msg(
            "{name}, {place}: {text} is no review state, so the line is marked for review.",
            name=source.name,
            place=worded(where),
            text=repr(cell),
        )
        source.warn("unknown_review", message, place=where, text=cell)
    return None if word in _NOT_REVIEWED else "needed"
