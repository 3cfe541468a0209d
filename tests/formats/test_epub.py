import hashlib
import io
import re
import shutil
import subprocess
import uuid
import zipfile

import pytest

from sakura.errors import FileError
from tests.formats.builders import CHAPTER, CSS, PICTURE, epub, opened, pack, page, unpack
from tests.support.programs import missing

WORDS = {"猫の本": "猫之书", "序章": "序幕"}


def translate(book, words, **options):
    document = opened("a.epub", book)
    translations = [(WORDS | words).get(segment.text) for segment in document.segments]
    return {name: data.decode() for name, data in unpack(document.render(translations, **options)["a.epub"]).items()}


def body(files):
    return re.search("<body>(.*)</body>", files[CHAPTER], re.DOTALL)[1]


def paragraphs(book):
    return [segment.text for segment in opened("a.epub", book).segments if segment.kind == "text"]


@pytest.mark.parametrize(
    ("source", "words", "written"),
    [
        ("<p><ruby>猫<rp>(</rp><rt>ねこ</rt><rp>)</rp></ruby>が来た。</p>", {"猫が来た。": "喵"}, "<p>喵</p>"),
        ('<p>　<b class="x"><i>朝だ</i></b></p>', {"朝だ": "早"}, '<p>　<b class="x"><i>早</i></b></p>'),
        (
            '<p><a href="#n" id="r"><b>猫</b></a>と<img src="cat.svg" alt="絵"/>だ</p>',
            {"<1>猫</1>と<2/>だ": "<2/>和<1>喵</1>"},
            '<p><img src="cat.svg" alt="絵"/>和<a href="#n" id="r"><b>喵</b></a></p>',
        ),
        (
            "<div>朝<br/>昼<p>夕</p>夜</div>",
            {"朝": "1", "昼": "2", "夕": "3", "夜": "4"},
            "<div>1<br/>2<p>3</p>4</div>",
        ),
        (
            "<table><tr><td>朝</td><td>1</td></tr></table>",
            {"朝": "早"},
            "<table><tr><td>早</td><td>1</td></tr></table>",
        ),
        ("<p><em>絶</em><em>対</em>だ</p>", {"<1>絶対</1>だ": "<1>绝对</1>啊"}, "<p><em>绝对</em>啊</p>"),
        (
            '<p><span id="a">朝だ。</span><span id="b">第<span class="tcy">12</span>話。</span></p>',
            {"朝だ。第12話。": "早"},
            '<p><span id="a"></span><span id="b"></span>早</p>',
        ),
        ('<p><ruby id="r">猫<rt>ね</rt></ruby>だ</p>', {"猫だ": "喵"}, '<p><span id="r"></span>喵</p>'),
        ("<p>朝\n   だ&nbsp;A&B</p>", {"朝だ\xa0A&B": "早"}, "<p>早</p>"),
        ("<p>朝<span>［＃注］</span></p>", {"朝": "早"}, "<p>早<span>［＃注］</span></p>"),
        ("<p>&lt;1&gt;は<b>朝</b></p>", {"<1>は<2>朝</2>": "<1>是<2>早</2>"}, "<p>&lt;1&gt;是<b>早</b></p>"),
        (
            '<p translate="no">朝</p><pre><code>夜</code></pre>',
            {},
            '<p translate="no">朝</p><pre><code>夜</code></pre>',
        ),
    ],
)
def test_text_is_translated_and_markup_survives(source, words, written):
    assert paragraphs(epub(source)) == list(words)
    assert body(translate(epub(source), words)) == written


@pytest.mark.parametrize(
    ("edit", "written"),
    [
        ("<script>&\x01\n好", '&lt;script&gt;&amp;<br/>好<a id="a"></a><a id="b"></a>'),
        ("</1>甲<1>乙<2>丙<1>丁<9>", '甲<a id="a">乙</a><a id="b">丙丁&lt;9&gt;</a>'),
    ],
)
def test_an_edit_that_garbles_the_codes_loses_nothing(edit, written):
    book = epub('<p><a id="a">朝</a>と<a id="b">夜</a></p>')
    assert body(translate(book, {"<1>朝</1>と<2>夜</2>": edit})) == f"<p>{written}</p>"


def test_a_page_without_text_and_pictures_are_copied():
    empty = page("<p><br /></p>", title="1")
    files = translate(epub(members={CHAPTER: empty}), {})
    assert (files[CHAPTER], files["OPS/cat.svg"]) == (empty, PICTURE.decode())


@pytest.mark.parametrize(
    ("heading", "seen", "translation", "written"),
    [
        ("序章", "序章", "序幕", "序幕"),
        ("<b>序</b>章", "<1>序</1>章", "<1>序</1>幕", "<b>序</b>幕"),
        ("1 序章", "序章", "序幕", "1 序幕"),
    ],
)
def test_a_heading_is_the_same_everywhere(heading, seen, translation, written):
    book = epub(f'<h1>{heading}</h1><ul><li>朝</li></ul><p><a href="#x">序章</a></p>')
    assert [(segment.text, segment.kind) for segment in opened("a.epub", book).segments] == [
        ("猫の本", "title"),
        (seen, "heading"),
        ("朝", "text"),
    ]
    files = translate(book, {seen: translation, "朝": "早"})
    assert body(files) == f'<h1>{written}</h1><ul><li>早</li></ul><p><a href="#x">序幕</a></p>'
    assert "<title>序幕</title>" in files[CHAPTER]
    assert ">序幕</a>" in files["OPS/nav.xhtml"]
    assert re.findall("<text>(.*?)<", files["OPS/toc.ncx"]) == ["猫之书", "序幕"]
    assert "<dc:title>猫之书</dc:title><dc:creator>山田花子<" in files["OPS/book.opf"]


@pytest.mark.parametrize(("traditional", "language", "title"), [(False, "zh-CN", "猫之书"), (True, "zh-TW", "貓之書")])
def test_language_writing_mode_and_page_direction_agree(traditional, language, title):
    files = translate(epub('<p style="writing-mode: vertical-rl">朝</p>'), {"朝": "早"}, traditional=traditional)
    assert not re.search(r'vertical|tb-rl|rtl|"ja"|>ja<|"@', "".join(files.values()))
    for expected in (f">{language}<", title, '"horizontal-lr"', 'direction="ltr"', "page-spread-right"):
        assert expected in files["OPS/book.opf"]
    assert f'xml:lang="{language}" lang="{language}" class="hltr"' in files[CHAPTER]


def test_a_fixed_layout_keeps_its_direction():
    files = translate(epub(metadata='<meta property="rendition:layout">pre-paginated</meta>'), {})
    assert files["OPS/style.css"] == CSS
    assert 'direction="rtl"' in files["OPS/book.opf"]


def test_bilingual_keeps_the_source_with_its_readings_and_ids():
    book = epub('<p id="p" class="c"><ruby>猫<rt>ねこ</rt></ruby>と<b id="b">犬</b></p><ul><li>朝</li></ul>')
    files = translate(book, {"猫と<1>犬</1>": "猫和<1>狗</1>", "朝": "早"}, bilingual=True)
    assert body(files) == (
        '<p id="p" class="c" xml:lang="ja"><ruby>猫<rt>ねこ</rt></ruby>と<b id="b">犬</b></p>'
        '<p class="c">猫和<b>狗</b></p><ul><li><span xml:lang="ja">朝</span><br/>早</li></ul>'
    )
    assert "<text>序章 / 序幕</text>" in files["OPS/toc.ncx"]


@pytest.mark.parametrize(
    ("following", "words", "written"),
    [
        ("夜", {"夜": "晚"}, '<span xml:lang="ja">夜</span><br/>晚'),
        ("<b>夜</b>", {"夜": "晚"}, '<span xml:lang="ja"><b>夜</b></span><br/><b>晚</b>'),
        ("Fin", {}, "Fin"),
    ],
)
def test_bilingual_puts_a_paragraph_before_the_bare_text_that_follows_it(following, words, written):
    files = translate(epub(f"<div><p>朝</p>{following}</div>"), {"朝": "早"} | words, bilingual=True)
    assert body(files) == f'<div><p xml:lang="ja">朝</p><p>早</p>{written}</div>'


def test_a_lax_book_is_read_and_written_soundly():
    files = unpack(epub())
    del files["mimetype"]
    chapter = files.pop(CHAPTER).decode().replace("utf-8", "Shift_JIS").replace("猫が", "①猫が")
    book = pack({"ops\\一.XHTML": chapter.encode("cp932"), **files})
    assert paragraphs(book) == ["①猫が来た。"]
    written = opened("a.epub", book).render(["书", "序", "喵"])["a.epub"]
    assert written[30:58] == b"mimetypeapplication/epub+zip"
    assert "<p>喵</p>" in unpack(written)["ops/一.XHTML"].decode()


AES = "http://www.w3.org/2001/04/xmlenc#aes128-cbc"


def encryption(algorithm, member=CHAPTER):
    entry = f'<EncryptionMethod Algorithm="{algorithm}"/><CipherData><CipherReference URI="{member}"/></CipherData>'
    listing = (
        f'<encryption><EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#">{entry}</EncryptedData></encryption>'
    )
    return {"META-INF/encryption.xml": listing}


def edited(member, old, new, book=None):
    files = unpack(book or epub())
    assert old.encode() in files[member]
    return pack(files | {member: files[member].replace(old.encode(), new.encode())})


def identifiers(package):
    return re.findall("<dc:identifier[^>]*>(.*?)<", package)


def test_a_translation_has_an_identifier_of_its_own():
    book = epub(metadata='<dc:identifier id="i">urn:isbn:1</dc:identifier><meta refines="#i" property="a">b</meta>')
    files = translate(book, {})
    [own] = identifiers(files["OPS/book.opf"])
    assert own == uuid.UUID(own).urn
    assert f'name="dtb:uid" content="{own}"' in files["OPS/toc.ncx"]
    assert "refines" not in files["OPS/book.opf"]
    assert identifiers(translate(book, {"猫の本": "喵之书"})["OPS/book.opf"]) == [own]
    others = translate(book, {}, bilingual=True), translate(edited("OPS/book.opf", "example:1", "example:2"), {})
    assert all(identifiers(other["OPS/book.opf"]) != [own] for other in others)


@pytest.mark.parametrize(
    ("algorithm", "size", "key"),
    [
        ("http://www.idpf.org/2008/embedding", 1040, lambda identifier: hashlib.sha1(identifier.encode()).digest()),
        ("http://ns.adobe.com/pdf/enc#RC", 1024, lambda identifier: uuid.UUID(identifier).bytes),
    ],
)
def test_a_scrambled_font_opens_with_the_new_identifier(algorithm, size, key):
    def scramble(data, identifier):
        mask = (key(identifier) * size)[:size].ljust(len(data), b"\0")
        return bytes(byte ^ bit for byte, bit in zip(data, mask, strict=True))

    font, old = bytes(range(256)) * 5, uuid.UUID(int=7 << 100).urn
    book = epub(members=encryption(algorithm, "OPS/a%20b.otf") | {"OPS/a b.otf": scramble(font, old)})
    document = opened("a.epub", edited("OPS/book.opf", "urn:example:1", old, book))
    files = unpack(document.render(["书", "序", "喵"])["a.epub"])
    [new] = identifiers(files["OPS/book.opf"].decode())
    assert (new != old, scramble(files["OPS/a b.otf"], new)) == (True, font)


@pytest.mark.parametrize(
    ("source", "seen", "written"),
    [
        ('　<img class="gaiji" src="g.png" alt="葛"/>城さん', "葛城さん", "　译"),
        ('<img src="g.png" alt="髙" id="g"/>橋さん', "髙橋さん", '<span id="g"></span>译'),
        ('<ruby><img src="g.png" alt="辻"/><rt>つじ</rt></ruby>だ', "辻だ", "译"),
        ('<b><img src="gaiji/1.png" alt="※(「目＋匡」、第3水準1-88-81)"/></b>だ', "<1>眶</1>だ", "译<b></b>"),
        ('<img class="gaiji" src="g.png" alt=""/>橋さん', "<1/>橋さん", '译<img class="gaiji" src="g.png" alt=""/>'),
        ('<img src="cat.svg" alt="猫"/>うちの子', "うちの子", '<img src="cat.svg" alt="猫"/>译'),
        ('今日は<span class="half">　</span>晴れ', "今日は　晴れ", "译"),
        ("真昼（まひる）と剣《つるぎ》と夜<small>（よる）</small>", "真昼と剣と夜", "译"),
        ('<span>真昼<span class="rt">まひる</span></span>だ', "真昼だ", "译"),
    ],
)
def test_the_model_sees_a_plain_sentence(source, seen, written):
    book = epub(f"<p>{source}</p>")
    assert paragraphs(book) == [seen]
    assert body(translate(book, {seen: "译"})) == f"<p>{written}</p>"


@pytest.mark.parametrize(
    ("source", "css"),
    [
        ('<div style="white-space:pre-wrap">{}</div>', ""),
        (
            '<div class="a poem"><p>{}</p></div>',
            "/* p {} */ @media all { h1, body > div.poem { white-space: pre-line } }",
        ),
        ('<p><span id="x">{}</span></p>', "#x{white-space:break-spaces}"),
    ],
)
def test_line_breaks_that_a_style_shows_are_kept(source, css):
    book = epub(source.format("朝だ\n夜だ") + '<p class="a">昼\nだ</p>', members={"OPS/style.css": css})
    assert paragraphs(book) == ["朝だ\n夜だ", "昼だ"]
    assert "早\n晚" in body(translate(book, {"朝だ\n夜だ": "早\n晚"}))


SOUND = page("<p>朝だ</p><p>夜だ</p>")
LAX = {
    "an odd media type": edited("OPS/book.opf", 'html" media-type="application/xhtml+xml', 'html" media-type="x/y'),
    "an odd name too": pack(
        unpack(edited("OPS/book.opf", '%E4%B8%80.xhtml" media-type="application/xhtml+xml', 'c1#a" media-type="x/y'))
        | {"OPS/c1": SOUND}
    ),
    "a folder around it": pack({f"本/{name}": data for name, data in unpack(epub()).items()}),
    "a stale list of encrypted files": epub(members=encryption(AES, "OPS/gone.css")),
    "a line break before it": b"\r\n" + epub(),
    "a stale declaration": edited(CHAPTER, "utf-8", "Shift_JIS"),
}
FAULTY = {
    "no container": epub(members={"META-INF/container.xml": None}),
    "an empty container": epub(members={"META-INF/container.xml": ""}),
    "a contents with no tag": epub(members={"OPS/toc.ncx": "404: Not Found"}),
    "a faulty package": edited("OPS/book.opf", "</dc:creator>", '</dc:creator><meta opf:a=b name="<"></meta>'),
    "a faulty contents": edited("OPS/toc.ncx", "</navLabel>", "</navlabel></b>"),
    "another encoding": epub(
        members={CHAPTER: page("<p>朝だ</p><p>夜だ</p>" + "<!--今日は晴れです-->").encode("cp932")}
    ),
}


@pytest.mark.parametrize("fault", [*LAX, *FAULTY])
def test_a_book_that_reading_apps_open_is_translated(fault):
    document = opened("a.epub", (LAX | FAULTY)[fault])
    assert [notice.code for notice in document.notices] == ["repaired_pages"] * (fault in FAULTY)
    assert {segment.kind for segment in document.segments} == {"title", "heading", "text"}
    written = document.render(["訳"] * len(document.segments))["a.epub"]
    again = opened("a.epub", written)
    assert ({segment.text for segment in again.segments}, again.notices) == ({"訳"}, [])
    assert b"x/y" not in unpack(written)["OPS/book.opf"]


@pytest.mark.parametrize(
    ("chapter", "written"),
    [
        (page("<p>朝だ<br>夜だ</p>"), "<p>早<br/>晚</p>"),
        (page("<P CLASS=a class=b>朝だ<p>夜だ"), '<p class="a">早</p><p>晚</p>'),
        (page("<p><b>朝だ</p></b></div><p>夜だ\x0c</p>"), "<p><b>早</b></p><p>晚</p>"),
        (page("<p>朝だ</p>") + "<p>夜だ</p>", "<p>早</p><p>晚</p>"),
        (page("<p>1 < 2 &x;</p><a id=a /><p>朝だ<hr>夜だ"), '<p>1 &lt; 2 &amp;x;</p><a id="a"></a><p>早<hr/>晚</p>'),
        pytest.param(page("朝だ" + "<br>" * 300 + "夜だ"), "早" + "<br/>" * 300 + "晚", id="many breaks"),
        pytest.param(page("<p><b>朝だ" * 300), "<p><b>早</b></p>" * 300, id="many paragraphs"),
        ("<p>朝だ</p><p>夜だ</p>", "<p>早</p><p>晚</p>"),
        ("<HTML><BODY>朝だ<BR/>夜だ</BODY></HTML>", "早<br/>晚"),
        (
            page('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>朝だ<br>夜だ'),
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>早<br/>晚',
        ),
    ],
)
def test_a_faulty_page_is_repaired_with_a_warning(chapter, written, caplog):
    assert body(translate(epub(members={CHAPTER: chapter}), {"朝だ": "早", "夜だ": "晚"})) == written
    assert "a.epub has faulty files (1, first 一.xhtml)" in caplog.text


def altered(member, **fields):
    """A book whose directory says this of the member."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in unpack(epub()).items():
            archive.writestr(name, data)
        for field, value in fields.items():
            setattr(archive.getinfo(member), field, value)
    return packed.getvalue()


def with_entities(declarations, text):
    return epub(members={CHAPTER: page(f"<p>{text}</p>", doctype=f"<!DOCTYPE html [{declarations}]>")})


LAUGHS = '<!ENTITY e0 "猫">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
REFUSED = {
    "is empty": b"",
    "not a ZIP": b"<html>Sign in</html>",
    "damaged or incomplete": epub()[:-200],
    "Bad CRC": altered("OPS/style.css", CRC=1),
    "password": altered(CHAPTER, flag_bits=1),
    "DRM": epub(members=encryption(AES)),
    "no META-INF/container.xml": pack({"a.txt": "朝"}),
    "package document": epub(members={"OPS/book.opf": None}),
    "none of its chapters": epub(members={CHAPTER: None}),
    "encrypted or damaged": epub(members={CHAPTER: bytes(range(128, 256)) * 9}),
    "leads outside it: '../a": epub(members={"../a": "x"}),
    "leads outside it: 'C:": epub(members={"C:\\a": "x"}),
    "leads outside it: '/a": epub(members={"/a": "x"}),
    "unpacks to more than 1024 MB": altered("OPS/cat.svg", file_size=1100 << 20),
    "has text of more than 64 MB": altered(CHAPTER, file_size=65 << 20),
    "more than 20,000 files": pack({"mimetype": b"PK\x01\x02" * 20_001}),
    "nested more than 200": epub("<b>" * 210 + "朝" + "</b>" * 210),
    "nested more than 200 levels": epub("<b>" * 5000 + "朝" + "</b>" * 5000),
    "amplification": with_entities(LAUGHS, "&e10;"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_book_is_refused_with_the_cause(cause):
    with pytest.raises(FileError, match=cause):
        opened("a.epub", REFUSED[cause])


def test_nesting_within_the_limit_is_read():
    assert "早" in body(translate(epub("<b>" * 195 + "朝" + "</b>" * 195), {"朝": "早"}, bilingual=True))


def test_entities_reach_nothing_outside_the_book(tmp_path):
    secret, definitions = tmp_path / "secret.txt", tmp_path / "secret.dtd"
    secret.write_text("秘密", encoding="utf-8")
    definitions.write_text('<!ENTITY s "秘密">', encoding="utf-8")
    assert paragraphs(with_entities('<!ENTITY s "猫">', "&s;だ")) == ["猫だ"]
    for book in (
        with_entities(f'<!ENTITY s SYSTEM "{secret.as_uri()}">', "&s;だ"),
        with_entities(f'<!ENTITY % p SYSTEM "{definitions.as_uri()}">%p;', "&s;だ"),
        epub(members={CHAPTER: page("<p>&s;だ</p>", doctype=f'<!DOCTYPE html SYSTEM "{definitions.as_uri()}">')}),
    ):
        with pytest.raises(FileError, match=r"not (defined|found)") as error:  # Windows has an older libxml2.
            opened("a.epub", book)
        assert "秘密" not in str(error.value)


RICH = """<h1 id="top"><span class="n">序</span><br/>章</h1>
<p id="p">　<a href="#note" id="ref">猫</a>と<a href="#top"><em>犬</em></a>の<img src="cat.svg" alt="" id="i"/>だ。</p>
<div>朝<br/><span id="s1">昼だ。</span><span id="s2">夜だ。</span></div><p><br/></p>
<ul><li>朝<ul><li id="note"><a href="#ref">注</a></li></ul></li></ul><dl><dt>猫</dt><dd>動物</dd></dl>
<table><caption>表</caption><tr><th>名前</th><td>猫</td></tr></table><blockquote><p>引用</p></blockquote>"""


@pytest.mark.parametrize(("version", "form"), [(3, "plain"), (3, "bilingual"), (2, "traditional")])
@pytest.mark.program
def test_epubcheck_finds_nothing(version, form, tmp_path):
    program = shutil.which("epubcheck") or missing("epubcheck")
    ruby = '<p><ruby id="r">猫<rt>ねこ</rt></ruby>が来た。</p>' if version == 3 else ""
    document = opened("a.epub", epub(RICH + ruby + "<p>朝<br>夜" * (form == "plain"), version))
    # Each segment's codes in reverse order, and text that has to be escaped.
    edits = ["".join(reversed(re.findall("<.*?>", segment.text))) + "这<&>" for segment in document.segments]
    path = tmp_path / "a.epub"
    path.write_bytes(document.render(edits, bilingual=form != "plain", traditional=form == "traditional")["a.epub"])
    # Debian's command is the bare jar, which runs by itself only where binfmt_misc is set up.
    command = ["java", "-XX:TieredStopAtLevel=1", "-jar", program] if zipfile.is_zipfile(program) else [program]
    result = subprocess.run([*command, path], capture_output=True, encoding="utf-8", errors="replace", check=False)
    assert result.returncode == 0, result.stdout + result.stderr
