"""A source on disk as a job: enter it in the store, and write its translation."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sakura.formats import Document
from sakura.formats.account import Tally, tally
from sakura.i18n import msg
from sakura.jobs.disk import sources
from sakura.jobs.disk.outputs import last_written, write_output
from sakura.jobs.disk.readback import read_back, user_name
from sakura.jobs.disk.targets import Target
from sakura.jobs.recipe import digest
from sakura.jobs.store.database import NotFound
from sakura.jobs.store.pages import Segment
from sakura.jobs.store.projects import DEFAULT_PROJECT
from sakura.jobs.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FileResult:
    """What became of one source."""

    source: Path
    output: Path | None = None
    """None if nothing was written, and then `error` says why."""
    error: str | None = None
    job: str | None = None
    segments: int = 0
    doubtful: tuple[Segment, ...] = ()
    """The segments with a warning, the untranslated ones included."""
    omissions: tuple[Tally, ...] = ()
    """The Japanese that is kept or dropped on purpose, by reason."""

    @property
    def complete(self) -> bool:
        """Whether it was written with nothing left untranslated."""
        return self.error is None and all(segment.state != "untranslated" for segment in self.doubtful)


@dataclass(frozen=True)
class FileJobs:
    """Each source is one job, known by its path, so the same command finds its work again."""

    workspace: Workspace
    project: str
    bilingual: bool = False
    traditional: bool = False
    fresh: bool = False

    def read(self, source: Path, *, quiet: bool = False) -> tuple[dict[str, bytes], Document]:
        project = self._project_of(self.job_of(source))
        return sources.read(source, lambda files: self.workspace.jobs.parse(project, files, quiet=quiet))

    def is_output(self, path: Path) -> bool:
        with self.workspace.store.reading() as db:
            return last_written(db, path) is not None

    def is_foreign(self, target: Target) -> bool:
        """Whether its output would replace a file that we did not write."""
        output = target.output
        return not target.problem and output.is_file() and output.stat().st_size > 0 and not self.is_output(output)

    def job_of(self, source: Path) -> str:
        """The id that its job has, or will have."""
        key = key_of(source)
        if self.project == DEFAULT_PROJECT:
            return key
        self.workspace.exchange.claim(self.project, key, lambda: sources.read_files(source))
        return self.workspace.jobs.id_for(self.project, key)

    def enter(self, job: str, target: Target, files: dict[str, bytes], document: Document, model: str | None) -> None:
        """Bring the job up to date with its source and outputs, and mark it as running. The caller has its claim.

        With a `model`, what another has translated becomes due.
        """
        jobs, key = self.workspace.jobs, key_of(target.source)
        # The file may have been worked on before it was given a project.
        earlier = (
            None if self.project == DEFAULT_PROJECT or jobs.find(self.project, key) else jobs.find(DEFAULT_PROJECT, key)
        )
        read_back(self.workspace, earlier or job, target.output)
        arrival = jobs.add(
            files,
            project=self._project_of(job),
            document=document,
            paused=True,
            key=key,
            job=job,
            adopt=earlier or True,
            author=user_name(),
        )
        if arrival.to_review or arrival.stray:
            log.warning(
                msg(
                    "{name} has changed. Edits kept: {kept}; on changed lines, to review: {to_review}; "
                    "whose lines are gone: {stray}. The page lists them.",
                    name=target.source,
                    kept=arrival.kept,
                    to_review=arrival.to_review,
                    stray=arrival.stray,
                )
            )
        jobs.take(job, model, fresh=self.fresh)

    def deliver(self, job: str, target: Target, document: Document) -> FileResult:
        forms = {"bilingual": self.bilingual, "traditional": self.traditional}
        files = self.workspace.jobs.render(job, document, **forms)
        for name, data in files.items():
            path = target.output / name if len(files) > 1 else target.output
            write_output(self.workspace.store, job, path, data, **forms)
        doubtful = self.workspace.segments.page(job, show="warnings").data
        return FileResult(
            target.source,
            target.output,
            None,
            job,
            self.workspace.jobs.get(job).segments,
            tuple(doubtful),
            tuple(tally(document.omissions)),
        )

    def _project_of(self, job: str) -> str:
        """A job that has been moved out of the default project is still the one that its path names."""
        with suppress(NotFound):
            return self.workspace.jobs.get(job).project
        return self.project


def key_of(source: Path) -> str:
    return digest(sources.identity(source))[:16]
