"""Tell what an import has done, and offer one where `sakura translate` finds someone else's translation."""

import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict

from sakura.cli.shared.terminal import confirm, has_terminal, printable
from sakura.errors import FileError
from sakura.jobs.disk.outputs import backup_path
from sakura.jobs.disk.readback import user_name
from sakura.jobs.disk.targets import Target
from sakura.jobs.exchange.disk import import_older
from sakura.jobs.exchange.report import Report
from sakura.jobs.exchange.transfers import ImportOptions
from sakura.jobs.store.projects import DEFAULT_PROJECT
from sakura.jobs.workspace import Workspace

log = logging.getLogger(__name__)

_KINDS = {
    "bundle": "A bundle",
    "lines": "Translated lines",
    "translation": "An older translation",
    "glossary": "A glossary",
    "rules": "Rules",
}
_COUNTS = {
    "files": "Files added",
    "changed": "Lines changed",
    "to_review": "Of those, marked for review",
    "marked": "Review states changed",
    "machine": "Machine translations added",
    "terms": "Terms added or changed",
    "rules": "Rules added",
    "remembered": "Lines kept in memory for later files",
    "clashes": "Clashes, where yours stays",
    "unplaced": "Not placed",
}
_REASONS = {
    "no_line": "no line has this source",
    "ambiguous": "several lines have this source",
    "no_partner": "no paragraph of the source goes with it",
    "no_file": "no source has a name like it",
    "emptied": "its translation was emptied, so the line stays as it is",
    "source_condition": "its condition is on the sentence in the other language",
    "scene": "it is for dialogue or narration alone",
    "bad_pattern": "its regular expression is not valid",
    "no_replacement": "it has no replacement",
    "spaces": "white space is kept anyway",
}
_CHANGES_SHOWN, _FAULTS_SHOWN, _EXCERPT = 20, 100, 80


def show(report: Report) -> None:
    """A dry run is for looking at the changes, so it lists all that the report has."""
    counts = report.counts
    changes = [
        (
            f"{_place(one.file, one.place, one.source)}{' (unsure)' * one.to_review}",
            one.before or "",
            "->",
            one.after or "",
        )
        for one in report.changes
    ]
    _list("changed", changes if report.dry_run else changes[:_CHANGES_SHOWN], counts.changed + counts.terms)
    clashes = [
        (_place(one.file, one.place, one.source), "yours:", one.ours, "theirs:", one.theirs) for one in report.clashes
    ]
    _list("clash", clashes[:_FAULTS_SHOWN], counts.clashes)
    unplaced = [(f"{one.place} ({_REASONS[one.reason]})", one.source, one.text) for one in report.unplaced]
    _list("not placed", unplaced[:_FAULTS_SHOWN], counts.unplaced)
    for notice in report.notices:
        print(f"warning: {printable(notice['message'])}", file=sys.stderr)
    verb = "would go" if report.dry_run else "went"
    print(f"{_KINDS[report.kind]} {verb} into the {'new ' * report.created}project {printable(report.name)}.")
    totals = [f"{_COUNTS[name]}: {count:,}." for name, count in asdict(counts).items() if count]
    print(*totals or ["Nothing in it is new."])
    if any(one.file for one in report.clashes) or counts.to_review:
        print("The page's Proofread view lists the lines to review, and both texts of each clash.")
    if report.dry_run:
        print("This was a dry run, so nothing is changed.")
    elif report.change:
        print(f"To take it back: {_command('--undo', project=report.name)}")


def offer(workspace: Workspace, project: str | None, targets: Sequence[Target]) -> None:
    """These targets' outputs exist, and are not ours."""
    if has_terminal():
        listed = ", ".join(printable(str(target.output)) for target in targets[:3]) + ", …" * (len(targets) > 3)
        print(f"Not written by sakura, and about to be replaced: {listed}. A copy is kept as .bak.", file=sys.stderr)
        if confirm(
            "Take its lines as a human translation, and translate only the rest? 沿用其中的译文，只翻译其余部分？"
        ):
            for target in targets:
                try:
                    show(
                        import_older(
                            workspace, target.source, target.output, ImportOptions(project, author=user_name())
                        )
                    )
                except FileError as error:
                    log.warning("%s is not taken in: %s", target.output, error)
            return
    for target in targets:
        copy = target.output.with_name(backup_path(target.output).name)
        command = _command(str(target.source), "--translation", str(copy), project=project)
        log.warning(
            "%s was not written by sakura. To use its lines as a human translation, run this afterwards, "
            "and then translate again: %s",
            *(target.output, command),
        )


def _command(*words: str, project: str | None) -> str:
    named = ["--project", project] if project not in (None, DEFAULT_PROJECT) else []
    return printable((subprocess.list2cmdline if os.name == "nt" else shlex.join)(["sakura", "import", *words, *named]))


def _place(file: str, place: str, source: str) -> str:
    return f"{file}, {place}" if file else f"the term {source}"


def _list(label: str, entries: Sequence[tuple[str, ...]], total: int) -> None:
    for place, *texts in entries:
        shown = (text[:_EXCERPT] + "…" * (len(text) > _EXCERPT) for text in texts if text)
        print(printable(f"{label}: {place}: {' '.join(shown)}").rstrip(": "))
    if total > len(entries):
        print(f"{label}: and {total - len(entries):,} more")
