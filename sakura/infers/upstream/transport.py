"""Carry a streamed reply from another server to the request's thread."""

import time
from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from contextlib import suppress
from typing import Any, Protocol

import httpx
from werkzeug.http import parse_date

from sakura.errors import Busy, EngineDown, SakuraError
from sakura.i18n import Text
from sakura.infers.loop import LoopThread
from sakura.infers.messages import STOPPED_MIDWAY
from sakura.infers.upstream.discovery import Endpoint
from sakura.infers.upstream.loopback import Exchange, LoopbackClient
from sakura.types import Chunk
from sakura.utils.network import is_loopback, words_of

# A new connection for each request: reusing one races with the server closing it, and httpx's pool slows with its size.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=0)
_LONGEST_RETRY_AFTER = 3600.0


class Reader(Protocol):
    """Knows one server's dialect, and reads one reply."""

    def feed(self, data: bytes) -> Chunk: ...

    def last(self) -> Chunk: ...

    def refusal(self, status: int, body: bytes) -> SakuraError: ...


class Transport:
    """`lost` makes the error for a server that cannot be reached, from the reason."""

    def __init__(self, endpoint: Endpoint, lost: Callable[[Text], EngineDown]) -> None:
        self.client = endpoint.client(limits=_LIMITS)
        """For short questions."""
        self._lost = lost
        self._closed = False
        url = self.client.base_url
        self._loopback = LoopbackClient(endpoint) if url.scheme == "http" and is_loopback(url.host) else None
        if self._loopback is None:
            # Only on an event loop can httpx cancel a request that has no answer yet.
            self._streams = httpx.AsyncClient(**endpoint.client_options(), limits=_LIMITS)
            self._streams.timeout = httpx.Timeout(10, read=None)
            self._loop = LoopThread("upstream")

    def stream(self, path: str, body: Mapping[str, Any], reader: Reader) -> Generator[Chunk, None, None]:
        if self._loopback is None:
            return self._loop.stream(self._from_afar(path, body, reader))
        return self._from_nearby(self._loopback.post(path, body), reader)

    def ask(self, path: str, body: Mapping[str, Any]) -> tuple[int, bytes]:
        """The status and body of a quick POST, or `EngineDown`."""
        try:
            if self._loopback is None:
                response = self.client.post(path, json=body)
                return response.status_code, response.content
            exchange = self._loopback.post(path, body)
            content = exchange.whole()
            return exchange.status, content
        except (OSError, httpx.HTTPError, RuntimeError) as error:  # The last is from a client that was just closed.
            raise EngineDown(words_of(error)) from error

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self._loopback is None:
            self._loop.end_streams()
            self._loop.run(self._streams.aclose())
            self._loop.close()
        self.client.close()

    def _from_nearby(self, exchange: Exchange, reader: Reader) -> Generator[Chunk, None, None]:
        refused = b""
        pieces = exchange.pieces()
        try:
            for data in pieces:
                if self._closed:
                    raise EngineDown(STOPPED_MIDWAY)
                if exchange.status == 200:
                    yield reader.feed(data)
                else:
                    refused += data
                    yield Chunk()
        except OSError as error:
            raise self._lost(words_of(error)) from error
        finally:
            pieces.close()
        if exchange.status != 200:
            raise _refusal(reader, exchange.status, refused, exchange.retry_after)
        yield reader.last()

    async def _from_afar(self, path: str, body: Mapping[str, Any], reader: Reader) -> AsyncGenerator[Chunk, None]:
        try:
            async with self._streams.stream("POST", path, json=body) as response:
                if response.status_code != 200:
                    refused = await response.aread()
                    raise _refusal(reader, response.status_code, refused, response.headers.get("Retry-After"))
                async for data in response.aiter_bytes():
                    if not (chunk := reader.feed(data)).idle:
                        yield chunk
        except httpx.HTTPError as error:
            raise self._lost(words_of(error)) from error
        yield reader.last()


def _refusal(reader: Reader, status: int, body: bytes, retry_after: str | None) -> SakuraError:
    """`Retry-After` is a number of seconds or a date."""
    error = reader.refusal(status, body)
    if isinstance(error, Busy) and retry_after:
        with suppress(ValueError):
            seconds = date.timestamp() - time.time() if (date := parse_date(retry_after)) else float(retry_after)
            if seconds >= 0:
                error.retry_after = min(seconds, _LONGEST_RETRY_AFTER)
    return error
