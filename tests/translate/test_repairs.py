"""What is put back by rule, with no retry and no warning, on each route."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sakura.translate import Fault, Glossary, Rules, Tally
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs import repair
from sakura.translate.rules import REPAIRS
from sakura.types import Message, Term
from tests.support.scripted import Scripted
from tests.translate.helpers import ASK, chat, chinese, kinds, model, sources, translate

CASES = {
    "quotes": [
        ("「どこへ行くの？」", "你要去哪里？", "「你要去哪里？」"),
        ("「どこへ行くの？」", "“你要去哪里？”", "「你要去哪里？」"),
        ("『どこへ行くの？』", "「你要去哪里？", "『你要去哪里？』"),
        ("「あれが『約束』なの」", "“那就是‘约定’吗”", "「那就是『约定』吗」"),
        ("「あれが『約束』なの」", "那就是“约定”吗", "「那就是『约定』吗」"),
        ("彼は「はい」と答えた。", '他回答"是的"。', "他回答「是的」。"),
        ("「はい」と彼は答えた。", "是的」他回答。", "「是的」他回答。"),
        ("「今日はいい天気で、", "“今天天气很好，”", "「今天天气很好，"),
        ("「おはよう」。", "早上好。", "「早上好」。"),
        ("散歩に行きたいな」", "真想去散步啊", "真想去散步啊」"),
    ],
    "brackets": [
        ("（どうしよう……）", "怎么办……", "（怎么办……）"),
        ("【魔法石】入手！", "获得魔法石！", "获得【魔法石】！"),
        ("≪それは秘密だ≫", "那是秘密", "≪那是秘密≫"),
        ("⦅それは秘密だ⦆", "（那是秘密）", "⦅那是秘密⦆"),
        ("[お知らせ]", "通知", "[通知]"),
        ("～序章～", "序章", "～序章～"),
        ("＊ため息＊", "叹气", "＊叹气＊"),
        ("〖お知らせ〗", "通知", "〖通知〗"),
        ("[魔法石]を手に入れた", "获得了魔法石", "获得了[魔法石]"),
        ("【お知らせ】", "[通知]", "【通知】"),
        ("【魔法石】を手に入れた", "获得了魔法石", "获得了【魔法石】"),
    ],
    "marks": [
        ("・薬草を買う", "购买药草", "・购买药草"),
        ("・薬草を買う", "·购买药草", "・购买药草"),
        ("③扉を開ける", "开门", "③开门"),
        *(
            (f"{mark}扉を開ける", "开门", f"{mark}开门")
            for mark in ("Ａ．", "b) ", "Ⅱ．", "IV. ", "一、", "㈠", "Q1. ", "1-2. ", "1：", "[1] ", "＞", "〇")
        ),
        ("Ａ．扉を開ける", "A. 开门", "Ａ．开门"),
        ("2、扉を開ける", "2，开门", "2、开门"),
        ("⑴扉を開ける", "开门", "⑴开门"),
        ("12. 扉を開ける", "1、开门", "12. 开门"),
        ("- もう着いた？", "到了吗？", "- 到了吗？"),
    ],
    "labels": [
        ("（美咲）おはよう", "早上好", "（美咲）早上好"),
        *((f"{label}おはよう", "早上好", f"{label}早上好") for label in ("[美咲]", "<美咲>", "【美咲】：", "美咲: ")),
        ("[美咲] おはよう", "美咲：早上好", "[美咲] 早上好"),
        ("美咲（小声）「おはよう」", "「早上好」", "美咲（小声）「早上好」"),
        ("（美咲）「おはよう」と言った", "说了「早上好」", "（美咲）说了「早上好」"),
        ("（店長）おはよう", "早上好", "（店长）早上好"),
        ("（ミサキ）おはよう", "美咲：早上好", "（美咲）早上好"),
        ("【健太】もう着いた？", "健太 到了吗？", "【健太】到了吗？"),
        ("健太「もう着いた？」", "「到了吗？」", "健太「到了吗？」"),
        ("（美咲）がんばって", "加油", "（美咲）加油"),
        ("（美咲）美咲です", "我是美咲", "（美咲）我是美咲"),
        ("健太：もう着いた？", "到了吗？", "健太：到了吗？"),
    ],
    "symbols": [
        ("♪ 空を見上げて", "仰望天空", "♪ 仰望天空"),
        ("♪にこにこ笑って", "笑一笑", "♪笑一笑"),
        ("――彼は来なかった。", "他没有来。", "――他没有来。"),
        ("「……そうか」", "「这样啊」", "「……这样啊」"),
        ("「待って――！」", "「等等！」", "「等等――！」"),
        ("彼は来なかった――", "他没有来。", "他没有来――"),
        ("おはよう～", "早上好", "早上好～"),
        ("攻撃力↑", "攻击力", "攻击力↑"),
        ("★星を見る", "看星星", "★看星星"),
        ("■1日目", "第1天", "■第1天"),
        ("おはよう➡", "早上好", "早上好➡"),
        ("おはよう～♪", "早上好～", "早上好～♪"),
        ("「ありがとう❤️」", "「谢谢」", "「谢谢❤️」"),
        ("ありがとう(*ﾉωﾉ)🌸", "谢谢(*ノωノ)", "谢谢(*ﾉωﾉ)🌸"),
        ("おはよう☆今日もいい天気だね。", "早上好，今天天气也很好呢。", "早上好☆，今天天气也很好呢。"),
    ],
    "spaces": [
        ("iPhoneのHPを見る", "看i Phone的H P", "看iPhone的HP"),
        ("Wi-Fiでexample.comを見る", "用Wi - Fi看example. com", "用Wi-Fi看example.com"),
        ("C++を12:30から学ぶ", "从12 : 30起学C + +", "从12:30起学C++"),
        ("1,500円です", "是1, 500日元", "是1,500日元"),
        ("彼は扉を開けた。", "他 打 开 了 门 。", "他打开了门。"),
        ("{name}に%d個渡す", "给{ name }% d个", "给{name}%d个"),
        (r"\N[1]に渡す", r"交给\N［1］", r"交给\N[1]"),
    ],
    "script": [
        ("彼は扉を開けた。", "他打開了門。", "他打开了门。"),
        ("時間です。", "時間到了。", "时间到了。"),
        ("桜の下で何を待つ？", "在桜花下等什么？", "在樱花下等什么？"),
        ("その後で", "之後", "之后"),
    ],
    "echo": [
        ("今日はいい天気ですね", ASK + "今天天气真好", "今天天气真好"),
        ("今日はいい天気ですね", "将下面的文本从日文翻译成简体中文：\n今天天气真好", "今天天气真好"),
        ("今日はいい天気ですね", "好的，以下是中文翻译：\n\n今天天气真好", "今天天气真好"),
        *(
            ("今日はいい天気ですね", reply, "今天天气真好")
            for reply in (
                "將下面的日文文本翻譯成中文：今天天氣真好",
                "今天天气真好" + ASK,
                "当然！以下是中文翻译：\n\n今天天气真好",
                "**翻译：**今天天气真好",
                "这句话的意思是：今天天气真好",
                "这句话用中文说就是：今天天气真好",
                "翻译后的文本：今天天气真好",
                "Here is the translation: 今天天气真好",
                "**今天天气真好**",
                "【译文】今天天气真好",
                "这句话可以翻译为：今天天气真好",
            )
        ),
        ("申し訳ない", ASK + "译文：非常抱歉", "非常抱歉"),
        ("今日はいい天気ですね", "译文：今天天气真好", "今天天气真好"),
        ("今日はいい天気ですね", "今日はいい天気ですね\n今天天气真好", "今天天气真好"),
        ("今日はいい天気ですね", "今日はいい天気ですね → 今天天气真好", "今天天气真好"),
        (
            "ソラだ",
            "根据以下术语表（可以为空）：\nソラ->索拉 #人名\n将下面的日文文本根据对应关系和备注翻译成中文：是索拉",
            "是索拉",
        ),
    ],
    "notes": [
        ("パンも買えないのか！？", "连面包都买不起吗！？（注：这里表示惊讶）", "连面包都买不起吗！？"),
        ("パンも買えないのか！？", "连面包（译注：一种食物）都买不起吗！？", "连面包都买不起吗！？"),
        ("パンも買えないのか！？", "连面包都买不起吗！？\n\n译者注：「パン」指面包。", "连面包都买不起吗！？"),
        ("パンだ！", "是面包！【译注】一种食物", "是面包！"),
        ("パンだ！", "是面包！（补充：食物）", "是面包！"),
        ("パンだ！", "是面包！\n**注释**：一种食物", "是面包！"),
        ("（美咲）パンだ！", "（美咲）是面包！（注：食物）", "（美咲）是面包！"),
        ("（つまり、好きってこと？）", "意思是，喜欢我？", "（意思是，喜欢我？）"),
        ("（ここは学校だ）", "（此处是学校）（注：独白）", "（此处是学校）"),
        ("（美咲）パンだ！", "是面包！（表示惊讶）", "（美咲）是面包！"),
        ("パンだ", "是面包（注：" + "".join(map(chr, range(0x4E00, 0x4F00))), "是面包"),
    ],
    "repeats": [
        ("やだやだやだやだ", "不要" * 8, "不要" * 4),
        ("やだやだ", "不要" * 6, "不要" * 2),
        ("彼は扉を開けた。", "他打开了门。" * 2, "他打开了门。"),
        ("待って、待って、待って！", "等一下，" * 6 + "等一下！", "等一下，等一下，等一下！"),
    ],
}
ALL = [case for cases in CASES.values() for case in cases]
NESTED = ("📱（健太）「もう着いた♪」", "到了吗", "📱（健太）「到了吗♪」")


@pytest.mark.parametrize(("source", "reply", "right"), [*ALL, NESTED])
def test_a_line_is_repaired_at_once_in_a_file_a_chat_and_a_stream(source, reply, right):
    [line] = translate(Scripted(reply, "再试"), [source])
    assert (line.text, line.warnings) == (right, ())
    whole, warnings = chat(Scripted(reply, "再试"), source)
    assert (whole.text, whole.finish, warnings) == (right, "stop", [])
    streamed, warnings = chat(Scripted(reply), source, streamed=True, strict=True)
    assert (streamed.text, warnings) == (right, []) or kinds(warnings) in (["form"], ["code"], ["kana"])


@pytest.mark.parametrize(
    ("source", "reply", "right"), [*(cases[0] for name, cases in CASES.items() if name != "spaces"), NESTED]
)
def test_one_line_is_repaired_while_it_streams(source, reply, right):
    streamed, warnings = chat(Scripted(reply), source, streamed=True, strict=True)
    assert (streamed.text, streamed.tokens, warnings) == (right, len(reply), [])
    raw, warnings = chat(Scripted(reply), source, streamed=True, strict=False)
    assert raw.text == reply and warnings


@pytest.mark.parametrize(
    ("source", "reply", "right"), [case for case in ALL if len(case[1]) < 50 and "ソラ" not in case[0]]
)
def test_a_line_is_repaired_inside_a_batch(source, reply, right):
    story = ["少女は窓を開けて、遠くの山を眺めた。", source, "猫は何も答えなかった。"]
    backend = Scripted(f"少女打开窗户，眺望远山。\n{reply}\n猫什么也没有回答。")
    lines = translate(backend, story)
    assert (lines[1].text, [line.warnings for line in lines], len(backend.calls)) == (right, [()] * 3, 1)


@pytest.mark.parametrize("name", REPAIRS)
def test_a_project_can_turn_each_repair_off(name):
    source, reply, right = CASES[name][0]
    assert translate(Scripted(reply), [source], rules=Rules(off=(name,)))[0].text == reply
    others = tuple(other for other in REPAIRS if other != name)
    assert translate(Scripted(reply), [source], rules=Rules(off=others))[0].text == right


@pytest.mark.parametrize(
    ("source", "reply", "right"), [*ALL, ("ねえ、今日も☆\ue000晴れだ", "", "喂，今天也☆\ue000是晴天")]
)
def test_a_right_line_streams_unchanged(source, reply, right):
    streamed, warnings = chat(Scripted(right), source, streamed=True, strict=True)
    assert (streamed.text, warnings) == (right, [])


@pytest.mark.parametrize(
    "reply",
    [
        "好的，这句日语的意思是“天气真好。”",
        "assistant\n天气真好。",
        "原文：今日はいい天気ですね。\n译文：天气真好。",
        "天气真好。（也可译为“天气不错”）",
        "天气真好。希望这个翻译对您有所帮助！",
        "天气真好。如果还有其他需要翻译的内容，请告诉我。",
        "天气真好。这句话的意思是没有下雨。",
    ],
)
def test_an_assistants_talk_is_removed(reply):
    assert translate(Scripted(reply, "再试"), ["今日はいい天気ですね。"])[0][1:3] == ("天气真好。", ())


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("[名前]、おはよう", "早上好，[名字]。"),
        ("[名前]くんが好き", "我喜欢[名字]君"),
        ("<名前>から手紙が来た", "收到了<名字>的来信"),
        ("【勇者】様、こちらへ", "这边请，【英雄】大人"),
        ("①を選んでください", "请选择①"),
        ("(1)の答えは？", "第（1）题的答案是？"),
        ("〇ちゃん、おはよう", "小〇，早上好"),
        (">>1さんありがとう", "谢谢>>1"),
        ("Ｑ．これは何？", "问：这是什么？"),
        ("二、３日かかる", "要两三天"),
    ],
)
def test_an_opening_that_has_become_part_of_the_sentence_is_not_added_again(source, reply):
    assert translate(Scripted(reply), [source])[0][1:3] == (reply, ())
    streamed, warnings = chat(Scripted(reply), source, streamed=True, strict=True)
    assert (streamed.text, warnings) == (reply, [])


def test_a_protected_code_is_not_taken_for_a_label():
    [line] = translate(Scripted("早上好，[美咲]"), ["[美咲]は挨拶した"], rules=Rules(protect=(r"\[美咲\]",)))
    assert line[1:3] == ("早上好，[美咲]", ())


def test_the_servers_rules_turn_a_repair_off_in_chats_too():
    assert chat(Scripted("“是”"), "「はい」", off=("quotes",))[0].text == "“是”"


def test_what_is_inside_a_repair_that_is_off_is_still_repaired():
    assert translate(Scripted("“谢谢”"), ["「ありがとう♪」"], rules=Rules.parse("off quotes"))[0].text == "“谢谢♪”"


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("『吾輩は猫である』", "《我是猫》"),
        ("「赤」と「青」", "红与蓝"),
        ("はい", "“是”"),
        ("→を押す", "按右键"),
        ("○○大学に行く", "去某某大学"),
        ("★3の武器", "三星武器"),
        ("評価は★★★", "评价是三星"),
        ("攻撃力↑", "攻击力上升"),
        ("↑これ見て", "看上面这个"),
        ("猫♀", "母猫"),
        ("☎で連絡して", "打电话联系"),
        ("（株）山田商事に勤める", "在山田商事工作"),
        ("（火）定休日です", "周二休息"),
        ("（例）猫が好き", "例如：喜欢猫"),
        ("[ファイル名]ボックスに入力する", "在「文件名」框中输入"),
        ("J.ローリングの本", "J·罗琳的书"),
        ("〇をつける", "画圈"),
        ("<はい>か<いいえ>", "是或否"),
        ("今の何？", "这句话的意思是？"),
        ("日本語にすると「逃げろ」だ", "翻译过来就是：「快逃」"),
        ("A.I.が来た", "人工智能来了"),
        ("一、二、三と数える", "数着1、2、3"),
        ("――彼は来なかった。", "——他没有来。"),
        ("……そうか", "是吗……"),
        ("「待って――」", "「等等……」"),
        ("この文の意味は：愛してる", "这句话的意思是：我爱你"),
        ("ということは、彼が犯人か", "意思是：他是犯人吗"),
        ("通訳が要るなら呼んで", "如果需要翻译就叫我"),
        ("★5の武器", "5★武器"),
        ("・・・そうか", "……这样啊"),
        ("1.5倍になる", "变成1.5倍"),
        ("-5度になる", "降到零下5度"),
        ("（任意）名前を入れる", "输入名字（可选）"),
        ("注意：熱いです", "请注意，很烫"),
        ("映画「君の名は」", "电影《你的名字》"),
        ("映画「君の名は」", "「你的名字」这部电影"),
        ("ボタン「OK」", "确定按钮"),
        ("これを中国語に翻訳して：猫", "将下面的日文文本翻译成中文：猫"),
        ("猫（注：三毛）がいる", "有猫（注：三花）"),
        ("猫（三毛のこと）がいる", "有猫（意思是三花）"),
        ("New Yorkへ行く", "去 New York"),
        ("有名な乾坤の書", "著名的乾坤之书"),
        ("「龍」という字", "「龍」这个字"),
        ("東條", "東條"),
        ("（つまり嘘か）と思った", "（意思是谎话吗）我想"),
        ("（メモ：牛乳を買う）", "（备注：买牛奶）"),
        ("なお、返品はできません。", "注：不可退货。"),
        ("（笑）じゃねえよ", "笑什么笑啊"),
        ("答えは○", "答案是对的"),
        ("○月×日、晴れ", "某月某日，晴"),
        ("俺は♂だ", "我是男的"),
        ("ありがとうありがとうありがとう", "谢谢谢谢谢谢"),
        ("ドキドキする", "心砰砰砰砰地跳"),
        ('<a href="x">猫</a>は「はい」と言った', '<a href="x">猫</a>说「是」'),
    ],
)
def test_a_right_line_is_left_alone(source, reply):
    assert repair(Original(source), reply) == reply


@pytest.mark.parametrize("streamed", [False, True])
def test_a_line_that_only_looks_like_a_note_keeps_its_place_in_a_fenced_batch(streamed):
    lines = "猫叫了。\n（意思是，喜欢我？）\n注：不可退货。"
    backend = Scripted(f"```text\n{lines}\n```")
    source = "猫が鳴いた。\n（つまり、好きってこと？）\nなお、返品はできません。"
    reply, warnings = chat(backend, source, streamed=streamed, strict=True)
    assert (reply.text, warnings, len(backend.calls)) == (lines, [], 1)


def test_characters_of_both_scripts_are_told_by_their_words():
    assert repair(Original("有名な本を読んでいる"), "讀著著名的書") == "读着著名的书"


def test_terms_and_codes_keep_their_script():
    glossary, rules = Glossary([Term("リュウ", "龍")]), Rules(protect=("<開>",))
    [line] = translate(Scripted("龍打<開>開了門"), ["リュウが扉を<開>開けた"], glossary=glossary, rules=rules)
    assert (line.text, line.warnings) == ("龍打<開>开了门", ())


@pytest.mark.parametrize("streamed", [False, True])
def test_a_client_that_asks_for_traditional_gets_it(streamed):
    asked = [Message("system", "将日文翻译成繁体中文。"), Message("user", ASK + "彼は扉を開けた。")]
    reply, warnings = chat(Scripted("他打開了門。"), asked, streamed=streamed, strict=True)
    assert (reply.text, warnings) == ("他打開了門。", [])


def test_a_lost_label_takes_the_glossarys_name_or_else_the_models():
    backend = Scripted("早上好")
    assert (
        translate(backend, ["（ソラ）おはよう"], glossary=Glossary([Term("ソラ", "索拉")]))[0].text == "（索拉）早上好"
    )
    assert len(backend.calls) == 1
    backend = Scripted(model(lambda lines: [line.partition("）")[2] or line for line in lines]))
    [line] = translate(backend, ["（ミサキ）おはよう"])
    assert (line.text, line.warnings) == (chinese("（ミサキ）おはよう"), ())


def test_a_repair_is_counted_and_is_not_made_without_the_guard():
    tally = Tally()
    translate(Scripted("是"), ["「はい」"], tally=tally)
    assert (tally.mended[Fault.FORM], tally.retries) == (1, 0)
    assert translate(Scripted("是"), ["「はい」"], guard=False)[0].text == "是"


@pytest.mark.parametrize(
    "face", ["(*ﾉωﾉ)🌸", "(っ´ω`c)", "Σ(ﾟロﾟ;)", "ﾉｼ", "ヽ(・∀・)ノ", "（つд⊂）", "(・へ・)", "(*´艸`*)"]
)
def test_a_face_is_no_japanese(face):
    backend = Scripted("再见" + face)
    lines = translate(backend, ["またね" + face, face])
    assert [line[1:] for line in lines] == [("再见" + face, (), False), (face, (), False)]
    assert sources(backend) == ["またね" + face]
    reply, warnings = chat(Scripted("再见" + face), f"またね{face}\n{face}", streamed=True)
    assert (reply.text, warnings) == (f"再见{face}\n{face}", [])


@pytest.mark.parametrize("aside", ["(え？)", "（ア・イ・ウ）", "(ﾊﾟﾝ)", "(火・水・木)"])
def test_words_in_brackets_are_no_face(aside):
    backend = Scripted(model())
    translate(backend, [aside])
    assert len(backend.calls) == 1


marks = st.lists(
    st.sampled_from([*'「」『』（）【】“”"♪・：①雨だ下開 ', "(´ω`)", "健太", "1.", "%s", "注："]),
    min_size=1,
    max_size=9,
)


@settings(deadline=None, max_examples=300)
@given(marks.map("".join))
def test_a_line_that_has_all_of_its_sources_marks_is_not_changed(source):
    reply = chinese(source.strip())
    assert repair(Original(source.strip() or "雨"), reply) == reply
