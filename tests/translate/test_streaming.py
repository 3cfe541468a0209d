from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sakura.translate import ChatReply, Fault, Tally
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs import repair
from sakura.types import Chunk, Message, Sampling
from tests.support.scripted import Scripted
from tests.translate.helpers import ASK, chat, chinese, endless, kinds, model, session_on, source_of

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


@pytest.mark.parametrize(
    ("source", "text", "sent", "warned"),
    [
        ("朝になった。雨が降ってきた。", "天亮了。\n\n下雨了。", "天亮了。下雨了。", []),
        ("「朝になった。雨が降ってきた。」", "天亮了。\n下雨了。", "「天亮了。下雨了。」", []),
        ("朝になった。雨だ。", "已经到早上了。\n下雨了。", "已经到早上了。下雨了。", ["lines"]),
        ("朝になった。", "天亮了。\n他走出了家门。", "天亮了。", ["lines"]),
    ],
)
def test_one_line_comes_back_as_one_line(source, text, sent, warned):
    reply, warnings = chat(Scripted(text), source, streamed=True, strict=True)
    assert (reply.text, reply.finish, kinds(warnings)) == (sent, "stop", warned)


SPOILS = {
    "merged": lambda lines: ["".join(lines)],
    "broken": lambda lines: [line.replace("。", "。\n") for line in lines],
    "longer": lambda lines: [*lines, "他走了很远的路。"],
    "doubled": lambda lines: lines * 2,
    "last never answered": lambda lines: [line for line in lines if "雨" not in line],
}


@pytest.mark.parametrize("spoil", SPOILS.values(), ids=SPOILS)
def test_a_stream_of_several_lines_keeps_their_count_though_every_try_is_wrong(spoil):
    reply, _ = chat(Scripted(model(spoil)), f"{ONE}猫が鳴いた。\n\n朝だ\n雨が降る。", streamed=True, strict=True)
    assert reply.text.count("\n") == 3


def test_a_strict_stream_ticks_while_it_is_mended():
    with session_on(Scripted(merging)) as session, opened(session, TWO, strict=True) as chunks:
        *ticks, last = chunks
    assert ticks[0].idle
    assert Chunk.join([*ticks, last]).text == chinese(TWO)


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
    if len(backend.calls) == 1 and not {"loop", "length"} & set(kinds(warnings)):
        assert reply.text.split() == text.split()
        assert reply.tokens == len(tokens)
    assert not reply.text.endswith("\n")


STORY = [f"{name}は{place}で本を読んだ。" for name, place in zip("猫犬鳥魚馬牛", "山川海森町村", strict=True)]


def test_each_line_is_sent_once_the_next_shows_that_it_is_in_step():
    backend, text = Scripted(model()), ""
    with session_on(backend) as session, opened(session, "\n".join(STORY), strict=True) as chunks:
        sent = [(text := text + chunk.text, backend.generated) for chunk in chunks if chunk.text]
    assert text == chinese("\n".join(STORY))
    assert [text.count("\n") + 1 for text, _ in sent] == [1, 2, 3, 4, 6]
    assert sent[0][1] <= 2 * len(STORY[0]) + 3


@pytest.mark.parametrize("at", range(5))
def test_no_line_is_sent_before_a_merge_is_ruled_out(at):
    merged = model(lambda lines: [*lines[:at], lines[at] + lines[at + 1], *lines[at + 2 :]])
    reply, warnings = chat(Scripted(merged, model()), "\n".join(STORY), streamed=True, strict=True)
    assert (reply.text, warnings) == (chinese("\n".join(STORY)), [])


def test_a_stream_mends_terms_and_codes_and_goes_on_after_a_line_that_it_cannot():
    turn = f"根据以下术语表：\nソラ->索拉\n{ASK}朝だ\n\nソラの剣\n鍵を%d個得た\n雨だ"
    answers = {
        "朝だ": "早上です",
        "ソラの剣": "天空之剑",
        "索拉の剣": "索拉之剑",
        "鍵を↓個得た": "得到↓把钥匙",
        "雨だ": "下雨",
    }
    backend = Scripted(lambda prompt, _: "\n".join(answers.get(line, "得到钥匙") for line in source_of(prompt).split()))
    reply, [warning] = chat(backend, [Message("user", turn)], streamed=True, strict=True)
    assert (reply.text, warning.kind, warning.line) == ("早上です\n\n索拉之剑\n得到%d把钥匙\n下雨", "kana", 1)


@pytest.mark.parametrize("limit", [30, 50])
def test_a_mended_stream_that_meets_max_tokens_sends_nothing_twice(limit):
    source = "\n".join(STORY)
    reply, warnings = chat(Scripted(model()), source, Sampling(max_tokens=limit), streamed=True, strict=True)
    assert (reply[:3], kinds(warnings)) == ((chinese(source)[:limit], limit, "length"), ["cut"])


@settings(deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*"少女打窗户，。“”「」（）注：將 \n♪H", "译文", "将下面的"]), min_size=1, max_size=10))
def test_one_line_is_repaired_as_a_whole_reply_is_or_has_a_warning(tokens):
    source = "「少女は窓を開けた♪」"
    reply, warnings = chat(Scripted(tokens), source, streamed=True, strict=True)
    assert warnings or repair(Original(source), reply.text.strip()) == reply.text.strip()
    assert "\uffff" not in reply.text and "\n" not in reply.text
