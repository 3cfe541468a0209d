"""Decide which tokens of which requests go through the model next."""

from bisect import insort, insort_left
from collections.abc import Callable
from typing import NamedTuple

from sakura.infers.hf.cells import Cells
from sakura.infers.hf.request import EngineRequest

_HEADROOM = 32
"""Cached tokens kept free for each running reply when another is let in, so that evictions are rare."""
_PAUSES_PER_STEP, _MOST_PAUSES = 0.1, 256
"""Background work pauses for a tenth of the steps at most, so interactive requests that never stop cannot starve it."""


class Limits(NamedTuple):
    slots: int
    """Requests that may run at once."""
    step_tokens: int
    """Tokens in one step. A longer prompt is read over several, and running replies go on meanwhile."""
    cache_tokens: int
    """Tokens that the KV cache holds. No request may be longer."""


class Work(NamedTuple):
    """A run of one request's tokens, in one step."""

    request: EngineRequest
    start: int
    end: int
    samples: bool
    """Whether it reaches the request's last token, so that the step picks the next."""


class Scheduler:
    """First come, first served, with interactive requests ahead of background ones.

    When the cache runs full the last in that order gives way, and is read again later.
    """

    def __init__(self, limits: Limits, release: Callable[[EngineRequest], None], cells: Cells | None = None) -> None:
        self.waiting: list[EngineRequest] = []
        self.running: list[EngineRequest] = []
        self._limits = limits
        self._release = release
        self._cells = cells
        self._pauses_left: float = _MOST_PAUSES
        self._step: list[Work] = []
        self._budget = self._free = 0
        """Tokens left in the step that is being planned, and in the cache."""

    def add(self, request: EngineRequest) -> None:
        insort(self.waiting, request, key=_is_background)

    def plan(self) -> list[Work]:
        """The next step, which is taken as done. It may be planned before the tokens of the last one are known."""
        for request in [request for request in self.running if request.done]:
            self._remove(request)
        self._make_room()
        self._step, self._budget = [], self._limits.step_tokens
        paused = self._pause_background()
        replying = [request for request in self.running if request.length - request.cached == 1]
        reading = [request for request in self.running if request.length - request.cached > 1]
        for request in replying:
            if not (paused and _is_background(request)):
                self._advance(request)
        for background in (False,) if paused else (False, True):
            for request in reading:
                if _is_background(request) is background:
                    self._advance(request)
            while self._budget and (first := self._first_waiting()) and _is_background(first) is background:
                # One that has just been evicted cannot be read again until its last token is known.
                if first.length > len(first.tokens) or not self._has_room_for(first):
                    break
                self._admit(self.waiting.pop(0))
        return self._step

    def _make_room(self) -> None:
        """Evict what no longer fits, and background requests that are in an interactive one's way."""
        # A prompt's room is set aside whole, however many steps it takes to read, and even where it shares cells.
        self._free = self._limits.cache_tokens - sum([request.length for request in self.running])
        while self._free < 0:
            self._evict_last()
        if (first := self._first_waiting()) and not _is_background(first):
            while not self._has_room_for(first) and self.running and _is_background(self.running[-1]):
                self._evict_last()

    def _first_waiting(self) -> EngineRequest | None:
        while self.waiting and self.waiting[0].done:
            del self.waiting[0]
        return self.waiting[0] if self.waiting else None

    def _has_room_for(self, request: EngineRequest) -> bool:
        return len(self.running) < self._limits.slots and request.length + _HEADROOM * len(self.running) <= self._free

    def _pause_background(self) -> bool:
        """Whether background requests sit this step out, so that a player's line runs as fast as it would alone."""
        if self._cells is None:  # Other caches are batches, which a request cannot leave and come back to.
            return False
        ends = [*self.running[:1], *self.running[-1:], *self.waiting[:1], *self.waiting[-1:]]  # Both are in order.
        if self._pauses_left >= 1 and set(map(_is_background, ends)) == {False, True}:
            self._pauses_left -= 1
            return True
        self._pauses_left = min(self._pauses_left + _PAUSES_PER_STEP, _MOST_PAUSES)
        return False

    def _admit(self, request: EngineRequest) -> None:
        insort(self.running, request, key=_is_background)
        self._free -= request.length
        if self._cells:
            request.cached = self._cells.share(request)
        self._advance(request)

    def _advance(self, request: EngineRequest) -> None:
        if not self._budget or request.length >= request.limit:
            return
        start, end = request.cached, min(request.length, request.cached + self._budget)
        samples = end == request.length
        self._step.append(Work(request, start, end, samples))
        if self._cells:
            self._cells.extend(request, end)
        request.cached = end
        request.length += samples
        self._budget -= end - start

    def _evict_last(self) -> None:
        request = self.running[-1]
        self._free += request.length
        self._remove(request)
        insort_left(self.waiting, request, key=_is_background)

    def _remove(self, request: EngineRequest) -> None:
        self.running.remove(request)
        self._release(request)
        if self._cells:
            self._cells.release(request)
        request.cached = 0


def _is_background(request: EngineRequest) -> bool:
    return request.sampling.background
