"""One of the files in `data/`, or `js/plugins.js`."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from sakura.errors import FileError
from sakura.formats import jsontext
from sakura.formats.account import Reason
from sakura.formats.base import one_line
from sakura.formats.games import literals
from sakura.formats.games.codes import RPG_MAKER_CODES
from sakura.formats.games.literals import Literal, fields, items, text_of
from sakura.formats.games.rpgmaker.events import EventReader
from sakura.formats.games.rpgmaker.window import Window
from sakura.formats.games.template import Slot, Template, Translations
from sakura.formats.games.wrapping import sentences

NAMED = ("actors", "classes", "skills", "items", "weapons", "armors", "enemies", "states")
"""The files whose entries' names the player sees."""
TYPES = ("skillTypes", "equipTypes")

_TERMS = ("gameTitle", "currencyUnit", "terms")
_PLUGIN_TERMS = ("elements", "weaponTypes", "armorTypes")
_ASSET = re.compile(r".+Name|.*(?:[Bb]g[ms]|[Mm]e|[Ss]e)|sounds|image|boat|ship|airship|advanced|tilesetNames")
_MESSAGES = ("message1", "message2", "message3", "message4")
_HELP_ROWS = 2
_SUBJECT = "%0"
"""MV puts a battler's name before a message such as `は倒れた！`. The model needs to see something in its place."""
_PLUGIN_LIST = re.compile(r"\$plugins\s*=\s*(\[.*\])", re.DOTALL)


def kind_of(name: str) -> str:
    return PurePosixPath(name).stem.lower()


def plugins_in(script: str) -> list[dict[str, Any]] | None:
    """The entries of `plugins.js`, or None if it has been edited into something other than JSON."""
    if not (found := _PLUGIN_LIST.search(script)):
        return None
    try:
        return list(map(fields, literals.load(" " * found.start(1) + jsontext.standard(found[1]), "plugins.js")))
    except FileError:
        return None


class RpgMakerData(EventReader):
    format = "rpgmaker"
    engines = ("rpgmaker-mv", "rpgmaker-mz")
    protect = ("|".join(RPG_MAKER_CODES),)  # As one, so that each line is searched once.

    def _read(self) -> None:
        self._taken = set()
        self._help: list[int] = []
        """The segments that have to fit the help window."""
        self._kind = kind_of(self.name)
        if self._kind == "plugins":
            self._read_plugins()
            return
        data = literals.load(self._source_text, self.name)
        self._entry(fields(data), "")
        for number, entry in enumerate(items(data)):
            self._entry(fields(entry), f"entry {number}, ")

    def overflows(self, translations: Translations) -> list[str]:
        long = (index for index in self._help if len(self._help_rows(translations[index] or "")) > _HELP_ROWS)
        return [self.segments[index].place for index in long]

    def _help_rows(self, text: str) -> list[str]:
        """The help window has no next page, so breaks between sentences are given up if need be."""
        rows = Window(self.facts).rows(text)
        return rows if len(rows) <= _HELP_ROWS else Window(self.facts).rows(text.replace("\n", ""))

    def _read_plugins(self) -> None:
        if (plugins := plugins_in(self._source_text)) is None:
            # untranslated: a place is stored, and is part of what identifies a segment
            self._replace(0, len(self._source_text), self._script(self._source_text, "the list of plugins"))
        for plugin in plugins or ():
            name = text_of(plugin.get("name"))
            if plugin.get("status"):
                self._take_settings(plugin.get("parameters"), name, "parameter")
            self._walk(plugin, f"plugin {name}", Reason.NOT_SHOWN)

    def _entry(self, entry: dict[str, Any], where: str) -> None:
        """A row of the database, the system, a map, an event, or one of its pages."""
        for key, value in entry.items():
            place = where + key
            if key == "list":
                self._events(items(value), where)
            elif key in ("events", "pages"):
                for number, member in enumerate(items(value), key == "pages"):
                    self._entry(fields(member), f"{where}{key[:-1]} {number}, ")
            elif key in _TERMS:
                self._terms(value, place)
            elif key in TYPES:
                for number, name in enumerate(items(value)):
                    self._take(name, partial(self._title, place=f"{place} {number}"))
            elif isinstance(value, Literal) and (read := self._reader(key)):
                self._take(value, partial(read, place=place))
            elif key in _PLUGIN_TERMS:
                self._walk(value, place, Reason.PLUGIN)
            elif key not in ("data", "params", "flags"):  # Long lists of numbers.
                hidden = key in ("name", "switches", "variables") or not _ASSET.fullmatch(key)
                self._walk(value, place, Reason.NOT_SHOWN if hidden else Reason.FILE_NAME)

    def _reader(self, key: str) -> Callable[..., Template] | None:
        if key == "name" and self._kind in NAMED:
            return self._actor_name if self._kind == "actors" else self._entry_name
        if key in _MESSAGES:
            return self._battle_message if self.facts.engine == "rpgmaker-mv" else self._text
        readers: dict[str, Callable[..., Template]] = {
            "note": self._note,
            "nickname": self._title,
            "displayName": self._title,
            "profile": self._profile,
            "description": self._profile,
        }
        return readers.get(key)

    def _terms(self, value: object, place: str) -> None:
        self._take(value, partial(self._text, place=place))
        for key, member in [*fields(value).items(), *enumerate(items(value))]:
            self._terms(member, f"{place} {key}")

    def _entry_name(self, name: str, place: str) -> Template:
        looked_up = name in self.facts.linked or name in self.facts.ids
        return self._actor_name(name, place) if looked_up else self._text(name, place)

    def _battle_message(self, text: str, place: str) -> Template:
        if text[0] not in "はがをにのともへ":
            return self._text(text, place)
        return self._text(
            text, place, lambda message: one_line(message).replace(_SUBJECT, ""), shown=lambda text: _SUBJECT + text
        )

    def _profile(self, text: str, place: str) -> Template:
        template = self._text(text, place, lambda text: "\n".join(self._help_rows(text)), shown=sentences)
        self._help += [piece.segment for piece in template if isinstance(piece, Slot)]
        return template
