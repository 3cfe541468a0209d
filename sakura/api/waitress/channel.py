"""A waitress connection that stays cheap when hundreds of streams each write a few bytes at a time."""

import threading
import time
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from typing import Any

from waitress.channel import HTTPChannel

_TURN = threading.Lock()
"""Streams send one at a time, which delays nothing until they come faster than they can be sent.

Then they sleep here, while their tokens gather into fewer events. Otherwise they would all queue for the interpreter
lock, ahead of the engine's thread and of the one that accepts connections, and wake every 5 ms to ask for it.
"""

_OPENING_WRITES = 2
"""The headers and the first event, which wait for no turn."""

_END_OF_BODY = b"0\r\n\r\n"


class StreamingChannel(HTTPChannel):
    _writes = 0

    def service(self) -> None:
        self._writes = 0
        super().service()

    def write_soon(self, data: Any) -> int:
        """Send what the socket takes at once. The rest is waitress's, which may wait for a slow reader."""
        if not isinstance(data, bytes):
            return super().write_soon(data)
        self._writes += 1
        urgent = self._writes <= _OPENING_WRITES or data == _END_OF_BODY
        sent = 0
        # If the socket is full or broken, waitress finds out the same and knows what to do.
        with nullcontext() if urgent else _TURN, self.outbuf_lock, suppress(OSError):
            if self.connected and self.socket and not self.total_outbufs_len:
                sent = self.socket.send(data)
                if sent == len(data):
                    return sent
        if not self.total_outbufs_len:
            self.last_activity = time.time()
        return sent + super().write_soon(data[sent:])


def close_stalled(channels: Iterable[HTTPChannel], since: float) -> None:
    """Close those whose clients have read nothing of what waits for them. waitress would keep them, and their slots."""
    for channel in list(channels):
        if channel.total_outbufs_len and channel.last_activity < since:
            channel.handle_close()
