"""Run a user's regular expressions with a time limit, since one that backtracks would hold up the whole process."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import regex

from sakura.errors import BadRequest
from sakura.i18n import msg, recognized

_SECONDS = 2.0
_CHARACTERS_A_SECOND = 100_000
"""A sound pattern reads far faster than this, so a huge text does not make it look slow."""
_MOST_REPEATS = 1_000_000
_ESCAPE_OR_BRACE = re.compile(r"(\\[NpP]\{[^{}]*\}|\\.)|\{(?!\d*,?\d*\})", re.DOTALL)
_COUNT = re.compile(r"(?<!\\)\{([1-9]\d*)[,}]")


class SlowPattern(BadRequest):
    code = "slow_pattern"

    def __init__(self, pattern: str, text: str) -> None:
        super().__init__(
            msg(
                "The pattern /{pattern}/ takes too long on the text {text}. Remove that rule, or simplify it: "
                "the usual cause is a repeat inside a repeat, as in (a+)+.",
                pattern=pattern,
                text=repr(text[:30]),
            )
        )
        self.pattern = pattern


def check(pattern: str, template: str = "") -> None:
    """Raise `ValueError` for a faulty pattern, or a template that names a group which it lacks."""
    if math.prod(map(int, _COUNT.findall(pattern))) > _MOST_REPEATS:  # The library writes each repeat out.
        raise ValueError(msg("the pattern's repeat counts are too large"))
    try:
        _compiled(pattern)
        _compiled(f"|{pattern}").sub(template, "", count=1)
    except (regex.error, IndexError, OverflowError, RecursionError) as error:
        raise ValueError(recognized(error)) from None


def search(pattern: str, text: str) -> regex.Match[str] | None:
    with _limited(pattern, text) as seconds:
        return _compiled(pattern).search(text, timeout=seconds, concurrent=True)


def finditer(pattern: str, text: str) -> list[regex.Match[str]]:
    with _limited(pattern, text) as seconds:
        return list(_compiled(pattern).finditer(text, timeout=seconds, concurrent=True))


def sub(pattern: str, template: str, text: str) -> str:
    with _limited(pattern, text) as seconds:
        return _compiled(pattern).sub(template, text, timeout=seconds, concurrent=True)


@lru_cache(4096)
def _compiled(pattern: str) -> regex.Pattern[str]:
    """A brace that is no count is plain text, as in `re`. The library would read Ren'Py's `{i}` as a fuzzy match."""
    return regex.compile(_ESCAPE_OR_BRACE.sub(lambda found: found[1] or r"\{", pattern))


@contextmanager
def _limited(pattern: str, text: str) -> Iterator[float]:
    try:
        yield _SECONDS + len(text) / _CHARACTERS_A_SECOND
    except TimeoutError:
        raise SlowPattern(pattern, text) from None
