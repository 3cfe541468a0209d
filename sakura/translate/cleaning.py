"""Keep end markers, empty think blocks and trailing newlines from a reply's reader."""

import re
from collections.abc import Generator, Iterable
from contextlib import closing
from functools import lru_cache

from sakura.infers.session import Session
from sakura.translate.thinking import CLOSE, OPEN, answer
from sakura.types import Chunk, Sampling

_CHATML = ("<|im_end|>", "<|endoftext|>", "<|im_start|>")
_STOPS = frozenset("，、。！？…「」“”")


def end_markers(session: Session) -> tuple[str, ...]:
    return (*session.model.profile.chat.end_markers, *_CHATML)


@lru_cache
def _patterns(markers: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """A whole marker; a character that needs a closer look; and an end of text that may yet become a marker."""

    def any_of(texts: Iterable[str]) -> str:
        return "|".join(map(re.escape, sorted(set(texts))))

    beginnings = any_of(marker[:size] for marker in markers for size in range(1, len(marker)))
    alert = any_of(["\r", "\n", *(marker[0] for marker in markers)])
    return re.compile(any_of(markers)), re.compile(alert), re.compile(f"(?:{beginnings})\\Z")


class Cleaner:
    """Holds back only what may turn out to be one of those things.

    For a `translation`, opening line breaks go too, as they would shift its lines.
    """

    def __init__(self, markers: tuple[str, ...], translation: bool = False, endless: bool = False) -> None:
        self.ended = False
        """Whether a marker has ended the reply. In an `endless` one, markers are only left out."""
        self.settled = False
        """Whether it is past the opening, and holds nothing back."""
        self._marker, self._alert, self._beginning = _patterns(markers)
        self._translation, self._endless = translation, endless
        self._opening = True
        self._thought = False
        self._held = ""

    def feed(self, text: str) -> str:
        if self.settled and not self._alert.search(text):
            return text
        if self.settled and text == "\n":
            self._held, self.settled = text, False
            return ""
        if self._held == "\n" and not (self._opening or self._alert.search(text)) and text:
            self._held, self.settled = "", True
            return "\n" + text
        text, self._held = self._held + text, ""
        if self._endless:
            text = self._marker.sub("", text)
        elif marker := self._marker.search(text):
            text, self.ended = text[: marker.start()], True
        if self._opening:
            text = self._open(text)
        beginning = self._beginning.search(text)
        ready = (text[: beginning.start()] if beginning else text).rstrip("\r\n")
        self._held += text[len(ready) :]
        self.settled = not (self._held or self._opening)
        return ready

    def flush(self) -> str:
        held = self._held.rstrip("\r\n")
        return "" if self._opening and held.strip() == OPEN else held

    def _open(self, text: str) -> str:
        bare = text.lstrip()
        if bare.startswith(OPEN):
            thought, closed, rest = bare[len(OPEN) :].partition(CLOSE)
            if closed and not thought.strip():
                self._thought = True
                return self._open(rest)
            undecided = not closed and CLOSE.startswith(thought.lstrip())
        else:
            undecided = OPEN.startswith(bare)
        if undecided:
            self._held = text
            return ""
        self._opening = False
        return text.lstrip("\r\n") if self._translation or self._thought else text


def clean_stream(
    session: Session, prompt: str, sampling: Sampling, translation: bool, at_a_time: int = 0
) -> Generator[Chunk, None, None]:
    """`Session.stream`, cleaned. A marker that the engine shows as text ends the reply all the same.

    A `translation` comes without the model's thought. For a reader who does not wait for each token, plain text comes
    `at_a_time` characters at a time.
    """
    cleaner = Cleaner(end_markers(session), translation, sampling.ignore_eos)
    with closing(answer(session, prompt, sampling) if translation else session.stream(prompt, sampling)) as chunks:
        plain, tokens = "", 0
        for chunk in chunks:
            # Most tokens are letters alone, which no marker begins with.
            text = chunk.text
            if cleaner.settled and (text.isalpha() or text in _STOPS) and not chunk.finish:
                if not at_a_time:
                    yield chunk
                    continue
                plain += text
                tokens += chunk.tokens
                if len(plain) >= at_a_time:
                    yield Chunk(plain, tokens, None, chunk.prompt_tokens)
                    plain, tokens = "", 0
                continue
            ready, tokens = cleaner.feed(text), tokens + chunk.tokens
            if plain and text == "\n" and not (ready or chunk.finish):
                continue  # The cleaner holds it until the next token.
            text = plain + ready
            if chunk.finish or cleaner.ended:
                finish = "stop" if cleaner.ended else chunk.finish
                prompt_tokens = chunk.prompt_tokens or count_prompt(session, prompt)
                yield Chunk(text + cleaner.flush(), tokens, finish, prompt_tokens, *chunk[4:])
                return
            yield Chunk(text, tokens, *chunk[2:])
            plain, tokens = "", 0


def lines_of(reply: str) -> list[str]:
    """No blank line is ever asked for, so one in a reply means nothing."""
    return list(filter(None, map(str.strip, reply.split("\n"))))


def count_prompt(session: Session, prompt: str) -> int:
    """For a reply that was stopped before the engine told its prompt's length."""
    return session.backend.count_tokens(prompt) or 0
