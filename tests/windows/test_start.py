r"""scripts\start.cmd, in a folder with a Chinese name, on a Windows that has nothing but Python."""

import httpx
import pytest

from sakura import __version__
from tests.support.programs import free_port
from tests.windows.programs import browser, checkout, finished, typed, wine

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600), pytest.mark.usefixtures("windows")]

START = r"call scripts\start.cmd"


@pytest.fixture
def folder(tmp_path):
    return checkout(tmp_path / "我的 软件 (新)")


@pytest.mark.parametrize("locale", [wine.CHINESE, wine.ENGLISH])
def test_it_says_that_python_is_missing(folder, locale):
    shown = finished(f"{START} --version", folder, status=1, python=None, locale=locale)
    assert "Install Python 3.13" in shown
    assert ("请从 python.org 下载并安装" in shown) == (locale == wine.CHINESE)


def test_it_installs_again_after_a_failure_and_then_serves(folder):
    nowhere = {"PIP_INDEX_URL": f"http://127.0.0.1:{free_port()}", "PIP_RETRIES": "0", "PIP_FIND_LINKS": ""}
    shown = finished(f"{START} --version", folder, status=1, python=wine.PYTHON, **nowhere)
    assert "正在安装到 .venv" in shown and "错误：安装失败" in shown
    (left := folder / ".venv" / "left").touch()

    shown = finished(f"{START} --version --language en", folder, python=wine.PYTHON)
    assert "Installing into .venv" in shown and f"sakura {__version__}" in shown
    assert not left.exists()

    url = f"http://127.0.0.1:{(port := free_port())}"
    with typed(START, folder, python=wine.PYTHON, SAKURA_PORT=str(port), **browser(folder)) as server:
        server.wait_for(lambda: f"opened {url}" in server.text)
        assert "<script" in httpx.get(url, trust_env=False, timeout=120).text
        assert "正在安装" not in server.text
    assert f"sakura {__version__}" in finished(rf'cd .. & "{folder.name}\.venv\Scripts\sakura.exe" --version', folder)
