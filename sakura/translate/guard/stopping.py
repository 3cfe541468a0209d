"""The rules for stopping a reply, whether its reader sees it as it comes or not."""

from sakura.i18n import msg
from sakura.translate.batching import sentences
from sakura.translate.guard import checks
from sakura.translate.guard.loops import LoopWatch
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs.additions import translated_lines
from sakura.translate.guard.repairs.echoes import without_echo
from sakura.translate.guard.repairs.notes import without_notes
from sakura.translate.results import Fault, GuardWarning
from sakura.types import Finish

NOTED = GuardWarning(Fault.FORM, msg("The model added a note of its own, and was stopped."))
"""The translation itself is complete."""

_SPARE_LINES = 2
_SPARE_CHARACTERS = 24


def room(source: str) -> int:
    """The characters after which a reply is taken for invention."""
    return checks.longest(source) + _SPARE_CHARACTERS


class ReplyWatch(LoopWatch):
    """An echo of the prompt does not count against a reply's length, as it will be removed."""

    def __init__(self, asked: Original) -> None:
        super().__init__(asked.text)
        self.room = room(asked.text)
        self._asked, self.lines = asked, asked.text.count("\n") + 1

    def verdict(self, piece: str, finish: Finish | None) -> GuardWarning | None:
        """Read more of the reply, and tell why it ends here, unless it goes on or has ended well."""
        self.feed(piece)
        cut = finish == "length"
        if self.looping:
            return checks.LOOPED
        too_many = "\n" in piece and not finish and self.text.count("\n") >= self.lines + _SPARE_LINES
        if not (cut or too_many or len(self.text) > self.room):
            return None
        if self.suspect and (cut or len(self.text) > self.room):
            return checks.LOOPED
        lines = translated_lines(self._asked, self.text)
        last = self.text.rstrip().rpartition("\n")[2]
        if len(lines) == self.lines and "notes" not in self._asked.off and self._ends_in_note(last):
            return NOTED
        size = sum(len(without_echo(self._asked, line)) + 1 for line in lines) - 1
        if size > self.room or (too_many and len(lines) > self._most_lines()):
            return checks.OVERRAN
        return checks.CUT if cut else None

    def _most_lines(self) -> int:
        """A lone paragraph may come back broken at its sentences."""
        return max(self.lines + _SPARE_LINES, len(sentences(self._asked.text)) if self.lines == 1 else 0)

    def _ends_in_note(self, line: str) -> bool:
        rest = without_notes(self._asked, line)
        return rest != line and line.startswith(rest) and len(self.text) - len(line) + len(rest) <= self.room
