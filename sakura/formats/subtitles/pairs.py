"""Find the Japanese of dual-language subtitles that already has its Chinese, in its cue or in one shown with it."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

_CLOCK = re.compile(r"(?:([0-9]{1,6})[:：])?([0-9]{1,6})[:：]([0-9]{1,2})(?:[.,，:：]([0-9]{1,6}))?")
_NO_TRANSLATION = re.compile(
    r"^\W*(?:[译譯备備]?[注註]|翻[译譯]|校[对對]|[时時][间間][轴軸]|[压壓][制製])\s*[0-9]*[:：]|^\W*※|字幕[组組社]"
)
"""A translator's note, or the credits."""
_SLACK = 0.5
"""Seconds by which two languages' cues may differ, and still be said to start or end together."""
_ON_SCREEN = 16
_NEIGHBOURS = 5


class Showing(NamedTuple):
    """When a cue is on the screen, in seconds."""

    start: float
    end: float

    @classmethod
    def of(cls, clocks: str) -> "Showing":
        """From the first two times in the text. A line of lyrics has only its start."""
        times = [_seconds(clock) for clock in _CLOCK.finditer(clocks)] or [0]
        return cls(times[0], max(times[:2]))

    def overlap(self, other: "Showing") -> float:
        return max(min(self.end, other.end) - max(self.start, other.start), 0)

    def is_aligned_with(self, other: "Showing") -> bool:
        return min(abs(self.start - other.start), abs(self.end - other.end)) <= _SLACK


def find_paired(japanese: Sequence[Showing], chinese: Sequence[tuple[Showing, str]]) -> list[bool]:
    """Which of the Japanese passages have a translation.

    That takes Chinese at the same time, and the same for half of their neighbours, since a lone one may be a remark.
    """
    by_start = sorted(showing for showing, text in chinese if not _NO_TRANSLATION.search(text))
    by_end = sorted(by_start, key=lambda showing: showing.end)

    order = sorted(range(len(japanese)), key=japanese.__getitem__)
    starts = [*(japanese[index].start for index in order), math.inf]

    def starting_from(time: float) -> list[Showing]:
        first = bisect_left(by_start, time, key=lambda other: other.start)
        return by_start[first : first + _ON_SCREEN]

    def has_chinese(showing: Showing) -> bool:
        if showing.start == showing.end:  # A line of lyrics lasts until the next.
            following = starts[bisect_right(starts, showing.start)]
            return any(other.start < following for other in starting_from(showing.start))
        last = bisect_right(by_end, showing.end + _SLACK, key=lambda other: other.end)
        near = {*starting_from(showing.start - _SLACK), *by_end[max(last - _ON_SCREEN, 0) : last]}
        # One language may join two cues of the other, or cut one in two. A caption that merely stays on does neither.
        shared = sum(showing.overlap(other) for other in near if showing.is_aligned_with(other))
        return 2 * shared > showing.end - showing.start

    in_order = [has_chinese(japanese[index]) for index in order]
    paired = [False] * len(japanese)
    for position, index in enumerate(order):
        around = in_order[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS + 1]
        paired[index] = in_order[position] and 2 * sum(around) >= len(around)
    return paired


def _seconds(clock: re.Match[str]) -> float:
    hours, minutes, seconds, fraction = clock.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
