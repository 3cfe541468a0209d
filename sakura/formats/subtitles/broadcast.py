"""Undo the typesetting of ASS files made from broadcast captions, which would cut a sentence into scraps."""

import re
from typing import NamedTuple

from sakura.formats.account import Noted, Reason
from sakura.formats.inline import Mark
from sakura.utils.japanese import KANA

PICTURED = r"\[外[:：][0-9A-Fa-f]{8,32}\]"
"""What stands for a character that the broadcast sent as a picture, and of which nothing more is known."""

_BLOCK = re.compile(r"\{[^{}]*\}")
_HALF_WIDTH = re.compile(r"\\fscx(?:50|100)(?![0-9.])")
_SCALED_OTHERWISE = re.compile(r"\\fscy(?!100)|\\t\(|\\fscx(?!(?:50|100)(?![0-9.]))")
_SMALL_KANA = re.compile(rf"\{{\\fscx50\\fscy50\}}([{KANA}ー]+)\{{\\fscx100\\fscy100\}}")
_STYLED_SPACE = re.compile(r"\{(\\[^{}()]*)\}((?:[ 　]|\\h)+)\{(\\[^{}()]*)\}")
_SETTING = re.compile(r"\\(fn|r|[1-4]?[a-z]+)([^\\}]*)")
_LOOKS = re.compile(r"\{(?:\\(?:[1-4]?c&|fn|fs[0-9])[^\\{}()]*+)++\}")
_PLACEMENT = frozenset({"pos", "move", "an", "a", "fad", "fade", "org"})

_POSITION = re.compile(r"\\pos\([^,()]*,\s*(-?[0-9]{1,6})")
_SIZE = re.compile(r"\\fs([0-9]{1,6})")
_HEIGHT = re.compile(r"\\fscy([0-9]{1,6})")
_OPENING = re.compile(r"(?:\{[^{}]*\})*")
_RUBY_STYLE = re.compile(r"(?i)rub[iy]|furigana|ルビ|ふりがな|注音")
_USUAL_SIZE = 60


def without_typesetting(cue: str, noted: Noted) -> str:
    """Without half-width letters, the styling of mere spaces, and small readings within the row."""
    if "{" not in cue:
        return cue
    noted += [(Reason.RUBY, reading) for reading in _SMALL_KANA.findall(cue)]
    cue = _SMALL_KANA.sub("", cue)
    if r"\fscx50" in cue and not _SCALED_OTHERWISE.search(cue):
        cue = _BLOCK.sub(lambda block: _HALF_WIDTH.sub("", block[0]), cue).replace("{}", "")
    return _without_repeated_tags(_without_styled_spaces(cue, noted))


def pictured(code: str) -> Mark[str]:
    return Mark("atom", code, word=True, reason=Reason.PICTURE)


def _without_repeated_tags(cue: str) -> str:
    """A block of colours or fonts that says again what the one before it said changes nothing."""
    last = ""

    def unless_repeated(block: re.Match[str]) -> str:
        nonlocal last
        if block[0].isascii() and _LOOKS.fullmatch(block[0]) and last.endswith(block[0][1:]):
            return ""
        last = block[0]
        return last

    return _BLOCK.sub(unless_repeated, cue)


def ends_squeezed(cue: str) -> bool:
    """Whether its last letters are set at half width."""
    return _HALF_WIDTH.findall(cue)[-1:] == [r"\fscx50"] and not _SCALED_OTHERWISE.search(cue)


def _without_styled_spaces(cue: str, noted: Noted) -> str:
    """Tags before a space go if those after it undo them."""
    in_force: dict[str, str] = {}
    position = 0

    def plain(space: re.Match[str]) -> str:
        nonlocal position
        in_force.update(_SETTING.findall(cue, position, space.start()))
        before, after = dict(_SETTING.findall(space[1])), dict(_SETTING.findall(space[3]))
        if after == {"r": ""}:
            undone = in_force.keys() <= _PLACEMENT
        else:
            # A setting that the cue has not made yet comes from its style, to which the second tag returns.
            undone = before.keys() == after.keys() and all(
                in_force.get(name, value) == value != before[name] for name, value in after.items()
            )
        if not undone or not space.start() or not before.keys().isdisjoint(_PLACEMENT | {"k", "kf", "ko", "p"}):
            position = space.start()
            return space[0]
        position = space.end()
        noted.append((Reason.SPACE_STYLE, space[0]))  # It may name a font.
        return space[2].replace(r"\h", " ")

    return _STYLED_SPACE.sub(plain, cue)


class Setting(NamedTuple):
    """How a cue is set on the screen."""

    height: float
    y: int | None
    named_ruby: bool

    @classmethod
    def of(cls, cue: str, style: str, style_size: float | None) -> "Setting":
        opening = found[0] if (found := _OPENING.match(cue)) else ""
        named_ruby = bool(_RUBY_STYLE.search(style))
        size, scale, position = _SIZE.search(opening), _HEIGHT.search(opening), _POSITION.search(opening)
        height = int(size[1]) if size else style_size or _USUAL_SIZE / (1 + named_ruby)
        if scale and r"\t(" not in opening:
            height *= int(scale[1]) / 100
        return cls(height, int(position[1]) if position else None, named_ruby)

    def annotates(self, other: "Setting") -> Reason | None:
        """Why kana in this setting are the reading of kanji in the other, if they are."""
        if self.named_ruby and self.height < other.height:
            return Reason.RUBY
        if self.y is None or other.y is None or self.height > 0.6 * other.height:
            return None
        return Reason.GUESSED_RUBY if abs(self.y - other.y) <= 2 * other.height else None
