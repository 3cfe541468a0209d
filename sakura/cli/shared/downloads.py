"""Run a download in the terminal: show its progress, and offer the way past what stops it."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sakura.cli.shared.terminal import confirm, has_terminal, progress_bar, tell
from sakura.i18n import Text, first_line, msg, verbatim
from sakura.models.downloads.files import DownloadFailed, Report
from sakura.models.downloads.hub import HubModel
from sakura.models.library import Library
from sakura.settings import Settings
from sakura.settings.remembered import choose_mirrors
from sakura.utils.network import describe_mirrors

T = TypeVar("T")


def fetch(settings: Settings, label: Text, work: Callable[[Settings, Report], T], ask: bool = True) -> T:
    """`work` is tried again with new settings once the user has agreed to mirrors, or to an unverified file."""
    while True:
        try:
            with progress_bar(label) as report:
                return work(settings, report)
        except DownloadFailed as error:
            if not (ask and has_terminal() and (changed := _way_past(settings, error))):
                raise
            settings = changed


def pull(settings: Settings, library: Library, source: HubModel) -> Path:
    return fetch(settings, verbatim(source.name), lambda settings, report: library.pull(source.via(settings), report))


def _way_past(settings: Settings, error: DownloadFailed) -> Settings | None:
    if error.reason == "unverified":
        tell(first_line(error))
        if confirm(msg("A file that was tampered with would not be noticed. Install and run it all the same?")):
            return settings.model_copy(update={"allow_unverified": True})
    elif error.reason in ("unreachable", "stopped") and not settings.in_china:
        tell(
            first_line(error),
            msg("Third parties run mirrors for mainland China: {mirrors}.", mirrors=describe_mirrors()),
        )
        if confirm(msg("Are you in mainland China, and should they be used from now on?")):
            return choose_mirrors(settings, True)
    return None
