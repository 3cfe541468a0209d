"""Close up words that came back with spaces in them, and cut a repeat to the source's count."""

import re
import unicodedata

from sakura.translate.batching import sentences
from sakura.translate.guard.loops import repeats_in
from sakura.translate.guard.original import Original
from sakura.utils.japanese import HAN

_LATIN = "A-Za-zＡ-Ｚａ-ｚ"
_WORDS = (
    re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:[-./@'&:,_?=+#]{1,3}[A-Za-z0-9]++|\+\+|#)+"),
    re.compile(rf"[{_LATIN}]+[\d_][{_LATIN}\d_]*"),
    re.compile(rf"[{_LATIN}]{{2,}}|\d{{2,}}"),
)
"""Compounds such as Wi-Fi, then names such as MP3, then their parts."""
_LETTER_BY_LETTER = re.compile(f"(?:[{HAN}] ){{3}}[{HAN}]")
_SPACE_IN_CHINESE = re.compile("(?<=[^ -~]) (?=[^ -~])")
_MOST_WORDS = 50
_LONGEST = 100
_SENTENCE = 5
"""Characters of the shortest sentence that is never doubled for emphasis."""
_TWICE = re.compile(r"(\w{2,12})\W?\1")
_SAMPLED = 5
_ONE_REPEATED = re.compile(rf"([{HAN}])\W{{0,2}}+\1\W{{0,2}}+\1")
_REPEAT = re.compile(rf"([{HAN}]{{1,12}}?)(?:[^\w\n]{{0,2}}\1){{3,}}")


def joined(original: Original, line: str) -> str:
    """A code is also known again in full-width characters."""
    words = original.parts[1::2]
    spaced = " " in line or "　" in line
    if not (words or spaced):
        return line
    if _LETTER_BY_LETTER.search(line) and len(original.text.split()) == 1:
        line = _SPACE_IN_CHINESE.sub("", line)
    if spaced:
        words += [word for pattern in _WORDS for word in pattern.findall(original.words)]
    for word in list(dict.fromkeys(words))[:_MOST_WORDS]:
        if line.count(word) < original.text.count(word) and len(word) <= _LONGEST:
            line = _join(word, line, is_code=word in original.parts[1::2])
    return line


def _join(word: str, line: str, is_code: bool) -> str:
    characters = unicodedata.normalize("NFKC", word).replace(" ", "")
    pattern = "[ 　]*".join(f"[{re.escape(character)}{_wide(character)}]" for character in characters)
    if is_code:
        return re.sub(pattern, lambda _: word, line)
    alike = r"\d" if word.isdigit() else f"[{_LATIN}]"
    return re.sub(f"(?<!{alike}){pattern}(?!{alike})", lambda found: "".join(found[0].split()), line)


def _wide(character: str) -> str:
    return chr(ord(character) + 0xFEE0) if "!" <= character <= "~" else ""


def _may_repeat(line: str) -> bool:
    """A quick test, as the search is slow. A repeat of a longer unit shows in some of the pairs that are sampled."""
    for start in range(0, len(line) - 1, _SAMPLED):
        if line.count(line[start : start + 2]) > 2:
            return True
    return _ONE_REPEATED.search(line) is not None


def _is_said_once(source: str) -> bool:
    return len(sentences(source, clauses=True)) == 1 == len(sentences(source)) and not _TWICE.search(source)


def trimmed(original: Original, line: str) -> str:
    """Where the source repeats a word and the model has lost count. A repeat that the source lacks is a loop."""
    half = line[: len(line) // 2]
    if line == 2 * half and len(half) >= _SENTENCE and half[-1] in "。！？" and _is_said_once(original.words):
        return half
    if not (_may_repeat(line) and _REPEAT.search(line)):
        return line
    runs = {period: times for period, times in repeats_in(original.words).items() if period * times > 2}
    if not runs and (twice := _TWICE.search(original.words)):
        runs = {len(twice[1]): 2}

    def cut(found: re.Match[str]) -> str:
        unit = found[1]
        # One hanzi may stand for each syllable, or be doubled in a word, as in 谢谢.
        most = max(times * (min(period, 2) if len(unit) == 1 else 1) for period, times in runs.items())
        ends = [each.end() for each in re.finditer(unit, found[0])]
        return found[0][: ends[min(most, len(ends)) - 1]]

    return _REPEAT.sub(cut, line) if runs else line
