"""Generate the choices of one HTTP request. A whole reply is its stream, joined."""

import logging
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any

from flask import request

from sakura.api.auth import is_owner
from sakura.api.errors import withheld
from sakura.api.generation.ranking import best
from sakura.api.generation.schemas import SamplingFields, TuningFields
from sakura.errors import GenerationFailed
from sakura.infers.session import Session
from sakura.infers.supervisor import Supervisor
from sakura.models.identity import Model
from sakura.translate import ChatReply, Fault, GuardWarning, Translator
from sakura.types import Chunk, Message, Sampling

log = logging.getLogger(__name__)

Prompt = str | list[Message]
"""A rendered prompt, or the turns of a chat."""

Pieces = Generator[tuple[int, Chunk], None, None]
"""Chunks, each with the index of its choice."""


@dataclass(frozen=True)
class Service:
    """What the routes answer with: the engine, and the server's own way to translate."""

    engine: Supervisor
    translator: Translator
    strict: bool

    def sampling(self, body: TuningFields) -> Sampling:
        """A request's options over the model's own, with the adapter that it names."""
        model = self.engine.model
        sampling = body.sampling(model.profile.sampling, model.profile.chat.end_markers)
        return replace(sampling, adapter=body.model) if body.model in model.adapters else sampling


@dataclass
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def json(self) -> dict[str, int]:
        return {**vars(self), "total_tokens": self.prompt_tokens + self.completion_tokens}

    def report(self, engine: Supervisor, started: float) -> None:
        """Log a finished reply in SakuraLLM's words, and count it."""
        seconds, tokens = time.perf_counter() - started, self.completion_tokens
        engine.metrics.latency.observe(seconds)
        log.info(
            "Output generated in %.2f seconds (%.2f tokens/s, %d tokens, context %d tokens)",
            *(seconds, tokens / max(seconds, 1e-6), tokens, self.prompt_tokens),
            extra={"fields": {"seconds": round(seconds, 3), **vars(self)}},
        )


def client_gone() -> Callable[[], bool]:
    """Tells whether the current request's client has left, even while nothing is being written to it."""
    return request.environ.get("waitress.client_disconnected", lambda: False)  # type: ignore[no-any-return]


def model_source(model: Model) -> str:
    """Its path or address, which is for the owner alone."""
    return model.source if is_owner.get() else model.id


def warning(doubt: GuardWarning) -> dict[str, Any]:
    if doubt.kind is Fault.FAILED and not is_owner.get():
        doubt = doubt._replace(message=withheld(GenerationFailed))
    return {name: value for name, value in doubt._asdict().items() if value is not None}


class Reply:
    """`n` choices for each prompt, generated side by side under one admission."""

    def __init__(
        self,
        service: Service,
        body: SamplingFields,
        prompts: Sequence[Prompt],
        *,
        n: int = 1,
        best_of: int = 1,
        streamed: bool = False,
    ) -> None:
        self._sampling = sampling = service.sampling(body)
        self.model_name = sampling.adapter or service.engine.model.id
        self.usage = Usage()
        self.finished = False
        self._warnings: list[dict[str, Any]] = []
        self._service, self._prompts, self._n, self._streamed = service, prompts, n, streamed
        self._copies = 1 if sampling.num_beams > 1 else max(n, best_of)
        """Calls to the engine for each prompt."""
        self._wants_logprobs = sampling.logprobs is not None
        if self._copies > n and not self._wants_logprobs:
            self._sampling = replace(sampling, logprobs=0)
        self._guard = service.translator.guard if body.guard is None else body.guard
        self._cancelled = client_gone()

    def warnings(self) -> dict[str, Any]:
        """The field that lists what the guard could not mend in the finished choices, if there is any such thing."""
        return {"warnings": self._warnings} if self._warnings else {}

    def pieces(self) -> Pieces:
        started = time.perf_counter()
        debug = log.isEnabledFor(logging.DEBUG)
        with self._service.engine.session(self._cancelled) as session, ExitStack() as stack:
            for prompt in self._prompts[1:]:
                session.fit(str(prompt), self._sampling)  # Refuse it now, and not after the first has begun to stream.
            choices = [self._choice(session, prompt, copy) for prompt in self._prompts for copy in range(self._copies)]
            streams = [(index, stack.enter_context(closing(choice.chunks()))) for index, choice in enumerate(choices)]
            texts = [""] * len(choices)
            while streams:
                for index, stream in streams:
                    chunk = next(stream)
                    self.usage.completion_tokens += chunk.tokens
                    if debug:
                        texts[index] += chunk.text
                    if chunk.finish:
                        self._note_end(index, chunk, choices[index].warnings)
                        streams = [entry for entry in streams if entry[0] != index]
                        if not streams:
                            break
                    yield index, chunk
        # A client may hang up as soon as it has the last chunk, so the slot is freed and the line logged before it.
        self.usage.report(self._service.engine, started)
        log.debug("Prompts %r, replies %r", self._prompts, texts)
        self.finished = True
        yield index, chunk

    def whole(self) -> list[Chunk]:
        choices: list[list[Chunk]] = [[] for _ in range(len(self._prompts) * self._copies)]
        for index, chunk in self.pieces():
            choices[index].append(chunk)
        replies = [Chunk.join(chunks) for chunks in choices]
        return replies if self._copies == self._n else self._best(replies)

    def _best(self, replies: list[Chunk]) -> list[Chunk]:
        """Keep `n` for each prompt. The warnings and the usage become those of what is kept."""
        kept = best(replies, self._copies, self._n, {entry["choice"] for entry in self._warnings})
        self._warnings = [
            entry | {"choice": place}
            for place, (index, _) in enumerate(kept)
            for entry in self._warnings
            if entry["choice"] == index
        ]
        self.usage.completion_tokens = sum(reply.tokens for _, reply in kept)
        return [reply if self._wants_logprobs else reply._replace(logprobs=()) for _, reply in kept]

    def _choice(self, session: Session, prompt: Prompt, copy: int) -> ChatReply:
        sampling: Sampling = self._sampling
        if copy and sampling.seed is not None:
            sampling = replace(sampling, seed=sampling.seed + copy)
        strict, translator = self._service.strict, self._service.translator
        return ChatReply(
            session,
            prompt,
            sampling,
            streamed=self._streamed,
            guard=self._guard,
            strict=strict,
            tally=translator.tally,
            off=translator.rules.off,
        )

    def _note_end(self, index: int, last: Chunk, doubts: Sequence[GuardWarning]) -> None:
        if index % self._copies == 0:
            self.usage.prompt_tokens += last.prompt_tokens
        self._warnings += [{"choice": index, **warning(doubt)} for doubt in doubts]
