"""LoRA adapters, in each of the ways that vLLM and RunPod's worker take them."""

import json
from typing import Any, NamedTuple

from sakura.i18n import msg

_EXAMPLE = json.dumps({"name": "NAME", "path": "PATH"})


class Adapter(NamedTuple):
    name: str
    path: str
    """A folder, or a Hugging Face id."""


def adapters(value: Any) -> tuple[Adapter, ...]:
    found = _flattened(value)
    names = [adapter.name for adapter in found]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(msg("two adapters are named {name}", name=twice))
    return tuple(found)


def _flattened(value: Any) -> list[Adapter]:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        value = json.loads(value)
    if isinstance(value, list | tuple) and not isinstance(value, Adapter):
        return [adapter for item in value for adapter in _flattened(item)]
    if isinstance(value, dict):
        if unknown := value.keys() - {"name", "path", "base_model_name"}:
            raise ValueError(
                msg("an adapter has a name, a path and a base_model_name, but no {key}", key=min(map(str, unknown)))
            )
        value = (value.get("name"), value.get("path"))
    elif isinstance(value, str):
        value = value.partition("=")[::2]
    if not (isinstance(value, tuple) and all(isinstance(part, str) and part.strip() for part in value)):
        raise ValueError(msg("each adapter must be NAME=PATH, or JSON such as {example}", example=_EXAMPLE))
    return [Adapter(*map(str.strip, value))]
