"""Put back what stands around a line's words: symbols, a list mark, a speaker's label, quotes and brackets.

They nest, as in `📱（健太）「着いた♪」`, so they are taken off both lines from the outside in.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sakura.translate.faces import cover_faces
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs.labels import AS_WORD, label_of, rendering, restored_label
from sakura.translate.guard.repairs.pairs import BRACKETS, QUOTES, UNWRITTEN, Family, restyled, rewrapped
from sakura.utils.japanese import HAN

_SYMBOLS = "※←↑→↔-⇿⌚-⏿■-➿⬀-⯿\U0001f000-\U0001faff"
_FILLERS = "～〜~ 　\ufe0f\u200d"
_SYMBOL = re.compile(f"[{_SYMBOLS}]")
_SYMBOL_RUN = re.compile(f"[{_SYMBOLS}{_FILLERS}]*")
_DECORATION = re.compile("(?:[★☆☀-➿\U0001f000-\U0001faff][\ufe0f\u200d]?)+")
_BOUNDARY = re.compile(r"[，、。！？…\s]+|$")

_LIST_MARK = re.compile(
    r"(?:[・･•·●*＊\-－](?![・･•·●*＊\-－\d])|[①-⒛]|[(（]?\d{1,3}[)）]|\d{1,3}(?:[.．]\d{1,2})*[.．、](?!\d))\s*"
)
_LIST_MARK_IN_WORDS = re.compile("[(（]?第?[一二三四五六七八九十]{1,3}[)）、，.]")

_MAY_BE_FRAMED = re.compile(rf"^[^ぁ-ヺ{HAN}]|[{_SYMBOLS}「」『』〝〟（）()【】〔〕［］《》〈〉＜＞≪≫⦅⦆｟｠：]|ノシ|ﾉｼ")
_WORDS = re.compile(f"[ぁ-ゖァ-ネハ-ヺー{HAN}々A-Za-z，、。！？…]+")
"""All that no repair puts back. ノ is left out, as it may be the arm of a face."""
_DEEPEST = 8


class Layer(NamedTuple):
    """What is inside it in the source and in the reply, and what belongs around the latter."""

    source: str
    reply: str
    head: str
    tail: str = ""
    start: int = 0
    """Where `reply` begins in the line that it was taken from."""


def framed(original: Original, line: str) -> str:
    if not _MAY_BE_FRAMED.search(original.text) or _WORDS.split(original.text) == _WORDS.split(line):
        return line
    source, heads, tails = original.text, "", ""
    for _ in range(_DEEPEST):
        found = ((name, layer) for name, find in _LAYERS.items() if (layer := find(original, source, line)))
        name, layer = next(found, ("", None))
        if not (layer and layer.reply and layer.source):
            break
        given = line[: layer.start], line[layer.start + len(layer.reply) :]
        head, tail = given if name in original.off else (layer.head, layer.tail)
        source, line, heads, tails = layer.source, layer.reply, heads + head, tail + tails
    for name, family in (("quotes", QUOTES), ("brackets", BRACKETS)):
        if name not in original.off:
            line = rewrapped(family, source, line, partial(rendering, original), original.codes)
    if "quotes" not in original.off:
        line = restyled(source, line, original.codes)
    if "symbols" not in original.off and not line.endswith(UNWRITTEN):
        line = _decorated(source, line)
    return heads + line + tails


def _symbols(original: Original, source: str, line: str) -> Layer | None:
    """Faces count as symbols."""
    start, end = _inside_symbols(source)
    if AS_WORD.match(source, start) or not _SYMBOL.search(cover_faces(source[:start], "★")):
        start = 0
    if AS_WORD.match(source, len(source)) or not _SYMBOL.search(cover_faces(source[end:], "★")):
        end = len(source)
    if (start, end) == (0, len(source)):
        return None
    first, last = _inside_symbols(line)
    first, last = first if start else 0, last if end < len(source) else len(line)

    def choose(wanted: str, given: str) -> str:
        lost = any(line.count(sign) < source.count(sign) for sign in set(wanted).difference(_FILLERS))
        return wanted if lost else given

    head, tail = choose(source[:start], line[:first]), choose(source[end:], line[last:])
    return Layer(source[start:end], line[first:last], head, tail, first)


def _inside_symbols(text: str) -> tuple[int, int]:
    covered = cover_faces(text, "★")
    opening, close = (len(run[0]) if (run := _SYMBOL_RUN.match(side)) else 0 for side in (covered, covered[::-1]))
    return opening, len(text) - close


def _list_mark(original: Original, source: str, line: str) -> Layer | None:
    if not (mark := _LIST_MARK.match(source)):
        return None
    given = _LIST_MARK.match(line) or _LIST_MARK_IN_WORDS.match(line)
    start = given.end() if given else len(mark[0].strip()) * line.startswith(mark[0].strip())
    return Layer(source[mark.end() :], line[start:], mark[0], start=start)


def _label(original: Original, source: str, line: str) -> Layer | None:
    if not ((label := label_of(source)) and (restored := restored_label(original, label, line))):
        return None
    head, start = restored
    return Layer(source[label.end() :], line[start:], head, start=start)


def _pair(family: Family, original: Original, source: str, line: str) -> Layer | None:
    if not (source[0] in family.openers or source[-1] in family.closers):
        return None
    opens, closes = family.around(source, source)
    first, last = family.around(line, source)
    if not (opens or closes):
        # Only the half that stands at the line's edge can be put back.
        unopened, unclosed = (
            family.unpaired(line, source) if family.count(line) < family.count(source) else (False, False)
        )
        opens, closes = unopened and source[0] in family.openers, unclosed and source[-1] in family.closers
        first = last = False
    elif (
        not (first or last)
        and family.count(line) >= family.count(source)
        and 3 * family.widest(line, source) > 2 * len(line)
    ):
        return None  # They are there, with a word or a stop outside.
    if not (opens or closes) or (family is QUOTES and line[0] == "《" and line[-1] == "》"):
        return None
    head, tail = source[:opens], source[len(source) - closes :]
    return Layer(source[opens : len(source) - closes], line[first : len(line) - last], head, tail, first)


def _decorated(source: str, line: str) -> str:
    """A ♪ or an emoji from inside the source goes to the break between clauses that is nearest to its place."""
    for run in list(_DECORATION.finditer(source))[:_DEEPEST]:
        if line.count(run[0][0]) < source.count(run[0][0], 0, run.end()) and not AS_WORD.match(source, run.end()):
            place = len(line) * run.start() / len(source)
            at = min((found.start() for found in _BOUNDARY.finditer(line)), key=lambda start: abs(start - place))
            line = line[:at] + run[0] + line[at:]
    return line


_LAYERS: dict[str, Callable[[Original, str, str], Layer | None]] = {
    "symbols": _symbols,
    "marks": _list_mark,
    "labels": _label,
    "quotes": partial(_pair, QUOTES),
    "brackets": partial(_pair, BRACKETS),
}
