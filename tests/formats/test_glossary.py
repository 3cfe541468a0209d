import csv
import io
import json

import openpyxl
import pytest

from sakura.errors import FileError
from sakura.formats.glossary import GLOSSARY_SUFFIXES, parse_glossary, read_glossary, write_glossary
from sakura.types import Term
from sakura.utils.decoding import decode, read_text
from tests.formats.builders import pack, unpack

TERMS = [Term("ソラ", "索拉", "女性"), Term("聖剣", "圣剑/神剑")]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    packed = io.BytesIO()
    book.save(packed)
    return packed.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "ソラ\t索拉\t女性\n聖剣\t圣剑/神剑\n",
        "ソラ    索拉    女性\r聖剣    圣剑/神剑",
        "ソラ->索拉 #女性\r\n聖剣->圣剑/神剑\r\n",
        "ソラ => 索拉 ＃女性\n聖剣\t圣剑/神剑",
        "// a->b\n\\\\ c\td\n# 人名, 地名\nソラ → 索拉#女性\n\n  \n====\n聖剣->圣剑/神剑",
        "ソラ,索拉,女性\n聖剣,圣剑/神剑,",
        '"ソラ" , "索拉" , "女性"\n"聖剣", "圣剑/神剑"',
        "sep=;\nソラ;索拉;女性\n聖剣;圣剑/神剑",
        "ソラ，索拉，女性\n聖剣，圣剑/神剑",
        "ソラ　索拉　女性\n聖剣 圣剑/神剑",
        "术语表\n\n原文,译文,描述\n,,\nソラ,索拉,女性\n聖剣,圣剑/神剑,\n未訳,,",
        "第一卷术语,,\nソラ,索拉,女性\n聖剣,圣剑/神剑,",
        "Exported;2025-01-01\nNote;Target Text;SOURCE (ja)\n女性;索拉;ソラ\n;圣剑/神剑;聖剣",
        "No\t日本語\t中国語\t備考\n1\tソラ\t索拉\t女性\n2\t聖剣\t圣剑/神剑",
        "1. ソラ - 索拉 #女性\n2. 聖剣 - 圣剑/神剑",
        "- ソラ --> 索拉 #女性\n- 聖剣 --> 圣剑/神剑",
        "ソラ——索拉 #女性\n聖剣——圣剑/神剑",
        "人名,中译,备注\n\u200bソラ,索拉,女性\n聖剣,圣剑/神剑",
        "キャラ名,中国語名\nソラ,索拉,女性\n聖剣,圣剑/神剑",
        "原文,译文,角色\nソラ,索拉,女性\n聖剣,圣剑/神剑",
        "ja-JP,zh-Hans,\nソラ,索拉,女性\n聖剣,圣剑/神剑",
        "1,ソラ,索拉,女性\n2,聖剣,圣剑/神剑,",
        "| 原文 | 譯文 | 備註 |\n|---|---|---|\n| ソラ | 索拉 | 女性 |\n| 聖剣 | 圣剑/神剑 | |",
        '[{"src":"ソラ","dst":"索拉","info":"女性","regex":false},{"src":"聖剣","dst":"圣剑/神剑","info":null},{}]',
        '```json\n{"ソラ": ["索拉", "女性"], // 主角\n"聖剣": "圣剑/神剑",\n}\n```',
        '{"ソラ":["索拉","女性"],"聖剣":"圣剑/神剑"}',
        '[{"srt":"ソラ","dst":"索拉","info":"女性"},{"dst":"圣剑/神剑","srt":"聖剣","case_sensitive":false}]',
        '[{"日文名":"ソラ","中文名称":"索拉","备注":"女性"},{"日文名":"聖剣","中文名称":"圣剑/神剑"}]',
        "日文原名,中文译名,备注说明\nソラ,索拉,女性\n// 道具\n聖剣,圣剑/神剑",
        "序号,Japanese name,Chinese name (final),Translator's notes\n1,ソラ,索拉,女性\n2,聖剣,圣剑/神剑",
        '{"on":true,"data":[{"SRC":"ソラ","DST":"索拉","info":"女性"},{"src":"聖剣","dst":"圣剑/神剑"}]}',
    ],
)
@pytest.mark.parametrize("name", ["g.txt", "G.CSV"])
def test_every_way_of_writing_gives_the_same_terms(text, name):
    assert parse_glossary(text.encode(), name) == TERMS


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("上→下\t从上到下", Term("上→下", "从上到下")),
        ("A, B\t甲, 乙\t旧->新", Term("A, B", "甲, 乙", "旧->新")),
        ("ソラ,索拉,旧->新", Term("ソラ", "索拉", "旧->新")),
        ("ソラ->索拉 #女性,主角", Term("ソラ", "索拉", "女性,主角")),
        ('"勇者"様\t勇者大人', Term('"勇者"様', "勇者大人")),
        ('ソラ,索拉,"一\n// 二"', Term("ソラ", "索拉", "一 // 二")),
        ('"""ソラ"" ,君" ,索拉', Term('"ソラ" ,君', "索拉")),
        ("#タグ->#标签", Term("#タグ", "#标签")),
        ("日本語,日语", Term("日本語", "日语")),
    ],
)
def test_separators_inside_a_term(text, term):
    assert parse_glossary(text.encode(), "g.txt") == [term]


@pytest.mark.parametrize(
    "above", [[], [["src", "dst", "info"]], [["术语表"], [], ["原文", "译文", "描述"], []], [["Glossary"]]]
)
@pytest.mark.parametrize("margin", [[], [None]])
def test_workbooks(above, margin):
    rows = [margin + row for row in [*above, ["ソラ ", "索拉", "女性"], [], ["聖剣", "圣剑/神剑"], [7.0, 7]]]
    assert parse_glossary(workbook(rows, [["说明"]]), "g.XLSX") == [*TERMS, Term("7", "7")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_short_glossary_is_read_rightly_or_refused(encoding):
    data = "ソラ->索拉\nルカ->卢卡\n".encode(encoding)
    if encoding == "gbk":
        with pytest.raises(FileError, match="--glossary_encoding gbk"):
            parse_glossary(data, "g.txt")
    terms = parse_glossary(data, "g.txt", "gbk" if encoding == "gbk" else None)
    assert terms == [Term("ソラ", "索拉"), Term("ルカ", "卢卡")]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('[{"src":"ソラ","dst":"索拉"},{"src":"ル.+","dst":"卢","regex":true}]', "regular expressions (entry 2)"),
        ("ソラ->空\nソラ->索拉", "second translation (line 2)"),
        ("ソラ->索拉\nルカ", "first on line 2"),
        ("src,dst\nソラ,索拉\n,卢卡", "translations with no term (line 3)"),
    ],
)
def test_what_is_left_out_is_reported(text, warning, caplog):
    assert parse_glossary(text.encode(), "g.txt") == [Term("ソラ", "索拉")]
    assert warning in caplog.text


def test_a_formulas_error_is_reported(caplog):
    parse_glossary("ソラ,索拉\nルカ,#N/A".encode(), "g.csv")
    assert "error in place of a translation (line 2)" in caplog.text


def test_each_table_of_a_sheet_is_read_by_its_own_header():
    text = "原文,译名,性别\nソラ,索拉,女\n\n类型,原文,译名,备注\n地名,エル,艾尔,王都"
    terms = [Term("ソラ", "索拉", gender="女"), Term("エル", "艾尔", "王都", kind="地名")]
    assert parse_glossary(text.encode(), "g.csv") == terms
    assert parse_glossary("登场者,译名,性别\nソラ,索拉,女".encode(), "g.csv") == terms[:1]


def test_a_dash_inside_the_terms_of_a_table_is_no_separator():
    terms = parse_glossary("ソラ - 改,索拉 - 改\nルカ - 改,卢卡 - 改".encode(), "g.csv")
    assert terms == [Term("ソラ - 改", "索拉 - 改"), Term("ルカ - 改", "卢卡 - 改")]


def test_terms_without_a_target_can_be_kept():
    assert parse_glossary("ソラ,索拉\nルカ,\nソラ,".encode(), "g.csv", keep_empty=True) == [
        Term("ソラ", "索拉"),
        Term("ルカ", ""),
    ]


REFUSED = {
    "no translation beside": ("g.txt", "ソラ\nルカ".encode()),
    "quotation mark on line 2": ("g.csv", 'ソラ,索拉\nルカ,"卢卡\n猫,猫'.encode()),
    "not a glossary at entry 1": ("g.json", b'[{"a": 1}]'),
    "Put them in that order": ("g.csv", "索拉,ソラ\n圣剑,聖剣".encode()),
    "Japanese column and a Chinese one": ("g.csv", "东京,東京\n铃木,鈴木\n山田,山田".encode()),
    "add a header": ("g.csv", "dst,info\n索拉,女性".encode()),
    "names them src and dst": ("g.csv", "序号,中文名称,性别\n1,索拉,女".encode()),
    "not valid JSON": ("g.json", b"{"),
    "old Excel workbook or has a password": ("g.xlsx", b"\xd0\xcf\x11\xe0"),
    "not a readable Excel": ("g.xlsx", pack({"a": "b"})),
    "XML entities": ("g.xlsx", pack(unpack(workbook([["a", "b"]])) | {"xl/workbook.xml": "<!DOCTYPE a []><a/>"})),
    "more than 32 MB": ("g.xlsx", pack({"a": bytes(33 << 20)})),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_glossary_is_refused_with_the_cause(cause):
    name, data = REFUSED[cause]
    with pytest.raises(FileError, match=cause):
        parse_glossary(data, name)


AWKWARD = [Term("=1+1", "@甲", "-乙"), Term("'=a", '"b"', "c,d;e"), Term("//x", "007"), Term("a->b", "#N/A"), *TERMS]


@pytest.mark.parametrize("suffix", GLOSSARY_SUFFIXES)
@pytest.mark.parametrize("extra", [None, {"count": [3] * 6, "sample": ["=朝\nだ"] * 6}])
def test_an_export_reads_back(suffix, extra, tmp_path):
    path = tmp_path / f"用語 集{suffix}"
    path.write_bytes(write_glossary(AWKWARD, path.name, extra))
    further = (("count", "3"), ("sample", "=朝 だ")) if extra and suffix != ".txt" else ()
    assert read_glossary(path) == [term._replace(columns=further) for term in AWKWARD]


def test_text_stays_text_in_spreadsheets():
    sheet = openpyxl.load_workbook(io.BytesIO(write_glossary(AWKWARD, "g.xlsx"))).active
    assert {cell.data_type for row in sheet for cell in row if cell.value} == {"s"}
    rows = list(csv.reader(io.StringIO(write_glossary(AWKWARD, "g.csv").decode("utf-8-sig"))))
    assert rows[1] == ["'=1+1", "'@甲", "'-乙"]


def test_the_tools_text_form():
    assert write_glossary(TERMS, "g.txt").decode() == "ソラ\t索拉\t女性\n聖剣\t圣剑/神剑\n"


NAMES = [
    Term(first + second + "ス", one + two + "斯")
    for first, one in zip("アルミレノベト", "阿露米雷娜倍托", strict=True)
    for second, two in zip("リクラデイマ", "里克拉徳伊瑪", strict=True)
]


@pytest.mark.parametrize(
    ("terms", "encoding"),
    [(NAMES, "euc-jp"), (NAMES, "gbk"), ([Term("ソラ", "索拉"), Term("ルカ", "露卡"), Term("きみ", "你")], "euc-jp")],
)
def test_a_glossary_that_is_not_ambiguous_needs_no_flag(terms, encoding, caplog):
    assert parse_glossary(write_glossary(terms, "g.txt").decode().encode(encoding), "g.txt") == terms
    assert "set --glossary_encoding" in caplog.text


def test_a_file_with_no_flag_for_its_encoding_is_not_offered_one(tmp_path, caplog):
    path = tmp_path / "rules.txt"
    path.write_bytes("before 雨が降っている => 雪が降っている".encode("cp932"))
    read_text(path)
    assert "as cp932. If that is wrong, save it as UTF-8." in caplog.text
    with pytest.raises(FileError, match=r"Save it as UTF-8\.$"):
        decode(path.read_bytes(), path.name, "utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "主人公の妹,ソラ,索拉\n勇者の犬,ポチ,波奇",
        "heroine,ソラ,索拉\nsword,聖剣,圣剑\ntown,王都,王都城",
        "人名,山田,山田君\n人名,鈴木,铃木\n地名,東京,东京\n地名,長崎,长崎",
        "主人公,山田,山田\n友人,鈴木,铃木\n首都,東京,东京",
        "武器,聖剣,圣剑",
        "道具,手紙,信\n職業,勇者,勇士",
        "男,先輩,学长\n女,後輩,学妹",
        "伝説,魔剣,魔之剑\n集合,駅前,车站前",
        "主角的老师,佐藤,佐藤\n城镇,長崎,長崎\n书信,手紙,信",
    ],
)
def test_notes_in_the_first_column_are_noticed(text):
    with pytest.raises(FileError, match=r"notes in its first column.*add a header"):
        parse_glossary(text.encode(), "g.csv")
    assert len(parse_glossary(f"info,src,dst\n{text}".encode(), "g.csv")) == text.count("\n") + 1


@pytest.mark.parametrize(
    ("text", "warned"),
    [
        ("親父,老爸,父\n勇者,勇士,英雄", True),
        ("手紙,信,道具\n勇者,勇士,職業", False),
        ("info,src,dst\n道具,手紙,信", False),
        ("手紙,信\n勇者,勇士", False),
        ("ソラ,索拉,女性\n手紙,信,道具", False),
        ("山田,山田,主人公\n魔剣,魔之剑,武器\n手紙,信,道具", False),
    ],
)
def test_columns_whose_letters_do_not_tell_their_order_are_read_with_a_warning(text, warned, caplog):
    assert parse_glossary(text.encode(), "g.csv")
    assert ("has no header" in caplog.text) == warned


def test_a_list_that_has_lost_its_japanese_column_is_refused():
    with pytest.raises(FileError, match="does not start with a Japanese column"):
        parse_glossary("爱丽丝,主角\n索拉,妹妹\n魔王城,地名".encode(), "g.csv")


def test_a_term_that_stays_in_kana_is_no_sign_of_the_wrong_order():
    assert parse_glossary("ソラ,ソラ,不翻译".encode(), "g.csv") == [Term("ソラ", "ソラ", "不翻译")]


@pytest.mark.parametrize(
    "text",
    [
        "山田,山田,主人公\n鈴木,铃木,友人\n東京,东京,首都",
        "聖剣,聖劍,武器\n学校,學校,地名\n手紙,書簡,名詞",
        "ソラ,索拉,索拉\nミナ,米娜,米娜",
        "邪魔,碍事,碍事的意思",
        "先輩,學長,称呼",
        "山田,山田,やまだ\n鈴木,铃木,すずき\n手紙,信,てがみ",
    ],
)
def test_kanji_in_the_right_order_are_read(text):
    assert parse_glossary(text.encode(), "g.csv") == [Term(*line.split(",")) for line in text.split("\n")]


@pytest.mark.parametrize("term", [Term("矢印", "→", "記号"), Term('{"朝', "早")])
def test_a_line_that_looks_like_another_form_reads_back(term):
    assert parse_glossary(write_glossary([term], "g.txt"), "g.txt") == [term]


def test_a_term_holds_no_control_characters():
    text = 'ソラ,"索\t拉",女性_x000D_\nルカ,\x01'
    assert parse_glossary(text.encode(), "g.csv") == [Term("ソラ", "索 拉", "女性")]


def test_columns_in_the_opposite_order_are_noticed():
    with pytest.raises(FileError, match="add a header"):
        parse_glossary("女性,索拉,ソラ\n武器,圣剑,聖剣\n地名,王都阿尔姆,王都アルム".encode(), "g.csv")


def sheet_as(suffix, rows):
    if suffix == ".xlsx":
        return workbook(rows)
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",").writerows(rows)
    return text.getvalue().encode()


RICH_SHEET = [
    ["原文", "译文", "类型", "性别", "备注", "初登场", "出处"],
    ["アリス", "爱丽丝", "人名", "女", "主角\n第二卷改姓", "1", ""],
    ["ルカ", "露卡", "人名", "女", "第一卷", "", "正传"],
    ["// 道具", "", "", "", "", "", ""],
    ["ルカ", "露卡", "人名", "", "第三卷以后是男性", "", "外传"],
    ["***", "***", "", "", "", "", ""],
    ["//の剣", "双斜之剑", "道具", "", "甲\n乙", "", ""],
    ["# 1号機", "一号机", "", "", "", "", ""],
]
RICH = [
    Term("アリス", "爱丽丝", "主角 第二卷改姓", "女", "人名", (("初登场", "1"),)),
    Term("ルカ", "露卡", "第一卷；第三卷以后是男性", "女", "人名", (("出处", "正传；外传"),)),
    Term("***", "***"),
    Term("//の剣", "双斜之剑", "甲 乙", "", "道具"),
    Term("# 1号機", "一号机"),
]
SHEETS = [".csv", ".tsv", ".xlsx"]


@pytest.mark.parametrize("suffix", SHEETS)
def test_every_column_and_every_note_is_kept(suffix, caplog):
    assert parse_glossary(sheet_as(suffix, RICH_SHEET), "g" + suffix, keep_empty=True) == RICH
    assert not caplog.text


@pytest.mark.parametrize("suffix", [*SHEETS, ".json"])
def test_every_column_survives_an_export(suffix):
    assert parse_glossary(write_glossary(RICH, "g" + suffix), "g" + suffix) == RICH


def test_the_text_form_has_the_gender_and_the_kind_in_the_note_and_the_rest_in_a_comment():
    data = write_glossary(RICH, "g.txt")
    assert data.decode().startswith("// 初登场: 1\nアリス\t爱丽丝\t女性，人名，主角 第二卷改姓\n")
    assert [term.prompted for term in parse_glossary(data, "g.txt")] == [term.prompted for term in RICH]


def test_json_keeps_further_keys_and_switches():
    data = '[{"src":"ソラ","dst":"索拉","info":"","type":"人名","case_sensitive":true,"tags":["a"]}]'.encode()
    assert json.loads(write_glossary(parse_glossary(data, "g.json"), "g.json")) == [
        {"src": "ソラ", "dst": "索拉", "info": "", "kind": "人名", "case_sensitive": True, "tags": '["a"]'}
    ]


@pytest.mark.parametrize("suffix", SHEETS)
@pytest.mark.parametrize(
    ("header", "gap"),
    [
        (["原文", "译文", "", "日文", "中文"], [""]),
        (["原文", "译文", "原文", "译文"], []),
        (["人名原文", "人名译文", "地名原文", "地名译文"], []),
        ([], [""]),
    ],
)
def test_tables_side_by_side(suffix, header, gap):
    rows = [header, ["ソラ", "索拉", *gap, "エルの森", "艾尔之森"], ["ルカ", "卢卡"]]
    terms = [Term("ソラ", "索拉"), Term("ルカ", "卢卡"), Term("エルの森", "艾尔之森")]
    assert parse_glossary(sheet_as(suffix, rows), "g" + suffix) == terms


@pytest.mark.parametrize(
    ("text", "term", "warned"),
    [
        ("ソラ,索拉,女,主角", Term("ソラ", "索拉", "主角", "女"), False),
        ("ソラ,索拉,主角,F", Term("ソラ", "索拉", "主角", "F"), False),
        ("ソラ,索拉,主角,ルカ,卢卡", Term("ソラ", "索拉", "主角", columns=(("4", "ルカ"), ("5", "卢卡"))), True),
    ],
)
def test_further_columns_with_no_header(text, term, warned, caplog):
    assert parse_glossary(text.encode(), "g.csv") == [term]
    assert ("They are kept, but not used" in caplog.text) == warned


def test_big5_is_read_and_named():
    warnings = []
    data = "原文,譯文,備註\n山田,山田,老師\n勇者,勇者,稱號\n".encode("cp950")
    terms = parse_glossary(data, "g.csv", warn=warnings.append)
    assert terms == [Term("山田", "山田", "老師"), Term("勇者", "勇者", "稱號")]
    assert warnings == ["Reading g.csv as big5hkscs. If that is wrong, set --glossary_encoding."]


def test_a_term_with_no_gender_or_kind_is_prompted_and_served_with_its_three_fields():
    assert json.dumps(TERMS[0].prompted) == json.dumps(["ソラ", "索拉", "女性"])
    assert TERMS[1].json() == {"source": "聖剣", "target": "圣剑/神剑", "note": ""}
