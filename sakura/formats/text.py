"""Plain text, with or without Aozora Bunko markup, line for line."""

from sakura.formats import aozora
from sakura.formats.base import Segment, Source, TextDocument, lines, one_line
from sakura.utils.japanese import translatable


class PlainText(TextDocument):
    format = "text"
    suffixes = (".txt", ".text")

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        skipped, self._ruby_declared = aozora.apparatus([line.text for line in lines(self._text)])
        for line in lines(self._text):
            if line.number - 1 not in skipped:
                sentence = aozora.read_line(line.text, self._ruby_declared)
                if translatable(sentence.text):
                    segment = Segment(sentence.text, line.place, "heading" if sentence.heading else "text")
                    self._add(line.start, line.end, segment)

    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        line = aozora.read_line(original, self._ruby_declared).around(one_line(translation))
        if not bilingual:
            return line
        unended = self._spans[index][1] == len(self._text)
        return self._newline.join([original, line, ""]) + self._newline * unended
