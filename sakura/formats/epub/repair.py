"""Make well-formed XML of a file that is not, as reading apps do, and lose none of its text.

lxml's own recovery silently drops what follows some faults, and its HTML parser spoils SVG's mixed-case names.
"""

import re
from html import escape
from html.parser import HTMLParser

from sakura.formats.limits import MAX_NESTING, too_deep

VOID = frozenset({"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"})
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]*")
_NAME = re.compile(r"(?:([a-z_][a-z0-9_.-]*):)?[a-z_][a-z0-9_.-]*")
_HEAD = frozenset({"base", "link", "meta", "script", "style", "title"})
_ENDS_ITS_LIKE = frozenset({"dd", "dt", "li", "option", "rp", "rt", "td", "th", "tr"})
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "epub": "http://www.idpf.org/2007/ops",
    "opf": "http://www.idpf.org/2007/opf",
    "svg": "http://www.w3.org/2000/svg",
    "xlink": "http://www.w3.org/1999/xlink",
}
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_DOCTYPE = re.compile(r'DOCTYPE html(?: PUBLIC "[\w /.-]*" "[\w:/.-]*")?')


def repair(text: str, name: str, page: bool) -> str:
    """A `page` comes out as one `html` element with a head and a body, whatever it had."""
    writer = _PageWriter(name) if page else _Writer(name)
    writer.feed(_CDATA.sub(lambda section: escape(section[1]), text).replace("<![", "&lt;!["))
    writer.close()
    return NOT_XML.sub("", writer.finish())


class _Writer(HTMLParser):
    """Writes each tag again with quoted attributes, and closes whatever is left open."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._written: list[str] = []
        self._opened: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if not _NAME.fullmatch(tag):
            self.handle_data(self.get_starttag_text() or "")
        else:
            self._open(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        names = [name.lower() for name in self._opened]
        if tag in names[1:]:  # The root stays open for whatever follows its end.
            self._close(len(names) - 1 - names[::-1].index(tag))

    def handle_data(self, data: str) -> None:
        if self._opened:
            self._written.append(escape(data, quote=False))

    def handle_comment(self, data: str) -> None:
        self._written.append(f"<!--{data.replace('-', '- ')}-->")

    handle_pi = handle_comment

    def finish(self) -> str:
        if not self._opened:  # A file with no tag at all says nothing, and the rest of the book does without it.
            self._written.append("<empty/>")
        self._close(0)
        return "".join(self._written)

    def _open(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # The parser gives names in lower case, which is wrong for viewBox or navMap.
        words = reversed(_WORD.findall(self.get_starttag_text() or ""))
        spellings = {word.lower(): word for word in words if word[0].islower()}
        values = {key: value or "" for key, value in reversed(attrs) if _NAME.fullmatch(key)}
        for prefix in sorted({name.partition(":")[0] for name in (tag, *values) if ":" in name} - {"xml", "xmlns"}):
            values.setdefault(f"xmlns:{prefix}", _NAMESPACES.get(prefix, f"urn:undeclared:{prefix}"))
        name = spellings.get(tag, tag)
        attributes = (f' {spellings.get(key, key)}="{escape(value)}"' for key, value in reversed(values.items()))
        self._written.append(f"<{name}{''.join(attributes)}>")
        self._opened.append(name)
        if len(self._opened) > MAX_NESTING:
            raise too_deep(self._name)

    def _close(self, depth: int) -> None:
        while len(self._opened) > depth:
            self._written.append(f"</{self._opened.pop()}>")


class _PageWriter(_Writer):
    """Adds what HTML leaves implied."""

    _doctype = ""

    def handle_decl(self, decl: str) -> None:
        if _DOCTYPE.fullmatch(decl := " ".join(decl.split())):
            self._doctype = f"<!{decl}>"

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("html", "head", "body"):
            self._enter(tag, attrs)
            return
        self._enter("head" if tag in _HEAD else "body", [])
        if tag == "p" or (tag in _ENDS_ITS_LIKE and self._opened[-1] == tag):
            self.handle_endtag(tag)
        super().handle_starttag(tag, attrs)
        if tag in VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in ("head", "body"):
            super().handle_endtag(tag)

    def handle_data(self, data: str) -> None:
        if data.strip() and len(self._opened) < 3:
            self._enter("body", [])
        super().handle_data(data)

    def finish(self) -> str:
        self._enter("body", [])
        return self._doctype + super().finish()

    def _enter(self, part: str, attrs: list[tuple[str, str | None]]) -> None:
        """Open the page's root, its head or its body, unless that or a later part is open already."""
        if not self._opened:
            self._open("html", [("xmlns", "http://www.w3.org/1999/xhtml"), *(attrs if part == "html" else [])])
        if part != "html" and self._opened[1:2] not in ([part], ["body"]):
            self._close(1)
            self._open(part, attrs)
