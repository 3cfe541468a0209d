"""An EPUB of one sentence."""

import zipfile

_CONTAINER = """<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
<rootfile full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>"""
_PACKAGE = """<package version="3.0" xmlns="http://www.idpf.org/2007/opf"><metadata/><manifest>
<item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>
<spine><itemref idref="a"/></spine></package>"""
_PAGE = (
    '<html xmlns="http://www.w3.org/1999/xhtml"><body><p>私は<ruby>猫<rt>ねこ</rt></ruby>が好きです。</p></body></html>'
)


def write_book(path):
    parts = {"META-INF/container.xml": _CONTAINER, "book.opf": _PACKAGE, "a.xhtml": _PAGE}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in ({"mimetype": "application/epub+zip"} | parts).items():
            archive.writestr(name, text)
    return path


def page_of(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("a.xhtml").decode()
