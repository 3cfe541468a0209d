"""The released files of releases.toml, and the names that users know them by."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from sakura.models.sizing.shape import Shape


@dataclass(frozen=True)
class Release:
    name: str
    """The short name, such as `sakura-7b-v1.0-iq4xs`."""
    family: str
    """The same without the precision."""
    repository: str
    file: str
    size: int
    shape: Shape
    purpose: str
    """What it was trained to translate: `novels` or `games`."""
    licence: str
    advised_slots: int | None = None


@cache
def releases() -> tuple[Release, ...]:
    """In order of preference."""
    data = tomllib.loads(files(__package__).joinpath("releases.toml").read_text(encoding="utf-8"))
    return tuple(
        Release(
            f"{family}-{precision}",
            family,
            f"{data['owner']}/{model['repository']}",
            file["name"],
            file["bytes"],
            shape,
            model["purpose"],
            data["licence"],
            file.get("advised_slots"),
        )
        for family, model in data["models"].items()
        if (shape := Shape.of(data["shapes"][model["shape"]]))
        for precision, file in model["files"].items()
    )


def find_releases(name: str) -> list[Release]:
    """The one that a short name or a file's name means, or all the files of a family or a repository."""
    key = _spelling(name)
    exact = [
        release
        for release in releases()
        if key in map(_spelling, (release.name, release.file, f"{release.repository}/{release.file}"))
    ]
    return exact or [release for release in releases() if key in map(_spelling, (release.family, release.repository))]


def release_of_file(name: str) -> Release | None:
    return next((release for release in releases() if release.file.lower() == name.lower()), None)


def _spelling(name: str) -> str:
    """`IQ4_XS` and `iq4xs` are one precision."""
    return re.sub(r"[-_\s]|\.gguf$", "", name.strip().lower())
