"""Repair one line while it is streamed. Only what a repair may yet change is held back."""

import re

from sakura.translate.batching import sentences
from sakura.translate.guard import checks
from sakura.translate.guard.copies import Earlier
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs import repair
from sakura.translate.guard.repairs.additions import is_one_paragraph, may_be_whole, translated_lines
from sakura.translate.guard.repairs.echoes import may_become_echo, without_echo
from sakura.translate.guard.repairs.frame import may_have_moved, opening_length
from sakura.translate.guard.repairs.notes import note_start, without_notes
from sakura.translate.guard.repairs.pairs import UNWRITTEN
from sakura.translate.guard.repairs.script import is_simplified
from sakura.translate.results import GuardWarning
from sakura.types import Chunk
from sakura.utils.japanese import HAN

_OPEN_END = re.compile(r"\n.*|[\s”’」』）)\"]{1,8}\Z", re.DOTALL)
_PLAIN = re.compile(f"(?![注译备])[{HAN}，、。]{{1,3}}")
"""Most tokens: no repair changes them, and no note begins with them."""


class LineEditor:
    def __init__(self, original: Original, earlier: Earlier) -> None:
        self.sent = ""
        self.lines = 1
        """How many the model wrote."""
        self.doubts: list[GuardWarning] = []
        """The faults that `sent` does not show."""
        self._original, self._earlier = original, earlier
        self._held, self._tokens = "", 0

    def feed(self, chunk: Chunk) -> Chunk:
        """What can be sent now. Tokens are held with the opening, which may yet be withdrawn."""
        text = chunk.text
        if self.sent and not self._held and _PLAIN.fullmatch(text) and is_simplified(text):
            self.sent += text
            return chunk
        self._held += text
        self._tokens += chunk.tokens
        if not text or not (self.sent or self._opened()):
            return Chunk()
        line = self.sent + self._held
        open_end = _OPEN_END.search(line, len(self.sent))
        end = min(max(note_start(line), len(self.sent)), open_end.start() if open_end else len(line))
        ready, self._held = line[len(self.sent) : end], line[end:]
        return self._send(ready, UNWRITTEN) if ready else Chunk()

    def finish(self) -> Chunk:
        if self.sent and not self._held:
            return self._send("", "")
        lines = translated_lines(self._original, self.sent + self._held)
        rest = self._after_first(lines) if len(lines) > 1 else ""
        if not self.sent:
            return self._send("".join(lines[:1]) + rest, "")
        first = self._held.partition("\n")[0]
        whole = without_notes(self._original, self.sent + first)
        first = whole[len(self.sent) :] if whole.startswith(self.sent) else without_notes(self._original, first)
        return self._send(first.rstrip() + rest, "")

    def _after_first(self, lines: list[str]) -> str:
        """No line break goes out. There is no second try, so only what is surely invention is left out."""
        source, self.lines = self._original.text, len(lines)
        if not is_one_paragraph(source, lines):
            self.doubts.append(checks.miscounted(1, len(lines)))
        invented = len(lines) > len(sentences(source)) and may_be_whole(source, lines[0])
        return "" if invented else "".join(lines[1:])

    def _opened(self) -> bool:
        """Whether the line has surely begun: with no echo, with any label or list mark that it has, and as no copy."""
        text = without_echo(self._original, self._held.lstrip())
        opening = opening_length(self._original.text)
        return (
            any(map(str.isalpha, text))
            and len(text) > (opening + 2 if opening else 0)
            and not may_have_moved(self._original.text, text)
            and not may_become_echo(self._held.lstrip())
            and not self._earlier.has_one_that_opens(text)
        )

    def _send(self, text: str, rest: str) -> Chunk:
        """A repair that would change what has been sent is not made."""
        repaired = repair(self._original, self.sent + text + rest).partition(UNWRITTEN)[0]
        if repaired.startswith(self.sent):
            text = repaired[len(self.sent) :]
        self.sent += text
        tokens, self._tokens = self._tokens, 0
        return Chunk(text, tokens)
