"""What the game formats share."""

import re

from sakura.formats.base import clean, has_kana, translatable, trim

CODES = (r"\{\{\w+\}\}", r"\\[A-Za-z]{1,20}\[[^\[\]\n]{0,100}\]")

_HANZI = re.compile("[\u4e00-\u9fff]")
_MARKUP = re.compile("|".join([*CODES, r"<(?:[A-Za-z]+[= ][^<>\n]{0,100})>"]))


def is_japanese(text: str) -> bool:
    """Whether there is something to translate. Text without kana that has characters Japan lacks is Chinese."""
    text = _MARKUP.sub("", text)
    if has_kana(text):
        return True
    return translatable(text) and b"?" not in "".join(_HANZI.findall(text)).encode("euc_jis_2004", "replace")


def segment_text(source: str) -> str:
    return clean(source).strip()


def translated(source: str, translation: str, bilingual: bool) -> str:
    """The entry's new value, with the source's indent and its kind of line break."""
    before, core, after = trim(source)
    newline = "\r\n" if "\r\n" in source else "\n"
    translation = translation.replace("\n", newline)
    return before + (core + newline + translation if bilingual else translation) + after
