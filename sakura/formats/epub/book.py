"""An EPUB as a document. Pages are parsed one at a time, and again to render, so that no tree stays in memory."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from itertools import compress, takewhile
from typing import NamedTuple

from sakura.formats.account import Noted, Reason
from sakura.formats.base import Document, Kind, Source, SourceSegment
from sakura.formats.epub import kept, layout, xml
from sakura.formats.epub.identity import Identity
from sakura.formats.epub.package import Package
from sakura.formats.epub.reader import Within
from sakura.formats.epub.runs import TextRun, find_runs, text_roots
from sakura.formats.epub.writing import write_run
from sakura.formats.inline import Inline
from sakura.formats.limits import MAX_TEXT_BYTES
from sakura.formats.ruby import Ruby
from sakura.i18n import msg
from sakura.utils.japanese import translatable

_TAG = re.compile(r"<[^<>]*>")
_NUMBER = re.compile(r"\d[\d.．–-]*\s+")


class _Found(NamedTuple):
    segment: SourceSegment
    key: str
    """For a heading, or what may repeat one: its words without markup or spaces."""
    rank: int
    """Of those with the same words, the lowest is translated for all."""
    codes: Inline[xml.Element] | None
    noted: Noted
    track: str
    """What it shares with the runs that are likely to be in its language."""


class _Use(NamedTuple):
    """Where a run of the book gets its translation."""

    segment: int
    codes: Inline[xml.Element] | None
    """The segment's codes, if this run lacks that markup."""
    number: str
    """What this run has in front of the segment's text."""

    def adapt(self, translation: str) -> str:
        return self.number + (self.codes.without_codes(translation) if self.codes else translation)


class Epub(Document):
    format = "epub"
    suffixes = (".epub",)

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._package = package = Package(source.data, source.name)
        if count := package.missing_chapters:
            message = msg("{name} lists {count} chapters that are not in it.", name=self.name, count=count)
            source.warn("missing_chapters", message, count=count)
        if count := len(package.left_out):
            first = posixpath.basename(package.left_out[0])
            message = msg(
                "{name} has damaged pictures or fonts ({count}, first {first}). The translation does without them.",
                name=self.name,
                count=count,
                first=first,
            )
            source.warn("damaged_files", message, count=count, file=first)
        self._members = [package.path, *package.pages, *package.contents]
        self._sheets = [package.archive.read(member).decode(errors="replace") for member in package.styles]
        self._ruby = Ruby(self._bare_text)
        runs = [item for member in self._members for item in self._find(member)]
        verdicts = source.find_chinese([item.segment.text for item in runs], [item.track for item in runs])
        self._wanted = [
            self._account_for(item.segment, item.noted, Reason.CHINESE if chinese else None)
            for item, chinese in zip(runs, verdicts, strict=True)
        ]
        """Which of the book's runs are translated."""
        found = list(compress(runs, self._wanted))
        self._omit_other_files()
        if count := len(package.repaired):
            page = posixpath.basename(next(iter(package.repaired)))
            message = msg(
                "{name} has faulty files ({count}, first {page}). They are repaired, so check their layout.",
                name=self.name,
                count=count,
                page=page,
            )
            source.warn("repaired_pages", message, count=count, page=page)

        # A heading, its page's title and its entries in the contents are one segment, so they cannot differ.
        originals: dict[str, _Found] = {}
        for item in sorted((item for item in found if item.key), key=lambda item: item.rank):
            originals.setdefault(item.key, item)
        stand_ins = [_stand_in(item, originals) for item in found]
        indexes: dict[int, int] = {}
        for item, stand_in in zip(found, stand_ins, strict=True):
            if item is stand_in:
                indexes[id(item)] = len(self.segments)
                self.segments.append(item.segment)
        self._uses = [
            _Use(indexes[id(stand_in)], None if item.codes else stand_in.codes, _number(item, stand_in))
            for item, stand_in in zip(found, stand_ins, strict=True)
        ]

    def _bare_text(self) -> str:
        """Roughly all that the book says, as evidence of how it uses brackets."""
        pages = map(self._package.archive.read, self._package.pages)
        return "\n".join(_TAG.sub("", page.decode(errors="replace")) for page in pages)

    def _runs(self, root: xml.Element) -> Iterator[TextRun]:
        return find_runs(root, self._sheets, self._ruby)

    def _find(self, member: str) -> Iterator[_Found]:
        page, paragraphs = posixpath.basename(member), 0
        root = self._package.parse(member)
        runs = list(self._runs(root))
        searched = {element for element, _ in text_roots(root)}
        for reason, text in kept.kept_in_tree(root, searched, {element for run in runs for element in run.spelled}):
            self._omit(reason, page, text)
        for run in runs:
            inline = run.inline
            kind, rank = _standing(run.within)
            if (place := xml.local_name(run.parent)) not in ("title", "description"):
                paragraphs += translatable(inline.plain)
                place = f"paragraph {max(paragraphs, 1)}"
            segment = SourceSegment(inline.text, f"{page}, {place}", kind)
            # A paragraph that is all one link is an entry of a printed contents page.
            linked = any(not isinstance(token, str) and token.link and token.role == "open" for token in inline.head)
            key = "".join(inline.plain.split()) if kind != "text" or linked else ""
            codes = inline if key and inline.text != inline.plain else None
            yield _Found(segment, key, rank, codes, run.noted, _track(run.parent))

    def _omit_other_files(self) -> None:
        archive, read = self._package.archive, set(self._members)
        for member in archive.members:
            if (
                member not in read
                and (reason := kept.reason_for_file(member))
                and archive.size(member) < MAX_TEXT_BYTES
            ):
                self._omit(reason, posixpath.basename(member), kept.words_in(archive.read(member)))

    def _render(self, translations: list[str | None], bilingual: bool, traditional: bool) -> dict[str, bytes]:
        changed = dict(self._package.added)
        if any(translation is not None for translation in translations):
            changed |= self._translate(translations, bilingual, "zh-TW" if traditional else "zh-CN")
        return {self.name: self._package.archive.rewrite(changed, first="mimetype")}

    def _translate(self, translations: list[str | None], bilingual: bool, language: str) -> dict[str, bytes]:
        package, archive = self._package, self._package.archive
        original = package.parse(package.path)
        turn, identity = not layout.is_fixed(original), Identity(original, "ja " * bilingual + language)
        changed = {member: layout.turn_style(archive.read(member)) for member in package.styles if turn}
        for member, algorithm in package.scrambled_fonts.items():
            changed[member] = identity.rescramble(archive.read(member), algorithm)
        uses, wanted = iter(self._uses), iter(self._wanted)
        for member in self._members:
            root = package.parse(member)
            translated = False
            # Last first: a run starts at the block before it, where a bilingual paragraph is about to be added.
            for run, use in reversed([(run, next(uses)) for run in self._runs(root) if next(wanted)]):
                if (translation := translations[use.segment]) is not None:
                    write_run(run, use.adapt(translation), bilingual, language)
                    translated = True
            turned = turn and layout.turn_inline_styles(root)
            if member == package.path:
                layout.set_package_language(root, language)
                identity.set_in_package(root)
                package.correct_types(root)
                if turn:
                    layout.turn_package(root)
            elif member in package.contents:
                identity.set_in_contents(root)
            elif not (translated or turned or member in package.repaired):
                continue
            if translated and member != package.path:
                layout.set_language(root, language)
                if turn:
                    layout.prefer_horizontal_design(root)
            changed[member] = xml.serialize(root)
        return changed


def _track(parent: xml.Element) -> str:
    """Dual-language books set each language apart by a label or a style. That of a whole page is often wrong."""
    name = xml.local_name(parent)
    if name == "body":
        return name
    blocks = takewhile(lambda block: xml.local_name(block) not in ("body", "html"), (parent, *parent.iterancestors()))
    language = next(filter(None, map(xml.language_of, blocks)), "")
    return f"{name} {language} {parent.get('class')} {parent.get('style')}"


@cache
def _standing(within: Within) -> tuple[Kind, int]:
    """A run's kind and rank."""
    if Within.TITLE in within:
        return "title", 0
    if Within.HEADING in within:
        return "heading", 1
    return ("heading", 2) if Within.LABEL in within else ("text", 3)


def _stand_in(item: _Found, originals: dict[str, _Found]) -> _Found:
    """What is translated in the item's place. One with markup of its own needs the same codes."""
    # A heading is often numbered where its entry in the contents is not, or the reverse.
    if item.key and item.codes is None and (number := _NUMBER.match(item.segment.text)):
        bare = originals.get("".join(item.segment.text[number.end() :].split()))
        if bare and not _NUMBER.match(bare.segment.text) and bare.segment.kind != "text":
            return bare
    original = originals.get(item.key, item)
    return original if item.codes is None or item.segment.text == original.segment.text else item


def _number(item: _Found, stand_in: _Found) -> str:
    number = _NUMBER.match(item.segment.text) if item.key != stand_in.key else None
    return number[0] if number else ""
