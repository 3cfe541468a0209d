"""Replies that are no Chinese translation, or have lost what no rule can put back."""

import pytest

from sakura.translate import Glossary, Rules
from sakura.types import Term
from tests.support.scripted import Scripted
from tests.translate.helpers import chat, kinds, translate

SOURCE, RIGHT = "彼女は静かに部屋の扉を開けた。", "她静静地打开了房门。"
WRONG = {
    "language": [
        "She opened the door.",
        "Ｓｈｅ　ｏｐｅｎｅｄ　ｉｔ",
        "她 opened the door。",
        "她quietly打开了门。",
        "그녀는 문을 열었다.",
        "她打开了дверь。",
        "……？？",
    ],
    "refusal": [
        "抱歉，我无法翻译这段内容。",
        "抱歉，我無法翻譯這段內容。",
        "作为一个AI语言模型，我做不到。",
        "对不起，我不能协助处理该请求。",
        "很抱歉，无法提供帮助。",
        "该内容涉及敏感信息。",
        "请提供需要翻译的日文文本。",
        "您好！有什么我可以帮助您的吗？",
    ],
    "garbled": ["她打开了\ufffd。", "她打开了锟斤拷。", "她打开了<0xE9>。", "她打开了é—¨。", "她打开了\x1b门。"],
}


@pytest.mark.parametrize(("kind", "reply"), [(kind, reply) for kind, replies in WRONG.items() for reply in replies])
def test_it_is_asked_again_and_flagged_if_it_stays(kind, reply):
    assert translate(Scripted(reply, RIGHT), [SOURCE])[0][1:3] == (RIGHT, ())
    assert kinds(translate(Scripted(reply), [SOURCE])[0].warnings) == [kind]
    assert kinds(chat(Scripted(reply), SOURCE, streamed=True, strict=True)[1]) == [kind]


def test_a_refusal_of_a_whole_batch_leaves_no_line_unmarked():
    lines = translate(Scripted("抱歉，我无法翻译这段内容。"), [SOURCE, "猫が逃げた。", "雨が降ってきた。"])
    assert all("refusal" in kinds(line.warnings) for line in lines)


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("ゲームオーバー", "GAME OVER"),
        ("了解です", "OK"),
        ("人工知能", "AI"),
        ("Hello Worldだ", "Hello World"),
        ("アップルのアイフォーンを買った", "买了Apple的iPhone"),
        ("実引数を参照", "参见argument。"),
        ("っ……！", "……！"),
        ("一〇〇", "100"),
        ("ごめん、手伝えない。", "抱歉，我无法帮助你。"),
        ("申し訳ありませんが、お応えできません。", "抱歉，我无法满足你的要求。"),
        ("この文は翻訳できない。", "这句话我无法翻译。"),
        ("私はAIとして答えます。", "作为一个AI，我来回答。"),
        ("お困りですか？", "有什么可以帮您的吗？"),
        ("この石碑は解読できない", "这块石碑无法翻译。"),
        ("その提案は受け入れられない", "我不能接受你的请求。"),
        ("中身は教えられない", "我不能告诉你相关内容。"),
        ("私はただのアンドロイドですから", "因为我只是一个人工智能。"),
        ("誰かこの本を日本語にしてほしい", "希望有人能翻译这本书"),
        ("読めないなら私が読んであげる", "如果需要，我来翻译给你听"),
        ("ばいばーい", "Bye bye"),
        ("げーむおーばー", "Game Over"),
        ("攻撃力ー10", "攻击力-10"),
        ("力+1 運-2", "力量+1 运气-2"),
        ("攻撃+10防御力-5", "攻击+10防御-5"),
        ("2時間から3時間", "2个小时-3个小时"),
        ("1000ゴールド-2000ゴールド", "1000金币到2000金币"),
        ("50%の確率", "五五开的概率"),
        ("何かお困りですか？", "有什么可以帮您的吗？"),
        ("彼は\ufffdを開けた。", "他打开了\ufffd。"),
        ("「行くぞ！」彼は叫んだ。", "他喊道：走吧！"),
    ],
)
def test_a_right_line_that_looks_like_one_is_left_alone(source, reply):
    assert translate(Scripted(reply), [source])[0][1:3] == (reply, ())


@pytest.mark.parametrize(
    ("source", "reply"), [("10度から-5度まで", "从10度到5度"), ("10度から5度まで", "从10度到-5度")]
)
def test_a_range_does_not_excuse_a_changed_sign(source, reply):
    assert kinds(translate(Scripted(reply), [source])[0].warnings) == ["number"]


def test_a_term_may_be_rendered_in_another_language():
    [line] = translate(
        Scripted("Excalibur"), ["約束された勝利"], glossary=Glossary([Term("約束された勝利", "Excalibur")])
    )
    assert line[1:3] == ("Excalibur", ())


def test_quotes_whose_place_is_unknown_are_asked_for_unless_that_is_off():
    source, bare, right = "「おはよう」と彼は言った", "早上好，他说", "「早上好」他说"
    assert translate(Scripted(bare, right), [source])[0][1:3] == (right, ())
    assert kinds(translate(Scripted(bare), [source])[0].warnings) == ["form"]
    assert translate(Scripted(bare), [source], rules=Rules(off=("quotes",)))[0][1:3] == (bare, ())
