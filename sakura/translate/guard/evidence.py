"""How well a reply's line fits a source line, by what the two languages share. Scores are roughly log odds."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from operator import itemgetter, ne
from typing import TYPE_CHECKING

from sakura.translate.guard.repairs.script import simplest
from sakura.utils.japanese import HAN

if TYPE_CHECKING:
    from ahocorasick import Automaton

_RATIO = 0.75
_SPREAD = 6.0
_FOUND = 2.0
_FOUND_ANYWHERE = 0.6
_EXPECTED = 0.45
_MOST_EXPECTED = 4.0
_BASE = 1.0
_FREQUENT = frozenset("的了是不一有在我你他人这个上中要会来到为可么大用时")

_KANJI = re.compile(f"[{HAN}]+")
_WORD = re.compile("[A-Za-zＡ-Ｚａ-ｚ]+|[0-9０-９]+")
_IN_A_WORD = re.compile("[A-Za-z0-9Ａ-Ｚａ-ｚ０-９]")
_LATIN_OR_DIGITS = frozenset(filter(_IN_A_WORD.match, map(chr, (*range(0x80), *range(0xFF00, 0xFF60)))))
_SENTENCE_END = re.compile(r"[。!?！？](?![」』”。!?！？]|$)")
_OPENERS, _CLOSERS = tuple('「『“"(（'), '」』”")）'
_HANZI = itemgetter(1)
_ENDINGS = {"？": "?", "?": "?", "！": "!", "!": "!", "…": "…", "。": ".", ".": "."}


_Marks = tuple[bool, bool, str, bool, int]
"""Whether a line opens and closes a quote, how it ends, whether it asks, and how many sentences end inside it."""


def _marks(line: str) -> _Marks:
    bare = line.rstrip(_CLOSERS)
    asks, stops = "？" in line or "?" in line, len(_SENTENCE_END.findall(line))
    return line.startswith(_OPENERS), bare != line, _ENDINGS.get(bare[-1:], ""), asks, stops


@lru_cache(4096)
def _mismatch(source: _Marks, reply: _Marks) -> float:
    opens, closes, ending, asks, _ = map(ne, source, reply)
    return float(opens + closes + asks + 0.7 * ending + 0.5 * min(abs(source[-1] - reply[-1]), 2))


class _Side:
    """What a line shows without being understood. A source line stands for the translation that is expected of it."""

    __slots__ = ("anchors", "due", "log_size", "marks", "size")

    def __init__(self, anchors: set[str], size: float, marks: _Marks, due: float = 0.0) -> None:
        self.anchors, self.size, self.marks = anchors, size, marks
        self.log_size = math.log(size + 4)
        self.due = due
        """How much of its anchors a translation usually has."""

    def joined(self, other: "_Side") -> "_Side":
        opens, _, ending, asks, stops = self.marks
        _, closes, last_ending, also_asks, more_stops = other.marks
        marks = opens, closes, last_ending, asks or also_asks, stops + more_stops + bool(ending)
        return _Side(self.anchors | other.anchors, self.size + other.size, marks, self.due + other.due)


@cache
def _cues() -> "Automaton":
    import ahocorasick

    index = ahocorasick.Automaton()
    for row in files(__package__).joinpath("cues.txt").read_text(encoding="utf-8").splitlines():
        if row and not row.startswith("#"):
            hanzi, *words = row.split()
            for word in words:
                index.add_word(word, hanzi)
    index.make_automaton()
    return index


def _words(line: str) -> list[str]:
    if not _IN_A_WORD.search(line):
        return []
    return [unicodedata.normalize("NFKC", word).lower() for word in _WORD.findall(line)]


def expected_in(source: str) -> tuple[set[str], int]:
    """The hanzi, Latin words and numbers that a translation may well have, and how many things those stand for."""
    kanji, words = set("".join(_KANJI.findall(source))), _words(source)
    cues = set(map(_HANZI, _cues().iter_long(source)))
    return kanji.union(map(simplest, kanji), words, *cues), len(kanji) + len(words) + len(cues)


def found_in(reply: str) -> set[str]:
    found = set(reply)
    return found if found.isdisjoint(_LATIN_OR_DIGITS) else found.union(_words(reply))


class Evidence:
    """A score depends on the sources and on its own reply lines alone, so a reply can be judged as it arrives."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._sources: list[_Side] = []
        self._replies: list[_Side] = []
        for source in sources:
            anchors, count = expected_in(source)
            due = min(_EXPECTED * count, _MOST_EXPECTED)
            self._sources.append(_Side(anchors, _RATIO * len(source), _marks(source), due))
        # Finding an anchor says the less, the more lines expect it.
        holders = Counter(chain.from_iterable([side.anchors for side in self._sources]))
        weights = dict(zip(holders, map(_weight, holders.values()), strict=True))
        for anchor in _FREQUENT & weights.keys():
            weights[anchor] *= _FOUND_ANYWHERE / _FOUND
        self._weight_of = weights.__getitem__

    def add(self, reply: str) -> None:
        self._replies.append(_Side(found_in(reply), len(reply), _marks(reply)))

    def score(self, source: int, reply: int, sources: int = 1, replies: int = 1) -> float:
        """For one or two source lines, against one or two reply lines."""
        mine, theirs = self._sources[source], self._replies[reply]
        if sources == 2:
            mine = mine.joined(self._sources[source + 1])
        if replies == 2:
            theirs = theirs.joined(self._replies[reply + 1])
        stretch = theirs.log_size - mine.log_size
        misfit = _SPREAD * (stretch * stretch if -1.0 < stretch < 1.0 else 1.0) + _mismatch(mine.marks, theirs.marks)
        return _BASE - mine.due - misfit + sum(map(self._weight_of, mine.anchors & theirs.anchors))


@cache
def _weight(holders: int) -> float:
    return _FOUND / math.sqrt(holders)
