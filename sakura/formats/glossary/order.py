"""Notice, by their letters, that the columns of a table with no header are not source, target and note."""

import re

from sakura.types import Term
from sakura.utils.japanese import HAN, KANA, has_kana, is_chinese

_KANJI_WORD = re.compile(f"[{HAN}々]+")
_KANA_WORD = re.compile(f"[{KANA}ー・＝]+")


def is_backwards(terms: list[Term]) -> bool:
    def evidence(source: str, target: str) -> int:
        return has_kana(target) - has_kana(source) or is_chinese(source) - is_chinese(target)

    return 2 * sum(evidence(source, target) for source, target, _ in terms) >= len(terms)


def starts_with_notes(terms: list[Term]) -> bool:
    """Whether the second and third columns look more like a source and its target than the first and second do."""
    full = [term for term in terms if term.note and term.target != term.source]
    if 2 * len(full) <= len(terms):
        return False
    shifted = sum(map(_is_shifted, full))
    # Notes such as 女性 or 地名 repeat, and sources do not.
    repeats = len(full) > 3 and 2 * len({term.source for term in full}) <= len({term.target for term in full})
    sound = sum(has_kana(source) or _is_respelt(source, target) for source, target, _ in full)
    mirrored = sum(has_kana(third) and not has_kana(first + second) for first, second, third in full)
    # A note in kana may be the reading of a source in kanji, so that sign counts only against the others.
    return repeats or 2 * shifted >= len(full) or max(shifted, mirrored - sound) > sound


def is_undecided(terms: list[Term]) -> bool:
    """Whether most rows have three columns, and too few of them show that the first two are a source and its target."""
    full = [term for term in terms if term.note]
    sound = sum(
        has_kana(source) or source == target or is_chinese(target) or _is_respelt(source, target)
        for source, target, _ in full
    )
    return 2 * len(full) > len(terms) and 2 * sound < len(full)


def _is_shifted(term: Term) -> bool:
    first, second, third = term
    if has_kana(second):
        return not has_kana(third)
    return _is_respelt(second, third) and not (_is_respelt(first, second) or _KANA_WORD.fullmatch(first))


def _is_respelt(source: str, target: str) -> bool:
    """Whether it is a word in kanji, and the same word with the characters replaced that Simplified Chinese lacks."""
    if len(source) != len(target) or not _KANJI_WORD.fullmatch(source) or is_chinese(source):
        return False
    kept = [one == other for one, other in zip(source, target, strict=True) if one.encode("gb2312", "ignore")]
    # With no character in common, the length alone might be chance.
    return all(kept) and (bool(kept) or is_chinese(target))
