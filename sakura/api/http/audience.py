"""Who reads a reply: its messages are in the language that the request asks for, and suit the page if that asks."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import is_dataclass
from typing import Any

from flask import Flask, Response, request
from flask.json.provider import DefaultJSONProvider
from werkzeug.datastructures import LanguageAccept
from werkzeug.http import parse_accept_header

from sakura.formats.places import worded
from sakura.i18n import Audience, Language, Text, localize

VARY = "Accept-Language, X-Sakura-Client"

_PROGRAM = Audience()
"""A client that asks for nothing gets the messages as they are written."""
_LANGUAGES: dict[str, Language] = {"en": "en", "zh": "zh", "*": "en"}

audience: ContextVar[Audience] = ContextVar("audience", default=_PROGRAM)
"""That of this thread's request. It outlasts Flask's context, as a stream does."""


class LocalizedJson(DefaultJSONProvider):
    ensure_ascii = False
    sort_keys = False

    def dumps(self, obj: Any, **options: Any) -> str:
        return super().dumps(localized(obj), **options)


def register(app: Flask) -> None:
    """Call it before any check that may refuse a request."""
    app.json = LocalizedJson(app)
    app.before_request(_begin)
    app.after_request(_end)


def audience_of(environ: Mapping[str, Any]) -> Audience:
    """Of Chinese and English, the one that is preferred. Every kind of Chinese gets Simplified."""
    page = environ.get("HTTP_X_SAKURA_CLIENT") == "page"
    for tag, quality in parse_accept_header(environ.get("HTTP_ACCEPT_LANGUAGE"), LanguageAccept):
        if quality and (language := _LANGUAGES.get(tag.lower().replace("_", "-").partition("-")[0])):
            return Audience(language, page)
    return Audience(page=page)


def localized(value: Any) -> Any:
    """A value that is about to become JSON, with each message in it worded for the present request."""
    reader = audience.get()
    return value if reader == _PROGRAM else _localized(value, reader)


def _localized(value: Any, reader: Audience) -> Any:
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Text):
        return localize(value, reader)
    if isinstance(value, dict):
        return {key: _field(key, item, reader) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_localized(item, reader) for item in value]
    return _localized(vars(value), reader) if is_dataclass(value) else value


def _field(name: str, value: Any, reader: Audience) -> Any:
    if name == "columns":  # A term's own, whose names are the user's.
        return value
    if name == "place" and reader.page and isinstance(value, str):  # A program gets it as it is stored.
        value = worded(value)
    return _localized(value, reader)


def _begin() -> None:
    audience.set(audience_of(request.environ))


def _end(response: Response) -> Response:
    if request.blueprint != "page" or response.status_code >= 400:  # The page's own files are the same for all.
        response.headers["Vary"] = ", ".join([*response.headers.getlist("Vary"), VARY])
    response.call_on_close(lambda: audience.set(_PROGRAM))
    return response
