"""The one bounded queue in front of whichever engine is loaded."""

import threading
from collections import deque

from sakura.errors import Busy


class Ticket:
    """A place in the queue, and then a slot. `granted` is set when its turn comes."""

    def __init__(self) -> None:
        self.granted = threading.Event()


class Admission:
    """Lets `slots` requests run, first come first served, with interactive requests ahead of background work."""

    def __init__(self, slots: int, max_queue: int) -> None:
        self._lock = threading.Lock()
        self._slots = slots
        self._max_queue = max_queue
        self._running: set[Ticket] = set()
        self._interactive: deque[Ticket] = deque()
        self._background: deque[Ticket] = deque()

    @property
    def slots(self) -> int:
        return self._slots

    @property
    def running(self) -> int:
        return len(self._running)

    @property
    def waiting(self) -> int:
        return len(self._interactive) + len(self._background)

    def resize(self, slots: int) -> None:
        with self._lock:
            self._slots = slots
            self._grant()

    def enter(self, *, background: bool = False, admitted: bool = False) -> Ticket:
        """Join the queue.

        Background work is never refused: its callers bound it, with one lane a slot. Nor is a further part of a
        request that was `admitted` before.
        """
        ticket = Ticket()
        with self._lock:
            full = len(self._running) >= self._slots and len(self._interactive) >= self._max_queue
            if full and not (background or admitted):
                raise Busy(
                    f"The server is busy: {len(self._running)} requests are running and {len(self._interactive)} "
                    "are waiting. Try again shortly, or raise --max_concurrency or --max_queue."
                )
            (self._background if background else self._interactive).append(ticket)
            self._grant()
        return ticket

    def leave(self, ticket: Ticket) -> None:
        """Give up a slot or a place in the queue. Leaving twice is harmless."""
        with self._lock:
            if ticket in self._running:
                self._running.remove(ticket)
            else:
                for queue in (self._interactive, self._background):
                    if ticket in queue:
                        queue.remove(ticket)
            self._grant()

    def _grant(self) -> None:
        while len(self._running) < self._slots and (queue := self._interactive or self._background):
            ticket = queue.popleft()
            self._running.add(ticket)
            ticket.granted.set()
