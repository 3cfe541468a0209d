"""Remove what a model adds to its translation: a translator's note, an explanation, or an offer of more help."""

import re

import regex

from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs.echoes import ABOUT_MEANING
from sakura.translate.guard.repairs.labels import label_of

_LEAD = (
    r"(?:译者?[注按]释?|譯者?註|註|注释?|备注|按语|说明|解释|注意|补充|原文|直译|意译"
    r"|P\.?S\.?|(?:Translator's |TL ?)?[Nn]ote)\d?[：:]"
    r"|译者?注|原文(?:为|是|中)|直译为|[也亦]?可以?翻?译[为作成]|[又或]译|翻译(?:完[毕成]|结束)|意为|意思是"
    r"|日[语文](?:中|里|原文)|此处(?:指|为|是)|这里(?:指|的“|的「)"
    r"|(?<=[。！？!?」』”…]\s?.)(?:表示|这句|这是一[句种]|这里|此处|指的?是|意指|暗指|双关|谐音)"
)
_OFFER = (
    "希望(?:[你您](?:喜欢|满意|对))?(?:这[个些段份次]?|以上|上述|我的|该)?的?(?:翻译|译文)"
    "|如[需果有](?=[^。！]{0,16}(?:其[他它]|更多|别的|进一步|任何|还有|随时|疑问|问题))[^。！]{0,12}(?:翻译|译文)"
)
"""A character too may hope for a translation, or offer one, so these speak of this one or of further ones."""
_NOTE = regex.compile(
    r"\s*(?:[（(【\[]译者?注[）)】\]].*"
    rf"|[（(【〔\[]\s*[※*]?(?:{_LEAD})(?:[^（(）)【】〕\]]|[（(][^（(）)]*[）)])*+(?:[）)】〕\]]|$)"
    rf"|(?:^|(?<=[。！？!?」』”…\s]))(?:{_OFFER}).*"
    r"|(?<=[。！？!?」』”…])这句(?:话|日[文语])的意思是.*"
    rf"|(?:^|(?<=[。！？!?」』”…\s]))(?:[※*]{{0,2}}(?:译者?[注按]|注释?|註|备注)\d?(?:\*\*)?[：:]|※).*)"
)
_MAY_HAVE_NOTE = re.compile(r"[（(【〔\[※：:译意]")
MAY_OPEN_NOTE = frozenset("（(【〔[※*译注註备希如")
_HAS_COLON = re.compile("[：:]")
_ASIDE = re.compile(r"[（(【〔\[]")
_OPENS_ASIDE = re.compile(r"[（(【\[〔［＜〈《]")
_OPENS_REMARK = re.compile("[*＊†]|なお|尚、|ただし|但し|ちなみに")
_OWN_NOTE = re.compile(
    "[註※]|注(?![意文目入射視いぐぎ])|備考|補足|(?<![しい内])訳(?![がにもでな])|[翻通]訳|[Nn]ote|NOTE"
)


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
        if spare > 0 if bracketed else not _may_be_own(note[0], original.text):
            line, spare = line[: note.start()] + line[note.end() :], spare - bracketed
    return line


def _may_be_own(remark: str, source: str) -> bool:
    """Whether the source may have a remark that no brackets set off."""
    return (ABOUT_MEANING if remark.lstrip().startswith("这句") else _HAS_COLON).search(source) is not None


def _is_translation(opening: regex.Match[str], source: str, bracketed: bool) -> bool:
    """Whether a line opens like a note because its source does, as （つまり…） becomes （意思是…）."""
    if not bracketed:
        return _OPENS_REMARK.match(source) is not None
    is_whole_line = opening.end() == len(opening.string)
    return _OPENS_ASIDE.match(source) is not None and not (is_whole_line and label_of(source))


def is_note(original: Original, line: str, source_line: str) -> bool:
    """Whether a line of a reply is a note alone, and not the translation of `source_line`."""
    return line[0] in MAY_OPEN_NOTE and not _without_notes(original, line, source_line)


def note_start(text: str) -> int:
    """Where a note begins, or may be beginning, in a line that is still being written. Its length if nowhere."""
    found = _NOTE.search(text, partial=True)
    return found.start() if found else len(text)
