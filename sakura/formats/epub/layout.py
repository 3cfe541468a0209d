"""Make a book read as Chinese does: horizontal lines, and pages that turn from left to right."""

import re

from sakura.formats.epub.xml import XML_LANG, Element

_VERTICAL = re.compile(rb"(writing-mode\s*:\s*)(?:(vertical|sideways)-(?:rl|lr)|tb(?:-rl|-lr)?)\b", re.IGNORECASE)
_FONTS = re.compile(rb"font-family\s*:[^;{}]*|local\([^()]*", re.IGNORECASE)
_SIDEWAYS_FONT = re.compile(rb"""(?<=["'])@""")  # On Windows, "@Name" is the font with its glyphs turned.
_SPREAD = re.compile(r"page-spread-(left|right)")


def relabel(element: Element, language: str) -> None:
    """Where the element says that it is Japanese, say `language`."""
    for key, value in element.items():
        if key in (XML_LANG, "lang") and _is_japanese(value):
            element.set(key, language)


def set_language(root: Element, language: str) -> None:
    root.set(XML_LANG, language)
    if "lang" in root.attrib:
        root.set("lang", language)


def set_package_language(root: Element, language: str) -> None:
    relabel(root, language)
    for index, element in enumerate(root.iter("{*}language")):
        if index == 0 or _is_japanese(element.text):
            element.text = language


def _is_japanese(tag: str | None) -> bool:
    return (tag or "").strip().lower().partition("-")[0] in ("ja", "jp", "jpn")


def is_fixed(package: Element) -> bool:
    """Whether the pages are laid out like pictures, so that turning their text would ruin them."""
    return any(
        (meta.get("property") == "rendition:layout" and (meta.text or "").strip() == "pre-paginated")
        or (meta.get("name") == "fixed-layout" and meta.get("content") == "true")
        for meta in package.iter("{*}meta")
    )


def turn_package(root: Element) -> None:
    for meta in root.iter("{*}meta"):
        if meta.get("name") == "primary-writing-mode":
            meta.set("content", "horizontal-lr")
        elif meta.get("property", "").endswith("primary-writing-mode"):
            meta.text = "horizontal-lr"
    for spine in root.iter("{*}spine"):
        if spine.get("page-progression-direction") == "rtl":
            spine.set("page-progression-direction", "ltr")
            for reference in spine.iterfind("{*}itemref[@properties]"):
                reference.set("properties", _SPREAD.sub(_other_side, reference.get("properties", "")))
    for element in (root, *root.iter("{*}title")):
        if element.get("dir") == "rtl":
            element.set("dir", "ltr")


def _other_side(spread: re.Match[str]) -> str:
    return "page-spread-right" if spread[1] == "left" else "page-spread-left"


def turn_style(css: bytes) -> bytes:
    css = _VERTICAL.sub(lambda mode: mode[1] + (b"horizontal-tb" if mode[2] else b"lr-tb"), css)
    return _FONTS.sub(lambda fonts: _SIDEWAYS_FONT.sub(b"", fonts[0]), css)


def turn_inline_styles(root: Element) -> bool:
    """Returns whether there was any to turn."""
    changed = False
    for element in root.iter("{*}style"):
        if element.text and (css := turn_style(element.text.encode()).decode()) != element.text:
            element.text, changed = css, True
    for element in root.iter("*"):
        if (style := element.get("style")) and (css := turn_style(style.encode()).decode()) != style:
            element.set("style", css)
            changed = True
    return changed


def prefer_horizontal_design(root: Element) -> None:
    """Many books bring margins and indents for horizontal text too, by one of two conventions."""
    for element in (root, *root.iterfind("{*}body")):
        if "vrtl" in (classes := element.get("class", "").split()):
            element.set("class", " ".join("hltr" if name == "vrtl" else name for name in classes))
    links = list(root.iterfind("{*}head/{*}link[@title]"))
    vertical, horizontal = (
        [link for link in links if direction in link.get("class", "").split()]
        for direction in ("vertical", "horizontal")
    )
    if vertical and horizontal:
        for link in vertical:
            link.set("rel", "alternate stylesheet")  # untranslated: HTML
        horizontal[0].set("rel", "stylesheet")
