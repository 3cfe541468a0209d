"""Read one run of a page as a plain sentence, with codes for the markup that has to stay."""

import re
from collections.abc import Iterable
from enum import Flag, auto

from sakura.formats import aozora
from sakura.formats.account import Noted, Reason
from sakura.formats.epub.kept import OPAQUE
from sakura.formats.epub.xml import Element, language_of, local_name, new_element
from sakura.formats.inline import Inline, Mark
from sakura.formats.ruby import Ruby, annotated
from sakura.utils.japanese import HAN, KANA, is_chinese, is_everyday, split_chinese, translatable

INLINE = frozenset(
    {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "data", "del", "dfn", "em", "font", "i", "ins", "label"}
    | {"mark", "nobr", "q", "rb", "rbc", "ruby", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "u"}
)
READINGS = frozenset({"rt", "rp", "rtc"})
_RUBY = frozenset({"ruby", "rb", "rbc"})
_NOT_FOR_READERS = frozenset({"koboSpan", "tcy"})
_SOURCE_BREAK = re.compile(r"(?<![ \t\r\n])[ \t]*+[\r\n][ \t\r\n]*")
_EDITORS_NOTE = re.compile(r"［＃[^［］]*］")
_READING_CLASSES = frozenset({"rt", "rp", "furigana", "rubi", "yomigana", "ruby-text", "rubytext"})
_BRACKETED_KANA = re.compile(f"[《（(][{KANA}ー・ 　]+[》）)]")
_LETTER = re.compile(f"[{KANA}{HAN}〻][\u3099-\u309c\ufe00-\ufe0f\U000e0100-\U000e01ef]?")
_NAMED_BY_CODE = re.compile(r"(?i)(?<![a-z0-9])u(?:ni|cs|[+_-])?([0-9a-f]{4,5})\.[a-z]+$")
_NAMES_A_PICTURE = "絵図画扉表"
_EPUB_TYPE = "{http://www.idpf.org/2007/ops}type"


class Within(Flag):
    BODY = 0
    HEADING = auto()
    LABEL = auto()
    """The contents or a page's title, where text is shown on one line."""
    TITLE = auto()
    PRE = auto()
    PLAIN = auto()
    """An element that takes no markup."""


class Reader:
    def __init__(self, parent: Element, within: Within, ruby: Ruby) -> None:
        self.within = within
        self.anchors: list[str] = []
        self.noted: Noted = []
        self.spelled: list[Element] = []
        self._parent, self._ruby = parent, ruby
        self._tokens: list[str | Mark[Element]] = []

    def read(self, text: str | None, nodes: list[Element]) -> Inline[Element]:
        self._content(text, nodes)
        if nodes:
            self._spell_out()
        tokens: list[str | Mark[Element]] = []
        for token in self._ruby.strip_between(self._tokens, self.noted):
            if isinstance(token, str) and Within.PLAIN not in self.within and len(pieces := split_chinese(token)) > 1:
                tokens += [self._chinese(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
            else:
                tokens.append(token)
        return Inline(tokens)

    def _content(self, text: str | None, nodes: Iterable[Element]) -> None:
        self._text(text)
        for node in nodes:
            self._element(node)
            self._text(node.tail)

    def _text(self, text: str | None) -> None:
        if not text:
            return
        if "\n" not in text and "\r" not in text:
            self._tokens.append(text)
        elif Within.PRE not in self.within:
            self._tokens.append(_SOURCE_BREAK.sub(_unwrap, text))
        else:
            self._tokens += [self._chinese(line) if is_chinese(line) else line for line in re.split("(\n)", text)]

    def _chinese(self, line: str) -> Mark[Element]:
        """Chinese among the Japanese of one run, as markup that is written back as it is."""
        self.noted.append((Reason.CHINESE, line))
        span = new_element(self._parent, "span")
        span.text = line
        return Mark("atom", span)

    def _element(self, element: Element) -> None:
        name = local_name(element)
        if not name or (name == "wbr" and not len(element) and not element.text):
            self._tokens.append(Mark("atom", element, hidden=True))
        elif name in READINGS or (name == "span" and not _READING_CLASSES.isdisjoint(element.get("class", "").split())):
            self.anchors += [key for part in element.iter("*") if (key := part.get("id"))]
            last = self._tokens[-1] if self._tokens else ""
            if translatable(reading := text_of(element)):
                self.noted.append((Reason.RUBY, annotated(last if isinstance(last, str) else "", reading)))
        elif (name in _RUBY or _is_small_brackets(element, name)) and element.get("translate") != "no":
            self.anchors += filter(None, [element.get("id")])
            self._content(element.text, element)
        elif name == "br" and not element.get("id"):
            self._tokens.append("\n")
        else:
            self._markup(element, name)

    def _markup(self, element: Element, name: str) -> None:
        text = text_of(element)
        hidden = name == "span" and _is_unseen(element)
        link = name == "a" or element.find(".//{*}a") is not None
        note = name in ("a", "sup", "sub") or link
        if name in OPAQUE or element.get("translate") == "no":
            word = (bool(text) and not note and name != "svg") or _is_gaiji(element)
            self._tokens.append(Mark("atom", element, word=word, link=link))
        elif letter := self._described(text):
            self.noted.append((Reason.WORD_NOTE, text))
            self.anchors += filter(None, [element.get("id")])
            self._tokens[-1] = str(self._tokens[-1]).removesuffix("※") + letter
        elif reason := _reason_to_keep(element, text):
            self.noted.append((reason, text))
            self._tokens.append(Mark("atom", element, word=reason is Reason.CHINESE, link=link))
        elif (note and not translatable(text)) or not (text.strip() or any(map(_pictured, element.iter("{*}img")))):
            self._tokens.append(Mark("atom", element, hidden=not text and _is_anchor(element), link=link))
        else:
            last = self._tokens[-1] if self._tokens else ""
            # Emphasis is often set one character at a time.
            if isinstance(last, Mark) and last.role == "close" and _is_same_style(last.value, element):
                self._tokens.pop()
            else:
                self._tokens.append(Mark("open", element, hidden=hidden, link=name == "a"))
            self._content(element.text, element)
            self._tokens.append(Mark("close", element, hidden=hidden))

    def _described(self, text: str) -> str:
        """The character that an editor's note gives for the ※ before it, as in books made from Aozora's pages."""
        last = self._tokens[-1] if self._tokens else ""
        is_note = isinstance(last, str) and last.endswith("※") and _EDITORS_NOTE.fullmatch(text)
        return aozora.described(text) if is_note else ""

    def _spell_out(self) -> None:
        """Within a sentence, a picture of a character and a space with a style of its own are just those characters."""
        worded = [index for index, token in enumerate(self._tokens) if isinstance(token, str) and token.strip()]
        for index, token in enumerate(self._tokens if worded else ()):
            if isinstance(token, str) or token.role != "atom" or token.link:
                continue
            if text := _spelling(token.value, inner=worded[0] < index < worded[-1]):
                self.anchors += filter(None, [token.value.get("id")])
                self.spelled.append(token.value)
                self._tokens[index] = text


def text_of(element: Element) -> str:
    return "".join(map(str, element.itertext())) if len(element) else element.text or ""


def _reason_to_keep(element: Element, text: str) -> Reason | None:
    """Why an element within a sentence stays whole, with its text."""
    if "noteref" in element.get(_EPUB_TYPE, ""):
        return Reason.MARKUP
    if _EDITORS_NOTE.fullmatch(text):
        return Reason.LAYOUT_NOTE
    return Reason.CHINESE if language_of(element).startswith("zh") and is_chinese(text) else None


def _is_small_brackets(element: Element, name: str) -> bool:
    """Books for apps without ruby set a reading so. Whether it is one is decided as in plain text."""
    return name in ("font", "small", "span", "sub", "sup") and bool(_BRACKETED_KANA.fullmatch(text_of(element)))


def _is_gaiji(element: Element) -> bool:
    """Whether the markup shows it to be the picture of a character that fonts lack."""
    parent = element.getparent()
    in_ruby = parent is not None and local_name(parent) in _RUBY
    named = "gaiji" in (element.get("class", "") + element.get("src", "")).lower()
    return local_name(element) == "img" and (in_ruby or named)


def _pictured(element: Element) -> str:
    """The letter that a picture's description is, or that its description or its file's name gives by its code."""
    if local_name(element) != "img":
        return ""
    description = element.get("alt", "").strip()
    letter = aozora.described(description) if description.startswith("※") else description
    if not _LETTER.fullmatch(letter) and _is_gaiji(element) and (code := _NAMED_BY_CODE.search(element.get("src", ""))):
        letter = chr(int(code[1], 16))
    return letter if _LETTER.fullmatch(letter) else ""


def _spelling(element: Element, inner: bool) -> str:
    """The one character that an element shows, if that is all it does. An `inner` one has words on both sides."""
    if letter := _pictured(element):
        # An illustration may be described by one everyday kanji.
        is_letter = _is_gaiji(element) or not is_everyday(letter) or (inner and letter not in _NAMES_A_PICTURE)
        return letter if is_letter else ""
    is_space = inner and local_name(element) in INLINE and text_of(element) in (" ", "　", "\xa0")
    return text_of(element) if is_space and all(map(_is_mere_style, element.iterdescendants())) else ""


def _is_mere_style(element: Element) -> bool:
    return local_name(element) in INLINE and all(key == "class" and name.isascii() for key, name in element.items())


def _is_unseen(span: Element) -> bool:
    """Whether it only numbers a sentence for an app, or sets digits upright in vertical text."""
    return set(span.attrib) <= {"id", "class"} and set(span.get("class", "").split()) <= _NOT_FOR_READERS


def _is_anchor(element: Element) -> bool:
    return local_name(element) in ("a", "span") and not len(element) and bool(element.get("id") or element.get("name"))


def _is_same_style(first: Element, second: Element) -> bool:
    return first.tag == second.tag and dict(first.attrib) == dict(second.attrib) and "id" not in first.attrib


def _unwrap(gap: re.Match[str]) -> str:
    """A line break in the file is a space beside a Latin word, and nothing within Japanese."""
    sides = gap.string[max(gap.start() - 1, 0) : gap.start()] + gap.string[gap.end() : gap.end() + 1]
    return " " if sides and (sides.isascii() or re.search("[0-9A-Za-z]", sides)) else ""
