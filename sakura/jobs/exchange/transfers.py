"""The workspace's part for export and import."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePath

from sakura.errors import BadRequest, FileError
from sakura.formats import MAX_FILE_BYTES
from sakura.formats.account import Notice
from sakura.formats.archive import Archive
from sakura.formats.base import Source
from sakura.formats.exchange import EXPORT_SUFFIXES
from sakura.formats.exchange.bundle import Bundle
from sakura.formats.exchange.sheet import write_csv, write_xlsx
from sakura.formats.glossary import parse_glossary
from sakura.formats.rule_lists import convert_rules
from sakura.i18n import Audience, Text, listed, msg
from sakura.jobs.backlog import Backlog
from sakura.jobs.exchange import kinds, lines
from sakura.jobs.exchange.bundling import bundled
from sakura.jobs.exchange.importing import Import
from sakura.jobs.exchange.kinds import Kind
from sakura.jobs.exchange.merging import UNCLAIMED, Merge, unclaimed_key
from sakura.jobs.exchange.older import OlderTranslation, Original, VisibleFiles
from sakura.jobs.exchange.report import Report
from sakura.jobs.parts.jobs import Jobs
from sakura.jobs.parts.projects import create_project
from sakura.jobs.recipe import Recipe, for_project
from sakura.jobs.store import exchange, projects, records
from sakura.jobs.store.database import NotFound, Store
from sakura.jobs.store.projects import DEFAULT_PROJECT
from sakura.jobs.store.records import Scope
from sakura.translate import Rules


@dataclass(frozen=True)
class ImportOptions:
    project: str | None = None
    """Its name or id. A missing one is created. None is a bundle's own, the one that made a sheet, or the default."""
    job: str | None = None
    """The one that a translation or a sheet is of."""
    kind: Kind | None = None
    """None tells it from the file."""
    encoding: str | None = None
    author: str = ""
    dry_run: bool = False


class Exchange:
    def __init__(self, store: Store, jobs: Jobs, backlog: Backlog, recipe: Recipe) -> None:
        self._store, self._jobs, self._backlog, self._recipe = store, jobs, backlog, recipe

    def export(self, scope: Scope, name: str, audience: Audience | None = None) -> bytes:
        """A file of the form that the suffix of `name` stands for. Its warnings are worded for `audience`."""
        suffix = PurePath(name).suffix.lower()
        if suffix not in EXPORT_SUFFIXES:
            raise FileError(
                msg(
                    "Cannot export to {name}. End the name in one of {suffixes}.",
                    name=name,
                    suffixes=listed(EXPORT_SUFFIXES),
                )
            )
        if suffix == ".sakura" and scope.job is not None:
            raise BadRequest(msg("A bundle holds a whole project. Export the job's project instead."), "format")
        with self._store.reading() as db:
            if suffix == ".sakura":
                return bundled(db, projects.of(db, scope))
            rows = list(lines.outgoing(db, scope, audience or Audience()))
        if suffix in (".xlsx", ".csv"):
            return write_xlsx(rows) if suffix == ".xlsx" else write_csv(rows)
        from sakura.formats.exchange.cat import write_tmx, write_xliff

        return write_tmx(rows) if suffix == ".tmx" else write_xliff(rows)

    def import_file(self, name: str, data: bytes, options: ImportOptions) -> Report:
        """As one change, or with a faulty file not at all."""
        source = Source({name: data}, options.encoding, quiet=True)
        kind = options.kind or kinds.kind_of(source, options.encoding)
        if options.job is not None:
            options = self._for_job(options.job, options)
            kind = options.kind or ("lines" if kind == "lines" else "translation")
            if kind not in ("lines", "translation"):
                raise BadRequest(
                    msg("A file of the kind {kind} goes into a project. Leave out `job`.", kind=kind).on_page(
                        msg("Such a file goes into a whole project. Choose “Import…” in the project's menu.")
                    ),
                    "job",
                )
        importers = {
            "bundle": self._bundle,
            "lines": self._lines,
            "translation": self._translation,
            "glossary": self._glossary,
        }
        return importers.get(kind, self._rules)(source, replace(options, kind=kind))

    def reading_recipe(self, project: str | None) -> Recipe:
        """What the files of a project with this name are read with, even if it does not exist yet."""
        with self._store.reading() as db:
            found = projects.find(db, project or DEFAULT_PROJECT)
            return for_project(db, found, self._recipe) if found else self._recipe

    def import_translation(self, translation: OlderTranslation, options: ImportOptions) -> Report:
        with self._importing("translation", translation.label, options) as work:
            translation.apply(work, self._recipe)
        return work.report

    def claim(self, project: str, key: str, read: Callable[[], Mapping[str, bytes]]) -> None:
        """Give a job that came in a bundle the key of the same file on this machine, so that it is not made twice."""
        with self._store.reading() as db:
            wanted = exchange.has_keys(db, project, UNCLAIMED) and not records.with_key(db, project, key)
        if wanted:
            unclaimed = unclaimed_key(read())
            with self._store.writing() as db:
                exchange.change_key(db, project, unclaimed, key)

    def latest_import(self, project: str) -> int:
        """The change of the last one that is not undone."""
        with self._store.reading() as db:
            if change := exchange.latest_import(db, project):
                return change
            raise NotFound(msg("The project {name} has no import to undo.", name=projects.row(db, project)["name"]))

    def _bundle(self, source: Source, options: ImportOptions) -> Report:
        bundle = Bundle(source.data, source.name)
        options = replace(options, project=options.project or " ".join(bundle.manifest.name.split())[:200])
        with self._importing("bundle", source.name, options) as work:
            Merge(work, bundle).run()
        return work.report

    def _lines(self, source: Source, options: ImportOptions) -> Report:
        entries = kinds.read_lines(source, options.encoding)
        if options.project is None:
            with self._store.reading() as db:
                options = replace(options, project=lines.project_that_made(db, entries))
        with self._importing("lines", source.name, options) as work:
            jobs = projects.jobs_in(work.db, Scope(options.job, work.project))
            lines.take(work, lines.SegmentIndex(work.db, jobs), entries)
            work.warn(source.notices)
        return work.report

    def _translation(self, source: Source, options: ImportOptions) -> Report:
        """Of files that are stored already."""
        with self._store.reading() as db:
            project = projects.find(db, options.project or DEFAULT_PROJECT)
            jobs = projects.jobs_in(db, Scope(options.job, project)) if project else []
            rows = [records.row(db, job["id"]) for job in jobs]
        originals = [Original(row["name"], row["key"], self._jobs.document(row["id"])) for row in rows]
        files = source.files
        if source.suffix == ".zip":
            archive = Archive(source.data, source.name)
            files = VisibleFiles(archive.members, lambda member: archive.read(member, MAX_FILE_BYTES))
        recipe = self._jobs.recipe(rows[0]["id"]) if rows else self._recipe
        return self.import_translation(
            OlderTranslation(originals, files, source.name, recipe, options.encoding), options
        )

    def _glossary(self, source: Source, options: ImportOptions) -> Report:
        warnings: list[Text] = []
        terms = parse_glossary(
            source.data, source.name, options.encoding, keep_empty=True, flag="--encoding", warn=warnings.append
        )
        with self._importing("glossary", source.name, options) as work:
            work.add_terms(terms, overwrite=True)
            work.warn(Notice("glossary", message, {}) for message in warnings)
        return work.report

    def _rules(self, source: Source, options: ImportOptions) -> Report:
        if options.kind in ("protect", "before", "after"):
            _, text, _, skipped = convert_rules(source.data, source.name, options.kind, options.encoding)
        else:
            text, skipped = source.text, []
        Rules.parse(text, source.name)
        with self._importing("rules", source.name, options) as work:
            work.add_rules(text)
            for place, entry, reason, _ in skipped:
                work.leave_out(place, "", entry, reason)
        return work.report

    def _for_job(self, job: str, options: ImportOptions) -> ImportOptions:
        project = self._jobs.get(job).project
        with self._store.reading() as db:
            if options.project is not None and projects.find(db, options.project) != project:
                raise BadRequest(
                    msg(
                        "Job {job} is not in the project {project}. Name only one of them.",
                        job=job,
                        project=options.project,
                    ).on_page(msg("That file has been moved to another project. Reload the page.")),
                    "job",
                )
        return replace(options, project=project)

    @contextmanager
    def _importing(self, kind: str, label: str, options: ImportOptions) -> Iterator[Import]:
        name = options.project or DEFAULT_PROJECT
        with self._store.writing(dry_run=options.dry_run) as db:
            found = projects.find(db, name)
            project = found or create_project(db, name)
            report = Report(kind, projects.row(db, project)["name"], project, found is None, options.dry_run)
            yield Import(db, project, label, options.author, report)
        if options.dry_run:
            report.project, report.change = found, None
        self._backlog.wake()
