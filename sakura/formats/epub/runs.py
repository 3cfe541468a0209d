"""Find the runs of text in a book's files: what lies between two blocks or line breaks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sakura.formats.account import Noted
from sakura.formats.epub.kept import OPAQUE
from sakura.formats.epub.reader import INLINE, READINGS, Reader, Within, text_of
from sakura.formats.epub.styles import KeptBreaks
from sakura.formats.epub.xml import Element, local_name
from sakura.formats.inline import Inline
from sakura.formats.ruby import Ruby
from sakura.utils.japanese import translatable

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})


@dataclass(slots=True)
class TextRun:
    parent: Element
    previous: Element | None
    """The run starts with this element's tail, or else with the parent's text."""
    nodes: list[Element]
    within: Within
    inline: Inline[Element]
    anchors: list[str]
    """The ids of the ruby elements, which a translation does without."""
    noted: Noted
    spelled: list[Element]
    """The elements that the text has as the character which they show."""


def text_roots(root: Element) -> Iterator[tuple[Element, Within]]:
    """The elements of a package document, an NCX or a page whose text is for translating."""
    label = Within.LABEL | Within.PLAIN
    paths = {
        "package": {".//{*}title": Within.TITLE | Within.PLAIN, ".//{*}description": Within.PLAIN},
        "ncx": {"{*}docTitle/{*}text": label, ".//{*}navLabel/{*}text": label},
        "page": {"{*}head/{*}title": label, "{*}body": Within.BODY},
    }
    for path, within in paths.get(local_name(root), paths["page"]).items():
        yield from ((element, within) for element in root.iterfind(path))


def find_runs(root: Element, sheets: Sequence[str], ruby: Ruby) -> Iterator[TextRun]:
    """Those that hold any kana or kanji, if only in a reading. `sheets` are the book's style sheets."""
    kept_breaks = KeptBreaks([*sheets, *(style.text or "" for style in root.iter("{*}style"))])
    for element, within in text_roots(root):
        yield from _runs(element, within, kept_breaks, ruby)


def _runs(parent: Element, within: Within, kept_breaks: KeptBreaks, ruby: Ruby) -> Iterator[TextRun]:
    name = local_name(parent)
    if name in _HEADINGS:
        within |= Within.HEADING
    elif name == "nav":
        within |= Within.LABEL
    elif name == "option":
        within |= Within.PLAIN
    if Within.PLAIN not in within and parent in kept_breaks:
        within |= Within.PRE

    def run(previous: Element | None, nodes: list[Element]) -> Iterator[TextRun]:
        text = parent.text if previous is None else previous.tail
        if nodes or (text and not text.isspace()):
            kept = any(local_name(node) in INLINE and node in kept_breaks and "\n" in text_of(node) for node in nodes)
            reader = Reader(parent, within | Within.PRE if kept else within, ruby)
            inline = reader.read(text, nodes)
            if reader.noted or translatable(inline.plain):
                yield TextRun(
                    parent, previous, nodes, reader.within, inline, reader.anchors, reader.noted, reader.spelled
                )

    previous, nodes = None, []
    for child in parent:
        if _is_inline(child, within):
            nodes.append(child)
            continue
        yield from run(previous, nodes)
        if child.get("translate") != "no":
            yield from _runs(child, within, kept_breaks, ruby)
        previous, nodes = child, []
    yield from run(previous, nodes)


def _is_inline(element: Element, within: Within) -> bool:
    name = local_name(element)
    if name in INLINE:
        return not len(element) or all(_is_inline(child, within) for child in element)
    if name == "br":
        return Within.HEADING in within or Within.LABEL in within
    return name in OPAQUE or name in READINGS
