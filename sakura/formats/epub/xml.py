"""A book's XML files, parsed so that nothing outside them is read."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache
from html.entities import html5

from lxml import etree

from sakura.errors import FileError
from sakura.formats.epub.repair import VOID, repair
from sakura.formats.limits import MAX_NESTING, too_deep
from sakura.i18n import msg, recognized, sentences
from sakura.utils.decoding import guess_encoding

Element = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

_DECLARATION = re.compile(r"\s*<\?xml\s[^<>]*\?>")
_ENCODING = re.compile(rb"""<(?:\?xml\s[^<>]*encoding|meta\s[^<>]*charset)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_OWN_ENTITIES = re.compile(r"""<!ENTITY|<!DOCTYPE\s+\w+\s+SYSTEM\s+["'](?!about:)""")
_REFERENCE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|&(?!#)([\w.-]+;)?", re.DOTALL)
_TOO_DEEP = "boolean(" + "/*" * (MAX_NESTING + 1) + ")"
_DAMAGE = 0.02
"""The share of a page's characters that may be unreadable."""
_XHTML = "{http://www.w3.org/1999/xhtml}"


def parse(data: bytes, name: str, page: bool = False) -> tuple[Element, bool]:
    """The root, and whether the file had to be repaired. A `page` that is no picture comes back with a body."""
    text, repaired = _decode(data, name)
    if declaration := _DECLARATION.match(text):
        text = text[declaration.end() :]
    try:
        root = _parse_strictly(_REFERENCE.sub(_reference, text), name)
        if not page or local_name(root) == "svg" or root.find("{*}body") is not None:
            return root, repaired
    except FileError:
        # A repair cannot know the text that such entities stand for.
        if _OWN_ENTITIES.search(text):
            raise
    return _parse_strictly(repair(text, name, page), name), True


def _parse_strictly(text: str, name: str) -> Element:
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, load_dtd=False, strip_cdata=False)
    try:
        root = etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:  # untranslated: lxml's words
            raise too_deep(name) from None
        cause = msg("{name} is not well-formed XML: {cause}.", name=name, cause=recognized(error.msg)).on_page(
            msg("{name} is not well-formed XML (line {line}).", name=name, line=error.lineno)
        )
        message = sentences(cause, msg("Repair the book in Sigil or Calibre."))
        raise FileError(message, reason="damaged") from None
    if root.xpath(_TOO_DEEP):
        raise too_deep(name)
    return root


def _decode(data: bytes, name: str) -> tuple[str, bool]:
    """The text, and whether it is not in the encoding that the file states."""
    declared = _ENCODING.search(data, 0, 1024)
    stated = declared[1].decode() if declared else "utf-8"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        stated = "utf-16"
    # Converters often leave the old declaration on a page that they saved as UTF-8, which nothing else resembles.
    for encoding in ("utf-8",) * (b"\x1b" not in data) + (stated,):
        with suppress(UnicodeError, LookupError):
            encoding = "cp932" if codecs.lookup(encoding).name == "shift_jis" else encoding
            return data.decode(encoding).removeprefix("\ufeff"), False
    texts = (data.decode(encoding, "replace").removeprefix("\ufeff") for encoding in ("utf-8", guess_encoding(data)))
    text = min(texts, key=lambda text: text.count("\ufffd"))
    if not text.lstrip().startswith("<") or text.count("\ufffd") > _DAMAGE * len(text):
        message = msg(
            "{name} is not {encoding} text. The book is encrypted or damaged; use a sound copy without DRM.",
            name=name,
            encoding=stated,
        )
        raise FileError(message, reason="drm")
    return text, True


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
        if element.text is None and name not in VOID and next(iter(element), None) is None:
            element.text = ""
        elif name == "meta" and element.get("charset", "utf-8").lower() != "utf-8":
            element.set("charset", "utf-8")
        elif name == "meta" and element.get("http-equiv", "").lower() == "content-type":
            element.set("content", re.sub(r"(?i)charset=(?!utf-8)[\w-]+", "charset=utf-8", element.get("content", "")))
    return b'<?xml version="1.0" encoding="utf-8"?>\n' + etree.tostring(root.getroottree(), encoding="utf-8") + b"\n"


def new_element(beside: Element, name: str, **attributes: str) -> Element:
    namespace = etree.QName(beside).namespace
    return beside.makeelement(etree.QName(namespace, name).text, attributes, {None: namespace} if namespace else None)


def language_of(element: Element) -> str:
    """As the element itself states it, in lower case."""
    return (element.get(XML_LANG) or element.get("lang") or "").lower()


def local_name(element: Element) -> str:
    """The tag without its namespace, or nothing for a comment."""
    tag = element.tag
    return _local(tag) if isinstance(tag, str) else ""


@lru_cache(maxsize=1024)
def _local(tag: str) -> str:
    return tag.rpartition("}")[2].lower()
