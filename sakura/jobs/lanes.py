"""Share a file's batches among the engine's slots, so that each slot reads on from where it was."""

import threading
from itertools import pairwise


class Lanes:
    """Contiguous runs of batch numbers. A lane that ends takes over the far half of the longest, so none idles."""

    def __init__(self, batches: int, slots: int) -> None:
        count = min(batches, slots)
        cuts = [batches * lane // count for lane in range(count)]
        self._lanes = [range(start, end) for start, end in pairwise([*cuts, batches])]
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._lanes)

    def take(self, lane: int) -> int | None:
        """The lane's next batch, or None once all have been given out."""
        with self._lock:
            lanes = self._lanes
            if not lanes[lane]:
                longest = max(range(len(lanes)), key=lambda other: len(lanes[other]))
                half = len(lanes[longest]) // 2
                lanes[longest], lanes[lane] = lanes[longest][:half], lanes[longest][half:]
            if not lanes[lane]:
                return None
            batch, lanes[lane] = lanes[lane][0], lanes[lane][1:]
            return batch
