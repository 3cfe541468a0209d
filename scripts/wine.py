"""Run a Windows command under Wine, as on a Chinese Windows 10: `python scripts/wine.py python -m pytest tests/jobs`.

`python` is Windows' own, with the libraries of the tests. scripts/test-full installs all of it, in .venv-wine.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from environment import ROOT, python_of, stamp_of

HOME = ROOT / ".venv-wine"
DRIVE = HOME / "prefix" / "drive_c"
PYTHON = DRIVE / "Python311"
"""With no library, as a user has it. Only before 3.13 does a folder with a Chinese name trouble Python itself."""
TESTING = DRIVE / "testing"
"""An environment with the libraries of the tests."""
CHINESE, ENGLISH = "zh_CN.UTF-8", "en_US.UTF-8"
LINKER = "x86_64-w64-mingw32-ld"

_LIBRARIES = ["-c", "constraints.txt", "-r", "pyproject.toml", "--extra=transformers", "--extra=runpod", "--extra=dev"]
_STAMP = stamp_of(HOME.name, _LIBRARIES)
_NOT_INHERITED = ("DISPLAY", "HF_", "LANG", "LC_", "PYTEST_", "PYTHON", "VIRTUAL_ENV", "WINE", "XDG_")
_RANDOM_NUMBERS = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
"""Libraries that are built with Rust import this function, which Wine 8 has only under an older name."""


def windows_path(path: Path) -> str:
    return "Z:" + str(path.absolute()).replace("/", "\\")


def variables(locale: str = CHINESE, python: Path | None = TESTING / "Scripts") -> dict[str, str]:
    """Wine takes Windows' language and code pages from `locale`. `python` is the folder to put on Windows' PATH."""
    return {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)} | {
        "WINEPREFIX": str(DRIVE.parent),
        "WINEDEBUG": "-all",
        # numpy needs Microsoft's C library. The rest would wait on a dialog, or add to the desktop's menus.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree=;mshtml=;winedbg.exe=d;winemenubuilder.exe=d",
        # conda keeps Python's DLLs in a folder of their own, where PyInstaller finds them only through PATH.
        **({"WINEPATH": f"{windows_path(python)};{windows_path(PYTHON / 'Library' / 'bin')}"} if python else {}),
        "KMP_AFFINITY": "disabled",  # torch would ask for the processors' NUMA nodes, which Wine cannot give.
        "PIP_COMPILE": "no",  # It would take most of the time of an install.
        "LOCPATH": str(HOME / "locales"),
        "LC_ALL": locale,
    }


def is_installed() -> bool:
    return _STAMP.exists() and shutil.which("wine") is not None


def install(conda: str) -> None:
    """Make Wine's drive, with conda-forge's Python for Windows. It needs Wine, `LINKER`, and .venv for its uv."""
    if is_installed():
        return
    print(f"Installing into {HOME.name}. It takes a few minutes.", file=sys.stderr, flush=True)
    shutil.rmtree(HOME, ignore_errors=True)
    (HOME / "locales").mkdir(parents=True)
    for locale in (CHINESE, ENGLISH):  # Wine reads only a locale's name and its encoding.
        (HOME / "locales" / locale).symlink_to("/usr/lib/locale/C.utf8")
    _check(["winecfg", "-v", "win10"])
    with tempfile.NamedTemporaryFile("w", suffix=".def", encoding="ascii") as exports:
        print(_RANDOM_NUMBERS, file=exports, flush=True)
        library = DRIVE / "windows" / "system32" / "bcryptprimitives.dll"
        subprocess.run([LINKER, "--shared", "--entry=0", "-o", library, exports.name], check=True)
    subprocess.run(
        [conda, "create", "-q", "-y", "-p", PYTHON, "--override-channels", "-c", "conda-forge", "python=3.11"],
        env=os.environ | {"CONDA_SUBDIR": "win-64"},
        check=True,
    )
    shutil.rmtree(PYTHON / "lib", ignore_errors=True)  # pip, laid out for Linux. Windows would take it for Lib.
    _check([windows_path(PYTHON / "python.exe"), "-m", "venv", f"C:\\{TESTING.name}"])
    target = ["--python-platform=windows", "--python-version=3.11", "--target", TESTING / "Lib" / "site-packages"]
    subprocess.run([python_of(".venv"), "-m", "uv", "pip", "install", "-q", *target, *_LIBRARIES], cwd=ROOT, check=True)
    _STAMP.touch()


def run(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Its output is relayed, since under Wine Python cannot start with a file of Linux's as its output."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["wine", *command], env=environment, **streams) as process:
        for line in process.stdout:
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
    return process.returncode


def _check(command: Sequence[str]) -> None:
    if status := run(command, variables()):
        sys.exit(f"error: `wine {' '.join(command)}` exited with status {status}.")


if __name__ == "__main__":
    if not is_installed():
        sys.exit("error: Wine's drive is missing or out of date. `scripts/test-full tests/windows` makes it.")
    sys.exit(run(sys.argv[1:], variables() | {"PYTHONPATH": windows_path(ROOT)}))
