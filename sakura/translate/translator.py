"""Translate texts of any number and length, with exactly one result for each."""

import re
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from sakura.infers.session import Session
from sakura.translate.batching import batches, split_text
from sakura.translate.codes import Codes
from sakura.translate.faces import has_words
from sakura.translate.glossary import Glossary
from sakura.translate.guard import checks
from sakura.translate.guard.attempt import TICK
from sakura.translate.guard.copies import REMEMBERED, Earlier
from sakura.translate.guard.ignored import IgnoredTerms
from sakura.translate.guard.mender import Mender
from sakura.translate.guard.original import Original
from sakura.translate.guard.pieces import Piece
from sakura.translate.results import Draft, GuardWarning, Line, Tally
from sakura.translate.rules import Rules
from sakura.types import Chunk, Sampling, Term
from sakura.utils.japanese import translatable

_BREAK = re.compile(r"(\r\n?|[\n\x85\u2028\u2029])")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
"""JSON can hold one, and no engine can take it."""
_PROMPT_TOKENS = 128
"""About what the instructions and turn markers take."""

Layout = list[str | Piece]
"""A text as pieces for the model, and strings that come back as they are."""


@dataclass(frozen=True)
class Translator:
    """How to translate. Threads may share one, and `dataclasses.replace` varies it.

    It learns which terms the model ignores, so a job does best to keep one throughout.
    """

    glossary: Glossary = field(default_factory=Glossary)
    rules: Rules = field(default_factory=Rules)
    text_length: int = 512
    guard: bool = True
    tally: Tally = field(default_factory=Tally)
    _ignored: IgnoredTerms = field(default_factory=IgnoredTerms, init=False, compare=False)

    def translate(
        self,
        session: Session,
        texts: Sequence[str],
        *,
        context: Sequence[str] = (),
        speakers: Sequence[str] = (),
        sampling: Sampling | None = None,
        salvaged: dict[int, Line] | None = None,
    ) -> list[Line]:
        """One line for each text, whatever the model does. Only the loss of the engine or of the caller is raised.

        `context` holds earlier translations, oldest first, and `speakers` a name or "" for each text.
        If the work is interrupted, `salvaged` gets the finished lines that the caller has not had, by their index.
        """
        steps = self.stream(session, texts, context=context, speakers=speakers, sampling=sampling, salvaged=salvaged)
        lines: list[Line] = []
        try:
            for step in steps:
                if isinstance(step, Line):
                    lines.append(step)
        except BaseException:
            if salvaged is not None:
                salvaged.update(enumerate(lines))
            raise
        return lines

    def stream(
        self,
        session: Session,
        texts: Sequence[str],
        *,
        context: Sequence[str] = (),
        speakers: Sequence[str] = (),
        sampling: Sampling | None = None,
        drafts: bool = False,
        salvaged: dict[int, Line] | None = None,
    ) -> Generator[Line | Draft | Chunk, None, None]:
        """The same lines, each as its batch ends. Between them come chunks with no text: ticks, and token counts."""
        size = self._size(session)
        sampling = sampling or session.model.profile.sampling
        layouts = [
            self._lay_out(text, speaker, size)
            for text, speaker in zip(texts, speakers or [""] * len(texts), strict=True)
        ]
        asked = [(index, part) for index, layout in enumerate(layouts) for part in layout if isinstance(part, Piece)]
        context, sent = list(context), 0
        history = deque([("", text) for text in context[-REMEMBERED:]], REMEMBERED)
        wording = partial(self._prompt, session, size)
        try:
            for batch in batches([piece.source for _, piece in asked], size):
                owners, group = zip(*asked[batch.start : batch.stop], strict=True)
                mender = Mender(session, wording, sampling, Earlier(history), self.guard, live=drafts)
                with closing(self._mend(mender, group, context)) as work:
                    yield from _drafts(work, owners) if drafts else work
                tokens = round(sum(piece.result.tokens for piece in group))
                mender.report(self.tally, group, tokens)
                yield Chunk(tokens=tokens, prompt_tokens=mender.prompt_tokens)
                sound = [(piece.source, piece.best.text) for piece in group if piece.best and piece.sound]
                history += sound
                context = [*context, *(text for _, text in sound)][-size:]
                ready = asked[batch.stop][0] if batch.stop < len(asked) else len(texts)
                while sent < ready:
                    sent += 1
                    yield self._line(texts[sent - 1], layouts[sent - 1])
        except BaseException:
            if salvaged is not None:
                salvaged.update(self._finished(texts, layouts, sent))
            raise
        yield from map(self._line, texts[sent:], layouts[sent:])

    def check(self, source: str, translation: str) -> tuple[GuardWarning, ...]:
        """What is wrong with the codes, kana and terms of a person's translation."""
        source = self.rules.prepare(source)
        codes = Codes(source, self.rules.protect)
        return tuple(checks.inspect(Original(source, codes, self.glossary), translation, checks.EDIT_CHECKS))

    def _mend(self, mender: Mender, group: Sequence[Piece], context: Sequence[str]) -> Generator[Chunk, None, None]:
        takes_glossary = mender.session.model.profile.prompt.glossary
        for piece in group:
            piece.substituted = self._ignored.among(piece.terms) if takes_glossary else set(piece.terms)
        yield from mender.mend(group, context)
        for piece in group:
            self._ignored.note(piece.offered, piece.missed)

    def _finished(self, texts: Sequence[str], layouts: Sequence[Layout], start: int) -> Iterator[tuple[int, Line]]:
        for index in range(start, len(texts)):
            if all(part.sound or part.final for part in layouts[index] if isinstance(part, Piece)):
                yield index, self._line(texts[index], layouts[index])

    def _size(self, session: Session) -> int:
        """Characters in a request. The source, its translation and the history each take up to a third of the room."""
        context = session.backend.context
        return min(self.text_length, max((context - _PROMPT_TOKENS) // 3, 32)) if context else self.text_length

    def _lay_out(self, text: str, speaker: str, size: int) -> Layout:
        layout: Layout = []
        speaker = " ".join(_HALF_A_CHARACTER.sub("", speaker).split())
        for line in _BREAK.split(self.rules.prepare(text)):
            if not translatable(line):
                layout.append(line)
                continue
            line = _HALF_A_CHARACTER.sub("\ufffd", line)
            codes = Codes(line, self.rules.protect)
            parts = [line]
            if len(line) > size:
                terms = [(match.start, match.end) for match in self.glossary.find(line)]
                parts = split_text(line, size, codes.spans(line) + terms)
            for part in parts:
                piece = Piece(part, codes, self.glossary, self.rules.off, speaker=speaker)
                layout.append(piece if has_words(piece.original.words) else part)
        return layout

    def _prompt(
        self, session: Session, size: int, text: str, written: Sequence[Term], context: Sequence[str] | None
    ) -> str:
        profile = session.model.profile
        terms = self.glossary.entries(text, written) if profile.prompt.glossary else []
        history: list[str] = []
        room = size // 2
        for earlier in reversed(context or ()):
            room -= len(earlier) + 1
            if room < 0:
                break
            history.insert(0, earlier)
        messages = profile.prompt.messages(text, terms, "\n".join(filter(None, history)))
        return profile.chat.render(messages, thinking=False)

    def _line(self, source: str, layout: Layout) -> Line:
        results = [part.result for part in layout if isinstance(part, Piece)]
        translated = iter(results)
        text = "".join([part if isinstance(part, str) else next(translated).text for part in layout])
        doubts = tuple(dict.fromkeys(doubt for result in results for doubt in result.doubts))
        if results and all(result.untranslated and not result.tokens for result in results):
            return Line(source, source, doubts, untranslated=True)
        return Line(source, self.rules.finish(text, source), doubts, any(result.untranslated for result in results))


def _drafts(work: Generator[Chunk, None, None], owners: Sequence[int]) -> Generator[Draft | Chunk, None, None]:
    """Share a reply's text out among the texts that its lines belong to."""
    line, begun = 0, False
    for chunk in work:
        if not chunk.text:
            yield TICK
        for count, text in enumerate(chunk.text.split("\n")):
            if count and begun:
                line, begun = line + 1, False
            if text and line < len(owners):
                joined = line and not begun and owners[line] == owners[line - 1]
                begun = True
                yield Draft(owners[line], "\n" + text if joined else text)
