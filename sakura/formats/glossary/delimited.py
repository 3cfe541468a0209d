"""Split a text glossary into rows, whatever separates its columns."""

import csv
import math
import re
from collections.abc import Callable, Iterator

from sakura.errors import FileError
from sakura.formats.base import FileLine, lines
from sakura.formats.glossary.table import COMMENT, Row, find_header, holds_terms
from sakura.formats.workbooks import FORMULA
from sakura.i18n import msg

ARROW = re.compile(r"->|=>|－＞|→|⇒")
_COLUMNS = re.compile(r"\t| {4,}")
_NOTE = re.compile(r"(?<=.)[#＃]")
_TOOLS = re.compile(rf"\t|(?<=\S) {{4}}|{ARROW.pattern}")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_LIST_MARK = re.compile(r"^\s*(?:[-*•] +|\d{1,4}(?:\. +|[．、](?!\d) *))(?=\S)")
_DASH = re.compile(r"-->|==>|\s[-–—]\s|——")
_SAMPLE_LINES = 1000


def read_rows(text: str, name: str) -> list[Row]:
    numbered = list(lines(text))
    if numbered and (hint := _EXCEL_HINT.fullmatch(numbered[0].text)):
        numbered, separator = numbered[1:], hint[1]
    else:
        numbered = _as_table(numbered)
        separator = _separator(_sample(numbered))
    rows = _rows(numbered, separator, name, comments_until=math.inf)
    if (header := find_header(rows)) is not None and any(COMMENT.match(line.text) for line in numbered):
        # A header shows it to be a sheet, whose cells may start with anything.
        last = next(line.number for line in numbered if line.place == rows[header].place)
        rows = _rows(numbered, separator, name, comments_until=last)
    return rows


def _sample(numbered: list[FileLine]) -> list[str]:
    return [line.text for line in numbered if line.text.strip() and not COMMENT.match(line.text)][:_SAMPLE_LINES]


def _as_table(numbered: list[FileLine]) -> list[FileLine]:
    """A list as people type it, such as `1. ソラ - 索拉`, without its marks and with an arrow for its dash."""

    def is_usual(pattern: re.Pattern[str]) -> bool:
        sample = _sample(numbered)
        found = sum(bool(pattern.search(line)) for line in sample)
        return found > 1 and 2 * found > len(sample)

    if any("\t" in line for line in _sample(numbered)):
        return numbered
    if is_usual(_LIST_MARK):
        numbered = [line._replace(text=_LIST_MARK.sub("", line.text, 1)) for line in numbered]
    others = [_DASH.sub("", line) for line in _sample(numbered)]
    if is_usual(_DASH) and 2 * sum(bool(_TOOLS.search(line) or "," in line) for line in others) < len(others):
        numbered = [line._replace(text=_DASH.sub("->", line.text, 1)) for line in numbered]
    return numbered


def _rows(numbered: list[FileLine], separator: str, name: str, comments_until: float) -> list[Row]:
    """After the line of that number, what starts like a comment is a row if it has a separator."""

    def is_comment(line: FileLine) -> bool:
        return bool(COMMENT.match(line.text)) and (line.number < comments_until or separator not in line.text)

    try:
        rows = list(_quoted_rows(numbered, separator, name, is_comment))
    except FileError:
        if separator != "\t":
            raise
        # Spreadsheets quote the cells between tabs, but to the tools a quotation mark is a mere character.
        rows = [Row(line.place, _split(line.text)) for line in numbered if not is_comment(line)]
    return list(filter(holds_terms, (Row(row.place, [_text(cell.strip()) for cell in row.cells]) for row in rows)))


def _separator(sample: list[str]) -> str:
    """The separator that most lines have. A tab stands for all the tools' forms, which one file may mix."""

    def score(separator: str) -> tuple[int, int]:
        pattern = _TOOLS if separator == "\t" else re.compile(re.escape(separator))
        found = [match for line in sample if (match := pattern.search(line))]
        if separator == "\t" and all("\t" in match.string for match in found):
            return len(found), 0
        return len(found), -sum(match.start() for match in found)

    usual = max("\t,;", key=score)
    if score(usual)[0] * 2 > len(sample):
        return usual
    return max((usual, *"|，；=＝：:、\u3000 "), key=lambda separator: score(separator)[0])


def _quoted_rows(
    numbered: list[FileLine], separator: str, name: str, is_comment: Callable[[FileLine], bool]
) -> Iterator[Row]:
    remaining = iter(numbered)
    for line in remaining:
        if is_comment(line):
            continue
        if '"' not in line.text:
            yield Row(line.place, _split(line.text) if separator == "\t" else _split_at(line.text, separator))
        elif separator == "\t" and "\t" not in line.text and _TOOLS.search(line.text):
            yield Row(line.place, _split(line.text))
        else:
            record = _record(line, remaining, separator)
            try:
                yield Row(line.place, next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True)))
            except (csv.Error, ValueError) as error:
                message = msg(
                    "{name} has a stray quotation mark on line {line}. Close or remove it.", name=name, line=line.number
                )
                raise FileError(message, reason="stray_quote", line=line.number) from error


def _record(first: FileLine, remaining: Iterator[FileLine], separator: str) -> Iterator[str]:
    """The reader takes further lines only while a quoted cell is open."""
    padding = re.compile(f'("(?:[^"]++|"")*+")(?: +(?={re.escape(separator)}|$))?')
    yield padding.sub(r"\1", first.text) + "\n"
    for line in remaining:
        yield line.text + "\n"


def _split_at(line: str, separator: str) -> list[str]:
    return line.split(None, 2) if separator.isspace() else line.split(separator)


def _split(line: str) -> list[str]:
    if arrow := ARROW.search(line):
        source, (target, *note) = line[: arrow.start()].strip(), _NOTE.split(line[arrow.end() :].strip(), 1)
        # Otherwise the arrow is inside a column, as in `上→下<TAB>从上到下`.
        if not _COLUMNS.search(source) and not _COLUMNS.search(target.strip()):
            return [source, target, *note]
    return line.split("\t") if "\t" in line else _COLUMNS.split(line.strip())


def _text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
