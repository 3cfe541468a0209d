"""Part the Chinese of dual-language subtitles from their Japanese: by cue, by row, or within a row."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from sakura.formats.base import Source
from sakura.utils.japanese import GAP, KANA, is_chinese, translatable

TAG_FILLER = "\0"

_ROW = re.compile(r"[^\r\n]+")
_GAP = GAP + TAG_FILLER
_AROUND_KANA = re.compile(rf"((?>[^{KANA}]*[{_GAP}])?)(.*[{KANA}][^{_GAP}（(【]*)(.*)")
"""What has no kana and stands apart at the start of a row, the middle, and the same at its end."""


class Cue(NamedTuple):
    start: int
    end: int
    """Both are of its text."""
    place: str
    clocks: str
    """When it starts and ends, as the file spells that."""
    speaker: str = ""
    track: str = ""
    """What it shares with the cues that are likely to be in its language."""


class _Part(NamedTuple):
    cue: int
    start: int
    text: str
    position: str
    """Where in its cue it stands."""


def split_by_language(source: Source, cues: Sequence[Cue], shown: Sequence[str]) -> Iterator[tuple[Cue, bool]]:
    """Each cue, or each stretch of a cue that has both languages, and whether it is Chinese.

    `shown` has each cue's text at its full length, with a filler for tags.
    """
    parts = [part for index, text in enumerate(shown) for part in _parts(index, text)]
    tracks = [f"{cues[part.cue].track} {part.position}" for part in parts]
    verdicts = zip(parts, source.find_chinese([part.text for part in parts], tracks), strict=True)
    for index, of_cue in groupby(verdicts, lambda verdict: verdict[0].cue):
        cue = cues[index]
        position = cue.start
        stretches = [(chinese, [part for part, _ in run]) for chinese, run in groupby(of_cue, lambda pair: pair[1])]
        for (chinese, stretch), (_, following) in pairwise([*stretches, (False, [])]):
            # What lies between two stretches goes with the Chinese, which is copied.
            if not following:
                end = cue.end
            else:
                end = cue.start + (following[0].start if chinese else stretch[-1].start + len(stretch[-1].text))
            yield cue._replace(start=position, end=end), chinese
            position = end


def _parts(cue: int, shown: str) -> list[_Part]:
    """At least one, so that every cue is read."""
    rows = [row for row in _ROW.finditer(shown) if translatable(row[0])]
    parts = []
    for number, row in enumerate(rows, 1):
        position = f"{number}/{len(rows)}"
        sides = None if is_chinese(row[0]) else _AROUND_KANA.match(row[0])
        if not sides:
            parts.append(_Part(cue, row.start(), row[0], position))
            continue
        # A side with no words, such as a closing tag, goes with the middle.
        first = sides.end(1) if translatable(sides[1]) else 0
        last = sides.start(3) if translatable(sides[3]) else len(row[0])
        for start, end, side in ((0, first, "<"), (first, last, ""), (last, len(row[0]), ">")):
            if start < end:
                parts.append(_Part(cue, row.start() + start, row[0][start:end], position + side))
    return parts or [_Part(cue, 0, "", "")]
