"""The commands in a Windows console, and the server with the transformers engine as its child."""

import re

import httpx
import pytest

from tests.support.programs import ROOT, free_port, healthy
from tests.support.scripted import wait_until
from tests.windows.programs import finished, typed, windows_path, wine

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600), pytest.mark.usefixtures("windows")]

SOURCE = {"PYTHONPATH": windows_path(ROOT)}


@pytest.mark.parametrize(
    ("locale", "typed_before", "flags", "chinese"),
    [
        (wine.CHINESE, "", "", True),
        (wine.ENGLISH, "", "", False),
        (wine.CHINESE, "", "--language en", False),
        (wine.ENGLISH, "set LANG=zh_CN& ", "", True),
    ],
)
def test_the_terminal_has_the_language_of_windows(tmp_path, locale, typed_before, flags, chinese):
    line = f"{typed_before}python -m sakura translate missing.txt {flags}"
    shown = finished(line, tmp_path, status=1, locale=locale, **SOURCE)
    assert ("错误：无法读取 missing.txt" if chinese else "error: Cannot read missing.txt") in shown
    assert "。。" not in shown


def test_the_doctor_speaks_chinese_and_advises_nothing_that_windows_lacks(tmp_path):
    with typed(f"python -m sakura doctor --port {free_port()}", tmp_path, **SOURCE) as doctor:
        assert doctor.wait() in (0, 1)
    assert "Windows-10" in doctor.text and "硬件" in doctor.text and "Traceback" not in doctor.text
    assert not re.search(r"install.*vllm", doctor.text)


@pytest.fixture
def serving(tmp_path, gguf_model):
    (model := tmp_path / "模型" / gguf_model.name).parent.mkdir()
    model.symlink_to(gguf_model)
    url = f"http://127.0.0.1:{(port := free_port())}"
    line = rf"python -m sakura serve -m 模型\{model.name} --transformers --port {port}"
    with typed(line, tmp_path, **SOURCE) as server:
        server.wait_for(lambda: healthy(url))
        reply = httpx.get(f"{url}/translate", params={"text": "私は猫が好きです。"}, trust_env=False, timeout=300)
        assert reply.text == "我喜欢猫。"
        assert server.processes("-X utf8")
        yield server


def test_an_engine_that_hangs_dies_with_a_server_that_is_killed(serving):
    for engine in serving.processes("-X utf8"):
        engine.suspend()  # Or it would see its channel close, and end by itself.
    for server in serving.processes("sakura serve"):
        server.kill()
    wait_until(lambda: not serving.processes("-X utf8"), 120)


def test_ctrl_c_stops_the_server_and_its_engine(serving):
    serving.type("\x03")
    wait_until(lambda: not serving.processes("python.exe"), 120)
    assert "Traceback" not in serving.text
