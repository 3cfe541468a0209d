"""Refuse a JSON body that would take too much memory, before it is built.

A value takes some 100 bytes once it is parsed, and a key 400, however few they took to send. The parser also keeps
every other thread waiting.
"""

import re

from sakura.errors import BadRequest
from sakura.i18n import msg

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
    if sum(map(structure.count, b",[{")) > _MAX_VALUES:
        raise TooLarge(
            msg("The request has more than {most} JSON values. Send less at a time.", most=f"{_MAX_VALUES:,}")
        )
    if structure.count(b":") > _MAX_KEYS:
        raise TooLarge(msg("The request has more than {most} JSON keys. Send less at a time.", most=f"{_MAX_KEYS:,}"))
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
                _check_keys(open_objects[0], table_keys)


def _structure(data: bytes) -> bytes:
    """The punctuation that stands outside the strings."""
    data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    kept, inside = [], 0
    for start in range(0, len(data), _AT_A_TIME):
        parts = data[start : start + _AT_A_TIME].split(b'"')
        kept.append(b"".join(parts[inside::2]).translate(None, _NOT_STRUCTURE))
        inside = (inside + len(parts) - 1) % 2
    return b"".join(kept)


def _check_keys(fields: int, table_keys: int) -> None:
    if fields > _MAX_FIELDS:
        raise BadRequest(msg("The request has more than {most} fields. Send less at a time.", most=f"{_MAX_FIELDS:,}"))
    if table_keys > _MAX_TABLE_KEYS:
        raise BadRequest(
            msg(
                "The request has more than {most} keys in objects that have over {size}. Send less at a time.",
                most=f"{_MAX_TABLE_KEYS:,}",
                size=_LARGEST_RECORD,
            )
        )
