"""Plain text, line for line, with or without the markup of Aozora Bunko and of web novel sites."""

import re

from sakura.formats import aozora
from sakura.formats.account import Noted, Reason
from sakura.formats.base import FileLine, Kind, Source, SourceSegment, lines, one_line, trim
from sakura.formats.inline import Inline, Mark, write
from sakura.formats.prose import Passage, Prose, chinese_apart, kept_in
from sakura.formats.ruby import RUBY_SIGNS, Ruby, without_html_ruby
from sakura.utils.japanese import GAP, translatable

_TAG = re.compile(
    rf"""(?P<character>※{aozora.NOTE})
    |(?P<layout>\[newpage\]|\[(?:pixivimage|uploadedimage|jump):[0-9-]+\]|<i[0-9]+\|[0-9]+>)
    |(?P<link>\[\[jumpuri:\ *+)(?P<label>[^\[\]>]*[^\[\]>\ ])(?P<address>\ *>[^\[\]]*\]\])
    |(?P<style>\[(?:chapter|b|i):)(?P<styled>(?:[^\[\]]++|\[[^\[\]]*+\]|\[\[[^\[\]]*+\]\])++)\]""",
    re.VERBOSE,
)
"""A character that Aozora only describes or pictures, and the tags of Pixiv and Narou."""
_MARKUP = re.compile(rf"[<{RUBY_SIGNS}{GAP}]")
"""Tags, notes, readings and Chinese beside Japanese have one of these. Most lines have none, which is quicker."""
_INSIDE_TAGS = str.maketrans("[]>", "［］＞")


class PlainText(Prose):
    format = "text"
    suffixes = (".txt", ".text")

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        numbered = list(lines(self._text))
        apparatus, declared = aozora.apparatus([line.text for line in numbered])
        self._ruby = Ruby(lambda: self._text, declared)
        passages = []
        for line in numbered:
            if line.number - 1 in apparatus:
                self._omit(Reason.COLOPHON, line.place, line.text)
            elif translatable(line.text):
                passages.append(self._passage(line))
        self._add_passages(source, passages)

    def _passage(self, line: FileLine) -> Passage:
        if not _MARKUP.search(text := line.text.strip()):
            return Passage(line.start, line.end, SourceSegment(text, line.place), ())
        noted: Noted = []
        sentence, inline = self._read(line.text, noted)
        kind: Kind = "heading" if sentence.heading or sentence.text.startswith("[chapter:") else "text"
        return Passage(line.start, line.end, SourceSegment(inline.text, line.place, kind), tuple(noted))

    def _read(self, line: str, noted: Noted) -> tuple[aozora.Sentence, Inline[str]]:
        sentence = aozora.read_line(without_html_ruby(line, noted), self._ruby, noted)
        tokens = chinese_apart(_tokens(sentence.text))
        noted += kept_in(tokens)
        return sentence, Inline(tokens)

    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        line = self._translated(original, one_line(translation))
        if not bilingual:
            return line
        unended = self._spans[index][1] == len(self._text)
        return self._newline.join([original, line, ""]) + self._newline * unended

    def _translated(self, original: str, translation: str) -> str:
        indent, text, padding = trim(original)
        if not _MARKUP.search(text):
            return indent + translation + padding
        sentence, inline = self._read(original, [])
        tokens = [*inline.head, *inline.fill(translation), *inline.tail]
        if any(isinstance(token, Mark) and token.role == "open" for token in tokens):
            tokens = [token.translate(_INSIDE_TAGS) if isinstance(token, str) else token for token in tokens]
        return sentence.around(write(tokens))


def _tokens(text: str) -> list[str | Mark[str]]:
    tokens: list[str | Mark[str]] = []
    position = 0
    for tag in _TAG.finditer(text):
        tokens.append(text[position : tag.start()])
        position = tag.end()
        if tag["link"]:
            address = Mark("close", tag["address"], reason=Reason.FILE_NAME)
            tokens += Mark("open", tag["link"], link=True), tag["label"], address
        elif tag["style"]:
            tokens += Mark("open", tag["style"]), *_tokens(tag["styled"]), Mark("close", "]")
        else:
            tokens.append(Mark("atom", tag[0], word=bool(tag["character"]), reason=Reason.LAYOUT_NOTE))
    return [*tokens, text[position:]]
