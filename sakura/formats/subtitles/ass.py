"""Advanced SubStation Alpha and its forerunner."""

import re
from collections.abc import Iterator

from sakura.errors import FileError
from sakura.formats.base import lines
from sakura.formats.inline import Inline, Mark, write
from sakura.formats.subtitles.base import Subtitles
from sakura.utils.japanese import translatable


class Ass(Subtitles):
    format = "ass"
    suffixes = (".ass", ".ssa")
    _example = "Dialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,text"

    _EVENT = re.compile(r"\s*(format|dialogue)\s*:", re.IGNORECASE)
    _TAG = re.compile(r"(\{[^{}]*\}|\\[nh])")
    _DRAWING = re.compile(r"\\p(\d+)")
    _KARAOKE = re.compile(r"\\(?:k[fot]?|K)\d")

    def _may_be_empty(self) -> bool:
        return "[events]" in self._text.lower()

    def _cues(self) -> Iterator[tuple[int, int, str, str]]:
        fields = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]
        for line in lines(self._text):
            if not (event := self._EVENT.match(line.text)):
                continue
            rest = line.text[event.end() :]
            if event[1].lower() == "format":
                named = [field.strip().lower().replace("actor", "name") for field in rest.split(",")]
                fields = named if named[-1] == "text" else fields
            elif len(values := rest.split(",", len(fields) - 1)) == len(fields):
                speaker = values[fields.index("name")].strip() if "name" in fields else ""
                yield line.end - len(values[-1]), line.end, line.place, speaker
            elif translatable(rest):
                raise FileError(f"{self.name} lacks some of a dialogue's fields on {line.place}. Correct it there.")

    def _read(self, cue: str) -> Inline[str]:
        tokens: list[str | Mark[str]] = []
        drawing = False
        for index, piece in enumerate(self._TAG.split(cue)):
            if index % 2 and (scales := self._DRAWING.findall(piece)):
                drawing = bool(scales[-1].strip("0"))
            tokens.append(Mark("atom", piece) if index % 2 or drawing else piece.replace("\\N", "\n"))
        return Inline(tokens, timed=len(self._KARAOKE.findall(cue)) > 1)

    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        inline = self._read(original)
        if bilingual:
            return original + "\\N" + self._escape(inline.without_codes(translation))
        return write([*inline.head, *inline.fill(translation, ordered=True), *inline.tail], self._escape)

    def _escape(self, text: str) -> str:
        return text.translate({ord("{"): "｛", ord("}"): "｝", ord("\\"): "＼", ord("\n"): "\\N"})
