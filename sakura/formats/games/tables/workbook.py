"""The Excel workbooks of Translator++ and of WOLF RPG Editor's translation tool."""

import io
import re
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from sakura.errors import FileError
from sakura.formats.account import Reason
from sakura.formats.base import Source
from sakura.formats.games.leftovers import leftovers
from sakura.formats.games.tables.base import Table
from sakura.formats.games.tables.contexts import Context, notes_on
from sakura.formats.games.tables.guesses import Guesses
from sakura.formats.games.template import Template, fill, has_slot
from sakura.formats.limits import MAX_TEXT_BYTES
from sakura.formats.workbooks import opened_workbook
from sakura.i18n import msg, sentences

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

_SOURCE_HEADERS = ("original text", "原文")  # untranslated: the tools' own headers
_TARGET_HEADERS = ("initial", "译文", "譯文", "translated text")  # untranslated: the same
_WOLF_HEADERS = ("code", "flag", "type", "info")
# untranslated: the same
_TRANSLATION_HEADERS = (*_TARGET_HEADERS, "machine translation", "better translation", "best translation")
_WHITE = 9
"""WOLF's tool gives the sources that are safe to translate this fill, and the others a colour."""
_HEADER_ROWS = 10
_LONGEST_CELL = 32_767
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


class _Row(NamedTuple):
    sheet: str
    number: int
    column: int
    """Where its translation goes, counted from 1."""
    original: str
    translation: str
    context: Context


class Workbook(Table):
    format = "workbook"
    suffixes = (".xlsx",)

    def _read(self, source: Source) -> None:
        self._data = source.data
        self._cells: list[tuple[str, int, int, Template]] = []
        self._rows: list[_Row] = []
        tables = []
        texts: list[tuple[str, str]] = []
        with opened_workbook(self._data, self.name, MAX_TEXT_BYTES, read_only=True) as book:
            for sheet in book.worksheets:
                rows = _rows(sheet, texts)
                tables.append(self._read_sheet(sheet, rows))
                deque(rows, 0)  # The rest of a sheet that is no table.
        self._guesses = Guesses(row.original for row in self._rows)
        for title, number, column, original, translation, context in self._rows:
            place = f"{title}, row {number}"
            if self._is_pending(original, translation, place):
                template = self._entry(original, place, context=context)
                if has_slot(template):
                    self._cells.append((title, number, column, template))
        self.omissions += list(leftovers(self, texts))
        if not any(tables):
            raise FileError(
                sentences(
                    msg(
                        "{name} is not a workbook of Translator++ or WOLF: no sheet has the headers "
                        '"Original Text" and "Initial", or 原文 and 译文.',
                        name=self.name,
                    ),
                    msg("If it is a glossary, give it with --glossary.").on_page(
                        msg("If it is a glossary, import it under Glossaries.")
                    ),
                ),
                reason="not_game_table",
            )

    def _read_sheet(self, sheet: "Worksheet", rows: Iterator[tuple[int, Any]]) -> bool:
        """Whether it is a table of game text."""
        for number, cells in rows:
            header = [_text(cell).strip().lower() for cell in cells]
            if _columns(header, _SOURCE_HEADERS) and _columns(header, _TARGET_HEADERS):
                break
            if number == _HEADER_ROWS:
                return False
        else:
            return False
        original, targets = _columns(header, _SOURCE_HEADERS)[0], _columns(header, _TRANSLATION_HEADERS)
        wolf = _wolf_columns(header)
        for number, cells in rows:
            if not (text := _text(cells[original])):
                continue
            # Translator++ exports the rightmost translation. WOLF's further columns are further languages.
            filled = [] if wolf else [column for column in targets if _text(cells[column])]
            target = filled[-1] if filled else targets[0]
            context = _wolf_context(cells, original, wolf) if wolf else Context()
            self._rows.append(_Row(sheet.title, number, target + 1, text, _text(cells[target]), context))
        return True

    def _render(self, translations: list[str | None], bilingual: bool, traditional: bool) -> dict[str, bytes]:
        if all(translation is None for translation in translations):
            return {self.name: self._data}
        saved = io.BytesIO()
        with opened_workbook(self._data, self.name, MAX_TEXT_BYTES, rich_text=True) as book:
            for title, row, column, template in self._cells:
                if (text := fill(template, translations, bilingual)) is not None:
                    cell = book[title].cell(row, column)
                    cell.value = _CONTROLS.sub("", text)[:_LONGEST_CELL]
                    cell.data_type = "s"  # Never a formula.
            book.save(saved)
        return {self.name: saved.getvalue()}


def _rows(sheet: "Worksheet", texts: list[tuple[str, str]]) -> Iterator[tuple[int, Any]]:
    """Each row with its number. Its place and text are added to `texts`."""
    for number, cells in enumerate(sheet.iter_rows(max_row=1 << 20, max_col=32), 1):
        if text := " ".join(map(_text, cells)).strip():
            texts.append((f"{sheet.title}, row {number}", text))
        yield number, cells


def _text(cell: Any) -> str:
    return "" if cell.value is None else str(cell.value).replace("_x000D_", "\r")


def _columns(header: list[str], titles: tuple[str, ...]) -> list[int]:
    return [column for column, title in enumerate(header) if title.startswith(titles)]


def _wolf_columns(header: list[str]) -> dict[str, int]:
    """Where each of WOLF's own headers stands. Empty for another tool's workbook."""
    found = {
        word: column for column, title in reversed([*enumerate(header)]) for word in _WOLF_HEADERS if word in title
    }
    return found if len(found) == len(_WOLF_HEADERS) else {}


def _wolf_context(cells: Any, original: int, columns: dict[str, int]) -> Context:
    flag, kind, info = (_text(cells[columns[name]]) for name in ("flag", "type", "info"))
    if re.search("font|フォント", info, re.IGNORECASE):
        return Context(Reason.FILE_NAME)
    colour = cells[original].fill.fgColor
    coloured = cells[original].fill.fill_type and colour.value not in (_WHITE, "FFFFFFFF", "00FFFFFF")
    return Context(Reason.NO_TRANSLATE) if coloured or "Half-Width" in flag else notes_on(kind, info)
