"""From nothing to a translation: the real program, a hub on loopback, and real llama.cpp."""

import io
import re
import sys
from contextlib import contextmanager

import httpx
import pytest

from sakura.cli.shared import first_run
from sakura.errors import SetupError
from sakura.settings import Settings
from tests.models.machines import release
from tests.support.programs import ROOT, healthy, program, running

SEVEN, FOURTEEN = release("sakura-7b-v1.0-iq4xs"), release("sakura-14b-v1.0-iq4xs")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def typing(monkeypatch, hub, twelve_gigabytes):
    """Types an answer, on a machine with no llama.cpp. Returns the screen."""
    hub.add(FOURTEEN.repository, FOURTEEN.file, b"weights")
    monkeypatch.setenv("PATH", "")

    def typing(answer):
        screen = Terminal()
        monkeypatch.setattr(sys, "stdin", Terminal(answer))
        monkeypatch.setattr(sys, "stderr", screen)
        monkeypatch.setattr(first_run, "install", lambda settings, report: print("INSTALLED", file=screen))
        return screen

    return typing


def test_a_yes_in_the_terminal_gets_the_model_and_the_engine(typing, library):
    screen = typing("Y\n")
    settings = first_run.prepare(Settings())
    assert settings.model_name_or_path == str(library.folder / FOURTEEN.file) and library.find(FOURTEEN.name).complete
    before, _, after = screen.getvalue().partition("[y/N]")
    assert all(words in before for words in ("RTX 12", "7.6 GiB", "CC BY-NC-SA", "llama.cpp")) and "INSTALLED" in after


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_anything_else_downloads_nothing(typing, hub, answer):
    screen = typing(answer)
    with pytest.raises(SetupError, match="--yes"):
        first_run.prepare(Settings())
    assert hub.requests == [] and "INSTALLED" not in screen.getvalue()


def test_a_yes_in_a_pipe_is_not_the_users(typing, hub, monkeypatch):
    typing("")
    monkeypatch.setattr(sys, "stdin", io.StringIO("yes\n"))
    with pytest.raises(SetupError, match=f"sakura models pull {FOURTEEN.name}"):
        first_run.plan_at_start(Settings(model_name_or_path=FOURTEEN.name))
    assert hub.requests == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"use_gptq_model": True}, "--use_gptq_model"),
        ({"engine_args": {"model_name_or_paht": "a"}}, "Did you mean"),
        ({"engine_args": {"modle": "a"}}, "Did you mean --model"),
        ({"model_version": "0.9"}, "is version 1.0"),
    ],
)
def test_a_wrong_flag_is_reported_before_the_download(typing, hub, options, words):
    typing("")
    with pytest.raises(SetupError, match=words):
        first_run.prepare(Settings(yes=True, **options))
    assert hub.requests == []


def test_a_mistyped_path_fetches_no_engine(typing, tmp_path):
    screen = typing("")
    with pytest.raises(SetupError, match="There is no file"):
        first_run.plan_at_start(Settings(model_name_or_path=str(tmp_path / "none.gguf"), yes=True))
    assert screen.getvalue() == ""


@contextmanager
def server(library, *flags):
    command = [sys.executable, ROOT / "server.py", "--listen", "127.0.0.1:0", "--data_dir", library.folder.parent]
    engine = ["--llama_server", program("llama-server"), "-t", 1]
    with running([*command, *engine, *flags]) as process:
        url = process.url = process.wait_for(lambda: re.search(r"listening on (http://\S+)", process.log))[1]
        with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
            yield process, client


def translates(client):
    body = {
        "messages": [{"role": "user", "content": "将下面的日文文本翻译成中文：私は猫が好きです。"}],
        "max_tokens": 16,
    }
    return bool(client.post("/v1/chat/completions", json=body).json()["choices"][0]["message"]["content"])


@pytest.mark.engine
def test_with_no_terminal_the_server_waits_for_the_page_and_remembers(library, hub, gguf_model):
    hub.add(SEVEN.repository, SEVEN.file, gguf_model.read_bytes())
    with server(library) as (process, client):
        process.wait_for(lambda: "--yes" in process.log)
        assert client.get("/health").json()["state"] == "none" and hub.requests == []
        assert "CC BY-NC-SA" in process.log and "--yes" in client.get("/v1/library").json()["engine"]["detail"]
        client.post("/v1/library/load", json={"name": SEVEN.name, "download": True}).raise_for_status()
        process.wait_for(lambda: healthy(process.url))
        assert translates(client)
        (library.folder / "我的 sakura-v1.0.gguf").write_bytes(gguf_model.read_bytes())
        process.wait_for(lambda: client.post("/v1/library/load", json={"name": "我的 sakura-v1.0.gguf"}).is_success)
        process.wait_for(lambda: client.get("/v1/library").json()["task"]["state"] != "running")
        assert translates(client) and len([child for child in process.children() if "llama" in child.name()]) == 1
    hub.requests.clear()
    with server(library) as (process, client):
        process.wait_for(lambda: healthy(process.url))
        assert "我的" in client.get("/v1/models").json()["data"][0]["id"] and hub.requests == []


@pytest.mark.engine
def test_yes_downloads_a_short_name_and_serves_it(library, hub, gguf_model):
    hub.add(SEVEN.repository, SEVEN.file, gguf_model.read_bytes())
    with server(library, "--model_name_or_path", "sakura-7b-v1.0", "--yes") as (process, client):
        process.wait_for(lambda: healthy(process.url))
        assert translates(client)


@pytest.mark.engine
def test_a_damaged_model_that_nobody_named_leaves_the_server_up(library):
    (library.folder / SEVEN.file).write_bytes(b"GGUF")
    with server(library) as (process, client):
        process.wait_for(lambda: "No model is loaded" in process.log)
        assert SEVEN.file in client.get("/v1/library").json()["task"]["error"]
