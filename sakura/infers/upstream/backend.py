"""The upstream backend."""

from collections.abc import AsyncGenerator, Generator
from typing import Any

import httpx

from sakura.errors import EngineDown
from sakura.infers.base import STANDARD_OPTIONS
from sakura.infers.loop import LoopThread
from sakura.infers.upstream import wire
from sakura.infers.upstream.discovery import Endpoint, count_slots, listed_model
from sakura.models.identity import Model
from sakura.types import Chunk, Sampling

# A new connection for each request: reusing one races with the server closing it, and httpx's pool slows with its size.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=0)


class UpstreamBackend:
    """Streams on an event loop, because only there can a request that has no answer yet be cancelled at once."""

    def __init__(self, endpoint: Endpoint, model: Model) -> None:
        self._url = endpoint.url
        self._client = httpx.Client(**endpoint.client_options(), limits=_LIMITS)
        entry = listed_model(self._client, endpoint)
        self._name = entry["id"]
        self._llama = entry.get("owned_by") == "llamacpp"
        self._can_tokenize = True
        self.slots = count_slots(self._client)
        self.context: int | None = entry.get("max_model_len") or (entry.get("meta") or {}).get("n_ctx")
        self.options = wire.LLAMA_OPTIONS if self._llama else STANDARD_OPTIONS
        self._end_markers = model.profile.chat.end_markers
        # vLLM leaves special tokens out of the text that it searches for stop strings.
        marker_tokens = [] if self._llama else [self._tokenize(marker, special=False) for marker in self._end_markers]
        self._end_ids = [tokens[0] for tokens in marker_tokens if tokens and len(tokens) == 1]
        self._streams = httpx.AsyncClient(**endpoint.client_options(), limits=_LIMITS)
        self._streams.timeout = httpx.Timeout(10, read=None)
        self._loop = LoopThread("upstream")

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        body = wire.request_body(prompt, sampling, self._end_markers, self._end_ids, self._llama)
        return self._loop.stream(self._generate({"model": self._name, **body}, wire.ReplyReader(sampling.logprobs)))

    def count_tokens(self, prompt: str) -> int | None:
        tokens = self._tokenize(prompt, special=True)
        return None if tokens is None else len(tokens)

    def check(self) -> None:
        try:
            status = self._client.get("/health").status_code
        except httpx.ReadTimeout:
            return  # It took the connection, so it is busy and not gone.
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        if status >= 500:
            raise EngineDown(f"The upstream server at {self._url} is not ready ({status}).")

    def close(self) -> None:
        self._loop.end_streams()
        self._loop.run(self._streams.aclose())
        self._loop.close()
        self._client.close()

    async def _generate(self, body: dict[str, Any], reader: wire.ReplyReader) -> AsyncGenerator[Chunk, None]:
        try:
            async with self._streams.stream("POST", "/v1/completions", json=body) as response:
                if response.status_code != 200:
                    raise wire.refusal(response.status_code, await response.aread())
                async for data in response.aiter_bytes():
                    if not (chunk := reader.feed(data)).idle:
                        yield chunk
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        yield reader.last()

    def _tokenize(self, text: str, special: bool) -> list[int] | None:
        if not self._can_tokenize:
            return None
        if self._llama:
            body = {"content": text, "add_special": special}
        else:
            body = {"model": self._name, "prompt": text, "add_special_tokens": special}
        try:
            response = self._client.post("/tokenize", json=body)
            self._can_tokenize = response.status_code not in (404, 405)
            return list(response.raise_for_status().json()["tokens"])
        except (httpx.HTTPError, ValueError, LookupError, TypeError):
            return None  # The request itself will then get the server's own refusal.

    def _unreachable(self, error: httpx.HTTPError) -> EngineDown:
        return EngineDown(
            f"Lost the upstream server at {self._url} ({str(error) or type(error).__name__}). Is it running?"
        )
