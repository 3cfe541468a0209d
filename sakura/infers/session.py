"""One admitted request's use of the engine."""

import logging
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from typing import Self

from sakura.errors import (
    BadRequest,
    Busy,
    Cancelled,
    EngineDown,
    EngineLost,
    GenerationFailed,
    Preempted,
    SakuraError,
    TooLong,
    Unsupported,
)
from sakura.i18n import listed, msg, recognized
from sakura.infers.admission import Admission, Priority, Ticket
from sakura.infers.base import OPTIONS, TICK, Backend
from sakura.infers.interrupted import InterruptedReply
from sakura.infers.watchdog import Call, Verdict, Watchdog
from sakura.models.identity import Model
from sakura.types import Chunk, Sampling
from sakura.utils.logs import without_text
from sakura.utils.metrics import Metrics

log = logging.getLogger(__name__)

Chunks = Generator[Chunk, None, None]

BUSY_PATIENCE = 30.0
"""Seconds that a client is kept waiting for an engine that refuses it as busy. Background work waits for ever."""
_HANG_UP_TIME = 0.1
"""Seconds for a server that counts its requests to notice that one has left."""
_NEUTRAL = Sampling()
_MOST_NAMED = 10
_LONGEST_TOKEN = 64
"""Characters. Only runs of spaces or dashes make a longer one."""
_OTHER_NAMES = {"num_beams": msg("beam search (num_beams, use_beam_search)")}


class Session:
    """Holds a place from its creation until `close`, so a request's retries are never turned away."""

    def __init__(
        self,
        model: Model,
        backend: Backend,
        admission: Admission,
        ticket: Ticket,
        watchdog: Watchdog,
        metrics: Metrics,
        cancelled: Callable[[], bool],
    ) -> None:
        self.model = model
        self.backend = backend
        self.metrics = metrics
        self.stalled = False
        """Set by the caller while nothing of its last turn could be kept."""
        self._watchdog = watchdog
        self._cancelled = cancelled
        self._admission = admission
        self._ticket = ticket
        self._refused_for = 0.0
        self._count_tokens = lru_cache(maxsize=1)(backend.count_tokens)
        """A prompt is fitted before its reply begins and again for each try, and counting may be a call to the "
        "engine."""

    def fit(self, prompt: str, sampling: Sampling) -> Sampling:
        """Refuse what the engine cannot do, and cut `max_tokens` to the room that the prompt leaves."""
        self._watchdog.raise_if_ended()
        self._refuse_unsupported(sampling)
        context = self.backend.context
        # A token is at least a byte, bar the few that a tokenizer adds, so most prompts need no counting.
        if context is None or len(prompt.encode()) + 4 + (sampling.max_tokens or context) <= context:
            return sampling
        if len(prompt) > _LONGEST_TOKEN * context:  # Counting megabytes would take seconds.
            raise TooLong(
                msg(
                    "The prompt is {characters} characters, but the model's context holds {context} tokens. "
                    "Send less text at a time.",
                    characters=len(prompt),
                    context=context,
                )
            )
        tokens = self._count_tokens(prompt)
        if tokens is None:
            return sampling
        if tokens >= context:
            raise TooLong.counted(tokens, context)
        return replace(sampling, max_tokens=min(sampling.max_tokens or context, context - tokens))

    def turn(self) -> Chunks:
        """Wait for a slot, and yield ticks meanwhile. Raises as `stream` does."""
        while not self._ticket.granted.wait(TICK):
            self._raise_if_over()
            self._admission.poll()
            if not (self._ticket.due and self._admission.limit):
                self._refused_for += TICK
                self._raise_if_out_of_patience()
            yield Chunk()
        self._raise_if_over()

    def stream(self, prompt: str, sampling: Sampling) -> Chunks:
        """Check the request, wait for this session's turn, then generate. Yields ticks while it waits.

        Raises `GenerationFailed` for this request's own failure, `EngineDown` for the engine's, `Busy`, `Cancelled`,
        and, unless the session is interactive, `Preempted`.
        """
        sampling = self.fit(prompt, sampling)
        if self._ticket.priority is Priority.INTERACTIVE:
            return (yield from self._when_taken(prompt, sampling, None))
        sampling = replace(sampling, background=self._ticket.priority is Priority.BACKGROUND)
        reply = InterruptedReply(prompt, sampling)
        while True:
            try:
                return (yield from self._when_taken(*reply.request(), reply))
            except Preempted:
                self._give_way()
                if not reply.worth_continuing:
                    raise

    def complete(self, prompt: str, sampling: Sampling) -> Chunk:
        """A whole reply."""
        return Chunk.join(list(self.stream(prompt, sampling)))

    def another(self, weight: int = 1) -> "Session":
        """A place in the background for a further part of this request, on the same engine. No drain refuses it."""
        ticket = self._admission.enter(Priority.BACKGROUND, weight=weight)
        return Session(self.model, self.backend, self._admission, ticket, self._watchdog, self.metrics, self._cancelled)

    def requeue(self) -> None:
        """Let those who are waiting have a turn."""
        self._admission.requeue(self._ticket)

    def promote(self) -> None:
        """Stop being background work, which a crowd of requests could keep waiting for ever."""
        self._admission.promote(self._ticket)

    def close(self) -> None:
        self._admission.leave(self._ticket)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _when_taken(self, prompt: str, sampling: Sampling, reply: InterruptedReply | None) -> Chunks:
        """Send the request until the engine is not too busy for it."""
        self._refused_for = 0
        while True:
            yield from self.turn()
            with self._watchdog.watching(prompt) as call:
                try:
                    return (yield from self._generate(call, prompt, sampling, reply))
                except Busy as busy:
                    refusal = busy
                except (EngineDown, GenerationFailed, BadRequest) as error:
                    refusal = yield from self._explain(error, call)
            log.debug("%s", refusal)
            self._admission.refused(self._ticket, refusal.retry_after)
            self._raise_if_out_of_patience()

    def _generate(self, call: Call, prompt: str, sampling: Sampling, reply: InterruptedReply | None) -> Chunks:
        watchdog = self._watchdog
        with self.metrics.generation() as generation, closing(self.backend.stream(prompt, sampling)) as chunks:
            for chunk in chunks:
                if chunk.idle:
                    watchdog.tick(call)
                else:
                    watchdog.progress(call)
                    generation.add(chunk)
                    if chunk.finish:
                        watchdog.replied = True
                self._raise_if_over()
                if reply:
                    reply.add(chunk)
                yield chunk
                if reply and not chunk.finish and self._must_give_way(reply):
                    raise Preempted(reply.tokens)

    def _must_give_way(self, reply: InterruptedReply) -> bool:
        """A long text gets a line done in each turn, so that a crowd of requests cannot starve it."""
        free_to_go = self._ticket.priority is Priority.BACKGROUND or (reply.has_progressed and not self.stalled)
        return free_to_go and self._admission.must_give_way(self._ticket)

    def _give_way(self) -> None:
        self.metrics.preemptions.inc()
        if self._admission.limit < self._admission.slots:
            time.sleep(_HANG_UP_TIME)
        self.requeue()

    def _explain(self, error: SakuraError, call: Call) -> Generator[Chunk, None, Busy]:
        """Raise the error that says whose fault it was, unless the engine was only too busy.

        The slot is kept meanwhile, which leaves room for the supervisor's trial.
        """
        has_client = self._ticket.priority < Priority.BACKGROUND  # Who may have set an option that the engine refuses.
        if isinstance(error, BadRequest if has_client else TooLong):
            raise error
        watchdog = self._watchdog
        checkup = watchdog.ask_for_checkup()
        while not checkup.done.wait(TICK):
            self._raise_if_cancelled()
            yield Chunk()
        if watchdog.failure and watchdog.casualties:
            raise EngineLost(watchdog.failure, alone=watchdog.casualties == 1) from error
        watchdog.raise_if_ended()  # The first cause says more than what closing the engine did to this request.
        if checkup.verdict is None:
            raise error
        if checkup.verdict is Verdict.OVERLOADED and not call.answered:
            return Busy(error.message)
        log.warning(msg("The engine failed one request. {cause}", cause=recognized(without_text(error.message))))
        raise GenerationFailed(error.message) if isinstance(error, EngineDown) else error

    def _raise_if_out_of_patience(self) -> None:
        ahead = max(self._ticket.not_before - time.monotonic(), 0)
        if self._ticket.priority < Priority.BACKGROUND and self._refused_for + ahead > BUSY_PATIENCE:
            raise Busy(msg("The upstream server is too busy to take the request. Try again later."), max(ahead, 1))

    def _raise_if_over(self) -> None:
        self._raise_if_cancelled()
        self._watchdog.raise_if_ended()

    def _raise_if_cancelled(self) -> None:
        if self._cancelled():
            raise Cancelled(msg("The request was cancelled."))

    def _refuse_unsupported(self, sampling: Sampling) -> None:
        options = self.backend.options
        refused = [name for name in OPTIONS - options if getattr(sampling, name) != getattr(_NEUTRAL, name)]
        refused = sorted([*refused, *(sampling.extra.keys() - (options - OPTIONS))])
        if refused:
            names = listed(_OTHER_NAMES.get(name, name[:100]) for name in refused[:_MOST_NAMED])
            raise Unsupported(
                msg("The loaded engine cannot honour {names}. Leave it out of the request.", names=names),
                refused[0][:100],
            )
