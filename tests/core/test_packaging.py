"""The core installs with no torch, from a wheel and from a git URL alike, and runs outside the checkout."""

import shutil
import subprocess
import sys
import zipfile

import httpx
import pytest

from tests.support.programs import ROOT, free_port, healthy, program, running

pytestmark = pytest.mark.engine


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"


def test_the_wheel_holds_one_package_and_no_model(wheel):
    with zipfile.ZipFile(wheel) as archive:
        tops = {name.partition("/")[0] for name in archive.namelist() if ".dist-info" not in name}
    assert tops == {"sakura"}
    assert wheel.stat().st_size < 2e6


def test_the_wheel_holds_every_catalog(wheel):
    catalogs = {path.relative_to(ROOT).as_posix() for path in (ROOT / "sakura").rglob("*.po")}
    with zipfile.ZipFile(wheel) as archive:
        assert catalogs and catalogs <= set(archive.namelist())


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_core_serves_a_gguf_model(origin, wheel, python, gguf_model):
    subprocess.run([python, "-m", "pip", "uninstall", "-q", "-y", "sakura-server"], check=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-q", wheel if origin == "wheel" else f"git+{ROOT.as_uri()}"], check=True
    )
    assert subprocess.run([python, "-c", "import torch"], capture_output=True).returncode != 0
    start = [shutil.which("sakura", path=python.parent)] if origin == "wheel" else [python, "-m", "sakura"]
    url = f"http://127.0.0.1:{(port := free_port())}"
    with running(
        [*start, "serve", "-m", gguf_model, "--llama_server", program("llama-server"), "--port", port]
    ) as server:
        server.wait_for(lambda: healthy(url))
        assert (
            httpx.get(f"{url}/translate", params={"text": "私は猫が好きです。"}, trust_env=False).text == "我喜欢猫。"
        )
        assert "<script" in httpx.get(url, trust_env=False).text
