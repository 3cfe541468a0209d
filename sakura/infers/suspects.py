"""Find the text that crashes an engine, among all that were in it each time."""

import threading
import time
from collections.abc import Iterable
from typing import NamedTuple

from sakura.errors import EngineLost
from sakura.i18n import Text, msg, recognized

_SUSPECT_AFTER = 2
"""Crashes. One may be anything, and should not slow a job down."""
_GUILTY_ALONE = 2
_GUILTY_AFTER = 8
"""On a server so busy that it is never alone."""
_REMEMBERED_FOR = 1800.0


class _Record(NamedTuple):
    crashes: int = 0
    alone: int = 0
    cause: str = ""
    at: float = 0.0


class Suspects:
    """Texts that were in the engine when it failed, and have not been translated since.

    Jobs and requests share it, so a client that sends such a text again does not start the search again.
    """

    def __init__(self) -> None:
        self._records: dict[str, _Record] = {}
        self._lock = threading.Lock()

    def add(self, texts: list[str], loss: EngineLost) -> None:
        now = time.monotonic()
        with self._lock:
            self._records = {text: past for text, past in self._records.items() if now - past.at < _REMEMBERED_FOR}
            for text in set(texts):
                past = self._record(text)
                alone = loss.alone and len(texts) == 1 and past.crashes > 0
                self._records[text] = _Record(past.crashes + 1, past.alone + alone, str(loss), now)

    def clear(self, texts: Iterable[str]) -> None:
        with self._lock:
            for text in texts:
                self._records.pop(text, None)

    def weight(self, text: str) -> int:
        """The slots that it should keep for itself. Above one, it is asked for by itself.

        Each crash leaves a quarter as many suspects running side by side, until one runs alone.
        """
        return 1 << 2 * max(self._record(text).crashes + 1 - _SUSPECT_AFTER, 0)

    def verdict(self, text: str) -> Text | None:
        """Why the text is not to be sent again, if it is not."""
        record = self._record(text)
        if record.alone < _GUILTY_ALONE and record.crashes < _GUILTY_AFTER:
            return None
        cause = recognized(record.cause.partition(". ")[0].rstrip(".") + ".")
        return msg("The engine failed {count} times on this line. {cause}", count=record.crashes, cause=cause)

    def _record(self, text: str) -> _Record:
        record = self._records.get(text, _Record())
        return record if time.monotonic() - record.at < _REMEMBERED_FOR else _Record()
