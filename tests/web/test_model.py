"""The Model view, with real downloads from a hub on loopback. Only the engine's start is scripted."""

import re

import pytest
from playwright.sync_api import expect

from tests.jobs.helpers import book, chinese, model, translating
from tests.models.conftest import hub, library, twelve_gigabytes  # noqa: F401
from tests.models.machines import release
from tests.models.switching import script_switches
from tests.web.actions import button, go

pytestmark = [pytest.mark.program, pytest.mark.usefixtures("twelve_gigabytes")]

ADVISED = release("sakura-14b-v1.0-iq4xs")


@pytest.fixture(autouse=True)
def llamacpp(monkeypatch):
    return script_switches(monkeypatch, installed=False)


def test_the_first_run_leads_through_a_failure_and_a_pause_to_a_model(serve, visit, hub, llamacpp):  # noqa: F811
    page = visit(serve())
    welcome = page.locator(".welcome")
    for fact in ("RTX 12", ADVISED.name, "fits wholly", "CC BY-NC-SA 4.0", "llama.cpp"):
        expect(welcome).to_contain_text(fact)
    go(page, "Library")
    page.get_by_role("link", name="Open Model").click()
    assert hub.requests == [] and not llamacpp.installed

    button(page, "Download and start (7.6 GB)").click()
    expect(page.get_by_role("alert")).to_contain_text("The download failed")
    hub.add(ADVISED.repository, ADVISED.file, bytes(8 << 20))
    hub.hold_after = 4 << 20
    button(page, "Use hf-mirror.com").click()  # The fixture points the mirror at the same mock.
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
        (library.folder / name).write_bytes(b"weights")
    page = visit(site, "model")
    page.get_by_role("button", name=re.compile("^Use mine")).click()
    expect(page.locator("li", has_text="mine")).to_contain_text("In use")
    page.get_by_role("button", name=re.compile("^Delete old")).click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator("li", has_text="old.gguf")).to_have_count(0)
    assert [path.name for path in library.folder.glob("*.gguf")] == ["mine.gguf"]
    assert console == []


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
