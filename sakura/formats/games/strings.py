"""What the game formats share."""

import re

from sakura.formats.base import clean, trim
from sakura.utils.japanese import is_chinese, translatable

CODES = (r"\{\{\w+\}\}", r"\\[A-Za-z]{1,20}\[[^\[\]\n]{0,100}\]")

_MARKUP = re.compile("|".join([*CODES, r"<(?:[A-Za-z]+[= ][^<>\n]{0,100})>"]))


def is_japanese(text: str) -> bool:
    text = _MARKUP.sub("", text)
    return translatable(text) and not is_chinese(text)


def segment_text(source: str) -> str:
    return clean(source).strip()


def translated(source: str, translation: str, bilingual: bool) -> str:
    """The entry's new value, with the source's indent and its kind of line break."""
    before, core, after = trim(source)
    newline = "\r\n" if "\r\n" in source else "\n"
    translation = translation.replace("\n", newline)
    return before + (core + newline + translation if bilingual else translation) + after
