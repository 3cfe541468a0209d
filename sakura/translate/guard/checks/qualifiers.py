"""What stands beside a number and changes its meaning: a sign, a currency, a part of a date, or a percent sign."""

import re

Found = re.Match[str]
"""A number in a text that has been through NFKC."""

_MINUS = re.compile(r"(?:[-−]|マイナス ?|氷点下|零下|[负負])$")
_HYPHEN = re.compile(r"(?:\d[^ら到至~〜]{0,2}|-)[-−]$")
"""It joins a range or a date, or is part of a dash."""
_DASHES = tuple("-−ー―—–‐")
"""All that are typed for a minus."""
_RANGE = re.compile(r"\d[^\Wら到至]{0,5}[-−~〜到至]$|から$")
"""What stands before a range's second number. In 10度から-5度, a sign stands there as well."""
_NEVER_NEGATIVE = re.compile("个?人|[歳岁時年月つ]")
"""Before these, it is a speaker's dash or the like."""
_AFTER_A_NAME = re.compile("[A-Za-z][-−]$")
"""HP-10 has a sign, and F-15 has none."""
_FALLS = re.compile("[减減降少低扣负負损損失跌亏欠耗缩縮削落引下赤]|公元前|ダウン|マイナス|消費|ダメージ")
_RISES = re.compile("[增加升涨]|提高")
_ARRIVES = re.compile("[到至为是成]了?$")
"""In 下降到5度, the number is where it ends, and so needs a sign of its own."""
_BREAK = re.compile("[、。,!?]")
_NEAR, _CLAUSE = 8, 40

_LABELS = [
    re.compile(r"(円|日[元圆币])|(ドル|美[元金])|(ユーロ|欧元)|(ウォン|韩元)"),
    re.compile(r"(年)|(月)|([日号])"),
]
"""In each, the groups exclude one another."""
_SHARE = re.compile("%|分之|百分|[成折半倍]|全")


def contradicts(source: Found, translation: Found) -> bool:
    return _has_other_sign(source, translation) or _has_other_label(source, translation)


def _has_other_sign(source: Found, translation: Found) -> bool:
    """Either text may say a sign in words: -10 as 降低10, and 10下がる as -10."""
    mine, theirs = _sign(source), _sign(translation)
    if mine == theirs:
        return False
    if mine and theirs:
        return True
    befores = _before(source), _before(translation)
    if all(before.endswith(_DASHES) for before in befores) or all(map(_RANGE.search, befores)):
        return False
    if not mine:
        return theirs < 0 and not (_follows_a_name(translation) or _FALLS.search(_clause(source)))
    falls, rises = (words.search(_clause(translation)) is not None for words in (_FALLS, _RISES))
    if mine > 0:
        return falls and not rises and _FALLS.search(_clause(source)) is None
    return (not falls or _ARRIVES.search(_before(translation)) is not None) and (rises or not _follows_a_name(source))


def _sign(number: Found) -> int:
    before = _before(number)
    if _MINUS.search(before) and not _HYPHEN.search(before):
        return 0 if _NEVER_NEGATIVE.match(number.string, number.end()) else -1
    return before.endswith(("+", "プラス"))


def _follows_a_name(number: Found) -> bool:
    return _AFTER_A_NAME.search(_before(number)) is not None


def _before(number: Found) -> str:
    return number.string[max(number.start() - _NEAR, 0) : number.start()]


def _clause(number: Found) -> str:
    before, after = number.string[: number.start()], number.string[number.end() :]
    return _BREAK.split(before[-_CLAUSE:])[-1] + _BREAK.split(after[:_CLAUSE])[0]


def _has_other_label(source: Found, translation: Found) -> bool:
    if source.string.startswith("%", source.end()):
        return not _SHARE.search(translation.string)
    for labels in _LABELS:
        mine, theirs = (labels.match(number.string, number.end()) for number in (source, translation))
        if mine and theirs:
            return mine.lastindex != theirs.lastindex
    return False
