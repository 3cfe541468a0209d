"""A file of a `tl` folder, as the launcher's "Generate Translations" writes it. Its empty entries are filled."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sakura.errors import FileError
from sakura.formats.account import Reason
from sakura.formats.base import Source
from sakura.formats.games.document import ADD_AS_GAME
from sakura.formats.games.facts import FACTS_FILE
from sakura.formats.games.renpy.syntax import String, spelled, statements
from sakura.formats.games.renpy.text import RenpyFile
from sakura.i18n import msg, sentences

HEADER = re.compile(r"^translate\s+(\w+)\s+(\w+)\s*:", re.MULTILINE)


class Entry(NamedTuple):
    place: str
    who: str
    original: str
    translation: str
    target: String
    is_name: bool = False
    in_table: bool = False


def entries(text: str) -> Iterator[Entry]:
    """A line's original is the comment above it, and a string's is its `old`."""
    block, old = "", None
    commented: list[tuple[str, String | None, String]] = []
    for statement in statements(text):
        if header := HEADER.match(statement.code):
            block, commented = header[2], []
        elif block == "strings" and statement.strings:
            value, string = statement.strings[0].value(), statement.strings[0]
            if statement.code.startswith("new") and old is not None and value is not None:
                yield Entry(f"line {statement.line}", "", old, value, string, in_table=True)
            old = value if statement.code.startswith("old") else None
        elif not statement.code:
            commented += filter(None, (inner.say() for inner in statements(statement.comments[0])))
        elif block not in ("", "python") and commented and (say := statement.say()):
            (_, old_name, old_line), (who, name, line) = commented.pop(0), say
            if old_name and name:
                who = old_name.value() or ""
                yield Entry(block, "", who, name.value() or "", name, is_name=True)
            yield Entry(block, who, "\n".join(old_line.said()), "\n".join(line.said()), line)


class Translation(RenpyFile):
    format = "renpy-tl"
    suffixes = (".rpy",)

    @classmethod
    def claims(cls, source: Source) -> bool:
        if FACTS_FILE in source.files:
            return super().claims(source) and "/tl/" in source.name
        return len(source.files) == 1 and source.suffix in cls.suffixes

    def _read(self) -> None:
        header = HEADER.search(self._source_text)
        if not header and "/tl/" not in self.name:
            raise FileError(
                sentences(
                    msg("{name} is a Ren'Py script, and not a file of a tl folder.", name=self.name),
                    msg("Translate the game's whole folder, the one that holds `game`.").on_page(ADD_AS_GAME),
                ),
                reason="part_of_game",
            )
        self.language = header[1] if header else ""
        self.table_keys: set[str] = set()
        for place, who, original, translation, target, is_name, in_table in entries(self._source_text):
            if in_table:
                self.table_keys.add(original)
            if translation not in ("", original):
                self._omit(Reason.TRANSLATED, place, original)
                continue
            speaker = self._speaker(self.facts.actors.get(who) or ("" if who.isascii() else who))
            template = self._character(original, place) if is_name else self._line(original, place, speaker)
            self._replace(target.start, target.end, template, spelled)
