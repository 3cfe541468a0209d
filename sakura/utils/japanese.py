"""Tell Japanese by its letters."""

import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
KANA = "ぁ-ゖァ-ヺｦ-ｯｱ-ﾝ"
"""Both are for a regular expression's brackets."""

_LETTER = re.compile(f"[{KANA}{HAN}]")
_KANA = re.compile(f"[{KANA}]")
_COMMON_HAN = re.compile("[\u4e00-\u9fff]")


def translatable(text: str) -> bool:
    """Whether it has any kana or kanji."""
    return _LETTER.search(text) is not None


def has_kana(text: str) -> bool:
    return _KANA.search(text) is not None


def is_chinese(text: str) -> bool:
    """Whether it has no kana, and characters that Japan lacks. Much short Chinese cannot be told so."""
    return not has_kana(text) and b"?" in "".join(_COMMON_HAN.findall(text)).encode("euc_jis_2004", "replace")
