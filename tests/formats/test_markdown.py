import pytest

from tests.formats.builders import opened, rendered, texts


@pytest.mark.parametrize(
    ("source", "seen", "translation", "written"),
    [
        ("## 序章 ##", "序章", "序", "## 序 ##"),
        ("> 1. [x] **朝だ**  ", "朝だ", "早", "> 1. [x] **早**  "),
        ('[猫](猫_(1).md "題")と`朝`だ', "<1>猫</1>と<2/>だ", "<2/>和<1>喵</1>", '`朝`和[喵](猫_(1).md "題")'),
        ("![絵](a.png)猫[^1]だ", "猫<1/>だ", "喵<1/>", "![絵](a.png)喵[^1]"),
        ("<!-- 注 -->朝", "朝", "早", "<!-- 注 -->早"),
        ("**[猫](a)**だ", "<1>猫</1>だ", "是<1>喵</1>", "是**[喵](a)**"),
        ("<ruby>猫<rt>ねこ</rt></ruby>と<b>犬</b>", "猫と<1>犬</1>", "猫和<1>狗</1>", "猫和<b>狗</b>"),
        ("[猫]だ\n\n[猫]: 猫.md", "<1>猫</1>だ", "<1>喵</1>啊", "[喵][猫]啊\n\n[猫]: 猫.md"),
        ("https://example.com/a_bを見る", "<1/>を見る", "看<1/>", "看https://example.com/a_b"),
        ("2 * 3はa_b\\*だ", "2 * 3はa_b*だ", "是a_b*", "是a_b\\*"),
        ("[猫](a)だ", "<1>猫</1>だ", "喵", "喵[](a)"),
        ("朝", "朝", "# <b>[x](y)\n`", "\\# \\<b>\\[x\\](y) \\`"),
        ("朝", "朝", "1. 早", "1\\. 早"),
    ],
)
def test_markup_survives_and_edits_stay_text(source, seen, translation, written):
    assert texts("a.md", source) == [seen]
    assert rendered("a.md", source, [translation]) == written


def test_code_comments_and_front_matter_are_not_translated():
    source = (
        "---\ntitle: 題\n---\n````py\n```\n朝\n````\n\n    昼\n\n<!--\n夜\n-->\n- 一\n\n    二\n\n$$\n式\n$$\n三\n==="
    )
    assert [(segment.text, segment.kind) for segment in opened("a.md", source).segments] == [
        ("一", "text"),
        ("二", "text"),
        ("三", "heading"),
    ]


def test_a_table_is_translated_cell_by_cell():
    source = "| 名前 | 1 |\n|:--|--|\n| 猫 | 朝だ |\n"
    assert rendered("a.md", source, ["名字", "a|b", "早"]) == "| 名字 | 1 |\n|:--|--|\n| a\\|b | 早 |\n"


def test_bilingual_keeps_the_structure():
    source = "# 序章\n> - 朝だ\n\n| 猫 |\n|--|\n"
    expected = "# 序章\n# 序\n> - 朝だ  \n>   早\n\n| 猫<br>喵 |\n|--|\n"
    assert rendered("a.md", source, ["序", "早", "喵"], bilingual=True) == expected
