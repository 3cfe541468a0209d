"""The strings by which a plugin's own code, in `js/plugins/`, may find an entry of the database."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sakura.formats.games import javascript
from sakura.formats.games.literals import fields, text_of
from sakura.formats.games.rpgmaker.plugins import is_sought
from sakura.utils.japanese import translatable

_USES = re.compile(
    r"\.(?:_?name|_?nickname|displayName)\b(?:\(\))?(?=\s*[!=]==?|\s*\]|\s*\)\s*\{\s*case\b)"
    r"|(?:[!=]==?|\.(?:includes|contains|indexOf)\()\s*[\w$.\[\]()]{1,80}\.(?:_?name|_?nickname|displayName)\b"
    r"|(?:skill|equip)Types\.indexOf\("
)
_NOT_DATABASE = re.compile(r"plugin|constructor|\$plugins|event|picture|audio|bg[ms]|\bse\b|error|file", re.IGNORECASE)
"""These have names too, which are never translated."""
_NEAR = 40
_WORD = re.compile(r"""[^,\[\]{}:"'\\\n]+""")


class Lookups(NamedTuple):
    names: set[str]
    fragments: set[str]
    """It seeks these inside a name."""


def lookups(script: str, parameters: object) -> Lookups:
    """A plugin that never compares a name looks none up, whatever strings it has.

    One that does may keep the string anywhere, so all of its strings and parameters count.
    """
    script = javascript.without_comments(script)
    strings = [string for string in javascript.strings(script) if translatable(string.text)]
    fragments = {string.text for string in strings if is_sought(script, string)}
    if not _compares_names(script):
        return Lookups(set(), fragments)
    return Lookups({*(string.text for string in strings), *_words(parameters)}, fragments)


def _compares_names(script: str) -> bool:
    for use in _USES.finditer(script):
        row = script[max(use.start() - _NEAR, 0) : use.end() + _NEAR]
        if not _NOT_DATABASE.search(row):
            return True
    return False


def _words(parameters: object) -> Iterator[str]:
    """Each value whole, and the members of those that are lists or JSON."""
    for value in map(text_of, fields(parameters).values()):
        if translatable(value):
            yield from (word.strip() for word in (value, *_WORD.findall(value), *value.split()))
