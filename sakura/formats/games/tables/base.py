"""What the tables share: which entries to translate, and how to read one that may come from any engine."""

import re
from functools import partial

from sakura.formats.account import Reason
from sakura.formats.base import Source, clean, trim
from sakura.formats.games.choices import foreign_values
from sakura.formats.games.codes import TABLE_CODES
from sakura.formats.games.prose import not_prose
from sakura.formats.games.rpgmaker.messages import MessageReader
from sakura.formats.games.tables.contexts import Context
from sakura.formats.games.tables.guesses import Guesses
from sakura.formats.games.template import Slot, Template
from sakura.utils.japanese import has_kana, translatable

_NO_CONTEXT = Context()
_PORTRAIT = re.compile(r"@\d+\r?\n")
"""WOLF's messages may open with a row that picks a picture."""


class Table(MessageReader):
    """Subclasses read their entries in `_read`, once they have made `_guesses` from all of them."""

    protect = TABLE_CODES

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.uncut: set[str] = set()
        self.passed_over: set[str] = set()
        self._guesses = Guesses()
        self.existing: list[tuple[str, str]] = []
        """The entries that have a translation already, each with it."""
        self._read(source)
        foreign = sum(not translatable(translation) for _, translation in self.existing)
        if 2 * foreign > len(self.existing):
            source.warn("foreign_values", foreign_values(self.name, foreign), count=foreign)

    def _read(self, source: Source) -> None:
        raise NotImplementedError

    def _is_pending(self, original: str, translation: str, place: str) -> bool:
        """Whether the entry is ours to fill. A blank translation is a way to hide a text, and so is kept."""
        if not translatable(original):
            return False
        if not translation or translation.strip() == original.strip():
            return True
        chinese = translatable(translation) and not has_kana(translation)
        if (self._choices.from_keys and translation.strip() and not chinese) or self._choices.translates(original):
            return True
        if translation.strip():
            self.existing.append((original, translation))
        else:
            self.uncut.add(clean(original).strip())
        self._omit(Reason.TRANSLATED, place, f"{original} → {translation}")
        return False

    def _entry(self, text: str, place: str, speaker: str = "", context: Context = _NO_CONTEXT) -> Template:
        if not translatable(text):
            return [text]
        whole, first = clean(text).strip(), len(self.segments)
        if self._choices.translates(whole):
            return self._whole(text, place, speaker)
        if self._choices.keeps(whole):
            return self._kept(Reason.RULE, text, place)
        template = self._command(text, place) if context.hidden in (None, Reason.PLUGIN) else None
        if template is None:
            if reason := context.hidden or (None if context.shown else self._guess(whole)):
                template = self._kept(reason, text, place)
            else:
                template = self._with_conditions(text, place, partial(self._prose, place=place, speaker=speaker))
        if [segment.text for segment in self.segments[first:]] != [whole]:
            self.uncut.add(whole)
        if len(self.segments) == first and context.hidden is not Reason.NO_TRANSLATE:
            self.passed_over.add(whole)
        return template

    def _guess(self, text: str) -> Reason | None:
        """Where its form leaves no doubt, as a file's name with an extension does, that gives the reason."""
        return (guess := self._guesses.reason_to_keep(text)) and (not_prose(text) or guess)

    def _whole(self, text: str, place: str, speaker: str) -> Template:
        """One segment, with all its rows and codes."""
        before, core, after = trim(text)
        newline = "\r\n" if "\r\n" in text else "\n"
        segment = self._add(clean(core), place, "text", speaker)
        return [before, Slot(segment, core, lambda translation: translation.replace("\n", newline), newline), after]

    def _prose(self, text: str, place: str, speaker: str) -> Template:
        def body(words: str, named: str) -> Template:
            return self._passage(words, place, named or speaker)

        def between(part: str) -> Template:
            if translatable(part) and (reason := not_prose(part)):
                return self._kept(reason, part, place)
            start = portrait.end() if (portrait := _PORTRAIT.match(part)) else 0
            return [part[:start], *self._with_speaker(part[start:], place, body)]

        # Script may well hold what looks like a tag, in a comparison or in a string.
        is_note = "<" in text and (text.lstrip().startswith("<") or not not_prose(text))
        return self._with_tags(text, place, between) if is_note else between(text)
