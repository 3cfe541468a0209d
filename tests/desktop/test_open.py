"""`serve --open`, which is what the binary does when it is double-clicked."""

import os
import socket
import sys
from contextlib import closing

import pytest

from sakura.cli.serve import desktop
from sakura.errors import SetupError
from sakura.settings import Settings
from tests.support.programs import ROOT, fake_browser, free_port, running


def test_a_second_start_opens_the_first_ones_page(tmp_path):
    port, opened = free_port(), tmp_path / "opened"
    command, env = [sys.executable, ROOT / "server.py", "--open", "--port", port], fake_browser(opened)
    with running(command, env) as first:
        first.wait_for(opened.exists)
        with running(command, env) as second:
            assert second.popen.wait(120) == 0
        assert first.popen.poll() is None
    assert opened.read_text(encoding="utf-8").split() == [f"http://127.0.0.1:{port}/"] * 2


def test_another_programs_port_is_passed_over_unless_the_user_chose_it(monkeypatch):
    monkeypatch.setattr(desktop, "_is_ours", lambda url: False)
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        port = stranger.getsockname()[1]
        with pytest.raises(SetupError, match="--listen"):
            desktop.listen_or_find(Settings(port=port))
        by_default = Settings.model_construct(set(), listen=f"127.0.0.1:{port}")
        with closing(desktop.listen_or_find(by_default)) as listener:
            assert port < listener.getsockname()[1] < port + 10


@pytest.mark.parametrize("original", [None, "/opt/lib"])
def test_the_binarys_own_libraries_are_kept_from_the_browser(monkeypatch, original):
    seen = []
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(
        os, "environ", {"LD_LIBRARY_PATH": "/bundle"} | ({"LD_LIBRARY_PATH_ORIG": original} if original else {})
    )
    monkeypatch.setattr(desktop.webbrowser, "open", lambda url: seen.append(os.environ.get("LD_LIBRARY_PATH")) or True)
    desktop.open_page("the page").join()
    assert seen == [original]
