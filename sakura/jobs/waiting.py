"""Feed the scheduler with a command's jobs, while its user waits."""

import logging
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from sakura.errors import EngineDown, FileError
from sakura.i18n import Text, msg, recognized, sentences
from sakura.infers.on_demand import OnDemandEngine
from sakura.jobs.run import Outcome
from sakura.jobs.scheduler import Scheduler
from sakura.jobs.store.database import NotFound
from sakura.jobs.store.memory import model_key
from sakura.jobs.workspace import Workspace
from sakura.translate import Translator
from sakura.utils.patterns import SlowPattern

log = logging.getLogger(__name__)

JOB_ERRORS = (FileError, NotFound, SlowPattern)
"""These end one job. Any other error ends the command."""


class Progress(NamedTuple):
    """Of all the jobs together, in characters of source."""

    done: int
    total: int
    rate: float
    waiting: Text
    """Why nothing moves, if it does not."""


@dataclass(frozen=True)
class Waiter:
    workspace: Workspace
    engine: OnDemandEngine
    translator: Translator
    model_named: bool
    """Whether the user asked for a particular model. If not, any model's finished work will do."""
    fresh: bool
    report: Callable[[Progress], None]

    def run(
        self, sizes: Mapping[str, int], enter: Callable[[str, str | None], None], name: Callable[[str], str]
    ) -> Generator[tuple[str, Text | None], None, None]:
        """Yield each job as it ends, with the reason if it is not done. Its claim is held until the next is asked for.

        `sizes` has each job's characters. `enter` marks a job as running, and with a model, what others did as due.
        """
        waiting, total = dict(sizes), sum(sizes.values())
        contested: set[str] = set()

        def begin(job: str) -> str | None:
            del waiting[job]
            enter(job, model_key(self.engine.model) if self.model_named or self.fresh else None)
            return model_key(self.engine.model) if self.workspace.jobs.get(job).pending else None

        def candidates() -> Iterator[str]:
            yield from waiting
            if scheduler.idle and (job := next(iter(waiting))) not in contested:  # No claim was to be had.
                contested.add(job)
                log.info(msg("Another process is translating {name}. Waiting for it.", name=name(job)))

        with closing(Scheduler(self.workspace.backlog, self.engine.loaded, self.translator, pause=True)) as scheduler:
            while waiting or not scheduler.idle:
                for job, outcome in scheduler.step(candidates(), begin):
                    yield job, self._problem(name(job), outcome)
                if speed := scheduler.speed:
                    done = max(total - sum(waiting.values()) - scheduler.characters_left, 0)
                    self.report(Progress(done, total, speed.rate, recognized(self.engine.supervisor.obstacle)))

    def _problem(self, name: str, outcome: Outcome) -> Text | None:
        again = (
            msg("Run the same command without --fresh to go on.")
            if self.fresh
            else msg("Run the same command to go on.")
        )
        if isinstance(outcome, JOB_ERRORS):
            return outcome.message
        if isinstance(outcome, EngineDown):
            raise EngineDown(sentences(outcome.message, msg("The work so far is kept."), again))
        if isinstance(outcome, Exception):
            raise outcome
        return (
            sentences(msg("{name} was stopped through a server.", name=name), again) if outcome == "stopped" else None
        )
