"""Quotes and brackets: which belong together, and how those inside a line are put back."""

import re
from collections.abc import Callable

from sakura.translate.codes import Codes

UNWRITTEN = "\uffff"
"""Stands for the rest of a line that is still being written, so that what closes the line is put after it."""

_MOST = 20
_NARROW = r"\[[^ -~]{1,30}\]|<[^ -~]{1,30}>"
"""Around Japanese alone, these brackets spell no code."""


class Family:
    """Marks that a model uses for each other. `others` also spell codes or inches, so they count for less."""

    def __init__(self, pairs: str, others: str) -> None:
        self.openers, self.closers = pairs[::2], pairs[1::2]
        self.pair = re.compile(
            f"[{self.openers}][^{pairs}]{{1,30}}[{self.closers}]" + (f"|{_NARROW}" if "[" in others else "")
        )
        self._opening = self.openers + others[::2]
        self._others = others
        self._mark = re.compile(f"[{re.escape(pairs + others)}](?<![A-Za-z]’)")

    def marks(self, text: str, source: str = "") -> list[tuple[int, bool]]:
        """Each mark's place, and whether it opens. Those `others` that the `source` has stand for themselves."""
        marks, straight = [], False
        for found in self._mark.finditer(text):
            if not (found[0] in self._others and found[0] in source):
                straight ^= found[0] == '"'
                marks.append((found.start(), straight if found[0] == '"' else found[0] in self._opening))
        if straight and text[marks[-1][0]] == '"' and 2 * sum(opens for _, opens in marks[:-1]) >= len(marks):
            marks[-1] = marks[-1][0], False  # It closes a quote of another style.
        return marks

    def count(self, text: str) -> int:
        return len(self.marks(text, text))

    def around(self, text: str, source: str) -> tuple[bool, bool]:
        """Whether its first and its last character are marks whose partner is the other, or in another line."""
        partners, last = self._partners(text, source), len(text) - 1
        return partners.get((0, True), -1) in (None, last), partners.get((last, False), -1) in (None, 0)

    def widest(self, text: str, source: str) -> int:
        """The most characters that a pair takes, with what it encloses."""
        pairs = self._partners(text, source).items()
        return max((partner - place + 1 for (place, _), partner in pairs if partner is not None), default=0)

    def unpaired(self, text: str, source: str) -> tuple[bool, bool]:
        """Whether it closes what it has not opened, and whether it leaves something open."""
        alone = {opens for (_, opens), partner in self._partners(text, source).items() if partner is None}
        return False in alone, True in alone

    def _partners(self, text: str, source: str) -> dict[tuple[int, bool], int | None]:
        partners: dict[tuple[int, bool], int | None] = {}
        stack = []
        for place, opens in self.marks(text, source):
            partners[place, opens] = None
            if opens:
                stack.append(place)
            elif stack:
                partners[place, False] = start = stack.pop()
                partners[start, True] = place
        return partners


QUOTES = Family("「」『』〝〟“”‘’", '""')
BRACKETS = Family("（）()【】〔〕［］《》〈〉＜＞≪≫⦅⦆｟｠〖〗｛｝", "[]<>")

_CORNERS = {"「": "」", "『": "』", "〝": "〟"}
_CORNER = re.compile("[「『〝]")
_ROUND = re.compile('[“”‘’"]')
_ANY_MARK = re.compile(
    f'[{re.escape(QUOTES.openers + QUOTES.closers + BRACKETS.openers + BRACKETS.closers + "[]<>")}"]'
)


def rewrapped(family: Family, source: str, line: str, render: Callable[[str], str], codes: Codes) -> str:
    """A lost pair goes back around its words, where those are known and stand once in the line."""
    pairs = family.pair.findall(source)[:_MOST]
    if not pairs or len(_ANY_MARK.findall(line)) >= len(_ANY_MARK.findall(source)):
        return line
    for pair in pairs:
        words = render(pair[1:-1])
        start = line.find(words)
        end = start + len(words)
        if len(words) < 2 or line.count(words) != 1 or _ANY_MARK.search(line, max(start - 1, 0), end + 1):
            continue
        if not any(first < start < last or first < end < last for first, last in codes.spans(line)):
            line = line[:start] + pair[0] + words + pair[-1] + line[end:]
    return line


def restyled(source: str, line: str, codes: Codes) -> str:
    """The line's quotes in the source's style, in the source's order."""
    if not (_ROUND.search(line) and (styles := _CORNER.findall(source))) or _ROUND.search(codes.without(source)):
        return line
    in_codes = {place for start, end in codes.spans(line) for place in range(start, end)}
    characters, closers = list(line), []
    further = iter(styles)
    for place, opens in QUOTES.marks("".join(" " if at in in_codes else sign for at, sign in enumerate(line))):
        if opens:
            characters[place] = next(further, styles[0])
            closers.append(_CORNERS[characters[place]])
        elif closers:
            characters[place] = closers.pop()
    return "".join(characters)
