"""The interpreter's switch interval follows the number of open requests, and comes back."""

import sys
from contextlib import ExitStack

import pytest

from sakura.utils.crowd import crowd


@pytest.mark.parametrize(("threads", "interval"), [(1, 0.005), (100, 0.02), (1000, 0.05)])
def test_the_interval_is_stretched_only_for_a_crowd(threads, interval):
    with ExitStack() as stack:
        for _ in range(threads):
            stack.enter_context(crowd.member())
        assert sys.getswitchinterval() == pytest.approx(interval, rel=0.1)
    assert sys.getswitchinterval() == pytest.approx(0.005)
