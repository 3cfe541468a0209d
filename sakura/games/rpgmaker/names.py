"""The names that an RPG Maker game gives, and the ways in which its events, scripts and plugins look for them."""

import re
from collections import defaultdict
from typing import Any

from sakura.formats.games import javascript
from sakura.formats.games.literals import fields, items, text_of
from sakura.formats.games.rpgmaker import events
from sakura.formats.games.rpgmaker.data import TYPES
from sakura.formats.games.rpgmaker.messages import known_plugins, may_be_name
from sakura.formats.games.rpgmaker.plugins import is_compared, is_name, is_sought
from sakura.games.rpgmaker.plugins import Lookups
from sakura.utils.japanese import translatable

_MOVE_ROUTE, _ROUTE_SCRIPT = 205, 45
_GIVEN_BY_PLUGINS = ("skills", "items", "weapons", "armors", "states")
"""Plugins take these by name. An actor's or an enemy's name among their arguments is mostly that of a picture."""
_DATABASE = re.compile(r"actor|class|skill|item|weapon|armor|enem[yi]|state|party|member|leader|equip", re.IGNORECASE)
_OTHER_NAMED = re.compile(r"event|picture|audio|bg[ms]|dataMap|dataTroops|animation|tileset", re.IGNORECASE)
"""These have names too, which are never translated."""
_ACTOR = re.compile(r"actor\((\d+)\)|_data\[(\d+)\]")
_TAG = re.compile(r"<([^<>:]+):[^<>]*>")
_WORD = re.compile(r"""[^\s<>:,=\[\]"'\\]+""")


class Names:
    def __init__(self) -> None:
        self.actors: dict[str, str] = {}
        self.typed_lengths: dict[str, int] = {}
        self.headings: dict[str, set[str]] = defaultdict(set)
        """First rows that may be names, each with the rows that follow it."""
        self._defined: set[str] = set()
        self._titles: set[str] = set()
        """Nicknames, the names that maps display, and the types of skills and equipment."""
        self._of_actor: dict[str, set[str]] = defaultdict(set)
        self._typed: set[str] = set()
        """The actors whose names the player enters."""
        self._branches: set[tuple[str, str]] = set()
        """An actor, and a text that a branch compares its name with."""
        self._scripted: set[tuple[str, str]] = set()
        """The same for scripts, with no actor if they name none."""
        self._doubtful: set[str] = set()
        """Strings that a script compares with something that may or may not be a name."""
        self._fragments: set[str] = set()
        """Strings that a script seeks inside a name."""
        self._given: set[str] = set()
        self._arguments: set[str] = set()
        self._plugins: dict[str, Lookups] = {}

    def linked(self) -> list[str]:
        return sorted(self._compared() & self._defined - set(self.ids()))

    def ids(self) -> list[str]:
        shown = self._defined | self._titles
        sought = {name for name in shown if any(fragment in name for fragment in self._fragments)}
        answers = {name for actor, name in self._scripted if self._is_answer(actor, name)}
        unlinked = self._compared() - self._defined
        of_plugins = {name for names in self.of_plugins().values() for name in names}
        return sorted(self._doubtful & shown | sought | answers | unlinked | self._arguments & self._given | of_plugins)

    def of_plugins(self) -> dict[str, list[str]]:
        """The names that each plugin's own code may look up."""
        shown = self._defined | self._titles
        found = {
            plugin: sorted(name for name in shown if name in names or any(part in name for part in fragments))
            for plugin, (names, fragments) in self._plugins.items()
        }
        return {plugin: names for plugin, names in found.items() if names}

    def answers(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for actor, name in sorted(self._branches):
            if self._is_answer(actor, name):
                found[actor].append(name)
        return dict(found)

    def _is_answer(self, actor: str, name: str) -> bool:
        """Whether the actor has that name only if the player types it, which the game lets them do in Japanese."""
        return actor in self._typed and name not in self._of_actor[actor]

    def _compared(self) -> set[str]:
        return {name for _, name in self._branches | self._scripted}

    def read_plugin(self, plugin: str, found: Lookups) -> None:
        self._plugins[plugin] = found

    def read_database(self, kind: str, rows: object) -> None:
        for number, row in enumerate(map(fields, items(rows))):
            self._read_entry(row)
            self._read_fixed_script(text_of(fields(row.get("damage")).get("formula")))
            if name := text_of(row.get("name")):
                self._defined.add(name)
                if kind in _GIVEN_BY_PLUGINS:
                    self._given.add(name)
                elif kind == "actors":
                    self.actors[str(number)] = name
                    self._of_actor[str(number)].add(name)

    def read_events(self, value: object) -> None:
        entry = fields(value)
        self._read_entry(entry)
        self._read_route(entry.get("moveRoute"))
        for member in items(value) + items(entry.get("events")) + items(entry.get("pages")):
            self.read_events(member)
        for command in events.commands(items(entry.get("list"))):
            self._read_command(command)

    def _read_entry(self, entry: dict[str, Any]) -> None:
        self._titles.update(text_of(entry[key]) for key in ("nickname", "displayName") if key in entry)
        self._titles.update(text_of(name) for key in TYPES if key in entry for name in items(entry[key]))
        if translatable(note := text_of(entry.get("note"))):
            self._read_fixed_script(note)
            hidden = _TAG.sub(lambda tag: "" if tag[1] in known_plugins()["tags"] else tag[0], note)
            if "<" in hidden:  # An entry's own name, in its note, is that of its picture or its reading.
                self._arguments |= set(_WORD.findall(_TAG.sub(_tag_value, hidden))) - {text_of(entry.get("name"))}

    def _read_route(self, route: object) -> None:
        for step in map(fields, items(fields(route).get("list"))):
            if step.get("code") == _ROUTE_SCRIPT:
                self._read_fixed_script("".join(map(text_of, items(step.get("parameters")))))

    def _read_command(self, command: events.Command) -> None:
        match command.code, command.parameters:
            case events.SHOW_TEXT, _:
                if len(command.rows) > 1 and may_be_name(heading := command.rows[0].text.strip()):
                    self.headings[heading].add(command.rows[1].text)
            case events.NAME_INPUT, [int(actor), int(length)]:
                self._typed.add(str(actor))
                self._allow(actor, length)
            case events.CHANGE_NAME, [int(actor), name]:
                self._defined.add(text_of(name))
                self._of_actor[str(actor)].add(text_of(name))
                self._allow(actor, len(text_of(name)))
            case events.NICKNAME, [_, name]:
                self._titles.add(text_of(name))
            case events.MV_PLUGIN, [line]:
                words = text_of(line).split(" ")
                if not {words[0], " ".join(words[:2])}.intersection(known_plugins()["commands"]):
                    self._arguments.update(_WORD.findall(" ".join(words[1:])))
            case events.MZ_PLUGIN, [plugin, _, _, arguments]:
                for key, value in fields(arguments).items():
                    if f"{text_of(plugin).rpartition('/')[2]}.{key}" not in known_plugins()["arguments"]:
                        self._arguments.update(_WORD.findall(text_of(value)))
            case code, [_, route] if code == _MOVE_ROUTE:
                self._read_route(route)
            case _ if compared := events.compared_name(command):
                self._branches.add((str(command.parameters[1]), compared.text))
            case _ if rows := events.scripts_of(command):
                self._read_script("\n".join(row.text for row in rows))

    def _read_script(self, script: str) -> None:
        if not _DATABASE.search(script) or _OTHER_NAMED.search(script):
            self._read_fixed_script(script)
            return
        actors = ["".join(found) for found in _ACTOR.findall(script)] or [""]
        for string in javascript.strings(script):
            if is_name(script, string):
                self._scripted.update((actor, string.text) for actor in actors)
            else:
                self._read_string(script, string)

    def _read_fixed_script(self, script: str) -> None:
        """One whose strings stay as they are, so that the names which it compares have to stay too."""
        for string in javascript.strings(script):
            self._read_string(script, string)

    def _read_string(self, script: str, string: javascript.String) -> None:
        if translatable(string.text):
            if is_sought(script, string):
                self._fragments.add(string.text)
            elif is_compared(script, string):
                self._doubtful.add(string.text)

    def _allow(self, actor: int, length: int) -> None:
        self.typed_lengths[str(actor)] = max(self.typed_lengths.get(str(actor), 0), min(length, 16))


def _tag_value(tag: re.Match[str]) -> str:
    return f" {tag[0].partition(':')[2]}"
