"""Keep hundreds of busy threads from drowning in their own waiting.

A thread that waits for Python's interpreter lock wakes once in every switch interval to ask for it. At the usual 5 ms,
256 streams wake 50,000 times a second. That slows the thread that holds the lock, so that more threads wait longer.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_WAKES_A_SECOND = 5000
_LONGEST_INTERVAL = 0.05
"""A thread that only computes, such as one that parses a book, keeps the others waiting this long."""


class _Crowd:
    """Stretches the interval in step with the number of threads. Up to 25 leave it as it is."""

    def __init__(self) -> None:
        self._usual = sys.getswitchinterval()
        self._lock = threading.Lock()
        self._size = 0

    @contextmanager
    def member(self) -> Iterator[None]:
        self._grow(1)
        try:
            yield
        finally:
            self._grow(-1)

    def _grow(self, by: int) -> None:
        with self._lock:
            self._size += by
            sys.setswitchinterval(max(self._usual, min(self._size / _WAKES_A_SECOND, _LONGEST_INTERVAL)))


crowd = _Crowd()
