"""Our types to and from the JSON of Ollama's /api/generate."""

import json
from collections.abc import Collection
from typing import Any

from sakura.errors import BadRequest, Busy, EngineDown, GenerationFailed, SakuraError, TooLong
from sakura.i18n import msg, sentences
from sakura.infers.base import STANDARD_OPTIONS
from sakura.types import Chunk, Finish, Logprob, Sampling

OPTIONS = STANDARD_OPTIONS - {"stop_token_ids", "ignore_eos"}

_RANDOM_SEED = 2**32 - 1


def options(sampling: Sampling, end_markers: Collection[str]) -> dict[str, Any]:
    """Every value is sent, so that none of the tag's own parameters applies."""
    return {
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "top_k": sampling.top_k,
        "min_p": sampling.min_p,
        "frequency_penalty": sampling.frequency_penalty,
        "presence_penalty": sampling.presence_penalty,
        "repeat_penalty": sampling.repetition_penalty,
        "seed": -1 if sampling.seed is None else sampling.seed % _RANDOM_SEED,
        "stop": [*sampling.stop, *end_markers],
        "num_predict": sampling.max_tokens or -1,
    }


class ReplyReader:
    """Turns a reply's lines of JSON, in pieces of any size, into chunks."""

    def __init__(self, context: int) -> None:
        self._context = context
        self._rest = b""
        self._tokens = 0
        self._done: dict[str, Any] = {}

    def feed(self, data: bytes) -> Chunk:
        *lines, self._rest = (self._rest + data).split(b"\n")
        try:
            return Chunk.join([self._event(line) for line in lines if line.strip()])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise GenerationFailed(msg("Ollama sent a line that is not understood: {cause}", cause=error)) from None

    def last(self) -> Chunk:
        """Ollama ends a reply that repeats one token 30 times, with no last event. That is a reply cut short."""
        if not self._done and not self._tokens:
            raise GenerationFailed(msg("Ollama ended the stream with no reply. See its log."))
        finish: Finish = "stop" if self._done.get("done_reason") == "stop" else "length"
        uncounted = max(self._done.get("eval_count", 0) - self._tokens, 0)
        return Chunk("", uncounted, finish, self._done.get("prompt_eval_count", 0))

    def refusal(self, status: int, body: bytes) -> SakuraError:
        try:
            words = str(json.loads(body)["error"])[:500]
        except (ValueError, LookupError, TypeError):
            words = body.decode(errors="replace")[:500]
        too_long = "context length" in words  # untranslated: Ollama's own words
        if too_long:
            cause = msg("The prompt is longer than the model's context of {context} tokens.", context=self._context)
            fix = msg("Send less text at a time, or start the server with a larger --max_model_len.").on_page(
                msg("Split the text into shorter lines.")
            )
            return TooLong(sentences(cause, fix))
        if status == 400:
            return BadRequest(msg("Ollama refused the request: {words}", words=words))
        if status == 429 or (status == 503 and "busy" in words):
            return Busy(msg("Ollama is busy ({status}): {words}", status=status, words=words))
        # Its runner is a process of its own, which it starts again for the next request.
        if status != 500 or "runner" in words or "EOF" in words:
            return EngineDown(msg("Ollama cannot answer now ({status}): {words}", status=status, words=words))
        return GenerationFailed(msg("Ollama failed the request: {words}", words=words))

    def _event(self, line: bytes) -> Chunk:
        event = json.loads(line)
        if "error" in event:
            raise self.refusal(500, line)
        if event.get("done"):
            self._done = event
        logprobs = tuple(
            Logprob(
                entry["token"],
                entry["logprob"],
                tuple((other["token"], other["logprob"]) for other in entry.get("top_logprobs", ())),
            )
            for entry in event.get("logprobs") or ()
        )
        text = event.get("response", "")
        tokens = len(logprobs) or int(bool(text))
        self._tokens += tokens
        return Chunk(text, tokens, logprobs=logprobs)
