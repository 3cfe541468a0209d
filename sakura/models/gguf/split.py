"""The names of a GGUF model that is split into parts, such as `model-00002-of-00003.gguf`."""

import re

_PART = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)", re.IGNORECASE)


def part_names(name: str) -> list[str]:
    """The files of the model that this file belongs to, in order."""
    found = _PART.search(name)
    return [_part(name, number) for number in range(1, int(found[1]) + 1 if found else 0)] or [name]


def first_part(name: str) -> str:
    return _part(name, 1)


def unsplit(name: str) -> str:
    return _PART.sub("", name)


def _part(name: str, number: int) -> str:
    return _PART.sub(rf"-{number:05}-of-\1", name)
