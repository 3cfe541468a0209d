"""What text, Markdown and subtitles share: passages that may hold readings, or be Chinese already."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sakura.formats.account import Noted, Reason
from sakura.formats.base import Source, SourceSegment, TextDocument
from sakura.formats.inline import Mark
from sakura.utils.japanese import split_chinese


class Passage(NamedTuple):
    """A span of the file, as it would be translated."""

    start: int
    end: int
    segment: SourceSegment
    noted: Sequence[tuple[Reason, str]]


class Prose(TextDocument):
    def _add_passages(self, source: Source, passages: Sequence[Passage]) -> None:
        """Those that are Japanese become segments, and all else is accounted for."""
        verdicts = source.find_chinese([passage.segment.text for passage in passages])
        for passage, chinese in zip(passages, verdicts, strict=True):
            self._add_passage(passage, Reason.CHINESE if chinese else None)

    def _add_passage(self, passage: Passage, kept: Reason | None = None) -> None:
        if self._account_for(passage.segment, passage.noted, kept):
            self._add(passage.start, passage.end, passage.segment)


def chinese_apart(tokens: list[str | Mark[str]], escape: Callable[[str], str] = str) -> list[str | Mark[str]]:
    """With the Chinese that stands beside Japanese as marks, which are copied."""
    apart: list[str | Mark[str]] = []
    for token in tokens:
        if isinstance(token, Mark):
            apart.append(token)
            continue
        for index, piece in enumerate(split_chinese(token)):
            apart.append(Mark("atom", escape(piece), reason=Reason.CHINESE) if index % 2 else piece)
    return apart


def kept_in(tokens: Iterable[str | Mark[str]]) -> Noted:
    """The text that the markup holds."""
    return [(token.reason, token.value) for token in tokens if isinstance(token, Mark) and not token.value.isascii()]
