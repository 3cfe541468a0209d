"""The lines of a client's request: those for the model, and those that go round it."""

import re
from collections.abc import Collection
from functools import cached_property

from sakura.translate.chat.recognise import Request
from sakura.translate.codes import Codes
from sakura.translate.faces import cover_faces
from sakura.translate.guard import checks
from sakura.translate.guard.align import align
from sakura.translate.guard.copies import Earlier
from sakura.translate.guard.loops import find_loop
from sakura.translate.guard.original import Original
from sakura.translate.guard.pieces import Piece
from sakura.translate.guard.repairs import repair
from sakura.translate.results import GuardWarning
from sakura.translate.width import widen

_LETTER = re.compile(r"[^\W\d_ーｰ々ﾟﾞ]")
_CODES = Codes("")


class Layout:
    """A client may send a Sakura prompt in any language, so every line that has a letter outside its codes is asked."""

    def __init__(self, request: Request, off: Collection[str]) -> None:
        self.request = request
        self._off = (*off, "script") if request.wants_traditional else off
        self.lines = request.source.rstrip("\r\n").replace("\r\n", "\n").split("\n")
        self.asked = [index for index, line in enumerate(self.lines) if _has_letter(line)]
        self.earlier = Earlier(request.history)

    @cached_property
    def original(self) -> Original:
        """The lines for the model, as one text."""
        return self._original("\n".join([self.lines[index] for index in self.asked]))

    @cached_property
    def pieces(self) -> list[Piece]:
        numbers, glossary, off = self.request.numbers(), self.request.glossary, self._off
        return [Piece(self.lines[i][len(numbers[i]) :], _CODES, glossary, off, number=numbers[i]) for i in self.asked]

    def gap(self, position: int) -> str:
        """What comes before the asked line at `position`, or after the last one: line breaks and unasked lines."""
        start = self.asked[position - 1] + 1 if position else 0
        end = self.asked[position] if position < len(self.asked) else len(self.lines)
        if start == end:
            return "\n" if 0 < position < len(self.asked) else ""
        return "\n".join([*[""] * (position > 0), *self.lines[start:end], *[""] * (position < len(self.asked))])

    def opening(self, position: int) -> str:
        """What comes before a reply's line at `position`, which may be one too many."""
        return self.gap(position) if position < len(self.asked) else "\n"

    def review(self, replies: list[str], repeats: bool = True) -> list[GuardWarning]:
        """The faults of a reply that can no longer be changed. Loops are sought only if it `repeats` at all."""
        if not replies:
            return [checks.EMPTY]
        if len(replies) != len(self.asked):
            return [checks.miscounted(len(self.asked), len(replies))]
        lines = [self.lines[index].strip() for index in self.asked]
        originals = [self.original] if lines == [self.original.text] else list(map(self._original, lines))
        if len(originals) > 1 and None in align([original.text for original in originals], replies):
            return [checks.SHIFTED]
        found: list[GuardWarning] = []
        for index, original, reply in zip(self.asked, originals, replies, strict=True):
            doubts = [checks.REPEATED] if repeats and find_loop(original.text, reply) else []
            if self.earlier.copied(original.text, reply):
                doubts.append(checks.COPIED)
            doubts += checks.inspect(original, reply)
            if not doubts and repair(original, reply) != reply:
                doubts.append(checks.MISSHAPEN)
            found += [doubt._replace(line=index + 1) for doubt in doubts]
        return found

    def _original(self, text: str) -> Original:
        return Original(widen(text, _CODES), _CODES, self.request.glossary, self._off)


def _has_letter(line: str) -> bool:
    return _LETTER.search(cover_faces(_CODES.without(line))) is not None
