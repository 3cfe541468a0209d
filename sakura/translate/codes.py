"""Control codes: find them, set aside those at a line's edges, mask them, and check that they came back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from sakura.i18n import Text, msg
from sakura.translate.spellings import CODES, WORDS
from sakura.utils import patterns

_POSITIONAL = re.compile(r"%[^$(]*[sdif]|\{\}")
_TAG = re.compile(r"[<\[{](/?)([\w:-]++).*(?<!/)[>\]}]", re.ASCII)
_ESCAPE = re.compile(r"\\[A-Za-z]+\[|\{\\")
_PARTICLE = re.compile("[はがをにのともへ]|さん|くん|ちゃん|たち|[様君達]")
_SENTENCE_END = tuple("。！？!?」』…")
_MASKS = "↓↑★◆▲"
_LONGEST_MASK = 4


class Codes:
    """Finds the codes of one source line, in it and in its translations."""

    def __init__(self, source: str, protect: Sequence[str] = ()) -> None:
        # A user's pattern may depend on its surroundings, which change. What it matched is then sought as it stands.
        self._own: set[str] = set()
        if not protect:
            return
        lines = source.split("\n")
        own = {match[0] for pattern in protect for line in lines for match in patterns.finditer(pattern, line)} - {""}
        self._own = {code for code in own if not CODES.fullmatch(code)}
        self._sizes: dict[str, list[int]] = {}
        """The lengths of the user's codes, longest first, by their first character."""
        for first, size in sorted({(code[0], len(code)) for code in self._own}, reverse=True):
            self._sizes.setdefault(first, []).append(size)
        if self._own:
            self._start = re.compile(f"(?P<built_in>{CODES.pattern})|[{re.escape(''.join(self._sizes))}]", re.ASCII)

    def split(self, text: str) -> list[str]:
        """Text and codes by turns, with text, empty if need be, at both ends."""
        if not (self._own or CODES.search(text)):
            return [text]
        parts: list[str] = []
        done = 0
        for start, end in self.spans(text):
            parts += text[done:start], text[start:end]
            done = end
        return [*parts, text[done:]]

    def spans(self, text: str) -> list[tuple[int, int]]:
        return list(self._search(text)) if self._own else [match.span() for match in CODES.finditer(text)]

    def without(self, text: str) -> str:
        return "".join(self.split(text)[::2]) if self._own else CODES.sub("", text)

    def _all(self, text: str) -> list[str]:
        return self.split(text)[1::2] if self._own else CODES.findall(text)

    def _search(self, text: str) -> Iterator[tuple[int, int]]:
        """The user's codes are looked up, since one pattern of them all would try each in turn at every place."""
        done = 0
        while match := self._start.search(text, done):
            start = match.start()
            candidates = (text[start : start + size] for size in self._sizes.get(text[start], ()))
            code = next(filter(self._own.__contains__, candidates), match["built_in"])
            done = start + (len(code) if code else 1)
            if code:
                yield start, done

    def peel(self, line: str) -> tuple[str, str, str]:
        """The line's opening, the part that the model has to see, and its close.

        A code at an edge is set aside unless it is a word of the sentence or has a partner within it.
        """
        parts = self.split(line)
        if len(parts) == 1:
            core = line.strip()
            return line.partition(core) if core else (line, "", "")
        worded = [index for index in range(0, len(parts), 2) if parts[index].strip()] or [0]
        first, last = worded[0], worded[-1]
        closed = {_family(code) for code in parts[1::2] if code[1:2] == "/"}
        words = [i for i in range(1, len(parts), 2) if WORDS.fullmatch(parts[i]) and _family(parts[i]) not in closed]
        if first and _PARTICLE.match(parts[first]) and _may_be_word(parts[first - 1], closed):
            words.append(first - 1)
        if parts[last].rstrip().endswith(_SENTENCE_END):
            words = [index for index in words if index < last]
        if words:
            first, last = min(first, min(words) - 1), max(last, max(words) + 1)
        first, last = _with_partners(parts, first, last)
        middle = "".join(parts[first : last + 1])
        start = len("".join(parts[:first])) + len(middle) - len(middle.lstrip())
        end = start + len(middle.strip())
        return line[:start], line[start:end], line[end:]

    def fault(self, source: str, translation: str) -> Text | None:
        """What is wrong with the translation's codes, in words."""
        wanted, found = self._all(source), self._all(translation)
        if wanted == found:
            return None
        # Plain text in full-width brackets may come back in narrow ones, and look like a code.
        plain = unicodedata.normalize("NFKC", self.without(source))
        counts = Counter(wanted)
        found = [code for code in found if code in counts or (code.strip("<>[]{}") or code) not in plain]
        if lost := counts - Counter(found):
            return msg("The control code {code} is missing.", code=next(iter(lost)))
        if added := Counter(found) - counts:
            return msg("The control code {code} was added.", code=next(iter(added)))
        return None if _in_order(wanted, found) else msg("The control codes are out of order.")


def _family(code: str) -> str:
    """Codes of one family open and close the same thing."""
    if escape := _ESCAPE.match(code):
        return escape[0].upper()
    return code[0] + tag[2].lower() if (tag := _TAG.fullmatch(code)) else ""


def _may_be_word(code: str, closed: set[str]) -> bool:
    return _family(code) not in closed and not _ESCAPE.match(code)


def _with_partners(parts: list[str], first: int, last: int) -> tuple[int, int]:
    """Widen `parts[first:last]` until no code inside has one of its family outside."""
    families = {index: _family(parts[index]) for index in range(1, len(parts), 2)}
    latest = {family: index for index, family in families.items()}
    earliest = {family: index for index, family in reversed(families.items())}
    unseen = list(range(first + 1, last, 2))
    while unseen:
        if family := families[unseen.pop()]:
            low, high = min(first, earliest[family] - 1), max(last, latest[family] + 1)
            unseen += [*range(low + 1, first, 2), *range(last + 1, high, 2)]
            first, last = low, high
    return first, last


def _in_order(wanted: list[str], found: list[str]) -> bool:
    """Words and whole elements may move, as Chinese word order needs. All else keeps its order."""
    closed = {_family(code) for code in wanted if code[1:2] == "/"} - {""}
    tags = [[code for code in codes if _family(code) in closed] for codes in (wanted, found)]
    if tags[0] != tags[1] and not (_nested(tags[0]) and _nested(tags[1])):
        return False

    def fixed(codes: list[str]) -> tuple[list[str], list[str]]:
        rest = [code for code in codes if _family(code) not in closed and not code.endswith("/>")]
        return [code for code in rest if _POSITIONAL.fullmatch(code)], [c for c in rest if not WORDS.fullmatch(c)]

    return fixed(wanted) == fixed(found)


def _nested(tags: list[str]) -> bool:
    stack: list[str] = []
    for tag in tags:
        if tag[1] != "/":
            stack.append(_family(tag))
        elif not stack or stack.pop() != _family(tag):
            return False
    return not stack


class Mask:
    """Stands runs of an arrow in for codes. Sakura models keep those, and lose numbered placeholders."""

    def __init__(self, parts: Sequence[str]) -> None:
        """`parts` are text and what to hide by turns."""
        self._sign = next((sign for sign in _MASKS if sign not in "".join(parts[::2])), "\u2666")
        texts, self._hidden = [parts[0]], list[str]()
        for code, text in zip(parts[1::2], parts[2::2], strict=True):
            if self._hidden and not texts[-1]:  # Two runs side by side would read as one.
                self._hidden[-1] += code
                texts[-1] = text
            else:
                self._hidden.append(code)
                texts.append(text)
        # A run's length tells which it is. Models miscount long ones, so many codes are told by position alone.
        count = len(self._hidden)
        self._sizes = list(range(1, count + 1)) if count <= _LONGEST_MASK else [1] * count
        self.text = "".join(text + self._sign * size for text, size in zip(texts, [*self._sizes, 0], strict=True))

    def restore(self, translation: str) -> str:
        """With the wrong number of runs, nothing is restored, and the checks find the codes missing."""
        runs = re.compile(f"{self._sign}+")
        sizes = [len(run) for run in runs.findall(translation)]
        if len(self._hidden) == 1:  # A name may come twice. A code may not, which the checks will see.
            return runs.sub(lambda _: self._hidden[0], translation)
        if len(sizes) != len(self._hidden):
            return runs.sub("", translation)
        told = len(set(sizes)) == len(sizes) and sorted(sizes) == self._sizes
        hidden = iter([self._hidden[size - 1] for size in sizes] if told else self._hidden)
        return runs.sub(lambda _: next(hidden), translation)
