"""The choice for mainland China, and the lines on which it is wanted."""

import socket
import sys

import pytest

from sakura.cli import main
from sakura.errors import Cancelled
from sakura.models.choice import choose
from sakura.models.downloads.files import DownloadFailed
from sakura.models.downloads.hub import HubModel
from sakura.models.downloads.wheels import package_index
from sakura.settings import Settings
from sakura.settings.sources import load_settings
from sakura.utils import mirrors
from tests.models.machines import release
from tests.models.test_first_run import Terminal
from tests.support.programs import free_port

MODEL = release("sakura-7b-v1.0-iq4xs")


@pytest.fixture(autouse=True)
def blocked(hub, monkeypatch, tmp_path):
    """The official hosts do not answer, and the mirror does."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HF_ENDPOINT")
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    monkeypatch.setattr(mirrors, "OFFICIAL", mirrors.Hosts(*[f"http://127.0.0.1:{free_port()}"] * 4))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("sakura.utils.logs.configure", lambda *_: None)
    hub.add(MODEL.repository, MODEL.file, b"weights")


def test_the_choice_is_remembered_until_it_is_taken_back():
    running = load_settings({})
    assert not running.in_china
    assert load_settings({"mainland_china": True}).in_china and load_settings({}).in_china and running.in_china
    assert not Settings(mainland_china=False).in_china
    assert not load_settings({"mainland_china": False}).in_china and not running.in_china


def test_it_holds_for_one_run_where_it_cannot_be_stored(tmp_path):
    (tmp_path / "file").touch()
    assert load_settings({"mainland_china": True, "data_dir": tmp_path / "file" / "data"}).in_china


def test_an_address_that_the_user_has_set_goes_first(monkeypatch, hub):
    monkeypatch.setattr("sakura.models.downloads.wheels._pip_files", list)
    for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    china = Settings(mainland_china=True)
    assert HubModel("a/b").via(china).endpoint == package_index(china) == hub.storage
    for name in ("HF_ENDPOINT", "PIP_INDEX_URL"):
        monkeypatch.setenv(name, hub.url)
    assert HubModel("a/b").via(china).endpoint == package_index(china) == hub.url


@pytest.mark.parametrize(("answer", "status"), [("是\n", 0), ("\n", 1)])
def test_the_terminal_names_the_mirrors_and_asks_as_soon_as_the_hub_is_silent(hub, monkeypatch, answer, status):
    monkeypatch.setattr(sys, "stdin", Terminal(answer))
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    assert main(["models", "pull", MODEL.name]) == status
    assert hub.storage[7:] in screen.getvalue().partition("[y/N]")[0]
    assert Settings().in_china == bool(hub.requests) == (status == 0)
    assert not any(token for _, token in hub.requests + hub.transfers)


def test_a_checkpoint_comes_through_the_mirror_too_with_no_token(hub, library):
    for name in ("config.json", "model.safetensors"):
        hub.add("fan/tuned", name, b"{}")
    choice = choose(Settings(model_name_or_path="fan/tuned", mainland_china=True), library)
    assert str(library.pull(choice.download, lambda *_: None)) == choice.settings.model_name_or_path
    assert {token for _, token in hub.requests} == {None}


def test_a_redirect_to_another_host_is_followed_and_the_digest_still_checked(hub, library, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"{hub.url}/moved")
    hub.corrupt = True
    with pytest.raises(DownloadFailed, match="damaged"):
        library.pull(HubModel.of(MODEL), lambda *_: None)
    hub.corrupt = False
    assert library.pull(HubModel.of(MODEL), lambda *_: None).read_bytes() == b"weights"
    assert {token for _, token in hub.requests} == {None}


def test_a_host_that_accepts_and_says_nothing_can_be_left_at_once(library, monkeypatch):
    calls = []

    def report(done, total):
        calls.append(done)
        if len(calls) > 1:
            raise Cancelled("Stop.")

    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Cancelled):
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        library.pull(HubModel.of(MODEL), report)
