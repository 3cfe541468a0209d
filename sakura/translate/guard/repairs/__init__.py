"""Mend by rule what needs no model. Each repair has a name in `rules.REPAIRS`, by which a project turns it off."""

from collections.abc import Callable

from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs.echoes import without_echo
from sakura.translate.guard.repairs.frame import framed
from sakura.translate.guard.repairs.notes import without_notes
from sakura.translate.guard.repairs.script import simplified
from sakura.translate.guard.repairs.words import joined, trimmed

Repair = Callable[[Original, str], str]

_OF_WORDS: dict[str, Repair] = {
    "echo": without_echo,
    "notes": without_notes,
    "spaces": joined,
    "script": simplified,
    "repeats": trimmed,
}


def repair(original: Original, reply: str) -> str:
    """One line of a reply, with its words mended and then the source's marks put back around them."""
    for name, mend in _OF_WORDS.items():
        if name not in original.off:
            reply = mend(original, reply)
    return framed(original, reply) if reply else reply
