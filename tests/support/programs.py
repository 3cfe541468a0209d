"""Find the outside programs that tests need, and run real servers."""

import importlib.util
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.systems import WINE

ROOT = Path(__file__).parents[2]
_TOOLS = os.pathsep.join([str(ROOT / ".tools" / "bin"), str(ROOT / ".tools" / "Library" / "bin")])


def missing(what):
    """Skip the test by name, except in CI, where everything must be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(
        f"{what} is not installed; scripts/test or scripts/test-full installs it"
    )


def program(name):
    return shutil.which(name, path=_TOOLS) or shutil.which(name) or missing(name)


def venv_python(name):
    """The Python of another of the checkout's environments."""
    python = ROOT / name / "bin" / "python"
    return python if python.exists() else missing(name)


def script(name):
    """A module of scripts/, loaded afresh."""
    spec = importlib.util.spec_from_file_location(name, ROOT / "scripts" / f"{name}.py")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "scripts")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def fake_browser(record):
    """Variables under which each page that a program opens becomes a line of the file `record`."""
    if sys.platform == "win32":
        browser, text = record.with_suffix(".cmd"), f'@>>"{record}" echo %~1\n'
    else:
        browser, text = record.with_suffix(".sh"), f'#!/bin/sh\necho "$1" >> "{record}"\n'
    browser.write_text(text, encoding="utf-8")
    browser.chmod(0o755)
    return {"BROWSER": str(browser)}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def healthy(url):
    try:
        return httpx.get(f"{url}/health", trust_env=False).status_code == 200
    except httpx.HTTPError:
        return False


class Process:
    """A child whose output goes to a file."""

    def __init__(self, command, log_path, env=None, cwd=None):
        self._log_path = log_path
        group = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if sys.platform == "win32" else {}
        with log_path.open("wb") as log:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | {"PYTHONUTF8": "1"} | (env or {}),
                cwd=cwd,
                **group,
            )
        self.url = None

    @property
    def log(self):
        return self._log_path.read_text(encoding="utf-8", errors="replace")

    def wait_for(self, condition, seconds=500):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert self.popen.poll() is None, f"it exited with {self.popen.returncode}:\n{self.log[-6000:]}"
            assert time.monotonic() < deadline, f"it never got there:\n{self.log[-6000:]}"
            time.sleep(0.1)
        return result

    def children(self):
        return psutil.Process(self.popen.pid).children(recursive=True) if self.popen.poll() is None else []

    def stop(self):
        """Ask it to stop, and return its exit status."""
        if self.popen.poll() is None:
            self.popen.send_signal(signal.CTRL_BREAK_EVENT if sys.platform == "win32" else signal.SIGTERM)
        return self.popen.wait(90)


@contextmanager
def running(command, env=None):
    """Run a command in an empty folder. Neither it nor its children outlive the block."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        process = Process(command, Path(folder) / "log", {"SAKURA_DATA_DIR": folder} | (env or {}), folder)
        try:
            yield process
        finally:
            children = process.children()
            if not WINE:  # It cannot send Ctrl-Break.
                with suppress(subprocess.TimeoutExpired):
                    process.stop()
            process.popen.kill()
            for child in children:
                with suppress(psutil.Error):
                    child.kill()


@contextmanager
def sakura_server(*flags, python=sys.executable, env=None):
    """`python server.py` on a free port, once it is ready."""
    with running([python, ROOT / "server.py", "--listen", "127.0.0.1:0", *flags], env) as process:
        process.url = process.wait_for(lambda: re.search(r"listening on (http://[^\s\"]+)", process.log))[1]
        process.wait_for(lambda: healthy(process.url))
        yield process


@contextmanager
def llama_server(model, *flags, slots=16, port=None):
    """A bare llama-server, once it is ready."""
    port = port or free_port()
    command = [program("llama-server"), "-m", model, "--host", "127.0.0.1", "--port", port, "--offline", "-t", "1"]
    with running([*command, "-np", slots, "-c", 1024 * slots, *flags]) as process:
        process.url = f"http://127.0.0.1:{port}"
        process.wait_for(lambda: healthy(process.url))
        yield process
