"""Declare what a route takes. One declaration both checks a request and describes it in /openapi.json."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from flask import current_app, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, from_json

from sakura.api.http import json_limits
from sakura.api.http.json_limits import TooLarge
from sakura.errors import BadRequest
from sakura.i18n import Text, msg, sentences
from sakura.i18n.validation import reason

View = Callable[..., ResponseReturnValue]

MAX_BODY = 4 * 1024 * 1024
"""Bytes in a request, unless its route declares another limit."""

_MAX_WORDED = 1000
"""Faults in a request. Even the first cannot be looked at without paying for all."""

_OBJECT = TypeAdapter(dict[str, Any])


class Strict(BaseModel):
    """A body or a query in which a misspelt field is refused."""

    model_config = ConfigDict(extra="forbid")


def json_body(kind: type[BaseModel], max_bytes: int = MAX_BODY) -> Callable[[View], View]:
    """Pass the view its JSON body as `body`. The content type is not looked at: some relays send none."""
    return passing(lambda: {"body": kind.model_validate_json(_data())}, body=kind, max_bytes=max_bytes)


def sampling_body(kind: type[BaseModel]) -> Callable[[View], View]:
    """As `json_body`, and options in the query string, where several tools put some, fill in what it leaves out."""

    def read() -> BaseModel:
        if not request.query_string:
            return kind.model_validate_json(_data())
        body = {name: value for name, value in _OBJECT.validate_json(_data()).items() if value is not None}
        options = {name: _json_or_text(text) for name, text in request.args.items()}
        if "temperature" in body:
            # The body wins here too. Tools that send both raise the temperature to get a different answer.
            options.pop("do_sample", None)
        return kind.model_validate(options | body)

    return passing(lambda: {"body": read()}, body=kind)


def query_string(kind: type[BaseModel]) -> Callable[[View], View]:
    """Pass the view its query string as `query`."""
    return passing(lambda: {"query": kind.model_validate(request.args.to_dict())}, query=kind)


def passing(read: Callable[[], dict[str, Any]], **marks: Any) -> Callable[[View], View]:
    """Call the view with the further arguments that `read` makes of the request. The marks say what it reads."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(**arguments: Any) -> ResponseReturnValue:
            with _as_bad_request():
                arguments |= read()
            return view(**arguments)

        checked.__dict__.update(marks)
        return checked

    return decorate


def limit_of(view: object) -> int:
    return getattr(view, "max_bytes", MAX_BODY)


def check_size() -> None:
    """Refuse the current request by its stated length, whether or not its route would read it."""
    limit = request.max_content_length = limit_of(current_app.view_functions.get(request.endpoint or ""))
    if (request.content_length or 0) > limit and request.url_rule:
        raise TooLarge(
            msg("The request is larger than {limit} bytes. Send less at a time.", limit=limit).on_page(
                msg("The server takes at most {size} MB at a time. Split it into smaller parts.", size=limit >> 20)
            )
        )


@contextmanager
def _as_bad_request() -> Iterator[None]:
    """Word a failed validation for the client, without quoting its input."""
    try:
        yield
    except ValidationError as error:
        if (count := error.error_count()) > _MAX_WORDED:
            raise BadRequest(
                msg("The request has {count} unknown or bad fields. See /openapi.json.", count=f"{count:,}").on_page(
                    msg("{count} of the values cannot be used. Correct them and try again.", count=f"{count:,}")
                )
            ) from None
        details = error.errors(include_input=False)[:5]
        places = [".".join(map(str, detail["loc"]))[:200] for detail in details]
        raise BadRequest(sentences(*map(_problem, places, details)), places[0] or None) from None


def _problem(place: str, detail: ErrorDetails) -> Text:
    if detail["type"] == "json_invalid" and (at := re.search(r"line (\d+) column (\d+)", detail["msg"])):
        if "recursion" in detail["msg"]:
            return msg("The request: Invalid JSON, which is nested past the recursion limit. Send a flatter object.")
        return msg(
            "The request: Invalid JSON at line {line}, column {column}. Send a JSON object in UTF-8.",
            line=at[1],
            column=at[2],
        )
    return msg("{name}: {cause}.", name=place or msg("The request"), cause=reason(detail))


def _data() -> bytes:
    data = request.get_data().removeprefix(b"\xef\xbb\xbf")
    json_limits.check(data)
    return data


def _json_or_text(text: str) -> Any:
    try:
        return from_json(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text
