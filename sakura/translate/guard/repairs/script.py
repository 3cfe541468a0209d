"""Turn Traditional and Japanese forms of characters into Simplified ones."""

import re
from collections.abc import Callable
from functools import cache

from sakura.translate.glossary import targets
from sakura.translate.guard.original import Original
from sakura.utils.japanese import HAN

_HAN = re.compile(f"[{HAN}]")
_DISCUSSED = re.compile(f"(?<=[「『“])[{HAN}](?=[」』”](?:という|と書|の[漢文]?字))")
_TWOFOLD = re.compile("[後於]")
"""The Simplified character set has these Traditional forms too, for a few names."""
_BY_CONTEXT = re.compile("[著乾瞭藉夥]")
"""These are right in some Simplified words, such as 著名 and 乾坤."""


@cache
def _converter(name: str) -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC(name).convert
    return convert


@cache
def _rank(character: str) -> int:
    """Its level in GB 2312: 1 for the 3,755 everyday hanzi, 2 for the rest, and 3 for one outside that set."""
    code = character.encode("gb2312", "ignore")
    return 3 if not code else 1 if code < b"\xd8" else 2


@cache
def simplest(character: str) -> str:
    """A rare character whose Simplified form few fonts have stays as it is."""
    if not _HAN.match(character) or (_rank(character) < 3 and not _TWOFOLD.match(character)):
        return character
    if (simple := _converter("tw2s")(character)) != character:
        return simple if "\u4e00" <= simple <= "\u9fff" else character
    simple = _converter("t2s")(_converter("jp2t")(character))
    return simple if _rank(simple) < 3 else character


class _Evidence(dict[str, int]):
    """How much a character shows that a text is Chinese, in any script. One that Chinese hardly uses weighs against."""

    def __missing__(self, character: str) -> int:
        self[character] = {1: 2, 2: -1, 3: -6}[_rank(simplest(character))] if _HAN.match(character) else 0
        return self[character]


_evidence = _Evidence().__getitem__


@cache
def _suspects() -> re.Pattern[str]:
    """The characters that `simplest` may change: all hanzi but those of GB 2312, which fill its rows from B0 on."""
    cells = (bytes([row, cell]) for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF))
    simple = _TWOFOLD.sub("", "".join([cell.decode("gb2312", "ignore")[:1] for cell in cells]))
    return re.compile(f"[^\0-\u33ff{simple}\ua000-\uf8ff\ufb00-\U0001ffff]")


def is_simplified(text: str) -> bool:
    return not _suspects().search(text)


def simplified(original: Original, line: str) -> str:
    """Codes and the glossary's renderings stay. So does a line with no Chinese of its own, such as a name copied."""
    if is_simplified(line) or sum(map(_evidence, set(line).difference(original.text))) <= 0:
        return line
    characters = list(map(simplest, line))
    if "".join(characters) == line:
        return line
    if _BY_CONTEXT.search(line) and len(whole := _converter("tw2s")(line)) == len(line):
        for found in _BY_CONTEXT.finditer(line):
            characters[found.start()] = whole[found.start()]
    kept = [target for term in original.glossary.matches(original.words) for target in targets(term)]
    kept += _DISCUSSED.findall(original.text)
    spans = [found.span() for text in kept for found in re.finditer(re.escape(text), line)]
    for start, end in spans + original.codes.spans(line):
        characters[start:end] = line[start:end]
    return "".join(characters)
