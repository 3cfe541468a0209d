"""Line for line. Code, front matter, addresses and the marks of the layout stay as they are."""

import html
import re
from collections.abc import Iterator

from sakura.formats.account import Noted, Reason
from sakura.formats.base import FileLine, Kind, Source, SourceSegment, lines, one_line
from sakura.formats.inline import Inline, write
from sakura.formats.markdown.spans import escape, read_spans
from sakura.formats.prose import Passage, Prose, chinese_apart, kept_in
from sakura.formats.ruby import Ruby
from sakura.utils.japanese import translatable

_PREFIX = re.compile(r"(?:[ \t]*+(?:>|(?:[-*+]|[0-9]{1,9}[.)])[ \t](?:\[[ xX]\] )?|\[\^[^\[\]]+\]:))*+[ \t]*")
_LIST_MARKER = re.compile(r"[^>\s]")
_HEADING = re.compile(r"#{1,6}(?:[ \t]+|(?=[^\x00-\x7f]))")
_HEADING_END = re.compile(r"(?<=\s)(?:#+|\{#[^{}]*\})$")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)\s*")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}|\$\$(?!.*\$\$)")
_RAW = re.compile(r"<!--(?!.*-->)|<(script|style|pre)\b", re.IGNORECASE)
_DEFINITION = re.compile(r"\[([^\[\]^][^\[\]]*)\]:\s*\S+(?:\s+[\"'(].*)?\s*$")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*[\r\n]+[\w-]+ ?[:=].*?[\r\n]\1[ \t]*(?:[\r\n]|\Z)", re.DOTALL)
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|:>\s]+")
_CELL = re.compile(r"(?:[^|\\]++|\\.?)++")
_BLOCK_START = re.compile(r"^\s*(?:[0-9]+(?=[.)](?:\s|$))|(?=[-+#>=]))")


class Markdown(Prose):
    format = "markdown"
    suffixes = (".md", ".markdown")

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        prose = list(self._prose())
        definitions = [_DEFINITION.match(line.text, start) for line, start in prose]
        self._references = {definition[1].casefold() for definition in definitions if definition}
        self._ruby = Ruby(lambda: self._text)
        self._joints: dict[int, str] = {}
        """What separates a segment from its source in a bilingual file, by the start of its span."""
        passages: list[Passage] = []
        in_table = False
        for index, (line, start) in enumerate(prose):
            following = prose[index + 1][0].text if index + 1 < len(prose) else ""
            in_table = "|" in line.text and (in_table or bool(_TABLE_RULE.fullmatch(following)))
            text = line.text.rstrip()
            self._omit(Reason.IDENTIFIER, line.place, text[:start])  # A footnote's label.
            if definitions[index]:
                self._omit(Reason.FILE_NAME, line.place, text[start:])
            elif in_table:
                for cell in _CELL.finditer(text, start):
                    passages += self._passage(line, *cell.span(), "text", "<br>")
            elif heading := _HEADING.match(text, start):
                closing = _HEADING_END.search(text, heading.end())
                joint = self._newline + _LIST_MARKER.sub(" ", text[:start]) + heading[0]
                passages += self._passage(
                    line, heading.end(), closing.start() if closing else len(text), "heading", joint
                )
                self._omit(Reason.IDENTIFIER, line.place, closing[0] if closing else "")
            else:
                kind: Kind = "heading" if not start and _UNDERLINE.fullmatch(following) else "text"
                joint = "  " + self._newline + _LIST_MARKER.sub(" ", re.sub(r"\[[ xX]\] ", "", text[:start]))
                hard_break = (len(text) - len(text.rstrip("\\"))) % 2
                passages += self._passage(line, start, len(text) - hard_break, kind, joint)
        self._add_passages(source, passages)

    def _prose(self) -> Iterator[tuple[FileLine, int]]:
        """Each line outside code, with where its text starts after the marks of quotes and lists."""
        front_matter = _FRONT_MATTER.match(self._text)
        closer: re.Pattern[str] | None = None
        block = Reason.CODE
        in_paragraph = in_list = False
        for line in lines(self._text):
            if front_matter and line.start < front_matter.end():
                self._omit(Reason.METADATA, line.place, line.text)
                continue
            prefix = _PREFIX.match(line.text)
            start = prefix.end() if prefix else 0
            rest = line.text[start:]
            indented = line.text.startswith(("    ", "\t"))
            if closer:
                closer = None if closer.search(rest) else closer
            elif indented and not in_paragraph and not in_list:
                block = Reason.CODE
            elif fence := _FENCE.match(rest):
                closer = re.compile(r"\$\$" if fence[0] == "$$" else rf"^{fence[0][0]}{{{len(fence[0])},}}\s*$")
                block, in_paragraph = Reason.CODE, False
            elif raw := _RAW.match(rest):
                end = f"</{raw[1].lower()}>" if raw[1] else "-->"
                closer = None if end in rest.lower() else re.compile(end, re.IGNORECASE)
                block = Reason.CODE if raw[1] else Reason.COMMENT
            else:
                if _LIST_MARKER.search(line.text, 0, start):
                    in_list = True
                elif rest and not start and not in_paragraph:
                    in_list = False
                in_paragraph = bool(rest) and not _HEADING.match(rest)
                yield line, start
                continue
            self._omit(block, line.place, line.text)

    def _passage(self, line: FileLine, start: int, end: int, kind: Kind, joint: str) -> Iterator[Passage]:
        """The span as a passage, if it has any Japanese."""
        end = start + len(line.text[start:end].rstrip(" \t"))
        start = end - len(line.text[start:end].lstrip(" \t"))
        if translatable(html.unescape(span := line.text[start:end])):
            noted: Noted = []
            segment = SourceSegment(self._read(span, noted).text, line.place, kind)
            self._joints[line.start + start] = joint
            yield Passage(line.start + start, line.start + end, segment, noted)

    def _read(self, span: str, noted: Noted) -> Inline[str]:
        tokens = read_spans(span, self._references, noted)
        tokens = chinese_apart(self._ruby.strip_between(tokens, noted), escape)
        noted += kept_in(tokens)
        return Inline(tokens)

    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        inline = self._read(original, [])
        tokens = [*inline.head, *inline.fill(one_line(translation).strip()), *inline.tail]
        written = _BLOCK_START.sub(lambda start: start[0] + "\\", write(tokens, escape))
        return original + self._joints[self._spans[index][0]] + written if bilingual else written
