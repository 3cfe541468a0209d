"""Own the engine's life, so that the server can listen before it is up and after it is gone."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from sakura.errors import EngineDown, SakuraError
from sakura.infers.admission import Admission
from sakura.infers.base import Backend
from sakura.infers.session import Session
from sakura.models.identity import Model

log = logging.getLogger(__name__)

_CHECK_EVERY = 1.0


class State(StrEnum):
    NONE = "none"
    DOWNLOADING = "downloading"
    LOADING = "loading"
    READY = "ready"
    RESTARTING = "restarting"
    FAILED = "failed"


@dataclass(frozen=True)
class Plan:
    """A model that has passed the start-up checks, and the way to start its engine."""

    model: Model
    engine: str
    open: Callable[[], Backend]
    max_concurrency: int | None = None


class Supervisor:
    """The engine, its state and its queue. Routes and jobs reach a backend only through `session`."""

    def __init__(self, warm_up: Callable[[Session], None], max_queue: int) -> None:
        self.state = State.NONE
        self.detail = "No model is loaded."
        """Why the state is not ready, in words for the user."""
        self.admission = Admission(0, max_queue)
        self.plan: Plan | None = None
        self._warm_up = warm_up
        self._backend: Backend | None = None
        self._closed = threading.Event()

    @property
    def model(self) -> Model:
        """The model that is loaded, or on its way."""
        if self.plan is None:
            raise EngineDown(self.detail)
        return self.plan.model

    @property
    def backend(self) -> Backend:
        backend = self._backend
        if backend is None or self.state is not State.READY:
            raise EngineDown(self.detail)
        return backend

    def session(self, cancelled: Callable[[], bool] = lambda: False, *, background: bool = False) -> Session:
        """Admit a request, or raise `Busy` or `EngineDown`. Its streams end with `Cancelled` once `cancelled()`."""
        return Session(self.model, self.backend, self.admission, cancelled, background)

    def load(self, plan: Plan) -> None:
        """Start the engine and warm it up. Returns when it is ready; a failure is raised here, with its cause."""
        self.plan = plan
        self._set(State.LOADING, f"{plan.model.id} is still loading. Try again shortly.")
        log.info("Loading %s on %s", plan.model.id, plan.engine)
        started = time.monotonic()
        try:
            self._backend = backend = plan.open()
            self.admission.resize(plan.max_concurrency or backend.slots)
            with Session(plan.model, backend, self.admission, self._closed.is_set, background=True) as session:
                self._warm_up(session)
        except BaseException as error:
            self._fail(error)
            raise
        self._set(State.READY, "")
        log.info("Ready in %.1f seconds, with %d slots", time.monotonic() - started, self.admission.slots)
        threading.Thread(target=self._watch, args=(backend,), name="supervisor", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._set(State.NONE, "The server is shutting down.")
        self._close_backend()

    def _watch(self, backend: Backend) -> None:
        while not self._closed.wait(_CHECK_EVERY):
            try:
                backend.check()
            except SakuraError as error:
                if self.state is State.READY:
                    log.error("%s", error)
                    self._set(State.FAILED, str(error))
            else:
                if self.state is State.FAILED:
                    self._set(State.READY, "")

    def _fail(self, error: BaseException) -> None:
        self._set(State.FAILED, f"The engine failed: {error}")
        self._close_backend()

    def _set(self, state: State, detail: str) -> None:
        self.detail, self.state = detail, state

    def _close_backend(self) -> None:
        backend, self._backend = self._backend, None
        if backend is not None:
            backend.close()
