"""Tell what an import has done, and offer one where `sakura translate` finds someone else's translation."""

import logging
import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import asdict

from sakura.cli.shared.terminal import confirm, has_terminal, printable, say, tell
from sakura.errors import FileError
from sakura.formats.places import worded
from sakura.i18n import Text, join, listed, msg, recognized, sentences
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
    "bundle": msg("A bundle"),
    "lines": msg("Translated lines"),
    "translation": msg("An older translation"),
    "glossary": msg("A glossary"),
    "rules": msg("Rules"),
}
_COUNTS = {
    "files": msg("Files added"),
    "changed": msg("Lines changed"),
    "to_review": msg("Of those, marked for review"),
    "marked": msg("Review states changed"),
    "machine": msg("Machine translations added"),
    "terms": msg("Terms added or changed"),
    "rules": msg("Rules added"),
    "remembered": msg("Lines kept in memory for later files"),
    "clashes": msg("Clashes, where yours stays"),
    "unplaced": msg("Not placed"),
}
_REASONS = {
    "no_line": msg("no line has this source"),
    "ambiguous": msg("several lines have this source"),
    "no_partner": msg("no paragraph of the source goes with it"),
    "no_file": msg("no source has a name like it"),
    "emptied": msg("its translation was emptied, so the line stays as it is"),
    "source_condition": msg("its condition is on the sentence in the other language"),
    "scene": msg("it is for dialogue or narration alone"),
    "bad_pattern": msg("its regular expression is not valid"),
    "no_replacement": msg("it has no replacement"),
    "spaces": msg("white space is kept anyway"),
}
_CHANGES_SHOWN, _FAULTS_SHOWN, _EXCERPT = 20, 100, 80


def show(report: Report) -> None:
    """A dry run is for looking at the changes, so it lists all that the report has."""
    counts = report.counts
    changes = [
        (_place(one.file, one.place, one.source, unsure=one.to_review), one.before or "", "->", one.after or "")
        for one in report.changes
    ]
    _list(msg("changed"), changes if report.dry_run else changes[:_CHANGES_SHOWN], counts.changed + counts.terms)
    clashes = [
        (_place(one.file, one.place, one.source), msg("yours:"), one.ours, msg("theirs:"), one.theirs)
        for one in report.clashes
    ]
    _list(msg("clash"), clashes[:_FAULTS_SHOWN], counts.clashes)
    unplaced = [
        (msg("{place} ({reason})", place=worded(one.place), reason=_REASONS[one.reason]), one.source, one.text)
        for one in report.unplaced
    ]
    _list(msg("not placed"), unplaced[:_FAULTS_SHOWN], counts.unplaced)
    for notice in report.notices:
        tell(msg("warning: {message}", message=printable(recognized(notice["message"]))))
    say(_outcome(report))
    totals = [
        msg("{label}: {count}.", label=_COUNTS[name], count=f"{count:,}")
        for name, count in asdict(counts).items()
        if count
    ]
    say(sentences(*totals) or msg("Nothing in it is new."))
    if any(one.file for one in report.clashes) or counts.to_review:
        say(msg("The page's Proofread view lists the lines to review, and both texts of each clash."))
    if report.dry_run:
        say(msg("This was a dry run, so nothing is changed."))
    elif report.change:
        say(msg("To take it back: {command}", command=_command("--undo", project=report.name)))


def offer(workspace: Workspace, project: str | None, targets: Sequence[Target]) -> None:
    """These targets' outputs exist, and are not ours."""
    if has_terminal():
        files = listed([*(printable(str(target.output)) for target in targets[:3]), *["…"] * (len(targets) > 3)])
        tell(msg("Not written by sakura, and about to be replaced: {files}. A copy is kept as .bak.", files=files))
        if confirm(msg("Take its lines as a human translation, and translate only the rest?")):
            options = ImportOptions(project, author=user_name())
            for target in targets:
                try:
                    show(import_older(workspace, target.source, target.output, options))
                except FileError as error:
                    log.warning(msg("{path} is not taken in: {cause}", path=target.output, cause=error))
            return
    for target in targets:
        copy = target.output.with_name(backup_path(target.output).name)
        log.warning(
            msg(
                "{path} was not written by sakura. To use its lines as a human translation, run this afterwards, "
                "and then translate again: {command}",
                path=target.output,
                command=_command(str(target.source), "--translation", str(copy), project=project),
            )
        )


def _outcome(report: Report) -> Text:
    kind, name = _KINDS[report.kind], printable(report.name)
    if report.dry_run and report.created:
        return msg("{kind} would go into the new project {name}.", kind=kind, name=name)
    if report.dry_run:
        return msg("{kind} would go into the project {name}.", kind=kind, name=name)
    if report.created:
        return msg("{kind} went into the new project {name}.", kind=kind, name=name)
    return msg("{kind} went into the project {name}.", kind=kind, name=name)


def _command(*words: str, project: str | None) -> str:
    named = ["--project", project] if project not in (None, DEFAULT_PROJECT) else []
    return printable((subprocess.list2cmdline if os.name == "nt" else shlex.join)(["sakura", "import", *words, *named]))


def _place(file: str, place: str, source: str, *, unsure: bool = False) -> Text:
    where = msg("{file}, {place}", file=file, place=worded(place)) if file else msg("the term {term}", term=source)
    return msg("{place} (unsure)", place=where) if unsure else where


def _list(label: Text, entries: Sequence[tuple[str, ...]], total: int) -> None:
    for place, *texts in entries:
        whole = map(printable, filter(None, texts))
        shown = " ".join(text[:_EXCERPT] + "…" * (len(text) > _EXCERPT) for text in whole)
        say(printable(join(msg(": "), filter(None, (label, place, shown)))))
    if total > len(entries):
        say(msg("{label}: and {count} more", label=label, count=f"{total - len(entries):,}"))
