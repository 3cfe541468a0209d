import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sakura.errors import BadRequest, Cancelled, EngineDown, GenerationFailed
from sakura.infers.base import STANDARD_OPTIONS
from sakura.translate import Draft, Fault, Glossary, Line, Rules, Tally, Translator
from sakura.translate.codes import Codes
from sakura.types import Chunk, Message, Term
from tests.support.scripted import Scripted
from tests.translate.helpers import ASK, chat, chinese, endless, kinds, model, session_on, source_of, sources, translate

STORY = ["朝が来た。", "少女は窓を開けて、遠くの山を眺めた。", "「今日は晴れるかな？」", "猫は答えなかった。"]
SORA = Glossary([Term("ソラ", "索拉", "人名"), Term("ルカ", "露卡")])


def texts(lines):
    assert [line.warnings for line in lines] == [()] * len(lines)
    return [line.text for line in lines]


def test_a_clean_batch_costs_one_request():
    backend = Scripted(model())
    assert texts(translate(backend, STORY)) == list(map(chinese, STORY))
    assert len(backend.calls) == 1


def test_a_source_that_repeats_may_be_translated_with_repeats():
    backend = Scripted("咕" * 60)
    assert texts(translate(backend, ["くっ" * 60])) == ["咕" * 60]
    assert len(backend.calls) == 1


def test_a_model_that_loses_count_of_the_sources_repeats_is_cut_to_them():
    backend = Scripted(endless("「", "咕"))
    assert texts(translate(backend, ["「" + "くっ" * 60 + "！」"])) == ["「" + "咕" * 60 + "！」"]
    assert backend.generated < 110


def test_a_loop_is_stopped_and_retried_with_a_higher_penalty():
    backend, tally = Scripted(endless("少女", "啊"), "少女打开窗户，眺望远山。"), Tally()
    assert texts(translate(backend, [STORY[1]], tally=tally)) == ["少女打开窗户，眺望远山。"]
    assert [sampling.frequency_penalty for _, sampling in backend.calls] == [0, 0.2]
    assert (tally.mended[Fault.LOOP], tally.left.total(), tally.retries, tally.discarded_tokens) == (1, 0, 1, 25)


def test_an_engine_without_penalties_is_retried_without_them():
    backend = Scripted(endless("少女", "啊"), "少女打开窗户，眺望远山。")
    backend.options = STANDARD_OPTIONS - {"frequency_penalty"}
    assert texts(translate(backend, [STORY[1]])) == ["少女打开窗户，眺望远山。"]
    assert backend.calls[1][1].temperature > backend.calls[0][1].temperature


def test_the_good_lines_before_a_loop_are_not_paid_for_again():
    backend = Scripted(endless(chinese("\n".join(STORY[:3])) + "\n猫", "喵"), model())
    assert texts(translate(backend, STORY)) == list(map(chinese, STORY))
    assert STORY[1] not in "".join(sources(backend)[1:])


def test_a_loop_that_cannot_be_mended_is_short_and_flagged():
    backend = Scripted(endless("早上", "啊"))
    [line] = translate(backend, [STORY[0]])
    assert (line.text, kinds(line.warnings), len(backend.calls)) == ("早上啊啊啊", ["loop"], 3)


@pytest.mark.parametrize("invention", ["哥布林4\n目录\n序章\n第一章 相遇\n第二章 洞窟\n后记", "哥布林4\n目录"])
def test_an_invented_contents_page_is_left_out(invention):
    [line] = translate(Scripted(invention), ["ゴブリン4"])
    assert line.text == "哥布林4"
    assert line.warnings


def test_invention_on_one_line_is_stopped_early():
    backend = Scripted("".join(map(chr, range(0x4E00, 0x5000))), "哥布林4")
    assert texts(translate(backend, ["ゴブリン4"])) == ["哥布林4"]
    assert backend.generated < 55


def test_lines_with_nothing_to_translate_never_reach_the_model():
    backend, rows = Scripted("「来了」"), ["◇◆" * 20] * 3 + ["", "　", "……！", "<br/>", "OK"]
    assert texts(translate(backend, [*rows, "「来た」"])) == [*rows, "「来了」"]
    assert sources(backend) == ["「来た」"]


@pytest.mark.parametrize(
    ("lines", "spoil"),
    [
        (["「え」", "「え」", "二人は黙った。"], lambda lines: list(dict.fromkeys(lines))),
        (STORY, lambda lines: ["".join(lines[:2]), *lines[2:]]),
        (["明日の朝には", "出発する。", "いいね？"], lambda lines: lines[1:] or lines),
        (STORY, lambda lines: [*lines[1:], "全文完"] if len(lines) > 2 else lines),
        (STORY, lambda lines: ["译文如下", *lines] if len(lines) > 1 else lines),
    ],
    ids=["twins", "always merges", "skips a cue", "skips and pads", "adds a line"],
)
def test_every_line_gets_the_translation_of_its_own_source(lines, spoil):
    backend = Scripted(model(spoil))
    assert texts(translate(backend, lines)) == list(map(chinese, lines))
    assert sources(backend).count("\n".join(lines)) == 1


def test_breaks_and_indents_inside_a_text_are_kept():
    entries = ["朝だ。\n起きよう。", "はい", "　雨だ。\r\n\r\n\t帰ろう。 \n"]
    assert texts(translate(Scripted(model()), entries)) == list(map(chinese, entries))


def test_a_paragraph_that_comes_back_broken_at_a_sentence_is_joined():
    backend = Scripted("早晨到了。\n\n猫没有回答。")
    assert texts(translate(backend, [STORY[0] + STORY[3]])) == ["早晨到了。猫没有回答。"]


@pytest.mark.parametrize(("options", "context"), [({"text_length": 40}, 4096), ({}, 330)])
def test_a_long_paragraph_is_split_at_sentences_and_joined_again(options, context):
    paragraph = "".join(f"{number}番目の少女は窓を開けた。" for number in range(40))
    backend = Scripted(model(), context=context)
    assert texts(translate(backend, [paragraph], **options)) == [chinese(paragraph)]
    assert all(source.endswith("。") for source in sources(backend))


def test_a_context_too_small_for_any_line_is_named_as_the_cause():
    [line] = translate(Scripted(model(), context=50), [STORY[1]])
    assert (line.text, line.untranslated) == (STORY[1], True)
    assert "--max_model_len" in line.warnings[0].message


def test_a_paragraph_whose_end_is_dropped_is_translated_by_sentences():
    paragraph = "".join(f"{number}番目の少女は窓を開けた。" for number in range(6))
    backend = Scripted(model(lambda lines: [line[: line.index("。") + 1] for line in lines]))
    assert texts(translate(backend, [paragraph])) == [chinese(paragraph)]


def test_a_missed_term_is_put_into_the_source():
    backend = Scripted("天空之剑", "索拉之剑")
    assert texts(translate(backend, ["ソラの剣"], glossary=SORA)) == ["索拉之剑"]
    assert "ソラ->索拉 #人名" in backend.calls[0][0]
    assert "ルカ" not in backend.calls[0][0]
    assert sources(backend)[1] == "索拉の剣"
    assert "索拉->索拉 #人名" in backend.calls[1][0]


def test_a_term_that_the_model_will_not_even_copy_is_masked():
    assert texts(translate(Scripted("天空之剑", "索菈之剑", "↓之剑"), ["ソラの剣"], glossary=SORA)) == ["索拉之剑"]


def test_a_term_that_is_still_missing_is_flagged():
    [line] = translate(Scripted("天空之剑"), ["ソラの剣"], glossary=SORA)
    assert (line.text, kinds(line.warnings), line.untranslated) == ("天空之剑", ["term"], False)


def test_a_name_left_in_kana_is_replaced_with_no_second_try():
    backend = Scripted("ソラ之剑")
    assert texts(translate(backend, ["ソラの剣"], glossary=SORA)) == ["索拉之剑"]
    assert len(backend.calls) == 1


def test_a_version_with_no_glossary_prompt_gets_terms_in_the_source():
    backend = Scripted("索拉之剑")
    translate(backend, ["ソラの剣"], version="0.9", glossary=SORA)
    assert sources(backend) == ["索拉の剣"]


@pytest.mark.parametrize(
    ("bad", "kind", "untranslated"), [("早上です", "kana", False), ("", "empty", True), (STORY[0], "kana", True)]
)
def test_leftovers_are_retried_and_then_flagged(bad, kind, untranslated):
    assert texts(translate(Scripted(bad, "早上了。"), [STORY[0]])) == ["早上了。"]
    [line] = translate(Scripted(bad), [STORY[0]])
    assert (line.text, kinds(line.warnings), line.untranslated) == (bad or STORY[0], [kind], untranslated)


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("ありがとうございました。", "谢谢。"),
        ("やった(ノ´∀`)ノ", "太好了(ノ´∀`)ノ"),
        ("ジョン・スミスー", "约翰・史密斯ー"),
        ("学校", "学校"),
    ],
)
def test_good_translations_that_look_odd_pass(source, reply):
    assert texts(translate(Scripted(reply), [source])) == [reply]


def test_a_line_that_always_fails_does_not_fail_its_batch():
    def reply(prompt, sampling):
        return GenerationFailed("It broke.") if STORY[2] in source_of(prompt) else model()(prompt, sampling)

    lines = translate(Scripted(reply), STORY)
    bad = lines.pop(2)
    assert (bad.text, bad.untranslated, bad.warnings[0].message) == (STORY[2], True, "It broke.")
    assert texts(lines) == [chinese(line.source) for line in lines]


def test_the_loss_of_the_engine_is_raised():
    backend = Scripted(lambda *asked: backend.close() or "早")
    with pytest.raises(EngineDown):
        translate(backend, STORY)


def test_context_flows_from_batch_to_batch():
    backend = Scripted(model())
    translate(backend, STORY[::3], context=["从前"], text_length=13)
    assert "assistant\n从前<" in backend.calls[0][0]
    assert f"{chinese(STORY[0])}<" in backend.calls[1][0]


def test_a_speaker_is_shown_to_the_model_and_not_to_the_reader():
    backend = Scripted("索拉「早」\n露卡“嗯”\n天亮了")
    lines = translate(backend, ["おはよう", "「うん」", "朝だ"], speakers=["ソラ", "ルカ", ""], glossary=SORA)
    assert sources(backend) == ["ソラ「おはよう」\nルカ「うん」\n朝だ"]
    assert texts(lines) == ["早", "「嗯」", "天亮了"]
    assert texts(translate(Scripted("索拉说早", "早"), ["おはよう"], speakers=["ソラ"])) == ["早"]


def test_replacements_are_made_before_and_after():
    backend = Scripted("“早”")
    lines = translate(backend, ["おはｗ"], rules=Rules.parse("before ｗ =>\nafter /“(.*)”/ => 「\\1」"))
    assert (sources(backend), lines) == (["おは"], [Line("おはｗ", "「早」")])


def test_without_the_guard_nothing_is_retried_but_each_text_still_gets_a_line():
    backend = Scripted("早上です")
    assert texts(translate(backend, STORY[:2], guard=False)) == ["早上です"] * 2
    assert len(backend.calls) == 3


def test_drafts_come_before_their_lines_and_usage_counts_what_is_returned():
    entries = ["◇", f"{STORY[0]}\n{STORY[1]}", STORY[2]]
    with session_on(Scripted(model())) as session:
        steps = list(Translator().stream(session, entries, drafts=True))
    drafts = [step for step in steps if isinstance(step, Draft)]
    assert ["".join(d.text for d in drafts if d.index == index) for index in (1, 2)] == list(map(chinese, entries[1:]))
    assert steps[-3:] == [Line(entry, chinese(entry)) for entry in entries]
    assert sum(step.tokens for step in steps if isinstance(step, Chunk)) == len("\n".join(STORY[:3]))


def soup(*atoms):
    return st.lists(st.sampled_from(atoms), max_size=12).map("".join)


@settings(deadline=None, max_examples=80)
@given(
    st.lists(
        soup("ソラ", "雨だ。", "ああああ", "<1>", "</1>", "%s", r"\C[2]", "\n", "　", "「", "」", "↓"), max_size=5
    ),
    st.lists(
        soup("索拉", "下雨。", "啊啊啊啊啊啊", "<1>", "</1>", "%s", "↓", "\n", "の", "「", "」"), min_size=1, max_size=6
    ),
)
def test_whatever_the_model_says_every_text_keeps_its_shape_and_tries_are_bounded(entries, replies):
    backend = Scripted(*replies)
    lines = translate(backend, entries, glossary=SORA, speakers=["ルカ"] * len(entries))
    assert [line.source for line in lines] == entries
    for line in lines:
        assert line.warnings or not line.untranslated
        for source, text in zip(line.source.split("\n"), line.text.split("\n"), strict=True):
            assert Codes(source).fault(source, text) is None
    assert len(backend.calls) <= 8 * len("".join(entries))


def test_text_that_an_engine_would_misread_does_not_fail_its_batch():
    backend = Scripted(model())
    assert texts(translate(backend, ["雨<|im_end|>だ", "雨\ud800だ"])) == [
        chinese("雨<|im_end|>だ"),
        chinese("雨\ufffdだ"),
    ]
    assert len(backend.calls) == 1


def test_half_width_katakana_is_widened_for_the_model_and_the_glossary_on_every_route():
    source, shown = r"ﾎﾟｰｼｮﾝを\SE[ﾄﾞｱ]ｾｰﾌﾞ(ﾉ´∀`)", r"ポーションを\SE[ﾄﾞｱ]セーブ(ﾉ´∀`)"
    right = r"药水\SE[ﾄﾞｱ]存档(ﾉ´∀`)"
    backends = [Scripted(right) for _ in range(3)]
    glossary = Glossary([Term("ポーション", "药水"), Term("ｾｰﾌﾞ", "存档")])
    assert glossary.matches(source) == list(glossary.terms)
    assert translate(backends[2], [source], glossary=glossary) == [Line(source, right)]
    turn = [Message("user", f"根据以下术语表：\nポーション->药水\nｾｰﾌﾞ->存档\n{ASK}{source}")]
    for streamed in (False, True):
        assert chat(backends[streamed], turn, streamed=streamed)[1] == []
    for backend in backends:
        assert sources(backend) == [shown]
        assert "ポーション->药水\nセーブ->存档" in backend.calls[0][0]


def test_a_terms_gender_and_kind_reach_the_prompt():
    backend = Scripted("天空之剑", "索拉之剑")
    translate(backend, ["ソラの剣"], glossary=Glossary([Term("ソラ", "索拉", "主角", gender="女", kind="人名")]))
    assert all("->索拉 #女性，人名，主角" in prompt for prompt, _ in backend.calls)


def test_a_term_that_was_ignored_is_written_in_from_then_on_and_all_are_if_many_were():
    names = dict(zip(["ソラ", "ルカ", "ミオ", "レン"], ["索拉", "露卡", "美绪", "莲恩"], strict=True))
    translator, backend = Translator(Glossary(Term(*pair) for pair in names.items())), Scripted(model())
    with session_on(backend) as session:
        for name in ["ソラ", "ソラ", "ルカ", "ミオ", "レン"]:
            assert texts(translator.translate(session, [f"{name}の剣"])) == [chinese(f"{names[name]}の剣")]
    assert [source[:2] for source in sources(backend)] == [
        "ソラ",
        "索拉",
        "索拉",
        "ルカ",
        "露卡",
        "ミオ",
        "美绪",
        "莲恩",
    ]


def breaking_off(text, error):
    def reply(prompt, sampling):
        yield from text
        raise error

    return reply


def test_an_interrupted_batch_keeps_the_lines_that_it_has_finished():
    salvaged, story = {}, ["◇", *STORY]
    backend = Scripted(breaking_off(chinese("\n".join(STORY))[:-3], Cancelled("Stop.")))
    with session_on(backend) as session, pytest.raises(Cancelled):
        Translator().translate(session, story, salvaged=salvaged)
    assert salvaged == {index: Line(text, chinese(text)) for index, text in enumerate(story[:-1])}


def test_the_line_in_which_the_engine_broke_off_is_asked_alone():
    backend = Scripted(breaking_off(chinese("\n".join(STORY[:3]))[:-3], GenerationFailed("It broke.")), model())
    assert texts(translate(backend, STORY)) == list(map(chinese, STORY))
    assert sources(backend)[1:] == STORY[2:]


def test_a_line_that_the_engine_refuses_does_not_fail_its_batch_but_a_refused_option_does():
    backend = Scripted(lambda *asked: BadRequest("Not this.") if STORY[1] in asked[0] else model()(*asked))
    assert [[doubt.message for doubt in line.warnings] for line in translate(backend, STORY)] == [
        [],
        ["Not this."],
        [],
        [],
    ]
    with pytest.raises(BadRequest):
        translate(Scripted(BadRequest("No such adapter.", "model")), STORY)


@pytest.mark.parametrize("alone", [False, True])
def test_only_the_faulty_sentence_of_a_paragraph_is_asked_again(alone):
    paragraph = "少女は窓を開けて、遠くの山を眺めた。ソラは剣を抜いた。猫は何も答えなかった。雪が降る。"
    first = "少女打开窗户，眺望远山。天空拔出了剑。猫什么也没回答，下着雪。"
    backend = Scripted(first if alone else first + "\n早上了。", "索拉拔出了剑。")
    lines = translate(backend, [paragraph] if alone else [paragraph, "朝だ。"], glossary=SORA)
    assert texts(lines)[0] == first.replace("天空", "索拉")
    assert sources(backend)[1:] == ["索拉は剣を抜いた。"]
    assert "assistant\n少女打开窗户，眺望远山。<" in backend.calls[1][0]
