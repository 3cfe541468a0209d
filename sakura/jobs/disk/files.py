"""Translate files on disk to files on disk."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing

from sakura.errors import FileError
from sakura.formats import Document
from sakura.jobs.disk import sources
from sakura.jobs.disk.file_jobs import FileJobs, FileResult
from sakura.jobs.disk.targets import Target
from sakura.jobs.waiting import JOB_ERRORS, Waiter

log = logging.getLogger(__name__)


def translate_targets(jobs: FileJobs, targets: Sequence[Target], waiter: Waiter) -> Generator[FileResult, None, None]:
    """First the results of the bad sources, before any model is loaded, and then the others as they end."""
    good: dict[str, Target] = {}
    sizes: dict[str, int] = {}
    parsed: dict[str, tuple[dict[str, bytes], Document]] = {}
    for target in targets:
        try:
            files, document = _read(jobs, target)
        except FileError as error:
            yield FileResult(target.source, error=error.message)
            continue
        job = jobs.job_of(target.source)
        if not good:  # The others are read again in their turn, so that a shelf need not fit in memory.
            parsed[job] = files, document
        good[job], sizes[job] = target, sum(len(segment.text) for segment in document.segments)

    def enter(job: str, model: str | None) -> None:
        parsed[job] = parsed.get(job) or jobs.read(good[job].source, quiet=True)
        jobs.enter(job, good[job], *parsed[job], model)

    with closing(waiter.run(sizes, enter, lambda job: str(good[job].source))) as ends:
        for job, problem in ends:
            target, read = good[job], parsed.pop(job, None)
            try:
                if read and not problem:
                    result = jobs.deliver(job, target, read[1])
                else:
                    result = FileResult(target.source, error=problem, job=job if read else None)
            except JOB_ERRORS as error:
                result = FileResult(target.source, error=error.message, job=job)
            yield result


def _read(jobs: FileJobs, target: Target) -> tuple[dict[str, bytes], Document]:
    if target.problem:
        raise FileError(target.problem)
    files, document = jobs.read(target.source)
    if doubt := sources.not_japanese(target.source, document):
        log.warning(doubt)
    return files, document
