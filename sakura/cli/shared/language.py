"""The terminal's language."""

from sakura.i18n import Audience, Language, Text, localize
from sakura.i18n.system import system_language

_chosen: Language = "en"


def choose_language(given: Language | None) -> Language:
    """From now on the terminal has that language, or else the system's."""
    global _chosen
    _chosen = given or system_language()
    return _chosen


def audience() -> Audience:
    return Audience(_chosen)


def local(text: Text) -> str:
    """In the terminal's language."""
    return localize(text, audience())
