"""Our types to and from the JSON of an OpenAI-style /v1/completions."""

import json
from collections.abc import Collection
from typing import Any

from sakura.errors import BadRequest, Busy, EngineDown, GenerationFailed, SakuraError, TooLong
from sakura.i18n import msg, sentences
from sakura.infers.base import STANDARD_OPTIONS
from sakura.types import Chunk, Finish, Logprob, Sampling

LLAMA_OPTIONS = STANDARD_OPTIONS - {"stop_token_ids"} | {
    *("dry_allowed_length", "dry_base", "dry_multiplier", "dry_penalty_last_n", "dry_sequence_breakers"),
    *("dynatemp_exponent", "dynatemp_range", "mirostat", "mirostat_eta", "mirostat_tau"),
    *("xtc_probability", "xtc_threshold", "top_n_sigma", "typical_p", "min_keep", "samplers", "repeat_last_n"),
    *("cache_prompt", "grammar", "json_schema", "logit_bias", "n_keep"),
}
"""llama-server has samplers of its own, and would ignore `stop_token_ids` without a word."""

SET_KEY = msg("Set --upstream_key.").on_page(msg("Start Sakura again with that server's key."))

_LLAMA_RANDOM_SEED = 2**32 - 1


def request_body(
    prompt: str, sampling: Sampling, end_markers: Collection[str], end_ids: Collection[int], llama: bool
) -> dict[str, Any]:
    """Every value is sent, so that none of the server's own defaults applies."""
    if sampling.ignore_eos:
        end_markers, end_ids = (), ()
    body: dict[str, Any] = {
        "prompt": prompt,
        "stream": True,
        "stream_options": {"include_usage": True},
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "top_k": sampling.top_k or (0 if llama else -1),
        "min_p": sampling.min_p,
        "frequency_penalty": sampling.frequency_penalty,
        "presence_penalty": sampling.presence_penalty,
        "repeat_penalty" if llama else "repetition_penalty": sampling.repetition_penalty,
        "stop": [*sampling.stop, *end_markers],
        "max_tokens": sampling.max_tokens,
        "ignore_eos": sampling.ignore_eos,
        **sampling.extra,
    }
    if sampling.stop_token_ids or end_ids:
        body["stop_token_ids"] = [*sampling.stop_token_ids, *end_ids]
    if not sampling.skip_special_tokens:
        body |= {"skip_special_tokens": False, "spaces_between_special_tokens": sampling.spaces_between_special_tokens}
    if sampling.seed is not None:
        body["seed"] = sampling.seed % _LLAMA_RANDOM_SEED if llama else sampling.seed
    if sampling.logprobs is not None:
        body["logprobs"] = max(sampling.logprobs, int(llama))  # To llama-server, 0 is none at all.
    return body


class ReplyReader:
    """Turns a reply's server-sent events, in pieces of any size, into chunks."""

    def __init__(self, top_logprobs: int | None) -> None:
        self._top = top_logprobs
        self._rest = b""
        self._tokens = 0
        self._usage: dict[str, int] = {}
        self._finish: Finish | None = None

    def feed(self, data: bytes) -> Chunk:
        *lines, self._rest = (self._rest + data).split(b"\n")
        chunks = []
        for line in lines:
            field, _, value = line.partition(b":")
            if field == b"error":
                raise refusal(500, value)
            if field == b"data" and value.strip() != b"[DONE]":
                try:
                    chunks.append(self._event(value))
                except (ValueError, LookupError, TypeError, AttributeError) as error:
                    raise GenerationFailed(
                        msg("The upstream server sent an event that is not understood: {cause}", cause=error)
                    ) from None
        return Chunk.join(chunks)

    def last(self) -> Chunk:
        """An event may carry several tokens, so the count is put right from the server's own."""
        if self._finish is None:
            raise EngineDown(msg("The upstream server ended the stream before the reply was complete."))
        uncounted = self._usage.get("completion_tokens", self._tokens) - self._tokens
        return Chunk("", max(uncounted, 0), self._finish, self._usage.get("prompt_tokens", 0))

    def refusal(self, status: int, body: bytes) -> SakuraError:
        return refusal(status, body)

    def _event(self, value: bytes) -> Chunk:
        event = json.loads(value)
        if "error" in event:
            raise refusal(500, value)
        self._usage = event.get("usage") or self._usage
        if not event.get("choices"):
            return Chunk()
        choice = event["choices"][0]
        reason = choice.get("finish_reason")
        if reason in ("abort", "error"):
            raise GenerationFailed(
                msg("The upstream server ended the reply with `{reason}`. See its log.", reason=reason)
            )
        if reason:
            self._finish = "length" if reason == "length" else "stop"
        text = choice.get("text") or ""
        logprobs = _logprobs(choice["logprobs"], self._top) if self._top is not None and choice.get("logprobs") else ()
        tokens = len(logprobs) or int(bool(text))
        self._tokens += tokens
        return Chunk(text, tokens, logprobs=logprobs)


def _logprobs(report: dict[str, Any], top: int) -> tuple[Logprob, ...]:
    if "content" in report:  # llama-server answers in the shape of a chat.
        rows = [
            (entry["token"], entry["logprob"], [(other["token"], other["logprob"]) for other in entry["top_logprobs"]])
            for entry in report["content"]
        ]
    else:
        others = [list((entry or {}).items()) for entry in report["top_logprobs"]]
        rows = list(zip(report["tokens"], report["token_logprobs"], others, strict=True))
    return tuple(
        Logprob(token, logprob, tuple(sorted(others, key=lambda other: -other[1])[:top]))
        for token, logprob, others in rows
    )


def refusal(status: int, body: bytes) -> SakuraError:
    """The server's own words, as the error of ours that means the same."""
    try:
        error = json.loads(body)
        error = error.get("error", error)
        detail: dict[str, Any] = error if isinstance(error, dict) else {"message": error}
    except (ValueError, AttributeError):
        detail = {}
    words = str(detail.get("message") or body.decode(errors="replace"))[:500]
    status = code if isinstance(code := detail.get("code"), int) else status
    if detail.get("type") == "exceed_context_size_error" and "n_ctx" in detail:
        return TooLong.counted(detail["n_prompt_tokens"], detail["n_ctx"])
    if status in (400, 413, 422):
        # untranslated: that server's own words
        too_long = code == TooLong.code or "context" in words or "maximum model length" in words
        return (TooLong if too_long else BadRequest)(
            msg("The upstream server refused the request: {words}", words=words)
        )
    if status == 429:
        return Busy(msg("The upstream server is busy (429): {words}", words=words))
    if status in (401, 403):
        return EngineDown(
            sentences(msg("The upstream server refused our credentials ({status}).", status=status), SET_KEY)
        )
    if status in (404, 502, 503, 504) and code != GenerationFailed.code:
        return EngineDown(msg("The upstream server cannot answer now ({status}): {words}", status=status, words=words))
    return GenerationFailed(msg("The upstream server failed the request: {words}", words=words))
