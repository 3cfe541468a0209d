"""Whatever the format and however it spells readings, styles and rare characters, the model sees a plain sentence."""

import pytest

from tests.formats.builders import CHAPTER, PICTURE, epub, opened, unpack

FRAMES = {
    "txt": "{}\n",
    "md": "{}\n",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n{}\n",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n{}\n",
    "ass": "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{}\n",
}


def read(suffix, text):
    """What the model sees of the text, the file with 译 for its translation, and the reasons in the report."""
    name = f"a.{suffix}"
    document = opened(name, epub(f"<p>{text}</p>") if suffix == "epub" else FRAMES[suffix].format(text))
    (seen,) = (segment.text for segment in document.segments if segment.kind == "text")
    written = document.render(["译"] * len(document.segments))[name]
    written = (unpack(written)[CHAPTER] if suffix == "epub" else written).decode()
    return seen, written, {reason for reason, _, _ in document.omissions}


@pytest.mark.parametrize(
    ("suffix", "text", "seen"),
    [
        ("txt", "<RUBY>真昼<RT>まひる</RUBY>だ", "真昼だ"),
        ("txt", "{真昼|ま|ひる}だ", "真昼だ"),
        ("md", '<ruby class="a">真昼<rt class="b"><b>まひる</b></ruby>だ', "真昼だ"),
        ("md", "あ、#真昼__まひる__#だ", "あ、真昼だ"),
        ("md", "**真昼**（まひる）が来た", "<1>真昼</1>が来た"),
        ("srt", '<font color="red">真昼</font>(まひる)だ', "<1>真昼</1>だ"),
        ("vtt", "<ruby>真昼<rt><c.small>まひる</c></rt></ruby>だ", "真昼だ"),
        ("ass", r"{\k10}明日|<あ{\k10}#|し{\k10}#|た{\k9}へ", "明日へ"),
        ("ass", r"真昼{\fs10}(まひる){\fs20}が来た", "真昼<1/>が来た"),
        ("epub", '真昼<span class="rubi">まひる</span>だ', "真昼だ"),
        ("epub", "<b>真昼</b>《まひる》だ", "<1>真昼</1>だ"),
    ],
)
def test_a_reading_is_dropped_and_reported(suffix, text, seen):
    found, written, reasons = read(suffix, text)
    assert found == seen and "ひる" not in written
    assert reasons & {"ruby", "guessed_ruby"}


@pytest.mark.parametrize(
    ("suffix", "text", "seen", "written"),
    [
        ("txt", "彼［＃割り注］兄だ［＃割り注終わり］は来た", "彼（兄だ）は来た", "译\n"),
        ("md", "今日<b> </b>は", "今日 は", "译\n"),
        ("md", "&#30495;&#x663C;", "真昼", "译\n"),
        ("md", "![髙](a.png)橋さん", "髙橋さん", "译\n"),
        ("md", "![猫](a.png)かわいい", "かわいい", "![猫](a.png)译\n"),
        ("srt", "<i>今日は</i><b> </b><i>晴れ</i>", "今日は 晴れ", "<i>译</i>\n"),
        ("srt", "[外:37F6ECF37A0A3EF8]田さん", "<1/>田さん", "译[外:37F6ECF37A0A3EF8]\n"),
        (
            "vtt",
            "<c.ja><c.bg>&lrm;今日は</c></c>\n<c.ja><c.bg>晴れ</c></c>",
            "今日は\n晴れ",
            "<c.ja><c.bg>译</c></c>\n",
        ),
        ("vtt", "<c.red>今日は</c><c.blue>晴れ</c>", "<1>今日は</1><2>晴れ</2>", "<c.red></c><c.blue></c>\n"),
        ("ass", r"{\pos(1,2)\c&HFF&}今日{\c&HFF&}は", "今日は", r"{\pos(1,2)\c&HFF&}译"),
        ("epub", "今日<b><i>　</i></b>は<wbr/>晴れ", "今日　は晴れ", "译</p>"),
        ("epub", '<img class="gaiji" src="u9ad9.png" alt=""/>橋だ', "髙橋だ", "<p>译</p>"),
        ("epub", '※<span class="notes">［＃「口＋七」、U+20B9F、12-3］</span>る', "𠮟る", "<p>译</p>"),
    ],
)
def test_styles_and_rare_characters_do_not_cut_the_sentence(suffix, text, seen, written):
    found, file, _ = read(suffix, text)
    assert found == seen and written in file


@pytest.mark.parametrize("suffix", ["txt", "md", "epub"])
@pytest.mark.parametrize(
    ("text", "seen", "chinese"),
    [
        ("おはよう、先生。 / 早上好，老师。", "おはよう、先生。", "/ 早上好，老师。"),
        ("谢谢\tありがとう", "ありがとう", "谢谢\t"),
        ("それはおせち（注：新年的饭菜）のことです", "それはおせち<1/>のことです", "（注：新年的饭菜）"),
    ],
)
def test_chinese_beside_japanese_on_one_line_is_kept(suffix, text, seen, chinese):
    found, written, reasons = read(suffix, text)
    assert found == seen and chinese in written and "chinese" in reasons


def test_a_language_that_a_block_states_holds_for_its_paragraphs():
    document = opened("a.epub", epub('<div lang="zh-CN"><p>学校</p></div><p>朝だ</p><p>学生</p>'))
    assert [segment.text for segment in document.segments if segment.kind == "text"] == ["朝だ", "学生"]


def test_a_book_with_a_damaged_picture_is_translated_without_it():
    book = bytearray(epub())
    book[book.index(b"OPS/cat.svg") + len("OPS/cat.svg") + len(PICTURE) // 2] ^= 0xFF
    document = opened("a.epub", bytes(book))
    assert [(notice.code, notice.values["file"]) for notice in document.notices] == [("damaged_files", "cat.svg")]
    written = unpack(document.render(["译"] * len(document.segments))["a.epub"])
    assert "译" in written[CHAPTER].decode() and "OPS/cat.svg" not in written
