"""Notice, as a reply arrives, that it repeats itself more than its source does."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

_LONGEST_UNIT = 120
_GRAM = 3
_REACH = _LONGEST_UNIT + _GRAM
_STRIDE = 6
"""Characters between looks while nothing repeats. The shortest loop shows at its 4th, and is stopped at its 10th."""
_SHORT_LINE = 8
_FOLD = (
    {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
    | dict(zip(map(ord, "ぁぃぅぇぉァィゥェォ"), map(ord, "あいうえお" * 2), strict=True))
    | dict.fromkeys(map(ord, "っッ"))
)
_DRAWN_OUT = re.compile(r"(\w)[ー〜～~]+")
_NOT_LETTERS = re.compile(r"[\W_]+")


class Repetition(NamedTuple):
    """A unit of `period` characters, repeated from `start` up to `end`."""

    start: int
    end: int
    period: int

    @property
    def times(self) -> int:
        return (self.end - self.start) // self.period


class _Scanner:
    """Follows the repeats that reach a growing text's end."""

    def __init__(self) -> None:
        self._starts: dict[int, int] = {}
        self._end = 0

    def advance(self, text: str, end: int) -> list[Repetition]:
        """The units that have come twice or more by `end`. Any end may be skipped."""
        if end <= _GRAM:
            return []
        gram, earliest = text[end - _GRAM : end], max(end - _REACH, 0)
        at = text.rfind(gram, earliest, end - 1)
        known = self._starts if end == self._end + 1 else {}
        starts, runs = {}, []
        while at >= 0:
            period = end - _GRAM - at
            start = known.get(period, at)
            while start and text[start - 1] == text[start - 1 + period]:
                start -= 1
            starts[period] = start
            if end - start >= 2 * period:
                unit = text[start : start + period]
                if (unit + unit).find(unit, 1) == period:  # Otherwise it is itself a repeat of a shorter unit.
                    runs.append(Repetition(start, end, period))
            at = text.rfind(gram, earliest, at + _GRAM - 1)
        self._starts, self._end = starts, end
        return runs


class LoopWatch:
    """Feed it a reply in pieces of any size; its verdict does not depend on where they break."""

    def __init__(self, source: str) -> None:
        self.text = ""
        self.safe = 0
        """How much of the text is beyond suspicion. It never shrinks."""
        self.suspect: Repetition | None = None
        """The repeat that holds the rest back."""
        self.looping = False
        self.licensed = False
        """Whether the source has excused a repeat, which in a batch may have been another line's."""
        self._source = source
        self._scanner = _Scanner()
        self._seam = 0
        self._step = _STRIDE

    def feed(self, piece: str) -> None:
        end = len(self.text)
        text = self.text = self.text + piece
        size = len(text)
        while end < size and not self.looping:
            end = end + self._step if end + self._step < size else size
            # This runs all through every reply, and mostly ends at the first test.
            seen = text[end - _GRAM : end] in text[end - _REACH if end > _REACH else 0 : end - 1]
            if seen and (runs := self._scanner.advance(text, end)):
                self._judge(runs, end)
                self._step = 1
            else:
                self.safe, self.suspect, self._step = end, None, 1 if self._seam else _STRIDE

    def rewind(self) -> None:
        """Forget what was held back, to watch a continuation. The same repeat gets little patience from here on."""
        kept = self.text[: self.safe]
        self.text, self.suspect, self.looping, self._seam = kept, None, False, len(kept)
        self._scanner, self._step = _Scanner(), 1

    def licence(self, run: Repetition) -> int:
        """How many times the source repeats anything that this run's unit could be the translation of."""
        times = max([times for period, times in self._source_runs.items() if run.period <= 3 * period + 3], default=1)
        if run.period <= _SHORT_LINE and "\n" in self.text[run.start : run.start + run.period]:
            return max(times, self._source.count("\n") + 1)  # はい, ええ and うん may all come out alike.
        return times

    def _judge(self, runs: list[Repetition], end: int) -> None:
        safe, self.suspect = end, None
        for run in runs:
            shown = 3 if run.period == 1 else 2
            if run.end - run.start <= shown * run.period:
                continue
            licence = self.licence(run)
            shown, self.licensed = max(shown, licence), self.licensed or licence > 1
            if run.start + shown * run.period < safe:
                safe, self.suspect = run.start + shown * run.period, run
            limit = shown + 2 if run.start + run.period < self._seam else _limit(run.period, licence)
            self.looping = self.looping or run.times >= limit
        self.safe = max(self.safe, safe)

    @cached_property
    def _source_runs(self) -> dict[int, int]:
        return repeats_in(self._source)


def repeats_in(source: str) -> dict[int, int]:
    """The most repeats of each period. A cry is spelt loosely, as in あぁっ、アアーッ, and translated evenly."""
    letters = _DRAWN_OUT.sub(lambda match: match[1] * len(match[0]), source.translate(_FOLD))
    most: dict[int, int] = {}
    for text in (source + "\n", _NOT_LETTERS.sub("", letters)):
        scanner = _Scanner()
        for end in _ends_seen_before(text):
            for run in scanner.advance(text, end):
                most[run.period] = max(most.get(run.period, 0), run.times)
    return most


def _ends_seen_before(text: str) -> Iterator[int]:
    seen = set()
    for start in range(len(text) - _GRAM + 1):
        if (gram := text[start : start + _GRAM]) in seen:
            yield start + _GRAM
        seen.add(gram)


def _limit(period: int, licence: int) -> int:
    """Human translators never add ten repeats of a short unit. A long one proves a loop sooner, and costs more."""
    spare = max(2, min(9, 40 // period))
    return min(max(1 + spare, 2 * licence), licence + min(licence // 4, 20) + spare)


def find_loop(source: str, translation: str) -> Repetition | None:
    watch = LoopWatch(source)
    watch.feed(translation)
    return watch.suspect if watch.looping else None
