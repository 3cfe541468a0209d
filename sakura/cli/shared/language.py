"""The terminal's language."""

import ctypes
import os
import sys

from sakura.i18n import Audience, Language, Text, localize
from sakura.settings.general import language_named

_LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
_PRIMARY_LANGUAGE, _LANG_CHINESE = 0x3FF, 0x04
"""The mask and the value for a language identifier of Windows."""

_chosen: Language = "en"


def choose_language(given: Language | None) -> Language:
    """From now on the terminal has that language, or else the system's."""
    global _chosen
    _chosen = given or system_language()
    return _chosen


def system_language() -> Language:
    """The variables are read in gettext's order, and as plain text, since the locale may not be installed."""
    if names := next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), None):
        return next(filter(None, map(language_named, names.split(":"))), "en")
    if sys.platform == "win32":
        return "zh" if ctypes.windll.kernel32.GetUserDefaultUILanguage() & _PRIMARY_LANGUAGE == _LANG_CHINESE else "en"
    return "en"


def audience() -> Audience:
    return Audience(_chosen)


def local(text: Text) -> str:
    """In the terminal's language."""
    return localize(text, audience())
