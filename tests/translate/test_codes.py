import re

import pytest

from sakura.translate import Rules
from sakura.translate.codes import Codes, Mask
from tests.support.scripted import Scripted
from tests.translate.helpers import chinese, kinds, model, sources, translate

CODED = [
    r"雨だ。\n帰ろう<r>%p",
    r"\C[2]鍵\C[0]を\V[3]個得た",
    r"{\an8}雨が{\i1}強く{\i0}なる。\N帰ろう",
    "<1>赤い<2>花</2></1>が<3/>咲いた",
    "%sは{0}を%d個、[player]に渡した",
    "<color=#f00>火</color>の<b>玉</b><br/>を放つ&amp;逃げる",
    "↓は↓↓を開けた",
]


def codes_in(text):
    return Codes("").split(text)[1::2]


@pytest.mark.parametrize(
    ("line", "seen"),
    [
        (r"　{\an8}雨だ。\n帰ろう<r>%p ", r"雨だ。\n帰ろう"),
        ("<1><b>猫が来た</b></1>", "猫が来た"),
        ("<1>猫</1>が<2>来た</2>", "<1>猫</1>が<2>来た</2>"),
        (r"\C[2]鍵\C[0]を得た\.\|", r"\C[2]鍵\C[0]を得た"),
        (r"\C[2]はい\C[0]", "はい"),
        (r"\N[1]の手紙を読んだ妹は泣いた。", r"\N[1]の手紙を読んだ妹は泣いた。"),
        ("<2/>が来た", "<2/>が来た"),
        ("所持金：%d", "所持金：%d"),
        ("{i}静かに{/i}", "静かに"),
    ],
)
def test_codes_at_the_edges_are_set_aside_unless_the_sentence_needs_them(line, seen):
    opening, middle, close = Codes(line).peel(line)
    assert (middle, opening + middle + close) == (seen, line)


@pytest.mark.parametrize(
    ("source", "translation", "fault"),
    [
        (r"\C[2]鍵\C[0]を\V[3]個得た", r"获得\V[3]把\C[2]钥匙\C[0]", None),
        (r"\C[2]鍵\C[0]を得た", r"获得\C[0]钥匙\C[2]", "order"),
        ("<1>猫</1>と<2>犬</2>", "<2>狗</2>和<1>猫</1>", None),
        ("<1>猫</1>と<2>犬</2>", "<1>猫<2></1>和狗</2>", "order"),
        ("%sに%d個", "%d个给%s", "order"),
        ("{0}に{1}個", "{1}个给{0}", None),
        ("雨だ%p", "下雨了%p%p", "added"),
        ("雨だ", "<1>下雨了", "added"),
        ("＜Fire＞を放つ", "放出<Fire>", None),
        ("50%の確率", "50%的概率", None),
    ],
)
def test_what_counts_as_a_valid_order(source, translation, fault):
    message = Codes(source).fault(source, translation)
    assert fault in message if fault else message is None


def test_masks_follow_their_codes_when_the_model_moves_them():
    mask = Mask(["", "{0}", "に", "<b>", "", "{1}", "個"])
    assert mask.text == "↓に↓↓個"
    assert mask.restore("↓↓个给↓") == "<b>{1}个给{0}"


@pytest.mark.parametrize("text", CODED)
@pytest.mark.parametrize(
    "spoil",
    [
        lambda line: line,
        lambda line: re.sub("[ -~]", "", line),
        lambda line: re.sub("[ -~↓↑]", "", line),
        lambda line: re.sub("([ -~↓↑]+)", r"\1" * 30, line),
    ],
    ids=["keeps codes", "keeps only masks", "keeps nothing", "repeats them"],
)
def test_each_code_comes_back_once_and_in_order(text, spoil):
    [line] = translate(Scripted(model(lambda lines: map(spoil, lines))), [text])
    assert (line.text, line.warnings) == (chinese(text), ())


def test_a_lost_code_is_masked_with_arrows_before_the_line_is_taken_apart():
    backend = Scripted("获得了钥匙", "获得了↓↓↓把↓钥匙↓↓")
    [line] = translate(backend, [r"\C[2]鍵\C[0]を\V[3]個得た"])
    assert sources(backend)[1] == "↓鍵↓↓を↓↓↓個得た"
    assert line.text == r"获得了\V[3]把\C[2]钥匙\C[0]"


def test_a_name_code_stays_in_the_sentence_that_the_model_sees():
    backend = Scripted(r"读了\N[1]的信的妹妹哭了。")
    [line] = translate(backend, [r"\N[1]の手紙を読んだ妹は泣いた。"])
    assert sources(backend) == [line.source]
    assert line.text == r"读了\N[1]的信的妹妹哭了。"


@pytest.mark.parametrize(
    ("text", "reply"), [("<メモ表示>扉を開ける", "开门"), ("扉を<メモ表示>開ける", "开<メモ表示>门")]
)
def test_kana_in_a_protected_tag_is_not_flagged(text, reply):
    backend = Scripted(reply)
    [line] = translate(backend, [text], rules=Rules(protect=("<メモ.*?>",)))
    assert (line.text.count("<メモ表示>"), line.warnings, len(backend.calls)) == (1, (), 1)


def test_the_longest_protected_text_wins_and_built_in_codes_are_found_between():
    codes = Codes("<メモ>は<メモ>2と%s円", ["<メモ>2?", "%s円"])
    assert codes.split("<メ<b><メモ>2%s円%s<メモ>")[1::2] == ["<b>", "<メモ>2", "%s円", "%s", "<メモ>"]


def test_a_model_that_invents_codes_cannot_break_a_script():
    [line] = translate(Scripted("<9>好"), ["はい<1/>そう"])
    assert codes_in(line.text) == ["<1/>"]
    assert kinds(line.warnings) == ["code"]
    assert line.untranslated


def test_a_particle_between_codes_does_not_keep_its_line_in_japanese():
    backend = Scripted(
        model(lambda lines: ["" if line == chinese("を") else re.sub("[ -~↓]", "", line) for line in lines])
    )
    [line] = translate(backend, ["%sを%d個得た"])
    assert (line.text, line.warnings) == (chinese("%s%d個得た"), ())
