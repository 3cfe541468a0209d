"""A `.rpy` source file. The game gets its translations as a table beside it, so that its logic cannot change."""

import re
from collections.abc import Iterator

from sakura.formats.account import Reason
from sakura.formats.games.renpy.syntax import Statement, String, spelled, statements
from sakura.formats.games.renpy.text import RenpyFile
from sakura.formats.games.template import Template, Translations, fill, has_slot
from sakura.utils.japanese import translatable

CHARACTER = re.compile(r"(?:([\w.]+)\s*=\s*)?\w*Character\(\s*(?:name\s*=\s*)?(?:__?\(\s*)?\Z")
ASSIGNMENT = re.compile(r'(?:default|define|\$)?\s*([\w.]+)\s*=\s*(?:__?\(\s*)?"\s*\)?')
_SHOWN = re.compile(
    r"(?:\b(?:__?|Text|Notify|Confirm|renpy\.(?:notify|input)|narrator)\(|renpy\.say\([^,]*,"
    r"|\b(?:text|textbutton|label|tooltip|alt|caption)|\b(?:config\.name|gui\.about)\s*=)\s*\Z"
)
_BLOCK = re.compile(r"(?:init\s+(?:-?\d+\s+)?)?(python|screen|style|transform|image|layeredimage|translate)\b.*:")
_ATL = re.compile(r"(?:show|scene|camera)\b.*:")
_ASSETS = re.compile(r"(?:play|queue|voice|scene|show|image|add|imagebutton)\b|.*(?:audio|font|\.play)")
_OLD_SPACES = r"\s+"
"""Up to version 8.0, a wide space in dialogue becomes a narrow one, and so the line goes by another key."""


class Script(RenpyFile):
    format = "renpy"

    def _read(self) -> None:
        self._entries: list[tuple[list[str], Template]] = []
        self._covered = set(self.facts.covered)
        for statement, block in in_blocks(self._source_text):
            place = f"line {statement.line}"
            self._omit(Reason.COMMENT, place, " ".join(statement.comments))
            self._omit(Reason.IDENTIFIER, place, statement.code)
            remaining = statement.strings
            if not block and (say := statement.say()):
                who, name, what = say
                remaining = [string for string in remaining if string is not what and string is not name]
                speaker = (name and name.value()) or self.facts.actors.get(who, "")
                if name:
                    self._python(name, self._character(speaker, place) if speaker not in self._covered else [])
                self._dialogue(what, place, self._speaker(speaker))
            for string in remaining:
                self._expression(statement, string, block, place)

    def table(self, translations: Translations) -> Iterator[tuple[str, str]]:
        """Each translated text, under every key by which some version of the engine looks it up."""
        for keys, template in self._entries:
            if (translation := fill(template, translations)) is not None:
                yield from ((key, translation) for key in keys)

    def _dialogue(self, string: String, place: str, speaker: str) -> None:
        lines = zip(string.said(), string.said(_OLD_SPACES), strict=False)
        for line, old_key in lines:
            if line not in self._covered:
                template = self._line(line, place, speaker)
                self._entries.append(([line, old_key], template))
                if len(string.said()) == 1:
                    self._replace(string.start, string.end, template, spelled)

    def _python(self, string: String, template: Template) -> None:
        if has_slot(template):
            self._entries.append(([string.value() or ""], template))

    def _expression(self, statement: Statement, string: String, block: str, place: str) -> None:
        if not translatable(string.body) or (text := string.value()) in self._covered:
            return
        before = code_before(statement, string)
        assigned = ASSIGNMENT.fullmatch(statement.code)
        if text is None or block == "translate":
            self._omit(Reason.CODE if text is None else Reason.TRANSLATED, place, string.body)
        elif CHARACTER.search(before):
            self._python(string, self._character(text, place))
        elif (
            _SHOWN.search(before)
            or (assigned and assigned[1] in self.facts.variables)
            or self._choices.translates(text)
        ):
            self._python(string, self._line(text, place))
        else:
            asset = block in ("image", "layeredimage", "transform") or _ASSETS.match(statement.code)
            self._omit(Reason.FILE_NAME if asset else Reason.CODE, place, text)


def code_before(statement: Statement, string: String) -> str:
    """The last of the statement's code before one of its strings."""
    return '"'.join(statement.code.split('"')[: statement.strings.index(string) + 1])[-200:]


def in_blocks(text: str) -> Iterator[tuple[Statement, str]]:
    """Each statement, with the kind of block that it stands in, unless that is the story's own script."""
    block, indent = "", 0
    for statement in statements(text):
        if statement.code and statement.indent <= indent:
            block = ""
        yield statement, block
        opened = _BLOCK.fullmatch(statement.code)
        if not block and (opened or _ATL.fullmatch(statement.code)):
            block, indent = opened[1] if opened else "transform", statement.indent
