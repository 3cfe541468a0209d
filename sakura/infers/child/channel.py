"""The pair of pipes between the server and the engine's process, which all requests share."""

import pickle
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, NamedTuple

from sakura.types import Sampling

Envelope = tuple[int, Any]
"""A request's number, and what is said of it. Both ends run the same code, but not always the same Python.

The server sends `Generate`, `Count`, or None to cancel. The engine answers with chunks, or an error.
"""

ENGINE = 0
"""The number of messages about no request: `Start`, and in return `Log`, `Ready`, or the error that ends the engine."""


class Start(NamedTuple):
    settings: dict[str, Any]
    log_level: int


class Ready(NamedTuple):
    slots: int
    context: int | None
    options: frozenset[str]
    tuned: bool


class Log(NamedTuple):
    logger: str
    level: int
    text: str
    """A `Text` where a user is meant to read it, which only the server puts into their language."""


class Generate(NamedTuple):
    prompt: str
    sampling: Sampling


class Count(NamedTuple):
    """Answered by one last chunk, with `prompt_tokens`."""

    prompt: str


class Channel:
    """`send` never blocks, so neither end can stall the other. What gathers meanwhile is written as one batch."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._unsent: SimpleQueue[Envelope | None] = SimpleQueue()
        threading.Thread(target=self._write, name="engine channel", daemon=True).start()

    def send(self, number: int, content: object) -> None:
        self._unsent.put((number, content))

    def receive(self) -> Iterator[list[Envelope]]:
        """Each batch, until the other end is gone. Sending ends then too."""
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError), self._incoming:
                while True:
                    yield pickle.load(self._incoming)
        finally:
            self._unsent.put(None)

    def _write(self) -> None:
        with suppress(OSError), self._outgoing:
            while True:
                batch = [self._unsent.get()]
                while not self._unsent.empty():
                    batch.append(self._unsent.get())
                if None in batch:
                    return
                self._outgoing.write(pickle.dumps(batch, protocol=5))
                self._outgoing.flush()
