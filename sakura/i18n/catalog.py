"""The gettext catalogs. They are read as they are written, so that a checkout needs no build step."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from string import Formatter
from typing import Any

CHINESE = Path(__file__).with_name("zh_CN")
ON_PAGE = "On the page: "  # untranslated: a mark in the catalogs
"""Opens an entry's comment, which goes on with the template that a user of the page gets in its place."""

_NUMBER = re.compile(r"[\d,.]+")


@cache
def chinese() -> dict[str, str]:
    """By English template. Chinese has one form for both of a plural's."""
    singular = {entry.msgid: entry.msgstr or entry.msgstr_plural[0] for entry in _entries()}
    return singular | {entry.msgid_plural: entry.msgstr_plural[0] for entry in _entries() if entry.msgid_plural}


@cache
def page_templates() -> dict[str, str]:
    """By the usual template. A stored message has only its usual English, and gets its `on_page` back from these."""
    return {entry.msgid: entry.comment.removeprefix(ON_PAGE) for entry in _entries() if entry.comment}


@cache
def _entries() -> list[Any]:
    import polib

    return [entry for path in sorted(CHINESE.glob("*.po")) for entry in polib.pofile(path).translated_entries()]


@lru_cache(4096)
def match(english: str, never: str | None = None) -> tuple[str, dict[str, str]] | None:
    """The template that gives this text, with its values. Of several, the one with the most fixed text is taken.

    No value may hold `never`. A count is a number, or "{count} characters" would match a library's sentence.
    """
    for template, fixed, names in _patterns():
        values = _between(english, fixed) if english.startswith(fixed[0]) else None
        if values is None or (never and any(never in value for value in values)):
            continue
        named = dict(zip(names, values, strict=True))
        if _NUMBER.fullmatch(named.get("count", "0")):
            return template, named
    return None


@cache
def _patterns() -> list[tuple[str, list[str], list[str]]]:
    """Each template, with the fixed texts before, between and after its placeholders, and their names."""
    patterns = []
    for template in chinese():
        fixed, names = [""], []
        for literal, name, _, _ in Formatter().parse(template):
            fixed[-1] += literal
            if name is not None:
                fixed.append("")
                names.append(name)
        # A template with hardly any text of its own would match texts that it did not make.
        if not names or len("".join(fixed)) >= 9:
            patterns.append((template, fixed, names))
    return sorted(patterns, key=lambda pattern: -len("".join(pattern[1])))


def _between(text: str, fixed: Sequence[str]) -> list[str] | None:
    """The values in a text that starts with the first of `fixed`."""
    if len(fixed) == 1:
        return [] if text == fixed[0] else None
    first, *middle, last = fixed
    if not text[len(first) :].endswith(last):
        return None
    rest = text.removeprefix(first).removesuffix(last)
    values = []
    for literal in middle:
        end = rest.find(literal)
        if end < 0:
            return None
        values.append(rest[:end])
        rest = rest[end + len(literal) :]
    return [*values, rest]
