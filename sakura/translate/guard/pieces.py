"""A piece is one line of a request: what the model is shown of it, and the best that has come back so far."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sakura.translate.codes import Codes, Mask
from sakura.translate.glossary import Glossary, obeyed, targets
from sakura.translate.guard import checks
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs import repair
from sakura.translate.results import Fault, GuardWarning
from sakura.translate.width import widen
from sakura.types import Term

_WEIGHT = {fault: 4**rank for rank, fault in enumerate(reversed(Fault))}
_SPEECH = re.compile(r"[^「『“\"]{0,30}([「『“\"](.*)[」』”\"])")
_PARTICLE_ALONE = re.compile(r"(\W*)[はがをにのともへで]{1,2}(\W*)")
_QUOTES = re.compile("[「」『』]")
_NUMBER = re.compile(r"\d+(?:\.\d+)?[.．、]\s*")


class CheckedReply(NamedTuple):
    text: str
    doubts: Sequence[GuardWarning]
    tokens: float = 0.0
    untranslated: bool = False

    @property
    def faults(self) -> set[Fault]:
        return {doubt.kind for doubt in self.doubts}

    @property
    def badness(self) -> int:
        return sum(_WEIGHT[doubt.kind] for doubt in self.doubts)


class Piece:
    """`number` is the client's own numbering of the line, `speaker` who says it, and `off` the repairs not to make."""

    def __init__(
        self,
        line: str,
        codes: Codes,
        glossary: Glossary,
        off: Collection[str] = (),
        *,
        number: str = "",
        speaker: str = "",
    ) -> None:
        self.codes, self.glossary, self.number = codes, glossary, number
        self.opening, source, self.close = codes.peel(line)
        self.source = widen(source, codes)
        self.original = Original(self.source, codes, glossary, off)
        self.terms = self.original.terms
        self._quoted = speaker != "" and self.source.startswith("「") and self.source.endswith("」")
        spoken = speaker and not _QUOTES.search(self.source[1:-1] if self._quoted else self.source)
        self.speaker = widen(speaker) if spoken else ""

        self.best: CheckedReply | None = None
        self.final = False
        """Whether it will be tried no more."""
        self.found: set[Fault] = set()
        self.offered: list[Term] = []
        """The terms that its first reply had to take from the glossary."""
        self.missed: list[Term] = []
        """Those of them that it did not use."""
        self.tries = 0
        self.heat = 0
        self.masked = self.has_codes and "<|" in self.source  # A quoted turn marker would end the turn.
        self.substituted: set[Term] = set()
        self.hidden: set[Term] = set()
        self._mask: Mask | None = None

    @property
    def has_codes(self) -> bool:
        return len(self.original.parts) > 1

    @property
    def sound(self) -> bool:
        """Whether it has a translation with no fault."""
        return self.best is not None and not self.best.doubts

    @property
    def written(self) -> list[Term]:
        """The terms whose targets the next request shows in the source."""
        return [term for term in self.terms if term in self.substituted and term not in self.hidden]

    @property
    def result(self) -> CheckedReply:
        """The whole line as it stands. With no usable reply, that is its source."""
        best = self.best or CheckedReply(self.source, ())
        if not (self.number or self.opening or self.close):
            return best
        return CheckedReply(self.number + self.opening + best.text + self.close, *best[1:])

    def show(self, numbered: bool) -> str:
        """The line for the next request."""
        self._mask = None
        if self.masked or self.hidden:
            self._mask = Mask(self._marked_parts())
        text = self._mask.text if self._mask else "".join(self._marked_parts()) if self.substituted else self.source
        if self.speaker:
            text = self.speaker + (text if self._quoted else f"「{text}」")
        return self.number + text if numbered else text

    def read(self, reply: str, numbered: bool) -> str | None:
        """Undo `show` in the model's answer. None if the answer is not in the shape that was asked for."""
        if self.number and reply.startswith(self.number) and (numbered or not self.source[0].isdigit()):
            reply = reply[len(self.number) :].lstrip()
        elif self.number and numbered and (other := _NUMBER.match(reply)):
            if re.findall(r"\d+", other[0]) != re.findall(r"\d+", self.number):
                return None
            reply = reply[other.end() :]
        if self.speaker:
            if not (speech := _SPEECH.fullmatch(reply)):
                return None
            reply = speech[1] if self._quoted else speech[2]
        if self._mask:
            reply = self._mask.restore(reply)
        for term in self.terms:
            if not obeyed(term, reply):  # A name that was merely copied needs no second try.
                parts = self.codes.split(reply)
                parts[::2] = [self.glossary.substitute(part, [term]) for part in parts[::2]]
                reply = "".join(parts)
        return reply

    def judge(self, text: str, tokens: float, stopped: GuardWarning | None = None) -> CheckedReply:
        """The reply as repaired, with the faults that remain."""
        if (repaired := repair(self.original, text)) != text:
            self.found.add(Fault.FORM)
            text = repaired
        doubts = checks.inspect(self.original, text)
        if self.terms and not (self.tries or stopped):
            self.offered = [term for term in self.terms if term not in self.substituted]
            self.missed = [term for term in self.offered if not obeyed(term, text)]
        if stopped:  # Whatever is wrong with its length follows from that.
            doubts = [stopped, *(doubt for doubt in doubts if doubt.kind not in (Fault.LENGTH, stopped.kind))]
        copied = text == self.source and any(doubt.kind is Fault.KANA for doubt in doubts)
        return CheckedReply(text, doubts, tokens, copied)

    def offer(self, candidate: CheckedReply) -> None:
        """Keep the candidate if it is the best so far. A broken code can crash a game, so the source is safer."""
        if candidate.doubts:
            self.found |= candidate.faults
            if candidate.faults & {Fault.FAILED, Fault.EMPTY, Fault.CODE} and not candidate.untranslated:
                candidate = CheckedReply(self.source, candidate.doubts, untranslated=True)
        if not self.best or self._rank(candidate) < self._rank(self.best):
            self.best = candidate

    def _rank(self, candidate: CheckedReply) -> tuple[bool, bool, int]:
        return candidate.untranslated, candidate.untranslated and candidate.text == self.source, candidate.badness

    def drop_particle(self) -> None:
        """A particle that stands alone between two codes often has no translation, and can be done without."""
        if particle := _PARTICLE_ALONE.fullmatch(self.source):
            self.best = CheckedReply(particle[1] + particle[2], ())

    def adapt(self, failed: CheckedReply) -> None:
        """Change what the next try shows, to suit what went wrong."""
        faults = failed.faults
        self.speaker = ""
        if faults - {Fault.TERM, Fault.CODE} or (Fault.CODE in faults and not self.has_codes):
            self.heat += 1
        self.masked = self.masked or (self.has_codes and bool(faults & {Fault.CODE, Fault.EMPTY}))
        if Fault.TERM in faults and not faults & {Fault.LOOP, Fault.CUT}:
            missed = {term for term in self.terms if not obeyed(term, failed.text)}
            self.heat += bool(missed & self.hidden)
            self.hidden = (missed & self.substituted) - self.hidden
            self.substituted = set(self.terms)

    def _marked_parts(self) -> list[str]:
        """Text and codes by turns, with the terms that need it written in, or set apart like codes."""
        parts = [""]
        for index, part in enumerate(self.original.parts):
            if index % 2:
                parts += part, ""
                continue
            done = 0
            for start, end, term, whole in self.glossary.find(part):
                if whole and term in self.hidden:
                    parts[-1] += part[done:start]
                    parts += targets(term)[0], ""
                    done = end
                elif whole and term in self.substituted:
                    parts[-1] += part[done:start] + targets(term)[0]
                    done = end
            parts[-1] += part[done:]
        return parts
