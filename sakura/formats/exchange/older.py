"""Find, in a finished translation of a document, the text of each of its segments."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from sakura.errors import FileError
from sakura.formats.base import Document, SourceSegment, clean
from sakura.formats.exchange.alignment import Pair, align
from sakura.formats.exchange.rows import Incoming
from sakura.formats.games.document import GameDocument
from sakura.formats.games.tables.base import Table
from sakura.formats.registry import open_document
from sakura.i18n import msg
from sakura.utils.japanese import has_kana, is_chinese, translatable

_NUMBERED_CODE = re.compile(r"</?[0-9]+/?>")
_TRANSLATED_MARK = re.compile(r"[._ -]*[(（\[]?(?:translated|zh(?:[-_]\w+)?|ch[st]|cn|jpn?|ja|中文|汉化|译文)[)）\]]?$")
_ENOUGH_TO_JUDGE = 20
_RELATED = 0.15
"""The share of paragraphs that surely find a place, below which two texts are taken for unrelated."""


class Placed(NamedTuple):
    position: int
    text: str
    sure: bool


class Pairing(NamedTuple):
    placed: list[Placed]
    unplaced: list[SourceSegment]
    """Of the translation."""


def open_translation(
    files: Mapping[str, bytes], encoding: str | None, rules: Sequence[tuple[str, str]] = ()
) -> Document:
    """With its Chinese as segments. `rules` are those that its source is read by."""
    reading = [*(rule for rule in rules if rule != ("translate", "keys")), ("translate", "chinese")]
    return open_document(files, encoding, quiet=True, rules=reading, translated=True)


def partners(sources: Collection[str], translations: Collection[str]) -> dict[str, str]:
    """Pair the files of a folder with those of its translation, which may be a bare patch or lie deeper."""
    pairs: dict[str, str] = {}
    for spelling in (str.casefold, _title):
        namesakes: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, (names, taken) in enumerate(((sources, set(pairs)), (translations, set(pairs.values())))):
            for name in (name for name in names if name not in taken):
                namesakes[spelling(name).rpartition("/")[2]][side].append(name)
        for ours, theirs in namesakes.values():
            for name in ours:
                partner = _nearest(name, theirs, spelling)
                if partner and _nearest(partner, ours, spelling) == name:
                    pairs[name] = partner
    return pairs


def _nearest(name: str, others: Sequence[str], spelling: Callable[[str], str]) -> str | None:
    """The one whose path ends most like its own, unless several do."""
    depths = [_shared_depth(spelling(name), spelling(other)) for other in others]
    return others[depths.index(max(depths))] if depths and depths.count(max(depths)) == 1 else None


def _shared_depth(first: str, second: str) -> int:
    """How many of their last parts two paths have in common."""
    parts = zip(reversed(first.split("/")), reversed(second.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], parts)))


def _title(name: str) -> str:
    return _TRANSLATED_MARK.sub("", str(PurePosixPath(name.casefold()).with_suffix("")))


def pair_up(segments: Sequence[SourceSegment], translation: Document, name: str) -> Pairing:
    """`segments` are those of the source called `name`."""
    texts = [segment for segment in translation.segments if not _is_japanese(segment.text)]
    if isinstance(translation, GameDocument):
        pairs = _by_position(segments, translation.segments, texts)
    else:
        pairs = align([segment.text for segment in segments], [segment.text for segment in texts])
        fewer = min(len(segments), len(texts))
        if fewer >= _ENOUGH_TO_JUDGE and sum(pair.sure for pair in pairs) < _RELATED * fewer:
            raise FileError(
                msg(
                    "{translation} does not look like a translation of {name}: few of their paragraphs agree. "
                    "Check that both are the same volume.",
                    translation=translation.name,
                    name=name,
                ),
                reason="unrelated",
            )
    used = {index for pair in pairs for index in pair.targets}
    return Pairing(
        [Placed(pair.source, _with_own_codes(pair.text, segments[pair.source].text), pair.sure) for pair in pairs],
        [segment for index, segment in enumerate(texts) if index not in used],
    )


def is_keyed(document: Document) -> bool:
    """Whether it holds each source beside its translation, as MTool's and XUnity's files do."""
    return isinstance(document, Table) and any(_may_be_chinese(text) for _, text in document.existing)


def keyed_rows(table: Document, known: Container[str] = ()) -> list[Incoming]:
    """The translated entries of a table.

    One that is not `known` as a whole is cut into segments as a source's is: a name box, say, apart from its message.
    """
    entries = table.existing if isinstance(table, Table) else []
    entries = [(clean(source).strip(), clean(text).strip()) for source, text in entries if _may_be_chinese(text)]
    sources, texts = (_cut([entry[side] for entry in entries]) for side in (0, 1))
    rows = []
    for number, whole in enumerate(entries, 1):
        kinds = ((f"entry {number}", kind) for kind in ("name", "text"))
        alike = (key for key in kinds if len(sources[key]) == len(texts[key]))
        pieces = [pair for key in alike for pair in zip(sources[key], texts[key], strict=True)]
        rows += [Incoming(table.name, *pair) for pair in ([whole] if whole[0] in known else pieces or [whole])]
    return rows


def _cut(entries: Sequence[str]) -> dict[tuple[str, str], list[str]]:
    script = json.dumps([{"message": entry} for entry in entries]).encode()
    pieces: dict[tuple[str, str], list[str]] = defaultdict(list)
    for segment in open_translation({"entries.json": script}, "utf-8").segments:
        pieces[segment.place, segment.kind].append(segment.text)
    return pieces


def _by_position(
    segments: Sequence[SourceSegment], theirs: Sequence[SourceSegment], texts: Sequence[SourceSegment]
) -> list[Pair]:
    """Where one file has entries that the other lacks, positions have moved, and are only evidence."""
    keys = [(segment.place, segment.kind) for segment in segments]
    if keys == [(segment.place, segment.kind) for segment in theirs]:
        translated = (index for index, segment in enumerate(theirs) if not _is_japanese(segment.text))
        return [Pair(index, range(at, at + 1), texts[at].text, True) for at, index in enumerate(translated)]
    their_keys = [(segment.place, segment.kind) for segment in texts]
    pairs = align([segment.text for segment in segments], [segment.text for segment in texts], (keys, their_keys))
    return [pair for pair in pairs if segments[pair.source].kind == texts[pair.targets[0]].kind]


def _is_japanese(text: str) -> bool:
    """As the lines are that a translator has left, and half of those of a bilingual edition."""
    return has_kana(text) and not is_chinese(text)


def _may_be_chinese(text: str) -> bool:
    return not _is_japanese(text) and (translatable(text) or not re.search("[A-Za-z]{3}", text))


def _with_own_codes(text: str, source: str) -> str:
    """The translation's markup is its own file's, and means nothing where the source has none like it."""
    return _NUMBERED_CODE.sub(lambda code: code[0] if code[0] in source else "", text)
