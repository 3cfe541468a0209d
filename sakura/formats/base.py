"""What every format is: a document that hands out segments and takes their translations back."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import ClassVar, Literal, NamedTuple

from sakura.errors import FileError
from sakura.formats.account import Notice, Omission, Reason
from sakura.formats.limits import MAX_TEXT_BYTES, check_size
from sakura.formats.traditional import to_traditional
from sakura.i18n import Text, msg, sentences
from sakura.utils.decoding import UNICODE, decode, encoding_fix, guess_encoding, guessed
from sakura.utils.japanese import find_chinese, translatable

log = logging.getLogger(__name__)

Kind = Literal["text", "name", "heading", "title"]

_LINE = re.compile(r"([^\r\n]*)(\r\n?|\n|\Z)")
_LINE_END = re.compile(r"\r\n?|\n")
_BREAK = re.compile(r"\r\n?|[\x85\u2028\u2029]")
_UNWRITABLE = re.compile("[\ud800-\udfff\ufffe\uffff\x00]")


class SourceSegment(NamedTuple):
    """A piece to translate."""

    text: str
    """It may hold line breaks, always as LF, and control codes that have to come back."""
    place: str
    """Where it is, in words for a report."""
    kind: Kind = "text"
    """A `name` is a speaker's, a `heading` a chapter's (in the contents too), a `title` the whole work's."""
    speaker: str = ""
    """Who says it, as the source names them."""


class Source:
    """The files of one document, by relative name. Most documents are one file."""

    def __init__(
        self,
        files: Mapping[str, bytes],
        encoding: str | None = None,
        flag: str = "--encoding",
        *,
        quiet: bool = False,
        rules: Sequence[tuple[str, str]] = (),
        translated: bool = False,
    ) -> None:
        self.files = files
        self.rules = rules
        """The user's rules on what to read, each a verb and a regular expression."""
        self.translated = translated
        """Whether it is read as a finished translation, so that its Chinese is wanted as segments."""
        self.quiet = quiet
        """Whether the user has had this source's warnings already."""
        self.notices: list[Notice] = []
        self._encoding, self._flag = encoding, flag
        self.name, self.data = next(iter(files.items()))
        self.suffix = PurePosixPath(self.name).suffix.lower()

    def warn(self, code: str, message: Text, **values: str | int) -> None:
        self.notices.append(Notice(code, message, values))
        if not self.quiet:
            log.warning(message)

    def find_chinese(self, texts: Sequence[str], tracks: Sequence[str] | None = None) -> list[bool]:
        """Which of its texts are to be kept for being Chinese already."""
        return [False] * len(texts) if self.translated else find_chinese(texts, tracks)

    @cached_property
    def text(self) -> str:
        check_size(self.name, len(self.data), MAX_TEXT_BYTES)
        encoding = self._encoding or guess_encoding(self.data, big5=self.translated)
        if not self._encoding and encoding not in UNICODE:
            self.warn("guessed_encoding", guessed(self.name, encoding, self._flag), encoding=encoding)
        text = decode(self.data, self.name, encoding, self._flag)
        if (position := text.find("\x00")) >= 0:
            line = text.count("\n", 0, position) + 1
            cause = msg("{name} holds binary data (a NUL on line {line}).", name=self.name, line=line)
            raise FileError(sentences(cause, encoding_fix(self._flag)), reason="binary", line=line)
        return text


class Document(ABC):
    """A parsed source. The same bytes always give the same segments, and rendering changes nothing."""

    format: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    protect: tuple[str, ...] = ()
    """Regular expressions for this format's own control codes."""
    uncut: Collection[str] = ()
    """Segments of an earlier release that are now cut otherwise, unless a `translate` rule names them."""
    passed_over: Collection[str] = ()
    """Those of `uncut` that are no segment at all, since they seem to be something other than prose."""
    paired: Sequence[SourceSegment] = ()
    """What is no segment because the file has its Chinese beside it, unless a `translate` rule names it."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self.segments: list[SourceSegment] = []
        """In reading order. What holds no kana or kanji is not among them."""
        self.omissions: list[Omission] = []
        """The rest of the file's Japanese, and its Chinese."""
        self.notices = source.notices

    def _omit(self, reason: Reason, place: str, text: str) -> None:
        """Account for text that is no segment. What holds no kana or kanji needs no account."""
        if translatable(text):
            self.omissions.append(Omission(reason, place, text))

    def _account_for(self, segment: SourceSegment, noted: Iterable[tuple[Reason, str]], kept: Reason | None) -> bool:
        """Account for what was noted in a passage, and return whether the rest is to be translated.

        `kept` is the reason why it is not, if there is one.
        """
        wanted = not kept and translatable(segment.text)
        if kept:
            self._omit(kept, segment.place, segment.text)
        for reason, text in noted:
            # A passage that is not translated loses nothing.
            stays = not wanted and (reason.action == "dropped" or reason is Reason.GUESSED_WORDS)
            self._omit(Reason.OTHER_RUBY if stays else reason, segment.place, text)
        return wanted

    @classmethod
    def claims(cls, source: Source) -> bool:
        return len(source.files) == 1 and source.suffix in cls.suffixes

    def render(
        self,
        translations: Sequence[str | None],
        *,
        bilingual: bool = False,
        traditional: bool = False,
        protect: Iterable[str] = (),
    ) -> dict[str, bytes]:
        """The translated files, under their sources' names.

        Each segment takes any string, or None to stay as it is. Control codes, and whatever matches a regular
        expression in `protect`, are not converted to Traditional Chinese.
        """
        # untranslated: it reports a bug in the calling code
        if len(translations) != len(self.segments):
            raise ValueError(f"{self.name} has {len(self.segments)} segments, not {len(translations)}.")
        texts = [text and clean(text) for text in translations]
        if traditional:
            texts = to_traditional(texts, (*self.protect, *protect))
        return self._render(texts, bilingual, traditional)

    @abstractmethod
    def _render(self, translations: list[str | None], bilingual: bool, traditional: bool) -> dict[str, bytes]: ...


class TextDocument(Document):
    """One text file in which each segment has a span. All that lies between the spans is copied."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._text = source.text
        found = _LINE_END.search(self._text)
        self._newline = found[0] if found else "\n"
        self._spans: list[tuple[int, int, int]] = []
        """The start, the end and the segment's index, in the order of the text."""
        self._dropped: set[int] = set()

    def _add(self, start: int, end: int, segment: SourceSegment) -> None:
        self._spans.append((start, end, len(self.segments)))
        self.segments.append(segment)

    def _add_dropped(self, start: int, end: int, index: int) -> None:
        """A span that goes when the source of the segment at `index` does."""
        self._spans.append((start, end, index))
        self._dropped.add(start)

    @abstractmethod
    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        """What replaces `original`, the span of the segment at `index`."""

    def _render(self, translations: list[str | None], bilingual: bool, traditional: bool) -> dict[str, bytes]:
        pieces: list[str] = []
        copied = 0
        for start, end, index in self._spans:
            if (translation := translations[index]) is None:
                continue
            original = self._text[start:end]
            if start in self._dropped:
                written = original if bilingual else ""
            else:
                written = self._write(index, original, translation, bilingual)
            pieces += self._text[copied:start], written
            copied = end
        pieces.append(self._text[copied:])
        return {self.name: "".join(pieces).encode(errors="replace")}


class FileLine(NamedTuple):
    number: int
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def place(self) -> str:
        return f"line {self.number}"


def lines(text: str) -> Iterator[FileLine]:
    """Unlike `str.splitlines`, this breaks only where an editor does."""
    for number, match in enumerate(_LINE.finditer(text), 1):
        if match[0]:
            yield FileLine(number, match.start(), match[1])


def clean(text: str) -> str:
    """With LF for every line break, and without what no file can hold."""
    return _BREAK.sub("\n", _UNWRITABLE.sub("", text))


def trim(text: str) -> tuple[str, str, str]:
    """The leading white space, the rest and the trailing white space."""
    core = text.strip()
    start = len(text) - len(text.lstrip())
    return text[:start], core, text[start + len(core) :]


def one_line(text: str) -> str:
    return " ".join(filter(None, text.split("\n")))
