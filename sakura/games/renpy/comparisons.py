"""The strings that Ren'Py's `__()` must not translate.

All else is translated only as it is drawn. `__("…")` gives the translation as a value, which no longer equals the same
string from anywhere else in the game's code.
"""

import re

from sakura.formats.games.renpy.script import code_before, in_blocks
from sakura.utils.japanese import translatable

_AT_ONCE = re.compile(r"(?<![\w.])__\(\s*\Z")
_ONLY_DRAWN = re.compile(
    r"(?:^(?:text|textbutton|label)|\b(?:tooltip|alt)|\b(?:Text|Notify|Confirm|renpy\.notify)\()\s*(?:_\(\s*)?\Z"
)
_AT_START = re.compile(r"define\b|init\b")
"""These run before the language is set, when `__()` still gives the Japanese."""


class Comparisons:
    def __init__(self) -> None:
        self._at_once: set[str] = set()
        self._plain: set[str] = set()

    def read(self, script: str) -> None:
        at_start = False
        for statement, block in in_blocks(script):
            if statement.code and not statement.indent:
                at_start = bool(_AT_START.match(statement.code))
            said = (not block and statement.say()) or ()
            for string in statement.strings:
                if string in said or not translatable(string.body) or (text := string.value()) is None:
                    continue
                before = code_before(statement, string)
                if _AT_ONCE.search(before) and not at_start:
                    self._at_once.add(text)
                elif not _ONLY_DRAWN.search(before):
                    self._plain.add(text)

    def strings(self) -> list[str]:
        return sorted(self._at_once & self._plain)
