"""Run the RunPod SDK's worker loop over a loaded engine."""

import asyncio
import logging
import os
import signal
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import Any

from sakura.errors import EngineDown, SetupError
from sakura.i18n import msg, recognized
from sakura.infers.supervisor import State, Supervisor
from sakura.runpod.answers import Answerer
from sakura.runpod.options import variable
from sakura.settings import Settings
from sakura.utils.children import Brood

log = logging.getLogger(__name__)

_POLL = 0.05
_LAST_WORDS = 3.0
"""Seconds for jobs that were cut short to tell RunPod so."""
_SDK_LEVELS = {"trace": "DEBUG", "debug": "DEBUG", "info": "INFO", "warning": "WARN"}
_END = object()


def check_platform() -> None:
    """Anywhere but on a queue endpoint, the SDK would report success without running a job, or open a server."""
    problems = []
    if find_spec("runpod") is None:
        problems.append(msg('`sakura runpod` needs the RunPod SDK. In a checkout, run `pip install ".[runpod]"`.'))
    if not variable("RUNPOD_WEBHOOK_GET_JOB"):
        problems.append(
            msg(
                "RUNPOD_WEBHOOK_GET_JOB is not set, so this is not a worker of a RunPod queue endpoint. "
                "Use --test_input to try one job, or `sakura serve` for a server."
            )
        )
    if variable("RUNPOD_REALTIME_PORT") not in ("", "0"):
        problems.append(
            msg("RUNPOD_REALTIME_PORT asks for a server, and not a worker. Unset it, or use `sakura serve`.")
        )
    if problems:
        raise SetupError(*problems)


class Worker:
    """Takes `jobs` at a time, or one for each slot, while the engine is ready.

    It stops the loop itself. The SDK's own way waits out two long polls, sets no deadline, and strands any job that
    arrives meanwhile.
    """

    def __init__(self, engine: Supervisor, answerer: Answerer, settings: Settings, jobs: int | None) -> None:
        self._engine, self._answerer, self._settings, self._jobs = engine, answerer, settings, jobs
        self._signals = 0
        self._failure: str | None = None
        self._watcher: asyncio.Task[None] | None = None

    def run(self) -> None:
        """Returns after a signal to stop. Raises `EngineDown` once the engine has failed for good."""
        # The SDK reads this on import. Its own default prints every output.
        os.environ.setdefault("RUNPOD_LOG_LEVEL", _SDK_LEVELS.get(self._settings.log, "ERROR"))
        import runpod
        from runpod.serverless.modules.worker_state import JobsProgress

        self._taken: Callable[[], int] = JobsProgress().get_job_count
        self._heartbeat = Brood()
        config = {"handler": self._handle, "concurrency_modifier": self._capacity, "return_aggregate_stream": True}
        try:
            with suppress(asyncio.CancelledError):
                runpod.serverless.start(config)
        finally:
            self._heartbeat.kill()
        if self._failure:
            raise EngineDown(recognized(self._failure))

    async def _handle(self, job: dict[str, Any]) -> AsyncIterator[Any]:
        """Each job has a thread, since the routes block."""
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        outputs: asyncio.Queue[Any] = asyncio.Queue()
        over = threading.Event()
        assert task
        # A job that is stopped while the SDK posts one of its outputs leaves this generator suspended, not closed.
        task.add_done_callback(lambda _: over.set())

        def work() -> None:
            with closing(self._answerer.outputs(job, over.is_set)) as made, suppress(RuntimeError):  # No loop is left.
                for output in made:
                    loop.call_soon_threadsafe(outputs.put_nowait, output)
                loop.call_soon_threadsafe(outputs.put_nowait, _END)

        threading.Thread(target=work, name="runpod job", daemon=True).start()
        while (output := await outputs.get()) is not _END:
            yield output

    def _capacity(self, _: int) -> int:
        """The SDK asks before each poll. The first time is our one chance to run code once its loop has started."""
        if self._watcher is None:
            self._heartbeat.settle()
            for name in ("SIGTERM", "SIGINT", "SIGBREAK"):
                if hasattr(signal, name):
                    signal.signal(getattr(signal, name), self._note_signal)
            self._watcher = asyncio.create_task(self._watch())
        if self._signals or self._engine.state is not State.READY:
            return self._taken()  # It then takes no more. With less, it would never start those that it has queued.
        return self._jobs or self._engine.admission.slots

    def _note_signal(self, *_: object) -> None:
        self._signals += 1

    async def _watch(self) -> None:
        while not self._signals and self._engine.state is not State.FAILED:
            await asyncio.sleep(_POLL)
        if self._signals:
            log.info(
                "Shutting down. %d open jobs have %g seconds to finish", self._taken(), self._settings.drain_timeout
            )
            await self._wait_for_jobs(self._settings.drain_timeout)
        else:
            self._failure = self._engine.detail
            await self._wait_for_jobs(_LAST_WORDS)  # Closing would take the cause out of their errors.
        await asyncio.to_thread(self._engine.close)
        await self._wait_for_jobs(_LAST_WORDS)
        for task in asyncio.all_tasks():
            task.cancel()

    async def _wait_for_jobs(self, seconds: float) -> None:
        """A further signal ends the wait."""
        deadline, signals = time.monotonic() + seconds, self._signals
        while self._taken() and time.monotonic() < deadline and self._signals == signals:
            await asyncio.sleep(_POLL)
