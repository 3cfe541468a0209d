"""Deliver each step's chunks, no faster than the server can write them to its clients.

An event costs the server far more than a token does. With many replies under way it would spend its time on those, and
new requests would wait. So replies take turns, and each gets the tokens that have gathered since its last turn.
"""

import time

from sakura.infers.hf.request import EngineRequest
from sakura.types import Chunk

Outgoing = tuple[EngineRequest, Chunk | Exception]

_TURNS_PER_SECOND = 1500
"""Three replies still get every token on its own, and each of 32 gets an event every 21 ms."""


class Outbox:
    def __init__(self) -> None:
        self._held: dict[EngineRequest, list[Chunk]] = {}
        """In the order of their turns."""
        self._last_step = 0.0

    def send(self, outgoing: list[Outgoing]) -> None:
        """A reply's first token and its end wait for no turn."""
        for request, item in outgoing:
            if isinstance(item, Chunk) and not item.finish and len(request.tokens) > request.prompt_length + 1:
                self._held.setdefault(request, []).append(item)
            else:
                self._flush(request)
                request.deliver(item)
        now = time.perf_counter()
        turns, self._last_step = max(1, round((now - self._last_step) * _TURNS_PER_SECOND)), now
        for request in list(self._held)[:turns]:
            self._flush(request)

    def _flush(self, request: EngineRequest) -> None:
        if held := self._held.pop(request, None):
            request.deliver(Chunk.join(held))
