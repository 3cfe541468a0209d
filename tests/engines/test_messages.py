"""Real failures of llama-server and of an upstream server, as a reader of Chinese gets them."""

import sys

import pytest

from sakura.errors import SetupError
from sakura.i18n import Audience, first_line, localize, recognized
from sakura.infers.llamacpp import backend
from sakura.infers.registry import make_plan
from sakura.settings import Settings
from tests.models.wording import in_chinese
from tests.support.programs import free_port
from tests.support.scripted import scripted_model


@pytest.mark.parametrize(
    ("words", "fix"), [("cudaMalloc failed: out of memory", "关闭游戏"), ("error loading model", "“重试”")]
)
def test_a_llama_server_that_ends_as_it_starts(monkeypatch, words, fix):
    command = [sys.executable, "-c", f"print({words!r}); raise SystemExit(1)"]
    monkeypatch.setattr(backend, "command_line", lambda settings, model: command)
    with pytest.raises(SetupError) as raised:
        backend.LlamaCppBackend(Settings(), scripted_model())
    terminal, page = in_chinese(raised.value.message, words)
    assert "还没就绪就已退出" in terminal and fix in page.partition("\n")[0]
    assert page.endswith(f"\n  llama-server: {words}")
    stored = "".join(first_line(raised.value))
    assert localize(recognized(stored), Audience("zh")) == terminal.partition("\n")[0]


@pytest.mark.parametrize("program", ["upstream", "ollama"])
def test_a_server_that_is_not_there(monkeypatch, program):
    address = f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("OLLAMA_HOST", address)
    with pytest.raises(SetupError) as raised:
        make_plan(Settings(upstream=address) if program == "upstream" else Settings(ollama=True))
    assert all("连不上" in shown and "请" in shown for shown in in_chinese(raised.value.message))
