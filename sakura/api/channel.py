"""A waitress connection that is cheap with hundreds of streams, each writing a few bytes at a time."""

from contextlib import suppress
from typing import Any

from waitress.channel import HTTPChannel

from sakura.utils.crowd import crowd


class StreamingChannel(HTTPChannel):
    def service(self) -> None:
        with crowd.member():
            super().service()

    def write_soon(self, data: Any) -> int:
        """Write straight to the socket while nothing is queued, and leave the rest to waitress.

        It would queue every write first. Its loop takes a connection with queued bytes for one that needs it, and
        with many streams there always is one, so the loop would never sleep.
        """
        sent = 0
        if type(data) is bytes:
            with self.outbuf_lock:
                if self.connected and self.socket and not self.total_outbufs_len:
                    with suppress(OSError):  # Full or broken: waitress finds out the same, and knows what to do.
                        sent = self.socket.send(data)
            if sent and sent == len(data):
                return sent
            data = data[sent:]
        return sent + super().write_soon(data)
