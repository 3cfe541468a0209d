"""Put a run's translation into its page, in place of the source or after it."""

from collections.abc import Iterable
from copy import deepcopy

from lxml import etree

from sakura.formats.base import one_line
from sakura.formats.epub.layout import relabel
from sakura.formats.epub.reader import Within
from sakura.formats.epub.repair import NOT_XML
from sakura.formats.epub.runs import TextRun
from sakura.formats.epub.xml import XML_LANG, Element, local_name, new_element
from sakura.formats.inline import Mark

_Tokens = list[str | Mark[Element]]


def write_run(run: TextRun, translation: str, bilingual: bool, language: str) -> None:
    translation = NOT_XML.sub("", translation)
    inline = run.inline
    label = Within.LABEL in run.within or Within.PLAIN in run.within
    if (label or Within.HEADING in run.within) and not inline.without_codes(translation).strip():
        translation = inline.text  # A title or an entry of the contents must not be empty.
    if bilingual and translation == inline.text:
        return
    element: Element | None = run.parent
    while element is not None:
        relabel(element, language)
        element = element.getparent()
    if label:
        translation = one_line(f"{inline.plain} / {translation}" if bilingual else translation)
    elif bilingual:
        _add_after(run, translation, language)
        return

    tokens = [*inline.head, *_anchors(run), *inline.fill(translation), *inline.tail]
    texts = [token for token in tokens if isinstance(token, str) and "\n" not in token]
    if len(texts) == len(tokens):
        _replace(run, "".join(texts))  # Most paragraphs, and much quicker.
    else:
        built = _build(run, tokens, language)
        _replace(run, built.text, built)


def _anchors(run: TextRun) -> _Tokens:
    """Markup that got no code leaves its ids at the start of the run, so that links still arrive."""
    anchors: _Tokens = [Mark("atom", new_element(run.parent, "span", id=key)) for key in run.anchors]
    for mark in run.inline.hidden:
        if mark.role == "atom":
            anchors.append(mark)
        elif mark.role == "open" and mark.value.get("id"):
            anchors += mark, Mark("close", mark.value)
    return anchors


def _add_after(run: TextRun, translation: str, language: str) -> None:
    """Pictures at the edges and all ids stay with the source alone."""
    inline = run.inline
    head, tail = ([token for token in edge if not _is_atom(token)] for edge in (inline.head, inline.tail))
    built = _build(run, [*head, *inline.fill(translation), *tail], language)
    for element in built.iter("*"):
        element.attrib.pop("id", "")
        if local_name(element) == "a":
            element.attrib.pop("name", "")

    parent = run.parent
    following = run.nodes[-1].getnext() if run.nodes else next(iter(parent), None)
    if local_name(parent) == "p" and run.previous is None and following is None:
        # A paragraph of its own gets the same indent and margins as its source.
        built.tag = parent.tag
        built.attrib.update({key: value for key, value in parent.items() if key != "id"})
        built.tail = parent.tail
        if parent.tail and parent.tail.strip():  # Only the file's own indent is repeated.
            parent.tail = None
        parent.addnext(built)
        _mark_japanese(parent)
        return

    source = new_element(parent, "span")
    _mark_japanese(source)
    source.text = parent.text if run.previous is None else run.previous.tail
    source.extend([deepcopy(node) for node in run.nodes])
    separator = new_element(parent, "br")
    separator.tail, built.text = built.text, None
    built.insert(0, separator)
    built.insert(0, source)
    _replace(run, None, built)


def _is_atom(token: str | Mark[Element]) -> bool:
    return isinstance(token, Mark) and token.role == "atom"


def _mark_japanese(element: Element) -> None:
    element.set(XML_LANG, "ja")
    if "lang" in element.attrib:
        element.set("lang", "ja")


def _build(run: TextRun, tokens: _Tokens, language: str) -> Element:
    """A new element that holds the tokens."""
    opened = [new_element(run.parent, "span")]
    last: Element | None = None
    texts: list[str] = []

    def flush() -> None:
        if last is None:
            opened[-1].text = "".join(texts)
        else:
            last.tail = "".join(texts)
        texts.clear()

    for token in tokens:
        if isinstance(token, str):
            first, *rest = [token] if Within.PRE in run.within else token.split("\n")
            texts.append(first)
            for line in rest:
                flush()
                opened[-1].append(last := new_element(run.parent, "br"))
                texts.append(line)
            continue
        flush()
        if token.role == "open":
            opened.append(etree.SubElement(opened[-1], token.value.tag, dict(token.value.items())))
            relabel(opened[-1], language)
            last = None
        elif token.role == "close":
            last = opened.pop()
        else:
            opened[-1].append(last := deepcopy(token.value))
    flush()
    return opened[0]


def _replace(run: TextRun, text: str | None, nodes: Iterable[Element] = ()) -> None:
    for node in run.nodes:
        run.parent.remove(node)
    if run.previous is None:
        run.parent.text = text
    else:
        run.previous.tail = text
    last = run.previous
    for node in list(nodes):
        if last is None:
            run.parent.insert(0, node)
        else:
            last.addnext(node)
        last = node
