"""Give each request an id, which its reply and its lines in the log both carry."""

import logging
import re
import secrets

from flask import Flask, Response, request

from sakura.utils.logs import request_id

log = logging.getLogger(__name__)

HEADER = "X-Request-Id"
_USABLE = re.compile(r"[\w.:=+/-]{1,128}", re.ASCII)


def register(app: Flask) -> None:
    """Call it first, so that a request which another check turns away has its id too."""
    app.before_request(_begin)
    app.after_request(_end)


def chosen(given: str) -> str:
    """A proxy's own id is kept, so that its log and ours can be joined."""
    return given if _USABLE.fullmatch(given) else secrets.token_hex(8)


def _begin() -> None:
    request_id.set(chosen(request.environ.get("HTTP_X_REQUEST_ID", "")))


def _end(response: Response) -> Response:
    response.headers[HEADER] = request_id.get()
    response.call_on_close(lambda: request_id.set(None))  # A stream outlasts Flask's own context.
    if response.status_code >= 400 and request.url_rule and (request.method != "GET" or request.blueprint == "plain"):
        # Any other GET is mostly a poll. Neither the message nor the path is logged, as either may quote the user.
        route, status = request.url_rule.rule, response.status_code
        log.info("%s %s answered %d", request.method, route, status, extra={"fields": {"status": status}})
    return response
