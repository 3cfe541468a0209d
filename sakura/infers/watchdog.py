"""Tell a hung engine from a slow one, and carry the news of either end to every open request."""

import threading
import time

from sakura.errors import EngineDown

_LONGEST_TICK = 1.0
"""A longer gap between ticks means that nobody was waiting, or that the machine slept."""
_LEAST_READING_TIME, _MOST_READING_TIME = 0.02, 0.5
"""Seconds for each character of a prompt. The trial may have been answered from a cache, or have compiled kernels."""
_PREFILL_BATCH = 4096
"""Characters of several prompts that an engine may read before it answers any."""


class Watchdog:
    """Watches one life of one engine, from its readers' threads, so a reader that dawdles is no hang.

    The engine has hung when requests have waited `timeout` seconds with no token for any of them, beyond the
    time that this machine needs to read their prompts.
    """

    def __init__(self, timeout: float, reading_time: float = 0) -> None:
        self.failure: str | None = None
        """Why this life is over, in words for the user."""
        self.hung = False
        self.replied = False
        """Whether any reply was finished."""
        self.heard = False
        """Whether a token has come since the supervisor last looked, which spares it a check."""
        self.reading_time = reading_time
        """Seconds for each character of a prompt. If none was given, the first prompt sets it."""
        self.alarm = threading.Event()
        """Set when the supervisor should look at once."""
        self.unexplained = 0
        """The supervisor's count of alarms since the last token."""
        self._timeout = timeout
        self._lock = threading.Lock()
        self._unread: dict[object, int] = {}
        self._stalled = self._ticked = 0.0

    def end(self, reason: str) -> None:
        self.failure = self.failure or reason
        self.alarm.set()

    def raise_if_ended(self) -> None:
        if self.failure:
            raise EngineDown(self.failure)

    def sent(self, request: object, prompt: str) -> None:
        with self._lock:
            self._unread[request] = len(prompt)

    def answered(self, request: object, seconds: float = 0) -> None:
        """The request had its first token after `seconds`, or is over."""
        with self._lock:
            if characters := self._unread.pop(request, 0):
                # Doubled, as attention makes a long prompt slower to read than a short one.
                self.reading_time = self.reading_time or min(2 * seconds / characters, _MOST_READING_TIME)

    def progress(self) -> None:
        self._stalled = self.unexplained = 0
        self.heard = True

    def tick(self) -> None:
        """A reader has waited in vain."""
        with self._lock:
            now = time.monotonic()
            self._stalled += gap if (gap := now - self._ticked) < _LONGEST_TICK else 0
            self._ticked, stalled = now, self._stalled
            if stalled < self._timeout or self.failure:
                return
            unread = self._unread.values()
            characters = max(min(sum(unread), _PREFILL_BATCH), max(unread, default=0))
            if stalled >= self._timeout + characters * max(self.reading_time, _LEAST_READING_TIME):
                self.hung = True
                self.end(
                    f"The engine hung: it gave no token to any request for {stalled:.0f} seconds. "
                    "If it is only that slow, raise --hang_timeout."
                )
