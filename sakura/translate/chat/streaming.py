"""Guard a reply that its reader sees as it comes. What was sent stays, so only a suspicious tail is held back."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from sakura.errors import TooLong
from sakura.i18n import msg
from sakura.infers.session import Session
from sakura.translate.chat.editing import LineEditor
from sakura.translate.chat.layout import Layout
from sakura.translate.cleaning import clean_stream, count_prompt, lines_of
from sakura.translate.guard import checks
from sakura.translate.guard.attempt import TICK, vary
from sakura.translate.guard.stopping import NOTED, ReplyWatch
from sakura.translate.results import Fault, GuardWarning, Tally
from sakura.translate.thinking import opens_thought, without_thought
from sakura.types import Chunk, Finish, Sampling

_STEER = 1.15
_UNBOUNDED = 1 << 62


class GuardedStream:
    """With `repaired`, the request is of one line, which is repaired on its way."""

    def __init__(
        self,
        session: Session,
        layout: Layout,
        sampling: Sampling,
        tally: Tally,
        warnings: list[GuardWarning],
        repaired: bool,
    ) -> None:
        self._session, self._layout, self._sampling = session, layout, sampling
        self._tally, self._warnings = tally, warnings
        self._watch = ReplyWatch(layout.original)
        self._editor = LineEditor(layout.original, layout.earlier) if repaired else None
        self._sent = 0
        """Characters of the model's text that have been passed on."""
        self._surplus = _UNBOUNDED
        """Where the model's text goes on past the source's last line."""
        self._line, self._in_line = 0, False
        self._tokens = self._prompt_tokens = self._discarded = 0
        self._held_tokens = self._held_from = 0

    def chunks(self) -> Generator[Chunk, None, bool]:
        """False if the reply was a copy of an earlier one, and has been withdrawn before any of it was sent."""
        prompt = self._layout.request.prompt(self._layout.original.text)
        found = set()
        stopped = yield from self._pass_on(prompt, self._sampling)
        if retried := stopped in (checks.LOOPED, checks.EMPTY) and self._surplus == _UNBOUNDED:
            found.add(Fault.LOOP if stopped is checks.LOOPED else Fault.EMPTY)
            stopped = yield from self._resume(prompt, stopped)

        text, last, unsent = self._watch.text[: self._sent], Chunk(), False
        if self._editor:
            unsent, last = not self._editor.sent, self._editor.finish()
            if self._editor.sent != text:
                found.add(Fault.LINES if self._editor.lines > 1 else Fault.FORM)
            self._warnings += self._editor.doubts
            text = self._editor.sent
        finish = self._judge(lines_of(text), stopped)
        if unsent and any(doubt.kind is Fault.COPY for doubt in self._warnings):
            self._warnings.clear()
            self._tally.spend(1, self._tokens)
            return False
        self._tally.count(found, {doubt.kind for doubt in self._warnings})
        self._tally.spend(int(retried), self._discarded)
        rest = self._layout.gap(len(self._layout.asked)) if finish == "stop" and text.strip() else ""
        yield Chunk(last.text + rest, last.tokens, finish, self._prompt_tokens or count_prompt(self._session, prompt))
        return True

    def _judge(self, replies: list[str], stopped: GuardWarning | None) -> Finish:
        if stopped in (checks.LOOPED, checks.OVERRAN) and self._sent >= self._surplus:
            # Every source line has its answer, and the reader has seen nothing of what followed.
            self._warnings.append(
                GuardWarning(Fault.LENGTH, msg("The model went on after the last line, which was left out."))
            )
        elif stopped and stopped not in (checks.EMPTY, NOTED):
            self._warnings.append(stopped)
            return "length"
        self._warnings += self._layout.review(replies, repeats=self._watch.licensed)
        return "stop"

    def _resume(self, prompt: str, stopped: GuardWarning | None) -> Generator[Chunk, None, GuardWarning | None]:
        """Go on from the text sent, in a way that is less likely to end the same."""
        watch, sampling = self._watch, self._sampling
        if sampling.max_tokens is not None:
            if sampling.max_tokens <= self._tokens + self._discarded:
                return stopped
            sampling = replace(sampling, max_tokens=sampling.max_tokens - self._tokens)
        written = watch.text[: self._sent].lstrip()
        if run := watch.suspect:
            # The model is shown the unit once, because each copy makes another likelier. A frequency penalty does
            # not count a prompt's tokens, as a repetition penalty does.
            written = watch.text[: run.start + run.period]
            if "repetition_penalty" in self._session.backend.options:
                sampling = replace(sampling, repetition_penalty=max(sampling.repetition_penalty, _STEER))
        watch.rewind()
        self._held_from = len(watch.text)
        self._prompt_tokens = self._prompt_tokens or count_prompt(self._session, prompt)
        prompt = without_thought(prompt) if opens_thought(prompt) else prompt
        try:
            return (yield from self._pass_on(prompt + written, vary(self._session, sampling, 2, looped=bool(run))))
        except TooLong:
            return stopped

    def _pass_on(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, GuardWarning | None]:
        """Pass one generation on, and tell why it is incomplete, if it is."""
        watch, editor = self._watch, self._editor
        with closing(clean_stream(self._session, prompt, sampling, translation=not self._sent)) as chunks:
            for chunk in chunks:
                text, tokens, finish, prompt_tokens, _, _ = chunk
                if not (text or tokens or finish):
                    yield chunk
                    continue
                in_step = self._in_line and self._sent == len(watch.text)
                stopped, size = watch.verdict(text, finish), len(watch.text)
                if in_step and watch.safe == size and not (stopped or finish or "\n" in text):
                    self._sent = self._held_from = size
                    self._tokens += tokens
                    yield editor.feed(chunk) if editor else chunk
                    continue

                self._prompt_tokens = self._prompt_tokens or prompt_tokens
                self._held_tokens += tokens
                whole = editor is not None if stopped is NOTED else finish is not None and stopped in (None, checks.CUT)
                chunk = self._release(size if whole else min(watch.safe, watch.room), whole, stopped is not None)
                yield editor.feed(chunk) if editor else chunk
                if stopped:
                    return stopped
        return None if watch.text.strip() else checks.EMPTY

    def _release(self, end: int, with_surplus: bool, last: bool) -> Chunk:
        """The model's text up to `end`, with the lines that it was not asked for back in their places."""
        text, asked = self._watch.text, len(self._layout.asked)
        out = []
        while self._sent < end:
            if text[self._sent] == "\n":
                if self._in_line and self._line == asked:
                    self._surplus = min(self._surplus, self._sent)
                self._in_line = False
                self._sent += 1
                continue
            stop = text.find("\n", self._sent, end)
            part = text[self._sent : end if stop < 0 else stop]
            if not self._in_line:
                if stop < 0 and not part.strip():
                    break  # It may yet be a blank line.
                if self._line >= asked and not with_surplus:
                    break
                if part.strip():
                    out.append(self._layout.opening(self._line))
                    self._line, self._in_line = self._line + 1, True
            if self._in_line:
                out.append(part)
            self._sent += len(part)

        # Tokens are counted with the text that they spell, so those of a tail that is dropped are not.
        tokens = self._held_tokens
        if self._sent < len(text) and not with_surplus:
            if not last:
                return Chunk("".join(out)) if out else TICK
            tokens = round(tokens * (self._sent - self._held_from) / (len(text) - self._held_from))
            self._discarded += self._held_tokens - tokens
        self._held_tokens, self._held_from = 0, self._sent
        self._tokens += tokens
        return Chunk("".join(out), tokens)
