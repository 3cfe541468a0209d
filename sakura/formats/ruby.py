"""Readings (ruby) as plain text spells them: on Aozora Bunko, on web novel sites, and in subtitles."""

import re
from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, TypeVar

from sakura.formats import readings
from sakura.formats.account import Noted, Reason
from sakura.formats.inline import Mark, joined
from sakura.utils.japanese import HAN, has_kana

T = TypeVar("T")

_KANJI = f"々〆〇ヶ〻{HAN}\U000e0100-\U000e01ef"
_LATIN = "0-9A-Za-z０-９Ａ-Ｚａ-ｚ"
_READING = "[ぁ-ゟ゠-ヿｦ-ﾟ 　﹅]{1,40}"

_PARENTHESES = "（("
_USUAL = "《（("
"""Other brackets mostly hold names and terms, so it takes a file's habit to make them hold readings."""
_HABIT = 3
_OPENING, _CLOSING = "《≪〈＜【［〔｛（(", "》≫〉＞】］〕｝）)"

RUBY_SIGNS = rf"{_OPENING}|\[#"
"""Every spelling has one of these. They are for a regular expression's brackets."""
_ANY = re.compile(f"[{RUBY_SIGNS}]")
_EMPHASIS = re.compile(r"《《([^《》]+)》》|\[\[emphasismark: *+([^\[\]>]*[^\[\]> ]) *+>[^\[\]]{1,9}\]\]")
_MARKED = tuple(
    map(
        re.compile,
        (
            r"\[\[rb:([^\[\]>]+)>([^\[\]]+)\]\]",
            r"#([^#_\s]{1,40})__([^#_]{1,40})__#",
            rf"\{{([^{{}}|]+)\|({_READING}(?:\|{_READING}){{0,20}})\}}",
            rf"[｜|]([^\s｜|{_OPENING}{_CLOSING}]{{1,20}})[≪〈（(]({_READING})[≫〉）)]",
            r"[｜|](?![0-9]+>)([^｜|《》]+)《([^《》]+)》",  # The bar of <i1|2>, a picture on Narou, marks nothing.
        ),
    )
)
_DECLARED = re.compile(rf"([{_KANJI}]{{1,20}}+|[^\s｜|])《([^《》]+)》")
_UNMARKED = re.compile(
    rf"(?P<base>(?<![{_KANJI}])(?P<kanji>[{_KANJI}]++)(?P<ending>[ぁ-ゖ]{{1,4}}+)?|(?<![{_LATIN}])[{_LATIN}]++)"
    rf"(?P<bracket>[{_OPENING}])(?P<reading>(?(ending)[ぁ-ゖ]{{1,20}}(?P=ending)|{_READING}))[{_CLOSING}]"
)
"""A word with kana in brackets. If the word ends in kana, as 躊躇う（ためらう） does, they have to end alike."""
_PARTICLES = re.compile("(?:だ|です|[かがでとなにねのはもよを])+")
_KANA_IN_BRACKETS = re.compile(f"[{_OPENING}]{_READING}[{_CLOSING}]")
_ESCAPE = re.compile(rf"[｜|](?=《)|(?<=[{_KANJI}])[｜|](?=[{_OPENING}])")
_BRACKETED = re.compile(rf"(?<![>}}*])([{_OPENING}])([^{_OPENING}{_CLOSING}\n]+)[{_CLOSING}]")
"""Not right after markup, which may hide a word before it."""
_MORE = "\0"
"""Stands for the rest of a sentence that goes on after some markup. No file that is read has this character."""
_GOES_ON = re.compile(rf"[{_MORE}\w、，,{_CLOSING}]")
_STOP = re.compile("[。．！？!?]")
_KATAKANA_WORD = re.compile("[ァ-ヺｦ-ﾟ][ァ-ヿｦ-ﾟ]+")
HTML_RUBY = r"(?i:<r[tp]\b[^<>]*+>(?:[^<>]++|<(?!/?(?:r[btp]|rtc|ruby)\b)[^<>]*+>)*+|</?(?:r[btp]|rtc|ruby)\b[^<>]*+>)"
"""A reading with any tags inside it, or another of ruby's tags. Closing tags may be left out."""
_HTML_RUBY = re.compile(HTML_RUBY)
_READING_TAG = re.compile(r"(?i)^<r[tp]\b[^<>]*>")


class _Look(Enum):
    """What the kana in brackets seem to be, before the rest of the file is asked."""

    READING = auto()
    LAST_WORD = auto()
    """They could be a reading, but nothing follows them, and that is where an aside stands."""
    ASIDE = auto()
    NAME = auto()


class _Evidence(NamedTuple):
    """How the whole file uses brackets."""

    for_readings: Counter[str]
    for_words: Counter[str]
    """Both count by the opening bracket."""
    bracketed: set[tuple[str, str]]
    """What stands in a bracket at a place where it cannot be a reading."""
    katakana: set[str]
    """Words that occur outside such places."""
    different: Counter[str]
    """Like `for_readings`, but one that comes again counts once."""

    def _is_habit(self, bracket: str) -> bool:
        is_commonest = self.for_readings[bracket] == max(self.for_readings.values())
        return is_commonest and self.different[bracket] >= _HABIT + self.for_words[bracket]

    def shows_reading(self, match: re.Match[str], look: _Look) -> bool:
        bracket, reading = match["bracket"], match["reading"]
        if (bracket, reading) in self.bracketed or reading in self.katakana:
            return False
        if bracket not in _USUAL and not self._is_habit(bracket):
            return False
        in_favour, against = self.for_readings[bracket], self.for_words[bracket]
        # Parentheses have many uses side by side. Other brackets mostly have one in a file.
        plausible = bracket in _PARENTHESES or in_favour >= against
        match look:
            case _Look.READING:
                return plausible
            case _Look.LAST_WORD:
                return plausible and in_favour > 0
            case _Look.ASIDE:
                return not _ends_sentence(match) and in_favour > 10 * (against + 1)
            case _Look.NAME:
                return in_favour > against


class Ruby:
    """Takes the readings out of one file's sentences.

    Brackets after a word may hold its reading, a name as in 魔剣《グラム》, or an aside as in 了解（にっこり）.
    The letters, the place in the sentence and the rest of the file decide. In doubt they stay, since a reading that
    reaches the model does less harm than words that are lost.
    """

    def __init__(self, file: Callable[[], str], declared: bool = False) -> None:
        """`file` gives its whole text, if that is needed. `declared` says that its legend reserves 《》 for ruby."""
        self._file, self._declared = file, declared

    def strip(self, text: str, noted: Noted) -> str:
        if not _ANY.search(text):
            return text

        def marked(match: re.Match[str]) -> str:
            noted.append((Reason.RUBY, annotated(match[1].strip(), match[2].strip())))
            return match[1].strip(" ")

        def unmarked(match: re.Match[str]) -> str:
            return match["base"] if self._is_dropped(match, noted) else match[0]

        text = _EMPHASIS.sub(lambda stressed: stressed[1] or stressed[2], text)
        for spelling in (*_MARKED, _DECLARED) if self._declared else _MARKED:
            text = spelling.sub(marked, text)
        if _KANA_IN_BRACKETS.search(text):  # Much quicker to rule out.
            text = _UNMARKED.sub(unmarked, text)
        return _ESCAPE.sub("", text)

    def strip_between(self, tokens: list[str | Mark[T]], noted: Noted) -> list[str | Mark[T]]:
        stripped: list[str | Mark[T]] = []
        tokens = joined(tokens)
        following = iter([token for token in tokens if isinstance(token, str)][1:])
        before = ""
        for token in tokens:
            if isinstance(token, str):
                text = token + _MORE * bool(_GOES_ON.match(next(following, "")))
                token = before = self.strip(self._without_first(before, text, noted), noted).removesuffix(_MORE)
            elif token.word:
                before = ""
            stripped.append(token)
        return stripped

    def _without_first(self, before: str, text: str, noted: Noted) -> str:
        """Without a reading at its start, of a word that markup parts it from, as in `**真昼**（まひる）`."""
        if before and (brackets := _KANA_IN_BRACKETS.match(text)):
            for match in _UNMARKED.finditer(before + text):
                if match.start("bracket") == len(before) and self._is_dropped(match, noted):
                    return text[brackets.end() :]
        return text

    def _is_dropped(self, match: re.Match[str], noted: Noted) -> bool:
        if reason := self._judge(match):
            noted.append((reason, match[0]))
        return reason is not None and reason.action == "dropped"

    def _judge(self, match: re.Match[str]) -> Reason | None:
        bracket, reading = match["bracket"], match["reading"]
        if not has_kana(reading):
            return Reason.RUBY if bracket == "《" else None  # Dots for emphasis.
        if _PARTICLES.fullmatch(match["ending"] or ""):
            return None
        look = _look(match)
        if bracket == "《" and look is _Look.READING:
            return Reason.RUBY
        return Reason.GUESSED_RUBY if self._evidence.shows_reading(match, look) else Reason.GUESSED_WORDS

    @cached_property
    def _evidence(self) -> _Evidence:
        found: list[tuple[str, str]] = []

        def without_brackets(match: re.Match[str]) -> str:
            if _look(match) is _Look.READING:
                found.append((match["bracket"], match["reading"]))
            return match["base"] + " "

        text, marked = _MARKED[-1].subn(r"\1 ", _EMPHASIS.sub(r"\1\2", self._file()))
        text = _UNMARKED.sub(without_brackets, text)
        bracketed = _BRACKETED.findall(text)
        for_words = Counter(bracket for bracket, _ in bracketed)
        for_readings, different = (Counter(bracket for bracket, _ in each) for each in (found, set(found)))
        for_readings["《"] += marked
        return _Evidence(for_readings, for_words, set(bracketed), set(_KATAKANA_WORD.findall(text)), different)


def annotated(base: str, reading: str) -> str:
    """A word with its reading, as a report shows it."""
    return f"{base}《{reading}》"


def without_html_ruby(text: str, noted: Noted) -> str:
    """For the formats that borrow HTML's ruby tags."""
    noted += [(Reason.RUBY, _READING_TAG.sub("", tag) or tag) for tag in _HTML_RUBY.findall(text)]
    return _HTML_RUBY.sub("", text)


def _look(match: re.Match[str]) -> _Look:
    kanji, bracket = match["kanji"] or "", match["bracket"]
    reading = match["reading"].removesuffix(match["ending"] or "")
    in_parentheses = bracket in _PARENTHESES
    if not readings.fits(kanji, reading):
        return _Look.ASIDE if in_parentheses and readings.is_hiragana(reading) else _Look.NAME
    if not in_parentheses and readings.is_name(kanji, reading):
        return _Look.NAME
    if bracket in "《≪":
        return _Look.READING
    if readings.is_aside(kanji, reading, ends_sentence=_ends_sentence(match)):
        return _Look.ASIDE
    is_last = _ends_sentence(match) and not _STOP.match(match.string, match.end())
    return _Look.LAST_WORD if is_last and not readings.sounds_like_compound(kanji, reading) else _Look.READING


def _ends_sentence(match: re.Match[str]) -> bool:
    return not _GOES_ON.match(match.string, match.end())
