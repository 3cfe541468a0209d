"""gettext's PO files."""

import re
from typing import Any

from sakura.errors import FileError
from sakura.formats.account import Reason
from sakura.formats.base import Source
from sakura.formats.games.tables.base import Table
from sakura.formats.games.tables.contexts import notes_on
from sakura.formats.games.tables.guesses import Guesses
from sakura.formats.games.template import Template, fill, has_slot
from sakura.i18n import msg
from sakura.utils.japanese import has_kana, translatable

_CHARSET = re.compile(r"(Content-Type: *text/plain; *charset=)[\w-]+", re.IGNORECASE)


class Po(Table):
    format = "po"
    suffixes = (".po", ".pot")

    def _read(self, source: Source) -> None:
        self._source_text = source.text
        self._forms: list[tuple[int, int, Template]] = []
        """The unit, its plural form, and what goes there."""
        units = self._parsed().units
        self._guesses = Guesses(text for unit in units for text in _strings(unit.source) + _strings(unit.target))
        for number, unit in enumerate(units):
            place = f"entry {number + 1}"
            self._omit(Reason.COMMENT, place, unit.getnotes())
            self._omit(Reason.IDENTIFIER, place, " ".join([unit.getcontext(), *unit.getlocations()]))
            originals, translations = _strings(unit.source), _strings(unit.target)
            if unit.isheader() or unit.isobsolete():
                self._omit(Reason.NOT_SHOWN, place, " ".join(originals + translations))
                continue
            context = notes_on(unit.getcontext(), *unit.getlocations(), *unit.getnotes().splitlines())
            for form, translation in enumerate(translations):
                # Chinese has one form, which serves for any number.
                original = originals[0 if form == 0 and len(translations) > 1 else -1]
                if not translatable(original) and has_kana(translation):  # A catalogue of Japanese under ids.
                    original, translation = translation, ""
                if not self._is_pending(original, translation, place):
                    continue
                if has_slot(entry := self._entry(original, place, context=context)):
                    self._forms.append((number, form, entry))

    def _parsed(self) -> Any:
        from translate.storage.pypo import pofile

        try:
            catalogue = pofile(_CHARSET.sub(r"\1UTF-8", self._source_text, count=1).encode(), noheader=True)
        except ValueError as error:
            found = re.search(r"line (\d+)", str(error))
            message = (
                msg(
                    "{name} is not a valid PO file: line {line} is at fault. Correct it there.",
                    name=self.name,
                    line=found[1],
                )
                if found
                else msg("{name} is not a valid PO file: {cause}. Correct it there.", name=self.name, cause=error)
            )
            raise FileError(message, line=int(found[1]) if found else None) from None
        if not catalogue.units:
            raise FileError(
                msg("{name} has no msgid, so it is not a PO file. Export it again.", name=self.name), reason="empty"
            )
        return catalogue

    def _render(self, translations: list[str | None], bilingual: bool, traditional: bool) -> dict[str, bytes]:
        if all(translation is None for translation in translations):
            return {self.name: _CHARSET.sub(r"\1UTF-8", self._source_text, count=1).encode()}
        catalogue = self._parsed()
        for number, form, template in self._forms:
            if (text := fill(template, translations, bilingual)) is not None:
                unit = catalogue.units[number]
                forms = _strings(unit.target)
                forms[form] = text
                unit.target = forms if unit.hasplural() else text
        return {self.name: bytes(catalogue)}


def _strings(text: Any) -> list[str]:
    """translate-toolkit gives plural forms as a string that has the others as an attribute."""
    return [str(form) for form in getattr(text, "strings", [text or ""])]
