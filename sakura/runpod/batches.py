"""Each output of a job is a request to RunPod, so a stream is sent in batches: small at first, to start quickly."""

from collections.abc import Iterator
from typing import NamedTuple


class Batching(NamedTuple):
    least: int
    growth: float
    most: int

    def sizes(self) -> Iterator[float]:
        """Endless. With no growth, every batch is of the largest size."""
        size: float = self.least if self.growth > 1 else self.most
        while True:
            yield (size := min(size, self.most))
            size *= self.growth
