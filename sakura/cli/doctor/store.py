"""`sakura doctor`'s check of the job store, which offers to restore a damaged one."""

import time
from collections.abc import Iterator
from pathlib import Path

from sakura.cli.doctor.checks import Finding
from sakura.cli.shared.terminal import confirm, has_terminal
from sakura.i18n import Text, join, msg, sentences
from sakura.jobs import recovery
from sakura.settings import Settings


def store(settings: Settings) -> Iterator[Finding]:
    folder = settings.data_folder
    health = recovery.examine(folder)
    if health is None:
        yield Finding("ok", msg("There are no jobs in {folder} yet.", folder=folder))
    elif health.damage:
        yield _damaged(settings, health.damage, health.backup)
    else:
        backed_up = (
            msg("Its newest backup is of {date}.", date=_date(health.backup))
            if health.backup
            else msg("It has no backup yet.")
        )
        yield Finding("ok", sentences(msg("The job store in {folder} is sound.", folder=folder), backed_up))


def _damaged(settings: Settings, cause: Text, backup: Path | None) -> Finding:
    damaged = msg("The job store in {folder} is damaged ({cause}).", folder=settings.data_folder, cause=cause)
    if backup:
        date = _date(backup)
        offer = msg(
            "It can be restored from its backup of {date}, with the later edits that can still be read.", date=date
        )
        done = msg(
            "The job store was damaged ({cause}), and has been restored from its backup of {date}.",
            cause=cause,
            date=date,
        )
    else:
        offer = msg("It has no backup, but a new one can be made of what can still be read.")
        done = msg("The job store was damaged ({cause}), and has been made anew.", cause=cause)
    question = sentences(damaged, offer, msg("Do that, and keep the damaged file?"))
    if not (settings.yes or (has_terminal() and confirm(question))):
        fix = msg("Run `sakura doctor --yes` to do that. The damaged file will be kept.")
        return Finding("problem", sentences(damaged, offer, fix))
    restored = recovery.restore(settings.data_folder, backup)
    saved = msg(
        "Jobs: {jobs}. Edits saved from the damaged file: {edits}. Other recent work may be missing.",
        jobs=f"{restored.jobs:,}",
        edits=f"{restored.later_edits:,}",
    )
    kept = msg("The damaged file is kept as {path}.", path=restored.damaged_file)
    return Finding("warning", join("\n", [sentences(done, saved), kept]))


def _date(backup: Path) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(backup.stat().st_mtime))
