"""Timed lyrics."""

import re
from collections.abc import Iterator

from sakura.formats.base import lines, one_line
from sakura.formats.inline import Inline, Mark, write
from sakura.formats.subtitles.base import Subtitles


class Lrc(Subtitles):
    format = "lrc"
    suffixes = (".lrc",)
    _example = "[00:01.00]text"

    _TIMES = re.compile(r"(?:\s*\[\d+:[\d:.,]+\])++")
    _WORD_TIME = re.compile(r"([<\[]\d+:[\d:.,]+[>\]])")

    def _cues(self) -> Iterator[tuple[int, int, str, str]]:
        for line in lines(self._text):
            if self._TIMES.match(line.text):
                yield line.start, line.end, line.place, ""

    def _read(self, cue: str) -> Inline[str]:
        pieces = enumerate(self._WORD_TIME.split(cue))
        return Inline([Mark("atom", piece) if index % 2 else piece for index, piece in pieces], timed=True)

    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        inline = self._read(original)
        text = re.sub(r"[<\[](?=\w+:)", lambda bracket: chr(ord(bracket[0]) + 0xFEE0), one_line(translation))
        line = write([*inline.head, *inline.fill(text), *inline.tail])
        return original + self._newline + line if bilingual else line
