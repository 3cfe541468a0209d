"""Advanced SubStation Alpha and its forerunner."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from sakura.errors import FileError
from sakura.formats.account import Noted, Reason
from sakura.formats.base import Source, lines
from sakura.formats.inline import Mark, write
from sakura.formats.prose import Passage
from sakura.formats.subtitles.base import Subtitles
from sakura.formats.subtitles.broadcast import PICTURED, Setting, ends_squeezed, pictured, without_typesetting
from sakura.formats.subtitles.languages import Cue
from sakura.i18n import msg
from sakura.utils.japanese import HAN, KANA, translatable

_ROWS_ON_SCREEN = 16


class Ass(Subtitles):
    format = "ass"
    suffixes = (".ass", ".ssa")
    _example = "Dialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,text"

    _EVENT = re.compile(r"\s*(format|dialogue)\s*:", re.IGNORECASE)
    _STYLE = re.compile(r"(?i)\s*style\s*:([^,]*),[^,]*,\s*([0-9]{1,6})")
    _TAG = re.compile(rf"(\{{[^{{}}]*\}}|\\[nh]|{PICTURED})")
    _HARD_SPACE = re.compile(r"(?<=[^\x00-\x7f])\\h(?=[^\x00-\x7f])")
    _DRAWING = re.compile(r"\\p(\d+)")
    _KARAOKE = re.compile(r"\\(?:k[fot]?|K)\d")
    _FURIGANA = re.compile(rf"[#＃]?[|｜][<!＜！]?([{KANA}ー]++)$|^[#＃]$")
    """In a syllable of Aegisub's karaoke, a reading follows a bar, and `#` continues the kanji before it."""
    _KANJI = re.compile(f"[{HAN}]")
    _OUTSIDE: ClassVar[Mapping[str, Reason]] = {
        "comment": Reason.COMMENT,
        ";": Reason.COMMENT,
        "style": Reason.MARKUP,
        "dialogue": Reason.MARKUP,
        "": Reason.METADATA,
    }

    def __init__(self, source: Source) -> None:
        self._showings: dict[str, tuple[str, Setting]] = {}
        """When each cue appears and how it is set, by its place."""
        super().__init__(source)

    def _may_be_empty(self) -> bool:
        return "[events]" in self._text.lower()

    def _cues(self) -> Iterator[Cue]:
        fields = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]
        sizes: dict[str, int] = {}
        for line in lines(self._text):
            if defined := self._STYLE.match(line.text):
                sizes[defined[1].strip()] = int(defined[2])
            if not (event := self._EVENT.match(line.text)):
                continue
            rest = line.text[event.end() :]
            if event[1].lower() == "format":
                named = [field.strip().lower().replace("actor", "name") for field in rest.split(",")]
                fields = named if named[-1] == "text" else fields
            elif len(values := rest.split(",", len(fields) - 1)) == len(fields):
                given = dict(zip(fields, map(str.strip, values), strict=True))
                style = given.get("style", "")
                self._showings[line.place] = given.get("start", ""), Setting.of(values[-1], style, sizes.get(style))
                clocks = f"{given.get('start')} {given.get('end')}"
                yield Cue(line.end - len(values[-1]), line.end, line.place, clocks, given.get("name", ""), style)
            elif translatable(rest):
                raise FileError(
                    msg(
                        "{name} lacks some of a dialogue's fields on line {line}. Correct it there.",
                        name=self.name,
                        line=line.number,
                    ),
                    reason="damaged",
                    line=line.number,
                )

    def _find_readings(self, passages: Sequence[Passage]) -> dict[int, tuple[int, Reason]]:
        """Broadcasts set a reading as a cue of its own: small kana, beside kanji that appear at the same time."""
        showings = [self._showings[passage.segment.place] for passage in passages]
        in_kanji = [bool(self._KANJI.search(passage.segment.text)) for passage in passages]
        bases: dict[str, list[int]] = defaultdict(list)
        for position, (time, _) in enumerate(showings):
            if in_kanji[position] and len(bases[time]) < _ROWS_ON_SCREEN:
                bases[time].append(position)
        return {
            position: (base, reason)
            for position, (time, setting) in enumerate(showings)
            if not in_kanji[position]
            for base in bases[time]
            if (reason := setting.annotates(showings[base][1]))
        }

    def _shown(self, cue: str) -> str:
        return super()._shown(cue).replace("\\N", "\n\n")

    def _tokens(self, cue: str, noted: Noted) -> list[str | Mark[str]]:
        tokens: list[str | Mark[str]] = []
        drawing, timed = False, self._is_timed(cue)
        for index, piece in enumerate(self._TAG.split(self._HARD_SPACE.sub(" ", without_typesetting(cue, noted)))):
            if index % 2 and (scales := self._DRAWING.findall(piece)):
                drawing = bool(scales[-1].strip("0"))
            if index % 2 or drawing:
                tokens.append(pictured(piece) if index % 2 and piece[0] == "[" else Mark("atom", piece))
                continue
            if timed and (furigana := self._FURIGANA.search(piece)):
                noted.append((Reason.RUBY, furigana[1] or ""))
                piece = piece[: furigana.start()]
            tokens.append(piece.replace("\\N", "\n"))
        return tokens

    def _is_timed(self, cue: str) -> bool:
        return len(self._KARAOKE.findall(cue)) > 1

    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        inline = self._read(original, [])
        if bilingual:
            # A source that ends at half width would leave its translation so too.
            squeezed = "{\\fscx100}" if ends_squeezed(original) else ""
            return original + "\\N" + squeezed + self._escape(inline.without_codes(translation))
        return write([*inline.head, *inline.fill(translation, ordered=True), *inline.tail], self._escape)

    def _escape(self, text: str) -> str:
        return text.translate({ord("{"): "｛", ord("}"): "｝", ord("\\"): "＼", ord("\n"): "\\N"})
