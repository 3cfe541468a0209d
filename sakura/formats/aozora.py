"""The editors' notes of Aozora Bunko, which converters of web novels write too."""

import re
from contextlib import suppress
from typing import NamedTuple

from sakura.formats.account import Noted, Reason
from sakura.formats.base import trim
from sakura.formats.ruby import Ruby

NOTE = r"［＃(?:[^［］]|［[^［］]*］)*］"
_NOTES = re.compile(f"(?<!※){NOTE}")
_EDGE = re.compile(rf"(?:\s|{NOTE})*+")
_GAIJI = re.compile(f"※({NOTE})(?:《([^《》]+)》)?")
_JIS_CODE = re.compile(r"(?<![0-9-])([12])-([0-9]{1,2})-([0-9]{1,2})(?![0-9])")
_UNICODE_CODE = re.compile(r"U\+([0-9A-Fa-f]{4,5})")
_RESERVED = {
    "始め二重山括弧": "《",
    "終わり二重山括弧": "》",
    "縦線": "｜",
    "始め角括弧": "［",
    "終わり角括弧": "］",
    "米印": "※",
}
"""The characters of the markup, which the text itself has to spell as notes."""
# While a line is read, code points that no text uses stand in for those that are mere text.
_HIDE = {ord(character): 0xFDD0 + index for index, character in enumerate(_RESERVED.values())}
_SHOW = {stand_in: character for character, stand_in in _HIDE.items()}
_QUOTING = re.compile(r"［＃(?:ルビの)?「(.+)」((?:は|に|の).*)］")
_SIDE_NOTE = re.compile(r"(?<![（〔])(［＃割り注］)(?![（〔])([^［］]+)(［＃割り注終わり］)")
"""A remark in small type within a line. Without its notes it would run into the sentence, so it gets parentheses."""
_READING_MARK = re.compile(r"［＃(?:[一二三四上中下甲乙丙丁天地人]?レ?|（.*）)］")
_RULE = re.compile(r"-{10,}\s*")
_COLOPHON_LINES = 100


class Sentence(NamedTuple):
    """A line, as the text to translate and what goes around its translation."""

    before: str
    text: str
    after: str
    heading: bool = False

    def around(self, translation: str) -> str:
        # A note such as ［＃「序」は中見出し］ finds its target by quoting it.
        after = self.after.replace(f"［＃「{self.text}」", f"［＃「{translation}」")
        return self.before + translation + after


def read_line(line: str, ruby: Ruby, noted: Noted) -> Sentence:
    if "［＃" not in line:
        indent, text, padding = trim(line)
        return Sentence(indent, ruby.strip(text, noted), padding)

    edge = _EDGE.match(line)
    before = edge[0] if edge else ""
    rest = _GAIJI.sub(lambda match: _gaiji(match, noted), line[len(before) :])
    rest = _SIDE_NOTE.sub(r"\1（\2）\3", rest)
    notes = list(_NOTES.finditer(rest))
    end = len(rest.rstrip())
    trailing = []
    while notes and notes[-1].end() == end:
        trailing.append(notes[-1][0])
        end = notes.pop().start()
    text = ruby.strip(_NOTES.sub("", rest[:end]), noted).strip()

    # A note on some of the Japanese words goes with them. Any other stays, at the end of the line if it was inside.
    inner = [note[0] for note in notes]
    marks = set(inner)
    ranges = {note for note in (*inner, *trailing) if note.endswith("終わり］") and "ここで" not in note}
    partial = {mark for close in ranges if marks & (pair := {close, close[:-4] + "］"}) for mark in pair}
    following = [*inner, *reversed(trailing)]
    leading = _NOTES.findall(before)
    kept = {*leading, *(note for note in following if _outlives(note, text))} - partial
    noted += [(Reason.LAYOUT_NOTE if note in kept else Reason.WORD_NOTE, note) for note in (*leading, *following)]
    before = _NOTES.sub(lambda note: note[0] if note[0] in kept else "", before)
    after = "".join(note for note in following if note in kept) + rest[len(rest.rstrip()) :]
    return Sentence(before, text.translate(_SHOW), after.translate(_SHOW), "見出し］" in line)


def _outlives(note: str, text: str) -> bool:
    if quoting := _QUOTING.fullmatch(note):
        return quoting[1] == text
    return not _READING_MARK.fullmatch(note)


def _gaiji(match: re.Match[str], noted: Noted) -> str:
    """The character that a note describes, else its reading, else the note itself."""
    note, reading = match.groups()
    character = described(note).translate(_HIDE)
    if not character and not reading:
        return f"※［{note[1:-1].translate(_HIDE)}］"
    noted.append((Reason.WORD_NOTE, note))
    return f"{character}《{reading}》" if character and reading else character or reading


def described(note: str) -> str:
    """The character that a note gives by its code or name, mostly because Shift_JIS lacks it, or else nothing."""
    if (code := _UNICODE_CODE.search(note)) and (character := chr(int(code[1], 16))).isprintable():
        return character
    if code := _JIS_CODE.search(note):
        plane, row, cell = map(int, code.groups())
        with suppress(ValueError):
            return (b"\x8f" * (plane - 1) + bytes([row + 0xA0, cell + 0xA0])).decode("euc_jis_2004")
    return _RESERVED.get(note.strip("［＃］"), "")


def apparatus(lines: list[str]) -> tuple[set[int], bool]:
    """The indexes of the lines of the legend and the colophon, and whether the legend declares ruby."""
    found: set[int] = set()
    declared = False
    legend = colophon = None
    for index, line in enumerate(lines):
        if line.startswith("【テキスト中に現れる記号について】"):
            legend = index
        elif line.startswith("底本：") and colophon is None:
            colophon = index
        elif legend is not None and _RULE.fullmatch(line):
            if index - legend <= _COLOPHON_LINES:
                found.update(range(legend, index))
                declared = declared or any(entry.startswith("《》") for entry in lines[legend:index])
            legend = None
        elif colophon is not None and line.startswith("このファイルは、インターネットの図書館"):
            if index - colophon <= _COLOPHON_LINES:
                found.update(range(colophon, index + 1))
            colophon = None
    return found, declared
