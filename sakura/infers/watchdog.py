"""Tell a hung request from a slow one, and carry a failure to the supervisor and its verdict back."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto

from sakura.errors import EngineDown, GenerationFailed
from sakura.i18n import Text, msg, sentences

TOO_SLOW = msg("If this computer is only that slow, choose a smaller model on the Model page.")

_LONGEST_TICK = 1.0
"""A longer gap between ticks means that nobody was waiting, or that the machine slept."""
_LEAST_READING_TIME, _MOST_READING_TIME = 0.02, 0.5
"""Seconds for each character of a prompt. The trial may have been answered from a cache, or have compiled kernels."""
_PREFILL_BATCH = 4096
"""Characters of several prompts that an engine may read before it answers any."""


class Hung(GenerationFailed):
    """A request has had no token for too long."""


class Verdict(Enum):
    """What a trial translation showed, after a request had failed. An engine that is down gets none: its life ends."""

    WELL = auto()
    """The trial passed, so the fault was that request's own."""
    OVERLOADED = auto()
    """The trial failed too, while earlier requests were still getting tokens."""


class Checkup:
    """One failed request's question to the supervisor."""

    def __init__(self) -> None:
        self.done = threading.Event()
        self.verdict: Verdict | None = None


class _Silence:
    """Adds up the time that readers have waited in vain, so a reader that dawdles is no hang."""

    def __init__(self) -> None:
        self.seconds = self._ticked = 0.0

    def tick(self) -> float:
        now = time.monotonic()
        self.seconds += gap if (gap := now - self._ticked) < _LONGEST_TICK else 0
        self._ticked = now
        return self.seconds


class Call:
    """One request in the engine."""

    def __init__(self, prompt: str) -> None:
        self.started = time.monotonic()
        self.answered = False
        self.characters = len(prompt)
        self.silence = _Silence()


class Watchdog:
    """Watches one life of one engine, from its readers' threads.

    A request has hung when it has waited `timeout` seconds for a token, beyond the time that this machine needs to
    read its prompt. Waits with no token for anyone add up, so a hang is noticed though every client gives up first.
    """

    def __init__(self, timeout: float, reading_time: float = 0, *, supervised: bool = False) -> None:
        self.failure: Text | None = None
        """Why this life is over, in words for the user."""
        self.casualties = 0
        """How many requests were in the engine when it failed. None were, if it was closed on purpose."""
        self.replied = False
        """Whether any reply was finished."""
        self.heard = False
        """Whether a token has come since the supervisor last looked, which spares it a check."""
        self.reading_time = reading_time
        """Seconds for each character of a prompt. If none was given, the first prompt sets it."""
        self.alarm = threading.Event()
        """Set when the supervisor should look at once."""
        self._timeout, self._supervised = timeout, supervised
        self._lock = threading.Lock()
        self._calls: set[Call] = set()
        self._checkups: list[Checkup] = []
        self._silence = _Silence()

    def end(self, reason: Text, *, failed: bool = False) -> None:
        if not self.failure:
            self.casualties = len(self._calls) if failed else 0
            self.failure = reason
        self.dismiss()

    def raise_if_ended(self) -> None:
        if self.failure:
            raise EngineDown(self.failure)

    @contextmanager
    def watching(self, prompt: str) -> Iterator[Call]:
        call = Call(prompt)
        with self._lock:
            self._calls.add(call)
        try:
            yield call
        finally:
            with self._lock:
                self._calls.remove(call)

    def progress(self, call: Call) -> None:
        self._silence.seconds = call.silence.seconds = 0
        self.heard = True
        if not call.answered:
            call.answered = True
            # Doubled, as attention makes a long prompt slower to read than a short one.
            measured = 2 * (time.monotonic() - call.started) / max(call.characters, 1)
            self.reading_time = self.reading_time or min(measured, _MOST_READING_TIME)

    def tick(self, call: Call) -> None:
        """A reader has waited in vain. Raises `Hung` once that has gone on for too long."""
        with self._lock:
            own, everyones = call.silence.tick(), self._silence.tick()
            if (seconds := max(own, everyones)) < self._timeout:
                return
            # While nobody gets a token, the engine may be reading other requests' prompts.
            limit = self._limit(self._calls if everyones >= self._timeout else [call])
        if seconds >= limit:
            cause = msg("The request hung: it got no token for {seconds} seconds.", seconds=f"{seconds:.0f}")
            fix = msg("If the engine is only that slow, raise --hang_timeout.").on_page(TOO_SLOW)
            raise Hung(sentences(cause, fix))

    def patience_left(self) -> float:
        """How much longer the engine may give no token to anyone."""
        with self._lock:
            return self._limit(self._calls) - self._silence.seconds

    def ask_for_checkup(self) -> Checkup:
        """Have the supervisor find out whether the engine is well. With no supervisor, there is no verdict."""
        checkup = Checkup()
        with self._lock:
            if self._supervised:
                self._checkups.append(checkup)
                self.alarm.set()
            else:
                checkup.done.set()
        return checkup

    def asked(self) -> list[Checkup]:
        """The questions so far. A trial that begins later answers them all."""
        with self._lock:
            self.alarm.clear()
            return list(self._checkups)

    def answer(self, checkups: list[Checkup], verdict: Verdict | None) -> None:
        with self._lock:
            self._silence.seconds = 0
            self._checkups = [checkup for checkup in self._checkups if checkup not in checkups]
        for checkup in checkups:
            checkup.verdict = verdict
            checkup.done.set()

    def dismiss(self) -> None:
        """The supervisor answers no more questions."""
        self._supervised = False
        self.answer(self.asked(), None)
        self.alarm.set()

    def _limit(self, calls: Iterable[Call]) -> float:
        unread = [call.characters for call in calls if not call.answered]
        characters = max(min(sum(unread), _PREFILL_BATCH), max(unread, default=0))
        return self._timeout + characters * max(self.reading_time, _LEAST_READING_TIME)
