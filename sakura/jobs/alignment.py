"""Find the lines of one edition in another."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence

Setting = tuple[str, ...]
"""A text, between the one before it and the one after it."""


def settings_of(texts: Sequence[str]) -> list[Setting]:
    return list(zip(["", *texts], texts, [*texts[1:], ""], strict=False))


def align(old: Sequence[Setting], new: Sequence[Setting]) -> dict[int, int]:
    """Map indexes of `old` to those of the same lines in `new`, in linear time.

    A line that occurs more than once is told from its twins by its neighbours: both, or else either. With neither,
    it is matched only where just one is left on each side, so an edit of one 「はい」 never lands on another.
    """
    pairs: dict[int, int] = {}
    free = dict.fromkeys(range(len(new)))
    for part in (slice(0, 3), slice(0, 2), slice(1, 3), slice(1, 2)):
        places: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
        unmatched = [index for index in range(len(old)) if index not in pairs]
        seekers = Counter(old[index][part] for index in unmatched)
        for index in free:
            if new[index][part] in seekers:
                places[new[index][part]].append(index)
        for index in unmatched:
            key = old[index][part]
            if (found := places.get(key)) and (len(key) > 1 or len(found) == seekers[key] == 1):
                pairs[index] = found.popleft()
                del free[pairs[index]]
    return pairs
