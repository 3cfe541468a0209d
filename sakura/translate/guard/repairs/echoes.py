"""Remove what a model puts before its translation: an echo of the prompt or of the source, and words such as 译文：."""

import re

import regex

from sakura.translate.guard.original import Original
from sakura.translate.thinking import CLOSE
from sakura.utils.japanese import has_kana

# These patterns are the `regex` library's, which can tell a stream that a text may yet grow into a match.
_REQUEST = (
    r"[请請]?[将將把][下以][面下]的?(?:日[文语語]|文本)[^：]{0,30}?翻[译譯][成为為](?:[简簡][体體])?中文[：:。]?\s*"
)
_CLOSING_ECHO = regex.compile(_REQUEST + "$")
_ECHO = regex.compile(
    r"(?:(?:根据(?:上文|以上术语表|上述术语表)|结合历史剧情|以流畅的风格)[^：]{0,50}?)?"
    rf"{_REQUEST}|(?:根据|参考)以下术语表[^：]{{0,30}}(?:[：:]|$)\s*"
    r"|你是一个(?:轻小说|视觉小说|日本二次元领域的日语)翻译模型.*"
)
_TEXT = r"(?:[这這该此]|[以上下][面下述])(?:[句段个]子?)?(?:[话話]|日[文语]|文[本字]|内容|台词){0,2}"
_WILLING = r"(?:(?:好的|当然(?:可以)?|Sure)[，,。！!] ?)?"
_COLON = r"(?:\*\*)?[：:](?:\*\*)?\s*"
_PREAMBLE = regex.compile(
    r"[【\[](?:中文)?(?:翻译|译文)[】\]][：:]?\s*|[Aa]ssistant(?:[：:]\s*|$)"
    rf"|{_WILLING}(?:\*\*)?"
    rf"(?:{_TEXT}的?(?:中文|可以)?(?:翻译|译文|译[为成]|用中文)[^：，。]{{0,8}}"
    rf"|(?:以下|下面)(?:是|为)[^：，。]{{0,12}}?(?:翻译|译文)[^：，。]{{0,6}}"
    r"|(?:简体|最终|参考)?(?:中文|历史)?(?:翻译|译文)(?:后的?)?(?:结果|文本|内容)?(?:如下|是|为|成中文[是为]?|过来就?是)?"
    r"|(?<=[，。！])我来?[为帮][你您]翻译|日译中|(?:简体)?中文"
    r"|(?:Here(?: is|'s) the )?(?:Chinese(?: [Tt]ranslation)?|[Tt]ranslation))"
    rf"(?:{_COLON}|(?<=如下)$)"
)
_MEANING = regex.compile(
    rf"{_WILLING}(?:(?:{_TEXT}的?)?(?:中文)?(?:意思|含义|大意)(?:大[致概])?[是为]?{_COLON}|(?:回?答|输出){_COLON}"
    r"|这[句段](?:话|日[文语])的(?:中文)?意思是[，,]?(?![？?什]))"
)
ABOUT_MEANING = re.compile(
    "意[味図思]|つまり|要[すは]|すなわち|即ち|言い換|[いうて]こと|[いうて]事|(?<!こ)とは|わけ|答|こたえ|返[事信]|出力|[AＡ]|[：:]"
)
_IN_QUOTES = re.compile("[“「]([^“”「」]+)[”」]。?")
_IN_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_ABOUT_CHINESE = re.compile("中国語|中文|用語集")
_ABOUT_TRANSLATING = re.compile("[翻和中対通]訳|訳[文すし：:]|中国語|中文|語にす[るれ]|語で[言い][うえ]|ranslat")
_MAY_HAVE_ECHO = re.compile("[译譯>答输文表意义*n]")
"""Each echo that is known here has one of these characters."""
_ENTRY = re.compile(r"(\S+?)->\S.*")
_ARROW = re.compile(r"\s*(?:->|=>|[→：:]|——)?\s*")


def without_echo(original: Original, line: str) -> str:
    source = original.text
    if not (_MAY_HAVE_ECHO.search(line) or line.startswith(source)):
        return line
    line = line.rpartition(CLOSE)[2].lstrip() if CLOSE in line and CLOSE not in source else line
    for pattern, excuse in ((_ECHO, _ABOUT_CHINESE), (_PREAMBLE, _ABOUT_TRANSLATING), (_MEANING, ABOUT_MEANING)):
        while (echo := pattern.match(line)) and not excuse.search(source):
            line = line[echo.end() :]
            if (quoted := _IN_QUOTES.fullmatch(line)) and source[0].isalnum():
                line = quoted[1]
    if (bold := _IN_BOLD.fullmatch(line)) and "*" not in source and "＊" not in source:
        line = bold[1]
    if line.startswith("原文：") and line.removeprefix("原文：") in source.split("\n"):
        return ""
    if "中文" in line and not _ABOUT_CHINESE.search(source):
        line = _CLOSING_ECHO.sub("", line)
    if "->" in line and "->" not in source and (entry := _ENTRY.fullmatch(line)) and entry[1] in source:
        return "" if entry[1] != source or " #" in line else line[len(source) + 2 :]
    if line.startswith(source) and has_kana(source):
        rest = _ARROW.sub("", line[len(source) :], count=1)
        return without_echo(original, rest) if any(map(str.isalpha, rest)) and not has_kana(rest) else line
    return line


def may_become_echo(opening: str) -> bool:
    return any(pattern.fullmatch(opening, partial=True) for pattern in (_ECHO, _PREAMBLE, _MEANING))
