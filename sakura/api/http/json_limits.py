"""Refuse a JSON body that would take too much memory, before it is built.

A value takes some 100 bytes once it is parsed, and a key 400, however few they took to send. The parser also keeps
every other thread waiting.
"""

import re

from sakura.errors import BadRequest

_MAX_VALUES = 1_500_000
_MAX_KEYS = 1_000_000
_MAX_FIELDS = 10_000
"""Keys of the body itself."""
_MAX_TABLE_KEYS = 200_000
"""In all the objects that are tables, such as a glossary, and not records."""
_LARGEST_RECORD = 32

_AT_A_TIME = 1 << 18
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"{}[,:"))
_BRACE_OR_KEYS = re.compile(rb"[{}]|:+")


class TooLarge(BadRequest):
    status = 413
    code = "request_entity_too_large"


def check(data: bytes) -> None:
    if data.count(b":") <= _MAX_FIELDS and sum(map(data.count, b",[{")) <= _MAX_VALUES:
        return
    structure = _structure(data)
    _limit(sum(map(structure.count, b",[{")), _MAX_VALUES, "JSON values")
    _limit(structure.count(b":"), _MAX_KEYS, "JSON keys")
    open_objects: list[int] = []
    table_keys = 0
    for match in _BRACE_OR_KEYS.finditer(structure.translate(None, b"[,")):
        if (token := match[0]) == b"{":
            open_objects.append(0)
        elif not open_objects:
            return  # The parser stops here, and says why.
        elif token == b"}":
            open_objects.pop()
        else:
            before, keys = open_objects[-1], open_objects[-1] + len(token)
            open_objects[-1] = keys
            if keys > _LARGEST_RECORD:
                table_keys += keys - (before if before > _LARGEST_RECORD else 0)
                _limit(open_objects[0], _MAX_FIELDS, "fields", BadRequest)
                _limit(table_keys, _MAX_TABLE_KEYS, f"keys in objects that have over {_LARGEST_RECORD}", BadRequest)


def _structure(data: bytes) -> bytes:
    """The punctuation that stands outside the strings."""
    data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    kept, inside = [], 0
    for start in range(0, len(data), _AT_A_TIME):
        parts = data[start : start + _AT_A_TIME].split(b'"')
        kept.append(b"".join(parts[inside::2]).translate(None, _NOT_STRUCTURE))
        inside = (inside + len(parts) - 1) % 2
    return b"".join(kept)


def _limit(count: int, most: int, what: str, refusal: type[BadRequest] = TooLarge) -> None:
    if count > most:
        raise refusal(f"The request has more than {most:,} {what}. Send less at a time.")
