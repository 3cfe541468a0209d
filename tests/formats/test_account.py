"""Each piece of Japanese in a file is translated, dropped by a named rule, or kept for a named reason."""

import json
import re
from itertools import cycle

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sakura.errors import FileError
from sakura.formats import open_document
from sakura.formats.account import Omission, Reason, tally
from sakura.formats.registry import FORMATS
from sakura.utils import japanese
from tests.formats.builders import CHAPTER, CONTAINER, NCX, epub, opened, page, unpack
from tests.fuzz.texts import fuzz
from tests.games.samples import KIRIKIRI, RENPY, TYRANO, Game, rpg_maker
from tests.games.test_extractors import PO, workbook

# Each ○ becomes a kanji, and each ● a kana, that the file has nowhere else.
KANJI = [bytes([row, cell]).decode("euc_jp") for row in range(0xD0, 0xD8) for cell in range(0xA1, 0xFF)]
KANA = "がぎぐげござじずぜぞばびぶべぼぱぴぷぺぽガギグゲゴザジズゼゾバビブベボパピプペポ"


def pieces(listing):
    """They stand apart by two spaces or a line break. Within one, ⏎ is a line break."""
    return [piece.replace("⏎", "\n") for piece in re.split(r"\n\s*|  +", listing.strip())]


RUBY = [" ", *pieces("○  ○だ  Latin  ○《●》  ｜○《○》  ○（●）  ○(●)  A《●》  ｜A《●》  《○》  （●）  这是你们的○")]
RUBY += pieces("○【●】  ○〈●〉  ○う（●う）  （这是你们的○）")
TEXT = RUBY + pieces("""
    ⏎  《《○》》  ［＃○］  ［＃「○」に傍点］  ［＃○（a.png）入る］  ［＃傍点］○［＃傍点終わり］  ［＃（●）］
    ※［＃「○」、1-88-81］  ※［＃○］  ※［＃○］《●》  ※［＃○、1-1-52］  ［＃「※［＃○］」は○］  ［＃  ］  《  》
    [[rb:○ > ●]]  [chapter:○]  [[jumpuri:○ > http://a/○]]  [[emphasismark:○>﹅]]  [b:○]  [newpage]  {○|●}
    {○|●|●}  ［＃割り注］○［＃割り注終わり］  <ruby>○<rt><b>●</b></ruby>
    ⏎【テキスト中に現れる記号について】⏎《》：○⏎----------⏎  ⏎底本：○⏎このファイルは、インターネットの図書館○⏎
""")
MARKDOWN = pieces("""
    ⏎  ⏎⏎  ⏎# ○  ⏎> - ○  ⏎```○⏎○⏎```⏎  ⏎<!-- ○⏎○ -->○⏎  ⏎$$⏎○⏎$$⏎  ⏎[○]: ○⏎  ⏎<pre>○</pre>○⏎  ⏎# ○ {#○}⏎
    `○`  **○**  [○](○)  ![○](○)  [○][○]  [^○]  ⏎[^○]: ○  [[○]]  <!--○-->  <b title="○">○</b>
    <ruby>○<rt>●</rt></ruby>  [[rb:○ > ●]]  ⏎| ○ | `○` |⏎|-|-|⏎|  |  `  [  ]  <rt>  ![○](gaiji.png)  #○__●__#
""")
MARKDOWN += [*RUBY, "\n    ○\n"]
CUES = RUBY + pieces(r"""
    ⏎  ⏎⏎  <i>○</i>  <font face="○">  </font>  <v ○>  {\fn○}  <b> </b>  <00:01.500>  /  ⏎这是你们的⏎<b a="○">⏎○だ
    <ruby>○<rt>●</rt></ruby>  <ruby>A<rt>●</rt></ruby>  ⏎⏎NOTE ○⏎  ⏎⏎○⏎00:00:03.000 --> 00:00:04.000 ○⏎
    <rt><i>●</i></rt>  <i>○</i>⏎<i>○</i>  <font face="○">○</font>(●)  [外:0123456789]
""")
EVENT = "\nDialogue: 0,0:00:01.00,0:00:02.00,{},○,0,0,0,○,"
ASS = pieces(r"""
    \N  \h  {○}  {\fn○}  {\k9}  {\fscx50}  {\fscx100}  {\fscx50\fscy50}●{\fscx100\fscy100}  {\fn○} {\fn○}
    {\p1}○{\p0}  {\pos(1,2)}  ⏎Comment: 0,0,0,A,,0,0,0,,○⏎  ⏎Style: ○,○,20⏎  ⏎; ○⏎  ⏎Title: ○⏎
    {\k9}○|●{\k9}#|●  {\fs9}○{\fs9}  [外:0123456789]
""")
ASS += [*RUBY, EVENT.format("○"), EVENT.format("Rubi") + "●", EVENT.format("CN")]
LRC = RUBY + pieces("⏎  ⏎[00:01.00]  ⏎[00:02.00]  <00:01.50>  ⏎[ti:○]  /")
XHTML = RUBY + pieces("""
    </p><p>  <br/>  <b>○</b>  <ruby>○<rt>●</rt></ruby>  <ruby>A<rp>○</rp><rt><b>●</b></rt></ruby>  <!--○-->  <?a ○?>
    <img src="○" alt="○の絵"/>  <img class="gaiji" alt="○"/>  <a href="○" title="○">○</a>  <code>○<b>○</b></code>
    <b translate="no">○</b>  </p><div translate="no"><p>○</p></div><p>  <svg><text>○</text></svg>  <style>○</style>
    <a epub:type="noteref">○</a>  <span>［＃○］</span>  <small>（●）</small>  <span class="rt">●</span>  <rt>●</rt>
    <span lang="zh">你好○</span>  <pre>○⏎这是你们的○⏎○</pre>  <h1>○<br/>○</h1>  <![CDATA[○]]>
    <sup><ruby>A<rt>●</rt></ruby></sup>  <b><div>○</div>○</b>  <rt><div>○</div></rt>  <br>  <b>  </div>  <○>
    ※<span>［＃○、1-88-81］</span>  <wbr/>  <wbr title="○"/>  <b><i title="○"> </i></b>
""")
FILES = {
    "a.txt": ("{}", TEXT),
    "a.md": ("---\ntitle: ○\n---\n{}", MARKDOWN),
    "a.srt": ("○\n1\n00:00:01,000 --> 00:00:02,000\n{}", CUES),
    "a.vtt": ("WEBVTT ○\n\n00:01.000 --> 00:02.000\n{}", CUES),
    "a.ass": ("[Events]" + EVENT.format("A") + "{}", ASS),
    "a.lrc": ("[00:01.00]{}", LRC),
    "a.epub": ("<p>{}</p>", XHTML),
}


def filled(template):
    """The text, and the letters that stand in for its slots."""
    kanji, kana = iter(KANJI), iter(KANA)
    letters = []

    def letter(slot):
        letters.append(next(kanji if slot[0] == "○" else kana))
        return letters[-1]

    return re.sub("[○●]", letter, template), letters


def readable(name, data):
    return "".join(member.decode() for member in unpack(data).values()) if name.endswith(".epub") else data.decode()


def check(name, data, letters):
    try:
        document = open_document({name: data}, "utf-8", quiet=True)
    except FileError:
        return
    sent = "".join(segment.text for segment in document.segments)
    dropped, kept = (
        "".join(text for reason, _, text in document.omissions if reason.action == action)
        for action in ("dropped", "kept")
    )
    written = readable(name, document.render(["訳"] * len(document.segments))[name])
    for letter in letters:
        # A letter that is still in the file is said to be kept, and one that is gone was translated or dropped.
        assert letter in (kept if letter in written else sent + dropped), letter
    assert all(omission.place for omission in document.omissions)


@pytest.mark.parametrize("name", FILES)
@fuzz
@given(data=st.data())
def test_every_letter_is_accounted_for(name, data):
    frame, choices = FILES[name]
    text, letters = filled(frame.format("".join(data.draw(st.lists(st.sampled_from(choices), max_size=12)))))
    check(name, epub(text) if name.endswith(".epub") else text.encode(), letters)


@pytest.mark.parametrize("name", FILES)
def test_every_piece_by_itself_and_within_a_sentence(name):
    frame, choices = FILES[name]
    for piece in choices:
        for around in ("{}", "○は{}○だ"):
            text, letters = filled(frame.format(around.format(piece)))
            check(name, epub(text) if name.endswith(".epub") else text.encode(), letters)


PROJECT = {
    "data": [["朝だ", "", "早上了"], ["夜だ"], ["顔", ""]],
    "tags": [None, None, ["red"]],
    "context": [["地図/1"]],
}
TABLES = {
    "mtool.json": '{"朝だ": "", "夜だ": "夜だ", "猫": "猫咪", "絵.png": "",'
    ' "\\\\C[色]剣《つるぎ》": "", "id": "はい", "数": 1} // 注',
    "script.json": '[{"name": "ルカ", "message": "朝だ", "voice": "声", "鍵": {"a": ["奥"]}},'
    ' {"names": ["空"], "message": "这是"}]',
    "paratranz.json": '[{"key": "鍵", "original": "朝だ", "translation": "", "context": "文脈"},'
    ' {"key": "a", "original": "猫", "translation": "猫咪"}]',
    "_AutoGeneratedTranslations.txt": '// 注\n朝だ=\n夜だ=夜だ//見た\n猫=猫咪\nr:"^剣(.+)$"=剣$1\n壊れた行\n',
    "a.trans": json.dumps({"project": {"gameTitle": "題", "files": {"地図": PROJECT}}}, ensure_ascii=False),
    "a.po": PO,
    "a.xlsx": "Original Text,Initial,備考\n朝だ,,注\n猫,猫咪,",
    "a.rpy": 'translate chinese strings:\n    # 注\n    old "朝だ"\n    new ""\n    old "猫"\n    new "猫咪"\n',
}
GAMES = {"mv": rpg_maker(), "tyrano": TYRANO, "kirikiri": KIRIKIRI, "renpy": RENPY}
WORD = re.compile(f"[{japanese.KANA}{japanese.HAN}]+")


def marked(text, chosen, letters):
    """With a kanji that nothing else has after the chosen words. `chosen` and `letters` are iterators."""
    return WORD.sub(lambda word: word[0] + (next(letters) if next(chosen) else ""), text)


def game_documents(name, chosen):
    """Each document, with the text of its file."""
    letters = iter(KANJI)
    if name in TABLES:
        text = marked(TABLES[name], chosen, letters)
        data = workbook(*(row.split(",") for row in text.split("\n"))) if name.endswith(".xlsx") else text
        return [(opened(name, data), text)]
    texts = {path: data.decode("cp932") if isinstance(data, bytes) else data for path, data in GAMES[name].items()}
    texts = {path: marked(text, chosen, letters) for path, text in texts.items()}
    return [(document, texts[document.name]) for document in Game(texts).documents]


@pytest.mark.parametrize("name", [*TABLES, *GAMES])
@settings(fuzz, max_examples=10)
@given(st.lists(st.booleans(), min_size=1, max_size=9))
@example([True])
@example([False])
def test_every_letter_of_a_game_is_accounted_for(name, chosen):
    for document, text in game_documents(name, cycle(chosen)):
        known = "".join(item.text for item in (*document.segments, *document.omissions))
        assert [word for word in WORD.findall(text) if not set(word) <= set(known)] == [], document.name


def test_no_format_is_left_out():
    documents = [document for name in (*TABLES, *GAMES) for document, _ in game_documents(name, cycle([False]))]
    documents += [opened(name, epub() if name == "a.epub" else FILES[name][0].format("朝")) for name in FILES]
    assert set(map(type, documents)) == set(FORMATS)


def test_every_file_of_a_book_is_accounted_for():
    template = {
        "metadata": '<dc:publisher>○</dc:publisher><meta name="a" content="○"/><dc:description>○</dc:description>',
        CHAPTER: page("<p>○</p>", "○").replace("</head>", "<style>/*○*/</style>○</head>") + "<!--○-->",
        "META-INF/container.xml": CONTAINER + "<!--○-->",
        "OPS/toc.ncx": NCX.replace("<navMap>", "<docAuthor><text>○</text></docAuthor><navMap>"),
        "OPS/style.css": "p::before { content: '○' }",
        "OPS/cat.svg": "<svg><text>○</text></svg>",
        "OPS/unlisted.xhtml": page("○"),
    }
    text, letters = filled(json.dumps(template, ensure_ascii=False))
    members = json.loads(text)
    check("a.epub", epub(metadata=members.pop("metadata"), members=members), letters)


@pytest.mark.parametrize(
    ("name", "content", "omissions"),
    [
        (
            "a.txt",
            "真昼《まひる》だ［＃「だ」に傍点］\n［＃改ページ］\n这是中文。\n｜ABC《えびし》",
            [
                ("ruby", "line 1", "真昼《まひる》"),
                ("word_note", "line 1", "［＃「だ」に傍点］"),
                ("layout_note", "line 2", "［＃改ページ］"),
                ("chinese", "line 3", "这是中文。"),
                ("other_ruby", "line 4", "ABC《えびし》"),
            ],
        ),
        (
            "a.md",
            "```\n朝\n```\n`昼`と![夜](a.png)だ",
            [("code", "line 2", "朝"), ("code", "line 4", "`昼`"), ("picture", "line 4", "![夜](a.png)")],
        ),
        (
            "a.vtt",
            "WEBVTT\n\nNOTE 注\n\n00:01.000 --> 00:02.000\n梨花(りか)だ",
            [("comment", "line 3", "NOTE 注"), ("guessed_ruby", "cue 1, line 6", "梨花(りか)")],
        ),
    ],
)
def test_an_omission_has_its_reason_and_place(name, content, omissions):
    assert opened(name, content).omissions == omissions


def test_a_tally_counts_all_and_shows_the_first_few():
    omissions = [Omission(Reason.CODE, "line 1", "朝\n" * 99)]
    omissions += [Omission(Reason.RUBY, f"line {number}", "あ") for number in range(300)]
    ruby, code = tally(omissions)
    assert (ruby["action"], ruby["reason"], ruby["count"], len(ruby["places"])) == ("dropped", "ruby", 300, 200)
    assert (code["action"], code["places"]) == ("kept", [{"place": "line 1", "text": " ".join("朝" * 40) + "…"}])
