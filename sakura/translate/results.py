"""What a translation comes back as, and the counts of what the guard did."""

import threading
from collections import Counter
from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from sakura.i18n import Text


class Fault(StrEnum):
    """What can be wrong with a translation, worst first. Replies, stored jobs and metrics carry these values."""

    FAILED = "failed"
    EMPTY = "empty"
    REFUSAL = "refusal"
    LOOP = "loop"
    CUT = "cut"
    LINES = "lines"
    CODE = "code"
    COPY = "copy"
    LANGUAGE = "language"
    LENGTH = "length"
    GARBLED = "garbled"
    KANA = "kana"
    NUMBER = "number"
    TERM = "term"
    FORM = "form"
    """What a repair mends by rule. It is left where the text had been sent already, or a mark's place is unknown."""


_NONE = dict.fromkeys(Fault, 0)


class GuardWarning(NamedTuple):
    """A warning: a fault that could not be mended."""

    kind: Fault
    message: Text
    line: int | None = None
    """In a chat reply, the source line that it concerns, counted from 1."""


class Line(NamedTuple):
    """One text and its translation."""

    source: str
    text: str
    warnings: tuple[GuardWarning, ...] = ()
    untranslated: bool = False
    """Whether `text`, or a part of it, is still the source, because no usable reply came."""


class Draft(NamedTuple):
    """More of a first try, for a reader who is watching. It is unchecked, and the text's `Line` replaces it."""

    index: int  # type: ignore[assignment]
    text: str


class Tally:
    """Running totals for any number of threads. A fault is counted once for each line or reply that had it."""

    def __init__(self) -> None:
        self.found, self.mended, self.left = Counter(_NONE), Counter(_NONE), Counter(_NONE)
        self.retries = 0
        self.discarded_tokens = 0
        self._lock = threading.Lock()

    def count(self, found: Collection[Fault], left: Collection[Fault] = ()) -> None:
        if not (found or left):
            return
        with self._lock:
            self.found.update({*found, *left})
            self.mended.update(set(found) - set(left))
            self.left.update(set(left))

    def spend(self, retries: int, discarded_tokens: int) -> None:
        with self._lock:
            self.retries += retries
            self.discarded_tokens += discarded_tokens
