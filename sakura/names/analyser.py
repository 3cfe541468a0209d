"""Cut Japanese into words with Sudachi, and pick out the noun phrases that could be names."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from sakura.errors import SetupError
from sakura.i18n import msg

HONORIFICS = (
    *("さん", "ちゃん", "くん", "さま", "どの", "せんぱい", "君", "様", "殿", "氏", "嬢", "卿", "姫"),
    *("先輩", "先生", "殿下", "陛下", "閣下", "博士", "隊長", "団長", "部長", "会長", "夫人"),
)
NOT_PART_OF_A_NAME = (*HONORIFICS, "たち", "達", "ら", "等", "ども", "自身", "宛")

Tag = Literal["person", "place", "unknown", "compound", "adverb", "common"]

# Each word becomes one letter, by the longest of these that its part of speech starts with.
_LETTERS: dict[tuple[str, ...], str] = {
    ("名詞", "固有名詞", "人名", "姓"): "S",
    ("名詞", "固有名詞", "人名"): "G",
    ("名詞", "固有名詞"): "L",
    ("名詞", "普通名詞", "副詞可能"): "a",
    ("名詞", "普通名詞"): "n",
    ("名詞", "数詞"): "d",
    ("接頭辞",): "p",
    ("接尾辞", "名詞的"): "x",
    ("連体詞",): "m",
    ("動詞",): "m",
    ("形容詞",): "m",
    ("助動詞",): "m",
}
_UNKNOWN, _DOT, _MODIFIER, _OTHER = "U", ".", "m", " "
_PHRASE = re.compile(r"p?[SGLUnd](?:\.?p?[SGLUndx])*|a(?![SGLUndp])")
_LONGEST_INPUT = 10_000
"""Characters. Sudachi refuses more than 49,149 bytes."""


class Phrase(NamedTuple):
    start: int
    end: int
    tag: Tag
    """`unknown` has a word that the dictionary lacks, and `compound` is made of words that it has."""
    modified: bool
    """Whether it follows a word such as その or 昔の, as names seldom do."""
    surname_end: int = 0
    """Where the given name starts, in a full name."""


class Analyser:
    """For one thread."""

    def __init__(self, dictionary: Path) -> None:
        from sudachipy import Dictionary
        from sudachipy.errors import SudachiError

        try:
            self._dictionary = Dictionary(dict=str(dictionary.absolute()))
        except SudachiError as error:
            message = msg("The dictionary {path} is damaged. Delete it, and it is fetched again.", path=dictionary)
            raise SetupError(message) from error
        self._tokenizer = self._dictionary.tokenizer(fields={"pos"})
        self._letters: dict[int, str] = {}

    def phrases(self, text: str) -> Iterator[Phrase]:
        words = list(self._tokenizer.tokenize(text[:_LONGEST_INPUT]))
        letters = "".join(self._letter(word.raw_surface(), word.part_of_speech_id(), word.is_oov()) for word in words)
        for found in _PHRASE.finditer(letters):
            first, last = found.span()
            # The trade of 明智探偵 is no part of the name.
            if (titled := re.fullmatch("([SG]+)n+x?", found[0])) and len(words[first + titled.end(1)]) > 1:
                last = first + titled.end(1)
            shape = letters[first:last]
            if "d" in shape and shape[0] not in "SG" and len(words[last - 1]) < 2:
                continue  # A number with its counter.
            start, end, modified = words[first].begin(), words[last - 1].end(), letters[first - 1 : first] == _MODIFIER
            yield Phrase(start, end, _tag(shape), modified, words[first].end() if shape == "SG" else 0)

    def readings(self, word: str) -> dict[str, bool]:
        """In katakana, each with whether it is a name's."""
        entries = sorted(
            (entry.part_of_speech()[2] == "人名", entry.reading_form()) for entry in self._dictionary.lookup(word)
        )
        return {reading: is_name for is_name, reading in reversed(entries)}

    def _letter(self, word: str, part_of_speech: int, unknown: bool) -> str:
        if word in NOT_PART_OF_A_NAME:
            return _OTHER
        if word in ("・", "＝", "="):
            return _DOT
        if word == "の":
            return _MODIFIER
        if part_of_speech not in self._letters:
            levels = self._dictionary.pos_of(part_of_speech) or ()
            known = (_LETTERS.get(levels[:depth]) for depth in (4, 3, 2, 1))
            self._letters[part_of_speech] = next(filter(None, known), _OTHER)
        letter = self._letters[part_of_speech]
        return _UNKNOWN if unknown and letter in "SGLn" else letter


def _tag(shape: str) -> Tag:
    if re.fullmatch("p?[SGL.]*[SG]d?", shape):
        return "person"
    if shape == "a":
        return "adverb"
    if _UNKNOWN in shape:
        return "unknown"
    if shape[0] in "SGL" and len(shape) < 3:
        return "place"
    return "compound" if len(shape.lstrip("p")) > 1 else "common"
