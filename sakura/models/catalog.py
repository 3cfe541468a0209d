"""The Sakura versions of catalog.toml, and how to recognise one in a name."""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from sakura.models.prompts import ChatFormat, Prompt, Turns, takes
from sakura.types import Sampling

_FALLBACK = "1.0"
_GALTRANSL = "galtransl"
_GALTRANSL_DEFAULT = "3"


@dataclass(frozen=True)
class Profile:
    """How to talk to a model: its turn markers, its translation prompt and its recommended sampling."""

    chat: ChatFormat
    prompt: Prompt
    sampling: Sampling
    tag: str = ""


@cache
def versions() -> dict[str, Profile]:
    data = tomllib.loads(files(__package__).joinpath("catalog.toml").read_text(encoding="utf-8"))
    return {
        version: Profile(
            Turns(**data["turns"][entry["turns"]]),
            Prompt(**data["prompts"][entry["prompt"]]),
            Sampling(**data["sampling"][entry["sampling"]]),
            entry["tag"],
        )
        for version, entry in data["versions"].items()
    }


def generic_profile(chat: ChatFormat | None) -> Profile:
    """For a model outside the catalog: its own chat format, asked to translate as Sakura 1.0 is."""
    fallback = versions()[_FALLBACK]
    chat, prompt = chat or fallback.chat, fallback.prompt
    # Many templates refuse a system turn, or an assistant's turn that answers none.
    opening = ["system"] if takes(chat, "system", "user") else []
    history = prompt.history if takes(chat, *opening, "assistant", "user") else ""
    return Profile(chat, replace(prompt, system=prompt.system if opening else "", history=history), fallback.sampling)


def parse_version(text: str, name: str = "") -> str | None:
    """A version as typed, such as `v0.9.2` or `GalTransl-v3.7`, in the catalog's spelling.

    Sakura versions count to the minor number and GalTransl's to the major. A bare number is GalTransl's
    when the model's `name` says so.
    """
    text = text.strip().lower()
    if _GALTRANSL in text or _GALTRANSL in name.lower():
        major = re.search(r"(?:^|[v_ -])(\d)(?!\d*b)(?!\d)", text)
        if major is None or major[1] != "0":
            return f"{_GALTRANSL}-{major[1] if major else _GALTRANSL_DEFAULT}"
    number = re.match(r"v?(\d+)(?:\.(\d+))?", text)
    return f"{int(number[1])}.{int(number[2] or 0)}" if number else None


def version_in_name(name: str) -> str | None:
    """The version that a file, folder or repository name states. Other makers' `v0.1` is not Sakura's."""
    name = name.lower()
    if _GALTRANSL in name:
        major = re.search(r"(?<![a-z])v(\d)", name)
        return f"{_GALTRANSL}-{major[1] if major else _GALTRANSL_DEFAULT}"
    if "sakura" not in name:
        return None
    # SakuraLLM's own server spells it with no `v`, which must not be mistaken for a size such as 1.5B.
    found = re.search(r"(?<![a-z])v(\d+)[._](\d+)", name) or re.search(r"[-_ ](\d+)\.(\d+)(?![\db])", name)
    return f"{int(found[1])}.{int(found[2])}" if found else None
