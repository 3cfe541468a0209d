"""Show how `sakura translate` is doing, and how it went."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from sakura.cli.shared.terminal import printable
from sakura.formats.account import Tally
from sakura.jobs import waiting
from sakura.jobs.disk.file_jobs import FileResult

log = logging.getLogger(__name__)

_LOG_EVERY = 10.0
_EXCERPT = 30
_PLACES = 3


class Bar:
    """Appears with the first report. With no terminal, it logs a line now and then."""

    def __init__(self) -> None:
        self._bar = Progress(
            TextColumn("Translating"),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=2,
        )
        self._logged = float("-inf")

    def show(self, progress: waiting.Progress) -> None:
        done, total, rate, obstacle = progress
        if obstacle:
            status = f"waiting: {obstacle}"
        elif rate:
            status = f"{rate:,.0f} characters/s, {timedelta(seconds=round((total - done) / rate))} left"
        else:
            status = "starting"
        if self._bar.console.is_interactive:
            if not self._bar.task_ids:
                self._bar.add_task(status, total=total)
                self._bar.start()
            self._bar.update(self._bar.task_ids[0], description=status, completed=done)
        elif (rate or obstacle) and time.monotonic() - self._logged >= _LOG_EVERY:
            self._logged = time.monotonic()
            log.info("%d%% of %s characters, %s", 100 * done // max(total, 1), f"{total:,}", status)

    def close(self) -> None:
        if self._bar.task_ids:
            self._bar.stop()


def announce(result: FileResult) -> None:
    if result.error:
        print(f"error: {result.error}", file=sys.stderr, flush=True)
    else:
        log.info("Wrote %s", result.output)


def end_report(results: Sequence[FileResult], fresh: bool) -> None:
    for result in results:
        for segment in result.doubtful:
            verdict = "untranslated" if segment.state == "untranslated" else "doubtful"
            reasons = " ".join(doubt.message for doubt in segment.warnings)
            excerpt = segment.source[:_EXCERPT] + "…" * (len(segment.source) > _EXCERPT)
            print(printable(f"{result.source}, {segment.place}: {verdict}: {reasons} [{excerpt}]"))
    for line in _omission_lines(results):
        print(printable(line))
    written = [result for result in results if result.output]
    states = [segment.state for result in written for segment in result.doubtful]
    untranslated = states.count("untranslated")
    if written:
        print(
            f"Files written: {len(written)} of {len(results)}. Segments: {sum(result.segments for result in written):,}"
            f", of which {len(states) - untranslated:,} doubtful and {untranslated:,} untranslated."
        )
    if untranslated:
        print(f"Run {waiting.same_command(fresh)} to try the untranslated ones again.")


def _omission_lines(results: Sequence[FileResult]) -> Iterator[str]:
    """For each reason to keep or drop Japanese, how often it held, and the first places."""
    by_reason: dict[str, list[tuple[Path, Tally]]] = {}
    for result in results:
        for entry in result.omissions:
            by_reason.setdefault(f"{entry['action'].capitalize()}, {entry['label']}", []).append((result.source, entry))
    for reason, entries in by_reason.items():
        count = sum(entry["count"] for _, entry in entries)
        places = (
            f"{source}, {place['place']} [{place['text'][:_EXCERPT]}]"
            for source, entry in entries
            for place in entry["places"]
        )
        yield f"{reason}: {count:,}. {'; '.join(islice(places, _PLACES))}{'; …' * (count > _PLACES)}"
