"""Faults that only the model can mend: they are retried, and then flagged."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sakura.translate import Glossary
from sakura.translate.guard.checks.numbers import changed_number
from sakura.types import Message, Term
from tests.support.scripted import Scripted
from tests.translate.helpers import ASK, chat, kinds, source_of, sources, translate

CUES = {
    "昨日の夜に駅の前で": "昨天晚上在车站前",
    "財布を落としたんです。": "我把钱包弄丢了。",
    "交番には行きました。": "我去过派出所了。",
    "でも見つかりません。": "但是没有找到。",
}
TALK = {"おはよう。": "早。", "元気？": "还好吗？", "うん。": "嗯。", "ありがとう！": "谢谢！", "またね。": "再见。"}
KEYS = {"守りの構え": "防御姿态", "は倒れた！": "倒下了！", "は逃げ出した！": "逃走了！"}


def knowing(translations):
    return lambda prompt, sampling: "\n".join(translations[line] for line in source_of(prompt).split("\n"))


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        *(
            ("報酬は1500ゴールド", f"报酬是{n}金币")
            for n in ("1500", "１５００", "1,500", "一千五百", "一千五", "1千5百", "1.5千")
        ),
        ("１万２０００円", "一万两千日元"),
        ("25000人", "2.5万人"),
        ("300万円", "3百万日元"),
        ("1兆2000億円", "1.2万亿日元"),
        ("105号室", "一百零五号房"),
        ("2024年", "二〇二四年"),
        ("平成10年", "1998年"),
        ("1990年代", "20世纪90年代"),
        ("3.5倍", "三点五倍"),
        ("3割が反対", "30%反对"),
        ("30%の確率", "百分之三十的概率"),
        ("50%が残る", "剩下一半"),
        ("20%オフ", "打八折"),
        ("3割引", "七折"),
        ("3分の1", "三分之一"),
        ("午後3時30分", "下午三点半"),
        ("15時に会う", "下午3点见"),
        ("90分かかる", "要一个半小时"),
        ("2週間後", "14天后"),
        ("6ヶ月", "半年"),
        ("3000メートル", "三公里"),
        ("3キロ歩く", "走三千米"),
        ("3、4人", "三四个人"),
        ("2人きり", "独处"),
        ("三人で行く", "3个人去"),
        ("千葉で一緒に十分休む", "在千叶一起好好休息三下"),
        ("2つめの設定", "第二个设置（默认6）"),
        ("MP3を聴く", "听音乐"),
        ("身長175センチ", "身高一米七五"),
        ("身長170cm", "身高1米7"),
        ("24時間営業", "全天营业"),
        ("100%無理だ", "绝对不可能"),
        ("3日で3時間", "3小时，分3天"),
        ("1秒でも早く", "一刻也不能等"),
    ],
)
def test_a_number_may_be_written_another_way(source, translation):
    assert changed_number(source, translation) is None


@pytest.mark.parametrize(
    ("source", "translation", "number"),
    [
        ("報酬は1500ゴールド", "报酬是150金币", "1500"),
        ("報酬は1500ゴールド", "报酬是一百五十金币", "1500"),
        ("報酬は１５００ゴールド", "有报酬", "1500"),
        ("3万円", "3千日元", "3万"),
        ("2人が来た", "来了三个人", "2"),
        ("三人が来た", "来了五个人", "三"),
        ("0.5秒", "5秒", "0.5"),
        ("三つください", "请给我五个", "三"),
        ("3時間待った", "等了3分钟", "3"),
        ("体重50キロ", "体重五十斤", "50"),
        ("身長175センチ", "身高一米六五", "175"),
        ("HPが5、MPが5回復", "恢复5点HP和8点MP", "5"),
        ("1個の箱に1枚", "一个箱子里一共4张", "1"),
        ("3割引", "三十折", "3"),
    ],
)
def test_a_changed_number_is_named(source, translation, number):
    assert changed_number(source, translation) == number


@settings(deadline=None, max_examples=200)
@given(*[st.text("019１,. 〇一二两十百千万兆点半時年折%人", max_size=14)] * 2)
def test_any_run_of_numerals_is_read_and_agrees_with_itself(one, other):
    assert changed_number(one, one) is None
    assert (changed_number(one, other) or "") in unicodedata.normalize("NFKC", one)


def test_a_changed_number_is_retried_and_then_flagged():
    source = "報酬は1500ゴールドです。"
    assert translate(Scripted("报酬是150金币。", "报酬是一千五百金币。"), [source])[0][1:3] == (
        "报酬是一千五百金币。",
        (),
    )
    backend = Scripted("报酬是150金币。")
    [line] = translate(backend, [source])
    assert (line.text, kinds(line.warnings), len(backend.calls)) == ("报酬是150金币。", ["number"], 3)
    assert "1500" in line.warnings[0].message


def test_the_numbers_of_codes_and_terms_are_not_counted():
    glossary = Glossary([Term("009号", "小九")])
    assert not translate(Scripted(r"小九有\V[30]个"), [r"009号は\V[30]個持つ"], glossary=glossary)[0].warnings


def test_one_reply_for_different_lines_is_retried_and_then_flagged():
    lines = translate(Scripted("防御姿态\n" * 3, knowing(KEYS)), list(KEYS))
    assert [line[1:3] for line in lines] == [(right, ()) for right in KEYS.values()]
    stubborn = Scripted(lambda prompt, sampling: "防御姿态\n" * len(source_of(prompt).split("\n")))
    assert [kinds(line.warnings) for line in translate(stubborn, list(KEYS))] == [[], ["copy"], ["copy"]]


@pytest.mark.parametrize(
    ("lines", "reply"),
    [
        (["はい", "ええ", "うん"], "嗯"),
        (["ありがとう", "どうもありがとうございます"], "非常感谢"),
        (["分かった", "わかりました"], "我知道了"),
        (["購入", "買う"], "购买"),
        (["私は行かない", "俺は行かねえよ"], "我才不会去呢"),
    ],
)
def test_lines_that_mean_the_same_may_share_a_translation(lines, reply):
    backend = Scripted(f"{reply}\n" * len(lines))
    assert [line[1:3] for line in translate(backend, lines)] == [(reply, ())] * len(lines)
    assert len(backend.calls) == 1


def test_lines_that_differ_in_a_name_may_not():
    right = {"スライムを倒した！": "打倒了史莱姆！", "ゴブリンを倒した！": "打倒了哥布林！"}
    lines = translate(Scripted("打倒了史莱姆！\n" * 2, knowing(right)), list(right))
    assert [line.text for line in lines] == list(right.values())


OLD, NEW = ("少女は窓を開けた。", "少女打开了窗户。"), ("猫が逃げ出した。", "猫逃走了。")
HISTORIES = [
    [Message("assistant", OLD[1]), Message("user", ASK + NEW[0])],
    [Message("user", ASK + OLD[0]), Message("assistant", OLD[1]), Message("user", ASK + NEW[0])],
    [Message("user", f"历史翻译：{OLD[1]}\n\n结合历史剧情和上下文，将下面的文本从日文翻译成简体中文：\n{NEW[0]}")],
]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("messages", HISTORIES)
def test_a_reply_copied_from_the_history_is_asked_again_without_it(messages, streamed):
    backend = Scripted(lambda prompt, sampling: OLD[1] if OLD[1] in prompt else NEW[1])
    reply, warnings = chat(backend, [Message("system", "你是翻译。"), *messages], streamed=streamed, strict=True)
    assert (reply.text, reply.tokens, warnings, len(backend.calls)) == (NEW[1], len(NEW[1]), [], 2)
    assert "你是翻译。" in backend.calls[1][0]
    assert kinds(chat(Scripted(OLD[1]), messages, streamed=streamed, strict=True)[1]) == ["copy"]


def test_a_reply_copied_from_a_files_context_is_asked_again():
    assert translate(Scripted(OLD[1], NEW[1]), [NEW[0]], context=[OLD[1]])[0][1:3] == (NEW[1], ())


@pytest.mark.parametrize("asked", [[], [Message("user", ASK + OLD[0])]])
def test_a_line_that_comes_again_may_be_translated_as_before(asked):
    backend = Scripted(OLD[1])
    reply, warnings = chat(backend, [*asked, Message("assistant", OLD[1]), Message("user", ASK + OLD[0])])
    assert (reply.text, warnings, len(backend.calls)) == (OLD[1], [], 1)


@pytest.mark.parametrize("right", [CUES, TALK], ids=["cues", "talk"])
@pytest.mark.parametrize("at", [0, 1])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda lines, at: [*lines[:at], lines[at] + lines[at + 1], *lines[at + 2 :], lines[-1]],
        lambda lines, at: [*lines[:at], *lines[at + 1 :], "完"],
        lambda lines, at: [*lines[: at + 1], *lines[at:-1]],
    ],
    ids=["merged and repeated", "dropped and padded", "repeated and cut"],
)
def test_a_shift_that_keeps_the_count_is_mended_however_short_the_lines(spoil, at, right):
    first = "\n".join(spoil(list(right.values()), at))
    lines = translate(Scripted(first, knowing(right)), list(right))
    assert [line[1:3] for line in lines] == [(text, ()) for text in right.values()]
    reply, warnings = chat(Scripted(first, knowing(right)), "\n".join(right), streamed=True, strict=True)
    assert (reply.text.split("\n"), warnings) == (list(right.values()), [])


@pytest.mark.parametrize("right", [CUES, TALK, KEYS])
def test_short_lines_in_step_cost_one_request(right):
    backend = Scripted(knowing(right))
    translate(backend, list(right))
    assert sources(backend) == ["\n".join(right)]


@pytest.mark.parametrize(
    ("source", "wrong", "right"),
    [
        ("気温は-5度だ", "气温是5度", "气温是零下五度"),
        ("気温は－５度まで下がった", "气温下降到了5度", "气温下降到了-5度"),
        ("気温は5度だ", "气温是零下5度", "气温是5度"),
        ("マイナス5度だ", "是5度", "是负5度"),
        ("攻撃力-10", "攻击力提升10", "攻击力降低10"),
        ("攻撃力+10", "攻击力-10", "攻击力提升10"),
        ("HP-50になる", "HP+50", "HP减少50"),
        ("攻撃力が10下がる", "攻击力-20", "攻击力-10"),
        ("3-5日かかる", "需要3到6天", "需要3到5天"),
        ("3日～5日", "3天-6天", "3天-5天"),
        ("-3人で行くの？", "四个人去吗？", "三个人去吗？"),
        ("F-15が飛ぶ", "F16在飞", "F15在飞"),
        ("確率は30%だ", "概率是30", "概率是百分之30"),
        ("1500円です", "是1500美元", "是1500日元"),
        ("3月5日に会う", "5月3日见", "3月5号见"),
        ("第一章　旅立ち", "第四章　启程", "第1章　启程"),
        ("二時に会おう", "三点见吧", "两点见吧"),
    ],
)
def test_what_stands_beside_a_number_is_part_of_it(source, wrong, right):
    assert changed_number(source, wrong)
    assert changed_number(source, right) is None
