"""Merge a bundle into a project.

A line's history tells who has seen what. If our text is in their history, they have gone on from it, and theirs is
taken. If theirs is in ours, we have. If neither, both sides have changed the line, which is a clash.
"""

import itertools
import secrets
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256

import regex
from pydantic import TypeAdapter, ValidationError

from sakura.formats.account import Notice
from sakura.formats.exchange.bundle import (
    Bundle,
    BundledJob,
    BundledLine,
    BundledMemory,
    BundledRevision,
    BundledStray,
    BundledTerm,
    BundledWork,
    to_milliseconds,
)
from sakura.games.detection import ENGINES
from sakura.i18n import msg
from sakura.jobs import editions
from sakura.jobs.alignment import Lines, align, is_same_work
from sakura.jobs.corrections import Correction, followed
from sakura.jobs.exchange.importing import Import, clashing
from sakura.jobs.exchange.lines import rows_of
from sakura.jobs.parts.games import Game
from sakura.jobs.recipe import Recipe, parse_rules
from sakura.jobs.store import editions as stored_editions
from sakura.jobs.store import exchange, glossaries, history, memory, projects, records, segments
from sakura.jobs.store.database import Row, as_json
from sakura.jobs.store.history import Revision
from sakura.jobs.store.memory import Remembered
from sakura.jobs.store.segments import MODEL_WORK
from sakura.types import Term

UNCLAIMED = "bundle:"
"""How the key of a bundle's job starts, until a command finds its file on this machine."""

_BY_MACHINE = ("model", "memory")


def unclaimed_key(files: Mapping[str, bytes]) -> str:
    return UNCLAIMED + sha256(b"".join(name.encode() + data for name, data in files.items())).hexdigest()[:32]


class Merge:
    def __init__(self, work: Import, bundle: Bundle) -> None:
        self._work, self._bundle, self._db, self._project = work, bundle, work.db, work.project
        self._unmatched: dict[str, list[Row]] = {}
        """Our jobs, by name."""
        self._glossaries: dict[str, str] = {}
        """Ours, for each of the bundle's that is set on a job."""
        for job in records.in_project(self._db, self._project):
            found = records.row(self._db, job["id"])
            self._unmatched.setdefault(found["name"], []).append(found)

    def run(self) -> None:
        work, db, project, manifest = self._work, self._db, self._project, self._bundle.manifest
        parse_rules(manifest.rules, msg("the rules in {name}", name=self._bundle.name))
        work.add_rules(manifest.rules)
        work.add_terms(_terms(manifest.glossary), overwrite=False)
        exchange.reject_names(db, project, manifest.rejected_names)
        exchange.add_game_files(db, project, self._game_files())
        remembered = self._bundle.record(BundledMemory, manifest.memory)
        memory.remember(db, project, itertools.starmap(Remembered, remembered.replies))
        guesses = remembered.speakers | projects.spellings(db, project, "guess")
        projects.note_guesses(db, [(project, *guess) for guess in guesses.items()])
        known = exchange.imported(db, project)
        work.remember({source: text for source, text in remembered.imported if source not in known})
        for theirs in manifest.jobs:
            self._job(theirs)

    def _game_files(self) -> dict[str, bytes]:
        files = self._bundle.files(self._bundle.manifest.game_files)
        if files:
            try:
                game = TypeAdapter(Game).validate_json(files.get("game", b""))
                TypeAdapter(list[Notice]).validate_python(game.notices)
            except ValidationError:
                raise self._bundle.damaged(msg("its game is not described")) from None
            if game.engine not in ENGINES:
                raise self._bundle.damaged(
                    msg("its game is for {engine}, which this release does not know", engine=game.engine)
                )
            self._bundle.check_paths([*game.files, *game.support])
        return files

    def _job(self, theirs: BundledJob) -> None:
        files, done = self._bundle.files(theirs.files), self._bundle.record(BundledWork, theirs.work)
        job = self._matching(theirs, files, done.lines) or self._added(theirs, files)
        if theirs.glossary in self._bundle.manifest.job_glossaries:
            self._share_glossary(job, theirs.glossary)
        rows, sources = rows_of(self._db, job), [line.source for line in done.lines]
        origins: Sequence[int | None] = range(len(rows))
        if sources != [row["source"] for row in rows]:
            origins = align(Lines(sources), Lines([row["source"] for row in rows])).origins
            message = msg(
                "{name} is another edition than yours. Yours stays, and takes the work on shared lines.",
                name=job["name"],
            )
            self._work.warn([Notice("other_edition", message, {"name": job["name"]})])
        pairs = [(row, done.lines[at]) for row, at in zip(rows, origins, strict=True) if at is not None]
        self._take_machine_work(pairs)
        self._take_peoples_work(job, pairs)
        for line in (done.lines[at] for at in sorted(set(range(len(sources))) - set(origins))):
            if line.edit is not None:
                self._work.leave_out(f"{theirs.name}, {line.place}", line.source, line.edit, "no_line")
        self._take_strays(job, done.strays)
        self._work.settle(job["id"])

    def _matching(self, theirs: BundledJob, files: Mapping[str, bytes], lines: Sequence[BundledLine]) -> Row | None:
        """Our job of the same file, or else of another edition of it."""
        if theirs.key and (job := records.with_key(self._db, self._project, theirs.key)):
            return records.row(self._db, job)
        namesakes, sources = self._unmatched.get(theirs.name, []), [line.source for line in lines]
        same = (job for job in namesakes if stored_editions.files(self._db, job["edition"]) == files)
        akin = (job for job in namesakes if is_same_work(sources, segments.column(self._db, job["edition"], "source")))
        if found := next(itertools.chain(same, akin), None):
            namesakes.remove(found)
        return found

    def _added(self, theirs: BundledJob, files: Mapping[str, bytes]) -> Row:
        db, project, job = self._db, self._project, secrets.token_hex(8)
        recipe = Recipe.from_json(theirs.recipe.model_dump_json())
        try:
            for pattern in recipe.patterns:
                regex.compile(pattern)
        except regex.error as error:
            raise self._bundle.damaged(
                msg("a rule of {name} is no pattern: {cause}", name=theirs.name, cause=error)
            ) from None
        key = theirs.key or unclaimed_key(files)
        document = editions.parse(db, project, files, recipe, quiet=True)
        free_key = None if records.with_key(db, project, key) else key
        editions.save(db, job, project, files, document, recipe, key=free_key, adopt=False)
        self._work.report.counts.files += 1
        return records.row(db, job)

    def _share_glossary(self, job: Row, name: str) -> None:
        if name not in self._glossaries:
            self._glossaries[name] = job["glossary"] or glossaries.create(
                self._db, glossaries.free_name(self._db, name)
            )
            terms = _terms(self._bundle.manifest.job_glossaries[name])
            self._work.add_terms(terms, overwrite=False, glossary=self._glossaries[name])
        if job["glossary"] is None:
            records.set_glossary(self._db, job["id"], self._glossaries[name])

    def _take_machine_work(self, pairs: Iterable[tuple[Row, BundledLine]]) -> None:
        """Where we have none."""
        rows, revisions = [], []
        for row, line in pairs:
            lacking = row["state"] == "due" and row["translation"] is None
            if lacking and line.translation is not None and line.source == row["source"]:
                row |= line.model_dump(include=set(MODEL_WORK)) | {"revision": self._db.tick()}
                row["warnings"] = as_json(line.warnings) if line.warnings else None
                row["text"] = line.translation if row["edit"] is None else row["edit"]
                rows.append(row)
                revisions += self._revisions(row, (past for past in line.history if past.origin in _BY_MACHINE))
        segments.write(self._db, rows, MODEL_WORK)
        history.add(self._db, revisions)
        self._work.report.counts.machine += len(rows)

    def _take_peoples_work(self, job: Row, pairs: Iterable[tuple[Row, BundledLine]]) -> None:
        histories = exchange.histories(self._db, job)
        wanted, revisions = [], []
        for row, line in pairs:
            by_people = (past for past in histories[row["id"]] if past["origin"] not in _BY_MACHINE)
            ours = [(to_milliseconds(past["time"]), past["text"]) for past in by_people]
            theirs = [past for past in line.history if past.origin not in _BY_MACHINE]
            unseen = [past for past in theirs if (past.time, past.text) not in ours]
            correction = _outcome(row, line, ours, theirs)
            if correction and correction.time is not None:  # Writing it adds that revision.
                unseen = [past for past in unseen if (past.time, past.text) != (correction.time, correction.text)]
            if unseen:
                revisions += self._revisions(row, unseen, self._work.change)
            wanted += [correction] if correction else []
        history.add(self._db, revisions)
        self._work.correct(wanted)

    def _take_strays(self, job: Row, strays: Iterable[BundledStray]) -> None:
        """Edits whose lines have left the file are kept, in case those return."""
        ours = {(stray["source"], stray["edit"]) for stray in stored_editions.strays(self._db, job["id"])}
        ours |= {(row["source"], row["edit"]) for row in rows_of(self._db, job)} if strays else set()
        for stray in strays:
            if (stray.source, stray.edit) not in ours:
                row = stray.model_dump(exclude={"history"}) | {"job": job["id"], "id": self._db.tick()}
                stored_editions.add_strays(self._db, job["id"], [row])
                history.add(self._db, self._revisions(row, stray.history))

    def _revisions(self, row: Row, texts: Iterable[BundledRevision], change: int | None = None) -> list[Revision]:
        return [Revision(row["job"], row["id"], self._db.tick(), **past.model_dump(), change=change) for past in texts]


def _outcome(
    row: Row, line: BundledLine, ours: Sequence[tuple[float, str | None]], theirs: Sequence[BundledRevision]
) -> Correction | None:
    """`ours` and `theirs` are what people have written for the line on each side, oldest first."""
    marks = followed(line.model_dump(include={"source", "edit", "review", "old_source", "clash"}), row["source"])
    if line.edit == row["edit"]:
        same_text = line.edit is not None or line.translation == row["translation"]
        stronger = marks["review"] == "done" or row["review"] is None
        return Correction(row, row["edit"], **marks) if same_text and marks["review"] and stronger else None
    latest = next((past for past in reversed(theirs) if past.text == line.edit), None)
    own = next((past for past in reversed(ours) if past[1] == row["edit"]), None)
    we_have_seen = (latest.time, latest.text) in ours if latest else line.edit is None
    they_have_seen = own in [(past.time, past.text) for past in theirs] and line.clash != row["edit"]
    if we_have_seen and not they_have_seen:
        return None
    # Each has seen the other's once both have had the clash. It is settled by the side that has chosen.
    if row["edit"] is None or (they_have_seen and (not we_have_seen or row["clash"] == line.edit)):
        made = latest or BundledRevision(text=line.edit, origin="import", time=0)
        origin = made.origin if made.origin in ("replacement", "import") else "person"
        return Correction(row, line.edit, origin, made.author, made.time, **marks)
    return None if line.edit is None else clashing(row, line.edit)


def _terms(terms: Iterable[BundledTerm]) -> list[Term]:
    return [glossaries.term_from_json(term.model_dump()) for term in terms]
