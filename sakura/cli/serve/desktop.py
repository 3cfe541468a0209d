"""`--open`: show the page in a browser, from this server or from one that is already running."""

import logging
import os
import socket
import threading
import webbrowser

import httpx

from sakura.api.waitress.server import listen
from sakura.errors import SetupError
from sakura.i18n import msg
from sakura.settings import Settings
from sakura.utils.children import restore_library_path
from sakura.utils.network import http_url, reachable

log = logging.getLogger(__name__)

_PORTS_TO_TRY = 10


def listen_or_find(settings: Settings) -> socket.socket | str:
    """A socket to serve on, or the address of a server of ours that has it already.

    Unless the user chose the port, one that another program holds is passed over: macOS keeps 5000 for AirPlay.
    """
    host, first = settings.address
    chosen = settings.port is not None or "listen" in settings.model_fields_set
    refusals = []
    for port in range(first, first + (1 if chosen else _PORTS_TO_TRY)):
        try:
            return listen(host, port)
        except SetupError as error:
            refusals.append(error)
        if _is_ours(url := page_url(host, port)):
            return url
    raise refusals[0]


def page_url(host: str, port: int) -> str:
    return f"{http_url(reachable(host), port)}/"


def open_page(url: str) -> threading.Thread:
    """On a thread, because some browsers' commands return only when the browser closes."""

    def show() -> None:
        if not webbrowser.open(url):
            log.warning(msg("No browser could be started. Open {url} in one.", url=url))

    restore_library_path(os.environ)  # `webbrowser` takes no environment.
    log.info(msg("The page is at {url}", url=url))
    thread = threading.Thread(target=show, name="browser", daemon=True)
    thread.start()
    return thread


def _is_ours(url: str) -> bool:
    try:
        return bool(httpx.get(f"{url}health", trust_env=False, timeout=5).headers.get("Server") == "sakura")
    except httpx.HTTPError:
        return False
