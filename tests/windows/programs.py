"""Run Windows programs under Wine, and read what they print."""

import os
import re
import shutil
import subprocess
import threading
import time
import uuid
from contextlib import contextmanager, suppress

import psutil

from tests.support.programs import ROOT, script
from tests.support.scripted import wait_until

wine = script("wine")
windows_path = wine.windows_path

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\a]*\a|\r")
_MARK = "WINDOWS_TEST_RUN"


def checkout(folder):
    """A copy of what git tracks or would add, as a user's download has it."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.run(listing, cwd=ROOT, capture_output=True, check=True).stdout.split(b"\0"):
        if (source := ROOT / os.fsdecode(name)).is_file():
            (target := folder / os.fsdecode(name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)
    return folder


def browser(folder):
    """Variables under which a program that runs in `folder` prints `opened URL` for each page that it opens."""
    (folder / "browser.cmd").write_text("@echo opened %1\r\n", encoding="ascii")
    return {"BROWSER": "browser.cmd"}


@contextmanager
def booted():
    """Yields Wine's server. Its services are started now, or they would hold a program's console open."""
    mark = uuid.uuid4().hex
    quiet = {"env": wine.variables() | {_MARK: mark}, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["wineserver", "--wait"], **quiet)  # For one that still serves an earlier command.
    with subprocess.Popen(["wineserver", "--foreground", "--persistent"], **quiet) as server:
        try:
            wait_until(lambda: psutil.Process(server.pid).net_connections("unix"), 120)
            subprocess.run(["wine", "wineboot"], check=True, **quiet)
            yield server
        finally:
            server.terminate()
            server.wait()
            _kill(_processes(mark))


def _processes(mark, word=""):
    """Wine makes each process an orphan, so they are known by a variable that they inherit."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(_MARK) == mark and word in " ".join(process.cmdline()):
                found.append(process)
    return found


def _kill(processes):
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


class Program:
    """One line typed at a command prompt. With `console` it has a console to write to, and otherwise a pipe."""

    def __init__(self, line, folder, locale, python, console, variables):
        import pty
        import termios

        # Wine needs LC_ALL, but Windows has no such variable, and must be asked for its language.
        self._mark, self.output = uuid.uuid4().hex, b""
        batch = folder / f"{self._mark}.cmd"
        batch.write_bytes(f"@echo off\r\nset LC_ALL=\r\n{line}\r\nexit /b %ERRORLEVEL%\r\n".encode("gbk"))
        own = {"SAKURA_DATA_DIR": windows_path(folder / "数据"), _MARK: self._mark}
        self._ours, theirs = pty.openpty() if console else os.pipe()
        if console:
            termios.tcsetwinsize(theirs, (1000, 500))
        self.popen = subprocess.Popen(
            ["setsid", *(["--ctty"] if console else []), "wine", "cmd", "/c", batch.name],
            cwd=folder,
            env=wine.variables(locale, python) | own | variables,
            stdin=theirs if console else subprocess.DEVNULL,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def text(self):
        """What a console shows. Wine draws it in UTF-8, with the cursor's moves."""
        shown = self.output.decode("utf-8", "replace")
        return _ESCAPE.sub("", re.sub(r"\x1b\[(\d*)C", lambda move: " " * int(move[1] or 1), shown))

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def wait_for(self, condition, seconds=1800):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert self._reader.is_alive() or condition(), f"it ended:\n{self.text[-6000:]}"
            assert time.monotonic() < deadline, f"it never got there:\n{self.text[-6000:]}"
            time.sleep(1)
        return result

    def wait(self):
        """Its exit status, or 1 for one that is too large for Linux."""
        self.popen.wait()
        self._reader.join(30)
        return self.popen.returncode

    def processes(self, word=""):
        """Those that it started and that still run, with `word` in their command."""
        return _processes(self._mark, word)

    def close(self):
        _kill(self.processes())
        self.popen.kill()
        self.wait()
        os.close(self._ours)

    def _read(self):
        with suppress(OSError):  # That is how a terminal ends.
            while data := os.read(self._ours, 65536):
                self.output += data


@contextmanager
def typed(line, folder, *, locale=wine.CHINESE, python=wine.TESTING / "Scripts", console=True, **variables):
    program = Program(line, folder, locale, python, console, variables)
    try:
        yield program
    finally:
        program.close()


def finished(line, folder, status=0, **options):
    """What a command has shown by its end."""
    with typed(line, folder, **options) as program:
        assert program.wait() == status, program.text[-6000:]
        return program.text
