"""A scenario as tags, text and the other kinds of line, each with its position."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sakura.formats.base import FileLine, lines

_QUOTED = r"""(?:"[^"\n]*"|'[^'\n]*'|`[^`\n]*`)"""
TYRANO_TAG = rf"""\[(?:{_QUOTED}|\[[^\[\]\n]*\]|[^\[\]\n])*+\]"""
KIRIKIRI_TAG = r"""\[(?!\[)(?:=\s*[&%]?(?:"(?:`.|[^"`\n])*+"|'(?:`.|[^'`\n])*+')|`.|[^\]\n])*+\]"""
# A tag that is never closed takes the rest of its line.
_PIECE = {
    True: re.compile(rf"(?P<tag>{TYRANO_TAG}|\[.*)|(?:\\.?|[^\[\\])++"),
    False: re.compile(rf"(?P<tag>{KIRIKIRI_TAG}|\[(?!\[).*|\\\Z)|(?:\[\[|\\(?!\Z)|[^\[\\])++"),
}
_NAME = re.compile(r"[\[@]\s*([^\s\]]*)")
_ATTRIBUTE = re.compile(r"""(?<=\s)([^\s=\]"']+)\s*=\s*(?:([&%]?)(["'`])(.*?)(?<!`)\3|([^ \t\]]+))""")
_SCRIPT_ENDS = {"iscript": re.compile(r"[\[@]\s*endscript"), "html": re.compile(r"[\[@]\s*endhtml")}


class Attribute(NamedTuple):
    name: str
    start: int
    end: int
    value: str
    """With its `&` or `%`, if it is an expression or a macro's argument."""
    quoted: bool


class Token(NamedTuple):
    kind: Literal["tag", "text", "speaker", "label", "comment", "script"]
    line: int
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str:
        """A tag's."""
        return found[1].lower() if self.kind == "tag" and (found := _NAME.match(self.text)) else ""

    def attributes(self) -> Iterator[Attribute]:
        for found in _ATTRIBUTE.finditer(self.text):
            group = 4 if found[3] else 5
            start, end = found.span(group)
            yield Attribute(found[1], self.start + start, self.start + end, (found[2] or "") + found[group], group == 4)


def tokens(text: str, tyrano: bool) -> Iterator[Token]:
    in_comment = False
    script_end: re.Pattern[str] | None = None
    for line in lines(text):
        content = line.text.strip() if tyrano else line.text.lstrip("\t")
        start = line.start + line.text.index(content)
        if script_end:
            stop = found.start() if (found := script_end.search(content)) else len(content)
            yield Token("script", line.number, start, content[:stop])
            content, start, script_end = content[stop:], start + stop, None if found else script_end
        if tyrano and (in_comment or content == "/*"):
            in_comment = content != "*/"
            yield Token("comment", line.number, start, content)
            continue
        for token in _line(FileLine(line.number, start, content), tyrano):
            if script_end and not script_end.match(token.text):
                yield token._replace(kind="script")
            else:
                script_end = _SCRIPT_ENDS.get(token.name)
                yield token


def _line(line: FileLine, tyrano: bool) -> Iterator[Token]:
    number, start, text = line
    if text.startswith(";"):
        yield Token("comment", number, start, text)
    elif text.startswith("*"):
        yield Token("label", number, start, text)
    elif text.startswith("@"):
        yield Token("tag", number, start, text)
    elif tyrano and text.startswith("#"):
        yield Token("speaker", number, start, text)
    else:
        for piece in _PIECE[tyrano].finditer(text, tyrano and text.startswith("_")):
            yield Token("tag" if piece["tag"] else "text", number, start + piece.start(), piece[0])
