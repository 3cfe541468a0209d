"""Read the numbers of a Japanese or Chinese text, in digits or in words, and tell whether a translation has them."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from sakura.translate.guard.checks.qualifiers import contradicts

_DIGITS = {
    digit: value
    for value, digits in enumerate(
        ["〇零", "一壹壱", "二两兩俩贰弐", "三仨叁", "四肆", "五伍", "六", "七柒", "八捌", "九玖"]
    )
    for digit in digits
}
_POWERS = {"十": 10, "拾": 10, "廿": 20, "卅": 30, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
_MYRIADS = {"万": 10**4, "萬": 10**4, "億": 10**8, "亿": 10**8, "兆": 10**12}
_IN_WORDS = "".join([*_DIGITS, *_POWERS, *_MYRIADS])

_FIGURE = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
_NUMBER = re.compile(
    rf"(?:(?:{_FIGURE})(?: ?[百千万萬億亿兆]+(?:{_FIGURE})?)*|[{_IN_WORDS}]+(?:点[{''.join(_DIGITS)}]+[万亿]?)?|半)"
)
_TOKEN = re.compile(rf"{_FIGURE}|点[{''.join(_DIGITS)}]+|\S")
_COUNTED = re.compile(
    "[人名個本枚匹頭冊台回度歳才年日円階件軒発秒章話巻倍つ]|時(?!中)|[ヶかカヵ]月|週間|ゴールド|メートル|キロ|パーセント"
)
_ANY_COUNT = re.compile(f"[0-9０-９二三四五六七八九十百千万](?:(?<=\\d)|{_COUNTED.pattern})|第一[章話巻]")
_LONGEST = 24
_MOST = 200

_UNITS: dict[str, dict[str, int | str]] = {
    "time": {
        "秒": 1,
        "分钟|分": 60,
        "刻": 900,
        "時間|小时|钟头": 3600,
        "日|天": 86400,
        "週間|週|周|星期|礼拜": 7 * 86400,
    },
    "months": {"[ヶかカヵ箇]?月": 1, "季度|四半期": 3, "年": 12, "世紀|世纪": 1200},
    "length": {
        "ミリ|毫米|mm": "0.001",
        "センチ|厘米|公分|cm": "0.01",
        "メートル|米|公尺|m": 1,
        "キロ|公里|km": 1000,
    },
    "mass": {"グラム|克|g": 1, "斤": 500, "キロ|公斤|kg": 1000, "トン|吨|t": 10**6},
    "share": {"%|パーセント": 1, "割|成|折": 10},
    "": {"ダース|打": 12, "[kK](?![a-zA-Z])": 1000},
}
"""The words for each unit, by what they measure, with its size."""
_UNIT_PATTERNS = [
    (re.compile(rf" ?个?(半)?多?个?(?:{words})(半)?"), measure, Decimal(size))
    for measure, units in _UNITS.items()
    for words, size in units.items()
]
_ANY_UNIT = re.compile(f" ?个?半?多?个?(?:{'|'.join(words for units in _UNITS.values() for words in units)})")
_IDIOMS = {
    "12[時时]": "中午|正午|午夜|半夜",
    "24時間": "全天|整天|昼夜",
    "100(?:%|パー)": "绝对|全|肯定|一定",
    "50(?:%|パー)": "五五|对半",
    "120(?:%|パー)": "十二分",
    "110番": "报警",
    "119番": "救护|急救|消防|火警",
    "180(?:度|°)": "彻底|完全|截然",
    "365日": "全年|整年|每天",
}
"""Numbers that Chinese says with no numeral."""
_HEIGHT = re.compile("米([一二三四五六七八九\\d]{1,2})")
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}

_Reading = tuple[str, Decimal]


class _Number(NamedTuple):
    found: re.Match[str]
    value: Decimal

    @property
    def in_digits(self) -> bool:
        return self.found[0][0].isdigit()


def changed_number(source: str, translation: str) -> str | None:
    """A number of the source, as it is written there, that the translation has changed or left out."""
    if not _ANY_COUNT.search(source):
        return None
    mine, theirs = (list(islice(_numbers(text), _MOST)) for text in (source, translation))
    strays = sorted(theirs, key=lambda number: not number.in_digits)
    values = {number.value for number in mine}
    if any(stray.in_digits and stray.value not in values for stray in strays):
        # Then the 一 of 一个 must not pass for the number that those digits have replaced.
        strays = [stray for stray in strays if stray.in_digits or stray.value != 1]
    missing = []
    for number in mine:
        equal = [other for other in strays if other.value == number.value]
        if same := next((other for other in equal if not _differs(number, other)), None):
            strays.remove(same)
        elif equal and _is_count(number) and sum(other.value == number.value for other in mine) == 1:
            return number.found[0]
        elif not _is_idiom(number, translation):
            missing.append(number)
    if not any(map(_is_count, missing)):
        return None
    given = {reading for stray in strays for reading in _readings(stray)}
    asked = {reading for number in missing for reading in _readings(number)}
    # 一 is also an article, so it is no sign that a number was replaced.
    others = [stray for stray in strays if asked.isdisjoint(_readings(stray)) and (stray.in_digits or stray.value > 1)]
    for number in filter(_is_count, missing):
        if given.isdisjoint(_readings(number)) and (others or _is_needed(number, theirs)):
            return number.found[0]
    return None


def _differs(number: _Number, other: _Number) -> bool:
    """Whether two of the same size say different things."""
    return _has_other_unit(number, other) or contradicts(number.found, other.found)


def _has_other_unit(number: _Number, other: _Number) -> bool:
    """As 3時間 and 3分钟 have. 一 is left out, since it is part of set phrases such as 一刻."""
    if number.value <= 1 or not _ANY_UNIT.match(number.found.string, number.found.end()):
        return False
    mine, theirs = ({(measure, size) for measure, size, _ in _units(each)} for each in (number, other))
    return mine.isdisjoint(theirs) and not dict(mine).keys().isdisjoint(dict(theirs))


def _units(number: _Number) -> Iterator[tuple[str, Decimal, bool]]:
    """What the unit after it may measure, its size, and whether a half is added."""
    after = number.found.string[number.found.end() :][:8]
    for pattern, measure, size in _UNIT_PATTERNS if _ANY_UNIT.match(after) else ():
        if unit := pattern.match(after):
            yield measure, size, any(unit.groups())


def _is_idiom(number: _Number, translation: str) -> bool:
    written = number.found.string[number.found.start() :][:8]
    return any(re.match(idiom, written) and re.search(words, translation) for idiom, words in _IDIOMS.items())


def _is_needed(number: _Number, given: list[_Number]) -> bool:
    """The smallest numbers often become words such as 双 and 首次, and one that comes twice may be said once."""
    in_name = number.found.string[: number.found.start()][-1:].encode().isalpha()
    return number.in_digits and number.value > 2 and not in_name and all(number.value != n.value for n in given)


def _is_count(number: _Number) -> bool:
    """Kanji numerals are also parts of words and names, as in 一緒, 十分 and 千葉."""
    text, (start, end) = number.found.string, number.found.span()
    vague = start > 0 and text[start - 1] in "数何幾"
    counts = number.value > 1 or (text[start - 1 : start] == "第" and text.startswith(("章", "話", "巻"), end))
    return number.in_digits or (counts and not vague and _COUNTED.match(text, end) is not None)


def _numbers(text: str) -> Iterator[_Number]:
    for found in _NUMBER.finditer(unicodedata.normalize("NFKC", text)):
        if len(found[0]) <= _LONGEST:
            yield _Number(found, _value(found[0]))


@lru_cache(1024)
def _value(written: str) -> Decimal:
    """Of 1,500, 1.5万, 一千五百, 一千五, 二〇二四 or 三点五."""
    if written == "半":
        return Decimal("0.5")
    total = section = digits = Decimal(0)
    largest = power = 1
    for token in _TOKEN.findall(written):
        if token in _MYRIADS:
            power = _MYRIADS[token]
            group = section + digits
            total = ((total + group) or Decimal(1)) * power if power >= largest else total + group * power
            section, digits, largest = Decimal(0), Decimal(0), max(largest, power)
        elif token in _POWERS:
            power = _POWERS[token]
            section, digits = section + (digits or 1) * power, Decimal(0)
        elif token in _DIGITS:
            digits = 10 * digits + _DIGITS[token]
        elif token[0] == "点":
            digits += Decimal("0." + "".join(str(_DIGITS[digit]) for digit in token[1:]))
        else:
            digits = Decimal(token.replace(",", ""))
    abridged = power >= 100 and written[-1] in _DIGITS and written[-2] not in _DIGITS and "点" not in written
    return total + section + digits * (power // 10 if abridged else 1)


def _readings(number: _Number) -> Iterator[_Reading]:
    """All that it may be rendered as, or be the rendering of."""
    found, value = number
    before, after = found.string[max(found.start() - 3, 0) : found.start()], found.string[found.end() :][:8]
    yield "", value
    for part in _other_cuts(found[0]):
        yield "", _value(part)
    for measure, size, and_a_half in _units(number):
        amount = (value + (Decimal("0.5") if and_a_half else 0)) * size
        yield measure, amount
        if measure == "share" and re.match("折|.{1,5}?(?:引|オフ|OFF|off)", after):
            yield "discount", 100 - (value if value > 10 else amount) if after[0] == "折" else amount
    if height := _HEIGHT.match(after):  # 一米七五 is 1.75 m.
        yield "length", value + _value(height[1]) / 10 ** len(height[1])
    if found[0] == "半":
        yield from [("share", Decimal(50)), ("", Decimal(30)), ("", Decimal(2))]  # 一半 for 50% or 1/2, and 三点半.
    if before.endswith("分之"):
        yield "share", value
    if after.startswith(("時", "时", "点", ":")) or "点" in found[0]:
        yield "hour", Decimal(int(value) % 12)
    if before[-2:] in _ERAS:
        yield "", value + _ERAS[before[-2:]]
    if after.startswith(("年", "世")) and value > 1000:
        yield from [
            ("", Decimal(year)) for year in (int(value) % 100, int(value) // 100 + 1)
        ]  # 1990年代 is 20世纪90年代.


def _other_cuts(written: str) -> list[str]:
    """三点五 may be a time, 两三 a range, 三千米 three kilometres, and 1,200 a list."""
    parts = re.split("[点,]", written)
    if pair := re.search(f"[{''.join(_DIGITS)}]{{2}}", written):
        middle = pair.start() + 1
        parts += written[: middle - 1] + written[middle:], written[:middle] + written[middle + 1 :]
    if written.endswith("千"):
        parts.append(written[:-1])
    return [part for part in parts if part.strip() and part != written]
