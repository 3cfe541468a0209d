"""Generate the choices of one HTTP request. A whole reply is its stream, joined."""

import logging
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from flask import request

from sakura.infers.supervisor import Supervisor
from sakura.types import Chunk, Sampling

log = logging.getLogger(__name__)

Pieces = Generator[tuple[int, Chunk], None, None]
"""Chunks, each with the index of its choice."""


def client_gone() -> Callable[[], bool]:
    """Tells whether the current request's client has left, even while nothing is being written to it."""
    return request.environ.get("waitress.client_disconnected", lambda: False)  # type: ignore[no-any-return]


class Reply:
    """`n` choices for each prompt, generated side by side under one admission."""

    def __init__(self, engine: Supervisor, prompts: Sequence[str], sampling: Sampling, n: int = 1) -> None:
        self.choices = len(prompts) * n
        self.completion_tokens = 0
        self._prompt_tokens = [0] * len(prompts)
        self._engine, self._prompts, self._sampling, self._n = engine, prompts, sampling, n
        self._cancelled = client_gone()

    def usage(self) -> dict[str, int]:
        prompt, completion = sum(self._prompt_tokens), self.completion_tokens
        return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}

    def pieces(self) -> Pieces:
        started = time.monotonic()
        texts: list[list[str]] = [[] for _ in range(self.choices)]
        with self._engine.session(self._cancelled) as session, ExitStack() as stack:
            for prompt in self._prompts[1:]:
                session.fit(prompt, self._sampling)  # Refuse it now, and not after the first has begun to stream.
            streams = {}
            for index in range(self.choices):
                sampling = self._sampling
                if sampling.seed is not None:
                    sampling = replace(sampling, seed=sampling.seed + index % self._n)
                streams[index] = stack.enter_context(closing(session.stream(self._prompts[index // self._n], sampling)))
            while streams:
                for index, stream in list(streams.items()):
                    chunk = next(stream)
                    self.completion_tokens += chunk.tokens
                    texts[index].append(chunk.text)
                    if chunk.finish:
                        self._prompt_tokens[index // self._n] = chunk.prompt_tokens
                        del streams[index]
                    yield index, chunk
        self._log(time.monotonic() - started, texts)

    def whole(self) -> list[Chunk]:
        choices: list[list[Chunk]] = [[] for _ in range(self.choices)]
        for index, chunk in self.pieces():
            choices[index].append(chunk)
        return [Chunk.join(chunks) for chunks in choices]

    def _log(self, seconds: float, texts: list[list[str]]) -> None:
        tokens = self.completion_tokens
        log.info(
            "Output generated in %.2f seconds (%.2f tokens/s, %d tokens, context %d tokens)",
            *(seconds, tokens / max(seconds, 1e-6), tokens, sum(self._prompt_tokens)),
        )
        if log.isEnabledFor(logging.DEBUG):
            log.debug("Prompt %r, reply %r", self._prompts, ["".join(parts) for parts in texts])
