"""Small files of each format, and shortcuts for opening and rendering them."""

import io
import zipfile

from sakura.formats import open_document

CONTAINER = """<?xml version="1.0"?>
<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
<rootfile full-path="OPS/book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>"""

NCX = """<?xml version="1.0" encoding="utf-8"?>
<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" version="2005-1" xml:lang="ja">
<head><meta name="dtb:uid" content="urn:example:1"/></head><docTitle><text>猫の本</text></docTitle>
<navMap><navPoint id="n1" playOrder="1"><navLabel><text>序章</text></navLabel>
<content src="%E4%B8%80.xhtml"/></navPoint></navMap></ncx>"""

NAV = '<nav epub:type="toc"><ol><li><a href="%E4%B8%80.xhtml">序章</a></li></ol></nav>'
CSS = 'html { -epub-writing-mode: vertical-rl; writing-mode:tb-rl; font-family: "@明朝", serif } p { margin: 0 }'
PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>'
CHAPTER = "OPS/一.xhtml"

_XHTML_11 = '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd">'


def page(body, title="序章", version=3, doctype=None):
    doctype = doctype or ("<!DOCTYPE html>" if version == 3 else _XHTML_11)
    attributes = ' xmlns:epub="http://www.idpf.org/2007/ops" lang="ja" class="vrtl"' if version == 3 else ""
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n{doctype}\n'
        f'<html xmlns="http://www.w3.org/1999/xhtml" xml:lang="ja"{attributes}><head><title>{title}</title>'
        f'<link rel="stylesheet" type="text/css" href="style.css"/></head><body>{body}</body></html>'
    )


def epub(body="<p>猫が来た。</p>", version=3, metadata="", members=None):
    """A vertical book of one chapter. `members` adds or replaces files, or with None leaves them out."""
    three = version == 3
    modified = '<meta property="dcterms:modified">2020-01-01T00:00:00Z</meta>'
    nav = '<item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>'
    direction, spread = ' page-progression-direction="rtl"', ' properties="page-spread-left"'
    package = f"""<?xml version="1.0" encoding="utf-8"?>
<package xmlns="http://www.idpf.org/2007/opf" version="{version}.0" unique-identifier="id">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:identifier id="id">urn:example:1</dc:identifier>
<dc:title>猫の本</dc:title><dc:creator>山田花子</dc:creator><dc:language>ja</dc:language>
<meta name="primary-writing-mode" content="vertical-rl"/>{modified * three}{metadata}</metadata>
<manifest><item id="one" href="%E4%B8%80.xhtml" media-type="application/xhtml+xml"/>{nav * three}
<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>
<item id="css" href="style.css" media-type="text/css"/><item id="cat" href="cat.svg" media-type="image/svg+xml"/>
</manifest><spine toc="ncx"{direction * three}><itemref idref="one"{spread * three}/></spine></package>"""
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": CONTAINER,
        "OPS/book.opf": package,
        CHAPTER: page(body, version=version),
        "OPS/nav.xhtml": page(NAV, "猫の本") if three else None,
        "OPS/toc.ncx": NCX,
        "OPS/style.css": CSS,
        "OPS/cat.svg": PICTURE,
    }
    return pack(files | (members or {}))


def pack(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            if data is not None:
                method = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
                archive.writestr(zipfile.ZipInfo(name), data, method)
    return packed.getvalue()


def unpack(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def opened(name, content):
    return open_document({name: content.encode() if isinstance(content, str) else content})


def texts(name, content):
    return [segment.text for segment in opened(name, content).segments]


def rendered(name, content, translations, **options):
    return opened(name, content).render(translations, **options)[name].decode()


SAMPLES = {
    "a.txt": "題名\n\n　｜朝日《あさひ》だ。［＃「だ」に傍点］\n◇◆\n［＃５字下げ］序［＃「序」は中見出し］\n",
    "a.md": "# 題\n\n- **朝**と[夜](a.md)の`x`だ\n\n| 朝 | b |\n|--|--|\n| 夜 | c |\n\n```\n朝\n```\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>朝</i>だ\n夜だ\n\n2\n00:00:03,000 --> 00:00:04,000\nはい\n",
    "a.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n<v ルカ>朝<b>だ</b>\n\nid\n00:03.000 --> 00:04.000\nはい\n",
    "a.ass": "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{\\an8}朝{\\i1}だ\\N夜\n"
    "Dialogue: 0,0:00:03.00,0:00:04.00,A,,0,0,0,,{\\k9}は{\\k9}い\n",
    "a.lrc": "[ti:歌]\n[00:01.00]朝だ\n[00:02.00]<00:02.00>は<00:02.50>い\n",
    "mtool.json": '{\n  "朝だ\\n夜だ": "",\n  "はい": "はい",\n  "猫": "猫咪"\n}\n',
    "script.json": '[{"name": "ルカ", "message": "朝だ"}, {"names": ["ルカ", "ソラ"], "message": "はい"}]\n',
    "xunity.txt": "// note\n朝だ\\n夜だ=\nはい=はい//seen\n猫=猫咪\n",
}
