"""The strings in a piece of JavaScript or TJS."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|(["'`])((?:\\.|(?!\1)[^\\\n])*+)\1""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|(.))", re.DOTALL)
_SPECIAL = re.compile(r"""[\\"'`\n\r\u2028\u2029]|\$(?=\{)""")


class String(NamedTuple):
    start: int
    end: int
    """Both inside the quotes."""
    text: str


def strings(script: str) -> Iterator[String]:
    """A template with `${…}` in it is code, and is not among them."""
    for token in _TOKEN.finditer(script):
        if token[1] and not (token[1] == "`" and "${" in token[2]):
            yield String(*token.span(2), _ESCAPE.sub(_character, token[2]))


def without_comments(script: str) -> str:
    return _TOKEN.sub(lambda token: token[0] if token[1] else " ", script)


def escape(text: str) -> str:
    """Fit for any kind of quotes."""
    return _SPECIAL.sub(lambda special: {"\n": "\\n", "\r": "\\r"}.get(special[0], "\\" + special[0]), text)


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else {"n": "\n", "r": "\r", "t": "\t"}.get(escape[2], escape[2])
