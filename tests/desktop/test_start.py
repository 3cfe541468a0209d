"""How scripts/start chooses a Python, and what it does with a .venv that is there. pip only reports."""

import io
import os
import subprocess
import sys

import pytest

from sakura.settings import Settings
from sakura.utils import mirrors
from tests.support.programs import script


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """Its commands are noted. Only that which makes the environment is run, with no pip, which takes seconds."""
    module = script("environment")
    module.ROOT, module.commands, module.failing = tmp_path / "软件", [], False
    module.ROOT.mkdir()
    for name in ("pyproject.toml", "constraints.txt"):
        (module.ROOT / name).touch()

    def run(command, variables=None):
        module.commands.append(("venv" if "venv" in command else "pip", variables))
        if "venv" in command:
            subprocess.run([*command, "--without-pip"], check=True)
            return True
        return not module.failing or (module.failing == "without the mirror" and bool(variables))

    module._run = run
    monkeypatch.setattr(os, "environ", {name: value for name, value in os.environ.items() if name != "PYTHONPATH"})
    return module


def test_a_venv_whose_install_failed_or_that_cannot_start_is_made_again(environment):
    def steps():
        environment.commands.clear()
        environment.install(".venv", ["install"])
        return [kind for kind, _ in environment.commands]

    environment.failing = True
    with pytest.raises(SystemExit):
        steps()
    (left := environment.ROOT / ".venv" / "left").touch()
    environment.failing = False
    assert steps() == ["venv", "pip"] and not left.exists()
    assert steps() == []
    (packages,) = (environment.ROOT / ".venv").rglob("site-packages")
    (packages / "broken.pth").write_text("import os; os._exit(1)\n", encoding="ascii")
    assert steps() == ["venv", "pip"]
    (packages / "flask.py").touch()
    environment.install(".venv", ["install", "more"])
    assert (packages / "flask.py").exists()


def test_a_python_that_has_wheels_is_preferred_to_the_one_that_runs(environment, monkeypatch):
    monkeypatch.setattr(environment.shutil, "which", lambda name: name if name in ("py", sys.executable) else None)
    monkeypatch.setattr(environment, "_succeeds", lambda python, code: python[1:] in (["-3.12"], ["-3.11"]))
    assert environment._base_python(environment._VERSIONS) == ["py", "-3.12"]
    assert environment._base_python(["3.11"]) == ["py", "-3.11"]
    with pytest.raises(SystemExit, match=r"3\.10 was found"):
        environment._base_python(["3.10"])


def test_the_check_of_a_python_goes_by_its_version(environment):
    running = "{}.{}".format(*sys.version_info)
    results = [
        environment._succeeds([sys.executable], environment._HAS_WHEELS.format([one])) for one in (running, "3.0")
    ]
    assert results == [True, False]


@pytest.mark.parametrize(("answer", "variables"), [("y\n", {"PIP_INDEX_URL": mirrors.CHINA.packages}), ("\n", {})])
def test_the_mirror_is_offered_when_pypi_is_silent(environment, monkeypatch, answer, variables):
    monkeypatch.setattr(sys, "stdin", terminal := io.StringIO(answer))
    terminal.isatty, environment._answers = lambda: True, lambda url: False
    environment.install(".venv", ["install"])
    assert environment.commands[-1] == ("pip", variables)
    assert (environment.IN_CHINA in os.environ) == bool(variables)


def test_the_mirror_is_offered_when_pip_fails(environment, monkeypatch):
    monkeypatch.setattr(sys, "stdin", terminal := io.StringIO("是\n"))
    terminal.isatty, environment._answers, environment.failing = lambda: True, lambda url: True, "without the mirror"
    environment.install(".venv", ["install"])
    assert environment.commands[-2:] == [("pip", {}), ("pip", {"PIP_INDEX_URL": mirrors.CHINA.packages})]


@pytest.mark.parametrize("variable", ["LANG", "SAKURA_LANGUAGE"])
def test_the_install_speaks_the_users_language(environment, capsys, variable):
    os.environ[variable], environment.failing = "zh_CN.UTF-8", True
    with pytest.raises(SystemExit, match=r"^错误：安装失败.*--mainland_china"):
        environment.install(".venv", ["install"])
    assert capsys.readouterr().err == "正在安装到 .venv。首次安装需要几分钟。\n"


@pytest.mark.parametrize("flags", [["--language", "zh"], ["-m", "a b", "--language=zh", "--help"]])
def test_the_language_flag_counts_before_anything_is_installed(environment, flags):
    script("start")._read_early(flags)
    assert environment._worded("yes", "是") == "是"


@pytest.mark.parametrize(
    ("system", "card", "build"),
    [
        ("win32", (581, 6.1), "cu126"),
        ("win32", (581, 8.6), "cu130"),
        ("win32", (576, 12.0), "cu130"),
        ("linux", (581, 6.1), "cu126"),
        ("linux", (566, 8.9), "cu126"),
        ("linux", (581, 8.6), None),
    ],
)
def test_torch_is_the_build_that_has_code_for_the_card(monkeypatch, system, card, build):
    module, settings = script("needed_extra"), Settings(mainland_china=True)
    module.nvidia_levels = lambda: [card]
    monkeypatch.setattr(sys, "platform", system)
    words = module.torch_words(settings)
    assert words == (
        ["--index-url", f"{mirrors.CHINA.torch}/{build}", f"torch=={module.TORCH}+{build}"] if build else []
    )
