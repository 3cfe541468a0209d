"""The estimates of decode steps and cache use."""

from sakura.types import Chunk
from sakura.utils.metrics import Metrics


def test_calls_under_way_share_their_steps_and_hold_their_tokens():
    metrics = Metrics()
    with metrics.generation() as first, metrics.generation() as second:
        for _ in range(3):
            first.add(Chunk("a", 1, prompt_tokens=10))
            second.add(Chunk("b", 1, prompt_tokens=20))
        assert metrics.held_tokens == 36
    assert metrics.held_tokens == 0
    assert metrics.registry.get_sample_value("sakura_decode_steps_total") == 3
