"""The stored jobs: add, renew, control, render and delete them. None of it needs a model."""

import secrets
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from types import EllipsisType
from typing import Any

from sakura.errors import Cancelled, Conflict
from sakura.formats import Document
from sakura.i18n import msg
from sakura.jobs import editions, staleness
from sakura.jobs.backlog import Backlog
from sakura.jobs.editions import Arrival
from sakura.jobs.recipe import Recipe, digest, for_job
from sakura.jobs.store import deletion, glossaries, memory, pages, projects, records, segments
from sakura.jobs.store.database import Database, Store
from sakura.jobs.store.editions import files as files_of
from sakura.jobs.store.projects import DEFAULT_PROJECT
from sakura.jobs.store.records import Job, Scope
from sakura.translate import Rules

_MOST_LISTED = 1000


class Jobs:
    def __init__(self, store: Store, backlog: Backlog, recipe: Recipe) -> None:
        self._store, self._backlog, self._recipe = store, backlog, recipe
        self.parsing = threading.BoundedSemaphore(2)
        """A server holds it while a whole book is in memory, so that a heap of uploads cannot exhaust that."""

    def get(self, job: str) -> Job:
        with self._store.reading() as db:
            return self._explained(records.get(db, job))

    def listing(self, project: str | None = None) -> list[Job]:
        """Newest first."""
        return self.page(project)[1]

    def page(
        self, project: str | None = None, search: str = "", offset: int = 0, limit: int = -1
    ) -> tuple[int, list[Job]]:
        """How many jobs have `search` in their names, and `limit` of them."""
        with self._store.reading() as db:
            total, jobs = records.listing(db, project and projects.row(db, project)["id"], search, offset, limit)
        return total, [self._explained(job) for job in jobs]

    def ids(self, scope: Scope) -> list[str]:
        with self._store.reading() as db:
            return [job["id"] for job in projects.jobs_in(db, scope)]

    def find(self, project: str, key: str) -> str | None:
        with self._store.reading() as db:
            return records.with_key(db, project, key)

    def id_for(self, project: str, key: str) -> str:
        """The id that the job with this key has, or will have. Every process that asks gets the same."""
        with self._store.reading() as db:
            job = records.with_key(db, project, key)
            unused = digest([project, key])[:16]
            while not job and records.find(db, unused):  # That job has been moved to another project.
                unused = digest(unused)[:16]
            return job or unused

    def parse(
        self, project: str, files: Mapping[str, bytes], recipe: Recipe | None = None, *, quiet: bool = False
    ) -> Document:
        with self._store.reading() as db:
            return editions.parse(db, project, files, recipe or self._recipe, quiet=quiet)

    def add(
        self,
        files: Mapping[str, bytes],
        *,
        project: str = DEFAULT_PROJECT,
        recipe: Recipe | None = None,
        document: Document | None = None,
        glossary: str | None = None,
        paused: bool = False,
        key: str | None = None,
        job: str | None = None,
        adopt: bool | str = True,
        author: str = "",
        durable: bool = True,
    ) -> Arrival:
        """A new job, or a new edition of the project's job with that `key`. `document` saves parsing.

        With `adopt`, a new job takes the edits of an earlier copy of the file, or of the job that it names.
        """
        recipe = recipe or self._recipe
        document = document or self.parse(project, files, recipe)
        job = job or (secrets.token_hex(8) if key is None else self.id_for(project, key))
        with self._store.writing(stepwise=True, durable=durable) as db:
            projects.row(db, project)
            if glossary is not None:
                glossaries.get(db, glossary)
            arrival = editions.save(db, job, project, files, document, recipe, key=key, adopt=adopt, author=author)
            if glossary is not None:
                records.set_glossary(db, job, glossary)
            if not paused:
                records.queue(db, job)
            elif records.row(db, job)["state"] == "queued":
                records.stop(db, job, "paused")
        deletion.keep_reserve(self._store)
        self._backlog.wake()
        return arrival

    def new_edition(
        self,
        job: str,
        files: Mapping[str, bytes],
        encoding: str | None = None,
        author: str = "",
        *,
        dry_run: bool = False,
    ) -> Arrival:
        with self._store.reading() as db:
            found = records.row(db, job)
            stored = Recipe.from_json(found["recipe"])
            recipe = replace(stored, encoding=encoding or self._recipe.encoding, glossary=self._recipe.glossary)
            document = editions.parse(db, found["project"], files, recipe)
        recipe = recipe.narrowed(segment.text for segment in document.segments).adding(stored.glossary.terms)
        with self._store.writing(stepwise=True) as db:
            arrival = editions.save(
                db,
                job,
                found["project"],
                files,
                document,
                recipe,
                replacing=found["edition"],
                author=author,
                dry_run=dry_run,
            )
            if not dry_run:
                staleness.redo(db, job)
                records.reopen(db, job)
        self._backlog.wake()
        return arrival

    def change(
        self,
        job: str,
        *,
        glossary: str | EllipsisType | None = ...,
        project: str | None = None,
        rules: str | None = None,
    ) -> None:
        """`rules`, as in a rules file, replace those that the job was given at its start."""
        with self._store.writing() as db:
            found = records.row(db, job)
            before = for_job(db, found).rules.reading
            if glossary is not ...:
                records.set_glossary(db, job, glossary if glossary is None else glossaries.get(db, glossary).id)
            if rules is not None:
                records.set_recipe(
                    db, job, replace(Recipe.from_json(found["recipe"]), rules=Rules.parse(rules)).to_json()
                )
            if project is not None and project != found["project"]:
                _move(db, job, project)
            after = for_job(db, records.row(db, job)).rules.reading
        if after != before:
            self.document(job)

    def pause(self, *jobs: str) -> None:
        self._stop(jobs, "paused")

    def cancel(self, *jobs: str) -> None:
        self._stop(jobs, "cancelled")

    def resume(self, *jobs: str) -> None:
        """Queue whatever is not translated, the lines that failed included."""
        with self._store.writing(stepwise=True) as db:
            for some in db.steps(jobs):
                for job in some:
                    if not records.is_alive(found := records.row(db, job)):
                        if found["state"] == "failed":
                            self._drop_failed_rule(db, job, found["recipe"], found["message"])
                        segments.retry_failed(db, found)
                        records.queue(db, job)
        self._backlog.wake()

    def afresh(self, job: str) -> None:
        """Queue every segment, and not from memory. Edits stay."""
        with self._store.writing(stepwise=True) as db:
            _start_over(db, job, None)
            records.queue(db, job)
        self._backlog.wake()

    def take(self, job: str, model: str | None = None, *, fresh: bool = False) -> None:
        """Make a job's outdated segments due, and mark it as run by a command. Another `model`'s work is outdated."""
        with self._store.writing(stepwise=True, durable=fresh) as db:
            if fresh:
                _start_over(db, job, model)
            staleness.redo(db, job, model)
            records.revise(db, job)
            records.set_state(db, job, "running")

    def delete(self, *jobs: str, forget: bool = False) -> None:
        """With `forget`, their lines leave memory too."""
        with deletion.deleting(self._store) as db:
            for job in jobs:
                deletion.discard_job(db, job, forget=forget)
                db.give_way()

    def outdated(
        self,
        jobs: Iterable[str],
        *,
        redo: bool = False,
        model: str | None = None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> dict[str, Any]:
        """Count the segments whose terms have changed since they were written, and with `redo` queue them."""
        counts: list[dict[str, Any]] = []
        lines: list[pages.Segment] = []
        for job in jobs:
            if cancelled():
                raise Cancelled(msg("Nobody is waiting for the count."))
            with self._store.writing(stepwise=True) if redo else self._store.reading() as db:
                if (found := records.find(db, job)) is None:
                    continue
                stale = staleness.redo(db, job, model) if redo else staleness.find(db, found, model)
                if redo and records.row(db, job)["pending"]:
                    records.reopen(db, job)
                if listed := stale.disobeying[: _MOST_LISTED - len(lines)]:
                    lines += pages.described(db, listed)
            if stale.shown or stale.disobeying:
                counts.append(
                    {"id": job, "name": found["name"], "segments": stale.shown, "edited": len(stale.disobeying)}
                )
        self._backlog.wake()
        totals = {key: sum(count[key] for count in counts) for key in ("segments", "edited")}
        return totals | {"jobs": counts} | ({"lines": lines} if lines else {})

    def files(self, job: str) -> dict[str, bytes]:
        with self._store.reading() as db:
            return files_of(db, records.row(db, job)["edition"])

    def recipe(self, job: str) -> Recipe:
        """As it holds now, with its project's rules and the terms that its lines have."""
        with self._store.reading() as db:
            found = records.row(db, job)
            return for_job(db, found, segments.column(db, found["edition"], "source"))

    def document(self, job: str) -> Document:
        """The job's source, parsed. If that now gives other segments than are stored, the work is moved over."""
        with self._store.reading() as db:
            found = records.row(db, job)
            files, recipe = files_of(db, found["edition"]), Recipe.from_json(found["recipe"])
            document = editions.parse(db, found["project"], files, recipe, quiet=True)
            if editions.is_current(db, found, document):
                return document
        with suppress(Conflict), self._store.writing(stepwise=True) as db:
            editions.save(db, job, found["project"], files, document, recipe, replacing=found["edition"])
        self._backlog.wake()
        return self.document(job)

    def render(
        self, job: str, document: Document | None = None, *, bilingual: bool = False, traditional: bool = False
    ) -> dict[str, bytes]:
        """The translated files as they stand; what is not translated yet stays as it is. `document` saves parsing."""
        while True:
            document = document or self.document(job)
            with self._store.reading() as db:
                found = records.row(db, job)
                if editions.is_current(db, found, document):
                    texts, protect = segments.texts(db, found["edition"]), for_job(db, found).rules.protect
                    break
            document = None
        return document.render(texts, bilingual=bilingual, traditional=traditional, protect=protect)

    def _stop(self, jobs: Iterable[str], state: str) -> None:
        with self._store.writing(stepwise=True) as db:
            for some in db.steps(jobs):
                for job in some:
                    records.stop(db, job, state)

    def _drop_failed_rule(self, db: Database, job: str, stored: str, message: str) -> None:
        """A rule that has failed the job is given up, once the user has taken it out of --rules."""
        recipe = Recipe.from_json(stored)
        if failed := {pattern for pattern in recipe.patterns - self._recipe.patterns if f"/{pattern}/" in message}:
            records.set_recipe(db, job, recipe.without_patterns(failed).to_json())

    def _explained(self, job: Job) -> Job:
        """What holds a job up is taken from this process if it can be, since the store has only its English."""
        if job.state in ("queued", "waiting") and job.message in ("", obstacle := self._backlog.obstacle()):
            return replace(job, message=obstacle)
        return job


def _start_over(db: Database, job: str, model: str | None) -> None:
    found = records.row(db, job)
    for rows in segments.walk(db, found, "id, source"):  # untranslated: columns
        for some in db.steps(rows):
            memory.forget(db, found["project"], [row["source"] for row in some], model)
            segments.set_due(db, found["edition"], [row["id"] for row in some])


def _move(db: Database, job: str, project: str) -> None:
    """Its lines' memory and its speakers' names go with it."""
    found, name = records.row(db, job), projects.row(db, project)["name"]
    if records.with_key(db, project, found["key"]):
        raise Conflict(
            msg(
                "The project {project} has a job for the file {name} already. Delete one of the two.",
                project=name,
                name=found["name"],
            ).on_page(msg("That project has a file named {name} already. Delete one of the two.", name=found["name"]))
        )
    records.set_project(db, job, project)
    memory.move(db, found["project"], project, segments.column(db, found["edition"], "source"))
    if names := [tag["source"] for tag in segments.names(db, found["edition"]) if tag["edit"] is not None]:
        for each in (found["project"], project):
            projects.refresh_speakers(db, each, names)
