"""Keep several requests going at once, and sum up what came back."""

import statistics
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sakura.errors import GenerationFailed
from sakura.i18n import msg

BOOK_CHARACTERS = 100_000


class Sample(NamedTuple):
    """One reply."""

    characters: int
    """Of its source."""
    tokens: int
    first_token: float
    """Seconds from asking to the first text."""
    events: int
    """The pieces in which the text came."""
    cut: bool
    """Whether it ran into its token limit, as a loop does."""


Ask = Callable[[str], Sample]


@dataclass(frozen=True)
class LoadResult:
    samples: list[Sample]
    seconds: float

    @property
    def tokens(self) -> int:
        return sum(sample.tokens for sample in self.samples)

    @property
    def rate(self) -> float:
        """Output tokens a second over all streams, the reading of prompts included."""
        return self.tokens / self.seconds

    @property
    def first_token(self) -> float:
        return statistics.median(sample.first_token for sample in self.samples)

    @property
    def book_minutes(self) -> float:
        return BOOK_CHARACTERS / sum(sample.characters for sample in self.samples) * self.seconds / 60


def measure(ask: Ask, texts: Iterable[str], streams: int, seconds: float = float("inf")) -> LoadResult:
    """Each stream asks for one text after another, until they run out or `seconds` have passed."""
    remaining, lock = iter(texts), threading.Lock()
    samples: list[Sample] = []
    errors: list[BaseException] = []
    started = time.perf_counter()

    def stream() -> None:
        try:
            while not errors:
                with lock:
                    text = next(remaining, None)
                if text is None:
                    return
                samples.append(ask(text))
                if time.perf_counter() - started > seconds:
                    return
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=stream, name="bench", daemon=True) for _ in range(streams)]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.is_alive():
            thread.join(0.5)  # Windows delivers Ctrl-C only between waits.
    if errors:
        raise errors[0]
    if not any(sample.events for sample in samples):
        raise GenerationFailed(msg("The model returned no text, so there is nothing to measure. Run `sakura doctor`."))
    return LoadResult(samples, time.perf_counter() - started)


def token_limit(text: str) -> int:
    """A translation takes about half a token for each source character."""
    return len(text) + 16
