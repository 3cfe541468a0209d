"""Tell which lines of a reply are surely the translations of which source lines.

A line that is in any doubt is left unplaced, and so is translated again.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate

from sakura.translate.guard.copies import is_copy
from sakura.translate.guard.evidence import Evidence

_SLIPS = {(2, 1): -2.0, (1, 0): -3.0, (1, 2): -3.0, (0, 1): -3.0}
"""The cost of each way to lose step, by the source lines and reply lines that it takes."""
_STEPS = ((1, 1), *_SLIPS)
_SURE = 3.0
_SHIFTED = 1.0
_POOR = 8.0
_MARGIN = 2
"""Lines on either side of a suspect stretch, where step may have been lost or regained."""
_BETTER = 0.1
_BEHIND = 7.0
"""An alignment that falls this far behind the straight one is given up."""
_DRIFT = 3
_HOPELESS = 12
_EDGES = '。！？!?.…～―—♪「」『』“”"（）()'
"""Lines that differ only by these at their ends count as the same."""
_NEVER = -math.inf

_Cell = tuple[int, int]


def align(sources: Sequence[str], replies: Sequence[str], complete: bool = True) -> list[int | None]:
    """For each source, the index of its reply line, or None. An incomplete reply answers only the first sources."""
    return Aligner(sources).places(replies, complete)


class Aligner:
    """Follows one reply. It may be asked again as that grows."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._sources = sources
        self._start()

    def _start(self) -> None:
        self._evidence = Evidence(self._sources)
        self._replies: list[str] = []
        self._first_with: dict[str, int] = {}
        self._twins: list[tuple[int, int]] = []
        """Each line that has been given before, after the line that first had it."""
        self._fits: list[tuple[float, float, float]] = []
        """How each line fits the source before its own, its own, and the one after."""

    def in_step(self, replies: Sequence[str], known: int) -> int:
        """How many of an unfinished reply's first lines are surely in step, given that `known` of them are.

        A line is once it and those after it fit their own sources clearly better than their neighbours'. That takes at
        least one more line, since only the next shows that two sources were merged.
        """
        self._read(replies)
        end = min(len(self._fits), len(self._sources))
        if self._twins:
            end = min([end, *(later for _, later in self._copies())])
        while known < end - 1 and self._is_sure(known, end):
            known += 1
        return known

    def _is_sure(self, line: int, end: int) -> bool:
        up = down = 0.0
        for before, own, after in self._fits[line + 1 : end]:
            up, down = up + own - before, down + own - after
            if not -_SHIFTED < (up if up < down else down) < _SURE:
                break
        if up < _SURE or down < _SURE:
            return False
        before, own, after = self._fits[line]
        return before <= own >= after and own >= self._evidence.score(line, line, sources=2)

    def places(self, replies: Sequence[str], complete: bool = True) -> list[int | None]:
        count = len(self._sources)
        if not replies or (complete and abs(count - len(replies)) > _HOPELESS):
            return [None] * count
        self._read(replies)
        copies = {line for pair in self._copies() for line in pair}
        placed: list[int | None] = list(range(count))
        even = complete and count == len(replies)
        if not even or self._twins or any(map(self._is_shifted, self._suspect_stretches())):
            best, sure = self._search(complete)
            if not even or copies or best - sum(own for _, own, _ in self._fits) > _BETTER:
                placed = sure
        return [None if place in copies else place for place in placed]

    def _read(self, replies: Sequence[str]) -> None:
        if self._replies != list(replies[: len(self._replies)]):  # An echo has been taken out since.
            self._start()
        score, count = self._evidence.score, len(self._sources)
        for line in range(len(self._replies), len(replies)):
            self._replies.append(replies[line])
            self._evidence.add(replies[line])
            before = score(line - 1, line) if 0 < line <= count else _NEVER
            own = score(line, line) if line < count else _NEVER
            after = score(line + 1, line) if line + 1 < count else _NEVER
            self._fits.append((before, own, after))
            first = self._first_with.setdefault(replies[line].strip(_EDGES), line)
            if first < line < count and self._sources[first] != self._sources[line]:
                self._twins.append((first, line))

    def _copies(self) -> Iterator[tuple[int, int]]:
        sources = self._sources
        return ((a, b) for a, b in self._twins if is_copy(sources[a], sources[b], self._replies[b]))

    def _suspect_stretches(self) -> Iterator[range]:
        """A quick look, which spares most lines the search: where do they fit better one line up or down, or poorly?"""
        down = up = poor = 0.0
        start, suspect = 0, False
        for line, (before, own, after) in enumerate(self._fits):
            up, down, poor = max(up + before - own, 0.0), max(down + after - own, 0.0), max(poor - own, 0.0)
            suspect = suspect or up > _SHIFTED or down > _SHIFTED or poor > _POOR
            if not (up or down or poor > _SURE) or line == len(self._fits) - 1:
                if suspect:
                    yield range(max(start - _MARGIN, 0), min(line + _MARGIN, len(self._fits)))
                start, suspect = line + 1, False

    def _is_shifted(self, lines: range) -> bool:
        """Whether another alignment of these lines is better than the straight one."""
        best = {(lines.start, lines.start): 0.0}
        straight = list(accumulate((self._fits[line][1] for line in lines), initial=0.0))
        for i in range(lines.start, lines.stop + 1):
            for j in range(max(i - _DRIFT, lines.start), min(i + _DRIFT, lines.stop) + 1):
                so_far = best.get((i, j), _NEVER)
                if so_far > straight[min(i, j) - lines.start] - _BEHIND:
                    for _, to, gain in self._steps((i, j), (lines.stop, lines.stop)):
                        best[to] = max(best.get(to, _NEVER), so_far + gain)
        return best[lines.stop, lines.stop] - straight[-1] > _BETTER

    def _steps(self, cell: _Cell, last: _Cell) -> Iterator[tuple[_Cell, _Cell, float]]:
        """Each way on from a cell: the lines that it takes, where it leads, and its score."""
        for step in _STEPS:
            to = cell[0] + step[0], cell[1] + step[1]
            if to[0] <= last[0] and to[1] <= last[1]:
                yield step, to, self._score(*cell, step)

    def _score(self, source: int, reply: int, step: _Cell) -> float:
        if step == (0, 1) and (reply - 1, reply) in self._twins:
            return 0.0  # Repeating a line is how a model makes up the count.
        if 0 in step:
            return _SLIPS[step]
        return _SLIPS.get(step, 0.0) + self._evidence.score(source, reply, *step)

    def _search(self, complete: bool) -> tuple[float, list[int | None]]:
        """The best alignment's score, and those of its pairs that every alignment nearly as good has too."""
        sources, replies = len(self._sources), len(self._replies)
        gap = sources - replies if complete else 0
        low, high = min(gap, 0) - _DRIFT, max(gap, 0) + _DRIFT
        cells = [(i, j) for i in range(sources + 1) for j in range(max(i - high, 0), min(i - low, replies) + 1)]
        steps = {cell: list(self._steps(cell, (sources, replies))) for cell in cells}
        before = {(0, 0): 0.0}
        for cell in cells:
            for _, to, gain in steps[cell]:
                before[to] = max(before.get(to, _NEVER), before.get(cell, _NEVER) + gain)
        after: dict[_Cell, float] = {}
        options: list[dict[int | None, float]] = [{None: _NEVER} for _ in range(sources)]
        for i, j in reversed(cells):
            after[i, j] = 0.0 if j == replies and (i == sources or not complete) else _NEVER
            if j == replies and not complete:
                for unanswered in options[i:]:
                    unanswered[None] = max(unanswered[None], before[i, j])
                continue
            for step, to, gain in steps[i, j]:
                rest = gain + after.get(to, _NEVER)
                after[i, j] = max(after[i, j], rest)
                partner = j if step == (1, 1) else None
                for option in options[i : to[0]]:
                    option[partner] = max(option.get(partner, _NEVER), before[i, j] + rest)

        def sure(option: dict[int | None, float]) -> int | None:
            first, *others = sorted(option, key=option.__getitem__, reverse=True)
            return first if others and option[first] - option[others[0]] >= _SURE else None

        return after[0, 0], list(map(sure, options))
