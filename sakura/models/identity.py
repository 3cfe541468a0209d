"""A model's name, version and quantization, from what its files and its name say."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sakura.models import catalog
from sakura.models.catalog import Profile


@dataclass(frozen=True)
class Quantization:
    """How a checkpoint's linear layers are packed."""

    method: str
    """`gptq`, `awq`, or whatever other method the checkpoint names."""
    bits: int = 4
    group_size: int = 128
    """Input features that share a scale; -1 is all of them."""
    act_order: bool = False
    symmetric: bool = True
    config: Mapping[str, Any] = field(default_factory=dict)
    """The checkpoint's own quantization settings, whole."""


@dataclass(frozen=True)
class Model:
    source: str
    """The path, hub id or address, as the user gave it."""
    name: str
    version: str | None
    """A key of the catalog, or None for a model outside it."""
    quant: str
    """The precision as a label, such as `gptq-4bit`, `IQ4_XS` or `bf16`."""
    profile: Profile
    quantization: Quantization | None = None
    config: Mapping[str, Any] = field(default_factory=dict)
    """config.json, where there is one."""
    path: Path | None = None
    """The model's folder or file, where it is on this machine. None for a hub id, which the engine downloads."""
    meta: Mapping[str, Any] | None = None
    """llama.cpp's `meta` for a GGUF file, which clients read from /v1/models."""
    alias: str | None = None
    """The name that the user chose for replies."""
    adapters: tuple[str, ...] = ()
    """The names of its LoRA adapters."""

    @property
    def id(self) -> str:
        """The name in replies: the true one, with the version added if client tools would not find it there."""
        if self.alias:
            return self.alias
        name, tag = self.name.lower(), self.profile.tag
        if not tag or (tag in name and catalog.version_in_name(name) == self.version):
            return self.name
        prefix = "" if "sakura" in name else "sakura-"
        if _letters(self.quant) not in _letters(name):
            return f"{prefix}{self.name}-{tag}-{self.quant}"
        # Spelling out the version where it stands keeps the usual order: name, version, precision.
        respelt, found = re.subn(rf"\bv{re.escape(self.version or '')}\b(?!\.\d)", tag, self.name, count=1, flags=re.I)
        return prefix + (respelt if found else f"{self.name}-{tag}")


def quant_in_name(name: str) -> str:
    """The precision that a name such as `sakura-7b-qwen2.5-v1.0-iq4xs` states, or an empty string."""
    found = re.findall(
        r"(?<![a-z0-9])(i?q\d(?:_?[a-z0-9]{1,3}){1,2}|awq|gptq|[348]bit|b?fp?16)(?![a-z0-9])", name, re.I
    )
    return "-".join(found)


def _letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())
