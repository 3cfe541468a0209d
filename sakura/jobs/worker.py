"""Feed the scheduler with the queued jobs, in the background of a server."""

import logging
import threading
import time
from collections.abc import Iterator

from sakura.errors import EngineDown, SakuraError
from sakura.i18n import Text, msg, recognized
from sakura.infers.supervisor import State, Supervisor
from sakura.jobs.backlog import Backlog
from sakura.jobs.scheduler import Scheduler
from sakura.jobs.store.database import NotFound
from sakura.jobs.store.memory import model_key
from sakura.translate import Translator

log = logging.getLogger(__name__)

_STORE_RETRY = 2.0
_POLL_INTERVAL = 1.0
"""Seconds between looks at the queue, to which another process may have added."""


class Worker:
    """Runs from its creation until `close`. Jobs stay queued meanwhile, so the next server goes on with them."""

    def __init__(self, backlog: Backlog, engine: Supervisor, translator: Translator) -> None:
        self._backlog, self._engine = backlog, engine
        self._scheduler = Scheduler(backlog, lambda: engine, translator)
        self._closed = threading.Event()
        self._next_look = 0.0
        self._store_trouble = Text()
        backlog.wake, backlog.obstacle = self._wake, lambda: self._store_trouble or recognized(engine.obstacle)
        self._thread = threading.Thread(target=self._work, name="jobs", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._wake()
        self._thread.join(timeout=10)

    def _wake(self) -> None:
        self._next_look = 0.0
        self._scheduler.wake()

    def _work(self) -> None:
        while not self._closed.is_set():
            try:
                for job, outcome in self._scheduler.step(self._queued(), self._enter):
                    self._next_look = 0.0
                    # Without an engine the job stays queued, for when there is one again.
                    if isinstance(outcome, Exception) and not isinstance(outcome, EngineDown | NotFound):
                        self._fail(job, outcome)
                self._store_trouble = Text()
            except Exception as error:
                if str(error) != self._store_trouble:
                    log.error(
                        msg("Jobs are held up: {cause}", cause=error), exc_info=not isinstance(error, SakuraError)
                    )
                self._store_trouble = recognized(error)
                self._scheduler.close()
                self._closed.wait(_STORE_RETRY)
        self._scheduler.close()

    def _queued(self) -> Iterator[str]:
        if self._engine.state is State.READY and time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _POLL_INTERVAL
            yield from self._backlog.queued()

    def _enter(self, job: str) -> str:
        self._next_look = 0.0  # There may be more.
        return model_key(self._engine.model)

    def _fail(self, job: str, error: Exception) -> None:
        expected = isinstance(error, SakuraError)
        log.error(msg("Job {job} failed: {cause}", job=job, cause=error), exc_info=None if expected else error)
        message = str(error) if expected else msg("The job failed unexpectedly. The server's log has the cause.")
        self._backlog.fail(job, message)
