"""The thread that drives a runner, step after step."""

import logging
import threading
from collections.abc import Callable, Generator
from queue import SimpleQueue
from typing import Protocol

from sakura.errors import EngineDown, GenerationFailed
from sakura.i18n import Text, msg, sentences, verbatim
from sakura.infers.hf.cells import Cells
from sakura.infers.hf.outbox import Outbox, Outgoing
from sakura.infers.hf.request import EngineRequest, Sample
from sakura.infers.hf.scheduler import Limits, Scheduler, Work
from sakura.models.fixes import FREE_GPU_MEMORY
from sakura.types import Chunk

log = logging.getLogger(__name__)

_LONGEST_STEP = 60
"""Seconds that closing waits for the step under way."""

Results = Callable[[], list[tuple[EngineRequest, Sample | Exception]]]
"""Waits for a step, and gives a token for each work that samples, or the error of each that failed."""


class Runner(Protocol):
    """A loaded model with its KV cache. Only the engine's thread calls it."""

    limits: Limits
    overlaps: bool
    """Whether it takes a step before the results of the last are read, feeding itself the tokens that it picked."""
    cells: Cells | None
    """The cache's bookkeeping, if its tokens lie in cells that requests can share."""

    def launch(self, step: list[Work]) -> Results:
        """Start a step. An error that it raises, rather than reports for a request, ends the engine."""

    def release(self, request: EngineRequest) -> None:
        """Forget a request's cached tokens."""


class Engine:
    def __init__(self, runner: Runner) -> None:
        self.failure: Text | None = None
        """Why it no longer runs."""
        self._inbox: SimpleQueue[EngineRequest | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, args=(runner,), name="transformers", daemon=True)
        self._thread.start()

    def submit(self, request: EngineRequest) -> None:
        """Its chunks arrive in its mailbox. Setting its `done` cancels it."""
        with self._lock:
            if self.failure:
                raise EngineDown(self.failure)
            self._inbox.put(request)

    def stream(self, request: EngineRequest) -> Generator[Chunk, None, None]:
        self.submit(request)
        try:
            yield from request.mailbox.read()
        finally:
            request.done = True

    def close(self) -> None:
        self._stop(msg("The engine was shut down."))
        self._thread.join(_LONGEST_STEP)

    def _stop(self, reason: Text) -> None:
        with self._lock:
            self.failure = self.failure or reason
            self._inbox.put(None)

    def _run(self, runner: Runner) -> None:
        scheduler = Scheduler(runner.limits, runner.release, runner.cells)
        outbox = Outbox()
        under_way: Results | None = None
        idle = True
        try:
            while not self.failure:
                self._take_requests(scheduler, wait=idle)
                step = scheduler.plan()
                launched = runner.launch(step) if step else None
                if runner.overlaps:
                    under_way, launched = launched, under_way
                if launched:
                    outbox.send(_accept(launched()))
                idle = not (under_way or scheduler.running or scheduler.waiting)
        except Exception as error:
            log.exception("The engine failed")
            self._stop(msg("The engine failed: {cause}", cause=_in_brief(error)))
        self._take_requests(scheduler, wait=False)
        assert self.failure
        outbox.send([(request, EngineDown(self.failure)) for request in (*scheduler.running, *scheduler.waiting)])

    def _take_requests(self, scheduler: Scheduler, wait: bool) -> None:
        while wait or not self._inbox.empty():
            if request := self._inbox.get():
                scheduler.add(request)
            wait = False


def _accept(results: list[tuple[EngineRequest, Sample | Exception]]) -> list[Outgoing]:
    outgoing: list[Outgoing] = []
    for request, result in results:
        if request.done:
            continue
        if isinstance(result, Sample):
            try:
                outgoing.append((request, request.accept(result)))
                continue
            except Exception as error:
                result = error
        request.done = True
        log.warning(msg("A request failed: {cause}", cause=_in_brief(result)))
        outgoing.append((request, _failure(result)))
    return outgoing


def _failure(error: Exception) -> GenerationFailed:
    cause = msg("Generation failed: {cause}", cause=_in_brief(error))
    fix = msg("Lower --max_concurrency or --max_model_len.").on_page(FREE_GPU_MEMORY)
    no_memory = "out of memory" in str(error)  # untranslated: torch's own words
    return GenerationFailed(sentences(cause, fix) if no_memory else cause)


def _in_brief(error: Exception) -> Text:
    if isinstance(words := str(error), Text):
        return words
    return verbatim((words.strip() or repr(error)).splitlines()[0][:200].rstrip(".") + ".")
