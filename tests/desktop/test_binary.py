"""The built binary, moved to a path with spaces and CJK, and run with no Python on PATH."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from sakura.cli import COMMANDS
from tests.desktop.book import page_of, write_book
from tests.support.programs import ROOT, fake_browser, free_port, program, running

pytestmark = [pytest.mark.engine, pytest.mark.timeout(3000)]

_NO_PYTHON = {
    "PATH": str(Path(os.environ.get("SYSTEMROOT", "/nowhere"), "System32")),
    "PYTHONPATH": "",
    "PYTHONHOME": "",
}


def build(folder, *options):
    subprocess.run([sys.executable, ROOT / "pyinstaller" / "build.py", *options], check=True)
    home = shutil.copytree(ROOT / "dist" / "sakura", folder / "My Tools" / "翻译", symlinks=True)
    return Path(shutil.which("sakura", path=home))


def run(binary, *words):
    with running([binary, *words], _NO_PYTHON) as process:
        assert process.popen.wait(500) == 0, process.log
        return process.log


def translated_page(binary, tmp_path, *flags):
    book, output = tmp_path / "吾輩 は.epub", tmp_path / "译文.epub"
    run(binary, "translate", write_book(book), "-o", output, *flags)
    return page_of(output)


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return build(tmp_path_factory.mktemp("binary"))


def test_it_is_small_and_has_no_torch(binary):
    files = [path for path in binary.parent.rglob("*") if path.is_file()]
    assert sum(path.lstat().st_size for path in files) < 220e6
    assert not [path for path in files if "torch" in path.relative_to(binary.parent).parts]


@pytest.mark.parametrize("command", COMMANDS)
def test_it_has_every_command(binary, command):
    assert f"usage: sakura {command}" in run(binary, command, "--help")


def test_it_speaks_chinese(binary):
    assert "用法" in run(binary, "translate", "--help", "--language", "zh")


def test_with_no_arguments_it_serves_the_page_and_opens_it(binary, tmp_path):
    opened = tmp_path / "opened"
    with running([binary], _NO_PYTHON | fake_browser(opened) | {"SAKURA_PORT": "0"}) as server:
        url = server.wait_for(lambda: opened.exists() and opened.read_text(encoding="utf-8").strip())
        with httpx.Client(base_url=url, trust_env=False) as client:
            script = re.search(r'<script[^>]* src="([^"]+)"', client.get("/").text)[1]
            assert "javascript" in client.get(script).raise_for_status().headers["Content-Type"]
            assert client.get("/v1/library").json()["models"]


def test_it_translates_an_epub_with_a_gguf_model(binary, gguf_model, tmp_path):
    glossary = tmp_path / "用語.txt"
    glossary.write_bytes("吾輩は猫である\t我是猫\r\nこれは名前です\t名前\r\n".encode("cp932"))
    flags = ["-m", gguf_model, "--llama_server", program("llama-server"), "--glossary", glossary, "--save_traditional"]
    assert "我喜歡貓。" in translated_page(binary, tmp_path, *flags)


def test_it_runs_the_engine_in_another_python(binary, gguf_model, tmp_path):
    flags = ["-m", gguf_model, "--transformers", "--engine_python", sys.executable]
    assert "我喜欢猫。" in translated_page(binary, tmp_path, *flags)


def test_its_own_uv_makes_the_gpu_engines_environment(binary, tmp_path):
    """It gets as far as the package index, which does not answer."""
    index = f"http://127.0.0.1:{free_port()}"
    flags = ["--build", "cu126", "--yes", "--data_dir", tmp_path, "--package_index", index, "--torch_index", index]
    python = str(Path(sys._base_executable).parent)
    variables = {"PATH": python, "UV_PYTHON_DOWNLOADS": "never", "UV_HTTP_RETRIES": "0"}
    with running([binary, "engine", "install", "gpu", *flags], _NO_PYTHON | variables) as process:
        assert process.popen.wait(500) == 2 and "could not be downloaded" in process.log, process.log
    assert (tmp_path / "gpu-engine" / "venv" / "pyvenv.cfg").exists()


@pytest.mark.full
def test_the_full_variant_runs_gptq_and_a_bundled_llama_server(gptq_model, gguf_model, tmp_path):
    binary = build(tmp_path, "--full", "--llama_server", Path(program("llama-server")).parents[1])
    for model in (gptq_model, gguf_model):
        (folder := tmp_path / model.stem).mkdir()
        assert "我喜欢猫。" in translated_page(binary, folder, "-m", model)
