"""What becomes of the flags around an engine's own, and of the address."""

import errno
import socket

import pytest

from sakura.api.waitress.server import listen
from sakura.cli import bench, serve
from sakura.cli.shared.flags import Parser
from sakura.errors import SetupError
from sakura.settings.sources import load_settings


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(line, command=serve):
    return load_settings(Parser("command", "", command.GROUPS).read(line.split())[0])


def test_the_listen_flag_beats_a_host_or_port_from_a_weaker_source(monkeypatch):
    monkeypatch.setenv("SAKURA_HOST", "0.0.0.0")
    monkeypatch.setenv("SAKURA_PORT", "7")
    assert read("").address == ("0.0.0.0", 7)
    assert read("--listen 127.0.0.1:8").address == ("127.0.0.1", 8)
    assert read("--port 9 --listen 127.0.0.1:8").address == ("127.0.0.1", 9)


def test_yes_is_a_key_of_the_config_file(tmp_path):
    (tmp_path / "c.yaml").write_text("yes: true\nport:\n", encoding="utf-8")
    assert read("--config c.yaml").yes is True


def test_a_value_that_yaml_takes_for_an_impossible_date_is_refused(tmp_path):
    (tmp_path / "c.yaml").write_text("revision: 2024-13-01", encoding="utf-8")
    with pytest.raises(SetupError, match="not valid YAML"):
        read("--config c.yaml")


def test_an_engines_flag_that_is_repeated_is_warned_of(caplog):
    assert read("--lora a --lora b").engine_args == {"lora": "b"}
    assert "--lora is given more than once" in caplog.text


@pytest.mark.parametrize("flags", ["--listen 127.0.0.1:8", "--no-auth", "--no-guard"])
def test_another_commands_flag_is_not_taken_for_the_engines(flags):
    with pytest.raises(SetupError, match="another command's"):
        read(flags, bench)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (
            OSError(10048, "Only one usage is permitted (while attempting to bind on address ('a', 1))"),
            "Only one usage",
        ),
        (OSError(errno.ENOEXEC, "nodename nor servname provided"), "nodename nor servname"),
    ],
    ids=["windows", "macos"],
)
def test_a_refused_address_is_explained_in_the_systems_own_words(monkeypatch, error, words):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr(socket, "create_server", refuse)
    with pytest.raises(SetupError, match=rf"a:1 \({words}[a-z ]*\)\. Choose"):
        listen("a", 1)
