"""The system's language. scripts/start reads this before anything is installed, so it imports nothing of ours."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sakura.i18n.text import Language

_LANGUAGE_NAMES: dict[Language, tuple[str, ...]] = {
    "zh": ("zh", "cn", "chs", "chinese", "中文", "简体中文", "汉语"),
    "en": ("en", "english", "英文", "英语"),
}
_LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
_PRIMARY_LANGUAGE, _LANG_CHINESE = 0x3FF, 0x04
"""The mask and the value for a language identifier of Windows."""


def language_named(name: str) -> Language | None:
    """From a tag such as zh-Hans, a locale such as zh_CN.UTF-8, or the language's own name."""
    first = re.split(r"[-_.@ ]", name.strip().lower())[0]
    return next((language for language, names in _LANGUAGE_NAMES.items() if first in names), None)


def system_language() -> Language:
    """The variables are read in gettext's order, and as plain text, since the locale may not be installed."""
    if names := next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), None):
        return next(filter(None, map(language_named, names.split(":"))), "en")
    if sys.platform == "win32":
        return "zh" if ctypes.windll.kernel32.GetUserDefaultUILanguage() & _PRIMARY_LANGUAGE == _LANG_CHINESE else "en"
    return "en"
