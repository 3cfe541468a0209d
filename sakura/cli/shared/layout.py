"""Align and wrap text by its width on the screen. Chinese is double width, and has no spaces to break at."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from sakura.cli.shared.language import local
from sakura.i18n import Text, verbatim

_HAN, _OPENING, _CLOSING = "\u4e00-\u9fff", "“（", "，。、；：？！”）…"
_UNBREAKABLE = re.compile(rf" ?(?:[{_OPENING}]*(?:[{_HAN}]|[^ {_HAN}{_OPENING}{_CLOSING}]+)[{_CLOSING}]*|\S)")
"""A Chinese character or a Latin word, with the punctuation that must share its line and the space before it."""


def left(text: Text, width: int) -> Text:
    shown = local(text)
    return verbatim(shown + " " * (width - cell_len(shown)))


def right(text: Text, width: int) -> Text:
    shown = local(text)
    return verbatim(" " * (width - cell_len(shown)) + shown)


def table(rows: Sequence[Sequence[str]]) -> Iterator[Text]:
    """Indented lines, with each column as wide as its widest cell."""
    cells = [list(map(verbatim, row)) for row in rows]
    widths = [max(cell_len(local(cell)) for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        yield verbatim("  " + "  ".join(map(left, row, widths)).rstrip())


def wrap(text: Text, width: int) -> list[str]:
    """A word that is wider than a line, such as an address, stays whole."""
    lines: list[str] = []
    for piece in _UNBREAKABLE.findall(" ".join(local(text).split())):
        if lines and cell_len(lines[-1] + piece) <= width:
            lines[-1] += piece
        else:
            lines.append(piece.lstrip())
    return lines
