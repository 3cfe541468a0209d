"""Group texts into requests, and cut those that are too long for one."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

MAX_LINES = 32
"""Models lose count in a long run of short lines, and the parts of a miscounted batch are paid for twice."""

_SENTENCE = re.compile(r"(?:[。！？!?](?<![。！？!?].)[。！？!?]*+[」』）)”]*+|[」』](?=[「『]))(?!と|って)")
_CLAUSE = re.compile(r"[、，,；;…―\s」』）]+")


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


def split_text(text: str, size: int, uncut: Sequence[tuple[int, int]] = ()) -> list[str]:
    """Parts of at most `size` characters, cut at sentences, else at clauses, else anywhere but in an `uncut` span."""
    barred = _inside(uncut)
    parts, start = [], 0
    while len(text) - start > size:
        end = start + size
        for ending in (_SENTENCE, _CLAUSE):
            # The search looks one character further, to see a closing quote that has to stay with its sentence.
            ends = [match.end() for match in ending.finditer(text, start, end + 1)]
            if ends := [position for position in ends if position <= end and position not in barred]:
                end = ends[-1]
                break
        while end in barred:
            end += 1
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]] if start < len(text) else parts


def sentences(text: str, uncut: Sequence[tuple[int, int]] = (), *, clauses: bool = False) -> list[str]:
    ends = [match.end() for match in (_CLAUSE if clauses else _SENTENCE).finditer(text)]
    cuts = sorted(set(ends) - _inside(uncut) - {len(text)})
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _inside(spans: Sequence[tuple[int, int]]) -> set[int]:
    return {position for start, end in spans for position in range(start + 1, end)}
