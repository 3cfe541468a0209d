"""Chunks as the JSON of OpenAI's two kinds of completion."""

import time
import uuid
from abc import ABC, abstractmethod
from collections import Counter
from typing import Any, ClassVar

from sakura.api.http.sse import encode, frame, token_frame
from sakura.types import Chunk

Json = dict[str, Any]

_LEAST_LOGPROB = -9999.0
"""JSON has no minus infinity."""


class Shape(ABC):
    """The envelope of one reply."""

    id_prefix: ClassVar[str]
    whole_object: ClassVar[str]
    event_object: ClassVar[str]

    def __init__(self, model: str) -> None:
        self._head = {"id": f"{self.id_prefix}-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}
        self._around_text: dict[int, list[bytes]] = {}

    def whole(self, choices: list[Chunk]) -> Json:
        listed = [self._choice(index, chunk) for index, chunk in enumerate(choices)]
        return {**self._head, "object": self.whole_object, "choices": listed}

    def event(self, choices: list[Json]) -> Json:
        return {**self._head, "object": self.event_object, "choices": choices}

    def frames(self, index: int, chunk: Chunk, ending: Json | None) -> bytes:
        """The events that carry a chunk: none, if it has nothing for the reader. The last also gets `ending`."""
        around = self._around_text.get(index)
        if around and chunk.text and not (chunk.finish or chunk.logprobs):
            return encode(chunk.text).join(around)
        events = self._events(index, chunk)
        if not events:
            return b""
        if ending:
            events[-1] |= ending
        if around is None:
            # Nearly every later event differs only in its text, so the rest of it is encoded once.
            before, _, after = token_frame(self._events(index, Chunk("\0"))[0]).rpartition(encode("\0"))
            self._around_text[index] = [before, after]
        return b"".join(map(frame if ending else token_frame, events))

    @abstractmethod
    def _events(self, index: int, chunk: Chunk) -> list[Json]: ...

    @abstractmethod
    def _choice(self, index: int, chunk: Chunk) -> Json: ...


class ChatShape(Shape):
    id_prefix, whole_object, event_object = "chatcmpl", "chat.completion", "chat.completion.chunk"

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._begun: set[int] = set()

    def whole(self, choices: list[Chunk]) -> Json:
        return super().whole(choices) | _prompt_logprobs(choices[0])

    def _events(self, index: int, chunk: Chunk) -> list[Json]:
        deltas: list[Json] = []
        if chunk.text or chunk.logprobs:
            deltas.append({"delta": {"content": chunk.text}, "logprobs": _chat_logprobs(chunk), "finish_reason": None})
        if chunk.finish:
            deltas.append({"delta": {}, "logprobs": None, "finish_reason": chunk.finish})
        if deltas and index not in self._begun:
            self._begun.add(index)
            deltas.insert(0, {"delta": {"role": "assistant", "content": ""}, "logprobs": None, "finish_reason": None})
        return [self.event([{"index": index, **delta}]) for delta in deltas]

    def _choice(self, index: int, chunk: Chunk) -> Json:
        message = {"role": "assistant", "content": chunk.text}
        return {"index": index, "message": message, "logprobs": _chat_logprobs(chunk), "finish_reason": chunk.finish}


class CompletionShape(Shape):
    id_prefix, whole_object, event_object = "cmpl", "text_completion", "text_completion"

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._offsets: Counter[int] = Counter()

    def _events(self, index: int, chunk: Chunk) -> list[Json]:
        return [self.event([self._choice(index, chunk)])] if chunk.text or chunk.logprobs or chunk.finish else []

    def _choice(self, index: int, chunk: Chunk) -> Json:
        return {
            "index": index,
            "text": chunk.text,
            "logprobs": self._logprobs(index, chunk),
            "finish_reason": chunk.finish,
            **_prompt_logprobs(chunk),
        }

    def _logprobs(self, index: int, chunk: Chunk) -> Json | None:
        if not chunk.logprobs:
            return None
        offsets = []
        for entry in chunk.logprobs:
            offsets.append(self._offsets[index])
            self._offsets[index] += len(entry.token)
        return {
            "tokens": [entry.token for entry in chunk.logprobs],
            "token_logprobs": [max(entry.logprob, _LEAST_LOGPROB) for entry in chunk.logprobs],
            "top_logprobs": [
                {token: max(logprob, _LEAST_LOGPROB) for token, logprob in entry.top} for entry in chunk.logprobs
            ],
            "text_offset": offsets,
        }


def _prompt_logprobs(chunk: Chunk) -> Json:
    """In vLLM's shape, since OpenAI has none."""
    if not (chunk.findings and chunk.findings.prompt_logprobs):
        return {}
    places = [
        {
            str(one.id): {"logprob": max(one.logprob, _LEAST_LOGPROB), "rank": one.rank, "decoded_token": one.token}
            for one in candidates
        }
        for candidates in chunk.findings.prompt_logprobs
    ]
    return {"prompt_logprobs": [place or None for place in places]}


def _chat_logprobs(chunk: Chunk) -> Json | None:
    def described(token: str, logprob: float) -> Json:
        return {"token": token, "logprob": max(logprob, _LEAST_LOGPROB), "bytes": list(token.encode())}

    content = [
        described(entry.token, entry.logprob) | {"top_logprobs": [described(*other) for other in entry.top]}
        for entry in chunk.logprobs
    ]
    return {"content": content} if content else None
