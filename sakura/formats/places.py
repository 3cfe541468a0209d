"""Put a place in a file, such as `cue 3, line 11`, into words for a report.

Places are stored, and a job's lines are matched by them, so they are made in English and worded only when shown.
"""

from collections.abc import Callable

from sakura.i18n import Text, join, msg, verbatim

_NUMBERED: dict[str, Callable[[str], Text]] = {
    "choice": lambda number: msg("choice {number}", number=number),
    "command": lambda number: msg("command {number}", number=number),
    "cue": lambda number: msg("cue {number}", number=number),
    "entry": lambda number: msg("entry {number}", number=number),
    "event": lambda number: msg("event {number}", number=number),
    "item": lambda number: msg("item {number}", number=number),
    "line": lambda number: msg("line {number}", number=number),
    "page": lambda number: msg("page {number}", number=number),
    "paragraph": lambda number: msg("paragraph {number}", number=number),
    "row": lambda number: msg("row {number}", number=number),
    "unit": lambda number: msg("unit {number}", number=number),
}
_NAMED: dict[str, Callable[[str], Text]] = {
    "key": lambda name: msg("key {name}", name=name),
    "plugin": lambda name: msg("plugin {name}", name=name),
}
_PARTS = {"title": msg("title"), "description": msg("description")}


def worded(place: str) -> Text:
    """The names of files, sheets and keys stay as they are."""
    return join(", ", map(_worded_part, place.split(", ")))


def _worded_part(part: str) -> Text:
    word, _, value = part.partition(" ")
    if word in _NUMBERED and value.isdecimal():
        return _NUMBERED[word](value)
    if word in _NAMED and value:
        return _NAMED[word](value)
    return _PARTS.get(part) or verbatim(part)
