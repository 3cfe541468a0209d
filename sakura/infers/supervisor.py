"""Own the engine's life, so that the server can listen before it is up and after it is gone."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from sakura.errors import Cancelled, EngineDown
from sakura.i18n import Text, msg, sentences
from sakura.infers.admission import Admission, Priority
from sakura.infers.base import Backend
from sakura.infers.messages import TRY_AGAIN
from sakura.infers.plan import Plan
from sakura.infers.restarts import Restarter, State
from sakura.infers.session import Session
from sakura.infers.suspects import Suspects
from sakura.models.identity import Model
from sakura.utils.metrics import Metrics

__all__ = ["Plan", "State", "Supervisor"]

log = logging.getLogger(__name__)

_POLL = 0.05
"""Waits are short sleeps, because Ctrl-C does not interrupt a wait on a lock on Windows."""
_STOPPING = msg("The server is shutting down.")


class Supervisor:
    """The engine, its state and its queue. Routes and jobs reach a backend only through `session`."""

    def __init__(self, warm_up: Callable[[Session], None], max_queue: int) -> None:
        self.state = State.NONE
        self.detail = msg("No model is loaded.")
        """Why the state is not ready, in words for the user."""
        self.admission = Admission(0, max_queue)
        self.metrics = Metrics()
        self.suspects = Suspects()
        self.plan: Plan | None = None
        self._warm_up = warm_up
        self._restarter: Restarter | None = None
        self._stopping = False
        self._lock = threading.RLock()
        self._loading = threading.Lock()

    @property
    def model(self) -> Model:
        """The model that is loaded, or on its way."""
        if self.plan is None:
            raise EngineDown(self.detail)
        return self.plan.model

    @property
    def backend(self) -> Backend:
        return self._serving()[1]

    @property
    def obstacle(self) -> Text | Literal[""]:
        """Why no work can start now, if none can."""
        if self.state is not State.READY:
            return self.detail
        return "" if self.admission.limit else msg("The upstream server is too busy to take a request. Waiting for it.")

    def session(
        self,
        cancelled: Callable[[], bool] = lambda: False,
        *,
        background: bool = False,
        long: bool = False,
        weight: int = 1,
    ) -> Session:
        """Admit a request, or raise `Busy` or `EngineDown`. Its streams end with `Cancelled` once `cancelled()`.

        `background` and `long` choose its `Priority`, and `weight` is that of its `Ticket`.
        """
        priority = Priority.BACKGROUND if background else Priority.LONG if long else Priority.INTERACTIVE
        with self._lock:
            restarter, backend = self._serving()
            ticket = self.admission.enter(priority, weight)
            return Session(self.model, backend, self.admission, ticket, restarter.watchdog, self.metrics, cancelled)

    def wait_ready(self, cancelled: Callable[[], bool] = lambda: False) -> None:
        """Wait while an engine may still come. Raises `Cancelled`, or `EngineDown` once it has failed for good."""
        while not cancelled():
            with self._lock:
                if self._stopping or self.state is State.FAILED:
                    raise EngineDown(self.detail)
                if self.state is State.READY:
                    return
            time.sleep(_POLL)
        raise Cancelled(msg("The wait for the engine was cancelled."))

    def load(self, plan: Plan) -> None:
        """Start an engine in place of the present one, and warm it up. A failure is raised here, with its cause."""
        with self._loading:
            restarter = Restarter(plan, self._warm_up, self._report)
            self._replace(restarter, sentences(msg("{name} is still loading.", name=plan.model.id), TRY_AGAIN))
            log.info(msg("Loading {model} on {engine}", model=plan.model.id, engine=plan.engine))
            started = time.monotonic()
            restarter.start()
            seconds = f"{time.monotonic() - started:.1f}"
            log.info(msg("Ready in {seconds} seconds, with {slots} slots", seconds=seconds, slots=self.admission.slots))

    def unload(self, detail: Text) -> None:
        """Close the engine, so that other work can have its memory. The state is loading until the next `load`."""
        with self._loading:
            self._replace(None, detail)

    @contextmanager
    def downloading(self, label: str) -> Iterator[None]:
        """Show a download as the state, unless there is a model, which goes on serving."""
        with self._lock:
            before = self.state, self.detail
            if self.state in (State.NONE, State.FAILED):
                self._set(State.DOWNLOADING, msg("{name} is still downloading. Try again later.", name=label))
        try:
            yield
        finally:
            with self._lock:
                if self.state is State.DOWNLOADING and before[0] is not State.DOWNLOADING:
                    self._set(*before)

    def run_until_stopped(self) -> None:
        """Wait for `drain` or `close`."""
        while not self._stopping:
            time.sleep(4 * _POLL)

    def drain(self) -> None:
        """Refuse new requests, and give the open ones the plan's `drain_timeout` to finish."""
        if restarter := self._stop():
            self._wait_for_requests(restarter)

    def close(self) -> None:
        if restarter := self._stop():
            restarter.close(_STOPPING)

    def _replace(self, restarter: Restarter | None, detail: Text) -> None:
        with self._lock:
            if self._stopping:
                raise EngineDown(self.detail)
            previous, self._restarter = self._restarter, restarter
            self.plan = restarter.plan if restarter else self.plan
            self.suspects = Suspects()
            self._set(State.LOADING, detail)
        if previous:
            try:
                self._wait_for_requests(previous)
            finally:
                previous.close(detail, wait=True)

    def _serving(self) -> tuple[Restarter, Backend]:
        with self._lock:
            restarter = self._restarter
            if self.state is not State.READY or restarter is None or (backend := restarter.backend) is None:
                raise EngineDown(self.detail)
            return restarter, backend

    def _stop(self) -> Restarter | None:
        with self._lock:
            self._set(State.NONE, _STOPPING)
            self._stopping = True
            return self._restarter

    def _wait_for_requests(self, restarter: Restarter) -> None:
        restarter.retire()
        seconds = restarter.plan.drain_timeout
        deadline = time.monotonic() + seconds
        if seconds and (count := self.admission.running + self.admission.waiting):
            log.info("Giving %d open requests up to %g seconds to finish", count, seconds)
        while self.admission.running and not restarter.watchdog.failure and time.monotonic() < deadline:
            time.sleep(_POLL)

    def _report(self, restarter: Restarter, state: State, detail: Text) -> None:
        with self._lock:
            if restarter is not self._restarter:
                return
            self.plan = restarter.plan
            if state is State.READY and restarter.backend:
                self.admission.resize(self.plan.max_concurrency or restarter.backend.slots, self.plan.head_start)
                if self.state in (State.RESTARTING, State.FAILED):
                    self.metrics.restarts.inc()
            self._set(state, detail)

    def _set(self, state: State, detail: Text) -> None:
        if not self._stopping:
            self.detail, self.state = detail, state
