"""A file of a game is read with what was learned from the whole game, which travels beside it as a second file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from sakura.errors import FileError
from sakura.formats.base import Source
from sakura.formats.games.document import SpanDocument
from sakura.formats.games.template import Translations
from sakura.i18n import msg

FACTS_FILE = ".sakura-game"


@dataclass(frozen=True)
class Facts:
    engine: str
    linked: Sequence[str] = ()
    """Names that the game compares or looks up. Each has to be spelled alike everywhere, and unlike any other."""
    ids: Sequence[str] = ()
    """Names that it also looks up in a way that cannot be kept in step, and that therefore stay."""

    # RPG Maker.
    screen_width: int = 816
    font_size: int = 28
    message_rows: int = 4
    actors: Mapping[str, str] = field(default_factory=dict)
    """The names of the characters, by number or id."""
    speakers: Sequence[str] = ()
    """The first rows of messages that are names, though nothing marks them so."""
    typed_lengths: Mapping[str, int] = field(default_factory=dict)
    """The longest name that the player or an event can give an actor, by number."""
    answers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What branches expect the player to type as an actor's name, by number. It can be typed in Japanese only."""

    # TyranoScript and KiriKiri.
    attributes: Sequence[str] = ()
    """The attributes that the game's own macros show, each as `macro.attribute`."""

    # Ren'Py.
    variables: Sequence[str] = ()
    """Those that are given Japanese text and shown inside a sentence."""
    covered: Sequence[str] = ()
    """The texts of this file that the translator's own `tl` folder holds."""

    def encoded(self) -> bytes:
        return json.dumps(vars(self), ensure_ascii=False).encode(errors="backslashreplace")


def facts_of(files: Mapping[str, bytes]) -> Facts | None:
    try:
        return Facts(**json.loads(files[FACTS_FILE])) if FACTS_FILE in files else None
    except (ValueError, TypeError):
        raise FileError(
            msg("{name} is damaged, or from a later release. Add the game again.", name=FACTS_FILE)
        ) from None


class EngineFile(SpanDocument):
    """Subclasses read the file in `_read`."""

    engines: ClassVar[tuple[str, ...]]

    @classmethod
    def claims(cls, source: Source) -> bool:
        facts = facts_of(source.files)
        return facts is not None and facts.engine in cls.engines

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.facts = facts_of(source.files) or Facts(self.engines[0])
        self._read()

    def _read(self) -> None:
        raise NotImplementedError

    def rename(self, translations: Mapping[str, str]) -> None:
        """Take the translations of the game's names, for which codes have to be given room."""
        actors = {number: translations.get(name, name) for number, name in self.facts.actors.items()}
        self.facts = replace(self.facts, actors=actors)

    def overflows(self, translations: Translations) -> list[str]:
        """The places whose translations do not fit their window, however they are wrapped."""
        return []

    def _render(self, translations: list[str | None], bilingual: bool, traditional: bool) -> dict[str, bytes]:
        if bilingual:
            raise FileError(
                msg("{name} is part of a game, whose windows have no room for two languages.", name=self.name)
            )
        return super()._render(translations, bilingual, traditional)
