"""One admitted request's use of the engine."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from typing import Self

from sakura.errors import Cancelled, EngineDown, TooLong, Unsupported
from sakura.infers.admission import Admission, Ticket
from sakura.infers.base import OPTIONS, TICK, Backend
from sakura.infers.watchdog import Watchdog
from sakura.models.identity import Model
from sakura.types import Chunk, Sampling
from sakura.utils.metrics import Metrics

_NEUTRAL = Sampling()
_MOST_NAMED = 10
_LONGEST_TOKEN = 64
"""Characters. Only runs of spaces or dashes make a longer one."""
_OTHER_NAMES = {"num_beams": "beam search (num_beams, use_beam_search)"}


class Session:
    """Holds a place from its creation until `close`, so a request's retries never queue again or get a 429."""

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
        self._watchdog = watchdog
        self._cancelled = cancelled
        self._admission = admission
        self._ticket = ticket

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
                f"The prompt is {len(prompt)} characters, but the model's context holds {context} tokens. "
                "Send less text at a time."
            )
        tokens = self.backend.count_tokens(prompt)
        if tokens is None:
            return sampling
        if tokens >= context:
            raise TooLong.counted(tokens, context)
        return replace(sampling, max_tokens=min(sampling.max_tokens or context, context - tokens))

    def wait(self) -> None:
        """Wait for this session's turn. Raises `Cancelled` and `EngineDown` as `stream` does."""
        while not self._ticket.granted.wait(TICK):
            self._raise_if_over()
        self._raise_if_over()

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        """Check the request, wait for this session's turn, then generate. Yields ticks while it waits."""
        sampling = self.fit(prompt, sampling)
        while not self._ticket.granted.wait(TICK):
            self._raise_if_over()
            yield Chunk()
        self._raise_if_over()
        watchdog, request, started = self._watchdog, object(), time.monotonic()
        watchdog.sent(request, prompt)
        unanswered = True
        try:
            with self.metrics.generation() as generation, closing(self.backend.stream(prompt, sampling)) as chunks:
                for chunk in chunks:
                    if chunk.idle:
                        watchdog.tick()
                    else:
                        watchdog.progress()
                        generation.add(chunk)
                        if unanswered:
                            unanswered = False
                            watchdog.answered(request, time.monotonic() - started)
                        if chunk.finish:
                            watchdog.replied = True
                    self._raise_if_over()
                    yield chunk
        except EngineDown:
            watchdog.alarm.set()
            watchdog.raise_if_ended()  # The first cause says more than what closing the engine did to this request.
            raise
        finally:
            watchdog.answered(request)

    def complete(self, prompt: str, sampling: Sampling) -> Chunk:
        """A whole reply."""
        return Chunk.join(list(self.stream(prompt, sampling)))

    def another(self, *, background: bool = False) -> "Session":
        """A new place for a further part of this request, on the same engine. Not even a drain refuses it."""
        ticket = self._admission.enter(background=background, admitted=True)
        return Session(self.model, self.backend, self._admission, ticket, self._watchdog, self.metrics, self._cancelled)

    def close(self) -> None:
        self._admission.leave(self._ticket)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _raise_if_over(self) -> None:
        if self._cancelled():
            raise Cancelled("The request was cancelled.")
        self._watchdog.raise_if_ended()

    def _refuse_unsupported(self, sampling: Sampling) -> None:
        options = self.backend.options
        refused = [name for name in OPTIONS - options if getattr(sampling, name) != getattr(_NEUTRAL, name)]
        refused = sorted([*refused, *(sampling.extra.keys() - (options - OPTIONS))])
        if refused:
            names = ", ".join(_OTHER_NAMES.get(name, name[:100]) for name in refused[:_MOST_NAMED])
            raise Unsupported(
                f"The loaded engine cannot honour {names}. Leave it out of the request.", refused[0][:100]
            )
