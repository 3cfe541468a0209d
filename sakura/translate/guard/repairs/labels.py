"""Speakers' labels: `（美咲）おはよう`, `美咲「おはよう」` and `美咲：おはよう`."""

import re
import unicodedata

from sakura.translate.faces import has_words
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs.pairs import BRACKETS, QUOTES, UNWRITTEN
from sakura.translate.guard.repairs.script import simplest
from sakura.translate.guard.repairs.spelled import is_spelled_out
from sakura.utils.japanese import HAN

# What follows shows that a symbol or a bracket is a word of the sentence, as in →を押す, ○○大学 and 【鍵】がある.
AS_WORD = re.compile(
    rf"を|(?<![♩-♬）)])(?:[がのにへ](?![んっえどー～])|[はとも](?![ぁ-ゖー～])|で(?=[{HAN}])|[かや](?=[<\[【〈])|さん|キー|ボタン|マーク|印)|(?<=[○●△□]{{2}})\w"
    r"|(?<=[○◎△□♂♀])(?:だ|です|か[×○、？]|[年月日](?:[×○△□、]|$))|(?<=[はが][○◎△□♂♀])$"
)

_NAME = (
    f"(?:[ァ-ヺー・{HAN}々A-Za-zＡ-Ｚａ-ｚ？]|(?<=.)[の\\d]){{1,12}}(?:さん|くん|ちゃん)?|[ぁ-ゖ]{{2,4}}(?<![てはがも])"
)
_IN_BRACKETS = re.compile(
    r"([（(【〔［《〈＜〖]|[\[<](?![ -~]*[\]>]))"
    r"([^（()）【】〔〕［］《》〈〉＜＞〖〗\[\]<>]{1,20})([）)】〕］》〉＞〗\]>]：?\s*)"
)
"""Narrow brackets around Latin letters are a code."""
_BEFORE_SPEECH = re.compile(f"()((?:{_NAME})(?:（[^（）]{{1,8}}）)?)([ 　]?)(?=[「『].*[」』]$)(?=.*[ぁ-ゖ])")
_BEFORE_COLON = re.compile(f"()({_NAME})(：\\s*|:(?![\\d/])\\s*)")
_NAME_AND_COLON = re.compile(r'([^\s，。！？：:「『“"]{1,20})[：:]\s*')
_NAME_AND_SPEECH = re.compile(r'([^\s，。！？：:「『“"]{1,20})\s*(?=[「『“"].*(?:[」』”"]|' + UNWRITTEN + ")$)")


def label_of(source: str) -> re.Match[str] | None:
    """A speaker's label that opens the line: its opening bracket, the name, and what closes it."""
    found = _IN_BRACKETS.match(source) or _BEFORE_SPEECH.match(source) or _BEFORE_COLON.match(source)
    rest = source[found.end() :] if found else ""
    return found if has_words(rest) and not (found and found[1] and AS_WORD.match(rest)) else None


def rendering(original: Original, text: str) -> str:
    """What can be made of a name with no model."""
    parts = original.codes.split(text)
    parts[::2] = [original.glossary.substitute(part, original.terms, simplest) for part in parts[::2]]
    return "".join(parts)


def restored_label(original: Original, label: re.Match[str], line: str) -> tuple[str, int] | None:
    """The label that a reply should open with, and where the reply's own words begin. None if it needs no label."""
    opening, name, close = label[1], rendering(original, label[2]), label[3]
    rest = label.string[label.end() :]
    if opening and is_spelled_out(label[2], line) and not _IN_BRACKETS.match(line):
        return None
    if opening and (bracketed := _IN_BRACKETS.match(line)):
        if unicodedata.normalize("NFKC", bracketed[1]) == opening:
            opening, close = bracketed[1], bracketed[3]
        name, start = bracketed[2], bracketed.end()
    elif given := _given_label(label, line):
        name, start = given[1], given.end()
        close = given[0][len(name) :] if close.startswith(":") else close
    elif _opens_with(name, line) and (opening or not close.strip()) and line.count(name) > rest.count(label[2]):
        start = len(line) - len(line[len(name) :].lstrip("，, 　"))
    elif _has_moved(label, name, line):
        return None
    else:
        start = 0
    return opening + name + close, start


def _opens_with(name: str, line: str) -> bool:
    """A single character may also begin the first word."""
    return line.startswith(name) and (len(name) > 1 or not line[1:2].isalpha())


def _given_label(label: re.Match[str], line: str) -> re.Match[str] | None:
    """The model's own rendering of a label, in another form."""
    given = _NAME_AND_COLON.match(line)
    if given and 0 < line.count("：") <= label.string.count("：", label.end()):
        return None
    is_speech = label.string[label.end()] in "「『" and label.string.endswith(("」", "』"))
    given = given or (_NAME_AND_SPEECH.match(line) if is_speech else None)
    return given if given and len(given[1]) <= len(label[2]) + 3 else None


def _has_moved(label: re.Match[str], name: str, line: str) -> bool:
    """Whether what looked like a label has become a part of the sentence, as 注意：, （任意） or 映画「…」 may."""
    quoted_instead = QUOTES.count(line) > QUOTES.count(label.string) and not QUOTES.around(line, "")[1]
    if label[1] and (quoted_instead or line.count(name) >= label.string.count(label[2])):
        return True
    if label[1]:
        return len(BRACKETS.marks(line)) >= len(BRACKETS.marks(label.string))
    opening = line[: 2 * len(name) + 4]
    if label[3].strip():
        return name in opening or "：" in opening
    quoted = "《" in line or QUOTES.count(line) >= QUOTES.count(label.string)
    return name in opening or (quoted and not QUOTES.around(line, "")[0])
