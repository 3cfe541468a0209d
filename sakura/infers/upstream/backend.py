"""The upstream backend."""

import json
from collections.abc import Generator
from dataclasses import replace
from typing import Any

import httpx

from sakura.errors import EngineDown, SetupError
from sakura.i18n import Text, msg
from sakura.infers.base import SPECIAL_TOKEN_OPTIONS, STANDARD_OPTIONS
from sakura.infers.upstream import wire
from sakura.infers.upstream.discovery import Endpoint, count_slots, listed_model
from sakura.infers.upstream.transport import Transport
from sakura.models.identity import Model
from sakura.types import Chunk, Sampling
from sakura.utils.network import words_of

_USUAL_ROOM = 1024
"""Tokens for a reply where the context is unknown. A translation is no longer than its prompt, if that is more."""


class UpstreamBackend:
    """An OpenAI-style server, in llama-server's dialect or in vLLM's."""

    slots: int
    context: int | None

    def __init__(self, endpoint: Endpoint, model: Model) -> None:
        self._endpoint = endpoint
        self._end_markers = model.profile.chat.end_markers
        self._transport = Transport(endpoint, self._lost)
        self._was_away = False
        try:
            entry = listed_model(self._transport.client, endpoint)
            self._name: str = entry["id"]
            self._learn(entry)
        except BaseException:
            self._transport.close()
            raise

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        if sampling.max_tokens is None:  # To OpenAI's API and to vLLM, no limit is a limit of 16.
            sampling = replace(sampling, max_tokens=self._estimate_room(prompt))
        body = wire.request_body(prompt, sampling, self._end_markers, self._end_ids, self._llama)
        reader = wire.ReplyReader(sampling.logprobs)
        return self._transport.stream("/v1/completions", {"model": self._name, **body}, reader)

    def count_tokens(self, prompt: str) -> int | None:
        tokens = self._tokenize(prompt, special=True)
        return None if tokens is None else len(tokens)

    def check(self) -> None:
        returning, self._was_away = self._was_away, True
        try:
            if (status := self._transport.client.get("/health").status_code) >= 500:
                raise EngineDown(
                    msg("The upstream server at {url} is not ready ({status}).", url=self._endpoint.url, status=status)
                )
        except httpx.ReadTimeout:
            pass  # It took the connection, so it is busy and not gone.
        except httpx.HTTPError as error:
            raise self._lost(words_of(error)) from error
        if returning:
            self._recognise()
        self._was_away = False

    def close(self) -> None:
        self._transport.close()

    def _estimate_room(self, prompt: str) -> int:
        """Too little is safer than too much, which such servers refuse. A token is seldom less than two bytes."""
        if self.context is None:
            return max(len(prompt), _USUAL_ROOM)
        return max(self.context - len(prompt.encode()) // 2 - 8, self.context // 8, 1)

    def _learn(self, entry: dict[str, Any]) -> None:
        self._llama = entry.get("owned_by") == "llamacpp"
        self._can_tokenize = True
        self.slots = count_slots(self._transport.client)
        self.context = entry.get("max_model_len") or (entry.get("meta") or {}).get("n_ctx")
        self.options = wire.LLAMA_OPTIONS if self._llama else STANDARD_OPTIONS
        if entry.get("owned_by") == "vllm":
            self.options |= SPECIAL_TOKEN_OPTIONS
        # vLLM leaves special tokens out of the text that it searches for stop strings.
        marker_tokens = [] if self._llama else [self._tokenize(marker, special=False) for marker in self._end_markers]
        self._end_ids = [tokens[0] for tokens in marker_tokens if tokens and len(tokens) == 1]

    def _recognise(self) -> None:
        """A server that was started again may have other slots, or another model, which our prompts would not suit."""
        try:
            entry = listed_model(self._transport.client, self._endpoint)
        except SetupError as error:
            raise EngineDown(error.message) from error
        if entry["id"] != self._name:
            raise EngineDown(
                msg(
                    "The upstream server at {url} now serves {served}, not {name}. "
                    "Start this server again to use that model.",
                    url=self._endpoint.url,
                    served=entry["id"],
                    name=self._name,
                )
            )
        self._learn(entry)

    def _tokenize(self, text: str, special: bool) -> list[int] | None:
        if not self._can_tokenize:
            return None
        if self._llama:
            body = {"content": text, "add_special": special}
        else:
            body = {"model": self._name, "prompt": text, "add_special_tokens": special}
        try:
            status, content = self._transport.ask("/tokenize", body)
            self._can_tokenize = status not in (404, 405)
            return list(json.loads(content)["tokens"])
        except (EngineDown, ValueError, LookupError, TypeError):
            return None  # The request itself will then get the server's own refusal.

    def _lost(self, why: Text) -> EngineDown:
        return EngineDown(msg("Lost the upstream server at {url} ({cause}).", url=self._endpoint.url, cause=why))
