"""Find the runs of text in a book's files: what lies between two blocks or line breaks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Flag, auto

from sakura.formats.epub.xml import Element, local_name
from sakura.formats.inline import Inline, Mark
from sakura.utils.japanese import translatable

_INLINE = frozenset(
    {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "data", "del", "dfn", "em", "font", "i", "ins", "label"}
    | {"mark", "nobr", "q", "rb", "rbc", "ruby", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "u"}
)
_OPAQUE = frozenset(
    {"", "audio", "canvas", "code", "embed", "iframe", "img", "input", "kbd", "map", "math", "object", "picture"}
    | {"samp", "script", "select", "style", "svg", "template", "textarea", "tt", "var", "video", "wbr"}
)
_READINGS = frozenset({"rt", "rp", "rtc"})
_RUBY = frozenset({"ruby", "rb", "rbc"})
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_NOT_FOR_READERS = frozenset({"koboSpan", "tcy"})
_SOURCE_BREAK = re.compile(r"(?<![ \t\r\n])[ \t]*+[\r\n][ \t\r\n]*")
_EDITORS_NOTE = re.compile(r"［＃[^［］]*］")
_EPUB_TYPE = "{http://www.idpf.org/2007/ops}type"


class Within(Flag):
    BODY = 0
    HEADING = auto()
    LABEL = auto()
    """The contents or a page's title, where text is shown on one line."""
    TITLE = auto()
    PRE = auto()
    PLAIN = auto()
    """An element that takes no markup."""


@dataclass(slots=True)
class Run:
    parent: Element
    previous: Element | None
    """The run starts with this element's tail, or else with the parent's text."""
    nodes: list[Element]
    within: Within
    inline: Inline[Element]
    anchors: list[str]
    """The ids of the ruby elements, which a translation does without."""


def page_runs(root: Element) -> Iterator[Run]:
    for title in root.iterfind("{*}head/{*}title"):
        yield from _runs(title, Within.LABEL | Within.PLAIN)
    for body in root.iterfind("{*}body"):
        yield from _runs(body, Within.BODY)


def contents_runs(root: Element) -> Iterator[Run]:
    for text in root.iterfind("{*}docTitle/{*}text"):
        yield from _runs(text, Within.LABEL | Within.PLAIN)
    for text in root.iterfind(".//{*}navLabel/{*}text"):
        yield from _runs(text, Within.LABEL | Within.PLAIN)


def package_runs(root: Element) -> Iterator[Run]:
    for title in root.iter("{*}title"):
        yield from _runs(title, Within.TITLE | Within.PLAIN)
    for description in root.iter("{*}description"):
        yield from _runs(description, Within.PLAIN)


def _runs(parent: Element, within: Within) -> Iterator[Run]:
    name = local_name(parent)
    if name in _HEADINGS:
        within |= Within.HEADING
    elif name == "pre":
        within |= Within.PRE
    elif name == "nav":
        within |= Within.LABEL
    elif name == "option":
        within |= Within.PLAIN
    text, previous, nodes = parent.text, None, []
    for child in parent:
        if _is_inline(child, within):
            nodes.append(child)
            continue
        if run := _run(parent, previous, text, nodes, within):
            yield run
        if child.get("translate") != "no":
            yield from _runs(child, within)
        text, previous, nodes = child.tail, child, []
    if run := _run(parent, previous, text, nodes, within):
        yield run


def _is_inline(element: Element, within: Within) -> bool:
    name = local_name(element)
    if name in _INLINE:
        return not len(element) or all(_is_inline(child, within) for child in element)
    if name == "br":
        return Within.HEADING in within or Within.LABEL in within
    return name in _OPAQUE or name in _READINGS


def _run(
    parent: Element, previous: Element | None, text: str | None, nodes: list[Element], within: Within
) -> Run | None:
    if not nodes and (not text or text.isspace()):
        return None
    reader = _Reader(within)
    reader.read(text, nodes)
    inline = Inline(reader.tokens)
    return Run(parent, previous, nodes, within, inline, reader.anchors) if translatable(inline.plain) else None


class _Reader:
    def __init__(self, within: Within) -> None:
        self.tokens: list[str | Mark[Element]] = []
        self.anchors: list[str] = []
        self._within = within

    def read(self, text: str | None, nodes: list[Element]) -> None:
        self._text(text)
        for node in nodes:
            self._element(node)
            self._text(node.tail)

    def _text(self, text: str | None) -> None:
        if text and ("\n" in text or "\r" in text) and Within.PRE not in self._within:
            text = _SOURCE_BREAK.sub(_unwrap, text)
        if text:
            self.tokens.append(text)

    def _element(self, element: Element) -> None:
        name = local_name(element)
        if name in _READINGS:
            parts = element.iter("*") if len(element) else [element]
            self.anchors += [key for part in parts if (key := part.get("id"))]
        elif name in _RUBY:
            self.anchors += filter(None, [element.get("id")])
            self.read(element.text, list(element))
        elif name == "br" and not element.get("id"):
            self.tokens.append("\n")
        elif not name:
            self.tokens.append(Mark("atom", element, hidden=True))
        else:
            self._markup(element, name)

    def _markup(self, element: Element, name: str) -> None:
        text = "".join(map(str, element.itertext()))
        hidden = name == "span" and _is_unseen(element)
        link = name == "a" or element.find(".//{*}a") is not None
        note = name in ("a", "sup", "sub") or link
        if name in _OPAQUE or element.get("translate") == "no" or "noteref" in element.get(_EPUB_TYPE, ""):
            self.tokens.append(Mark("atom", element, word=bool(text) and not note and name != "svg", link=link))
        elif not text.strip() or (note and not translatable(text)) or _EDITORS_NOTE.fullmatch(text):
            self.tokens.append(Mark("atom", element, hidden=not text and _is_anchor(element), link=link))
        else:
            last = self.tokens[-1] if self.tokens else ""
            # Emphasis is often set one character at a time.
            if isinstance(last, Mark) and last.role == "close" and _is_same_style(last.value, element):
                self.tokens.pop()
            else:
                self.tokens.append(Mark("open", element, hidden=hidden, link=name == "a"))
            self.read(element.text, list(element))
            self.tokens.append(Mark("close", element, hidden=hidden))


def _is_unseen(span: Element) -> bool:
    """Whether it only numbers a sentence for an app, or sets digits upright in vertical text."""
    return set(span.attrib) <= {"id", "class"} and set(span.get("class", "").split()) <= _NOT_FOR_READERS


def _is_anchor(element: Element) -> bool:
    return local_name(element) in ("a", "span") and not len(element) and bool(element.get("id") or element.get("name"))


def _is_same_style(first: Element, second: Element) -> bool:
    return first.tag == second.tag and dict(first.attrib) == dict(second.attrib) and "id" not in first.attrib


def _unwrap(gap: re.Match[str]) -> str:
    """A line break in the file is a space beside a Latin word, and nothing within Japanese."""
    sides = gap.string[max(gap.start() - 1, 0) : gap.start()] + gap.string[gap.end() : gap.end() + 1]
    return " " if sides and (sides.isascii() or re.search("[0-9A-Za-z]", sides)) else ""
