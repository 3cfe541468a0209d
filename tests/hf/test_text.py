from hypothesis import given
from hypothesis import strategies as st

from sakura.infers.hf.text import Detokenizer

TEXTS = st.text("ab猫咪𠮷\n", max_size=30)


def pieces(text, sizes, stops=()):
    """What is given out for each token, where tokens cut the text's bytes anywhere."""
    data, vocabulary = text if isinstance(text, bytes) else text.encode(), ["前".encode()]
    while data:
        size = sizes[len(vocabulary) % len(sizes)]
        vocabulary.append(data[:size])
        data = data[size:]
    reader = Detokenizer(lambda ids: b"".join(vocabulary[i] for i in ids).decode(errors="replace"), [0], stops)
    given_out = [reader.add(token) for token in range(1, len(vocabulary)) if not reader.stopped]
    return [*given_out, reader.flush()]


@given(TEXTS, st.lists(st.integers(1, 5), min_size=1))
def test_characters_split_over_tokens_come_out_whole(text, sizes):
    assert "".join(pieces(text, sizes)) == text


@given(TEXTS, st.lists(st.integers(1, 5), min_size=1), st.text("ab猫", min_size=1, max_size=3))
def test_the_text_ends_before_a_stop_string(text, sizes, stop):
    assert "".join(pieces(text, sizes, (stop,))) == text.partition(stop)[0]


def test_only_what_may_become_a_stop_string_is_held_back():
    assert pieces("xabyab", [1], ("abc", "")) == ["x", "", "", "aby", "", "", "ab"]


def test_a_character_is_given_out_though_its_token_starts_another():
    assert pieces("猫咪", [4]) == ["猫", "咪", ""]


def test_half_a_character_at_the_end_is_dropped():
    assert "".join(pieces("猫咪".encode()[:5], [1])) == "猫"


def test_a_leading_space_that_depends_on_the_token_before_is_kept():
    words = [" one", " two", "", " three"]
    reader = Detokenizer(lambda ids: "".join(words[i] for i in ids).removeprefix(" "), [0], ())
    assert [reader.add(token) for token in (1, 2, 3)] == [" two", "", " three"]
