"""Tell Japanese by its letters, and from Chinese."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
KANA = "ぁ-ゖァ-ヺｦ-ｯｱ-ﾝ"
"""Both are for a regular expression's brackets."""

_LETTER = re.compile(f"[{KANA}{HAN}]")
_KANA = re.compile(f"[{KANA}]")
_HAN = re.compile(f"[{HAN}]")
_KANA_WORD = re.compile("[ぁ-ゖァ-ヺ][ぁ-ゖァ-ヺー]*")
_CHINESE_WORDS = frozenset("你妳您她們嗎呢吧啊哦喔啦呀嘛咦唉哎麼沒很哪咱么个从听无")
"""Japan's character sets have these, and its writing all but never does."""
_CHINESE_PHRASE = re.compile(
    "是的|[我他就也那這都]是(?![非正])|不是(?!正)|這[個裡樣些]|我也|知道了|[來来走好到死]了(?![解承])|[早晚]上好"
)
"""Everyday Chinese, spelled with characters that Japanese uses too."""
_CHINESE_LABEL = re.compile(r"(?i)(?<![a-z])(?:zh|cn|ch[sti]?|sc|tc|chinese)(?![a-z])|中文|[简簡繁][体體中]")
GAP = r"\s/／|｜"
"""What parts two languages on one line, for a regular expression's brackets."""
_APART = re.compile(
    rf"\A(?>[^{KANA}]{{1,500}}[{GAP}])|[（(【][^{KANA}（）()【】]{{1,500}}+[）)】]|[{GAP}][^{KANA}]{{1,500}}+\Z"
)
_NEIGHBOURS = 10


def translatable(text: str) -> bool:
    """Whether it has any kana or kanji."""
    return _LETTER.search(text) is not None


def has_kana(text: str) -> bool:
    return _KANA.search(text) is not None


def is_chinese(text: str) -> bool:
    """Whether its own letters show that it is Chinese. Much short Chinese cannot be told so."""
    if not (telling := sum(map(_is_only_chinese, text))):
        return False
    # Chinese may quote a name in kana, and Japanese a phrase in Chinese.
    words = _KANA_WORD.findall(text)
    return telling > 2 * len(words) and len(_HAN.findall(text)) > 2 * sum(map(len, words))


def is_everyday(kanji: str) -> bool:
    """Whether it is one of the three thousand commonest, those of JIS level 1."""
    return b"\xb0" <= kanji.encode("euc_jp", "replace") < b"\xd0"


def split_chinese(text: str) -> list[str]:
    """Japanese and Chinese by turns. The Chinese is what stands apart: in brackets, or at an end after a gap."""
    pieces: list[str] = []
    done = 0
    for apart in _APART.finditer(text):
        if is_chinese(apart[0]):
            pieces += text[done : apart.start()], apart[0]
            done = apart.end()
    return [*pieces, text[done:]] if pieces and has_kana(text) and not is_chinese(text) else [text]


def find_chinese(texts: Sequence[str], tracks: Sequence[str] | None = None) -> list[bool]:
    """Which of a file's texts, given in order, are Chinese.

    One in kanji alone, such as 宝箱, is Japanese unless the others show otherwise. `tracks` names for each text what it
    shares with those that are likely to be in its language, such as a subtitle's style.
    """
    names = set(tracks or ())
    has_letters = any(map(_is_only_chinese, set().union(*texts)))
    if not (has_letters or any(map(_CHINESE_PHRASE.search, texts)) or any(map(_CHINESE_LABEL.search, names))):
        return [False] * len(texts)
    shown = list(map(_shows_chinese, texts))
    members: dict[str, list[int]] = defaultdict(list)
    for index, track in enumerate(tracks or [""] * len(texts)):
        members[track].append(index)
    found = [False] * len(texts)
    throughout = _mostly(shown)
    for track, indexes in members.items():
        own = [shown[index] for index in indexes]
        labelled = _CHINESE_LABEL.search(track) and own.count(True) >= own.count(False)
        if labelled or _mostly(own) or (throughout and False not in own):
            # Here a line with kana is Chinese too, if it has any letter that only Chinese has.
            verdicts = [shown[index] is not False or any(map(_is_only_chinese, texts[index])) for index in indexes]
        else:
            verdicts = _by_neighbours(own)
        for index, verdict in zip(indexes, verdicts, strict=True):
            found[index] = verdict
    return found


def _mostly(verdicts: list[bool | None]) -> bool:
    chinese = verdicts.count(True)
    return chinese > 4 * verdicts.count(False) and 3 * chinese >= verdicts.count(None)


def _by_neighbours(verdicts: list[bool | None]) -> list[bool]:
    """An open case is Chinese inside a stretch of Chinese, or where the two languages take turns and it is due."""
    decided = [verdict for verdict in verdicts if verdict is not None]

    def in_stretch(passed: int) -> bool:
        start = max(min(passed - 2, len(decided) - 4), 0)
        return decided[start : start + 4] == [True] * 4

    def is_due(index: int) -> bool:
        near = range(max(index - _NEIGHBOURS, 0), min(index + _NEIGHBOURS + 1, len(verdicts)))
        cases = [(verdicts[other], (other - index) % 2 == 0) for other in near if verdicts[other] is not None]
        agreeing = sum(verdict == due for verdict, due in cases)
        return cases.count((True, True)) >= 2 and 3 * agreeing > 2 * len(cases)

    passed = accumulate(verdict is not None for verdict in verdicts)
    return [
        in_stretch(count) or is_due(index) if verdict is None else verdict
        for index, (verdict, count) in enumerate(zip(verdicts, passed, strict=True))
    ]


def _shows_chinese(text: str) -> bool | None:
    """None if its letters could be either."""
    if is_chinese(text):
        return True
    if has_kana(text) or any(map(_is_only_japanese, text)):
        return False
    return True if _CHINESE_PHRASE.search(text) else None


@cache
def _is_only_chinese(character: str) -> bool:
    if not _HAN.match(character):
        return False
    in_japan = _is_in(character, "cp932", "euc_jis_2004")
    return character in _CHINESE_WORDS or (not in_japan and _is_in(character, "gb2312", "big5"))


@cache
def _is_only_japanese(character: str) -> bool:
    return bool(_HAN.match(character)) and not _is_in(character, "gb2312", "big5")


def _is_in(character: str, *character_sets: str) -> bool:
    return any(character.encode(name, "ignore") for name in character_sets)
