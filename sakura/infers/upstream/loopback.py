"""Just enough HTTP/1.1 to stream from a server on this machine.

Such a server shares our cores, so what we spend on a token is taken from it. Reading the socket on the request's
own thread costs a fraction of httpx on an event loop; and neither httpx nor http.client can go on after a timeout.
"""

import json
import re
import socket
import time
from base64 import b64encode
from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any

import httpx

from sakura.i18n import msg
from sakura.infers.base import TICK
from sakura.infers.upstream.discovery import Endpoint

_PATIENCE = 10.0
"""Seconds for a connection, and for a whole reply that is not streamed."""
_STATUS = re.compile(rb"HTTP/1\.\d (\d{3})")
_CHUNKED = re.compile(rb"\ntransfer-encoding: *chunked", re.IGNORECASE)
_RETRY_AFTER = re.compile(rb"\nretry-after:([^\r]*)", re.IGNORECASE)
_LENGTH = re.compile(rb"\ncontent-length: *(\d+)", re.IGNORECASE)


class LoopbackClient:
    def __init__(self, endpoint: Endpoint) -> None:
        url = httpx.URL(endpoint.url)
        self.address = (url.host, url.port or 80)
        self._prefix = url.raw_path.decode().rstrip("/")
        self._headers = f"Host: {url.netloc.decode()}\r\nContent-Type: application/json\r\nConnection: close\r\n"
        if endpoint.login:
            self._headers += f"Authorization: Basic {b64encode(':'.join(endpoint.login).encode()).decode()}\r\n"
        elif endpoint.key:
            self._headers += f"Authorization: Bearer {endpoint.key}\r\n"

    def post(self, path: str, body: Mapping[str, Any]) -> "Exchange":
        content = json.dumps(body)
        head = f"POST {self._prefix}{path} HTTP/1.1\r\n{self._headers}Content-Length: {len(content)}\r\n\r\n"
        return Exchange(self, (head + content).encode())


class Exchange:
    """One request on a connection of its own. Failures are `OSError`."""

    def __init__(self, client: LoopbackClient, request: bytes) -> None:
        self.status = 0
        """Set before the first piece of the body, as `retry_after` is."""
        self.retry_after: str | None = None
        self._client, self._request = client, request
        self._unread = b""
        self._chunked = self._done = False
        self._left: int | None = None

    def pieces(self) -> Generator[bytes, None, None]:
        """The body as it arrives, with an empty piece for each `TICK` of silence. Closing this hangs up."""
        with (yield from self._connect()) as connection:
            unsent = memoryview(self._request)
            # recv() allocates its whole limit and then shrinks that, which a token at a time fragments the heap.
            buffer = memoryview(bytearray(8192))
            while not self._done:
                try:
                    while unsent:
                        unsent = unsent[connection.send(unsent) :]
                    data = bytes(buffer[: connection.recv_into(buffer)])
                except TimeoutError:
                    yield b""
                    continue
                if not data:
                    if self.status and not self._chunked and self._left is None:
                        return
                    raise ConnectionError(msg("it closed the connection"))
                if piece := self._body_of(data):
                    yield piece

    def whole(self) -> bytes:
        deadline, body = time.monotonic() + _PATIENCE, b""
        with closing(self.pieces()) as pieces:
            for piece in pieces:
                body += piece
                if time.monotonic() > deadline:
                    raise TimeoutError(msg("it did not answer"))
        return body

    def _connect(self) -> Generator[bytes, None, socket.socket]:
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                connection = socket.create_connection(self._client.address, TICK)
            except TimeoutError:
                if time.monotonic() > deadline:
                    raise
                yield b""
            else:
                self._client.address = connection.getpeername()[:2]  # `localhost` is two addresses, one of them slow.
                return connection

    def _body_of(self, data: bytes) -> bytes:
        data = self._unread + data
        if not self.status:
            head, complete, rest = data.partition(b"\r\n\r\n")
            if not complete:
                self._unread = data
                return b""
            if not (status := _STATUS.match(head)):
                raise ConnectionError(msg("its answer is not HTTP"))
            self.status, self._chunked = int(status[1]), bool(_CHUNKED.search(head))
            self.retry_after = header[1].decode("latin-1") if (header := _RETRY_AFTER.search(head)) else None
            self._left = int(length[1]) if (length := _LENGTH.search(head)) else None
            self._unread, data = b"", rest
        if self._chunked:
            return self._unchunk(data)
        if self._left is not None:
            self._left -= len(data)
            self._done = self._left <= 0
        return data

    def _unchunk(self, data: bytes) -> bytes:
        parts, at = [], 0
        while (line_end := data.find(b"\r\n", at)) >= 0:
            try:
                size = abs(int(data[at:line_end].partition(b";")[0], 16))
            except ValueError:
                raise ConnectionError(msg("its answer is garbled")) from None
            self._done, end = size == 0, line_end + 2 + size
            if self._done or end + 2 > len(data):
                break
            parts.append(data[line_end + 2 : end])
            at = end + 2
        self._unread = data[at:]
        return b"".join(parts)
