"""The interface of a game engine."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from sakura.errors import FileError
from sakura.formats.account import Notice
from sakura.formats.base import Kind, Source
from sakura.formats.games.facts import EngineFile, Facts
from sakura.games.fonts import Font

WRAPPER = r"(?:resources/app/|package\.nw/|Contents/Resources/app\.nw/)?(?:www/)?"
"""Where a desktop build keeps a game that is made for a browser."""


@dataclass(frozen=True)
class GameFiles:
    """Every name is relative to the game's folder, with `/` between its parts."""

    names: list[str]
    """Of all its files."""
    data: Mapping[str, bytes]
    """Those that the engine asked for."""
    encoding: str | None = None

    def text(self, name: str) -> str:
        """Empty for a file that cannot be read, which is reported when its own turn comes."""
        try:
            return Source({name: self.data[name]}, self.encoding, quiet=True).text
        except FileError:
            return ""


class Survey(NamedTuple):
    title: str
    facts: dict[str, Facts]
    """For each file that may hold text, in the order in which to translate them."""
    notices: tuple[Notice, ...] = ()


class Translated(NamedTuple):
    document: EngineFile
    texts: list[str | None]


@dataclass
class Patch:
    """The files to lay over the game."""

    support: Mapping[str, bytes]
    """The originals of the engine's `support_files`."""
    files: dict[str, bytes] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)

    def find(self, pattern: str) -> str | None:
        return next((name for name in self.support if re.search(pattern, name, re.IGNORECASE)), None)

    def text(self, name: str) -> str:
        """Of a support file, with the changes made so far."""
        data = self.files.get(name) or self.support.get(name)
        return Source({name: data}, quiet=True).text if data else ""


class Engine(ABC):
    id: ClassVar[str]
    name: ClassVar[str]
    text_files: ClassVar[str]
    support_files: ClassVar[str] = "(?!)"
    consulted_files: ClassVar[str] = "(?!)"
    """Patterns for the names of the files with text, of those that setting a font needs, and of those only read."""
    shared_kind: ClassVar[Kind | None] = "name"
    """The kind of segment whose source can have only one translation in the whole game. None is every kind."""
    codes: ClassVar[tuple[str, ...]] = ()
    """Patterns for the control codes in such segments."""

    def reads(self, name: str) -> bool:
        return bool(re.fullmatch(f"{self.text_files}|{self.support_files}|{self.consulted_files}", name, re.IGNORECASE))

    def matching(self, pattern: str, names: Iterable[str]) -> list[str]:
        return sorted(name for name in names if re.fullmatch(pattern, name, re.IGNORECASE))

    def unpacked(self, files: GameFiles) -> GameFiles:
        """With any files of text that another of them stands for."""
        return files

    @abstractmethod
    def survey(self, files: GameFiles) -> Survey:
        """Learn what each file has to know of the others."""

    def write(self, translated: Iterable[Translated], patch: Patch) -> None:
        for document, texts in translated:
            if any(text is not None for text in texts):
                patch.files |= document.render(texts)

    @abstractmethod
    def set_font(self, font: Font, patch: Patch) -> bool:
        """Called after `write`. False if the game lacks the file in which a font is set."""
