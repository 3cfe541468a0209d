"""What the readers of game text share: making segments of a string, and accounting for what is kept."""

import re
from collections.abc import Callable
from functools import cached_property

from sakura.formats.account import Reason
from sakura.formats.base import Document, Kind, Source, SourceSegment, clean, one_line, trim
from sakura.formats.games.choices import Choices
from sakura.formats.games.codes import CODE, full_width, without_ruby
from sakura.formats.games.template import Slot, Template, Translations, fill, has_slot
from sakura.formats.ruby import Ruby
from sakura.i18n import msg
from sakura.utils.japanese import is_chinese, translatable

Writer = Callable[[str], str]

ADD_AS_GAME = msg("Use “Add a game”, and choose the game's whole folder.")

_EDGE_CODES = re.compile(rf"((?:\s|{CODE.pattern})*+)(.*?)((?:\s|\\[A-Za-z]+\[\d+\]|\\[!-~])*)", re.DOTALL)
_LONGEST_NAME = 100


class GameDocument(Document):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._choices = Choices(source.rules)
        self._wants_chinese = source.translated
        self._ruby = Ruby(lambda: source.data.decode(errors="ignore"))
        self._names: dict[str, int] = {}
        self._speakers: dict[str, str] = {}

    @cached_property
    def _codes(self) -> re.Pattern[str]:
        return re.compile(f"({'|'.join([*self.protect, CODE.pattern])})")

    def _text(
        self, original: str, place: str, write: Writer = one_line, speaker: str = "", *, shown: Writer = str
    ) -> Template:
        """A string that the player reads. `shown` makes the segment's text of it, once its ruby is gone."""
        if not translatable(original):
            return [original]
        before, core, after = trim(original)
        text, readings = without_ruby(clean(core))
        noted = [(Reason.RUBY, reading) for reading in readings]
        pieces = self._codes.split(shown(text).strip())
        pieces[::2] = [self._ruby.strip(words, noted) for words in pieces[::2]]
        pieces[1::2] = map(self._released, pieces[1::2])
        text = "".join(pieces)
        if reason := self._reason_to_keep(core, text):
            self._omit(reason, place, core)
            return [original]
        for reason, part in [*noted, *((Reason.MARKUP, code) for code in self._codes.findall(text))]:
            self._omit(reason, place, part)
        return [before, Slot(self._add(text, place, "text", speaker), core, write), after]

    def _name(self, original: str, place: str, write: Writer = one_line) -> Template:
        """A name is one segment however often it is used, so that it cannot come out in two ways."""
        if not translatable(original) or len(original) > _LONGEST_NAME:
            return self._text(original, place, write)
        edges = _EDGE_CODES.fullmatch(original)
        assert edges
        before, core, after = edges.groups()
        text = without_ruby(clean(core))[0]
        if not (reason := self._reason_to_keep(core, text)) and self._choices.keep_speakers:
            reason = None if self._choices.translates(core) else Reason.SPEAKER
        if reason:
            self._omit(reason, place, original)
            return [original]
        self._omit(Reason.MARKUP, place, before + after)
        if text not in self._names:
            self._names[text] = self._add(text, place, "name")
        return [before, Slot(self._names[text], core, lambda name: write(name.strip()) or core), after]

    def _kept(self, reason: Reason, original: str, place: str, write: Writer = one_line) -> Template:
        """A string that stays as it is, unless the user has asked for it."""
        if translatable(original) and self._choices.translates(original):
            # As a name it is the same wherever the game compares it.
            return self._text(original, place, write) if "\n" in original else self._name(original, place, write)
        self._omit(reason, place, original)
        return [original]

    def _speaker(self, name: str) -> str:
        if name not in self._speakers:
            self._speakers[name] = " ".join(self._codes.sub("", without_ruby(clean(name))[0]).split())
        return self._speakers[name]

    def _add(self, text: str, place: str, kind: Kind = "text", speaker: str = "") -> int:
        self.segments.append(SourceSegment(text, place, kind, speaker))
        return len(self.segments) - 1

    def _released(self, code: str) -> str:
        """Words in brackets look like a macro. If the user says that they are words, they get other brackets."""
        wanted = code[0] != "\\" and translatable(code) and self._choices.translates(code)
        return full_width(code, "[]{}<>") if wanted else code

    def _reason_to_keep(self, original: str, text: str) -> Reason | None:
        if self._choices.keeps(original) or self._choices.keeps(text):
            return Reason.RULE
        words = self._codes.sub("", text)
        if not translatable(words):
            return Reason.MARKUP
        wanted = self._wants_chinese or self._choices.translates(original)
        return Reason.CHINESE if is_chinese(words) and not wanted else None


class SpanDocument(GameDocument):
    """One text file in which some spans are written anew. All that lies between them is copied."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._source_text = text = source.text
        self._ruby = Ruby(lambda: text)  # So that the file's bytes need not stay in memory too.
        self._spans: list[tuple[int, int, Template, Writer]] = []

    def _replace(self, start: int, end: int, template: Template, encode: Writer = str) -> None:
        """Once anything in `template` is translated, the span becomes what `encode` makes of the whole."""
        if has_slot(template):
            self._spans.append((start, end, template, encode))

    def _render(self, translations: list[str | None], bilingual: bool, traditional: bool) -> dict[str, bytes]:
        return {self.name: self._rewritten(translations, bilingual).encode(errors="backslashreplace")}

    def _rewritten(self, translations: Translations, bilingual: bool = False) -> str:
        pieces: list[str] = []
        copied = 0
        for start, end, template, encode in sorted(self._spans, key=lambda span: span[:2]):
            if (text := fill(template, translations, bilingual)) is not None:
                pieces += self._source_text[copied:start], encode(text)
                copied = end
        return "".join([*pieces, self._source_text[copied:]])
