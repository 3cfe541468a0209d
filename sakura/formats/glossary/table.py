"""Find the terms in rows of cells: past a title, under a header in any of the tools' languages or under none."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from sakura.errors import FileError
from sakura.formats.glossary.order import is_backwards, is_undecided, starts_with_notes
from sakura.types import Term

Warn = Callable[[str], None]
"""Told of what is left out of a file, or guessed."""

_HEADINGS = {
    "source": """src source sourcetext sourceterm original originaltext term word name key from ja jp jpn japanese
        jpname 原文 原词 原詞 原語 原名 源文 源文本 源语言 源語言 日文 日语 日語 日文原文 日文名 日本語
        术语 術語 用語 单词 単語 词条 名前 名称 원문 оригинал исходныйтекст""",
    "target": """dst target targettext targetterm destination translation translated translatedtext value to zh cn
        zhcn zhtw chinese cnname 译文 譯文 訳文 訳 訳語 翻訳 翻訳文 翻译 翻譯 译名 譯名 目标语言 目標語言
        中文 中文译文 中文名 汉语 简体中文 繁體中文 中国語 번역 번역문 перевод traducción""",
    "note": """info note notes comment comments description remark remarks memo 备注 備註 備注 備考 注释 註釋 注釈
        描述 说明 說明 説明 信息 メモ コメント 설명 비고 описание примечание descripción""",
    "regex": "regex regexp 正则 正則 正则表达式 正規表現",
    "other": "id no count sample casesensitive 序号 番号 次数 出现次数 例句 大小写敏感",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_DECORATION = re.compile(r"(?<=.)\([^()]*\)|[\W_]")
_HEADER_WITHIN = 20
_CONTROLS = re.compile("(?:[\x00-\x1f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff]|_x000D_)+")
"""The last is how Excel spells a carriage return."""


class Row(NamedTuple):
    place: str
    cells: list[str]


class Entry(NamedTuple):
    place: str
    term: Term
    regex: bool = False


def tidy(cell: str) -> str:
    """On one line, and with nothing that some form of glossary cannot hold."""
    return _CONTROLS.sub(" ", cell).strip()


def role(heading: str) -> str | None:
    """What a column or a JSON key of this name holds."""
    return _ROLES.get(_DECORATION.sub("", unicodedata.normalize("NFKC", heading[:60]).casefold()))


def find_header(rows: list[Row]) -> tuple[int, dict[str, int]] | None:
    """The header's index, and the column of each role."""
    pairs = 0
    for index, row in enumerate(rows[:_HEADER_WITHIN]):
        roles = [role(cell) for cell in row.cells]
        columns = {found: roles.index(found) for found in set(roles) if found}
        # The note's heading vouches for a header in which one of the two names is unknown.
        if not pairs and "note" in columns and None in roles[:2] and {"source", "target"} & set(roles[:2]):
            columns.setdefault("target" if "source" in columns else "source", roles.index(None))
        if "source" in columns and "target" in columns:
            following = max(columns["source"], columns["target"]) + 1
            if roles[following : following + 1] in ([], [None]):
                columns.setdefault("note", following)
            return index, columns
        # Under several terms, a row that looks like a header is one more of them.
        pairs += sum(map(bool, row.cells)) > 1
        if pairs > 3:
            break
    return None


def read_table(rows: list[Row], name: str, warn: Warn) -> list[Entry]:
    """`rows` are stripped, and none is empty."""
    if not rows:
        return []
    if header := find_header(rows):
        index, columns = header
        if any(sum(map(bool, row.cells)) > 1 for row in rows[:index]):
            warn(f"{name}: skipping what stands above the header ({rows[index].place}).")
        rows = [row for row in rows[index + 1 :] if row.cells != rows[index].cells]
    else:
        start = next((index for index, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), None)
        if start is None and all(len(row.cells) == 1 for row in rows):
            raise FileError(
                f"{name} has no translation beside its terms ({rows[0].place}). "
                "Write each as source->target, or in two columns."
            )
        rows = rows[start:]
        columns = _guess_columns(rows)
        _check_order(rows, columns, name, warn)

    if unsplit := [row.place for row in rows if len(row.cells) == 1]:
        warn(f"{name}: no translation on {len(unsplit)} rows, first on {unsplit[0]}. Check its separator.")
    return [_entry(row, columns) for row in rows]


def _guess_columns(rows: list[Row]) -> dict[str, int]:
    first = min(next(index for index, cell in enumerate(row.cells) if cell) for row in rows)
    if len(rows) > 1 and all(len(row.cells) > first + 2 and row.cells[first].isdecimal() for row in rows):
        first += 1  # The rows are numbered.
    return {"source": first, "target": first + 1, "note": first + 2, "regex": first + 3}


def _check_order(rows: list[Row], columns: dict[str, int], name: str, warn: Warn) -> None:
    terms = [_entry(row, columns).term for row in rows]
    half_a_header = role(terms[0].source) in ("source", "target") and role(terms[0].target) == "note"
    notes_first = starts_with_notes(terms)
    if half_a_header or notes_first or is_backwards(terms):
        cause = ", and seems to have translations or notes in its first column" if notes_first else ""
        raise FileError(
            f"{name} does not start with a Japanese column and a Chinese one{cause} ({rows[0].place}). "
            "Put them in that order, or add a header that names them src and dst."
        )
    if is_undecided(terms):
        warn(
            f"{name} has no header, and its letters do not tell which column is which. They are read as source, target "
            f"and note ({rows[0].place}: {terms[0].source} -> {terms[0].target}). If the notes come first, add the "
            "header info, src, dst."
        )


def _entry(row: Row, columns: dict[str, int]) -> Entry:
    def cell(column: str) -> str:
        index = columns.get(column, len(row.cells))
        return row.cells[index] if index < len(row.cells) else ""

    return Entry(row.place, Term(cell("source"), cell("target"), cell("note")), cell("regex").lower() == "true")
