"""XLIFF 1.2 and TMX 1.4, for OmegaT, Weblate and other translators' tools.

A control code is a `<ph>` element that holds it, which those tools show as a tag that cannot be mistyped.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lxml import etree
from translate.misc.xml_helpers import getXMLlang
from translate.storage.tmx import tmxfile
from translate.storage.xliff import xlifffile

from sakura import __version__
from sakura.errors import FileError
from sakura.formats.base import Source
from sakura.formats.exchange.rows import Incoming, Outgoing, Review, Stamp, comparable, writable
from sakura.i18n import msg

_Element = etree._Element

_EMPTY_XLIFF = b"""<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="NoName" source-language="ja" target-language="zh-CN" datatype="plaintext"><body/></file></xliff>"""
_STATES = {"done": "signed-off", "needed": "needs-review-translation", None: "translated"}
"""Not `final`, which OmegaT locks."""
_REVIEW_PROPERTY = "x-review"


def write_xliff(rows: Sequence[Outgoing]) -> bytes:
    store = xlifffile.parsestring(_EMPTY_XLIFF)
    for row in rows:
        unit = store.addsourceunit("", writable(row.file), createifmissing=True)
        unit.setid(str(row.stamp))
        unit.target = "-"
        _fill(unit.source_dom, unit.target_dom, row, "id")
        unit.markapproved(row.stamp.review == "done")
        unit.target_dom.set("state", _STATES[row.stamp.review] if row.translation else "needs-translation")
        if row.translation and not row.stamp.by_person:
            unit.target_dom.set("state-qualifier", "mt-suggestion")
        for origin, note in (("place", row.place), ("speaker", row.speaker), *row.warnings):
            unit.addnote(writable(note), origin)
    etree.cleanup_namespaces(store.document)
    return bytes(store)


def read_xliff(source: Source) -> list[Incoming]:
    with _parsing(source, "XLIFF 1.2"):
        units = xlifffile.parsestring(source.data).units
    rows = []
    for number, unit in enumerate(units, 1):
        if unit.source_dom is not None and unit.istranslatable():
            target = unit.xmlelement.find(unit.namespaced("target"))
            state = "" if target is None else target.get("state", "")
            review: Review = None
            if state.startswith(("needs-", "new")):
                review = "needed"
            elif unit.isapproved() or state in ("signed-off", "final"):
                review = "done"
            stamp = Stamp.parse(unit.xmlelement.get("id"))
            if stamp and state == "needs-translation":  # As it went out, by a tool that sets no state.
                review = None
            file = next(unit.xmlelement.iterancestors("{*}file"), unit.xmlelement).get("original", "")
            texts = _texts(unit.source_dom, target)
            rows.append(Incoming(f"unit {number}", *texts, review, stamp, file, unit.getnotes("place")))
    return rows


def write_tmx(rows: Sequence[Outgoing]) -> bytes:
    """Of the lines that have a translation."""
    store = tmxfile(sourcelanguage="ja", targetlanguage="zh-CN")
    header = store.document.getroot().find("header")
    header.attrib.update({"creationtool": "sakura-server", "creationtoolversion": __version__, "segtype": "paragraph"})
    for row in rows:
        if row.translation:
            store.addtranslation("-", "ja", "-", "zh-CN", writable(f"{row.file}, {row.place}"))
            unit = store.units[-1].xmlelement
            unit.set("tuid", str(row.stamp))
            if not row.stamp.by_person:
                unit.set("creationid", "MT!")  # The usual mark of a machine's translation.
            if row.stamp.review:
                unit.insert(1, review := etree.Element("prop", type=_REVIEW_PROPERTY))
                review.text = row.stamp.review
            first, second = unit.iter("seg")
            _fill(first, second, row, "x")
    return bytes(store)


def read_tmx(source: Source) -> list[Incoming]:
    with _parsing(source, "TMX"):
        units = tmxfile.parsestring(source.data).units
    rows = []
    for number, unit in enumerate(units, 1):
        sides = {_language(variant): variant.find("{*}seg") for variant in reversed(unit.getlanguageNodes())}
        if sides.get("ja") is not None and sides.get("zh") is not None:
            stamp = Stamp.parse(unit.xmlelement.get("tuid"))
            marks = {prop.text for prop in unit.xmlelement.iter("{*}prop") if prop.get("type") == _REVIEW_PROPERTY}
            review: Review = "done" if "done" in marks else "needed" if "needed" in marks else None
            rows.append(Incoming(f"unit {number}", *_texts(sides["ja"], sides["zh"]), review, stamp))
    if units and not rows:
        message = msg(
            "{name} has no unit in both Japanese and Chinese. Export it again with those languages.", name=source.name
        )
        raise FileError(message, reason="other_languages")
    if len(rows) < len(units):
        count = len(units) - len(rows)
        message = msg(
            "{name}: {count} units are not in both Japanese and Chinese, and were left out.",
            name=source.name,
            count=f"{count:,}",
        )
        source.warn("other_languages", message, count=count)
    return rows


@contextmanager
def _parsing(source: Source, form: str) -> Iterator[None]:
    if b"<!ENTITY" in source.data.replace(b"\0", b""):
        message = msg(
            "{name} declares XML entities, which {form} never needs. Export it again.", name=source.name, form=form
        )
        raise FileError(message, reason="damaged")
    try:
        yield
    except etree.XMLSyntaxError as error:
        message = msg(
            "{name} is not well-formed XML (line {line}). Export it again.", name=source.name, line=error.lineno
        )
        raise FileError(message, reason="damaged", line=error.lineno) from error
    except (ValueError, LookupError, AssertionError, StopIteration, AttributeError) as error:
        # The toolkit has no error type of its own for a file of another kind.
        message = msg(
            "{name} is not {form}. Check its extension, or export it again as {form}.", name=source.name, form=form
        )
        raise FileError(message, reason="wrong_format") from error


def _language(variant: _Element) -> str:
    return str(getXMLlang(variant) or variant.get("lang", "")).lower()[:2]


def _fill(source: _Element, target: _Element, row: Outgoing, attribute: str) -> None:
    """A code has the same number on both sides, wherever the translation has moved it."""
    codes = row.source[1::2]
    unused: dict[str, deque[int]] = defaultdict(deque)
    for number, code in enumerate(codes, 1):
        unused[code].append(number)
    moved = [
        unused[code].popleft() if unused[code] else number
        for number, code in enumerate(row.translation[1::2], len(codes) + 1)
    ]
    for element, parts, numbers in ((source, row.source, range(1, len(codes) + 1)), (target, row.translation, moved)):
        element.text = writable("".join(parts[:1]))
        for number, code, text in zip(numbers, parts[1::2], parts[2::2], strict=True):
            tag = etree.QName(etree.QName(element).namespace, "ph")
            placeholder = etree.SubElement(element, tag, {attribute: str(number)})
            placeholder.text, placeholder.tail = writable(code), writable(text)


def _texts(source: _Element, target: _Element | None) -> tuple[str, str]:
    """Some tools write a code as an empty element, with the id that it has in the source."""
    codes = {_id(element): element.text for element in source.iterdescendants(etree.Element) if element.text}

    def text(element: _Element) -> str:
        if not isinstance(element.tag, str):  # A comment.
            return ""
        own = element.text or ""
        if etree.QName(element).localname in ("ph", "x", "bx", "ex") and not own:
            own = codes.get(_id(element)) or element.get("equiv-text", "")
        return own + "".join(text(child) + (child.tail or "") for child in element)

    return comparable(text(source)), "" if target is None else comparable(text(target))


def _id(element: _Element) -> str | None:
    return element.get("id") or element.get("x")
