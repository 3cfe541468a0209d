"""Put back what stands around a line's words: symbols, a list mark, a speaker's label, quotes and brackets.

They nest, as in `📱（健太）「着いた♪」`, so they are taken off both lines from the outside in.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple
from unicodedata import normalize

from sakura.translate.faces import cover_faces
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs.labels import AS_WORD, label_of, rendering, restored_label
from sakura.translate.guard.repairs.pairs import BRACKETS, QUOTES, UNWRITTEN, Family, restyled, rewrapped
from sakura.translate.guard.repairs.pauses import opening_pause, with_closing_pause
from sakura.translate.guard.repairs.script import simplest
from sakura.translate.guard.repairs.spelled import is_spelled_out
from sakura.utils.japanese import HAN

_SYMBOLS = "※†‡^←↑→↔-⇿⌚-⏿■-➿⬀-⯿\U0001f000-\U0001faff"
_FILLERS = "～〜~ 　\ufe0f\u200d"
_SYMBOL = re.compile(f"[{_SYMBOLS}]")
_SYMBOL_RUN = re.compile(f"[{_SYMBOLS}{_FILLERS}]*")
_DECORATION = re.compile("(?:[★☆☀-➿\U0001f000-\U0001faff][\ufe0f\u200d]?)+")
_BOUNDARY = re.compile(r"[，、。！？…\s]+|$")

_LIST_MARK = re.compile(
    r"(?:[・･•·●*＊\-－](?![・･•·●*＊\-－\d])|[>＞]+(?![<＜_＿.])|〇(?![〇×年月日時円をがのにでか印])"
    r"|[①-⒛ⓐ-ⓩⒶ-Ⓩ㈠-㈩㊀-㊉]|[(（]?\d{1,3}[)）]|\[\d{1,3}\]|[QAＱＡ]?\d{1,3}(?:[.．-]\d{1,2})*[.．、：:](?!\d)"
    r"|(?:[IVX]{2,4}|[A-Za-zＡ-Ｚａ-ｚⅠ-ⅻ])(?:[)）]|\.(?![A-Za-z.])|．(?!．|[A-Za-zＡ-Ｚａ-ｚ]．))"
    r"|[一二三四五六七八九十]{1,3}[、．](?![一二三四五六七八九十\d]))\s*"
)
_INITIAL = re.compile("[A-ZＡ-Ｚ][.．] ?[ァ-ヺ]")
_ENCLOSED = re.compile(r'([～〜~＝=＊*＿－\-"]++)((?:(?!\1).)+)(\1)|(\[)([^\[\]]+)(\])|(<)([^<>]+)(>)')
_ENCLOSING = '～〜~＝=＊*＿－-—"“”「」『』[]［］【】<>＜＞《》〈〉（）()'
_LIST_MARK_IN_WORDS = re.compile("[(（]?第?[一二三四五六七八九十]{1,3}[)）、，.]|\\d{1,3}(?:[.-]\\d{1,2})*，")

_LABEL_OPENERS = BRACKETS.openers + "[<"

_MAY_OPEN_FRAME = re.compile(f"[^ぁ-ヺ{HAN}]|[一二三四五六七八九十]+[、．]")
_FRAME_MARK = re.compile(rf"[{_SYMBOLS}「」『』〝〟（）()【】〔〕［］《》〈〉＜＞≪≫⦅⦆｟｠〖〗｛｝\[<：:―—…‥～〜]")
_WORDS = re.compile(f"(?:[ぁ-ゖァ-ネハ-ヺ{HAN}々A-Za-z，。！？]++|(?<=\\w)ー|(?<![一二三四五六七八九十\\d])、)+")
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
    source, heads, tails = original.text, "", ""
    if not _may_be_framed(source) or _WORDS.split(source) == _WORDS.split(line):
        return line
    for _ in range(_DEEPEST):
        found = ((name, layer) for name, find in _LAYERS if (layer := find(original, source, line)))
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
        line = _decorated(source, with_closing_pause(source, line))
    return heads + line + tails


def _may_be_framed(source: str) -> bool:
    return bool(_MAY_OPEN_FRAME.match(source) or _FRAME_MARK.search(source)) or "ノシ" in source or "ﾉｼ" in source


def opening_length(source: str) -> int:
    """How far a label, or a list mark such as Ａ．, reaches. Until then, a reply's first letters may be part of it."""
    first = next((at for at, character in enumerate(source) if character.isalnum()), 0)
    mark = _LIST_MARK.match(source, first) if source[first : first + 1].isalpha() else None
    return opening.end() if (opening := mark or label_of(source)) else 0


def may_have_moved(source: str, opening: str) -> bool:
    """Whether a reply opens without its source's list mark or bracketed label. Only its end tells if that is lost."""
    if _LIST_MARK.match(source):
        return not _LIST_MARK.match(opening)
    return source[0] in _LABEL_OPENERS and opening[0] not in _LABEL_OPENERS and label_of(source) is not None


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
        signs = set(wanted).difference(_FILLERS)
        return (
            wanted
            if any(line.count(sign) < source.count(sign) and not _is_said(sign, source, line) for sign in signs)
            else given
        )

    head, tail = choose(source[:start], line[:first]), choose(source[end:], line[last:])
    return Layer(source[start:end], line[first:last], head, tail, first)


def _is_said(sign: str, source: str, line: str) -> bool:
    """In 星を見る★, the 星 of the translation is the source's own."""
    return is_spelled_out(sign, line) and not is_spelled_out(sign, "".join(map(simplest, source)))


def _inside_symbols(text: str) -> tuple[int, int]:
    covered = cover_faces(text, "★")
    opening, close = (len(run[0]) if (run := _SYMBOL_RUN.match(side)) else 0 for side in (covered, covered[::-1]))
    return opening, len(text) - close


def _pause(original: Original, source: str, line: str) -> Layer | None:
    if not (pause := opening_pause(source, line)):
        return None
    end, head, start = pause
    return Layer(source[end:], line[start:], head, start=start)


def _enclosure(original: Original, source: str, line: str) -> Layer | None:
    """As in ～序章～ and [お知らせ]. These signs have other uses, so a reply that has a pair of its own keeps that."""
    if not (found := _ENCLOSED.fullmatch(source)) or _opens_with_code(original, source):
        return None
    head, inside, tail = filter(None, found.groups())
    if line[0] in _ENCLOSING and (line[0] != head[0] or tail[0] in line.lstrip(head)):
        words = line.strip(_ENCLOSING)
        start = line.find(words)
        return Layer(inside, words, line[:start], line[start + len(words) :], start)
    words = line.lstrip(head)
    return Layer(inside, words.rstrip(tail), head, tail, len(line) - len(words))


def _opens_with_code(original: Original, source: str) -> bool:
    return source.startswith(tuple(original.parts[1::2]))


def _list_mark(original: Original, source: str, line: str) -> Layer | None:
    if not (mark := _LIST_MARK.match(source)):
        return None
    given = _LIST_MARK.match(line) or _LIST_MARK_IN_WORDS.match(line)
    if not given and _INITIAL.match(source) and normalize("NFKC", line[0]) == normalize("NFKC", source[0]):
        return None
    start = given.end() if given else len(mark[0].strip()) * line.startswith(mark[0].strip())
    if not start and _is_a_word(mark[0].strip(), source, line):
        return None
    return Layer(source[mark.end() :], line[start:], mark[0], start=start)


def _is_a_word(mark: str, source: str, line: str) -> bool:
    """Whether the reply has the mark in another place, as 选择① has for ①を選ぶ, or in words, as 问： has for Q."""
    if len(mark) > 1:  # Alone, ① would become a digit.
        mark, source, line = (normalize("NFKC", text) for text in (mark, source, line))
    return line.count(mark) >= source.count(mark) or source.startswith(mark + "を") or is_spelled_out(mark[0], line)


def _label(original: Original, source: str, line: str) -> Layer | None:
    label = None if _opens_with_code(original, source) else label_of(source)
    if not (label and (restored := restored_label(original, label, line))):
        return None
    head, start = restored
    return Layer(source[label.end() :], line[start:], head, start=start)


def _stop_outside(original: Original, source: str, line: str) -> Layer | None:
    """The full stop of 「はい」。 is taken off, so that the quotes stand at the edges."""
    if not (source.endswith(("」。", "』。")) and source[0] in "「『") or QUOTES.count(line) > 1:
        return None
    words = line.removesuffix("。")
    return Layer(source[:-1], words, "", line[len(words) :])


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
        sign = run[0][0]
        lost = line.count(sign) < source.count(sign, 0, run.end())
        if lost and not (AS_WORD.match(source, run.end()) or _is_said(sign, source, line)):
            place = len(line) * run.start() / len(source)
            at = min((found.start() for found in _BOUNDARY.finditer(line)), key=lambda start: abs(start - place))
            line = line[:at] + run[0] + line[at:]
    return line


_LAYERS: Sequence[tuple[str, Callable[[Original, str, str], Layer | None]]] = (
    ("symbols", _symbols),
    ("symbols", _pause),
    ("brackets", _enclosure),
    ("marks", _list_mark),
    ("labels", _label),
    ("quotes", _stop_outside),
    ("quotes", partial(_pair, QUOTES)),
    ("brackets", partial(_pair, BRACKETS)),
)
"""Each with the name of the repair that it is part of."""
