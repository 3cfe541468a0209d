"""Install the GPU engine's private environment in the data folder.

uv makes the environment and chooses the wheels. They are fetched as models are, so that progress is known and a
stopped download resumes, and uv then installs them from the disk.
"""

import json
import logging
import os
import shutil
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sakura.errors import SetupError
from sakura.i18n import Text, join, listed, msg, recognized, sentences, verbatim
from sakura.infers.child.comparisons import forget_all
from sakura.infers.child.environment import REQUIREMENTS, Environment
from sakura.infers.child.fit import TORCH_BUILDS, torch_build
from sakura.infers.messages import missing_dll_fix
from sakura.models.downloads.files import (
    InstallFailed,
    Origin,
    RemoteFile,
    Report,
    check_space,
    download,
    locked,
    size_at,
    writing,
)
from sakura.models.downloads.wheels import package_index
from sakura.models.fixes import CHECK_NETWORK, USE_MIRRORS
from sakura.models.sizing.memory import GIB
from sakura.settings import Settings
from sakura.utils.children import Child
from sakura.utils.hardware import detect, size_text
from sakura.utils.mirrors import host_of, hosts

log = logging.getLogger(__name__)

DOWNLOAD_SIZE = 3 * GIB
DISK_SIZE = 5 * GIB
"""Both roughly, for the question that comes before any host is asked."""

_NAME = msg("The GPU engine")
_PYTHONS = ">=3.11,<3.15"
"""Those for which torch and Triton have wheels."""
_PYPI_BUILD = "cu130"
"""What PyPI's torch is on Linux. On Windows it has no CUDA."""
_UNPACKED = 2
"""Times the size of the wheels."""
_POLL = 0.1
# untranslated: Python code
_IMPORTS = "import accelerate, pydantic, torch, transformers, triton"

# untranslated: uv's own words
_NO_ANSWER = ("error sending request", "timed out", "dns error", "failed to download", "failed to fetch")


def choose_build(wanted: str | None = None) -> str:
    if wanted is None:
        return torch_build(detect())
    if wanted.lower() not in TORCH_BUILDS:
        raise SetupError(
            msg("The GPU engine has no {build} build. Use one of {builds}.", build=wanted, builds=listed(TORCH_BUILDS))
        )
    return wanted.lower()


def source_hosts(settings: Settings, build: str) -> list[str]:
    """Those that an installation may ask."""
    github = None if _own_python_suits() else hosts(settings.in_china).github
    urls = (package_index(settings), torch_index(settings, build), github)
    return list(dict.fromkeys(host_of(url) for url in urls if url))


def install(settings: Settings, report: Report, build: str, unpacking: Callable[[], None] = lambda: None) -> None:
    """The engine counts as installed only once it has been seen to import. `report` may raise to stop it."""
    environment = Environment(settings)
    origin = _origin(settings, _NAME, package_index(settings))
    tools, downloads = _Tools(settings, report), environment.folder / "downloads"
    log.info(
        msg(
            "Installing the GPU engine for {build} from {hosts}",
            build=build,
            hosts=listed(source_hosts(settings, build)),
        )
    )
    with locked(origin, _lock(environment)), writing(origin, environment.folder):
        environment.mark_incomplete()
        downloads.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(environment.venv, ignore_errors=True)
        base = sys.executable if _own_python_suits() else _PYTHONS
        tools.uv("venv", "--no-project", "--python", base, environment.venv)

        wheels = _choose_wheels(tools, settings, build, report)
        size, held = sum(wheel.size for wheel in wheels), sum(file.stat().st_size for file in downloads.iterdir())
        check_space(origin, downloads, size - held + _UNPACKED * size)
        log.info("Downloading %d packages, %s", len(wheels), size_text(size))
        download(origin, [(wheel, downloads / wheel.name) for wheel in wheels], report)

        log.info(msg("Unpacking them, which takes a minute or two"))
        unpacking()
        names = [f"{downloads.name}/{wheel.name}" for wheel in wheels]  # Short, for Windows' limit on a command.
        tools.uv("pip", "install", "--python", environment.python, "--offline", "--no-index", "--no-deps", *names)
        tools.run(environment.python, "-I", "-c", _IMPORTS)
        environment.mark_installed()
        for folder in (downloads, tools.cache):
            shutil.rmtree(folder, ignore_errors=True)


def remove(settings: Settings) -> bool:
    """Delete the environment, finished or not, and the comparisons. False if there was none."""
    environment = Environment(settings)
    if not environment.folder.exists():
        return False
    with locked(Origin(_NAME), _lock(environment)):
        try:
            environment.mark_incomplete()
            forget_all(settings)
            shutil.rmtree(environment.folder)
        except OSError as error:
            raise SetupError(
                msg(
                    "{folder} cannot be removed ({cause}). Stop any server that is using it.",
                    folder=environment.folder,
                    cause=recognized(error.strerror),
                )
            ) from error
    return True


class _Tools:
    """Runs uv and the new Python in the engine's folder, to which all that they write is kept."""

    def __init__(self, settings: Settings, report: Report) -> None:
        self._report, self._advice = report, _advice(settings)
        self._folder = Environment(settings).folder
        self.cache = self._folder / "cache"
        self._variables = {
            "UV_CACHE_DIR": str(self.cache),
            "UV_PYTHON_INSTALL_DIR": str(self._folder / "python"),
            "UV_SYSTEM_CERTS": "1",
            "UV_NO_PROGRESS": "1",
            "NO_COLOR": "1",
        }
        if settings.in_china and "UV_PYTHON_INSTALL_MIRROR" not in os.environ:
            releases = f"{hosts(True).github}/astral-sh/python-build-standalone/releases/download"
            self._variables["UV_PYTHON_INSTALL_MIRROR"] = releases

    def uv(self, *words: str | Path) -> None:
        if bundle := getattr(sys, "_MEIPASS", None):  # The desktop binary holds the program, but not its package.
            self.run(Path(bundle, "uv"), *words)
        else:
            from uv import find_uv_bin

            self.run(find_uv_bin(), *words)

    def run(self, *command: str | Path) -> None:
        child = Child(list(map(str, command)), self._variables, _hear, self._folder)
        try:
            while (status := child.status(_POLL)) is None:
                self._report(0, 0)
            words = " ".join(" ".join(child.last_words()[-8:]).split())
        finally:
            child.kill()
        if status and any(sign in words.lower() for sign in _NO_ANSWER):
            cause = msg("The GPU engine could not be downloaded.")
            raise InstallFailed(cause, "unreachable", join("\n  ", [self._advice, words]))
        if status:
            fix = sentences(
                msg("Check the disk's free space and the antivirus program, and try again."), missing_dll_fix()
            )
            raise InstallFailed(msg("The GPU engine could not be installed."), fix=join("\n  ", [fix, words]))


def _choose_wheels(tools: _Tools, settings: Settings, build: str, report: Report) -> list[RemoteFile]:
    environment = Environment(settings)
    project = ["[project]", 'name = "gpu-engine"', 'version = "0"', f"dependencies = {json.dumps(REQUIREMENTS)}"]
    if index := torch_index(settings, build):  # Only torch comes from there: its copies of the others are old.
        project += ["[tool.uv]", 'sources.torch.index = "torch"']
        project += [f'index = [{{ name = "torch", url = {json.dumps(index)}, explicit = true }}]']
    (environment.folder / "pyproject.toml").write_text("\n".join(project), encoding="utf-8")
    (lock := environment.folder / "pylock.toml").unlink(missing_ok=True)
    choices = ("--python", environment.python, "--only-binary", ":all:", "--default-index", package_index(settings))
    tools.uv("pip", "compile", "--quiet", "--no-header", "pyproject.toml", "--output-file", lock.name, *choices)
    wheels = []
    for package in tomllib.loads(lock.read_text(encoding="utf-8"))["packages"]:
        wheel = package["wheels"][0]  # uv lists only those that suit this Python.
        url = wheel["url"]
        name = unquote(urlsplit(url).path).rpartition("/")[2]
        size = wheel.get("size") or size_at(_origin(settings, verbatim(name), url), url, report)
        wheels.append(RemoteFile(name, url, size, wheel.get("hashes", {}).get("sha256")))
    return wheels


def torch_index(settings: Settings, build: str) -> str | None:
    """None where the package index has that build."""
    if settings.torch_index is None and sys.platform == "linux" and build == _PYPI_BUILD:
        return None
    return f"{(settings.torch_index or hosts(settings.in_china).torch).rstrip('/')}/{build}"


def _origin(settings: Settings, name: Text, url: str) -> Origin:
    return Origin(name, url, _advice(settings), InstallFailed)


def _advice(settings: Settings) -> Text:
    advice = msg(
        "Try again, and it resumes. --mainland_china chooses mirrors there, and --package_index and --torch_index "
        "others."
    )
    return advice.on_page(CHECK_NETWORK if settings.in_china else USE_MIRRORS)


def _own_python_suits() -> bool:
    """Otherwise uv finds one on this machine, or downloads one."""
    return not getattr(sys, "frozen", False) and sys.version_info < (3, 15)


def _lock(environment: Environment) -> Path:
    return environment.folder.with_name(f".{environment.folder.name}.lock")


def _hear(line: str) -> bool:
    log.debug("install: %s", line)
    return True
