from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sakura.translate import ChatReply, Fault, Tally
from sakura.types import Message, Sampling
from tests.support.scripted import Scripted
from tests.translate.helpers import ASK, chat, chinese, endless, kinds, model, session_on

ONE = "少女は窓を開けて、遠くの山を眺めた。"
TWO = ONE + "\n今日はいい天気だ。"
merging = model(lambda lines: ["".join(lines)])


def opened(session, source, **options):
    return closing(ChatReply(session, [Message("user", ASK + source)], Sampling(), streamed=True, **options).chunks())


@pytest.mark.parametrize(("source", "strict"), [(TWO, False), (ONE, True)])
def test_each_token_of_a_clean_stream_is_passed_on_before_the_next_is_generated(source, strict):
    backend = Scripted(chinese(ONE))
    with session_on(backend) as session, opened(session, source, strict=strict) as chunks:
        for count, character in enumerate(chinese(ONE), 1):
            assert (next(chunks).text, backend.generated) == (character, count)


def test_a_loop_is_cut_and_the_reply_goes_on_from_the_text_sent():
    backend, tally = Scripted(endless("少女打开", "窗户"), "，眺望远山。"), Tally()
    reply, warnings = chat(backend, ONE, streamed=True, tally=tally)
    assert (reply[:3], warnings) == (("少女打开窗户窗户，眺望远山。", 14, "stop"), [])
    (first, _), (second, sampling) = backend.calls
    assert second == first + "少女打开窗户"
    assert sampling.frequency_penalty > 0 and sampling.repetition_penalty > 1
    assert (sampling.max_tokens, reply.prompt_tokens) == (512 - 8, len(first))
    assert (tally.mended[Fault.LOOP], tally.discarded_tokens) == (1, backend.generated - 14)


@pytest.mark.parametrize("unit", ["啊", "不要，", "她打开了窗户看着远方的山。"])
@pytest.mark.parametrize("more", [1, 4, 200])
def test_at_most_five_stray_repeats_reach_the_reader(unit, more):
    backend = Scripted(endless("少女", unit), unit * more + "完")
    reply, warnings = chat(backend, ONE + TWO, streamed=True)
    assert reply.text.count(unit) <= 5
    assert backend.generated < 110
    if more > 1:
        assert (reply.finish, kinds(warnings)) == ("length", ["loop"])


def test_a_loop_that_meets_max_tokens_first_is_not_shown_either():
    reply, warnings = chat(Scripted(endless("少女", "啊")), ONE, Sampling(max_tokens=10), streamed=True)
    assert reply.text.count("啊") <= 5
    assert (reply.finish, kinds(warnings)) == ("length", ["loop"])


def test_invention_after_the_last_line_never_reaches_the_reader():
    backend = Scripted("哥布林4\n" + "\n".join(f"第{number}章" for number in range(99)))
    reply, warnings = chat(backend, "ゴブリン4", streamed=True)
    assert (reply.text, reply.finish, kinds(warnings)) == ("哥布林4", "stop", ["length"])
    assert reply.tokens < 7 < backend.generated < 50


def test_an_empty_stream_is_tried_again():
    assert chat(Scripted("\n", "早上"), "朝だ", streamed=True)[0].text == "早上"


@pytest.mark.parametrize(
    ("source", "text", "kind"),
    [
        (TWO, "少女开窗。天气好。", "lines"),
        ("朝だ。雨だ。", "早上了。\n下雨了。", "lines"),
        ("鍵を%d個得た", "得到钥匙", "code"),
    ],
)
def test_what_was_sent_cannot_be_mended_and_gets_a_warning(source, text, kind):
    reply, warnings = chat(Scripted(text), source, streamed=True)
    assert (reply.text, reply.finish, kinds(warnings)) == (text, "stop", [kind])


def test_a_strict_stream_ticks_while_it_is_mended():
    with session_on(Scripted(merging)) as session, opened(session, TWO, strict=True) as chunks:
        *ticks, last = chunks
    assert ticks and all(tick.idle for tick in ticks)
    assert last.text == chinese(TWO)


def test_a_strict_stream_never_shows_a_whole_loop():
    reply, _ = chat(Scripted(endless("少女", "啊")), TWO, streamed=True, strict=True)
    assert (reply.text, reply.finish) == ("少女啊啊啊\n少女啊啊啊", "length")


@pytest.mark.parametrize("strict", [False, True])
def test_a_reader_who_leaves_stops_the_engine(strict):
    backend = Scripted(model())
    with session_on(backend) as session:
        with opened(session, TWO, strict=strict) as chunks:
            next(chunks)
            assert backend.open_streams == 1
        assert backend.open_streams == 0


@settings(deadline=None, max_examples=80)
@given(st.lists(st.text("少女窗户 \n<|", min_size=1, max_size=4), min_size=1, max_size=8))
def test_a_stream_loses_no_word_and_no_token_however_it_is_chunked(tokens):
    text = "".join(tokens)
    backend = Scripted(tokens)
    reply, warnings = chat(backend, TWO, streamed=True)
    if len(backend.calls) == 1 and "loop" not in kinds(warnings):
        assert reply.text.split() == text.split()
        assert reply.tokens == len(tokens)
    assert not reply.text.endswith("\n")
