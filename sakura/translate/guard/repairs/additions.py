"""Remove what a model adds of its own: an echo of the prompt, and a translator's note."""

import re

import regex

from sakura.translate.cleaning import lines_of
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs.labels import label_of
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
_PREAMBLE = regex.compile(
    r"[【\[](?:中文)?(?:翻译|译文)[】\]][：:]?\s*"
    r"|(?:(?:好的|当然(?:可以)?)[，,。！!])?(?:\*\*)?(?:这[句段]话的?(?:中文|可以)?翻译[^：，。]{0,5}|(?:以下|下面)(?:是|为)[^：，。]{0,12}?(?:翻译|译文)[^：，。]{0,6}"
    r"|(?:简体)?(?:中文|历史)?(?:翻译|译文)(?:结果)?(?:如下|是|为|成中文)?|(?:简体)?中文|Translation)"
    r"(?:(?:\*\*)?[：:](?:\*\*)?\s*|(?<=如下)$)"
)
_ABOUT_CHINESE = re.compile("中国語|中文|用語集")
_ABOUT_TRANSLATING = re.compile("[翻和中対]訳|訳[文すし：:]|中国語|中文|ranslat")
_MAY_HAVE_ECHO = re.compile("[译譯>]|中文|术语表|Translation")
_FENCE = re.compile(r"```\w*")
_ENTRY = re.compile(r"(\S+?)->\S.*")
_ARROW = re.compile(r"\s*(?:->|=>|[→：:]|——)?\s*")

_LEAD = (
    r"(?:译者?[注按]释?|譯者?註|註|注释?|备注|按语|说明|解释|注意|补充|原文|直译|意译"
    r"|P\.?S\.?|(?:Translator's |TL ?)?[Nn]ote)\d?[：:]"
    r"|译者?注|原文(?:为|是|中)|直译为|意为|意思是|日[语文](?:中|里|原文)|此处(?:指|为|是)|这里(?:指|的“|的「)"
    r"|(?<=[。！？!?」』”…]\s?.)(?:表示|这句|这里|此处|指的?是|意指|暗指|双关|谐音)"
)
_NOTE = regex.compile(
    r"\s*(?:[（(【\[]译者?注[）)】\]].*"
    rf"|[（(【\[]\s*[※*]?(?:{_LEAD})(?:[^（(）)【】\]]|[（(][^（(）)]*[）)])*+(?:[）)】\]]|$)"
    rf"|(?:^|(?<=[。！？!?」』”…\s]))(?:[※*]{{0,2}}(?:译者?[注按]|注释?|註|备注)\d?(?:\*\*)?[：:]|※).*)"
)
_MAY_HAVE_NOTE = re.compile(r"[（(【\[※：:]")
_MAY_OPEN_NOTE = frozenset("（(【[※*译注註备")
_ASIDE = re.compile(r"[（(【\[]")
_OPENS_ASIDE = re.compile(r"[（(【\[〔［＜〈《]")
_OPENS_REMARK = re.compile("[*＊†]|なお|尚、|ただし|但し|ちなみに")
_OWN_NOTE = re.compile("[註※]|注(?![意文目入射視いぐぎ])|備考|補足|[Nn]ote|NOTE")


def without_echo(original: Original, line: str) -> str:
    source = original.text
    if not (_MAY_HAVE_ECHO.search(line) or line.startswith(source)):
        return line
    line = line.rpartition(CLOSE)[2].lstrip() if CLOSE in line and CLOSE not in source else line
    for pattern, excuse in ((_ECHO, _ABOUT_CHINESE), (_PREAMBLE, _ABOUT_TRANSLATING)):
        while (echo := pattern.match(line)) and not excuse.search(source):
            line = line[echo.end() :]
    if "中文" in line and not _ABOUT_CHINESE.search(source):
        line = _CLOSING_ECHO.sub("", line)
    if "->" in line and "->" not in source and (entry := _ENTRY.fullmatch(line)) and entry[1] in source:
        return "" if entry[1] != source or " #" in line else line[len(source) + 2 :]
    if line.startswith(source) and has_kana(source):
        rest = _ARROW.sub("", line[len(source) :], count=1)
        return without_echo(original, rest) if any(map(str.isalpha, rest)) and not has_kana(rest) else line
    return line


def without_notes(original: Original, line: str) -> str:
    return _without_notes(original, line, original.text) if _MAY_HAVE_NOTE.search(line) else line


def _without_notes(original: Original, line: str, source_line: str) -> str:
    if not _NOTE.search(line) or _OWN_NOTE.search(original.text):
        return line
    # A bracket that opens the source is a label's, and no aside.
    spare = max(len(_ASIDE.findall(line, 1)), 1) - len(_ASIDE.findall(original.text, 1))
    for note in reversed(list(_NOTE.finditer(line))):
        bracketed = _ASIDE.match(note[0].lstrip()) is not None
        if not note.start() and _is_translation(note, source_line, bracketed):
            continue
        if spare > 0 if bracketed else not re.search("[：:]", original.text):
            line, spare = line[: note.start()] + line[note.end() :], spare - bracketed
    return line


def _is_translation(opening: regex.Match[str], source: str, bracketed: bool) -> bool:
    """Whether a line opens like a note because its source does, as （つまり…） becomes （意思是…）."""
    if not bracketed:
        return _OPENS_REMARK.match(source) is not None
    is_whole_line = opening.end() == len(opening.string)
    return _OPENS_ASIDE.match(source) is not None and not (is_whole_line and label_of(source))


def may_be_addition(line: str) -> bool:
    """False for most lines: those that `translated_lines` keeps as they are, unless they come first or are too many."""
    return line[0] in _MAY_OPEN_NOTE or line[0] == "`" or CLOSE in line


def may_become_echo(opening: str) -> bool:
    return any(pattern.fullmatch(opening, partial=True) for pattern in (_ECHO, _PREAMBLE))


def note_start(text: str) -> int:
    """Where a note begins, or may be beginning, in a line that is still being written. Its length if nowhere."""
    found = _NOTE.search(text, partial=True)
    return found.start() if found else len(text)


def translated_lines(original: Original, reply: str) -> list[str]:
    """The lines of a reply, without an opening echo, and without those that are additions alone."""
    if CLOSE in reply and CLOSE not in original.text:  # The engine's own template opened the thought.
        reply = reply.rpartition(CLOSE)[2]
    lines, sources = lines_of(reply), original.text.split("\n")
    if "echo" not in original.off:
        if "```" in reply and "```" not in original.text:
            lines = [line for line in lines if not _FENCE.fullmatch(line)]
        while lines and (rest := without_echo(original, lines[0])) != lines[0]:
            lines[:1] = [rest] if rest else []
        if len(lines) > len(sources):
            lines = [line for line in lines if without_echo(original, line)]
            own = [line for line in lines if not (line in sources and has_kana(line))]
            lines = own if len(own) >= len(sources) else lines
    if "notes" not in original.off and not _MAY_OPEN_NOTE.isdisjoint([line[0] for line in lines]):
        kept: list[str] = []
        for line in lines:
            source = sources[len(kept)] if len(kept) < len(sources) else ""
            if line[0] not in _MAY_OPEN_NOTE or _without_notes(original, line, source):
                kept.append(line)
        return kept
    return lines
