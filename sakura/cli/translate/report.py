"""Show how `sakura translate` is doing, and how it went."""

import logging
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from sakura.cli.shared.language import local
from sakura.cli.shared.terminal import printable, say, say_for_scripts, tell_error
from sakura.formats.account import Tally
from sakura.formats.places import worded
from sakura.i18n import Text, join, msg, recognized, sentences
from sakura.jobs import waiting
from sakura.jobs.disk.file_jobs import FileResult
from sakura.jobs.store.pages import Segment

log = logging.getLogger(__name__)

_LOG_EVERY = 10.0
_EXCERPT = 30
_PLACES = 3


class Bar:
    """Appears with the first report. With no terminal, it logs a line now and then."""

    def __init__(self) -> None:
        self._bar = Progress(
            TextColumn(local(msg("Translating"))),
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
            status = msg("waiting: {cause}", cause=obstacle)
        elif rate:
            remaining = timedelta(seconds=round((total - done) / rate))
            status = msg("{rate} characters/s, {time} left", rate=f"{rate:,.0f}", time=remaining)
        else:
            status = msg("starting")
        if self._bar.console.is_interactive:
            if not self._bar.task_ids:
                self._bar.add_task(local(status), total=total)
                self._bar.start()
            self._bar.update(self._bar.task_ids[0], description=local(status), completed=done)
        elif (rate or obstacle) and time.monotonic() - self._logged >= _LOG_EVERY:
            self._logged = time.monotonic()
            percent = 100 * done // max(total, 1)
            log.info(
                msg("{percent}% of {total} characters, {status}", percent=percent, total=f"{total:,}", status=status)
            )

    def close(self) -> None:
        if self._bar.task_ids:
            self._bar.stop()


def announce(result: FileResult) -> None:
    if result.error:
        tell_error(recognized(result.error))
    else:
        log.info(msg("Wrote {path}", path=result.output))


def end_report(results: Sequence[FileResult], fresh: bool) -> None:
    for result in results:
        for segment in result.doubtful:
            say(printable(_doubt_line(result.source, segment)))
    for line in _omission_lines(results):
        say(printable(line))
    written = [result for result in results if result.output]
    states = [segment.state for result in written for segment in result.doubtful]
    untranslated = states.count("untranslated")
    if written:
        summary = msg(
            "Files written: {written} of {files}. Segments: {segments}, of which {doubtful} doubtful and "
            "{untranslated} untranslated.",
            written=len(written),
            files=len(results),
            segments=f"{sum(result.segments for result in written):,}",
            doubtful=f"{len(states) - untranslated:,}",
            untranslated=f"{untranslated:,}",
        )
        say_for_scripts(summary)
    if untranslated and fresh:
        say(msg("Run the same command without --fresh to try the untranslated ones again."))
    elif untranslated:
        say(msg("Run the same command to try the untranslated ones again."))


def _doubt_line(source: Path, segment: Segment) -> Text:
    return msg(
        "{file}, {place}: {verdict}: {reasons} [{excerpt}]",
        file=source,
        place=worded(segment.place),
        verdict=msg("untranslated") if segment.state == "untranslated" else msg("doubtful"),
        reasons=sentences(*(recognized(doubt.message) for doubt in segment.warnings)),
        excerpt=segment.source[:_EXCERPT] + "…" * (len(segment.source) > _EXCERPT),
    )


def _omission_lines(results: Sequence[FileResult]) -> Iterator[Text]:
    """For each reason to keep or drop Japanese, how often it held, and the first places."""
    by_reason: dict[Text, list[tuple[Path, Tally]]] = {}
    for result in results:
        for entry in result.omissions:
            by_reason.setdefault(_reason(entry), []).append((result.source, entry))
    for reason, entries in by_reason.items():
        count = sum(entry["count"] for _, entry in entries)
        places = (
            msg(
                "{file}, {place} [{excerpt}]",
                file=source,
                place=worded(place["place"]),
                excerpt=place["text"][:_EXCERPT],
            )
            for source, entry in entries
            for place in entry["places"]
        )
        examples = join(msg("; "), [*islice(places, _PLACES), *["…"] * (count > _PLACES)])
        yield msg("{reason}: {count}. {examples}", reason=reason, count=f"{count:,}", examples=examples)


def _reason(entry: Tally) -> Text:
    label = entry["label"]
    return msg("Dropped, {label}", label=label) if entry["action"] == "dropped" else msg("Kept, {label}", label=label)
