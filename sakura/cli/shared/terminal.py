"""Ask a question and show a download, on standard error, and make a file's text safe to print."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from sakura.errors import SetupError
from sakura.utils.hardware import size_text

log = logging.getLogger(__name__)

_YES = ("y", "yes", "是", "好", "ｙ")
_LOG_EVERY = 10.0
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def has_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def confirm(question: str) -> bool:
    """Anything but a yes is a no, the end of the input included."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in _YES


def require_yes(given: bool, question: str, fix: str = "") -> None:
    if not (given or (has_terminal() and confirm(question))):
        raise SetupError(f"Nothing was done, as there was no yes. {fix}".strip())


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of the bytes done and in all. With no terminal, it logs a line now and then."""
    if has_terminal():
        with closing(_Bar(label)) as bar:
            yield bar.show
        return
    logged = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal logged
        if total and time.monotonic() - logged >= _LOG_EVERY:
            logged = time.monotonic()
            log.info("%s: %s of %s", label, size_text(done), size_text(total))

    yield report


class _Bar:
    """Appears with the first report and ends with the last, so that one can show several downloads in turn."""

    def __init__(self, label: str) -> None:
        from rich.console import Console
        from rich.progress import (
            BarColumn,
            DownloadColumn,
            Progress,
            TextColumn,
            TimeRemainingColumn,
            TransferSpeedColumn,
        )

        self._label = label
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            DownloadColumn(binary_units=True),
            TransferSpeedColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
        )

    def show(self, done: int, total: int) -> None:
        progress = self._progress
        if total and done >= total:
            self.close()
        elif progress.task_ids:
            progress.update(progress.task_ids[0], completed=done, total=total or None)
        else:
            progress.add_task(self._label, completed=done, total=total or None)
            progress.start()

    def close(self) -> None:
        for task in self._progress.task_ids:
            self._progress.stop()
            self._progress.remove_task(task)
