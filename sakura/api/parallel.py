"""Translate the texts of one request on as many slots as are free."""

import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue

from sakura.infers.base import TICK
from sakura.infers.session import Session
from sakura.infers.supervisor import Supervisor
from sakura.jobs.lanes import Lanes
from sakura.translate import Draft, Line, Translator, batches
from sakura.types import Chunk, Sampling

Step = tuple[int, Line] | Draft | Chunk
"""A finished line with its index, an unfinished one, or a chunk with no text: token counts, or a tick."""

_CONTEXT_LINES = 10


class _GrowingLanes(Lanes):
    """They begin as one, since a request cannot know how many slots it will get."""

    def __init__(self, batches: int) -> None:
        super().__init__(batches, 1)

    @property
    def unfinished(self) -> bool:
        return any(self._lanes)

    def add_after(self, lane: int, most: int) -> bool:
        """Only the newest lane adds another, so that threads are as few as the slots that the request has had."""
        with self._lock:
            if room := lane + 1 == len(self) < most and self.unfinished:
                self._lanes.append(range(0))
            return room


class ParallelTranslation:
    """Each lane works through a run of batches, so that context flows inside it, and then takes half of another's.

    The request is admitted once. Its first lane keeps an interactive request's rank, and the others use only slots
    that nobody is waiting for. All give up their slots between batches, so that a long text shuts nobody out.
    """

    def __init__(
        self,
        engine: Supervisor,
        translator: Translator,
        texts: Sequence[str],
        context: Sequence[str],
        sampling: Sampling,
        cancelled: Callable[[], bool],
        drafts: bool,
    ) -> None:
        self._engine, self._translator, self._texts, self._sampling = engine, translator, texts, sampling
        self._context, self._client_gone, self._drafts = context, cancelled, drafts
        self._batches = list(batches(texts, translator.text_length))
        self._lanes = _GrowingLanes(len(self._batches))
        self._finished: dict[int, str] = {}
        self._steps: SimpleQueue[Step | Exception] = SimpleQueue()
        self._ended = False

    def steps(self, session: Session) -> Generator[Step, None, None]:
        """Runs until every text has its line. `session` is the request's admission, and is closed here."""
        if len(self._batches) <= 1:
            with session:
                yield from self._translate(session, range(len(self._texts)))
            return
        try:
            self._start_lane(0, session)
            yield from self._collect()
        finally:
            self._ended = True

    def cancelled(self) -> bool:
        return self._ended or self._client_gone()

    def _collect(self) -> Generator[Step, None, None]:
        missing = len(self._texts)
        while missing:
            try:
                step = self._steps.get(timeout=TICK)
            except Empty:
                step = Chunk()
            if isinstance(step, Exception):
                raise step
            missing -= not isinstance(step, Chunk | Draft)
            yield step

    def _start_lane(self, lane: int, turn: Session) -> None:
        try:
            work = partial(copy_context().run, self._run_lane, lane, turn)  # The context has the request's id.
            threading.Thread(target=work, name="translate", daemon=True).start()
        except RuntimeError:  # The system has no more threads, and the place would be held for ever.
            turn.close()
            raise

    def _run_lane(self, lane: int, turn: Session) -> None:
        try:
            while True:
                with turn:
                    turn.wait()  # A batch is taken only with a slot in hand, so none waits behind a slow lane.
                    self._run_batch(lane, turn)
                    if not self._lanes.unfinished:
                        return
                    turn = turn.another(background=lane > 0)  # Before the slot is given up, lest a drain see no work.
        except Exception as error:
            self._steps.put(error)

    def _run_batch(self, lane: int, turn: Session) -> None:
        if (batch := self._lanes.take(lane)) is None:
            return
        if self._lanes.add_after(lane, self._engine.admission.slots):
            self._start_lane(lane + 1, turn.another(background=True))
        with closing(self._translate(turn, self._batches[batch])) as steps:
            for step in steps:
                self._steps.put(step)

    def _translate(self, session: Session, indexes: range) -> Generator[Step, None, None]:
        """A batch's last line comes after its token counts, so that a reader with every line has them all."""
        texts, context = self._texts[indexes.start : indexes.stop], self._context_before(indexes.start)
        lines = []
        stream = self._translator.stream(session, texts, context=context, sampling=self._sampling, drafts=self._drafts)
        with closing(stream):
            for step in stream:
                if isinstance(step, Line):
                    lines.append(step)
                else:
                    yield step._replace(index=indexes[step.index]) if isinstance(step, Draft) else step
        for index, line in zip(indexes, lines, strict=True):
            self._finished[index] = "" if line.untranslated else line.text
            yield index, line

    def _context_before(self, start: int) -> list[str]:
        """The translations that lead up to a text, as far back as they are finished."""
        index = start
        while index - 1 in self._finished and start - index < _CONTEXT_LINES:
            index -= 1
        earlier = [self._finished[before] for before in range(index, start)]
        return [text for text in [*(self._context if index == 0 else ()), *earlier] if text]
