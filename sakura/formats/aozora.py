"""The ruby and the editors' notes of Aozora Bunko, which web novel sites use too."""

import re
from contextlib import suppress
from typing import NamedTuple

from sakura.formats.base import trim
from sakura.utils.japanese import HAN

_NOTE = r"［＃(?:[^［］]|［[^［］]*］)*］"
_NOTES = re.compile(f"(?<!※){_NOTE}")
_EDGE = re.compile(rf"(?:\s|{_NOTE})*+")
_GAIJI = re.compile(f"※({_NOTE})(?:《([^《》]+)》)?")
_JIS_CODE = re.compile(r"(?<![0-9-])([12])-([0-9]{1,2})-([0-9]{1,2})(?![0-9])")
_UNICODE_CODE = re.compile(r"U\+([0-9A-Fa-f]{4,5})")
_MARKED_RUBY = re.compile(r"[｜|]([^｜|《》]+)《[^《》]+》")
_ANY_RUBY = re.compile(r"(?<=[^\s｜|])《[^《》]+》")
# Elsewhere 《》 are brackets too, so only kana that follow a kanji count as a reading.
_KANA_RUBY = re.compile(f"(?<=[々〆ヶ{HAN}])《[ぁ-ゟ゠-ヿ 　﹅]+》")
_EMPHASIS = re.compile(r"《《([^《》]+)》》")
_ESCAPED_BRACKET = re.compile(r"[｜|](?=《)")
_QUOTING = re.compile(r"［＃(?:ルビの)?「(.+)」((?:は|に|の).*)］")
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


def strip_ruby(text: str, declared: bool = False) -> str:
    """`declared` says that the file's legend reserves 《》 for ruby."""
    if "《" not in text:
        return text
    text = _MARKED_RUBY.sub(r"\1", _EMPHASIS.sub(r"\1", text))
    return _ESCAPED_BRACKET.sub("", (_ANY_RUBY if declared else _KANA_RUBY).sub("", text))


def read_line(line: str, declared: bool) -> Sentence:
    if "［＃" not in line:
        indent, text, padding = trim(line)
        return Sentence(indent, strip_ruby(text, declared), padding)

    edge = _EDGE.match(line)
    before = edge[0] if edge else ""
    rest = _GAIJI.sub(_gaiji, line[len(before) :])
    notes = list(_NOTES.finditer(rest))
    end = len(rest.rstrip())
    trailing = []
    while notes and notes[-1].end() == end:
        trailing.append(notes[-1][0])
        end = notes.pop().start()
    text = strip_ruby(_NOTES.sub("", rest[:end]), declared).strip()

    # A note on some of the Japanese words goes with them. Any other stays, at the end of the line if it was inside.
    inner = [note[0] for note in notes]
    marks = set(inner)
    ranges = {note for note in (*inner, *trailing) if note.endswith("終わり］") and "ここで" not in note}
    partial = {mark for close in ranges if marks & (pair := {close, close[:-4] + "］"}) for mark in pair}
    after = [note for note in (*inner, *reversed(trailing)) if note not in partial and _outlives(note, text)]
    before = _NOTES.sub(lambda note: "" if note[0] in partial else note[0], before)
    return Sentence(before, text, "".join(after) + rest[len(rest.rstrip()) :], "見出し］" in line)


def _outlives(note: str, text: str) -> bool:
    if quoting := _QUOTING.fullmatch(note):
        return quoting[1] == text
    return not _READING_MARK.fullmatch(note)


def _gaiji(match: re.Match[str]) -> str:
    """The character that a note describes because Shift_JIS lacks it, else its reading."""
    note, reading = match.groups()
    if (code := _UNICODE_CODE.search(note)) and (character := chr(int(code[1], 16))).isprintable():
        return character + (f"《{reading}》" if reading else "")
    if code := _JIS_CODE.search(note):
        plane, row, cell = map(int, code.groups())
        with suppress(ValueError):
            character = (b"\x8f" * (plane - 1) + bytes([row + 0xA0, cell + 0xA0])).decode("euc_jis_2004")
            return character + (f"《{reading}》" if reading else "")
    return reading or "※"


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
