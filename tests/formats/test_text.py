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
