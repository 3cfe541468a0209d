"""What the subtitle formats share."""

import codecs
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from sakura.errors import FileError
from sakura.formats.base import Segment, Source, TextDocument
from sakura.formats.inline import Inline
from sakura.utils.japanese import translatable

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Subtitles(TextDocument):
    _example: ClassVar[str]
    """What a cue looks like, for the message about a file that has none."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        # Some players take a file for Unicode only if it says so.
        self._mark = codecs.BOM_UTF8 if source.data.startswith(_BYTE_ORDER_MARKS) else b""
        found = False
        for start, end, place, speaker in self._cues():
            found = True
            inline = self._read(self._text[start:end])
            if translatable(inline.plain):
                self._add(start, end, Segment(inline.text, place, speaker=speaker if translatable(speaker) else ""))
        if not found and translatable(self._text) and not self._may_be_empty():
            raise FileError(f"{self.name} has no line like {self._example}. Check that its extension is right.")

    def _may_be_empty(self) -> bool:
        return False

    @abstractmethod
    def _cues(self) -> Iterator[tuple[int, int, str, str]]:
        """The start, end, place and speaker of each cue's text."""

    @abstractmethod
    def _read(self, cue: str) -> Inline[str]: ...

    def _render(self, translations: list[str | None], bilingual: bool, traditional: bool) -> dict[str, bytes]:
        return {self.name: self._mark + super()._render(translations, bilingual, traditional)[self.name]}
