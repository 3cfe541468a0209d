"""`sakura doctor`'s check of the job store, which offers to restore a damaged one."""

import time
from collections.abc import Iterator
from pathlib import Path

from sakura.cli.doctor.checks import Finding
from sakura.cli.shared.terminal import confirm, has_terminal
from sakura.jobs import recovery
from sakura.settings import Settings


def store(settings: Settings) -> Iterator[Finding]:
    folder = settings.data_folder
    health = recovery.examine(folder)
    if health is None:
        yield Finding("ok", f"There are no jobs in {folder} yet.")
        return
    if not health.damage:
        backed_up = f"Its newest backup is of {_date(health.backup)}." if health.backup else "It has no backup yet."
        yield Finding("ok", f"The job store in {folder} is sound. {backed_up}")
        return
    damaged = f"The job store in {folder} is damaged ({health.damage})."
    if health.backup:
        offer = f"restore its backup of {_date(health.backup)}, with the later edits that can still be read"
    else:
        offer = "make a new one of what can still be read, since it has no backup"
    if not (settings.yes or (has_terminal() and confirm(f"{damaged} Keep the damaged file, and {offer}?"))):
        yield Finding("problem", f"{damaged} Run `sakura doctor --yes` to {offer}. The damaged file will be kept.")
        return
    restored = recovery.restore(folder, health.backup)
    origin = f"restored from its backup of {_date(health.backup)}" if health.backup else "made anew"
    yield Finding(
        "warning",
        f"The job store was damaged ({health.damage}), and has been {origin}. Jobs: {restored.jobs:,}. "
        f"Edits saved from the damaged file: {restored.later_edits:,}. Other recent work may be missing.\n"
        f"The damaged file is kept as {restored.damaged_file}.",
    )


def _date(backup: Path) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(backup.stat().st_mtime))
