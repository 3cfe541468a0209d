"""The one batch runner: it translates texts on as many slots as are free, for requests, jobs and commands alike."""

import logging
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from itertools import takewhile
from queue import Empty, SimpleQueue
from typing import NamedTuple

from sakura.errors import EngineDown, EngineLost, Preempted
from sakura.i18n import msg, recognized
from sakura.infers.base import TICK
from sakura.infers.session import Session
from sakura.infers.supervisor import Supervisor
from sakura.models.identity import Model
from sakura.translate.lanes import Lanes
from sakura.translate.results import Draft, Fault, GuardWarning, Line
from sakura.translate.task import Task
from sakura.types import Chunk, Sampling

log = logging.getLogger(__name__)

_LONG_TEXT = 200
"""Characters. A request with more is no line of a game, and gives way to one."""


class Finished(NamedTuple):
    """Lines by the indexes of their texts, and the model that translated them."""

    lines: dict[int, Line]
    model: Model


Step = Finished | Draft | Chunk
"""A chunk has no text: it holds token counts, which come before their lines, or is a tick."""

Steps = Generator[Step, None, None]


class BatchRunner:
    """Each lane works through a run of batches, so that context flows inside it, and queues anew for each.

    A lane that has to give way, or loses its engine, keeps the lines that it has finished and goes on with the rest.
    Background work waits for an engine until that has failed for good. For a request, losing it is an error.
    """

    def __init__(self, engine: Supervisor, task: Task, cancelled: Callable[[], bool] = lambda: False) -> None:
        self._engine, self._task = engine, task
        # Not through `self`: a reference cycle would keep a request's texts until the next full garbage collection.
        self._ended = ended = threading.Event()
        self._cancelled = lambda: ended.is_set() or cancelled()
        self._request: Session | None = None
        self._lock = threading.Lock()
        self._lanes = Lanes(len(task.batches))
        self._owed: dict[int, list[int]] = {}
        """For each lane, the indexes of its batch that have no line yet."""
        self._sessions: dict[int, Session] = {}
        self._drafted: set[int] = set()

    @property
    def batches_left(self) -> int:
        with self._lock:
            return self._lanes.left + sum(map(bool, self._owed.values()))

    def as_request(self) -> Steps:
        """Work for a client. It is admitted once, as the first step says, and only one lane has its priority."""
        task = self._task
        long = sum(map(len, task.texts)) > _LONG_TEXT
        with self._engine.session(self._cancelled, long=long) as self._request:
            # This refuses an option that the engine lacks.
            self._request.fit("", replace(task.sampling or Sampling(), max_tokens=1))
            yield Chunk()
            yield from self._steps()

    def in_background(self) -> Iterator[Finished]:
        """Work for a caller who has no use for ticks."""
        with closing(self._steps()) as steps:
            yield from (step for step in steps if isinstance(step, Finished))

    def start(self, report: Callable[[Step | Exception], None]) -> None:
        """Work on threads, which call `report`. A lane that fails reports its error, and no more batches are begun."""
        self._report = report
        self._start_lane(0)

    def wind_down(self) -> list[int]:
        """Begin no more batches. Returns the indexes whose lines may still be reported."""
        with self._lock:
            self._lanes.clear()
            return [index for owed in self._owed.values() for index in owed]

    def cancel(self) -> None:
        self._ended.set()

    def _steps(self) -> Steps:
        if len(self._task.batches) <= 1:  # A game's line should not wait for a thread.
            return (yield from self._lane(0))
        steps: SimpleQueue[Step | Exception] = SimpleQueue()
        missing = len(self._task.texts)
        try:
            self.start(steps.put)
            while missing:
                try:
                    step = steps.get(timeout=TICK)
                except Empty:
                    step = Chunk()
                if isinstance(step, Exception):
                    raise step
                missing -= len(step.lines) if isinstance(step, Finished) else 0
                yield step
        finally:
            self._report = lambda step: None  # A lane's error, left in the queue, would make a cycle too.
            self.cancel()

    def _start_lane(self, lane: int) -> None:
        work = partial(copy_context().run, self._run_lane, lane)  # The context has the request's id.
        threading.Thread(target=work, name=f"lane-{lane}", daemon=True).start()

    def _run_lane(self, lane: int) -> None:
        try:
            for step in self._lane(lane):
                self._report(step)
        except Exception as error:
            self._report(error)
            self.wind_down()
            with self._lock:
                self._owed.pop(lane, None)

    def _lane(self, lane: int) -> Steps:
        owed: list[int] = []
        session, weight = self._request if lane == 0 else None, 1
        try:
            while owed or self._lanes.left:
                try:
                    if (needed := self._weight(owed[0]) if owed else 1) != weight and session:
                        session.close()
                        session = None
                    session, weight = session or self._join_queue(lane, needed), needed
                    self._sessions[lane] = session
                    yield from session.turn()
                    # A batch is taken only with a slot in hand, so none waits behind a slow lane.
                    if (owed := owed or self._take(lane)) and self._weight(owed[0]) == weight:
                        yield from self._translate(session, owed)
                except Preempted as preempted:
                    yield Chunk(tokens=preempted.tokens)
                    continue
                except EngineDown:
                    if self._request or session is None:  # With no session, the wait for an engine was in vain.
                        raise
                if session and self._request:
                    session.requeue()
                elif session:  # A new one for each batch, so that a change of model need not wait for the job.
                    session.close()
                    session = None
        finally:
            if session:
                session.close()
        if self._request and lane == 0:
            self._promote_the_rest()

    def _join_queue(self, lane: int, weight: int) -> Session:
        if self._request is None:
            while True:
                self._engine.wait_ready(self._cancelled)
                with suppress(EngineDown):
                    return self._engine.session(self._cancelled, background=True, weight=weight)
        if lane > 0 or weight > 1:
            return self._request.another(weight)
        self._request.requeue()
        return self._request

    def _promote_the_rest(self) -> None:
        """The first lane has no more to do, and the client is now waiting for the batches of the others."""
        with self._lock:
            for lane, owed in self._owed.items():
                if owed and self._weight(owed[0]) == 1:
                    self._sessions[lane].promote()

    def _take(self, lane: int) -> list[int]:
        """Only the newest lane adds another, so that threads are as few as the slots that the work has had."""
        with self._lock:
            if (number := self._lanes.take(lane)) is None:
                return []
            owed = self._owed[lane] = list(self._task.batches[number])
            if grows := lane + 1 == len(self._lanes) < self._engine.admission.slots and self._lanes.left:
                self._lanes.add()
        if grows:
            self._start_lane(lane + 1)
        return owed

    def _weight(self, index: int) -> int:
        return self._engine.suspects.weight(self._task.texts[index])

    def _translate(self, session: Session, owed: list[int]) -> Steps:
        """Ask for the first of the texts that are owed, and take off those that get a line, however it ends."""
        texts, suspects = self._task.texts, self._engine.suspects
        asked = list(takewhile(lambda index: self._weight(index) == 1, owed)) or owed[:1]
        lines: dict[int, Line] = {}
        failure = None
        if verdict := suspects.verdict(first := texts[asked[0]]):
            cause = recognized(verdict)
            log.warning(msg("A line is left untranslated. {cause}", cause=cause))
            lines[0] = Line(first, first, (GuardWarning(Fault.FAILED, cause),), untranslated=True)
        else:
            try:
                yield from self._ask(session, asked, lines)
            except Exception as error:
                failure = error
            suspects.clear(texts[asked[place]] for place in lines)
        if isinstance(failure, EngineLost):
            suspects.add([texts[index] for place, index in enumerate(asked) if place not in lines], failure)
        session.stalled = not lines
        if finished := {asked[place]: line for place, line in sorted(lines.items())}:
            for index, line in finished.items():
                self._task.learn(index, line)
            yield Finished(finished, session.model)
            with self._lock:
                owed[:] = [index for index in owed if index not in finished]
        try:
            if failure:
                raise failure
        finally:
            del failure  # Its traceback holds this frame.

    def _ask(self, session: Session, asked: list[int], lines: dict[int, Line]) -> Steps:
        """`lines` gets the results, by their places in `asked`. Drafts add up, so a text has those of one try only."""
        task, drafted = self._task, self._drafted.intersection(asked)
        steps = task.translator.stream(
            session,
            [task.texts[index] for index in asked],
            context=task.context(asked[0]),
            speakers=[task.speakers[index] for index in asked] if task.speakers else (),
            sampling=task.sampling,
            drafts=task.drafts,
            salvaged=lines,
        )
        with closing(steps):
            for step in steps:
                if isinstance(step, Line):
                    lines[len(lines)] = step
                elif isinstance(step, Chunk):
                    yield step
                elif (index := asked[step.index]) not in drafted:
                    self._drafted.add(index)
                    yield Draft(index, step.text)
