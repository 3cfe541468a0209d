"""Group texts into requests."""

from collections.abc import Iterator, Sequence

MAX_LINES = 32
"""Models lose count in a long run of short lines, and the parts of a miscounted batch are paid for twice."""


def batches(texts: Sequence[str], size: int) -> Iterator[range]:
    """The indexes of each run of texts that holds at most `size` characters. A longer text is a batch by itself."""
    start = characters = 0
    for index, text in enumerate(texts):
        if index > start and (characters + len(text) > size or index - start >= MAX_LINES):
            yield range(start, index)
            start, characters = index, 0
        characters += len(text)
    if start < len(texts):
        yield range(start, len(texts))
