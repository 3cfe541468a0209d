"""Translate one job's pending segments, and store them as they are finished."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from sakura.errors import Cancelled
from sakura.infers.supervisor import Supervisor
from sakura.jobs.backlog import Answer, Backlog, Unit, Worklist
from sakura.jobs.speed import Speed
from sakura.jobs.store.memory import model_key
from sakura.translate import Translator, batches
from sakura.translate.parallel import BatchRunner, Finished, Step
from sakura.translate.task import CONTEXT, Task

Outcome = Literal["done", "stopped"] | Exception

_BEAT_EVERY = 1.0


class JobRun:
    """Whoever holds the job's claim makes one from its first worklist, and polls it until it has an outcome.

    When the job changes, it is planned again. Batches under way go on, and the store drops only those of their lines
    that the change touches.
    """

    def __init__(
        self,
        backlog: Backlog,
        work: Worklist,
        engine: Supervisor,
        base: Translator,
        speed: Speed,
        wake: Callable[[], None],
    ) -> None:
        self.engine = engine
        self._backlog, self._base, self._wake = backlog, base, wake
        self._stages: list[_Stage] = []
        self._ending: Outcome | None = None
        self._speed, self._next_beat = speed, 0.0
        self._begin(work)

    @property
    def batches_left(self) -> int:
        return sum(stage.runner.batches_left for stage in self._stages)

    def stop(self, outcome: Outcome = "stopped") -> None:
        """Abandon the batches that are under way. The next polls store the lines that they had finished."""
        self._ending = self._ending or outcome
        for stage in self._stages:
            stage.runner.cancel()

    def poll(self) -> Outcome | None:
        """Store what is finished, and heed what has happened to the job."""
        stopped = self._ending and not self.batches_left  # Read first: a lane reports its lines before it leaves.
        self._record()
        if self._ending:
            return self._ending if stopped else None
        if self._stages and time.monotonic() < self._next_beat:
            return None
        self._next_beat = time.monotonic() + _BEAT_EVERY
        interruption = self._backlog.heartbeat(self._work, self._speed.rate, self.engine.obstacle)
        if interruption == "stopped":
            self.stop()
        elif interruption == "revised" or not self._stages or self._running_low:
            for stage in self._stages:
                stage.wind_down()
            self._record()
            self._begin(self._backlog.plan(self._work.job, model_key(self.engine.model)))
        return self._ending if not self._stages else None

    @property
    def _running_low(self) -> bool:
        """A long job is planned piece by piece, and the next piece has to begin before slots fall idle."""
        return self._more_text_follows and self.batches_left < self.engine.admission.slots

    def _begin(self, work: Worklist) -> None:
        self._work, self.characters_left = work, work.characters
        listed = sum(unit.characters for unit in work.units)
        self._more_text_follows = 0 < listed < work.characters and work.units[0].kind != "name"
        under_way = {(unit.source, unit.basis) for stage in self._stages for unit in stage.owed.values()}
        if not work.units:
            self.stop("done")
        elif units := [unit for unit in work.units if (unit.source, unit.basis) not in under_way]:
            self._stages.append(_Stage(work, units, self.engine, self._base, self._wake))

    def _record(self) -> None:
        for stage in self._stages:
            if answers := stage.answers():
                self._backlog.record(stage.work, answers)
                characters = sum(unit.characters for unit, _, _ in answers)
                self._speed.add(characters)
                self.characters_left = max(self.characters_left - characters, 0)
            if stage.error:
                self.stop(stage.error)
        self._stages = [stage for stage in self._stages if stage.owed]


class _Stage:
    """The work on one worklist."""

    def __init__(
        self, work: Worklist, units: Sequence[Unit], engine: Supervisor, base: Translator, wake: Callable[[], None]
    ) -> None:
        self.work = work
        self.owed = dict(enumerate(units))
        self.error: Exception | None = None
        self._wake = wake
        self._finished: deque[Finished] = deque()
        translator = work.recipe.translator(base)
        task = Task(
            translator,
            [unit.source for unit in units],
            list(_cut(units, translator.text_length)),
            work.context,
            [() if unit.kind == "name" else unit.positions for unit in units],
            speakers=[unit.speaker for unit in units],
        )
        self.runner = BatchRunner(engine, task)
        self.runner.start(self._hear)

    def wind_down(self) -> None:
        """Keep only what is under way, or waits to be stored."""
        kept = {*self.runner.wind_down(), *(index for step in self._finished.copy() for index in step.lines)}
        self.owed = {index: unit for index, unit in self.owed.items() if index in kept}

    def answers(self) -> list[tuple[Unit, str, Answer]]:
        """Those that have come since the last call."""
        steps = [self._finished.popleft() for _ in range(len(self._finished))]
        return [
            (self.owed.pop(index), model_key(step.model), Answer.of(line))
            for step in steps
            for index, line in step.lines.items()
        ]

    def _hear(self, step: Step | Exception) -> None:
        if isinstance(step, Finished):
            self._finished.append(step)
            self._wake()
        elif isinstance(step, Exception):
            self.error = self.error or (None if isinstance(step, Cancelled) else step)
            self._wake()


def _cut(units: Sequence[Unit], text_length: int) -> Iterator[range]:
    """Batches of neighbours. Lines far apart would be false context for each other, but names need none."""
    start = 0
    for end in range(1, len(units) + 1):
        if end == len(units) or (
            units[end].kind != "name" and units[end].positions[0] - units[end - 1].positions[0] > CONTEXT
        ):
            for batch in batches([unit.source for unit in units[start:end]], text_length):
                yield range(start + batch.start, start + batch.stop)
            start = end
