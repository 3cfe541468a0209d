"""Make a virtual environment and keep it up to date. Needs nothing but Python, even one too old for the server."""

from __future__ import annotations

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
MIRRORS = runpy.run_path(str(ROOT / "sakura" / "utils" / "mirrors.py"))
IN_CHINA = "SAKURA_MAINLAND_CHINA"
"""The variable that carries the choice of mirrors to the server, which remembers it."""
LANGUAGE = "SAKURA_LANGUAGE"

_LANGUAGES = runpy.run_path(str(ROOT / "sakura" / "i18n" / "system.py"))
_VERSIONS = ("3.13", "3.12", "3.14", "3.11")
"""Those for which every dependency has wheels, in order of preference."""
_HAS_WHEELS = (
    "import sys, sysconfig; assert sys.maxsize > 2**32 and not sysconfig.get_config_var('Py_GIL_DISABLED'); "
    "assert '%d.%d' % sys.version_info[:2] in {!r}"
)
_YES = ("y", "yes", "是", "好", "ｙ")


def transformers_steps(torch: Sequence[str] = ()) -> list[list[str]]:
    """The pip steps of the transformers backend. `torch` are the words that install another build than PyPI's."""
    pinned = ["install", "-c", "constraints.txt"]
    return [*([[*pinned, *torch]] if torch else []), [*pinned, "-r", "requirements.txt"]]


def python_of(name: str) -> Path:
    return ROOT / name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def stamp_of(name: str, recipe: object) -> Path:
    """The file which says that `recipe` has been installed in the environment `name`, with today's requirements."""
    requirements = b"".join((ROOT / file).read_bytes() for file in ("pyproject.toml", "constraints.txt"))
    return ROOT / name / f"installed-{hashlib.sha256(repr(recipe).encode() + requirements).hexdigest()[:16]}"


def install(name: str, *steps: Sequence[str], versions: Sequence[str] = _VERSIONS) -> Path:
    """Run each pip step in the environment `name`, unless they have run since the requirements last changed."""
    python, unfinished, stamp = python_of(name), ROOT / name / "unfinished", stamp_of(name, steps)
    if stamp.exists() and _succeeds([python], "pass"):
        return python
    _tell(f"Installing into {name}. The first time takes a few minutes.", f"正在安装到 {name}。首次安装需要几分钟。")
    # One that holds the core is kept, whichever Python built it.
    usable = _succeeds([python], "import flask") or _succeeds([python], "import pip; " + _HAS_WHEELS.format(versions))
    if unfinished.exists() or not usable:
        if not _run([*_base_python(versions), "-m", "venv", "--clear", ROOT / name]):
            _fail(
                f"{ROOT / name} could not be made. Close any window in which the server still runs, or move "
                f"{ROOT} to a place that you can write to, and run this again.",
                f"无法创建 {ROOT / name}。请关闭仍在运行本程序的窗口，或把 {ROOT} 移到有写入权限的位置，然后重试。",
            )
        unfinished.touch()
    _run_pip(python, steps)
    unfinished.unlink(missing_ok=True)
    stamp.touch()
    return python


def _base_python(versions: Sequence[str]) -> list[str]:
    """`py` and `python3` give the newest, for which some dependencies have no wheels yet."""
    candidates = [[sys.executable]]
    for version in versions:
        candidates += [["py", f"-{version}"], [f"python{version}"]]
    for command in candidates:
        if (program := shutil.which(command[0])) and _succeeds([program, *command[1:]], _HAS_WHEELS.format(versions)):
            return [program, *command[1:]]
    running, wanted = sys.version.split()[0], sorted(versions)
    found = f"This is Python {running}, and no 64-bit Python {' or '.join(wanted)} was found."
    found_zh = f"当前的 Python 是 {running}，没有找到 64 位的 Python {'、'.join(wanted)}。"
    fix = f"Install {versions[0]} from python.org, and run this again."
    fix_zh = f"请从 python.org 下载并安装 64 位的 Python {versions[0]}，然后重试。"
    if sys.version_info < (3, 11) or versions != _VERSIONS:
        _fail(f"{found} {fix}", found_zh + fix_zh)
    _tell(
        f"warning: {found} Some packages must be compiled. If that fails: {fix}",
        f"警告：{found_zh}部分软件包需要现场编译。如果失败，{fix_zh}",
    )
    return [sys.executable]


def _run_pip(python: Path, steps: Sequence[Sequence[str]]) -> None:
    """The mirror for mainland China is offered when PyPI is silent, or pip fails, unless pip has its own index."""
    config = subprocess.run([python, "-m", "pip", "config", "list"], capture_output=True).stdout
    own_index = b".index-url=" in config
    may_ask = not own_index and IN_CHINA not in os.environ and sys.stdin and sys.stdin.isatty()
    official, mirror = MIRRORS["OFFICIAL"].packages, MIRRORS["CHINA"].packages
    host, mirror_host = map(MIRRORS["host_of"], (official, mirror))

    def attempt() -> bool:
        variables = {}
        if _in_china() and not own_index:
            _tell(f"Packages come from {mirror_host}.", f"软件包将从 {mirror_host} 下载。")
            variables["PIP_INDEX_URL"] = mirror
        return all(_run([python, "-m", "pip", *step], variables) for step in steps)

    if may_ask and not _answers(f"{official}/pip/"):
        _tell(f"{host} does not answer.", f"无法连接 {host}。")
        _offer_mirrors()
        may_ask = False
    if attempt():
        return
    if may_ask:
        _tell(f"The install failed. A poor line to {host} can cause that.", f"安装失败，可能是连接 {host} 不稳定。")
        _offer_mirrors()
        if _in_china() and attempt():
            return
    fix, fix_zh = " In mainland China, add --mainland_china.", "在中国大陆，请加上 --mainland_china 再运行。"
    if own_index or _in_china():
        fix = fix_zh = ""
    _fail(
        f"The install failed. Mend what pip reports above, and run this again.{fix}",
        f"安装失败，上面的英文是 pip 报告的原因。请检查网络连接和磁盘空间，然后重试。{fix_zh}",
    )


def _in_china() -> bool:
    return os.environ.get(IN_CHINA, "").lower() in ("1", "true", "yes", "on")


def _offer_mirrors() -> None:
    hub, github, packages, torch = map(MIRRORS["host_of"], MIRRORS["CHINA"])
    _tell(
        f"Third parties run mirrors for mainland China: {hub} for models, {github} for llama.cpp, and {packages} and "
        f"{torch} for packages.",
        f"中国大陆有第三方运营的镜像站：模型用 {hub}，llama.cpp 用 {github}，软件包用 {packages} 和 {torch}。",
    )
    question = _worded(
        "Are you in mainland China, and should they be used from now on? [y/N] ",
        "你在中国大陆，并且今后改用这些镜像站吗？同意请输入 y 再按回车键：",
    )
    with suppress(EOFError):
        if input(question).strip().lower() in _YES:
            os.environ[IN_CHINA] = "1"


def _answers(url: str) -> bool:
    try:
        with urllib.request.urlopen(url, timeout=10):
            return True
    except OSError as error:
        return isinstance(error, urllib.error.HTTPError)


def _succeeds(python: Sequence[str | Path], code: str) -> bool:
    try:
        return not subprocess.run([*python, "-c", code], stdin=subprocess.DEVNULL, capture_output=True).returncode
    except OSError:
        return False


def _run(command: Sequence[str | Path], variables: dict[str, str] | None = None) -> bool:
    return not subprocess.run(command, cwd=ROOT, stdout=sys.stderr, env={**os.environ, **(variables or {})}).returncode


def _worded(english: str, chinese: str) -> str:
    """The catalogs cannot be read before their library is installed, so these messages bring their own Chinese."""
    language = _LANGUAGES["language_named"](os.environ.get(LANGUAGE, "")) or _LANGUAGES["system_language"]()
    return chinese if language == "zh" else english


def _tell(english: str, chinese: str) -> None:
    print(_worded(english, chinese), file=sys.stderr, flush=True)


def _fail(english: str, chinese: str) -> NoReturn:
    sys.exit(_worded(f"error: {english}", f"错误：{chinese}"))
