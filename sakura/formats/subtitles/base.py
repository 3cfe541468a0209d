"""What the subtitle formats share."""

import codecs
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from sakura.errors import FileError
from sakura.formats.account import Noted, Reason
from sakura.formats.base import Source, SourceSegment, lines
from sakura.formats.games.choices import Choices
from sakura.formats.inline import Inline, Mark
from sakura.formats.prose import Passage, Prose, kept_in
from sakura.formats.ruby import Ruby, annotated
from sakura.formats.subtitles.languages import TAG_FILLER, Cue, split_by_language
from sakura.formats.subtitles.pairs import Showing, find_paired
from sakura.i18n import msg
from sakura.utils.japanese import translatable

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WEB_PAGE = re.compile(r"\s*(?:<\?xml[^<>]*>\s*|<!--.*?-->\s*)?<(?:!doctype\s+html|html|head|body)\b", re.I | re.DOTALL)
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\ufeff]")
"""Streaming services put marks of the writing direction around each row."""
_ROW_TEXT = re.compile(r"[^\r\n]+")


class Subtitles(Prose):
    _example: ClassVar[str]
    """What a cue looks like, for the message about a file that has none."""
    _TAG: ClassVar[re.Pattern[str]]
    _OUTSIDE: ClassVar[Mapping[str, Reason]] = {}
    """What the text outside the cues is, by how its line starts, in lower case. Players show none of it."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        # Some players take a file for Unicode only if it says so.
        self._mark = codecs.BOM_UTF8 if source.data.startswith(_BYTE_ORDER_MARKS) else b""
        self._ruby = Ruby(lambda: self._text)
        cues = self._checked_cues()
        self._omit_outside(cues)
        passages = []
        japanese: list[Cue] = []
        chinese: list[tuple[Showing, str]] = []
        shown = [self._shown(self._text[cue.start : cue.end]) for cue in cues]
        for cue, is_chinese in split_by_language(source, cues, shown):
            noted: Noted = []
            inline = self._read(self._text[cue.start : cue.end], noted)
            segment = SourceSegment(inline.text, cue.place, speaker=cue.speaker if translatable(cue.speaker) else "")
            if is_chinese:
                chinese.append((Showing.of(cue.clocks), inline.plain))
            if is_chinese or not translatable(inline.plain):
                self._account_for(segment, noted, Reason.CHINESE if is_chinese else None)
            else:
                passages.append(Passage(cue.start, cue.end, segment, noted))
                japanese.append(cue)
        paired = find_paired([Showing.of(cue.clocks) for cue in japanese], chinese) if chinese else []
        self._add_cues(self._unpaired(source, passages, paired) if any(paired) else passages)

    def _unpaired(self, source: Source, passages: Sequence[Passage], paired: Sequence[bool]) -> list[Passage]:
        """Japanese that has its Chinese already is kept, or the screen would show two translations."""
        choices = Choices(source.rules)
        unpaired, kept = [], []
        for passage, has_chinese in zip(passages, paired, strict=True):
            if has_chinese and not choices.translates(passage.segment.text):
                kept.append(passage.segment)
                self._account_for(passage.segment, passage.noted, Reason.TRANSLATED)
            else:
                unpaired.append(passage)
        self.paired = kept
        if not unpaired:
            message = msg(
                "{name} has Chinese beside all of its Japanese, so it is left as it is. "
                "To translate that Japanese all the same, add the rule `translate /.*/`.",
                name=self.name,
            )
            source.warn("dual_language", message)
        return unpaired

    def _checked_cues(self) -> list[Cue]:
        if not self._text.strip():
            raise FileError(msg("{name} is empty. Get the file again.", name=self.name), reason="empty")
        if _WEB_PAGE.match(self._text):
            raise FileError(
                msg(
                    "{name} is a web page, not subtitles. Download the file itself, rather than saving its page.",
                    name=self.name,
                ),
                reason="wrong_format",
            )
        cues = list(self._cues())
        if not cues and not self._may_be_empty():
            raise FileError(
                msg(
                    "{name} has no line like {example}. Check that its extension is right.",
                    name=self.name,
                    example=self._example,
                ),
                reason="wrong_format",
            )
        return [cue for cue in cues if cue.start < cue.end]

    def _omit_outside(self, cues: Sequence[Cue]) -> None:
        pieces: list[str] = []
        position = 0
        for cue in cues:
            pieces += self._text[position : cue.start], _ROW_TEXT.sub(" ", self._text[cue.start : cue.end])
            position = cue.end
        for line in lines("".join(pieces) + self._text[position:]):
            if not line.text.isascii():
                opening = line.text.lstrip().lower()
                reasons = (reason for start, reason in self._OUTSIDE.items() if opening.startswith(start))
                self._omit(next(reasons, Reason.NOT_SHOWN), line.place, line.text)

    def _add_cues(self, passages: Sequence[Passage]) -> None:
        """A cue that only gives the reading of another is emptied once that is translated."""
        readings = self._find_readings(passages)
        indexes = {}
        for position, passage in enumerate(passages):
            if position not in readings:
                indexes[position] = len(self.segments)
                self._add_passage(passage)
        for position, (base, reason) in readings.items():
            start, end, segment, noted = passages[position]
            for text in (annotated(passages[base].segment.text, segment.text), *(text for _, text in noted)):
                self._omit(reason, segment.place, text)
            self._add_dropped(start, end, indexes[base])
        self._spans.sort()

    def _find_readings(self, passages: Sequence[Passage]) -> dict[int, tuple[int, Reason]]:
        """The passages that are readings, each with the one that it belongs to. Both are given by position."""
        return {}

    def _may_be_empty(self) -> bool:
        return False

    @abstractmethod
    def _cues(self) -> Iterator[Cue]: ...

    @abstractmethod
    def _tokens(self, cue: str, noted: Noted) -> list[str | Mark[str]]: ...

    @abstractmethod
    def _is_timed(self, cue: str) -> bool:
        """Whether its tags time each syllable."""

    def _shown(self, cue: str) -> str:
        """The cue at its full length, with a filler for the tags and a line break between rows."""
        return self._TAG.sub(lambda tag: TAG_FILLER * len(tag[0]), cue)

    def _read(self, cue: str, noted: Noted) -> Inline[str]:
        tokens = self._tokens(cue, noted)
        tokens = [_INVISIBLE.sub("", token) if isinstance(token, str) else token for token in tokens]
        noted += kept_in(tokens)
        return Inline(self._ruby.strip_between(tokens, noted), self._is_timed(cue))

    def _render(self, translations: list[str | None], bilingual: bool, traditional: bool) -> dict[str, bytes]:
        return {self.name: self._mark + super()._render(translations, bilingual, traditional)[self.name]}
