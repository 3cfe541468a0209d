"""sakura.exe, built in one folder with a Chinese name, and run from another with no Python on PATH."""

import re
import shutil

import httpx
import pytest

from tests.desktop.book import page_of, write_book
from tests.support.programs import free_port, llama_server
from tests.windows.programs import browser, checkout, finished, typed, wine

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600), pytest.mark.usefixtures("windows")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, windows):
    source = checkout(tmp_path_factory.mktemp("build") / "源码")
    finished(r"python pyinstaller\build.py", source, python=wine.PYTHON)
    folder = shutil.move(source / "dist" / "sakura", tmp_path_factory.mktemp("binary") / "我的 翻译")
    shutil.rmtree(source)
    return folder


def test_with_no_arguments_it_serves_the_page_in_chinese(folder):
    url = f"http://127.0.0.1:{(port := free_port())}"
    with typed("sakura.exe", folder, python=None, SAKURA_PORT=str(port), **browser(folder)) as server:
        server.wait_for(lambda: f"opened {url}" in server.text)
        with httpx.Client(base_url=url, trust_env=False, timeout=120, headers={"Accept-Language": "zh-CN"}) as client:
            script = re.search(r'<script[^>]* src="([^"]+)"', client.get("/").text)[1]
            assert "javascript" in client.get(script).raise_for_status().headers["Content-Type"]
            assert client.get("/v1/library").json()["models"]
            assert re.search("[一-鿿]", client.get("/v1/jobs/none").json()["error"]["message"])


def test_its_help_is_in_chinese(folder):
    assert "用法" in finished("sakura.exe translate --help", folder, python=None)


@pytest.mark.parametrize("console", [True, False], ids=["in a console", "piped"])
def test_it_translates_an_epub_from_a_chinese_path(folder, gguf_model, console):
    shutil.rmtree(books := folder / "小说", ignore_errors=True)
    books.mkdir()
    write_book(books / "吾輩 は.epub")
    (books / "术语.txt").write_bytes("吾輩\t我\r\n名前\t名字\r\n".encode("gbk"))
    files = r'"小说\吾輩 は.epub" -o 小说\译文.epub --glossary 小说\术语.txt --save_traditional'
    with llama_server(gguf_model, slots=2) as upstream:
        shown = finished(
            f"sakura.exe translate {files} --upstream {upstream.url}", folder, python=None, console=console
        )
    assert "我喜歡貓。" in page_of(books / "译文.epub")
    assert "译文.epub" in shown and "\\u" not in shown
