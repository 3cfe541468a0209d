"""What goes wrong with a user's file is told in Chinese, and on the page with no flag."""

import io
import json
import re
import zipfile

import pytest

from sakura.errors import FileError
from sakura.formats import open_document
from sakura.formats.account import Reason
from sakura.formats.base import Source
from sakura.formats.exchange.bundle import Bundle
from sakura.formats.exchange.cat import read_tmx, read_xliff
from sakura.formats.glossary import parse_glossary
from sakura.formats.places import worded
from sakura.formats.rule_lists import convert_rules
from sakura.i18n import Audience, localize, recognized

TERMINAL, PAGE = Audience("zh"), Audience("zh", page=True)
NOVEL = "　親譲りの無鉄砲で小供の時から損ばかりしている。\n" * 20


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return packed.getvalue()


def assert_chinese(message):
    for audience in (TERMINAL, PAGE):
        shown = localize(message, audience)
        assert shown.endswith("。") and not re.search("[a-z]{2,} [a-z]{2,} [a-z]{2,}|line [0-9]", shown), shown
    assert not re.search("--[a-z]", localize(message, PAGE) + localize(message, Audience("en", page=True)))


FAILURES = {
    "unsupported": lambda: open_document({"a.mobi": b"x"}),
    "no extension": lambda: open_document({"a": b"x"}),
    "empty": lambda: open_document({"a.epub": b""}),
    "not a zip": lambda: open_document({"a.epub": b"<html>"}),
    "cut short": lambda: open_document({"a.epub": zipped({"mimetype": "x"})[:40]}),
    "not a book": lambda: open_document({"a.epub": zipped({"mimetype": "x"})}),
    "encoding": lambda: open_document({"a.txt": NOVEL.encode("cp932")}, "utf-8"),
    "binary": lambda: open_document({"a.txt": "あ\0".encode()}, "utf-8"),
    "web page": lambda: open_document({"a.srt": b"<html></html>"}),
    "no cue": lambda: open_document({"a.srt": NOVEL.encode()}),
    "too deep": lambda: open_document({"a.json": b"[" * 300}),
    "two encodings": lambda: parse_glossary("ソラ,索拉\nアリス,爱丽丝\nミク,未来".encode("gbk"), "a.csv"),
    "backwards": lambda: parse_glossary("索拉,ソラ".encode(), "a.csv"),
    "one column": lambda: parse_glossary("ソラ\nアリス".encode(), "a.txt"),
    "no terms": lambda: parse_glossary(b"[1]", "a.json"),
    "no workbook": lambda: parse_glossary(zipped({"a": "b"}), "a.xlsx"),
    "which rules": lambda: convert_rules(b"a\tb", "a.txt"),
    "no bundle": lambda: Bundle(zipped({"a": "b"}), "a.sakura"),
    "bad bundle": lambda: Bundle(zipped({"project.json": '{"kind": "sakura-project"}'}), "a.sakura"),
    "bad XLIFF": lambda: read_xliff(Source({"a.xlf": b"<xliff"})),
    "bad TMX": lambda: read_tmx(Source({"a.tmx": b"<a/>"})),
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_bad_file_is_explained_in_chinese(name):
    with pytest.raises(FileError) as raised:
        FAILURES[name]()
    assert_chinese(raised.value.message)


def test_a_glossarys_warnings_are_in_chinese():
    rows = [
        "ソラ,索拉,,false",
        *(f"ソラ,索拉{n},,false" for n in range(7)),
        ",无,,false",
        "ア.+,阿,,true",
        "ミク,#N/A,,false",
    ]
    warnings = []
    parse_glossary("\n".join(rows).encode(), "a.csv", warn=warnings.append)
    assert len(warnings) == 4
    for warning in warnings:
        assert_chinese(warning)


def test_a_stored_guess_of_the_encoding_names_the_pages_control():
    (notice,) = open_document({"a.txt": NOVEL.encode("cp932")}).notices
    message = recognized(json.loads(json.dumps(notice.message)))
    assert message == notice.message
    assert "--encoding" in localize(message, TERMINAL) and "“文本编码”" in localize(message, PAGE)
    assert_chinese(message)


def test_every_reason_has_a_chinese_label():
    assert not [reason for reason in Reason if localize(reason.label, TERMINAL).isascii()]


@pytest.mark.parametrize(
    ("place", "chinese"),
    [
        ("cue 3, line 11", "第 3 条字幕, 第 11 行"),
        ("line up.xhtml, paragraph 2", "line up.xhtml, 第 2 段"),
        ("event 2, page 1, command 7", "事件 2, 第 1 页, 第 7 条指令"),
        ("plugin {Menu}", "插件 {Menu}"),
    ],
)
def test_a_place_is_worded_and_its_names_stay(place, chinese):
    assert (worded(place), localize(worded(place), TERMINAL)) == (place, chinese)
