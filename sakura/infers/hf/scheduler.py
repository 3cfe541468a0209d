"""Decide which tokens of which requests go through the model next."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from sakura.infers.hf.request import Request

_HEADROOM = 32
"""Cached tokens kept free for each running reply when another is let in, so that evictions are rare."""


class Limits(NamedTuple):
    slots: int
    """Requests that may run at once."""
    step_tokens: int
    """Tokens in one step. A longer prompt is read over several, and running replies go on meanwhile."""
    cache_tokens: int
    """Tokens that the KV cache holds. No request may be longer."""


class Work(NamedTuple):
    """A run of one request's tokens, in one step."""

    request: Request
    start: int
    end: int
    samples: bool
    """Whether it reaches the request's last token, so that the step picks the next."""


class Scheduler:
    """First come, first served. When the cache runs full the youngest request gives way, and is read again later."""

    def __init__(self, limits: Limits, release: Callable[[Request], None]) -> None:
        self.waiting: deque[Request] = deque()
        self.running: list[Request] = []
        self._limits = limits
        self._release = release

    def plan(self) -> list[Work]:
        """The next step, which is taken as done. It may be planned before the tokens of the last one are known."""
        for request in [request for request in self.running if request.done]:
            self._remove(request)
        # A prompt's room is set aside whole, however many steps it takes to read.
        free = self._limits.cache_tokens - sum([request.length for request in self.running])
        evicted = free < 0
        while free < 0:
            request = self.running[-1]
            free += request.length
            self._remove(request)
            self.waiting.appendleft(request)

        step: list[Work] = []
        budget = self._limits.step_tokens
        for request in self.running:  # Oldest first, which puts a prompt that is still being read last.
            budget -= self._advance(request, budget, step)
        while self.waiting and budget and not evicted and len(self.running) < self._limits.slots:
            request = self.waiting[0]
            if not request.done:
                if request.length + _HEADROOM * len(self.running) > free:
                    break
                free -= request.length
                self.running.append(request)
                budget -= self._advance(request, budget, step)
            self.waiting.popleft()
        return step

    def _advance(self, request: Request, budget: int, step: list[Work]) -> int:
        if not budget or request.length >= request.limit:
            return 0
        start, end = request.cached, min(request.length, request.cached + budget)
        samples = end == request.length
        step.append(Work(request, start, end, samples))
        request.cached = end
        request.length += samples
        return end - start

    def _remove(self, request: Request) -> None:
        self.running.remove(request)
        self._release(request)
        request.cached = 0
