"""The commands of an event. None is added or removed: a message that grows gets line breaks inside its last row."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from sakura.formats.account import Reason
from sakura.formats.base import one_line
from sakura.formats.games.codes import full_width
from sakura.formats.games.literals import Literal, fields, items, quoted, text_of
from sakura.formats.games.rpgmaker.messages import name_row
from sakura.formats.games.rpgmaker.plugins import PluginReader
from sakura.formats.games.rpgmaker.window import Window
from sakura.formats.games.template import Template
from sakura.formats.games.wrapping import hanging_indent, sentences
from sakura.utils.japanese import translatable

SHOW_TEXT, CHOICES, SCROLL_TEXT, COMMENT = 101, 102, 105, 108
NAME_INPUT, CHANGE_NAME, NICKNAME, PROFILE, SCRIPT, MV_PLUGIN, MZ_PLUGIN = 303, 320, 324, 325, 355, 356, 357
_WHEN, _LABELS, _PLUGIN_SUMMARY = 402, (118, 119), 657
_CONTINUATION = {SHOW_TEXT: 401, SCROLL_TEXT: 405, COMMENT: 408, SCRIPT: 655}
_ACTOR = re.compile(r"\\N\[(\d+)\]", re.IGNORECASE)


class Command(NamedTuple):
    number: int
    code: int
    indent: str
    parameters: list[Any]
    rows: list[Literal]
    """The text of the commands that continue it, after its own if it has any."""


def commands(listed: list[Any]) -> Iterator[Command]:
    command = None
    for number, entry in enumerate(map(fields, listed), 1):
        code, parameters = entry.get("code"), items(entry.get("parameters"))
        if not isinstance(code, int):
            continue
        row = parameters[:1] if parameters and isinstance(parameters[0], Literal) else []
        if command and code == _CONTINUATION.get(command.code):
            command.rows.extend(row)
            continue
        if command:
            yield command
        command = Command(number, code, str(entry.get("indent")), parameters, row if code in (COMMENT, SCRIPT) else [])
    if command:
        yield command


def scripts_of(command: Command) -> list[Literal]:
    """The rows of JavaScript that a command runs."""
    match command.code, command.parameters:
        case (111, [12, Literal() as script, *_]) | (122, [_, _, _, 4, Literal() as script, *_]):
            return [script]
    return command.rows if command.code == SCRIPT else []


def compared_name(command: Command) -> Literal | None:
    """The text that a branch compares an actor's name with."""
    match command.code, command.parameters:
        case 111, [4, _, 1, Literal() as name, *_]:
            return name
    return None


class EventReader(PluginReader):
    """What it does not take is left for `_walk` to account for."""

    _taken: set[int]

    def _take(self, literal: object, read: Callable[[str], Template]) -> None:
        if isinstance(literal, Literal) and translatable(literal.text):
            self._taken.add(literal.start)
            self._replace(literal.start, literal.end, read(literal.text), quoted)

    def _take_rows(
        self, rows: list[Literal], read: Callable[[str], Template], lay_out: Callable[[str], list[str]] | None = None
    ) -> None:
        """Several commands' strings as one text, whose rows are dealt out to them again."""
        text = "\n".join(row.text for row in rows)
        if not translatable(text):
            return
        self._taken.update(row.start for row in rows)
        gaps = [self._source_text[row.end : following.start] for row, following in pairwise(rows)]

        def encode(translation: str) -> str:
            written = (lay_out(translation) if lay_out else translation.split("\n")) + [""] * len(gaps)
            last = "\n".join(written[len(gaps) :]).rstrip("\n")
            return "".join(quoted(row) + gap for row, gap in zip(written, gaps, strict=False)) + quoted(last)

        self._replace(rows[0].start, rows[-1].end, read(text), encode)

    def _profile(self, text: str, place: str) -> Template:
        raise NotImplementedError

    def _events(self, listed: list[Any], where: str) -> None:
        choices: dict[str, list[Template]] = {}
        for command in commands(listed):
            place, code, parameters = f"{where}command {command.number}", command.code, command.parameters
            first, second = (*parameters, None, None)[:2]
            if code == SHOW_TEXT:
                self._message(command, place)
            elif code == SCROLL_TEXT:
                self._take_rows(
                    command.rows, partial(self._sentences, place=place), lambda text: Window(self.facts).rows(text)
                )
            elif code == CHOICES:
                choices[command.indent] = [
                    self._choice(choice, f"{place}, choice {number}") for number, choice in enumerate(items(first), 1)
                ]
            elif code == _WHEN and isinstance(first, int) and 0 <= first < len(choices.get(command.indent, ())):
                self._take(second, lambda _, template=choices[command.indent][first]: template)  # type: ignore[misc]
            elif code == COMMENT:
                self._take_rows(command.rows, partial(self._note, place=place, reason=Reason.COMMENT))
            elif code == CHANGE_NAME:
                self._take(second, partial(self._actor_name, place=place))
            elif code in (NICKNAME, PROFILE):
                self._take(second, partial(self._title if code == NICKNAME else self._profile, place=place))
            elif name := compared_name(command):
                linked = name.text in self.facts.linked and name.text not in self.facts.answers.get(str(second), ())
                self._take(name, partial(self._name if linked else partial(self._kept, Reason.COMPARED), place=place))
            elif code in (MV_PLUGIN, MZ_PLUGIN):
                self._plugin_command(command, place)
            else:
                self._take_rows(scripts_of(command), partial(self._script, place=place))
            if code not in (SCROLL_TEXT, COMMENT, SCRIPT):
                self._walk(parameters, place, _reason_for(code))

    def _walk(self, value: object, place: str, reason: Reason) -> None:
        """Account for the strings that no reader has taken."""
        if isinstance(value, Literal):
            if value.start not in self._taken and not value.text.isascii():
                self._take(value, partial(self._kept, reason, place=place))
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                if not isinstance(item, int):
                    self._walk(item, place, reason)

    def _message(self, command: Command, place: str) -> None:
        face, _, _, _, box = (*command.parameters, *[None] * 5)[:5]
        self._take(box, partial(self._name, place=place))
        names = self.facts.speakers
        source = "\n".join(row.text for row in command.rows)
        heading = None if text_of(box) else name_row(source, names)
        has_heading = bool(heading and heading[0].endswith("\n"))
        indent = hanging_indent(source.split("\n")[has_heading:])
        height = self.facts.message_rows

        def body(text: str, speaker: str) -> Template:
            return self._sentences(text, place, speaker or self._speaker(text_of(box)))

        def lay_out(text: str) -> list[str]:
            rows = Window(self.facts, face=bool(text_of(face))).rows(text, indent)
            if not has_heading or len(rows) <= height or height < 2:
                return rows
            # The engine turns the page by itself. The speaker heads each one.
            pages = (rows[start : start + height - 1] for start in range(1, len(rows), height - 1))
            return [row for page in pages for row in (rows[0], *page)]

        read = partial(self._with_speaker, place=place, body=body, names=names)
        self._take_rows(command.rows, partial(body, speaker="") if text_of(box) else read, lay_out)

    def _sentences(self, text: str, place: str, speaker: str = "") -> Template:
        return self._text(text, place, str, speaker, shown=sentences)

    def _speaker(self, name: str) -> str:
        return super()._speaker(_ACTOR.sub(lambda code: self.facts.actors.get(code[1], ""), name))

    def _actor_name(self, name: str, place: str) -> Template:
        return self._kept(Reason.COMPARED, name, place) if name in self.facts.ids else self._name(name, place)

    def _title(self, title: str, place: str) -> Template:
        """A nickname, the name that a map displays, or a type of skill or equipment."""
        return self._kept(Reason.COMPARED, title, place) if title in self.facts.ids else self._text(title, place)

    def _choice(self, choice: object, place: str) -> Template:
        def write(translation: str) -> str:
            return re.sub(r"(?:if|en)\(", lambda found: full_width(found[0], "("), one_line(translation))

        template = self._with_conditions(text_of(choice), place, partial(self._text, place=place, write=write))
        self._take(choice, lambda _: template)
        return template

    def _note(self, text: str, place: str, reason: Reason = Reason.PLUGIN) -> Template:
        return self._with_tags(text, place, partial(self._kept, reason, place=place))

    def _plugin_command(self, command: Command, place: str) -> None:
        match command.parameters:
            case [Literal() as line]:
                self._take(line, lambda text: self._command(text, place) or self._kept(Reason.PLUGIN, text, place))
            case [Literal() as plugin, _, _, arguments]:
                self._take_settings(arguments, plugin.text, place)

    def _take_settings(self, settings: object, plugin: str, place: str) -> None:
        for literal, template in self._settings(settings, plugin, "", place):
            self._taken.add(literal.start)
            self._replace(literal.start, literal.end, template, quoted)


def _reason_for(code: int) -> Reason:
    """Why the strings of a command that shows none are kept. Most name a picture or a sound."""
    if code in _LABELS:
        return Reason.IDENTIFIER
    if code in (_WHEN, _PLUGIN_SUMMARY, MZ_PLUGIN, 505):
        return Reason.NOT_SHOWN
    return Reason.FILE_NAME if code == SHOW_TEXT or 132 <= code <= 323 else Reason.OTHER_FIELD
