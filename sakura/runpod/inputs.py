"""Tell from a job's input which of the server's routes it asks for."""

from enum import Enum, auto
from typing import Any, NamedTuple

from sakura.errors import BadRequest
from sakura.i18n import listed, msg, sentences
from sakura.runpod import native

_KINDS = msg("A job's input is an object with `text`, `prompt`, `messages`, `openai_route` or `route`.")


class Kind(Enum):
    """It decides how the events of a stream become outputs."""

    NATIVE = auto()
    TRANSLATE = auto()
    ROUTE = auto()


class Call(NamedTuple):
    kind: Kind
    method: str
    path: str
    body: Any


def read_input(given: Any) -> Call:
    """Only the wrapping is checked here. The route checks the body, as it does over HTTP."""
    if not isinstance(given, dict):
        raise BadRequest(_KINDS)
    if "openai_route" in given:
        path = _path(given, "openai_route", "openai_input")
        return Call(Kind.ROUTE, "GET" if path.endswith("/models") else "POST", path, given.get("openai_input") or {})
    if "route" in given:
        path, body = _path(given, "route", "body", "method"), given.get("body")
        method = str(given.get("method") or ("GET" if body is None else "POST")).upper()
        if method not in ("GET", "POST"):
            raise BadRequest(msg("method must be GET or POST."), "method")
        return Call(Kind.ROUTE, method, path, body or {})
    if "text" in given:
        return Call(Kind.TRANSLATE, "POST", "/v1/translate", given)
    if "prompt" in given or "messages" in given:
        return Call(Kind.NATIVE, "POST", native.PATH, given)
    found = msg("This one has {fields}.", fields=listed(given)) if given else msg("This one has no field.")
    raise BadRequest(sentences(_KINDS, found))


def _path(given: dict[str, Any], key: str, *others: str) -> str:
    if unknown := [name for name in given if name not in (key, *others)]:
        raise BadRequest(
            msg(
                "A job with {key} has no field {fields}. The request's own fields go in {body}.",
                key=key,
                fields=listed(unknown),
                body=others[0],
            ),
            unknown[0],
        )
    path = given[key]
    if not (isinstance(path, str) and path.startswith("/") and not path.startswith("//") and path.isprintable()):
        raise BadRequest(msg("{key} must be a path, such as /v1/chat/completions.", key=key), key)
    return path
