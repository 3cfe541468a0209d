"""Answer a chat, and guard the reply if it is a translation."""

from collections.abc import Collection, Generator, Sequence
from contextlib import closing

from sakura.infers.session import Session
from sakura.translate.chat.layout import Layout
from sakura.translate.chat.mended import MendedReply
from sakura.translate.chat.recognise import in_messages, in_prompt
from sakura.translate.chat.streaming import GuardedStream
from sakura.translate.cleaning import Cleaner, clean_stream, end_markers, lines_of
from sakura.translate.guard import checks
from sakura.translate.guard.loops import find_loop
from sakura.translate.results import Fault, GuardWarning, Tally
from sakura.types import Chunk, Finish, Message, Sampling

Chunks = Generator[Chunk, None, None]

_SHAPING = {"grammar", "json_schema"}
_SURELY_TOO_LONG = 4
"""Characters of source for each token of context."""


class ChatReply:
    """One choice of a chat request. `strict` has a `streamed` reply mended too, as far as it can be.

    A string is a prompt that the client rendered. Unless it asks for a translation, its reply is not even cleaned.
    `off` names the repairs that are not made.
    """

    def __init__(
        self,
        session: Session,
        asked: Sequence[Message] | str,
        sampling: Sampling,
        *,
        streamed: bool = False,
        guard: bool = True,
        strict: bool = False,
        off: Collection[str] = (),
        tally: Tally | None = None,
    ) -> None:
        self.warnings: list[GuardWarning] = []
        """Complete once the last chunk is yielded."""
        self._session, self._asked, self._sampling = session, asked, sampling
        self._streamed, self._guard, self._strict, self._off = streamed, guard, strict, off
        self._tally = tally or Tally()

    def chunks(self) -> Chunks:
        """Like `Session.stream`. The tokens are those of the text that is returned, and not of tries thrown away."""
        session, sampling, chat = self._session, self._sampling, self._session.model.profile.chat
        raw = isinstance(self._asked, str)
        request = in_prompt(self._asked, chat) if isinstance(self._asked, str) else in_messages(self._asked, chat)
        if (request is None and raw) or not sampling.skip_special_tokens:
            return session.stream(self._prompt(), sampling)
        if request is None or not self._guard or sampling.ignore_eos or _SHAPING & sampling.extra.keys():
            return self._plain(request.prompt(request.source) if request else self._prompt())
        if len(request.source) > _SURELY_TOO_LONG * (session.backend.context or len(request.source)):
            session.fit(self._prompt(), sampling)  # Refuse it before the work of laying it out.
        layout = Layout(request, self._off)
        scored = sampling.logprobs is not None or sampling.prompt_logprobs is not None or sampling.num_beams > 1
        if scored or sampling.stop_token_ids or set(sampling.stop) - set(end_markers(session)):
            return self._observed(layout)
        if not layout.asked:
            return self._unchanged(layout)
        if self._streamed and not (self._strict and len(layout.lines) > 1):
            return self._as_it_comes(layout)
        return self._mended(layout)

    def _mended(self, layout: Layout) -> Chunks:
        return MendedReply(self._session, layout, self._sampling, self._tally, self.warnings, self._streamed).chunks()

    def _as_it_comes(self, layout: Layout) -> Chunks:
        stream = GuardedStream(self._session, layout, self._sampling, self._tally, self.warnings, self._strict)
        if not (yield from stream.chunks()):
            layout.pieces[0].found.add(Fault.COPY)
            yield from self._mended(layout)

    def _prompt(self) -> str:
        return self._asked if isinstance(self._asked, str) else self._session.model.profile.chat.render(self._asked)

    def _plain(self, prompt: str) -> Chunks:
        with closing(clean_stream(self._session, prompt, self._sampling, translation=False)) as chunks:
            for chunk in chunks:
                if chunk.findings and chunk.findings.runners_up:
                    others = tuple(map(self._cleaned, chunk.findings.runners_up))
                    chunk = chunk._replace(findings=chunk.findings._replace(runners_up=others))
                yield chunk

    def _cleaned(self, whole: Chunk) -> Chunk:
        cleaner = Cleaner(end_markers(self._session), endless=self._sampling.ignore_eos)
        return whole._replace(text=cleaner.feed(whole.text) + cleaner.flush())

    def _observed(self, layout: Layout) -> Chunks:
        """These options are about one generation's own tokens, which mending would falsify. It is only judged."""
        texts = []
        with closing(self._plain(layout.request.prompt(layout.request.source))) as chunks:
            for chunk in chunks:
                texts.append(chunk.text)
                if chunk.finish:
                    self._observe(layout, "".join(texts), chunk.finish)
                yield chunk

    def _observe(self, layout: Layout, text: str, finish: Finish) -> None:
        replies = lines_of(text)
        written = [index for index, line in enumerate(layout.lines) if line.strip()]
        if find_loop(layout.request.source, text):
            self.warnings.append(checks.REPEATED)
        elif finish == "length":
            self.warnings.append(checks.CUT)
        elif replies and len(replies) != len(written):
            self.warnings.append(checks.miscounted(len(written), len(replies)))
        elif layout.asked:
            asked = set(layout.asked)
            self.warnings += layout.review([reply for i, reply in zip(written, replies, strict=False) if i in asked])
        self._tally.count((), {doubt.kind for doubt in self.warnings})

    def _unchanged(self, layout: Layout) -> Chunks:
        request = layout.request
        self._session.fit(request.prompt(request.source), self._sampling)
        yield Chunk(layout.gap(0), finish="stop")
