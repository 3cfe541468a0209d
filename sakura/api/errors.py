"""Render every failure as JSON."""

import logging
import math
from typing import Any

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException

from sakura.api.auth import is_owner
from sakura.errors import Busy, EngineDown, GenerationFailed, SakuraError
from sakura.i18n import Text, msg, sentences

log = logging.getLogger(__name__)

_WITHHELD = {
    GenerationFailed: msg("The engine failed this request."),
    EngineDown: msg("The engine is not ready. Try again shortly."),
    SakuraError: msg("The server failed."),
}
"""What anyone but the owner is told. The true cause may name the machine's paths and addresses."""


def register(app: Flask) -> None:
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(Exception, _error)


def describe(error: Exception) -> tuple[int, dict[str, Any]]:
    """An error's status and body. One that is not ours is a bug, so it is logged and its text is kept back."""
    if not isinstance(error, SakuraError):
        log.error("A request failed unexpectedly", exc_info=error)
        error = SakuraError(msg("The server failed unexpectedly. Its log has the cause."))
    message = error.message
    if error.status >= 500 and not is_owner.get():
        message = withheld(type(error))
    return error.status, error_body(error.status, error.code, message, error.details)


def withheld(kind: type[SakuraError]) -> Text:
    summary = next(message for base, message in _WITHHELD.items() if issubclass(kind, base))
    return sentences(summary, msg("The server's log has the cause."))


def error_body(status: int, code: str, message: Text, details: dict[str, object] | None = None) -> dict[str, Any]:
    """OpenAI's clients read `error`, and SakuraLLM's read `detail`."""
    kind = "invalid_request_error" if status < 500 else "server_error"
    error = {"message": message, "type": kind, "param": None, "code": code, **(details or {})}
    return {"error": error, "detail": message}


def _error(error: Exception) -> tuple[Response, int, dict[str, str]]:
    status, body = describe(error)
    seconds = error.retry_after if isinstance(error, Busy) else 5 if isinstance(error, EngineDown) else 0
    return jsonify(body), status, {"Retry-After": str(math.ceil(seconds))} if seconds else {}


def _http_error(error: HTTPException) -> tuple[Response, int, list[tuple[str, str]]]:
    status = error.code or 500
    message = error.description if isinstance(error.description, Text) else _refusal(status)
    headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
    return jsonify(error_body(status, error.name.lower().replace(" ", "_"), message)), status, headers


def _refusal(status: int) -> Text:
    """For one that werkzeug has raised, whose own words are written for a browser."""
    if status == 404 and request.url_rule is None:
        return msg("There is no route {path}. /openapi.json lists the routes.", path=request.path).on_page(
            msg("The server does not know what the page has asked for. Reload the page.")
        )
    if status == 404:
        return msg("The page has no such file.")
    if status == 405:
        return msg("{path} does not take {method}.", path=request.path, method=request.method)
    if status == 413:
        return msg("The request is too large. Send less at a time.")
    if status == 400:
        return msg("The request is incomplete or cannot be read. Send it again.")
    return msg("The request is refused with the HTTP status {status}. Check its headers.", status=status)
