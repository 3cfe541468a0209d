"""The ways to translate a batch that the fidelity benchmark compares. Each sends auto-novel's request."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from sakura.infers.session import Session
from sakura.translate import ChatReply, Fault, Glossary, Line, Translator
from sakura.types import Chunk, Message, Sampling


class Result(NamedTuple):
    lines: list[str]
    discarded: int = 0
    """Tokens generated and not delivered."""
    warnings: Sequence[Fault] = ()


class Metered:
    """A session that counts its tokens, and answers a request that it has seen in full with the same reply.

    So every policy meets the same faults, and their differences are not chance.
    """

    def __init__(self, session: Session, replies: dict[str, list[Chunk]]) -> None:
        self.tokens = self.requests = 0
        self._session, self._replies = session, replies

    def __getattr__(self, name: str) -> Any:
        return getattr(self._session, name)

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        self.requests += 1
        key, seen = prompt + repr(sampling), []
        replay = (chunk for chunk in self._replies[key]) if key in self._replies else None
        with closing(replay or self._session.stream(prompt, sampling)) as chunks:
            for chunk in chunks:
                seen.append(chunk)
                self.tokens += chunk.tokens
                if chunk.finish:
                    self._replies[key] = seen
                yield chunk


def _request(session: Any, lines: Sequence[str], glossary: Glossary) -> tuple[list[Message], Sampling]:
    profile, text = session.model.profile, "\n".join(lines)
    sampling = replace(profile.sampling, max_tokens=max(math.ceil(1.7 * len(text)), 100), seed=1)
    if profile.prompt.glossary:
        return profile.prompt.messages(text, glossary.matches(text)), sampling
    return profile.prompt.messages(glossary.substitute(text, glossary.terms)), sampling


def _ask(session: Any, lines: Sequence[str], glossary: Glossary, number: int = 0) -> Chunk:
    messages, sampling = _request(session, lines, glossary)
    if number:
        sampling = replace(sampling, frequency_penalty=0.2, seed=1 + number)
    return Chunk.join(list(ChatReply(session, messages, sampling, guard=False).chunks()))


def unguarded(session: Any, lines: Sequence[str], glossary: Glossary) -> Result:
    return Result(_ask(session, lines, glossary).text.split("\n"))


def clients(session: Any, lines: Sequence[str], glossary: Glossary) -> Result:
    """Three tries, then line by line. A line that still reaches `max_tokens` is left in Japanese."""
    for number in range(3):
        reply = _ask(session, lines, glossary, number)
        if reply.finish == "stop" and reply.text.count("\n") + 1 == len(lines):
            return Result(reply.text.split("\n"), session.tokens - reply.tokens)
    replies = [_ask(session, [line], glossary, 3) for line in lines]
    texts = [r.text.replace("\n", "") if r.finish == "stop" else line for line, r in zip(lines, replies, strict=True)]
    kept = sum(reply.tokens for reply in replies if reply.finish == "stop")
    return Result(texts, session.tokens - kept, [Fault.LOOP for reply in replies if reply.finish != "stop"])


def _chat(session: Any, lines: Sequence[str], glossary: Glossary, streamed: bool, strict: bool = True) -> Result:
    reply = ChatReply(session, *_request(session, lines, glossary), streamed=streamed, strict=strict)
    whole = Chunk.join(list(reply.chunks()))
    return Result(whole.text.split("\n"), session.tokens - whole.tokens, [doubt.kind for doubt in reply.warnings])


def guard(session: Any, lines: Sequence[str], glossary: Glossary) -> Result:
    return _chat(session, lines, glossary, streamed=False)


def stream(session: Any, lines: Sequence[str], glossary: Glossary) -> Result:
    return _chat(session, lines, glossary, streamed=True)


def raw_stream(session: Any, lines: Sequence[str], glossary: Glossary) -> Result:
    """As with --no-guard_strict."""
    return _chat(session, lines, glossary, streamed=True, strict=False)


@cache
def _translator(glossary: Glossary, guard: bool) -> Translator:
    """A job keeps one translator, which learns from batch to batch."""
    return Translator(glossary, guard=guard)


def _job(session: Any, lines: Sequence[str], glossary: Glossary, guard: bool) -> Result:
    steps = list(_translator(glossary, guard).stream(session, lines, sampling=_request(session, lines, glossary)[1]))
    done = [step for step in steps if isinstance(step, Line)]
    delivered = sum(step.tokens for step in steps if isinstance(step, Chunk))
    warnings = [doubt.kind for line in done for doubt in line.warnings]
    return Result([line.text for line in done], session.tokens - delivered, warnings)


def unguarded_job(session: Any, lines: Sequence[str], glossary: Glossary) -> Result:
    """With --no-guard, a job still asks again until each line has a reply."""
    return _job(session, lines, glossary, guard=False)


def job(session: Any, lines: Sequence[str], glossary: Glossary) -> Result:
    """The guard as file jobs and the plain translate routes use it."""
    return _job(session, lines, glossary, guard=True)


POLICIES = {policy.__name__: policy for policy in (unguarded, clients, guard, stream, raw_stream, unguarded_job, job)}
