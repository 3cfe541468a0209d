"""Count what the engine does, for /metrics."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Histogram

from sakura.errors import Cancelled
from sakura.types import Chunk

# untranslated: the descriptions of metrics are for Prometheus

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_SECONDS_A_TOKEN = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


class Metrics:
    """The counters of one supervisor. They outlast its engine, and cover requests and file jobs alike."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"sakura_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, buckets: tuple[float, ...] = _SECONDS) -> Histogram:
            return Histogram(f"sakura_{name}", meaning, buckets=buckets, registry=registry)

        self.prompt_tokens = counter("prompt_tokens", "Prompt tokens, cached ones included.")
        self.generated_tokens = counter("generated_tokens", "Tokens generated, those of discarded tries included.")
        self.generations = counter("generations", "Calls to the engine, by how they ended.", "outcome")
        self.restarts = counter("engine_restarts", "Times that the engine was started again.")
        self.preemptions = counter("preemptions", "Times that a job or a long text gave its slot to a request.")
        self.first_token = histogram("time_to_first_token_seconds", "From a call to the engine to its first token.")
        self.decoding = histogram("decoding_seconds", "From a call's first token to its end.")
        self.token_time = histogram("time_per_token_seconds", "A call's mean time between tokens.", _SECONDS_A_TOKEN)
        self.latency = histogram("request_seconds", "From an HTTP request for text to the end of its reply.")
        self.steps = counter("decode_steps", "An estimate: each token counts as its share of the calls under way.")
        self.under_way: set[Generation] = set()

    @property
    def held_tokens(self) -> int:
        """Of the calls under way. A prompt counts once its engine has told its length."""
        return sum(generation.length for generation in self.under_way.copy())

    @contextmanager
    def generation(self) -> Iterator["Generation"]:
        """Time one call to the engine, however it ends."""
        generation = Generation(self)
        self.under_way.add(generation)
        unfinished = "aborted"
        try:
            yield generation
        except Exception as error:
            unfinished = "aborted" if isinstance(error, Cancelled) else "error"
            raise
        finally:
            self.under_way.discard(generation)
            generation.end(unfinished)


class Generation:
    """One call to the engine, which is shown each of its chunks."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._started = time.perf_counter()
        self._first_token_at = self._steps = 0.0
        self._tokens = self._first_tokens = self._prompt_tokens = 0
        self._finish: str | None = None

    @property
    def length(self) -> int:
        return self._prompt_tokens + self._tokens

    def add(self, chunk: Chunk) -> None:
        if chunk.tokens:
            if not self._tokens:
                self._first_token_at, self._first_tokens = time.perf_counter(), chunk.tokens
                self._metrics.first_token.observe(self._first_token_at - self._started)
            self._tokens += chunk.tokens
            self._metrics.generated_tokens.inc(chunk.tokens)
            self._steps += chunk.tokens / len(self._metrics.under_way)
        self._prompt_tokens = chunk.prompt_tokens or self._prompt_tokens
        self._finish = chunk.finish

    def end(self, unfinished: str) -> None:
        metrics = self._metrics
        metrics.generations.labels(self._finish or unfinished).inc()
        metrics.steps.inc(self._steps)
        metrics.prompt_tokens.inc(self._prompt_tokens)
        if self._tokens:
            seconds = time.perf_counter() - self._first_token_at
            metrics.decoding.observe(seconds)
            if self._tokens > self._first_tokens:
                metrics.token_time.observe(seconds / (self._tokens - self._first_tokens))
