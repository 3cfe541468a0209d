"""Carry one reply from an engine's thread to its reader's."""

from collections.abc import Generator
from queue import Empty, SimpleQueue

from sakura.infers.base import TICK
from sakura.types import Chunk


class Mailbox:
    """An unbounded queue of chunks, so that a slow reader never holds up the engine."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[Chunk | Exception] = SimpleQueue()
        self.put = self._queue.put

    def read(self) -> Generator[Chunk, None, None]:
        """Yield whatever is waiting as one chunk, or a tick, until the last chunk. An error put here is raised."""
        while True:
            try:
                item = self._queue.get(timeout=TICK)
            except Empty:
                yield Chunk()
                continue
            waiting = []
            while isinstance(item, Chunk):
                waiting.append(item)
                if item.finish or self._queue.empty():
                    break
                item = self._queue.get()
            if waiting:
                yield Chunk.join(waiting)
            if isinstance(item, Exception):
                raise item
            if item.finish:
                return
