"""Read a request's JSON body into its type."""

from typing import TypeVar

from flask import request
from pydantic import BaseModel, ValidationError

from sakura.errors import BadRequest

Body = TypeVar("Body", bound=BaseModel)

MAX_BODY = 4 * 1024 * 1024
"""Bytes in a request, unless its route sets `request.max_content_length`."""


def read_body(kind: type[Body]) -> Body:
    """The content type is not looked at: some relays send none."""
    try:
        return kind.model_validate_json(request.get_data().removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        details = error.errors(include_input=False)[:5]
        places = [".".join(map(str, detail["loc"])) for detail in details]
        problems = [
            f"{place or 'The body'}: {detail['msg'].removeprefix('Value error, ')}."
            for place, detail in zip(places, details, strict=True)
        ]
        raise BadRequest(" ".join(problems), places[0] or None) from None
