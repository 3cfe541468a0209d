"""The request types of the routes that generate text. A field that is null or left out takes the model's value."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sakura.api.foreign_fields import matters
from sakura.types import Message, Sampling

MAX_CHOICES = 16
MAX_LOGPROBS = 20
_INT32 = 2**31 - 1


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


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

    def sampling(self, recommended: Sampling) -> Sampling:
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
    stop: Annotated[
        list[Annotated[str, Field(max_length=256)]] | None, BeforeValidator(_listed, str | list[str] | None)
    ] = Field(None, max_length=64)
    stop_token_ids: list[Annotated[int, Field(ge=0, le=_INT32)]] | None = Field(None, max_length=64)
    max_tokens: int | None = Field(None, ge=-1, le=_INT32, description="Cut to what the context has room for.")
    max_completion_tokens: int | None = Field(None, ge=1, le=_INT32, description="OpenAI's newer name for max_tokens.")
    max_new_tokens: int | None = Field(None, ge=1, le=_INT32, description="SakuraLLM's name for max_tokens.")
    n_predict: int | None = Field(None, ge=-1, le=_INT32, description="llama.cpp's name for max_tokens.")
    ignore_eos: bool | None = None

    @model_validator(mode="after")
    def _check_max_tokens(self) -> Self:
        if 0 in (self.max_tokens, self.n_predict):
            raise ValueError("max_tokens must be at least 1, or -1 for no limit")
        return self

    def _given(self) -> dict[str, Any]:
        limits = (self.max_tokens, self.max_completion_tokens, self.max_new_tokens, self.n_predict)
        given = super()._given()
        return given | {
            "temperature": 0.0 if self.do_sample is False else given["temperature"],
            "repetition_penalty": self.repetition_penalty or self.repeat_penalty,
            "stop": tuple(filter(None, self.stop or ())),
            "stop_token_ids": tuple(self.stop_token_ids or ()),
            "max_tokens": min((limit for limit in limits if limit and limit > 0), default=None),
            "ignore_eos": self.ignore_eos,
            "logprobs": self._top_logprobs(),
            "extra": {name: value for name, value in (self.model_extra or {}).items() if matters(name, value)},
        }

    def _top_logprobs(self) -> int | None:
        return None


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class OpenAiFields(SamplingFields):
    model: str | None = Field(None, description="Any name will do: the loaded model answers.")
    n: int | None = Field(None, ge=1, le=MAX_CHOICES)
    stream: bool | None = None
    stream_options: StreamOptions | None = None


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


def _parts(value: Any) -> Any:
    return [{"type": "text", "text": value}] if isinstance(value, str) else value


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[list[TextPart], BeforeValidator(_parts, str | list[TextPart])]

    def turn(self) -> Message:
        role = "system" if self.role == "developer" else self.role
        return Message(role, "".join(part.text for part in self.content))


class ChatRequest(OpenAiFields):
    messages: list[ChatMessage] | None = Field(None, min_length=1)
    prompt: str | None = Field(None, min_length=1, description="A rendered prompt, in place of messages.")
    logprobs: bool | None = None
    top_logprobs: int | None = Field(None, ge=0, le=MAX_LOGPROBS)

    @model_validator(mode="after")
    def _check_input(self) -> Self:
        if (self.messages is None) == (self.prompt is None):
            raise ValueError("it needs either `messages` or `prompt`")
        if self.messages and self.messages[-1].role != "user":
            raise ValueError(f"the last message must be the user's, but its role is {self.messages[-1].role}")
        return self

    def _top_logprobs(self) -> int | None:
        return (self.top_logprobs or 0) if self.logprobs or self.top_logprobs else None


class CompletionRequest(OpenAiFields):
    prompt: Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(_listed, str | list[str])] = Field(
        min_length=1
    )
    logprobs: int | None = Field(None, ge=0, le=MAX_LOGPROBS)

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        if len(self.prompt) * (self.n or 1) > MAX_CHOICES:
            raise ValueError(f"prompts times n must be at most {MAX_CHOICES}")
        return self

    def _top_logprobs(self) -> int | None:
        return self.logprobs


class GenerateRequest(SamplingFields):
    prompt: str = Field(min_length=1)


class LlamaRequest(GenerateRequest):
    model: str | None = Field(None, description="Any name will do: the loaded model answers.")
    stream: bool | None = None
