import pytest

from tests.formats.builders import opened, rendered, texts

AOZORA = """猫

-------------------------------------------------------
【テキスト中に現れる記号について】

《》：ルビ
（例）下人《げにん》
-------------------------------------------------------

　Hamlet《ハムレット》を読む。

底本：「全集」
入力：誰か
このファイルは、インターネットの図書館、青空文庫で作られました。
"""


def test_blank_lines_indents_and_symbols_stay():
    source = "\n　朝だ。 \n\n" + ("◇◆" * 20 + "\n") * 3 + "\t「来た」"
    assert [segment[:2] for segment in opened("a.txt", source).segments] == [
        ("朝だ。", "line 2"),
        ("「来た」", "line 7"),
    ]
    expected = source.replace("朝だ", "早上了").replace("来た", "来了")
    assert rendered("a.txt", source, ["早上了。", "「来了」"]) == expected


def test_a_break_in_an_edit_does_not_shift_later_lines():
    assert rendered("a.txt", "朝\r\n夜\r\n", ["早\n上\u2028好", None]) == "早 上 好\r\n夜\r\n"


@pytest.mark.parametrize("end", ["\n", ""])
def test_bilingual_is_source_translation_and_a_blank_line(end):
    assert rendered("a.txt", "　朝\n夜" + end, ["早", "晚"], bilingual=True) == "　朝\n　早\n\n夜\n晚\n\n"


@pytest.mark.parametrize(
    ("line", "seen"),
    [
        ("猫《ねこ》が来た", "猫が来た"),
        ("所々｜丹塗《にぬり》の柱", "所々丹塗の柱"),
        ("|これ《THIS》だ", "これだ"),
        ("《《絶対》》だ", "絶対だ"),
        ("スキル《鑑定》と《ファイア》", "スキル《鑑定》と《ファイア》"),
        ("魔法｜《ファイア》", "魔法《ファイア》"),
        ("いえ［＃「いえ」に傍点］と云う", "いえと云う"),
        ("※［＃「てへん＋丑」、第4水準2-12-93］《ね》じる", "扭じる"),
        ("※［＃「目＋匡」、第3水準1-88-81］が赤い", "眶が赤い"),
        ("※［＃「口＋七」、U+20B9F、12-3］る", "𠮟る"),
        ("その※［＃「謎の字」、12-3］《なぞ》だ", "そのなぞだ"),
    ],
)
def test_readings_and_notes_do_not_reach_the_model(line, seen):
    assert texts("a.txt", line) == [seen]


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("［＃５字下げ］序［＃「序」は中見出し］", "［＃５字下げ］译［＃「译」は中見出し］"),
        ("［＃大見出し］序［＃大見出し終わり］", "［＃大見出し］译［＃大見出し終わり］"),
        ("［＃傍点］猫［＃傍点終わり］が来た", "译"),
        ("猫が来た［＃「来た」に傍点］", "译"),
        ("猫［＃挿絵（cat.png）入る］が来た", "译［＃挿絵（cat.png）入る］"),
    ],
)
def test_notes_on_the_layout_stay_and_notes_on_words_go(line, written):
    assert rendered("a.txt", line + "\n［＃改ページ］", ["译"]) == written + "\n［＃改ページ］"


def test_a_heading_is_marked():
    assert [segment.kind for segment in opened("a.txt", "序［＃「序」は中見出し］\n朝").segments] == ["heading", "text"]


def test_the_legend_and_the_colophon_are_copied():
    assert texts("a.txt", AOZORA) == ["猫", "Hamletを読む。"]
    assert rendered("a.txt", AOZORA, [None, "读。"]) == AOZORA.replace("Hamlet《ハムレット》を読む", "读")


@pytest.mark.parametrize(
    ("line", "seen"),
    [
        ("真昼（まひる）は｜剣（つるぎ）を抜いた。", "真昼は剣を抜いた。"),
        ("|お伽話(フェアリー)と時々(ときどき)の夢", "お伽話と時々の夢"),
        ("[[rb:真昼 > まひる]]と[[rb:剣>つるぎ]]", "真昼と剣"),
        ("[[emphasismark:絶対 > ﹅]]に{電子|でんし}だ", "絶対に電子だ"),
        ("#真昼__まひる__#と<ruby>剣<rp>(</rp><rt>つるぎ</rt><rp>)</rp></ruby>", "真昼と剣"),
        ("美咲（どうしよう）", None),
        ("｜絶《・》対《・》だ", "絶対だ"),
        ("心情｜（なんてことだ）", "心情（なんてことだ）"),
        ("犯人（たぶん）と先生（笑）と彼（どうしてそんなことになるのだろう）", None),
        ("そうだ（うん）と(・ω・)|(わ)", None),
        ("魔剣※［＃始め二重山括弧、1-1-52］ぐらむ※［＃終わり二重山括弧、1-1-53］だ", "魔剣《ぐらむ》だ"),
        ("※［＃縦線］魔剣※［＃始め二重山括弧］ぐらむ※［＃終わり二重山括弧］", "｜魔剣《ぐらむ》"),
    ],
)
def test_the_web_novel_sites_spellings(line, seen):
    assert texts("a.txt", line) == [seen or line]


@pytest.mark.parametrize("brackets", ["≪≫", "〈〉", "＜＞", "【】", "［］", "〔〕", "｛｝", "（）", "()"])
def test_a_reading_may_stand_in_any_brackets(brackets):
    line = "真昼《まひる》は躊躇う《ためらう》ことなく邂逅《かいこう》".translate(str.maketrans("《》", brackets))
    document = opened("a.txt", line)
    assert document.segments[0].text == "真昼は躊躇うことなく邂逅"
    assert [reason for reason, _, _ in document.omissions] == ["guessed_ruby"] * 3


HABIT = "\n真昼（まひる）は剣【つるぎ】を抜いた。" * 30


@pytest.mark.parametrize(
    ("line", "rest"),
    [
        ("「了解（にっこり）」", HABIT),
        ("承知（ぺこり）。", HABIT),
        ("期待（わくわく）", HABIT),
        ("大丈夫（ふるえごえ）", HABIT),
        ("了解（にっこり）と返した", ""),
        ("平気（つよがり）", ""),
        ("無理だ（うそだ）", ""),
        ("特技【かばう】を覚えた", ""),
        ("呪文《ほいみ》を唱えた", ""),
        ("小説〈こころ〉を読む", ""),
        ("盾役【かばう】を使う", "\n【鑑定】と【収納】がある"),
        ("｜固有魔法【ヒール】｜", ""),
        ("回復〈まほう〉をつかう", ""),
        ("攻撃【スキル】と新技【いあいぎり】を覚えた", ""),
        ("勇者【ゆうた】は歩いた", "\n勇者【ゆうた】は走った" * 5),
        ("名前【さくら】、好物【りんご】、趣味【さんぽ】、年齢【十六】", ""),
        ("特急〈あずさ〉と魔剣〈むらさめ〉と探査機〈はやぶさ〉だ", HABIT),
    ],
)
def test_an_aside_or_a_name_in_hiragana_stays(line, rest):
    assert texts("a.txt", line + rest)[0] == line


@pytest.mark.parametrize(("rest", "seen"), [("", "おい、真昼（まひる）"), (HABIT, "おい、真昼")])
def test_kana_at_the_very_end_are_a_reading_only_in_a_file_that_has_others(rest, seen):
    document = opened("a.txt", "おい、真昼（まひる）" + rest)
    assert document.segments[0].text == seen
    assert document.omissions[0] == ("guessed_ruby" if rest else "guessed_words", "line 1", "真昼（まひる）")


@pytest.mark.parametrize(
    ("rest", "seen", "reason"),
    [
        ("", "魔剣《グラム》だ", "guessed_words"),
        ("真昼《まひる》と｜剣《つるぎ》", "魔剣だ", "guessed_ruby"),
        ("真昼《まひる》とグラムの話", "魔剣《グラム》だ", "guessed_words"),
        ("真昼《まひる》のスキル《鑑定》と《収納》", "魔剣《グラム》だ", "guessed_words"),
        ("真昼（まひる）", "魔剣《グラム》だ", "guessed_words"),
        (AOZORA, "魔剣だ", "ruby"),
    ],
)
def test_the_rest_of_the_file_tells_a_reading_from_a_name_and_a_guess_is_reported(rest, seen, reason):
    document = opened("a.txt", "魔剣《グラム》だ\n" + rest)
    assert document.segments[0].text == seen
    assert (reason, "line 1", "魔剣《グラム》") in document.omissions


@pytest.mark.parametrize(
    ("line", "seen", "translation", "written"),
    [
        ("[chapter:[[rb:朝 > あさ]]だ]", "朝だ", "早]", "[chapter:早］]"),
        ("[[jumpuri:前の話 > https://example.com/1]]", "前の話", "前>话", "[[jumpuri:前＞话 > https://example.com/1]]"),
        ("それは[b:嘘]だ[newpage]", "それは<1>嘘</1>だ", "是<1>谎</1>", "是[b:谎][newpage]"),
        ("<i12|34>猫《ねこ》だ", "猫だ", "猫", "<i12|34>猫"),
        ("壁に※［＃印（a.png、横9×縦9）入る］がある", "壁に<1/>がある", "有<1/>", "有※［＃印（a.png、横9×縦9）入る］"),
        ("※［＃「謎《なぞ》の字」、12-3］だ", "<1/>だ", "是<1/>", "是※［＃「謎《なぞ》の字」、12-3］"),
    ],
)
def test_tags_and_pictures_stay_whole(line, seen, translation, written):
    assert texts("a.txt", line) == [seen]
    assert rendered("a.txt", line, [translation]) == written


def test_a_chapter_tag_is_a_heading():
    assert opened("a.txt", "[chapter:朝]").segments[0].kind == "heading"
