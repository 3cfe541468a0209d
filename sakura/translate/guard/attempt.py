"""One try: generate a reply, and stop the engine as soon as it has gone wrong."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from sakura.infers.session import Session
from sakura.translate.cleaning import clean_stream, lines_of
from sakura.translate.guard import checks
from sakura.translate.guard.loops import Repetition
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs.additions import may_be_addition, translated_lines
from sakura.translate.guard.stopping import NOTED, ReplyWatch
from sakura.translate.results import GuardWarning
from sakura.types import Chunk, Sampling

TICK = Chunk()
_AT_A_TIME = 24
"""Characters that are read together, when nobody waits for each token."""


class Attempt:
    """A reply to the lines that are `asked`. It can be read while it runs, and after it was interrupted."""

    def __init__(self, asked: Original) -> None:
        self.asked = asked
        self.watch = ReplyWatch(asked)
        self.tokens = self.prompt_tokens = 0
        self.stopped: GuardWarning | None = checks.CUT
        """Why the reply is incomplete."""
        self._finished: list[str] = []
        self._read = 0

    def run(
        self, session: Session, prompt: str, sampling: Sampling, *, watched: bool = True, live: bool = False
    ) -> Generator[Chunk, None, None]:
        """Yields the text as it comes if `live`, and else a tick after each line and every few words."""
        watch, stopped = self.watch, None
        shown = 0
        with closing(clean_stream(session, prompt, sampling, True, at_a_time=0 if live else _AT_A_TIME)) as chunks:
            for chunk in chunks:
                self.tokens += chunk.tokens
                self.prompt_tokens = chunk.prompt_tokens or self.prompt_tokens
                stopped = watch.verdict(chunk.text, chunk.finish)
                if not watched:
                    stopped = checks.CUT if chunk.finish == "length" else None
                if stopped:
                    break
                yield Chunk(watch.text[shown : watch.safe]) if live else TICK
                shown = watch.safe
        self.stopped = None if stopped is NOTED else stopped

    @property
    def lines(self) -> list[str]:
        return translated_lines(self.asked, self._text)

    @property
    def finished_lines(self) -> list[str]:
        """Without the one that was being written."""
        text = self._text.rpartition("\n")[0]
        new = lines_of(text[self._read :])
        ordinary = self._finished and len(text) >= self._read and not any(map(may_be_addition, new))
        if ordinary and len(self._finished) + len(new) <= self.watch.lines:
            self._finished += new
        else:
            self._finished = translated_lines(self.asked, text)
        self._read = len(text)
        return self._finished

    @property
    def _text(self) -> str:
        """After a loop, without the surplus repeats."""
        return self.watch.text[: self.watch.safe] if self.stopped is checks.LOOPED else self.watch.text

    @property
    def overcounted(self) -> Repetition | None:
        """The repeat that would not end, where the source has a long one too."""
        run = self.watch.suspect
        return run if self.stopped is checks.LOOPED and run and self.watch.licence(run) >= 5 else None

    def share(self, text: str) -> float:
        """The tokens that a line of the reply took, with its line break."""
        return self.tokens * min((len(text) + 1) / (len(self.watch.text) + 1), 1.0)


def vary(session: Session, sampling: Sampling, heat: int, *, looped: bool) -> Sampling:
    """Sampling for another try. The recommended values are nearly greedy, and would give the same reply again."""
    changes: dict[str, float] = {}
    options = session.backend.options
    penalised = looped and "frequency_penalty" in options
    if penalised:
        changes["frequency_penalty"] = min(max(sampling.frequency_penalty, 0.0) + 0.2 * max(heat, 1), 2.0)
    if heat > penalised and sampling.temperature:
        changes |= {"temperature": max(sampling.temperature, 0.3 * heat), "top_p": max(sampling.top_p, 0.8)}
    if heat and sampling.seed is not None:
        changes["seed"] = sampling.seed + heat
    if not changes:
        return sampling
    return replace(sampling, **{name: value for name, value in changes.items() if name in options})  # type: ignore[arg-type]
