"""Timed lyrics."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import ClassVar

from sakura.formats.account import Noted, Reason
from sakura.formats.base import Source, lines, one_line
from sakura.formats.inline import Mark, write
from sakura.formats.subtitles.base import Subtitles
from sakura.formats.subtitles.languages import Cue


class Lrc(Subtitles):
    format = "lrc"
    suffixes = (".lrc",)
    _example = "[00:01.00]text"

    _TIMES = re.compile(r"(?:\s*\[\d+:[\d:.,]+\])++")
    _TAG = re.compile(r"([<\[]\d+:[\d:.,]+[>\]])")
    _OUTSIDE: ClassVar[Mapping[str, Reason]] = {"[": Reason.METADATA}

    def __init__(self, source: Source) -> None:
        self._times: dict[str, str] = {}
        """What each line starts with, by its place."""
        super().__init__(source)

    def _may_be_empty(self) -> bool:
        return all(line.text.lstrip()[:1] in ("", "[") for line in lines(self._text))

    def _cues(self) -> Iterator[Cue]:
        # A translation is a second line with the same times.
        seen: Counter[str] = Counter()
        for line in lines(self._text):
            if times := self._TIMES.match(line.text):
                self._times[line.place] = times[0]
                seen[times[0]] += 1
                yield Cue(
                    line.start + times.end(),
                    line.end,
                    line.place,
                    times[0].partition("]")[0],
                    track=str(seen[times[0]]),
                )

    def _tokens(self, cue: str, noted: Noted) -> list[str | Mark[str]]:
        return [Mark("atom", piece) if index % 2 else piece for index, piece in enumerate(self._TAG.split(cue))]

    def _is_timed(self, cue: str) -> bool:
        return True

    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        inline = self._read(original, [])
        text = re.sub(r"[<\[](?=\w+:)", lambda bracket: chr(ord(bracket[0]) + 0xFEE0), one_line(translation))
        line = write([*inline.head, *inline.fill(text), *inline.tail])
        return original + self._newline + self._times[self.segments[index].place] + line if bilingual else line
