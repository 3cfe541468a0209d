"""The request types of the routes that generate text. A field that is null or left out takes the model's value."""

from collections.abc import Collection
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sakura.api.generation.foreign_fields import passed_on
from sakura.errors import Unsupported
from sakura.i18n import msg
from sakura.types import Message, Sampling

MAX_CHOICES = 16
MAX_LOGPROBS = 20
MAX_BEAMS = 8
MAX_MESSAGES = 10_000
_INT32 = 2**31 - 1
_BEAM_TOKENS = 512
"""The limit where a request sets none, because vLLM's search always runs to it."""
_NOT_WITH_BEAMS = ("frequency_penalty", "presence_penalty", "stop", "stop_token_ids", "logprobs", "prompt_logprobs")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _at_most(items: int) -> Any:
    """A list is judged up to its first fault only, as wording a million of them would take seconds."""
    return Field(max_length=items, fail_fast=True)


_Stops = Annotated[list[Annotated[str, Field(max_length=256)]], _at_most(64)]
_Prompt = Annotated[str, Field(min_length=1)]
_Prompts = Annotated[list[_Prompt], Field(min_length=1), _at_most(MAX_CHOICES)]


class TuningFields(BaseModel):
    """The options that make sense where the server builds the prompt too."""

    model_config = ConfigDict(allow_inf_nan=False)

    temperature: float | None = Field(None, ge=0, le=100)
    top_p: float | None = Field(None, ge=0, le=1)
    top_k: int | None = Field(None, ge=-1, le=_INT32)
    min_p: float | None = Field(None, ge=0, le=1)
    frequency_penalty: float | None = Field(None, ge=-2, le=2)
    presence_penalty: float | None = Field(None, ge=-2, le=2)
    repetition_penalty: float | None = Field(None, ge=0.01, le=100)
    seed: int | None = Field(None, ge=-1, lt=2**63 - MAX_CHOICES, description="-1 is a random seed.")
    guard: bool | None = Field(None, description="Whether to check and mend a translation. Default: the server's.")
    model: str | None = Field(
        None, description="A LoRA adapter's name chooses it. With any other name, the loaded model answers."
    )

    def sampling(self, recommended: Sampling, end_markers: Collection[str] = ()) -> Sampling:
        return replace(recommended, **{name: value for name, value in self._given().items() if value is not None})

    def _given(self) -> dict[str, Any]:
        return {
            "temperature": 0.0 if self.top_p == 0 else self.temperature,
            "top_p": self.top_p or None,
            "top_k": self.top_k and max(self.top_k, 0),
            "min_p": self.min_p,
            "frequency_penalty": self.frequency_penalty,
            "presence_penalty": self.presence_penalty,
            "repetition_penalty": self.repetition_penalty,
            "seed": None if self.seed == -1 else self.seed,
        }


class SamplingFields(TuningFields):
    """Any other field is passed to an engine that has it, and refused by name by one that does not."""

    model_config = ConfigDict(extra="allow")

    repeat_penalty: float | None = Field(None, ge=0.01, le=100, description="llama.cpp's name for repetition_penalty.")
    do_sample: bool | None = Field(None, description="False is the same as temperature 0.")
    stop: Annotated[_Stops | None, BeforeValidator(_listed, str | _Stops | None)] = None
    stop_token_ids: Annotated[list[Annotated[int, Field(ge=0, le=_INT32)]], _at_most(64)] | None = None
    max_tokens: int | None = Field(None, ge=-1, le=_INT32, description="Cut to what the context has room for.")
    max_completion_tokens: int | None = Field(None, ge=1, le=_INT32, description="OpenAI's newer name for max_tokens.")
    max_new_tokens: int | None = Field(None, ge=1, le=_INT32, description="SakuraLLM's name for max_tokens.")
    n_predict: int | None = Field(None, ge=-1, le=_INT32, description="llama.cpp's name for max_tokens.")
    ignore_eos: bool | None = None
    skip_special_tokens: bool | None = None
    spaces_between_special_tokens: bool | None = Field(None, description="For those that are not skipped.")
    num_beams: int | None = Field(None, ge=1, le=MAX_BEAMS, description="Above 1, beam search replaces sampling.")
    use_beam_search: bool | None = Field(None, description="vLLM's way: the beams are best_of, or else n.")
    length_penalty: float | None = Field(None, ge=-2, le=10, description="For beam search.")
    early_stopping: bool | None = Field(None, description="For beam search.")

    @model_validator(mode="after")
    def _check_max_tokens(self) -> Self:
        if 0 in (self.max_tokens, self.n_predict):
            raise ValueError(msg("max_tokens must be at least 1, or -1 for no limit"))
        return self

    def sampling(self, recommended: Sampling, end_markers: Collection[str] = ()) -> Sampling:
        if self.beams == 1:
            sampling = super().sampling(recommended)
            if sampling.length_penalty != 1 or sampling.early_stopping:
                name = "early_stopping" if sampling.early_stopping else "length_penalty"
                raise Unsupported(
                    msg("{name} is for beam search. Set num_beams above 1, or leave it out.", name=name), name
                )
            return sampling
        name = "do_sample" if self.temperature is None else "temperature"
        if self.do_sample is not False and getattr(self, name):
            raise Unsupported(
                msg("Beam search does not sample, so it cannot honour {name}. Set temperature to 0.", name=name), name
            )
        if -1 in (self.max_tokens, self.n_predict):
            raise Unsupported(msg("Beam search needs a limit. Set max_tokens above 0, or leave it out."), "max_tokens")
        neutral = Sampling(max_tokens=_BEAM_TOKENS)
        sampling = super().sampling(neutral)
        sampling = replace(sampling, stop=tuple(stop for stop in sampling.stop if stop not in end_markers))
        for name in _NOT_WITH_BEAMS:
            if getattr(sampling, name) != getattr(neutral, name):
                raise Unsupported(msg("Beam search cannot honour {name}. Leave one of them out.", name=name), name)
        return sampling

    @property
    def beams(self) -> int:
        return self.num_beams or 1

    def _given(self) -> dict[str, Any]:
        limits = (self.max_tokens, self.max_completion_tokens, self.max_new_tokens, self.n_predict)
        given, shown = super()._given(), self.skip_special_tokens is False
        return given | {
            "temperature": 0.0 if self.do_sample is False or self.use_beam_search else given["temperature"],
            "repetition_penalty": self.repetition_penalty or self.repeat_penalty,
            "stop": tuple(filter(None, self.stop or ())),
            "stop_token_ids": tuple(self.stop_token_ids or ()),
            "max_tokens": min((limit for limit in limits if limit and limit > 0), default=None),
            "ignore_eos": self.ignore_eos,
            "logprobs": self._top_logprobs(),
            "skip_special_tokens": self.skip_special_tokens,
            "spaces_between_special_tokens": self.spaces_between_special_tokens if shown else None,
            "num_beams": self.beams,
            "length_penalty": self.length_penalty,
            "early_stopping": self.early_stopping,
            "extra": passed_on(self.model_extra or {}),
        }

    def _top_logprobs(self) -> int | None:
        return None


class StreamOptions(BaseModel):
    """Clients send other options to every server, so those are ignored."""

    include_usage: bool | None = None


class OpenAiFields(SamplingFields):
    n: int | None = Field(None, ge=1, le=MAX_CHOICES)
    best_of: int | None = Field(None, ge=1, le=MAX_CHOICES, description="Generate this many, and return the best n.")
    prompt_logprobs: int | None = Field(None, ge=0, le=MAX_LOGPROBS)
    stream: bool | None = None
    stream_options: StreamOptions | None = None

    @model_validator(mode="after")
    def _check_candidates(self) -> Self:
        n, best_of = self.n or 1, self.best_of or 1
        if self.beams > MAX_BEAMS:
            raise ValueError(msg("use_beam_search takes at most {most} beams, so lower best_of or n", most=MAX_BEAMS))
        if self.beams > 1 and (n > self.beams or best_of not in (1, self.beams)):
            raise ValueError(msg("with beam search, n must be at most num_beams, and best_of equal to it"))
        if 1 < best_of < n:
            raise ValueError(msg("best_of must be at least n"))
        if self.stream and (n > 1 if self.beams > 1 else best_of > n):
            raise ValueError(msg("replies that are ranked, by best_of or by beam search with n, cannot be streamed"))
        if self.stream and self.prompt_logprobs is not None:
            raise ValueError(msg("prompt_logprobs cannot be streamed, so leave out one of the two"))
        return self

    @property
    def beams(self) -> int:
        implied = (self.best_of or self.n or 1) if self.use_beam_search else 1
        return self.num_beams if self.num_beams and self.num_beams > 1 else implied

    def _given(self) -> dict[str, Any]:
        return super()._given() | {"prompt_logprobs": self.prompt_logprobs}


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


def _parts(value: Any) -> Any:
    return [{"type": "text", "text": value}] if isinstance(value, str) else value


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[list[TextPart], _at_most(MAX_MESSAGES), BeforeValidator(_parts, str | list[TextPart])]
    name: object = Field(None, description="A label. The models' prompts have no place for it.")

    @model_validator(mode="before")
    @classmethod
    def _refuse_tools(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.keys() - {"role", "content"}:
            passed_on(fields)
        return fields

    def turn(self) -> Message:
        role = "system" if self.role == "developer" else self.role
        return Message(role, "".join(part.text for part in self.content))


class ChatRequest(OpenAiFields):
    messages: Annotated[list[ChatMessage], Field(min_length=1), _at_most(MAX_MESSAGES)] | None = None
    prompt: str | None = Field(None, min_length=1, description="A rendered prompt, in place of messages.")
    logprobs: bool | None = None
    top_logprobs: int | None = Field(None, ge=0, le=MAX_LOGPROBS)

    @model_validator(mode="after")
    def _check_input(self) -> Self:
        if (self.messages is None) == (self.prompt is None):
            raise ValueError(msg("it needs either `messages` or `prompt`"))
        if self.messages and self.messages[-1].role != "user":
            raise ValueError(
                msg("the last message must be the user's, but its role is {role}", role=self.messages[-1].role)
            )
        return self

    def _top_logprobs(self) -> int | None:
        return (self.top_logprobs or 0) if self.logprobs or self.top_logprobs else None


class CompletionRequest(OpenAiFields):
    prompt: Annotated[_Prompts, BeforeValidator(_listed, _Prompt | _Prompts)]
    logprobs: int | None = Field(None, ge=0, le=MAX_LOGPROBS)

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        if len(self.prompt) * max(self.n or 1, self.best_of or 1, self.beams) > MAX_CHOICES:
            raise ValueError(msg("prompts times n, best_of or num_beams must be at most {most}", most=MAX_CHOICES))
        return self

    def _top_logprobs(self) -> int | None:
        return self.logprobs


class GenerateRequest(SamplingFields):
    prompt: str = Field(min_length=1)


class LlamaRequest(GenerateRequest):
    stream: bool | None = None
