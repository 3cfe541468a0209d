"""Run other programs so that none outlives this process, however it ends."""

import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from contextlib import suppress
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any

import psutil

from sakura.i18n import Text, msg
from sakura.utils.children_tether import tether, untether

_LAST_LINES = 20
_LOOK_EVERY = 0.1
_CREATE_SUSPENDED = 0x4


def restore_library_path(environment: MutableMapping[str, str]) -> None:
    """The packager of the binary points LD_LIBRARY_PATH at libraries that suit no other program."""
    if getattr(sys, "frozen", False):
        environment.pop("LD_LIBRARY_PATH", None)
        if original := environment.get("LD_LIBRARY_PATH_ORIG"):
            environment["LD_LIBRARY_PATH"] = original


def launch_options(variables: Mapping[str, str] | None = None) -> dict[str, Any]:
    """For `subprocess`: output as text on one pipe, and a group of its own, so that Ctrl-C reaches only us."""
    environment = dict(os.environ)
    restore_library_path(environment)
    options: dict[str, Any] = {
        "env": environment | dict(variables or {}),
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "encoding": "utf-8",
        "errors": "replace",
    }
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    else:
        options["start_new_session"] = True
    return options


def describe_exit(status: int) -> Text:
    """Such as `was killed by SIGSEGV`."""
    if status < 0:
        with suppress(ValueError):
            return msg("was killed by {signal}", signal=signal.Signals(-status).name)
    return msg("exited with status {status}", status=hex(status) if status > 255 else status)


class Child:
    """A program that runs until `kill`. Each line of its output goes to `hear`, which says whether to remember it.

    With `piped`, only its standard error is heard, and its other two streams are the caller's `pipes`.
    """

    def __init__(
        self,
        command: Sequence[str],
        variables: Mapping[str, str],
        hear: Callable[[str], bool],
        folder: Path | None = None,
        piped: bool = False,
    ) -> None:
        options = launch_options(variables)
        if piped:
            options.update(stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        if sys.platform == "win32":  # A job object takes in only what the process starts after it has joined.
            options["creationflags"] |= _CREATE_SUSPENDED
        self._process: subprocess.Popen[Any] = subprocess.Popen(command, cwd=folder, **options)
        self.pid = self._process.pid
        tether(self.pid, group=True)
        if sys.platform == "win32":
            psutil.Process(self.pid).resume()
        self._lines: deque[str] = deque(maxlen=_LAST_LINES)
        self._reader = threading.Thread(target=self._read, args=(hear,), name="child output", daemon=True)
        self._reader.start()

    @property
    def pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        """To read from and to write to."""
        output, input_ = self._process.stdout, self._process.stdin
        assert isinstance(output, TextIOWrapper) and isinstance(input_, TextIOWrapper)
        return output.buffer, input_.buffer

    def status(self, patience: float = 0) -> int | None:
        """Its exit status, or None if it still runs after `patience` seconds."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(patience)
        return None

    def last_words(self) -> list[str]:
        if self.status() is not None:
            self._reader.join(1)
        return list(self._lines.copy())

    def forget(self) -> None:
        """What it has said so far is not among its last words."""
        self._lines.clear()

    def kill(self) -> None:
        """End it, with anything that it started, and wait until its memory is free."""
        descendants: list[psutil.Process] = []
        if sys.platform == "win32":  # An environment's python.exe only starts the Python that holds the memory.
            with suppress(psutil.Error):
                descendants = psutil.Process(self.pid).children(recursive=True)
        elif self._reader.is_alive():  # While its pipe is open, the group's number is ours.
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()
        if self.status(30) is not None:
            untether(self.pid)
        psutil.wait_procs(descendants, timeout=30)
        self._reader.join(1)

    def _read(self, hear: Callable[[str], bool]) -> None:
        output = self._process.stderr or self._process.stdout
        assert output is not None
        with output:
            for line in output:
                if (line := line.rstrip()) and hear(line):
                    self._lines.append(line[:500])


class Brood:
    """The processes that a library starts from now until `settle`, and theirs in turn."""

    def __init__(self) -> None:
        self._strangers = set(psutil.Process().children())
        """Such as a browser that we opened. What they start later is not the library's either."""
        self._members: set[psutil.Process] = set()
        self._settled = threading.Event()
        self._thread = threading.Thread(target=self._gather, name="brood", daemon=True)
        self._thread.start()

    def settle(self) -> None:
        """The library has started all that it will."""
        self._settled.set()
        self._thread.join()

    def kill(self) -> None:
        self.settle()
        for member in self._members:
            with suppress(psutil.Error):
                member.kill()
        psutil.wait_procs(list(self._members), timeout=5)
        while self._members:
            untether(self._members.pop().pid)

    def _gather(self) -> None:
        settled = False
        while not settled:
            settled = self._settled.wait(_LOOK_EVERY)
            for child in self._descendants() - self._members:
                self._members.add(child)
                tether(child.pid)
            for member in list(self._members):
                if not _belongs(member):
                    self._members.remove(member)
                    untether(member.pid)

    def _descendants(self) -> set[psutil.Process]:
        found = set()
        for child in set(psutil.Process().children()) - self._strangers:
            with suppress(psutil.Error):
                found |= {child, *child.children(recursive=True)}
        return found


def _belongs(process: psutil.Process) -> bool:
    """Python's resource tracker serves the whole process, and ends with it."""
    try:
        return process.is_running() and "resource_tracker" not in " ".join(process.cmdline())
    except psutil.Error:
        return False
