"""Text that is already Chinese is never sent or overwritten."""

import pytest

from sakura.formats import open_document
from sakura.utils.japanese import find_chinese, is_chinese
from tests.formats.builders import CHAPTER, epub, opened, unpack

PAIRS = [
    ("おはよう、先生。", "早上好，老师。"),
    ("行こう", "我们走吧"),
    ("何だ", "什么"),
    ("宝箱", "百宝箱"),
    ("はい", "好的"),
]
JAPANESE, CHINESE = zip(*PAIRS, strict=True)


def event(number, style, text):
    return f"Dialogue: 0,0:00:0{number}.00,0:00:0{number}.90,{style},,0,0,0,,{text}\n"


def each(template):
    return "".join(template(number, *pair) for number, pair in enumerate(PAIRS, 1))


def cues(template):
    return each(lambda n, ja, zh: f"{n}\n00:00:0{n}.000 --> 00:00:0{n}.900\n{template.format(ja=ja, zh=zh)}\n\n")


DUAL = {
    "alternate.txt": each(lambda n, ja, zh: f"{ja}\n{zh}\n\n"),
    "alternate.md": each(lambda n, ja, zh: f"- {zh}\n- {ja}\n"),
    "above.srt": cues("{zh}\n{ja}"),
    "below.srt": cues("<i>{ja}</i>\n<b>{zh}</b>"),
    "beside.srt": cues("{zh} {ja}").replace("百宝箱 宝箱", "百宝箱 宝箱だ"),
    "converted.srt": cues("{ja}\\N{zh}"),
    "twice.srt": cues("{ja}") + cues("{zh}"),
    "rows.vtt": "WEBVTT\n\n" + cues("{ja}\n{zh}"),
    "styles.ass": each(lambda n, ja, zh: event(n, "A", ja)) + each(lambda n, ja, zh: event(n, "B", zh)),
    "rows.ass": each(lambda n, ja, zh: event(n, "A", f"{zh}\\N{{\\fs30\\fnゴシック}}{ja}")),
    "twice.lrc": each(lambda n, ja, zh: f"[00:0{n}.00]{ja}\n[00:0{n}.00]{zh}\n"),
    "beside.lrc": each(lambda n, ja, zh: f"[00:0{n}.00]{ja} / {zh}\n").replace("宝箱 /", "宝箱だ /"),
    "alternate.epub": each(lambda n, ja, zh: f"<p>{ja}<br/>{zh}</p>"),
    "styles.epub": each(lambda n, ja, zh: f'<p style="opacity:0.4">{ja}</p><p>{zh}</p>'),
}


@pytest.mark.parametrize("name", DUAL)
def test_a_dual_language_file_keeps_its_chinese(name):
    data = epub(DUAL[name]) if name.endswith(".epub") else DUAL[name].encode()
    document = open_document({name: data}, rules=[("translate", ".*")])
    body = [segment.text for segment in document.segments if segment.kind == "text"]
    assert [text.replace("宝箱だ", "宝箱") for text in body] == list(JAPANESE)
    assert [text.strip(" /\\N") for reason, _, text in document.omissions if reason == "chinese"] == list(CHINESE)
    written = document.render(["译"] * len(document.segments), traditional=True)[name]
    written = (unpack(written)[CHAPTER] if name.endswith(".epub") else written).decode()
    assert all(text in written for text in CHINESE)


@pytest.mark.parametrize("name", [name for name in DUAL if name.endswith((".srt", ".vtt", ".ass", ".lrc"))])
def test_a_cue_that_has_its_chinese_gets_no_second_translation(name):
    document = opened(name, DUAL[name])
    kept = [text.replace("宝箱だ", "宝箱") for reason, _, text in document.omissions if reason == "translated"]
    assert (document.segments, kept) == ([], list(JAPANESE))
    assert [notice.code for notice in document.notices] == ["dual_language"]
    assert document.render([], bilingual=True)[name].decode() == DUAL[name]


def timed(*events):
    clock = "0:00:{:05.2f}".format
    return "".join(f"Dialogue: 0,{clock(start)},{clock(end)},A,,0,0,0,,{text}\n" for start, end, text in events)


SPOKEN = [(2, 4, "朝だよ"), (4, 6, "起きて"), (8, 10, "いやだ"), (10, 12, "起きろ")]


@pytest.mark.parametrize(
    ("chinese", "left"),
    [
        ([(2, 4, "天亮啦"), (4, 6, "起来吧")], ["いやだ", "起きろ"]),
        ([(2.2, 6.1, "天亮啦，起来吧"), (8, 9, "不要啊"), (9, 10, "不要嘛"), (9.9, 12.3, "给我起来")], []),
        ([(4, 6, "这是方言")], None),
        ([(2, 59, "仅供学习交流")], None),
        ([(2, 4, "注：这是方言"), (4, 6, "翻译：小明"), (8, 10, "本字幕由樱花字幕组制作")], None),
    ],
    ids=["half done", "timed otherwise", "one remark", "a standing caption", "notes and credits"],
)
def test_japanese_with_no_chinese_of_its_own_is_translated(chinese, left):
    document = opened("a.ass", timed(*SPOKEN, *chinese))
    assert [segment.text for segment in document.segments] == ([cue[2] for cue in SPOKEN] if left is None else left)


def test_lyrics_may_show_a_translation_just_before_the_next_line():
    source = "[00:01.00]朝だよ\n[00:03.99]天亮啦\n[00:04.00]起きて\n[00:06.99]起来吧\n[00:07.00]いやだ\n"
    assert [segment.text for segment in opened("a.lrc", source).segments] == ["いやだ"]


@pytest.mark.parametrize(
    ("text", "chinese"),
    [
        ("早上好，老师。", True),
        ("老師，我們走吧", True),
        ("你好", True),
        ("这是我们的ありす，她说过了", True),
        ("宝箱", False),
        ("髙橋", False),
        ("空蟬", False),
        ("中国語で「你好」と言う", False),
    ],
)
def test_letters_alone(text, chinese):
    assert is_chinese(text) == chinese


@pytest.mark.parametrize(
    ("file", "chinese"),
    [
        ("宝箱", False),
        ("朝だ 这是中文 宝箱", False),
        ("这是中文 朝だ 宝箱 夜だ", False),
        ("这是中文 宝箱", True),
        ("你来了 我们走吧 宝箱 这是什么 谢谢 朝だ 昼だ 夜だ", True),
        ("你来了 我们走吧 这是什么 谢谢 朝だ 宝箱 昼だ 夜だ", False),
    ],
)
def test_kanji_alone_are_japanese_unless_the_file_shows_otherwise(file, chinese):
    assert find_chinese(file.split())[file.split().index("宝箱")] == chinese


def test_chinese_in_characters_that_japanese_has_too_is_told_by_its_words():
    assert find_chinese(["はい", "是的", "学生です", "我是学生"]) == [False, True, False, True]
    assert not any(find_chinese(["終了", "排他的", "友好的", "如是我聞", "利他是非", "全員到着了解"]))


def test_a_styles_name_tells_its_language():
    document = opened("a.ass", event(1, "Dial_CH", "学校") + event(3, "Dial_JP", "学校") + event(2, "Chara", "宝箱"))
    assert [segment.place for segment in document.segments] == ["line 2", "line 3"]


def test_one_chinese_word_does_not_make_every_kanji_beside_kana_chinese():
    source = cues("おはよう 先生").replace("先生", "你好", 1)
    assert [segment.text for segment in opened("a.srt", source).segments] == ["おはよう", *["おはよう 先生"] * 4]


def test_chinese_within_a_paragraph_stays():
    document = opened("a.epub", epub('<p>彼は<i lang="zh">谢谢</i>と言った</p><pre>朝だ\n这是中文\n夜だ</pre>'))
    assert [segment.text for segment in document.segments][2:] == ["彼は<1/>と言った", "朝だ\n<1/>\n夜だ"]


def test_a_finished_translation_can_be_read_as_segments():
    document = open_document({"a.txt": "早上好，老师。\n好的".encode()}, translated=True)
    assert [segment.text for segment in document.segments] == ["早上好，老师。", "好的"]
