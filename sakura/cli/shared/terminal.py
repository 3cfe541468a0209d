"""All that a command prints, in the terminal's language. Questions, errors and progress go to standard error."""

import io
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from sakura.cli.shared.language import local
from sakura.errors import SakuraError, SetupError
from sakura.i18n import Text, msg, recognized, sentences, verbatim
from sakura.utils.hardware import size_text

log = logging.getLogger(__name__)

_YES = ("y", "yes", "是", "是的", "好", "好的", "ｙ")
_LOG_EVERY = 10.0
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")


def allow_chinese() -> None:
    """A pipe on Windows has the system's code page. Where that has no Simplified Chinese, UTF-8 is written."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            has_chinese = bool("译".encode(stream.encoding, errors="ignore"))
            stream.reconfigure(encoding=stream.encoding if has_chinese else "utf-8", errors="backslashreplace")


def say(*lines: Text) -> None:
    """Print a command's result. With no argument, an empty line."""
    print(*map(local, lines), sep="\n", flush=True)


def say_for_scripts(line: Text) -> None:
    """Scripts read this line in English, so that follows its translation wherever the output is not a terminal."""
    say(line)
    if local(line) != line and not sys.stdout.isatty():
        print(line, flush=True)


def tell(*lines: Text, end: str = "\n") -> None:
    """Print what is no part of the result, on standard error."""
    print(*map(local, lines), sep="\n", end=end, file=sys.stderr, flush=True)


def problems_of(error: SakuraError) -> list[Text]:
    return list(map(recognized, error.args)) if isinstance(error, SetupError) else [error.message]


def tell_error(cause: Text) -> None:
    tell(msg("error: {cause}", cause=cause))


def printable(text: str) -> Text:
    """In the terminal's language, on one line, and without the characters that a terminal would obey."""
    return verbatim(_CONTROLS.sub(" ", local(verbatim(text))))


def has_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def confirm(question: Text) -> bool:
    """Anything but a yes is a no, the end of the input included."""
    tell(msg("{question} [y/N]", question=question), end=" ")
    return sys.stdin.readline().strip().lower() in _YES


def require_yes(given: bool, question: Text, fix: Text | None = None) -> None:
    if not (given or (has_terminal() and confirm(question))):
        raise SetupError(sentences(msg("Nothing was done, as there was no yes."), fix))


@contextmanager
def progress_bar(label: Text) -> Iterator[Callable[[int, int], None]]:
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

    def __init__(self, label: Text) -> None:
        from rich.console import Console
        from rich.progress import (
            BarColumn,
            DownloadColumn,
            Progress,
            TextColumn,
            TimeRemainingColumn,
            TransferSpeedColumn,
        )

        self._label = local(label)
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
