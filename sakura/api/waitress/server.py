"""Run the application under waitress."""

import logging
import socket
import sys
import threading
from typing import Any, cast

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from sakura.api.waitress.channel import StreamingChannel, close_stalled
from sakura.api.waitress.intake import with_limits
from sakura.errors import SetupError
from sakura.i18n import msg, recognized
from sakura.infers.base import MAX_SLOTS
from sakura.settings import Settings
from sakura.utils.network import http_url

_SPARE_THREADS = 16
"""Beyond one for each request that can be admitted, so that /health and a 429 are answered at once."""

_IDLE_TIMEOUT = 120
"""Seconds for a client that sends nothing, or that reads nothing of a reply which is waiting for it."""
_CLEANUP_INTERVAL = 30

_WINDOWS_CONNECTIONS = 500
"""select() takes 512 sockets there."""


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # The second is for a name that cannot be encoded.
        # untranslated: Python adds this to the system's words
        cause = recognized((getattr(error, "strerror", None) or str(error)).partition(" (while attempting")[0])
        raise SetupError(
            msg(
                "Cannot listen on {address} ({cause}). Choose another address with --listen.",
                address=f"{host}:{port}",
                cause=cause,
            )
        ) from None


class HttpServer:
    """Serves on its own threads from its creation until `close`."""

    def __init__(self, app: Flask, listener: socket.socket, settings: Settings) -> None:
        self.url = http_url(*listener.getsockname()[:2])
        threads = (settings.max_concurrency or MAX_SLOTS) + settings.max_queue + _SPARE_THREADS
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._channels: dict[int, Any] = {}
        server = create_server(
            app,
            map=self._channels,
            sockets=[listener],
            threads=threads,
            connection_limit=_connection_limit(2 * threads + 512),
            channel_request_lookahead=1,  # Keeps reading the socket, which is how a client that left is noticed.
            asyncore_use_poll=True,
            channel_timeout=_IDLE_TIMEOUT,
            cleanup_interval=_CLEANUP_INTERVAL,
            ident="sakura",
        )
        self._server = cast(Any, server)
        self._server.channel_class = with_limits(StreamingChannel, app)
        self._close_idle, self._server.maintenance = self._server.maintenance, self._maintain
        self._thread = threading.Thread(target=self._server.run, name="http", daemon=True)
        self._thread.start()

    def _maintain(self, now: float) -> None:
        self._close_idle(now)
        # The loop is gathering its sockets now, and on Windows would fail on one that was closed meanwhile.
        self._server.trigger.pull_trigger(
            lambda: close_stalled(self._server.active_channels.values(), now - _IDLE_TIMEOUT)
        )

    def close(self) -> None:
        """Give open requests a moment to say their last, then drop every connection."""
        self._server.task_dispatcher.shutdown(timeout=2)
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
        self._thread.join(timeout=2)


def _connection_limit(wanted: int) -> int:
    """Raise the limit on open files to suit: a request may hold a second socket, to the engine."""
    if sys.platform == "win32":
        return min(wanted, _WINDOWS_CONNECTIONS)
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = 2 * wanted if hard == resource.RLIM_INFINITY else min(2 * wanted, hard)
    if 0 <= soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return files // 2
