"""Translate a batch of pieces, keep what is good, and try the rest again in another way."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby

from sakura.errors import BadRequest, GenerationFailed, TooLong, Unsupported
from sakura.infers.session import Session
from sakura.translate.batching import batches, sentences, split_text
from sakura.translate.cleaning import count_prompt
from sakura.translate.faces import has_words
from sakura.translate.guard import checks
from sakura.translate.guard.attempt import Attempt, vary
from sakura.translate.guard.copies import Earlier
from sakura.translate.guard.loops import find_loop
from sakura.translate.guard.pieces import CheckedReply, Piece
from sakura.translate.guard.reading import Reading
from sakura.translate.guard.repairs import repair
from sakura.translate.guard.repairs.labels import label_of
from sakura.translate.guard.splicing import sound_parts
from sakura.translate.results import Fault, GuardWarning, Tally
from sakura.types import Chunk, Sampling, Term
from sakura.utils.japanese import has_kana

Work = Generator[Chunk, None, None]
Wording = Callable[[str, Sequence[Term], Sequence[str] | None], str]
"""Makes the prompt from the lines to translate, the terms written into them, and the translations before them.

None for the last means that the model has copied one, and is to be shown none at all.
"""

TRIES = 3
"""Replies for one line, before it is taken apart. A line that only lacks a term gets one more."""

_SMALLEST_PART = 16
_RUNAWAY = {Fault.LOOP, Fault.LENGTH, Fault.CUT, Fault.LINES}
_LOCAL = {Fault.TERM, Fault.NUMBER, Fault.KANA, Fault.GARBLED, Fault.LANGUAGE}
"""The faults that leave a paragraph's other sentences sound."""


@dataclass
class Mender:
    """One batch's work. Its generators yield ticks; the results are in the pieces."""

    session: Session
    wording: Wording
    sampling: Sampling
    earlier: Earlier = field(default_factory=Earlier)
    guard: bool = True
    """Without it, a reply is taken as it comes, if it has the right number of lines."""
    relay_errors: bool = False
    """Raise the engine's refusal, or its second failure, and do not work around them."""
    live: bool = False
    """Yield the first try's text as it comes."""
    eager: bool = False
    """Settle the first try's lines while it is being written, and not only at its end."""

    def __post_init__(self) -> None:
        self.requests = self.tokens = self.prompt_tokens = self._failures = 0
        self.first: Attempt | None = None

    def mend(self, group: Sequence[Piece], context: Sequence[str] = ()) -> Work:
        if group:
            yield from self._mend(group, context, heat=0, whole=True)

    def report(self, tally: Tally, pieces: Sequence[Piece], returned_tokens: int) -> None:
        if self.guard:
            for piece in pieces:
                if piece.found:
                    tally.count(piece.found, piece.result.faults)
            tally.spend(max(self.requests - 1, 0), self.tokens - returned_tokens)

    def ask(
        self, group: Sequence[Piece], context: Sequence[str], sampling: Sampling, *, watched: bool = True
    ) -> Generator[Chunk, None, Reading]:
        first = not self.requests
        reading = Reading(group, self.earlier, numbered=first, guard=self.guard)
        reply = reading.reply
        written = dict.fromkeys(term for piece in group for term in piece.written)
        copying = any(Fault.COPY in piece.found for piece in group)
        prompt = self.wording(reply.asked.text, list(written), None if copying else context)
        if not sampling.max_tokens:
            sampling = replace(sampling, max_tokens=2 * reply.watch.room)
        self.requests += 1
        steps = reply.run(self.session, prompt, sampling, watched=watched and self.guard, live=self.live and first)
        try:
            with closing(steps):
                for step in steps:
                    if self.eager and first and len(group) > 1:
                        reading.take_sure_lines()
                    yield step
        except (BadRequest, GenerationFailed) as error:
            reply.stopped = self._cause(error, first)
        except BaseException:
            if len(group) > 1:  # Whoever has interrupted the work may keep the lines that are finished.
                reading.take_lines()
            raise
        if first:
            self.first = reply
            self.prompt_tokens = reply.prompt_tokens or count_prompt(self.session, prompt)
        self.tokens += reply.tokens
        return reading

    @property
    def at_limit(self) -> bool:
        """Whether the first reply was sound but longer than the caller allows, which no retry can mend."""
        first, limit = self.first, self.sampling.max_tokens
        return bool(first and limit and first.stopped is checks.CUT and first.tokens >= limit)

    def _cause(self, error: BadRequest | GenerationFailed, first: bool) -> GuardWarning:
        """Why a try has failed, if other lines or another try may fare better. Any other error is raised."""
        if isinstance(error, TooLong):
            if self.relay_errors and first:
                raise error
            return checks.NO_ROOM
        if isinstance(error, BadRequest) and (self.relay_errors or error.param or isinstance(error, Unsupported)):
            raise error
        self._failures += 1
        if self.relay_errors and self._failures > 1:
            raise error
        return GuardWarning(Fault.FAILED, error.message)

    def _mend(self, group: Sequence[Piece], context: Sequence[str], heat: int, whole: bool) -> Work:
        """`whole` is false for the parts of a line, which are not taken apart at sentences again."""
        if len(group) == 1:
            yield from self._mend_one(group[0], context, whole)
            return
        reading = yield from self.ask(group, context, vary(self.session, self.sampling, heat, looped=heat > 0))
        reading.take_lines()
        if self.relay_errors and self.at_limit:
            return
        reply, placed = reading.reply, reading.placed
        # The line in which the engine broke off is asked alone, since another failure may take long.
        failed = reply.stopped and reply.stopped.kind is Fault.FAILED and reply.watch.text
        alone = reading.culprit if failed else None

        def before(index: int) -> list[str]:
            return [*context, *(p.best.text for p in group[:index] if p.best and p.sound)]

        again = reply.stopped is not None and reply.stopped not in (checks.CUT, checks.NO_ROOM)
        nothing_learnt = not any(placed) and alone is None
        if nothing_learnt and again and not heat:
            yield from self._mend(group, (), 1, whole)
        elif nothing_learnt:
            half = len(group) // 2
            context = () if reply.stopped is checks.NO_ROOM else context
            yield from self._mend(group[:half], context, heat, whole)
            yield from self._mend(group[half:], before(half), heat, whole)
        else:
            for (done, _), run in groupby(range(len(group)), key=lambda index: (placed[index], index == alone)):
                if not done:
                    indexes = list(run)
                    lost = group[indexes[0] : indexes[-1] + 1]
                    yield from self._mend(lost, before(indexes[0]), max(heat, again), whole)
            faulty = [index for index, piece in enumerate(group) if placed[index] and not (piece.sound or piece.final)]
            # Lines that only need their terms or codes shown differently can share one more request.
            together = [
                index
                for index in faulty
                if group[index].tries == 1 and not (group[index].heat or _can_be_spliced(group[index]))
            ]
            if together:
                yield from self._mend([group[index] for index in together], before(together[0]), heat, whole)
            for index in faulty:
                if index not in together:
                    yield from self._mend_one(group[index], before(index), whole)

    def _mend_one(self, piece: Piece, context: Sequence[str], whole: bool) -> Work:
        yield from self._try_one(piece, context, whole)
        piece.final = True

    def _try_one(self, piece: Piece, context: Sequence[str], whole: bool) -> Work:
        parts = sentences(piece.source, piece.codes.spans(piece.source)) if whole and self.guard else []
        while not piece.best or (piece.best.doubts and self._may_retry(piece, len(parts) > 1)):
            if parts and piece.best and _can_be_spliced(piece):
                texts, kept = zip(*sound_parts(piece.original, piece.best.text), strict=True)
                if None in kept:
                    yield from self._in_parts(piece, texts, len(piece.source), kept=kept)
                    return
            sampling = vary(self.session, self.sampling, piece.heat, looped=Fault.LOOP in piece.found)
            reading = yield from self.ask([piece], () if piece.heat else context, sampling)
            reading.take_whole()
            if self.relay_errors and self.at_limit:
                return
            if reading.reply.stopped in (checks.NO_ROOM, checks.CUT) and not (context and piece.tries == 1):
                if len(piece.source) > _SMALLEST_PART:
                    halves = split_text(piece.source, len(piece.source) * 2 // 3, piece.codes.spans(piece.source))
                    if len(halves) > 1:
                        yield from self._in_parts(piece, halves, size=1)
                        return
                break
        if parts and Fault.KANA in piece.result.faults and (label := label_of(piece.source)) and has_kana(label[0]):
            parts = [label[0], piece.source[label.end() :]]  # Only the model can render a name that it had dropped.
        elif len(parts) < 2 and piece.result.faults == {Fault.TERM}:
            parts = sentences(piece.source, piece.codes.spans(piece.source), clauses=True)
        if piece.result.doubts and len(parts) > 1 and piece.result.faults - {Fault.FAILED}:
            yield from self._in_parts(piece, parts, size=len(piece.source) // 2)
        if piece.masked and piece.result.untranslated:
            yield from self._in_parts(piece, piece.codes.split(piece.source), len(piece.source), at_codes=True)

    def _may_retry(self, piece: Piece, divisible: bool) -> bool:
        faults = piece.result.faults
        if not self.guard:
            return Fault.FAILED in faults and piece.tries < TRIES
        if faults == {Fault.TERM}:
            return piece.tries <= TRIES
        if Fault.CODE in faults and piece.has_codes and not faults & _RUNAWAY:
            return piece.tries < 2
        if divisible and faults & _RUNAWAY:
            return Fault.LOOP in faults and piece.tries < 2
        return piece.tries < TRIES

    def _in_parts(
        self, piece: Piece, texts: Sequence[str], size: int, *, kept: Sequence[str | None] = (), at_codes: bool = False
    ) -> Work:
        """Translate a line's parts as lines of their own, and offer them joined. Some may have a `kept` translation."""
        off = (*piece.original.off, "script")  # That is told from the whole line.
        parts = [Piece(text, piece.codes, piece.glossary, off) for text in texts]
        for part, text in zip(parts, kept, strict=False):
            if text is not None:
                part.best = CheckedReply(text.strip(), (), piece.result.tokens * len(text) / len(piece.result.text))
        asked = [part for part in parts if not part.best and has_words(part.original.words)]
        for part in asked:
            part.substituted = piece.substituted
        for batch in batches([part.source for part in asked], size):
            before = "".join(part.result.text for part in parts[: parts.index(asked[batch.start])]) if kept else ""
            yield from self._mend(asked[batch.start : batch.stop], [before] if before else (), 0, whole=False)
        for part in asked:
            if at_codes and part.result.untranslated and Fault.FAILED not in part.result.faults:
                part.drop_particle()
        results = [part.result for part in parts]
        text = "".join(result.text for result in results)
        text = repair(piece.original, text) if self.guard else text
        doubts = list(dict.fromkeys(doubt for result in results for doubt in result.doubts))
        untranslated = any(result.untranslated for result in results)
        if self.guard and (message := piece.codes.fault(piece.source, text)):
            text, doubts, untranslated = piece.source, [GuardWarning(Fault.CODE, message)], True
        elif self.guard and not doubts and find_loop(piece.source, text):
            doubts = [checks.REPEATED]
        piece.offer(CheckedReply(text, doubts, sum(result.tokens for result in results), untranslated))


def _can_be_spliced(piece: Piece) -> bool:
    """Whether it is a paragraph of which some sentences may be kept."""
    result = piece.result
    return result.faults <= _LOCAL and not (result.untranslated or piece.has_codes) and len(sentences(piece.source)) > 1
