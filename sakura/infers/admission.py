"""The one bounded queue in front of whichever engine is loaded."""

import threading
import time
from collections import deque
from enum import IntEnum

from sakura.errors import Busy
from sakura.i18n import msg, sentences
from sakura.infers.messages import TRY_AGAIN
from sakura.infers.throttle import Throttle

_NEXT_REQUEST = 0.05
"""Seconds in which a tool that has several strings to translate, one at a time, sends the next."""


class Priority(IntEnum):
    INTERACTIVE = 0
    """It keeps its slot until it ends."""
    LONG = 1
    """A long text that someone waits for. It queues as an interactive request does, and gives way to one."""
    BACKGROUND = 2
    """It uses the slots that nobody else wants, and gives way to both others."""


class Ticket:
    """A place in the queue, and then a slot. `granted` is set when its turn comes."""

    def __init__(self, priority: Priority, weight: int) -> None:
        self.granted = threading.Event()
        self.priority = priority
        self.weight = weight
        """How many slots it keeps from other background work."""
        self.not_before = 0.0

    @property
    def due(self) -> bool:
        return self.not_before <= time.monotonic()


class Admission:
    """Lets `slots` requests run, first come first served, with background work behind all others."""

    def __init__(self, slots: int, max_queue: int) -> None:
        self._lock = threading.Lock()
        self._slots = slots
        self._max_queue = max_queue
        self._throttle = Throttle()
        self._head_start = self._head_start_ends = self._next_request_by = 0.0
        self._running: set[Ticket] = set()
        self._running_interactive: set[Ticket] = set()
        self._running_background: set[Ticket] = set()
        self._giving_way: set[Ticket] = set()
        self._foreground: deque[Ticket] = deque()
        self._background: deque[Ticket] = deque()

    @property
    def slots(self) -> int:
        return self._slots

    @property
    def limit(self) -> int:
        """The slots in use for now, which are fewer while the engine refuses requests as busy."""
        return self._throttle.limit(self._slots)

    @property
    def running(self) -> int:
        return len(self._running)

    @property
    def waiting(self) -> int:
        return len(self._foreground) + len(self._background)

    def resize(self, slots: int, head_start: float = 0) -> None:
        """No background work starts in the first `head_start` seconds of an interactive request.

        Requests that overlap or follow at once share one head start, so they cannot keep a job from the idle slots.
        """
        with self._lock:
            self._slots, self._throttle, self._head_start = slots, Throttle(), head_start
            self._grant()

    def enter(self, priority: Priority = Priority.INTERACTIVE, weight: int = 1) -> Ticket:
        """Join the queue. Background work is never refused: its callers bound it, with one lane a slot."""
        ticket = Ticket(priority, weight)
        with self._lock:
            places = len(self._running) - len(self._running_background) + len(self._foreground)
            if places >= self._slots + self._max_queue and priority is not Priority.BACKGROUND:
                cause = msg(
                    "The server is busy: {running} requests are running and {waiting} are waiting.",
                    running=len(self._running),
                    waiting=len(self._foreground),
                )
                fix = msg("Try again shortly, or raise --max_concurrency or --max_queue.").on_page(TRY_AGAIN)
                raise Busy(sentences(cause, fix))
            self._queue_of(ticket).append(ticket)
            self._grant()
        return ticket

    def leave(self, ticket: Ticket) -> None:
        """Give up a slot or a place in the queue. Leaving twice is harmless."""
        with self._lock:
            self._remove(ticket)
            self._grant()

    def requeue(self, ticket: Ticket) -> None:
        """Give up a slot for a place at the back of the queue, in one step, so that a drain always sees the work."""
        with self._lock:
            self._remove(ticket)
            self._queue_of(ticket).append(ticket)
            self._grant()

    def refused(self, ticket: Ticket, retry_after: float) -> None:
        """The engine was too busy for this request, which goes first once `retry_after` seconds have passed."""
        with self._lock:
            self._remove(ticket)
            self._throttle.refused(len(self._running), retry_after)
            ticket.not_before = time.monotonic() + retry_after
            self._queue_of(ticket).appendleft(ticket)

    def promote(self, ticket: Ticket) -> None:
        """Turn background work into a long text, whether it is running or waiting."""
        with self._lock:
            self._running_background.discard(ticket)
            if ticket in self._background:
                self._background.remove(ticket)
                self._foreground.append(ticket)
            ticket.priority = Priority.LONG
            self._grant()

    def poll(self) -> None:
        """Grant the turns that were only waiting for a pause to end."""
        with self._lock:
            self._grant()

    def must_give_way(self, ticket: Ticket) -> bool:
        """Whether a more urgent request needs this slot. If so, the caller has to `requeue` or `leave`.

        The first stream to ask is the one that goes, which makes the wait as short as it can be.
        """
        if not self._foreground:
            return False
        with self._lock:
            if ticket.priority is Priority.LONG and self._running_background - self._giving_way:
                return False
            urgent = sum(other.priority < ticket.priority and other.due for other in self._foreground)
            if urgent > len(self._giving_way):
                self._giving_way.add(ticket)
            return ticket in self._giving_way

    @property
    def _in_head_start(self) -> bool:
        now = time.monotonic()
        return now < self._head_start_ends and (bool(self._running_interactive) or now < self._next_request_by)

    def _queue_of(self, ticket: Ticket) -> deque[Ticket]:
        return self._background if ticket.priority is Priority.BACKGROUND else self._foreground

    def _remove(self, ticket: Ticket) -> None:
        if ticket in self._running_interactive:
            self._next_request_by = time.monotonic() + _NEXT_REQUEST
        if ticket in self._running:
            for holders in (self._running, self._running_interactive, self._running_background, self._giving_way):
                holders.discard(ticket)
            ticket.granted.clear()
        elif ticket in (queue := self._queue_of(ticket)):
            queue.remove(ticket)

    def _grant(self) -> None:
        while len(self._running) < self.limit and (ticket := self._next()):
            self._queue_of(ticket).remove(ticket)
            self._running.add(ticket)
            if ticket.priority is Priority.BACKGROUND:
                self._running_background.add(ticket)
            elif ticket.priority is Priority.INTERACTIVE:
                if not (self._running_interactive or self._in_head_start):
                    self._head_start_ends = time.monotonic() + self._head_start
                self._running_interactive.add(ticket)
            ticket.granted.set()

    def _next(self) -> Ticket | None:
        ticket = next(
            (ticket for queue in (self._foreground, self._background) for ticket in queue if ticket.due), None
        )
        if ticket and ticket.priority is Priority.BACKGROUND:
            if self._in_head_start:
                return None
            used = sum(other.weight for other in self._running_background)
            if used and used + ticket.weight > self._slots:
                return None
        return ticket
