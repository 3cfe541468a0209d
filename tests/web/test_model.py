"""The Model view, with real downloads from a hub on loopback. Only the engine's start is scripted."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from sakura.utils import mirrors
from tests.child.engines import script_engines, script_installation
from tests.jobs.helpers import book, chinese, model, translating
from tests.models.conftest import hub, library, twelve_gigabytes  # noqa: F401
from tests.models.machines import gguf_bytes, release
from tests.models.switching import script_switches
from tests.support.programs import free_port
from tests.web.actions import button, go

pytestmark = [pytest.mark.program, pytest.mark.usefixtures("twelve_gigabytes")]

ADVISED = release("sakura-14b-v1.0-iq4xs")


@pytest.fixture
def llamacpp(monkeypatch):
    return script_switches(monkeypatch, installed=False)


def test_the_first_run_leads_through_a_failure_and_a_pause_to_a_model(serve, visit, hub, llamacpp, monkeypatch):  # noqa: F811
    monkeypatch.delenv("HF_ENDPOINT")
    monkeypatch.setattr(mirrors, "OFFICIAL", mirrors.Hosts(*[f"http://127.0.0.1:{free_port()}"] * 4))
    page = visit(serve())
    welcome = page.locator(".welcome")
    for fact in ("RTX 12", ADVISED.name, "fits wholly", "CC BY-NC-SA 4.0", "llama.cpp"):
        expect(welcome).to_contain_text(fact)
    go(page, "Library")
    page.get_by_role("link", name="Open Model").click()
    assert hub.requests == [] and not llamacpp.installed

    button(page, "Download and start (7.6 GB)").click()
    alert = page.get_by_role("alert")
    for words in ("could not be downloaded", hub.storage[7:]):
        expect(alert).to_contain_text(words)
    hub.add(ADVISED.repository, ADVISED.file, gguf_bytes(8 << 20))
    hub.corrupt = True
    button(page, "I am in mainland China: use the mirrors").click()
    expect(alert).to_contain_text("was deleted")
    hub.corrupt, hub.hold_after = False, 4 << 20
    page.reload()
    expect(page.get_by_label("I am in mainland China")).to_be_checked()
    button(page, "Try again").click()
    expect(page.get_by_text("4 MB / 8 MB")).to_be_visible()
    button(page, "Pause").click()
    expect(page.get_by_text("is paused, and what has arrived is kept")).to_be_visible()
    hub.hold_after = None
    button(page, "Resume the download").click()

    page.get_by_role("link", name="Translate a book").click()
    go(page, "Translate")
    button(page, "Try a sample").click()
    expect(page.locator(".target").last).to_have_text(chinese("彼女はそう言って、少しだけ笑った。"))
    assert llamacpp.installed and hub.transfers[-1][0] >= 4 << 20


def test_a_model_in_the_folder_is_switched_to_and_another_deleted(site, visit, console, library, llamacpp):  # noqa: F811
    llamacpp.installed = True
    for name in ("mine.gguf", "old.gguf"):
        (library.folder / name).write_bytes(gguf_bytes())
    page = visit(site, "model")
    page.get_by_role("button", name=re.compile("^Use mine")).click()
    expect(page.locator("li", has_text="mine")).to_contain_text("In use")
    page.get_by_role("button", name=re.compile("^Delete old")).click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator("li", has_text="old.gguf")).to_have_count(0)
    assert [path.name for path in library.folder.glob("*.gguf")] == ["mine.gguf"]
    assert console == []


def test_a_file_in_the_folder_is_offered_first_and_a_cut_one_fetched_again(serve, visit, hub, llamacpp, tmp_path):  # noqa: F811
    llamacpp.installed, site, folder = True, serve(), tmp_path / "data" / "models"
    (folder / ADVISED.file).write_bytes(b"<html>")
    (folder / "mine.gguf").write_bytes(gguf_bytes())
    page = visit(site, "model")
    expect(page.locator(".welcome")).to_contain_text("mine.gguf")
    button(page, "Start").click()
    row = page.locator("li", has_text=ADVISED.name)
    expect(row).to_contain_text("Incomplete")
    expect(page.locator("li", has_text="mine.gguf")).to_contain_text("In use")
    hub.add(ADVISED.repository, ADVISED.file, gguf_bytes(100))
    row.get_by_role("button", name="Download again").click()
    button(page.get_by_role("dialog"), "Download and use").click()
    expect(row).to_contain_text("In use")


def test_a_load_that_fails_is_explained_once(serve, visit, library, llamacpp):  # noqa: F811
    llamacpp.installed, llamacpp.wrong_builds = True, 1
    (library.folder / "mine.gguf").write_bytes(gguf_bytes())
    page = visit(serve(), "model")
    button(page, "Start").click()
    expect(button(page, "Try again")).to_be_visible()
    expect(page.get_by_text("It has no code for this card.")).to_have_count(1)
    button(page, "Close").click()
    expect(page.locator(".engine .problem")).to_contain_text("It has no code for this card.")


def test_one_button_installs_the_gpu_engine_and_shows_the_comparison(serve, visit, library, gguf_model, monkeypatch):  # noqa: F811
    script_engines(monkeypatch)
    gate = script_installation(monkeypatch)
    gate.clear()
    shutil.copy(gguf_model, library.folder)
    page = visit(serve(), "model")
    button(page, "Start").click()
    button(page, "Install and compare").click()
    expect(page.get_by_role("dialog")).to_contain_text("about 3 GB")
    button(page.get_by_role("dialog"), "Install").click()
    expect(page.get_by_text("1 GB / 3 GB")).to_be_visible()
    button(page, "Pause").click()
    button(page, "Resume").click()
    gate.set()
    expect(page.locator(".gpu")).to_contain_text("Default for this model and card: GPU engine")
    expect(page.locator(".gpu tbody td")).to_have_text([re.compile(r"^\d")] * 6)
    expect(page.locator(".engine")).to_contain_text("GPU engine")
    button(page, "Remove the GPU engine").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator(".engine")).to_contain_text("llama.cpp")
    expect(button(page, "Install and compare")).to_be_enabled()


def test_speed_faults_and_addresses_are_shown(serve, visit, console):
    site = serve(model(lambda prompt, sampling: [translating(prompt)[0] + "ですよね"]))
    site.backend.replies.append(lambda prompt, sampling: translating(prompt)[0])
    site.translated(["彼女は駅の前で待っていた。"])
    site.backend.delay = 0.02
    site.upload(book(5000))
    page = visit(site, "model")
    expect(page.get_by_role("row", name="Japanese left").get_by_role("cell")).to_have_text(["1", "0"])
    expect(page.locator(".figure")).to_have_text(re.compile("^[1-9]"))
    expect(page.locator(".chart .line")).to_have_attribute("points", re.compile(r"\d"))
    expect(page.locator(".addresses li", has_text="BallonsTranslator").locator("code")).to_have_text(f"{site.url}/v1")
    assert console == []
