"""Real uv, and package indexes on loopback whose wheels are tiny."""

import ast
import hashlib
import io
import os
import random
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from sakura.cli import main
from sakura.errors import Cancelled, SetupError
from sakura.infers.child import environment, install
from sakura.infers.child.environment import REQUIREMENTS, TORCH, Environment, engine_command
from sakura.models.downloads.files import InstallFailed
from sakura.settings import Settings
from sakura.utils import mirrors
from tests.engines.mock_server import Raw, mock_server
from tests.support.programs import ROOT, free_port

pytestmark = pytest.mark.program

PACKAGES = {"accelerate": "1.99", "pydantic": "2.99", "transformers": "5.99", "triton_windows": "3.7.9", "triton": "3"}
BULK = random.Random(0).randbytes(400_000)


def wheel(name, version, code="", needs="", bulk=b""):
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name.removesuffix('_windows')}/__init__.py": code or f"VERSION = {version!r}",
        f"{name}/bulk": bulk,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for path, content in files.items():
            archive.writestr(zipfile.ZipInfo(path), content)
    return data.getvalue(), files[f"{info}/METADATA"].encode()


@pytest.fixture
def index(monkeypatch, tmp_path):
    """PyPI at /simple, and torch's own at /whl. Like most mirrors, they state no sizes."""
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("sakura.models.downloads.wheels._pip_files", list)
    with mock_server({}) as server:

        def publish(root, name, version, **contents):
            data, metadata = wheel(name, version, **contents)
            path = f"/files/{name}-{version.replace('+', '%2B')}-py3-none-any.whl"
            link = f'<a href="{path}#sha256={hashlib.sha256(data).hexdigest()}" data-core-metadata="true">a</a>'
            page = f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{link}"

            def serve(request):
                start = int((request.headers["Range"] or "=0-").partition("=")[2][:-1])
                return (206 if start else 200), data[start:]

            routes = {f"{root}/{name.replace('_', '-')}/": Raw([page.encode()]), f"{path}.metadata": metadata}
            server.routes |= routes | {path: serve}
            return path

        for name, version in PACKAGES.items():
            publish("/simple", name, version)
        needs = "Requires-Dist: triton; sys_platform != 'win32'\n"
        publish("/simple", "torch", TORCH, needs=needs)
        publish("/whl/cu126", "transformers", "5.17")
        server.torch = publish("/whl/cu126", "torch", f"{TORCH}+cu126", needs=needs, bulk=BULK)
        ours, dead = server.url, f"http://127.0.0.1:{free_port()}"
        monkeypatch.setattr(mirrors, "OFFICIAL", mirrors.Hosts(dead, dead, f"{dead}/simple", f"{dead}/whl"))
        monkeypatch.setattr(mirrors, "CHINA", mirrors.Hosts(dead, dead, f"{ours}/simple", f"{ours}/whl"))
        server.publish, server.settings = publish, Settings(data_dir=tmp_path / "我的 数据", mainland_china=True)
        yield server


def versions(settings):
    code = "import torch, transformers; print(torch.VERSION, transformers.VERSION)"
    return subprocess.check_output([engine_command(settings)[0], "-I", "-c", code], text=True).split()


def test_a_stopped_install_counts_for_nothing_and_is_resumed_and_removed(index):
    settings, private, steps = index.settings, Environment(index.settings), []

    def stop(done, total):
        if done > 100_000:
            raise Cancelled("Stop.")

    with pytest.raises(Cancelled):
        install.install(settings, stop, "cu126")
    assert not private.installed and engine_command(settings)[0] == sys.executable
    install.install(settings, lambda done, total: steps.append((done, total)), "cu126")
    assert versions(settings) == [f"{TORCH}+cu126", "5.99"]
    assert re.fullmatch(r"bytes=\d{5,}-", index.sent_to(index.torch)[-1].headers["Range"])
    assert max(steps)[0] == max(steps)[1] > len(BULK)
    assert not list(private.folder.rglob("*.whl"))
    assert install.remove(settings) and not private.folder.exists() and not install.remove(settings)


def test_an_environment_of_another_release_is_not_used(index, monkeypatch):
    install.install(index.settings, lambda *_: None, "cu126")
    monkeypatch.setattr(environment, "REQUIREMENTS", ("torch==9",))
    monkeypatch.setattr(environment, "has_own_torch", lambda: False)
    with pytest.raises(SetupError, match="sakura engine install gpu"):
        engine_command(index.settings)


@pytest.mark.parametrize(
    ("spoil", "reason", "words"),
    [
        (lambda index: index.routes.update({index.torch: BULK}), "damaged", "SHA-256"),
        (lambda index: index.routes.pop("/simple/accelerate/"), None, "accelerate"),
        (lambda index: index.publish("/simple", "pydantic", "2.99", code="raise OSError('A DLL')"), None, "A DLL"),
        (lambda index: vars(index.settings).update(mainland_china=False), "unreachable", "--mainland_china"),
    ],
)
def test_a_failure_names_its_cause_and_installs_nothing(index, spoil, reason, words):
    spoil(index)
    with pytest.raises(InstallFailed, match=words) as failure:
        install.install(index.settings, lambda *_: None, "cu126")
    assert failure.value.reason == reason and not Environment(index.settings).installed


def test_the_command_states_the_size_and_the_hosts_and_waits_for_a_yes(index, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("sakura.utils.logs.configure", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    indexes = ["--package_index", f"{index.url}/simple", "--torch_index", f"{index.url}/whl/"]
    command = ["engine", "install", "gpu", "--build", "cu126", *indexes]
    assert main(command) == 2 and index.requests == []
    assert re.search(rf"(?s)GiB from {index.url[7:]}.*--yes", capsys.readouterr().err)
    assert main([*command, "--yes"]) == 0 and "bench --compare" in capsys.readouterr().out
    assert versions(Settings())[0].endswith("cu126")
    assert main(["engine", "remove", "gpu"]) == 0 and not Environment(Settings()).installed


def test_it_asks_for_the_releases_that_are_tested():
    assert f"torch=={TORCH}\n" in (ROOT / "constraints.txt").read_text(encoding="utf-8")
    declared = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    floors = [re.match(r"(accelerate|pydantic|transformers)>=[\d.]+", line) for line in REQUIREMENTS]
    assert [f'"{floor[0]}"' in declared for floor in floors if floor] == [True] * 3


def test_the_engine_imports_only_what_its_environment_holds():
    """Outside infers/hf, an import inside a function is taken to be the server's alone."""
    engine = [*(ROOT / "sakura" / "infers" / "hf").rglob("*.py"), ROOT / "sakura" / "infers" / "child" / "worker.py"]
    unread, read, libraries = list(engine), set(), set()
    while unread:
        read.add(path := unread.pop())
        tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree) if path in engine else tree.body:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
            for name in [f"{node.module}.{name}" for name in names] if isinstance(node, ast.ImportFrom) else names:
                parts = name.split(".")
                libraries.add(parts[0])
                stems = [ROOT.joinpath(*parts[:length]) for length in range(1, len(parts) + 1) if parts[0] == "sakura"]
                files = {file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")}
                unread += filter(Path.is_file, files - read)
    asked = {"accelerate", "pydantic", "torch", "transformers", "triton"}
    brought = {"huggingface_hub", "jinja2", "numpy", "psutil", "regex", "safetensors", "tokenizers"}
    assert asked <= libraries - sys.stdlib_module_names <= {"sakura", *asked, *brought}
