"""Texts put together from a parser's own syntax, and how many of them a test tries.

A test tries the same few each time. With FUZZ_EXAMPLES=N it tries N new ones.
"""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

_LONG = int(os.environ.get("FUZZ_EXAMPLES", 0))
_PAST_THE_STACK = 1100

fuzz = settings(
    max_examples=_LONG or 60,
    derandomize=not _LONG,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def words(text, *more):
    """The words of `text`, some letters and white space, and `more`."""
    return [*text.split(), "朝", "あ", "a", "1", " ", "\n", *more]


def soup(syntax, size=30):
    """Mostly syntax, with now and then any character at all."""
    piece = st.integers(-1, len(syntax) - 1).flatmap(lambda at: st.just(syntax[at]) if at >= 0 else st.characters())
    return st.lists(piece, min_size=size // 10, max_size=size).map("".join)


def nested(syntax):
    """An opening and a close, each repeated more often than Python recurses."""
    ends, unit = soup(syntax, 4), soup(syntax, 3)
    parts = st.tuples(ends, unit, ends, unit, ends)
    return parts.map(lambda parts: "".join(part * (_PAST_THE_STACK if n % 2 else 1) for n, part in enumerate(parts)))


def texts(syntax):
    return st.integers(0, 29).flatmap(lambda die: nested(syntax) if die == 29 else soup(syntax))
