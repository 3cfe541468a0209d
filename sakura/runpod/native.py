"""Jobs with a `prompt` or `messages`, which are answered with lists of tokens."""

from contextlib import closing
from typing import Any, Self

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, Field, model_validator

from sakura.api.generation.replies import Prompt, Reply, Service
from sakura.api.generation.schemas import ChatRequest, CompletionRequest
from sakura.api.http.bodies import json_body
from sakura.api.http.sse import Events, event_stream
from sakura.i18n import listed, msg
from sakura.runpod.batches import Batching

PATH = "/runpod"

_TOKEN_LIMITS = {"max_tokens", "max_completion_tokens", "max_new_tokens", "n_predict"}
_MAX_TOKENS, _FLAT_MAX_TOKENS = 100, 256
"""The defaults of the workers whose inputs these are."""
_OPENAI_ONLY = ("logprobs", "top_logprobs", "prompt_logprobs", "stream_options")


class NativeJob(BaseModel):
    """Sampling fields are in `sampling_params` or, in the older flat form, beside the prompt."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    prompt: str | None = Field(None, min_length=1)
    messages: list[Any] | None = None
    sampling_params: dict[str, Any] | None = None
    model: str | None = None
    stream: bool | None = None
    apply_chat_template: bool | None = None
    min_batch_size: int | None = Field(None, ge=1)
    batch_size_growth_factor: float | None = Field(None, gt=0)
    max_batch_size: int | None = Field(None, ge=1)

    _request: ChatRequest | CompletionRequest

    @model_validator(mode="after")
    def _read_as_openai(self) -> Self:
        if (self.prompt is None) == (self.messages is None):
            raise ValueError(msg("it needs either `prompt` or `messages`"))
        fields = {"model": self.model, "stream": self.stream} | self._sampling()
        if self.messages is not None:
            self._request = ChatRequest.model_validate(fields | {"messages": self.messages})
        elif self.apply_chat_template:
            self._request = ChatRequest.model_validate(
                fields | {"messages": [{"role": "user", "content": self.prompt}]}
            )
        else:
            self._request = CompletionRequest.model_validate(fields | {"prompt": self.prompt})
        return self

    def _sampling(self) -> dict[str, Any]:
        flat = self.model_extra or {}
        if flat and self.sampling_params is not None:
            raise ValueError(
                msg("a job has no field {fields}. Sampling fields go in `sampling_params`", fields=listed(flat))
            )
        fields = self.sampling_params or flat
        if misplaced := sorted(fields.keys() & type(self).model_fields.keys() - {"model"}):
            raise ValueError(msg("{fields} must be beside `sampling_params`, and not in it", fields=listed(misplaced)))
        if unshown := [name for name in _OPENAI_ONLY if fields.get(name) is not None and fields[name] is not False]:
            raise ValueError(
                msg("this job's output has no place for {fields}. Use `openai_route`", fields=listed(unshown))
            )
        if fields.keys() & _TOKEN_LIMITS:
            return fields
        return fields | {"max_tokens": _FLAT_MAX_TOKENS if flat else _MAX_TOKENS}

    @property
    def request(self) -> ChatRequest | CompletionRequest:
        return self._request

    def batching(self, workers: Batching) -> Batching:
        return Batching(
            self.min_batch_size or workers.least,
            self.batch_size_growth_factor or workers.growth,
            self.max_batch_size or workers.most,
        )


def routes(service: Service, batching: Batching) -> Blueprint:
    blueprint = Blueprint("runpod", __name__)

    @blueprint.post(PATH)
    @json_body(NativeJob)
    def generate(body: NativeJob) -> ResponseReturnValue:
        """Answer the input of a RunPod job. Each event of a stream is one of its outputs."""
        request, choices = body.request, body.request.n or 1
        prompt: Prompt = (
            [message.turn() for message in request.messages or ()]
            if isinstance(request, ChatRequest)
            else request.prompt[0]
        )
        reply = Reply(service, request, [prompt], n=choices, best_of=request.best_of or 1, streamed=bool(body.stream))
        if body.stream:
            return event_stream(_batches(reply, choices, body.batching(batching), _length(service, prompt)))
        return _output(reply, [[choice.text] for choice in reply.whole()])

    return blueprint


def _length(service: Service, prompt: Prompt) -> int:
    """Every batch states the prompt's length, which a reply may learn only at its end."""
    engine = service.engine
    rendered = prompt if isinstance(prompt, str) else engine.model.profile.chat.render(prompt)
    return engine.backend.count_tokens(rendered) or 0


def _batches(reply: Reply, choices: int, batching: Batching, prompt_tokens: int) -> Events:
    """The last batch has the final counts, and so is sent even if it has no text."""
    with closing(reply.pieces()) as pieces:
        for size in batching.sizes():
            deltas: list[list[str]] = [[] for _ in range(choices)]
            while sum(map(len, deltas)) < size and not reply.finished:
                index, chunk = next(pieces)
                if chunk.text:
                    deltas[index].append(chunk.text)
                elif chunk.idle:
                    yield None
            yield _output(reply, deltas, prompt_tokens)
            if reply.finished:
                return


def _output(reply: Reply, texts: list[list[str]], prompt_tokens: int = 0) -> dict[str, Any]:
    usage = {"input": reply.usage.prompt_tokens or prompt_tokens, "output": reply.usage.completion_tokens}
    warnings = reply.warnings() if reply.finished else {}
    return {"choices": [{"tokens": tokens} for tokens in texts], "usage": usage} | warnings
