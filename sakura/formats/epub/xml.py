"""A book's XML files, parsed so that nothing outside them is read."""

import codecs
import re
from functools import lru_cache
from html.entities import html5

from lxml import etree

from sakura.errors import FileError
from sakura.formats.limits import MAX_NESTING, too_deep

Element = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

_DECLARATION = re.compile(r"\s*<\?xml\s[^<>]*\?>")
_ENCODING = re.compile(rb"""\s*<\?xml\s[^<>]*encoding\s*=\s*["']([\w-]+)""")
_REFERENCE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|&(?!#)([\w.-]+;)?", re.DOTALL)
_TOO_DEEP = "boolean(" + "/*" * (MAX_NESTING + 1) + ")"
_VOID = frozenset({"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"})
_XHTML = "{http://www.w3.org/1999/xhtml}"


def parse(data: bytes, name: str) -> Element:
    text = _decode(data, name)
    if declaration := _DECLARATION.match(text):
        text = text[declaration.end() :]
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, load_dtd=False, strip_cdata=False)
    try:
        root = etree.fromstring(_REFERENCE.sub(_reference, text).encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise too_deep(name) from None
        raise FileError(f"{name} is not well-formed XML: {error.msg}. Repair the book in Sigil or Calibre.") from None
    if root.xpath(_TOO_DEEP):
        raise too_deep(name)
    return root


def _decode(data: bytes, name: str) -> str:
    """XML states its encoding, so nothing is guessed."""
    declared = _ENCODING.match(data)
    encoding = declared[1].decode() if declared else "utf-8"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    try:
        return data.decode("cp932" if codecs.lookup(encoding).name == "shift_jis" else encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise FileError(
            f"{name} is not {encoding} text. The book is encrypted or damaged; use a sound copy without DRM."
        ) from None


def _reference(match: re.Match[str]) -> str:
    """Reading apps know HTML's entities without fetching a DTD, and forgive a bare ampersand."""
    if match[0] == "&":
        return "&amp;"
    characters = html5.get(match[1] or "")
    return "".join(f"&#{ord(character)};" for character in characters) if characters else match[0]


def serialize(root: Element) -> bytes:
    for element in root.iter(f"{_XHTML}*"):
        name = local_name(element)
        # Some apps read pages as HTML, where <a/> is never closed.
        if element.text is None and name not in _VOID and next(iter(element), None) is None:
            element.text = ""
        elif name == "meta" and element.get("charset", "utf-8").lower() != "utf-8":
            element.set("charset", "utf-8")
        elif name == "meta" and element.get("http-equiv", "").lower() == "content-type":
            element.set("content", re.sub(r"(?i)charset=(?!utf-8)[\w-]+", "charset=utf-8", element.get("content", "")))
    return b'<?xml version="1.0" encoding="utf-8"?>\n' + etree.tostring(root.getroottree(), encoding="utf-8") + b"\n"


def local_name(element: Element) -> str:
    """The tag without its namespace, or nothing for a comment."""
    tag = element.tag
    return _local(tag) if isinstance(tag, str) else ""


@lru_cache(maxsize=1024)
def _local(tag: str) -> str:
    return tag.rpartition("}")[2].lower()
