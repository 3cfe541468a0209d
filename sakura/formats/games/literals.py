"""JSON as a tree whose strings know where they stand. Unlike `jsontext.values`, it passes over numbers at C's speed."""

import json
import re
from dataclasses import dataclass
from typing import Any

from sakura.errors import FileError
from sakura.formats import jsontext
from sakura.i18n import msg

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_UP_TO_VALUE = re.compile(rf'((?:[^"n]++|{_STRING}\s*+:)*+)({_STRING}|null|.*)', re.DOTALL)
_TILES = re.compile(r'"data":\s*\[[0-9, \t\r\n]{1000,}+\]')
_DECODER = json.JSONDecoder(strict=False)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


@dataclass(slots=True)
class Literal:
    """A string, or a null, which reads as an empty one."""

    text: str
    start: int
    end: int


def load(text: str, name: str) -> Any:
    """Each string and null that is no key is a `Literal`. A map's tiles, which are most of its file, are left out."""
    found: list[Literal] = []
    between: list[str] = []
    try:
        for match in _UP_TO_VALUE.finditer(text):
            between.append(match[1])
            if not (value := match[2]):
                break
            plain = value[0] == value[-1] == '"' and "\\" not in value
            found.append(Literal(value[1:-1] if plain else _DECODER.decode(value) or "", *match.span(2)))
        # The parser asks what each NaN stands for, in the order of the text.
        in_order = iter(found)
        return json.loads(
            _TILES.sub('"data":[]', "NaN".join(between)), strict=False, parse_constant=lambda _: next(in_order)
        )
    except (ValueError, RecursionError):
        jsontext.load(text, name)  # It names the line and the column.
        raise FileError(
            msg("{name} is not valid JSON. Get the file again.", name=name), reason="invalid_json"
        ) from None


def text_of(value: object) -> str:
    return value.text if isinstance(value, Literal) else ""


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def fields(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def quoted(text: str) -> str:
    return _ENCODER.encode(text)
