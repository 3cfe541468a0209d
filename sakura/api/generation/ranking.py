"""Choose the replies that `best_of` or a beam search returns."""

from collections.abc import Collection, Sequence
from statistics import fmean

from sakura.types import Chunk


def best(replies: Sequence[Chunk], copies: int, n: int, doubted: Collection[int]) -> list[tuple[int | None, Chunk]]:
    """The best `n` of every `copies` replies, each with its index; a beam's runner-up has none.

    The likeliest a token wins, but not one that the guard doubts, because nothing is likelier than a loop.
    """

    def rank(index: int) -> tuple[bool, float]:
        return index in doubted, -fmean([entry.logprob for entry in replies[index].logprobs] or [float("-inf")])

    kept: list[tuple[int | None, Chunk]] = []
    for start in range(0, len(replies), copies):
        ranked = [(index, replies[index]) for index in sorted(range(start, start + copies), key=rank)]
        findings = replies[start].findings
        kept += [*ranked, *((None, other) for other in (findings.runners_up if findings else ()))][:n]
    return kept
