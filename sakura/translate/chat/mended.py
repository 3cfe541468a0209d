"""Answer a client's request with lines that have been checked and mended."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace

from sakura.errors import GenerationFailed
from sakura.infers.session import Session
from sakura.translate.chat.layout import Layout
from sakura.translate.guard import checks
from sakura.translate.guard.attempt import vary
from sakura.translate.guard.loops import find_loop
from sakura.translate.guard.mender import Mender
from sakura.translate.guard.pieces import CheckedReply, Piece
from sakura.translate.results import Fault, GuardWarning, Tally
from sakura.types import Chunk, Sampling, Term

Chunks = Generator[Chunk, None, None]


class MendedReply:
    """If it is `streamed`, each line is sent once it is sure, with ticks meanwhile. The last chunk has the tokens."""

    def __init__(
        self,
        session: Session,
        layout: Layout,
        sampling: Sampling,
        tally: Tally,
        warnings: list[GuardWarning],
        streamed: bool,
    ) -> None:
        self._session, self._layout, self._sampling = session, layout, sampling
        self._tally, self._warnings, self._streamed = tally, warnings, streamed
        self._mender = Mender(session, self._wording, sampling, layout.earlier, relay_errors=True, eager=streamed)
        self._sent = 0
        """How many of the pieces have been sent."""
        self._sent_tokens = 0.0

    def chunks(self) -> Chunks:
        mender, pieces = self._mender, self._layout.pieces
        with closing(mender.mend(pieces)) as work:
            for tick in work:
                has_more = self._streamed and self._sent < len(pieces) and pieces[self._sent].best
                yield Chunk(text) if has_more and (text := self._sure_lines()) else tick
        if mender.first and mender.at_limit:
            self._warnings.append(checks.CUT)
            self._tally.count((), [Fault.CUT])
            text = "".join([self._layout.opening(n) + line for n, line in enumerate(mender.first.lines)][self._sent :])
            yield Chunk(text, mender.first.tokens, "length", mender.prompt_tokens)
            return
        if not self._streamed and (looped := [piece for piece in pieces if Fault.LOOP in piece.result.faults]):
            yield from self._last_try(looped[0], sum(p.result.tokens for p in pieces if p is not looped[0]))
        yield self._rest()

    def _wording(self, text: str, written: Sequence[Term], context: Sequence[str] | None) -> str:
        request = self._layout.request
        if self._mender.requests or context is None:
            return request.reworded(text, written, history=context is not None)
        return request.prompt(text)

    def _sure_lines(self) -> str:
        """A line that has no translation waits for the end, where it may be an error, or all lines may be empty."""
        pieces, text = self._layout.pieces, ""
        while self._sent < len(pieces) and (pieces[self._sent].sound or pieces[self._sent].final):
            result = pieces[self._sent].result
            if (result.doubts and result.faults & {Fault.FAILED, Fault.EMPTY}) or self._over_limit(
                self._sent_tokens + result.tokens
            ):
                break
            text += self._layout.gap(self._sent) + result.text
            self._sent, self._sent_tokens = self._sent + 1, self._sent_tokens + result.tokens
        return text

    def _over_limit(self, tokens: float) -> bool:
        return self._sampling.max_tokens is not None and tokens > self._sampling.max_tokens

    def _rest(self) -> Chunk:
        layout, mender, pieces = self._layout, self._mender, self._layout.pieces
        texts: list[str] = []
        for position, (index, piece) in enumerate(zip(layout.asked, pieces, strict=True)):
            result = piece.result
            if failures := [doubt.message for doubt in result.doubts if doubt.kind is Fault.FAILED]:
                raise GenerationFailed(failures[0])
            # A client that gets the source back takes it for a translation. An empty line is one that it knows.
            blank = Fault.EMPTY in result.faults and result.untranslated and not result.tokens
            texts.append(layout.gap(position) + (piece.number if blank else result.text))
            self._warnings += [doubt._replace(line=index + 1) for doubt in result.doubts]
        text = "".join(texts) + layout.gap(len(pieces))
        text = text if text.strip("\n") else ""
        first_stands = mender.requests == 1 and mender.first and not mender.first.stopped
        tokens = mender.tokens if first_stands else round(sum(piece.result.tokens for piece in pieces))
        if (limit := self._sampling.max_tokens) is not None and tokens > limit:
            text, tokens = text[: len(text) * limit // tokens].rstrip("\n"), limit
            self._warnings.append(checks.CUT)
        mender.report(self._tally, pieces, tokens)
        unfinished = any(
            doubt.kind in (Fault.LOOP, Fault.CUT) or doubt[:2] == checks.OVERRAN[:2] for doubt in self._warnings
        )
        unsent = text[sum(map(len, texts[: self._sent])) :]
        return Chunk(unsent, tokens, "length" if unfinished else "stop", mender.prompt_tokens)

    def _last_try(self, piece: Piece, spent: float) -> Chunks:
        """Clients know a loop by a reply that reaches `max_tokens`, so one that cannot be mended is left to do so."""
        sampling = vary(self._session, self._sampling, piece.heat + 1, looped=True)
        if sampling.max_tokens is not None:
            sampling = replace(sampling, max_tokens=max(sampling.max_tokens - round(spent), 1))
        reading = yield from self._mender.ask([piece], (), sampling, watched=False)
        reply = reading.reply
        if reply.stopped is checks.CUT:
            piece.best = CheckedReply("".join(reply.lines), [checks.REPEATED], reply.tokens)
        elif not find_loop(reply.asked.text, reply.watch.text):
            reading.take_whole()
