"""Notice, by their letters, that the columns of a table with no header are not source, target and note."""

import re

from sakura.utils.japanese import HAN, KANA, has_kana, is_chinese

Cells = tuple[str, str, str]
"""A row's first three."""

_KANJI_WORD = re.compile(f"[{HAN}々]+")
_KANA_WORD = re.compile(f"[{KANA}ー・＝]+")
_NOTE = re.compile(
    "[男女]性?|[人地姓]名|名[字前词詞]|姓氏|[称稱][呼号號谓]|昵称|愛称|主人公|[男女]?[主配]角|[男女]主|角色|人物|反派|其他|道具|物品|武器"
    "|[装裝][备備]|食物|料理|技能|招式|魔法|怪物|魔物|地[点點]|[场場]所|建[筑築]|学校|国家|[组組][织織]|[职職][业業位]|[种種]族|[术術用][语語]"
    "|口[头頭癖]禅?|[亲親]友|友人|朋友|幼馴染み?|青梅竹马|家人|家族"
)
"""What notes most often say of a term: its gender, its kind, or its part in the story."""


def is_backwards(rows: list[Cells]) -> bool:
    def evidence(source: str, target: str) -> int:
        return has_kana(target) - has_kana(source) or is_chinese(source) - is_chinese(target)

    sources = [source for source, _, _ in rows]
    # Most Chinese names have no letter that gives them away, so a few that do are enough.
    lacks_japanese = not any(map(has_kana, sources)) and 4 * sum(map(is_chinese, sources)) >= len(rows)
    return lacks_japanese or 2 * sum(evidence(source, target) for source, target, _ in rows) >= len(rows)


def starts_with_notes(rows: list[Cells]) -> bool:
    """Whether the second and third columns look more like a source and its target than the first and second do."""
    full = [(first, second, third) for first, second, third in rows if third and second != first]
    if 2 * len(full) <= len(rows):
        return False
    shifted = sum(map(_is_shifted, full))
    # Notes such as 女性 or 地名 repeat, and sources do not.
    repeats = len(full) > 3 and 2 * len({row[0] for row in full}) <= len({row[1] for row in full})
    sound = sum(has_kana(source) or _is_respelt(source, target) for source, target, _ in full)
    mirrored = sum(has_kana(third) and not has_kana(first + second) for first, second, third in full)
    # A note in kana may be the reading of a source in kanji, so that sign counts only against the others.
    return repeats or 2 * shifted >= len(full) or max(shifted, mirrored - sound) > sound


def is_undecided(rows: list[Cells]) -> bool:
    """Whether most rows have three columns, and too few of them show that the first two are a source and its target."""
    full = [row for row in rows if row[2]]
    sound = sum(
        has_kana(source)
        or source == target
        or is_chinese(target)
        or _is_respelt(source, target)
        or _is_note(note, source)
        for source, target, note in full
    )
    return 2 * len(full) > len(rows) and 2 * sound < len(full)


def _is_shifted(row: Cells) -> bool:
    first, second, third = row
    if has_kana(second):
        return not has_kana(third)
    if _is_respelt(first, second) or _KANA_WORD.fullmatch(first):
        return False
    if _is_respelt(second, third):
        return True
    # A word that Simplified Chinese cannot spell, before one that only it can, is a source before its target.
    into_chinese = (
        not _is_simplified(second) and _is_simplified(third) and is_chinese(third) and not _NOTE.fullmatch(third)
    )
    return not is_chinese(second) and (into_chinese or _is_note(first, third))


def _is_note(cell: str, other: str) -> bool:
    """Whether it is a usual note, and the cell that could be the note in its place is not."""
    return bool(_NOTE.fullmatch(cell)) and not _NOTE.fullmatch(other)


def _is_simplified(text: str) -> bool:
    return all(letter.encode("gb2312", "ignore") for letter in text)


def _is_respelt(source: str, target: str) -> bool:
    """Whether it is a word in kanji, and the same word with the characters replaced that Simplified Chinese lacks."""
    if len(source) != len(target) or not _KANJI_WORD.fullmatch(source) or is_chinese(source):
        return False
    kept = [one == other for one, other in zip(source, target, strict=True) if _is_simplified(one)]
    # With no character in common, the length alone might be chance.
    return all(kept) and (bool(kept) or is_chinese(target))
