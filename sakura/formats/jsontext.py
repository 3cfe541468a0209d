"""JSON, read within limits, and with the position of each value so that one can be replaced in place."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sakura.errors import FileError
from sakura.formats.limits import MAX_NESTING, too_deep
from sakura.i18n import msg, recognized

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\],:]|[^\s{}\[\],:"]+', re.DOTALL)
_LAX = re.compile(
    r'("(?:[^"\\]++|\\.)*+"?)|//[^\r\n]*|/\*.*?(?:\*/|\Z)|```\w*|,(?=(?:\s|//[^\r\n]*+|/\*.*?\*/)*+[\]}])', re.DOTALL
)
# People leave real tabs and line breaks inside strings.
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)


class Value(NamedTuple):
    path: tuple[str | int, ...]
    start: int
    end: int
    text: str | None
    """None unless it is a string."""


def standard(text: str) -> str:
    """With spaces for what people add to JSON by hand: comments, a comma at the end, a chat's code fence."""
    return _LAX.sub(lambda lax: lax[1] or re.sub(r"[^\r\n]", " ", lax[0]), text)


def load(text: str, name: str) -> Any:
    """The parsed text, with numbers as they are spelled."""
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > MAX_NESTING:
            raise too_deep(name)
        if depth <= 0:
            break
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise FileError(
            msg(
                "{name} is not valid JSON: {cause} (line {line}, column {column}). Correct it there.",
                name=name,
                cause=recognized(error.msg),
                line=error.lineno,
                column=error.colno,
            ),
            reason="invalid_json",
            line=error.lineno,
        ) from None


def values(text: str) -> Iterator[Value]:
    """Each scalar of a text that `load` accepts, in order, repeated keys included."""
    path: list[str | int] = []
    expects_key = False
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in "[{":
            expects_key = token == "{"
            path.append("" if expects_key else 0)
        elif token in "]}":
            path.pop()
            expects_key = False
        elif token == ",":
            if isinstance(path[-1], int):
                path[-1] += 1
            else:
                expects_key = True
        elif expects_key:
            path[-1] = _DECODER.decode(token)
            expects_key = False
        elif token != ":":
            yield Value(tuple(path), *match.span(), _DECODER.decode(token) if token[0] == '"' else None)
