"""The conventions that stand inside RPG Maker's strings, in its own files and in tables made of them."""

import re
import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, repeat
from typing import Literal

from sakura.formats.account import Reason
from sakura.formats.base import one_line
from sakura.formats.games.codes import CODE, full_width, without_ruby
from sakura.formats.games.document import GameDocument
from sakura.formats.games.template import Template
from sakura.formats.games.wrapping import continues, hanging_indent, paragraphs, row_width, sentences, wrap_into
from sakura.utils.japanese import translatable

Body = Callable[[str, str], Template]
"""Reads what is left of a message, given its speaker."""

_NAME_BOX = re.compile(r"\\n[clrw1-5]?<(?![a-z/])([^<>\n]{0,60})>|\\nw\[(?!\d+\])([^\[\]\n]{0,60})\]", re.IGNORECASE)
_CODES = r"(?:\\[A-Za-z]+\[\d+\]|\\[<>{}])*"
_NAME = r"(?:\\[NP]\[\d+\]|[^\s\\。、！!…「」『』（）()【】\[\]<>：:]|(?<=\S)[ 　](?=\S)){1,20}?"
_NAME_ROWS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\s*{_CODES}【([^【】\n]{{1,30}})】{_CODES}(?:[ 　]*\r?\n|(?=[「『（]))",
        rf"\s*{_CODES}\\C\[\d+\]({_NAME})[：:]?\\C(?:\[0\])?{_CODES}[：:]?[ 　]*\r?\n",
        rf"\s*{_CODES}({_NAME}){_CODES}[：:][ 　]*\r?\n",
        rf"\s*{_CODES}({_NAME})(?<![はがをにのともへで]){_CODES}[ 　]*\r?\n(?=\s*{_CODES}[「『（(])",
        rf"\s*{_CODES}(\\[NP]\[\d+\]){_CODES}[ 　]*\r?\n(?![はがをにのともへ])",
    )
]
_BREAK = re.compile(r"\r\n?|\n")
_FIRST_ROW = re.compile(r"\s*([^\r\n]+?)\s*\r?\n")
_CONDITION = r"(?<![A-Za-z])(?:if|en)\((?:[^()]|\([^()]*\))*\)"
_CHOICE = re.compile(rf"((?:\s*{_CONDITION})*+)(.*?)((?:{_CONDITION}\s*)*)", re.DOTALL)
_INNER_CONDITION = re.compile(r"(?<![A-Za-z])(?:if|en)\(!?[sv]\[\d+\][^()]*\)")
_TAG = re.compile(r"<([^<>:]+)(:?)([^<>]*)>")


@cache
def known_plugins() -> dict[str, list[str]]:
    return tomllib.loads(files(__package__).joinpath("plugins.toml").read_text(encoding="utf-8"))


class MessageReader(GameDocument):
    def _shows(self, kind: Literal["commands", "tags", "arguments", "calls"], name: str) -> bool:
        return name in known_plugins()[kind] or self._choices.shows(name)

    def _with_speaker(self, text: str, place: str, body: Body, names: Sequence[str] = ()) -> Template:
        """A message, with its name box or its first row as a speaker. A row that is one of `names` needs no marks."""
        if box := _NAME_BOX.search(text):
            group = box.lastindex or 0
            speaker = self._speaker(box[group])
            name = self._name(box[group], place, lambda name: full_width(one_line(name), "<>[]"))
            opening, close = text[box.start() : box.start(group)], text[box.end(group) : box.end()]
            return [*body(text[: box.start()], speaker), opening, *name, close, *body(text[box.end() :], speaker)]
        if row := name_row(text, names):
            name, speaker = self._name(row[1], place), self._speaker(row[1])
            return [text[: row.start(1)], *name, text[row.end(1) : row.end()], *body(text[row.end() :], speaker)]
        return body(text, "")

    def _with_conditions(self, text: str, place: str, body: Callable[[str], Template]) -> Template:
        """A choice, less the `if(…)` and `en(…)` with which plugins hide or disable it."""
        if "(" not in text or len(text) > 500 or not (choice := _CHOICE.fullmatch(text)):
            return body(text)
        after = "".join(_INNER_CONDITION.findall(choice[2])) + choice[3]  # Plugins find one anywhere.
        self._omit(Reason.CODE, place, choice[1] + after)
        return [choice[1], *body(_INNER_CONDITION.sub("", choice[2])), after]

    def _with_tags(self, text: str, place: str, between: Callable[[str], Template]) -> Template:
        """A note. Of its tags, the values of the listed ones are translated."""
        template: Template = []
        done = 0
        for tag in _TAG.finditer(text):
            shown = tag[2] and self._shows("tags", tag[1])
            if not shown and not _stands_alone(tag):
                continue
            template += [*between(text[done : tag.start()]), f"<{tag[1]}{tag[2]}"]
            self._omit(Reason.IDENTIFIER, place, tag[1])
            if shown:
                template += self._tag_value(tag[1], tag[3], place)
            else:
                template += self._kept(Reason.PLUGIN, tag[3], place, _inside_tag)
            template.append(">")
            done = tag.end()
        return template + between(text[done:])

    def _tag_value(self, key: str, value: str, place: str) -> Template:
        if key.endswith(("カテゴリ", "Category")):  # A list, whose members gather the entries that share them.
            members = re.split("(,)", value)
            return [part for member in members for part in self._name(member, place, _one_argument)]
        if key == "namePop":
            return self._arguments(value, place)
        return self._passage(value, place, escape=_inside_tag)

    def _passage(self, text: str, place: str, speaker: str = "", escape: Callable[[str], str] = str) -> Template:
        """Rows of text in a window of unknown width. A sentence gets no more rows than it had, and the same breaks."""
        if not translatable(text):
            return [text]
        plain = without_ruby(text.strip())[0]
        breaks = _BREAK.findall(plain)
        groups = paragraphs(_BREAK.split(plain))

        def write(translation: str) -> str:
            rows = escape(translation).split("\n")
            if len(rows) == len(groups) <= len(breaks):
                width = max(row_width(row) for group in groups for row in group)
                wrapped = map(wrap_into, rows, repeat(width), map(len, groups), map(hanging_indent, groups))
                rows = list(chain.from_iterable(wrapped))
            ends = chain(breaks, repeat(breaks[-1] if breaks else "\n"))
            return rows[0] + "".join(end + row for row, end in zip(rows[1:], ends, strict=False))

        template = self._text(text, place, write, speaker, shown=sentences)
        newline = breaks[0] if breaks else "\n"
        return [piece if isinstance(piece, str) else piece._replace(newline=newline) for piece in template]

    def _command(self, text: str, place: str) -> Template | None:
        """One of MV's plugin commands, if it is known to show its arguments."""
        words = text.split(" ")
        for count in (2, 1):
            if len(words) > count and self._shows("commands", name := " ".join(words[:count])):
                self._omit(Reason.PLUGIN, place, name)
                return [name + " ", *self._arguments(" ".join(words[count:]), place)]
        return None

    def _arguments(self, text: str, place: str) -> Template:
        """The engine splits at spaces and plugins at commas, so each piece is translated by itself and gets none."""
        pieces = re.split("([ ,])", text)
        return [part for piece in pieces for part in self._text(piece, place, _one_argument)]


def may_be_name(row: str) -> bool:
    return bool(re.fullmatch(_NAME, row, re.IGNORECASE)) and not continues(row, "某")


def name_row(text: str, names: Sequence[str] = ()) -> re.Match[str] | None:
    """The start of a message, if it names the speaker, who is its first group."""
    if (first := _FIRST_ROW.match(text, 0, 200)) and first[1] in names and text[first.end() :].strip():
        return _FIRST_ROW.match(text)
    rows = (pattern.match(text) for pattern in _NAME_ROWS)
    return next((row for row in rows if row and text[row.end() :].strip()), None)


def _stands_alone(tag: re.Match[str]) -> bool:
    """Whether no words share its row. In a sentence it is a control code, and goes where the translation puts it."""
    text = tag.string
    before = text[max(tag.start() - 300, 0) : tag.start()].rpartition("\n")[2]
    after = text[tag.end() : tag.end() + 300].partition("\n")[0]
    markup = not tag[2] and CODE.fullmatch(tag[0])
    argument = re.search(r"\\\w+\Z", before)
    return not markup and not argument and not translatable(_TAG.sub("", before + after))


def _inside_tag(text: str) -> str:
    return full_width(text, "<>")


def _one_argument(text: str) -> str:
    return full_width(one_line(text), " ,<>") or "\u3000"
