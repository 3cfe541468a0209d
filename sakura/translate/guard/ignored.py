"""Learn which terms a model ignores, so as to write them into the source from the first try."""

from collections.abc import Collection, Iterable

from sakura.types import Term

_ENOUGH = 3
_TOO_OFTEN = 0.15
"""Each ignored term costs its line again, so above this share of them, offering a term costs more than it is worth."""


class IgnoredTerms:
    """Threads may share it: a count that is lost only delays the verdict."""

    def __init__(self) -> None:
        self._terms: set[Term] = set()
        self._offers = self._misses = 0

    def note(self, offered: Collection[Term], missed: Collection[Term]) -> None:
        self._terms.update(missed)
        self._offers += len(offered)
        self._misses += len(missed)

    def among(self, terms: Iterable[Term]) -> set[Term]:
        """Those that it has ignored, or all, if it ignores many."""
        careless = self._misses >= max(_ENOUGH, _TOO_OFTEN * self._offers)
        return {term for term in terms if careless or term in self._terms}
