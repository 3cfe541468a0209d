"""Hold each route's body limit while waitress receives a request, and word waitress's own refusals as ours.

waitress stores a whole body before the application sees any of it, and by itself knows only one limit for all routes.
"""

import json
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, cast

from flask import Flask
from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser, ParsingError
from waitress.task import ErrorTask
from werkzeug import Request
from werkzeug.exceptions import HTTPException

from sakura.api.errors import error_body
from sakura.api.http import request_ids
from sakura.api.http.audience import VARY, audience_of
from sakura.api.http.bodies import MAX_BODY, limit_of
from sakura.i18n import Text, localize, msg, verbatim

_OVERRUN = 32 * 1024 * 1024
"""Bytes past a limit that are still received. Many clients read no answer until they have sent everything."""
_AUDIENCE_HEADER = re.compile(r"^(Accept-Language|X-Sakura-Client):(.*)", re.IGNORECASE | re.MULTILINE)


def with_limits(channel: type[HTTPChannel], app: Flask) -> type[HTTPChannel]:
    """`channel`, for the routes of `app`."""
    parser = type("Parser", (_Parser,), {"app": app})
    return type(channel.__name__, (channel,), {"parser_class": parser, "error_task_class": _JsonError})


class _Parser(HTTPRequestParser):
    """Hands on too large a request without the rest of its body, for the application to refuse by its length."""

    app: Flask
    path: str
    query: str

    def __init__(self, adj: Adjustments) -> None:
        super().__init__(adj)
        self._headers = cast(dict[str, str], self.headers)

    def parse_header(self, header_plus: bytes) -> None:
        try:
            super().parse_header(header_plus)
            self.query.encode("latin-1").decode()  # As werkzeug will.
        except ValueError:
            raise ParsingError(
                msg("The request's address or its Content-Length cannot be read. Percent-encode the address as UTF-8.")
            ) from None

    def received(self, data: bytes) -> int:
        in_headers = not self.headers_finished
        consumed = super().received(data)
        if self.error and in_headers:  # waitress has stopped before the header that tells how to word the refusal.
            self._headers |= _audience_headers(self.header_plus + data)
        size = max(self.content_length, self.body_bytes_received)
        # A client that has asked whether to go on has sent nothing yet, and does wait for the answer.
        if size <= MAX_BODY or size <= self._limit + (0 if self.expect_continue else _OVERRUN):
            return consumed
        self._headers |= {"CONTENT_LENGTH": str(size), "CONNECTION": "close"}
        self.completed, self.expect_continue, self.error = True, False, None
        return len(data)

    @cached_property
    def _limit(self) -> int:
        """Only a client who may use a route gets its larger limit, if it has one."""
        headers = Request(_environ(self._headers))
        path = "/" + self.path.lstrip("/")
        try:
            endpoint, _ = self.app.url_map.bind("").match(path, str(self.command))
        except HTTPException:
            return MAX_BODY
        if not self.app.extensions["credentials"].access(headers).reaches(endpoint):
            return MAX_BODY
        return limit_of(self.app.view_functions[endpoint])


class _JsonError(ErrorTask):
    def execute(self) -> None:
        request = cast(Any, self.request)
        error, id_ = request.error, request_ids.chosen(request.headers.get("X_REQUEST_ID", ""))
        message = error.body if isinstance(error.body, Text) else _refusal(error.code)
        worded = verbatim(localize(message, audience_of(_environ(request.headers))))
        body = json.dumps(error_body(error.code, error.reason.lower().replace(" ", "_"), worded)).encode()
        self.status = f"{error.code} {error.reason}"
        self.response_headers = [("Content-Type", "application/json"), (request_ids.HEADER, id_), ("Vary", VARY)]
        self.content_length = len(body)
        self.set_close_on_finish()
        self.write(body)


def _environ(headers: Mapping[str, str]) -> dict[str, str]:
    return {f"HTTP_{name}": value for name, value in headers.items()}


def _audience_headers(head: bytes) -> dict[str, str]:
    found = _AUDIENCE_HEADER.findall(head.decode("latin-1"))
    return {name.upper().replace("-", "_"): value.strip() for name, value in found}


def _refusal(status: int) -> Text:
    if status == 431:
        return msg("The request's address and headers are too long. Send a long text in the body of a POST.")
    if status == 413:
        return msg("The request is too large. Send less at a time.")
    if status == 501:
        return msg("The request's Transfer-Encoding is not supported. Use chunked, or none.")
    if status >= 500:
        return msg("The server failed unexpectedly. Its log has the cause.")
    return msg("The request is not valid HTTP. Check its first line, its headers and the length of its body.")
