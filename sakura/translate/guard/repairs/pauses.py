"""The dashes, ellipses and tildes with which a line opens or trails off."""

import re

_LEADING = re.compile(r"(?:[―—─…‥]+|ーー+)\s*")
_TRAILING = re.compile("((?<![―—─…‥])[―—─…‥]++|(?<=[ぁ-ヺー])[～〜]++)[。！？!?]*+$")
_ANY = re.compile(r"(?:[―—─…‥⋯～〜~]|[.。・·\-－ー]{2,})+")
"""However a translation spells one."""
_STOPS = "。！？!?"


def opening_pause(source: str, line: str) -> tuple[int, str, int] | None:
    """Where the source's words begin, the pause that belongs before the reply's, and where those begin."""
    if not (pause := _LEADING.match(source)):
        return None
    if given := _ANY.match(line):
        return pause.end(), given[0], given.end()
    return pause.end(), pause[0] if _has_fewer(line, source) else "", 0


def with_closing_pause(source: str, line: str) -> str:
    if not ((pause := _TRAILING.search(source)) and _has_fewer(line, source)):
        return line
    words = line.rstrip(_STOPS)
    if not words[-1:].isalnum() or _ANY.search(line, len(words)):
        return line
    stops = line[len(words) :]
    return words + pause[1] + ("" if stops == "。" and not source.endswith("。") else stops)


def _has_fewer(line: str, source: str) -> bool:
    """A pause that has only moved is not lost."""
    return len(_ANY.findall(line)) < len(_ANY.findall(source))
