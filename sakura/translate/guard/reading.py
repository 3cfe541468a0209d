"""Share a reply out among the pieces that it answers."""

import re
from collections.abc import Sequence
from functools import cached_property

from sakura.i18n import msg
from sakura.translate.guard import checks
from sakura.translate.guard.align import Aligner
from sakura.translate.guard.attempt import Attempt
from sakura.translate.guard.copies import Earlier
from sakura.translate.guard.loops import find_loop
from sakura.translate.guard.original import Original
from sakura.translate.guard.pieces import CheckedReply, Piece
from sakura.translate.guard.repairs.additions import is_one_paragraph, may_be_whole
from sakura.translate.results import Fault, GuardWarning

_ENDS_IN_REPEAT = re.compile(r"(.{1,12}?)\1{3,}.{0,2}?(\W*)\Z")
_UNMATCHED = GuardWarning(Fault.LINES, msg("The reply does not match the source line."))


class Reading:
    """One request's pieces, what the model is shown of them, and its reply."""

    def __init__(self, group: Sequence[Piece], earlier: Earlier, *, numbered: bool, guard: bool) -> None:
        self.group = group
        self.shown = [piece.show(numbered) for piece in group]
        self.reply = Attempt(Original("\n".join(self.shown), off=group[0].original.off))
        self.placed: list[bool] = []
        """For each piece that has been dealt with, whether it got a line."""
        self.culprit: int | None = None
        """The piece at which the reply went wrong."""
        self._earlier, self._numbered, self._guard = earlier, numbered, guard
        self._last_break = 0

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.shown)

    def take_sure_lines(self) -> None:
        """While the reply is being written, hand out those of its first lines that are surely in step."""
        last_break = self.reply.watch.text.rfind("\n")
        if last_break > self._last_break:
            self._last_break, lines = last_break, self.reply.finished_lines
            for index in range(len(self.placed), self._aligner.in_step(lines, len(self.placed))):
                self.placed.append(self._take_line(self.group[index], lines[index]))

    def take_lines(self) -> None:
        """Hand each piece the line that is surely its own."""
        reply, count = self.reply, len(self.group)
        lines = reply.finished_lines if reply.stopped else reply.lines
        if self._guard:
            places = self._aligner.places(lines, complete=not reply.stopped)
        else:
            places = list(range(count)) if len(lines) == count else [None] * count
        for index, (piece, place) in enumerate(zip(self.group, places, strict=True)):
            if index >= len(self.placed):
                self.placed.append(place is not None and self._take_line(piece, lines[place]))
            elif place not in (None, index) and piece.best and piece.sound:  # Its reader may have it already.
                piece.best, piece.final = piece.best._replace(doubts=[checks.SHIFTED]), True
        if not all(self.placed):
            # The fault is the reply's, so it is counted once, at the line where it shows.
            self.culprit = min(len(lines), count - 1) if reply.stopped else self.placed.index(False)
            self.group[self.culprit].found.add(reply.stopped.kind if reply.stopped else Fault.LINES)

    def take_whole(self) -> None:
        """Hand the only piece the whole reply."""
        [piece], [shown], reply = self.group, self.shown, self.reply
        lines, stopped = reply.lines or [""], reply.stopped
        line = "".join(lines)
        if len(lines) > 1 and self._guard:
            if is_one_paragraph(shown, lines) and not stopped:
                piece.found.add(Fault.LINES)
            else:
                line = lines[0] if may_be_whole(shown, lines[0]) else line
                stopped = stopped or checks.miscounted(1, len(lines))
        elif (
            (run := reply.overcounted)
            and (ending := _ENDS_IN_REPEAT.search(shown[-400:]))
            and run.start <= len(shown) - len(ending[0]) + 4
        ):
            # The source ends in a long repeat, and the model only lost count. It has been cut to the same length.
            piece.found.add(Fault.LOOP)
            line, stopped = line + ending[2], None
        text = piece.read(line, self._numbered)
        if text is None:
            text, stopped = "", stopped or _UNMATCHED
        self._take(piece, text, reply.share(line), stopped)

    def _take_line(self, piece: Piece, line: str) -> bool:
        text = piece.read(line, self._numbered)
        if text is None:
            piece.speaker = ""
            return False
        looped = self._guard and self.reply.watch.licensed and find_loop(piece.source, text)
        self._take(piece, text, self.reply.share(line), checks.REPEATED if looped else None)
        return True

    def _take(self, piece: Piece, text: str, tokens: float, stopped: GuardWarning | None) -> None:
        if stopped and stopped.kind is Fault.FAILED:
            candidate = CheckedReply("", [stopped])
        elif self._guard or not text:
            candidate = piece.judge(text, tokens, stopped)
            if not stopped and self._earlier.copied(piece.source, candidate.text, shown=Fault.COPY not in piece.found):
                candidate = candidate._replace(doubts=[checks.COPIED, *candidate.doubts])
        else:
            candidate = CheckedReply(text, [stopped] if stopped else [], tokens)
        piece.tries += 1
        piece.offer(candidate)
        if candidate.doubts:
            piece.adapt(candidate)
        else:
            self._earlier.add(piece.source, candidate.text)
