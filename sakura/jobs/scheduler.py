"""The one job scheduler: it keeps the engine's slots busy with jobs, for a server and for a command."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from filelock import BaseFileLock

from sakura.infers.supervisor import Supervisor
from sakura.jobs.backlog import Backlog
from sakura.jobs.run import JobRun, Outcome
from sakura.jobs.speed import Speed
from sakura.jobs.store.database import StoreError
from sakura.translate import Translator

Enter = Callable[[str], str | None]
"""Readies a job whose claim is held, and gives the model whose memory may serve it."""

_TICK = 0.2
_GRACE = 3.0
"""Seconds that stopped jobs get to hand in their finished lines."""


class Ended(NamedTuple):
    job: str
    outcome: Outcome


class Scheduler:
    """One thread drives it, and does all the writing, so no slot ever waits for the disk.

    `engine` is called only for a job that memory cannot finish. With `pause`, a job that is left unfinished is paused;
    without, it stays queued for the next server.
    """

    def __init__(
        self, backlog: Backlog, engine: Callable[[], Supervisor], translator: Translator, *, pause: bool = False
    ) -> None:
        self._backlog, self._engine, self._translator, self._pause = backlog, engine, translator, pause
        self.speed: Speed | None = None
        """Of all the jobs together, from when the first needed the engine."""
        self._claims: dict[str, BaseFileLock] = {}
        self._runs: dict[str, JobRun] = {}
        self._news = threading.Event()

    @property
    def idle(self) -> bool:
        return not self._runs

    @property
    def characters_left(self) -> int:
        return sum(run.characters_left for run in self._runs.values())

    def wake(self) -> None:
        self._news.set()

    def step(self, waiting: Iterable[str], enter: Enter) -> Iterator[Ended]:
        """Start the next job if a slot is idle, wait a little for news, and store it.

        `waiting` is read only when there is room. A job's claim is kept while the caller deals with its end.
        """
        if self._has_room() and (job := self._claim(waiting)):
            self.wake()  # The next need not wait for a tick, so a folder of short files is as fast as a long one.
            yield from self._attend(job, lambda job: self._start(job, enter))
        self._news.wait(_TICK)
        self._news.clear()
        for job in list(self._runs):
            yield from self._attend(job, lambda job: self._runs[job].poll())

    def close(self) -> None:
        """Stop every job, and store what it had finished if the store allows. The scheduler may be used again."""
        for run in self._runs.values():
            run.stop()
        deadline = time.monotonic() + _GRACE
        with suppress(StoreError):
            while self._runs and time.monotonic() < deadline:
                list(self.step((), lambda job: None))
        for job in list(self._claims):
            with suppress(StoreError):
                self._release(job)

    def _has_room(self) -> bool:
        runs = self._runs.values()
        batches = sum(run.batches_left for run in runs)
        return all(batches < run.engine.admission.slots for run in runs)

    def _claim(self, waiting: Iterable[str]) -> str | None:
        for job in waiting:
            if job not in self._claims and (claim := self._backlog.claim(job)):
                self._claims[job] = claim
                return job
        return None

    def _start(self, job: str, enter: Enter) -> Outcome | None:
        work = self._backlog.plan(job, enter(job))
        if not work.units:
            return "done"
        engine = self._engine()
        self.speed = self.speed or Speed()
        self._runs[job] = JobRun(self._backlog, work, engine, self._translator, Speed(self.speed), self.wake)
        return None

    def _attend(self, job: str, action: Callable[[str], Outcome | None]) -> Iterator[Ended]:
        """An error ends this job alone, unless it is the store's."""
        try:
            outcome = action(job)
        except StoreError:
            raise
        except Exception as error:
            outcome = error
        if outcome:
            if run := self._runs.pop(job, None):
                run.stop()
            yield Ended(job, outcome)
            self._release(job, done=outcome == "done")
            self.wake()

    def _release(self, job: str, *, done: bool = False) -> None:
        self._runs.pop(job, None)
        try:
            if not done:
                self._backlog.leave(job, pause=self._pause)
        finally:
            self._claims.pop(job).release()
