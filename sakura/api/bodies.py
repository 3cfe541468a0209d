"""Declare what a route takes. One declaration both checks a request and describes it in /openapi.json."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from flask import request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import from_json

from sakura.errors import BadRequest

View = Callable[..., ResponseReturnValue]

MAX_BODY = 4 * 1024 * 1024
"""Bytes in a request, unless its route sets `request.max_content_length`."""

_OBJECT = TypeAdapter(dict[str, Any])


def json_body(kind: type[BaseModel], max_bytes: int | None = None) -> Callable[[View], View]:
    """Pass the view its JSON body as `body`. The content type is not looked at: some relays send none."""

    def read() -> BaseModel:
        if max_bytes:
            request.max_content_length = max_bytes
        with _as_bad_request():
            return kind.model_validate_json(_data())

    return _passing("body", kind, read)


def sampling_body(kind: type[BaseModel]) -> Callable[[View], View]:
    """As `json_body`, and options in the query string, where several tools put some, fill in what it leaves out."""

    def read() -> BaseModel:
        with _as_bad_request():
            if not request.query_string:
                return kind.model_validate_json(_data())
            body = {name: value for name, value in _OBJECT.validate_json(_data()).items() if value is not None}
            options = {name: _json_or_text(text) for name, text in request.args.items()}
            if "temperature" in body:
                # The body wins here too. Tools that send both raise the temperature to get a different answer.
                options.pop("do_sample", None)
            return kind.model_validate(options | body)

    return _passing("body", kind, read)


def query_string(kind: type[BaseModel]) -> Callable[[View], View]:
    """Pass the view its query string as `query`."""

    def read() -> BaseModel:
        with _as_bad_request():
            return kind.model_validate(request.args.to_dict())

    return _passing("query", kind, read)


def operation(**fields: Any) -> Callable[[View], View]:
    """Add to a route's OpenAPI operation what no type says, such as the `requestBody` of an upload."""

    def decorate(view: View) -> View:
        view.__dict__["operation"] = fields
        return view

    return decorate


@contextmanager
def _as_bad_request() -> Iterator[None]:
    """Word a failed validation for the client, without quoting its input."""
    try:
        yield
    except ValidationError as error:
        details = error.errors(include_input=False)[:5]
        places = [".".join(map(str, detail["loc"])) for detail in details]
        problems = [
            f"{place or 'The request'}: {detail['msg'].removeprefix('Value error, ')}."
            for place, detail in zip(places, details, strict=True)
        ]
        raise BadRequest(" ".join(problems), places[0] or None) from None


def _data() -> bytes:
    return request.get_data().removeprefix(b"\xef\xbb\xbf")


def _json_or_text(text: str) -> Any:
    try:
        return from_json(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text


def _passing(name: str, kind: type[BaseModel], read: Callable[[], BaseModel]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def checked(**arguments: Any) -> ResponseReturnValue:
            return view(**arguments, **{name: read()})

        checked.__dict__[name] = kind
        return checked

    return decorate
