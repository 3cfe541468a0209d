"""Take a finished human translation as people's text, ahead of the model's."""

import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sakura.errors import Conflict, FileError
from sakura.formats import Document, is_supported
from sakura.formats.exchange.older import Pairing, is_keyed, keyed_rows, open_translation, pair_up, partners
from sakura.formats.games.facts import FACTS_FILE, EngineFile
from sakura.i18n import msg, sentences
from sakura.jobs import editions
from sakura.jobs.exchange import lines
from sakura.jobs.exchange.importing import Import, offered
from sakura.jobs.exchange.merging import unclaimed_key
from sakura.jobs.recipe import Recipe
from sakura.jobs.store import exchange, records
from sakura.jobs.store.database import Row
from sakura.jobs.store.projects import DEFAULT_PROJECT

_BACKUP_MARK = re.compile(r"(?:\.[0-9]+)?\.bak$", re.IGNORECASE)


class Original(NamedTuple):
    """A source that the translation may be of."""

    name: str
    """Within its folder or its game."""
    key: str
    """Of its job."""
    document: Document
    files: Mapping[str, bytes] | None = None
    """Given if they are to be stored, as a paused job."""


class VisibleFiles(Mapping[str, bytes]):
    """Those of a folder or an archive, each read when it is asked for, since a game has many that are never wanted."""

    def __init__(self, names: Iterable[str], read: Callable[[str], bytes]) -> None:
        self._names = [name for name in names if "/." not in f"/{name}" and not name.endswith("/")]
        self._read = read

    def __getitem__(self, name: str) -> bytes:
        return self._read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class OlderTranslation:
    """Making one reads and pairs the files, which may take a while and needs no store."""

    def __init__(
        self,
        originals: Sequence[Original],
        files: Mapping[str, bytes],
        label: str,
        recipe: Recipe,
        encoding: str | None,
    ) -> None:
        """`files` are the translation's, by their relative names. `recipe` is what the originals were read with."""
        self.label, self._originals, self._files = label, originals, files
        self._rules, self._encoding = recipe.rules.reading, encoding
        self._pairings: dict[str, tuple[str, Pairing]] = {}
        self._tables: list[Document] = []
        self._unpaired: list[str] = []
        is_game = any(isinstance(original.document, EngineFile) for original in originals)
        names = [original.name for original in originals]
        alone = len(names) == len(files) == 1 and not is_game
        found = dict(zip(names, files, strict=True)) if alone else partners(names, files)
        for original in originals:
            if original.name in found:
                self._pair(original, found[original.name])
        if len(files) == 1 or not is_game:  # A game's folder has many files that hold no text.
            paired = {name for name, _ in self._pairings.values()}
            for name in (name for name in files if name not in paired and is_supported(_BACKUP_MARK.sub("", name))):
                if is_keyed(table := self._opened(name)):
                    self._tables.append(table)
                else:
                    self._unpaired.append(name)
        self._check_found()

    def apply(self, work: Import, recipe: Recipe) -> None:
        jobs = [_stored(work, original, recipe) for original in self._originals]
        for original, job in zip(self._originals, jobs, strict=True):
            if original.key in self._pairings:
                name, (placed, unplaced) = self._pairings[original.key]
                rows = lines.rows_of(work.db, job)
                work.correct(offered(rows[index], text, None if sure else "needed") for index, text, sure in placed)
                for segment in unplaced:
                    work.leave_out(f"{name}, {segment.place}", "", segment.text, "no_partner")
        if self._tables:
            known = lines.SegmentIndex(work.db, jobs)
            lines.take(work, known, [row for table in self._tables for row in keyed_rows(table, known.by_source)])
        for name in self._unpaired:
            work.leave_out(name, "", "", "no_file")

    def _pair(self, original: Original, name: str) -> None:
        document = original.document
        # A game's file is read with what was learned from the original game.
        facts = {FACTS_FILE: replace(document.facts, covered=()).encoded()} if isinstance(document, EngineFile) else {}
        translation = self._opened(name, facts)
        if is_keyed(translation):
            self._tables.append(translation)
            self._pairings[original.key] = name, Pairing([], [])
        else:
            self._pairings[original.key] = name, pair_up(document.segments, translation, original.name)

    def _opened(self, name: str, beside: Mapping[str, bytes] | None = None) -> Document:
        files = {_BACKUP_MARK.sub("", name): self._files[name], **(beside or {})}
        return open_translation(files, self._encoding, self._rules)

    def _check_found(self) -> None:
        if not (self._tables or self._pairings):
            raise FileError(
                sentences(
                    msg(
                        "No file of {name} is named like a source, so there is no telling what it translates.",
                        name=self.label,
                    ),
                    msg("Import each with its own source, as in `sakura import SOURCE --translation FILE`.").on_page(
                        msg("Choose “Use an older translation” in the menu of the file that it translates.")
                    ),
                ),
                reason="which_source",
            )
        if not (self._tables or any(any(pairing) for _, pairing in self._pairings.values())):
            raise FileError(
                sentences(
                    msg("{name} holds no Chinese translation.", name=self.label),
                    msg("To take one in, name both files: `sakura import SOURCE --translation FILE`.").on_page(
                        msg("Choose the translated file, not the source.")
                    ),
                ),
                reason="not_translated",
            )


def _stored(work: Import, original: Original, recipe: Recipe) -> Row:
    """Its job, with just its segments."""
    db, project, key = work.db, work.project, original.key
    if original.files is not None:
        exchange.change_key(db, project, unclaimed_key(original.files), key)
    job = records.with_key(db, project, key)
    if original.files is not None:
        work.report.counts.files += job is None
        # A command knows a job of the default project by its id. The file may have been worked on there.
        job = job or (key if project == DEFAULT_PROJECT and not records.find(db, key) else secrets.token_hex(8))
        adopt = FACTS_FILE not in original.files and (records.with_key(db, DEFAULT_PROJECT, key) or True)
        editions.save(db, job, project, original.files, original.document, recipe, key=key, adopt=adopt)
    if job is None or not editions.is_current(db, found := records.row(db, job), original.document):
        raise Conflict(
            msg("{name} has been changed or deleted meanwhile. Import the translation again.", name=original.name)
        )
    return found
