"""Keep strange web pages away from the server, and let known ones in.

Any page that the user visits can send requests to 127.0.0.1, or have its own name resolve there. Programs other than
browsers state no origin, and pass.
"""

import logging
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NoReturn
from urllib.parse import urlsplit

from flask import Response, request
from werkzeug.exceptions import Forbidden

from sakura.api.auth import PROTOCOLS, marked
from sakura.i18n import Text, msg
from sakura.settings import Settings
from sakura.utils.network import is_loopback

log = logging.getLogger(__name__)

_AUTO_NOVEL = ("https://n.novelia.top", "https://n.novelia.cc")
_EXTENSIONS = ("chrome-extension://", "moz-extension://", "safari-web-extension://")
_NOT_AT_THIS_ADDRESS = msg(
    "The server does not take requests from a page at this address. Open the address that it showed when it started."
)


class BrowserPolicy:
    """The auto-novel site and extensions reach the protocols' routes; --cors_origin reaches all."""

    def __init__(self, settings: Settings, credentials_required: bool) -> None:
        self._origins = settings.cors_origin
        self._hosts = settings.allowed_host
        self._checks_host = not credentials_required and is_loopback(settings.address[0])

    def check(self) -> Response | None:
        """Refuse the current request, answer it if it is a preflight, or let it go on."""
        headers = request.headers
        if self._checks_host:
            self._check_host(headers.get("Host"))
        origin = headers.get("Origin")
        if origin is None:
            self._check_link()
        elif not (self._is_own(origin) or self._is_invited(origin)):
            _refuse(
                msg(
                    "Pages of {origin} may not use this. To allow them, start the server with --cors_origin.",
                    origin=_printable(origin),
                ).on_page(_NOT_AT_THIS_ADDRESS)
            )
        elif request.method == "OPTIONS" and "Access-Control-Request-Method" in headers:
            return _preflight()  # It carries no credentials, so it is answered before they are asked for.
        return None

    def add_headers(self, response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers.add("Vary", "Origin")
        origin = request.headers.get("Origin")
        if origin is not None and self._is_invited(origin):
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Expose-Headers"] = "*"
        return response

    def _check_host(self, host: str | None) -> None:
        if host is None:
            return
        name = _host_name(host)
        local = is_loopback(name) or name.endswith(".localhost")
        if not (local or any(fnmatchcase(name, pattern) for pattern in self._hosts)):
            _refuse(
                msg(
                    "This server has no credentials, so it does not answer to the name {host}. If that is your "
                    "tunnel or proxy, start the server with --allowed_host and that name, or with --api_key.",
                    host=_printable(host),
                ).on_page(_NOT_AT_THIS_ADDRESS)
            )

    def _check_link(self) -> None:
        """An image, a script, a link or a form that uses GET states no origin, but the browser says whose it is."""
        site = request.headers.get("Sec-Fetch-Site")
        if site is not None:
            foreign = site not in ("same-origin", "none")
        else:  # Browsers send that header only to loopback and over HTTPS.
            referrer = "/".join(request.headers.get("Referer", "").split("/")[:3])
            foreign = bool(referrer) and not (self._is_own(referrer) or self._is_invited(referrer))
        if foreign and not (request.method in ("GET", "HEAD") and marked("public")):
            _refuse(msg("Another site linked to this address or embedded it. Type the address yourself to open it."))

    def _is_own(self, origin: str) -> bool:
        """A proxy may have changed Host, and then only the browser knows that the page is ours."""
        same_host = origin.lower().partition("://")[2] == request.headers.get("Host", "?").lower()
        return same_host or request.headers.get("Sec-Fetch-Site") == "same-origin"

    def _is_invited(self, origin: str) -> bool:
        origin = origin.lower()
        if any(fnmatchcase(origin, pattern) or origin == pattern for pattern in self._origins):
            return True
        known = origin in _AUTO_NOVEL or origin.startswith(_EXTENSIONS)
        return known and (request.url_rule is None or request.blueprint in PROTOCOLS)


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _preflight() -> Response:
    return Response(
        status=204,
        headers={
            "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
            "Access-Control-Allow-Headers": request.headers.get("Access-Control-Request-Headers", ""),
            "Access-Control-Allow-Private-Network": "true",
            "Access-Control-Max-Age": "600",
        },
    )


def _printable(header: str) -> str:
    """It is a stranger's text, and goes to the terminal."""
    return ascii(header[:200])[1:-1]


def _refuse(message: Text) -> NoReturn:
    _log_once(message)
    raise Forbidden(message)


@lru_cache(maxsize=256)
def _log_once(message: Text) -> None:
    """A browser hides a refusal from the page that got it, so the user can read it only here."""
    log.warning(msg("Refused a request: {cause}", cause=message))
