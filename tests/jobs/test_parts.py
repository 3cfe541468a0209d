from hypothesis import given
from hypothesis import strategies as st

from sakura.jobs.alignment import align, settings_of
from sakura.jobs.lanes import Lanes

texts = st.lists(st.sampled_from("abcd"), max_size=20)


@given(texts, texts)
def test_alignment_pairs_equal_lines_once_each(old, new):
    pairs = align(settings_of(old), settings_of(new))
    assert all(old[here] == new[there] for here, there in pairs.items())
    assert len(set(pairs.values())) == len(pairs)


@given(texts)
def test_an_unchanged_edition_aligns_with_itself(lines):
    assert align(settings_of(lines), settings_of(lines)) == {index: index for index in range(len(lines))}


@given(st.integers(1, 60), st.integers(1, 9), st.randoms())
def test_lanes_give_out_every_batch_once_and_none_idles_while_any_is_left(batches, slots, random):
    lanes = Lanes(batches, slots)
    taken = [lanes.take(random.randrange(len(lanes))) for _ in range(batches)]
    assert sorted(taken) == list(range(batches))
    assert lanes.take(0) is None


def test_a_lane_is_contiguous_and_then_halves_the_longest():
    lanes = Lanes(12, 2)
    assert [lanes.take(0) for _ in range(8)] == [0, 1, 2, 3, 4, 5, 9, 10]
    assert lanes.take(1) == 6
