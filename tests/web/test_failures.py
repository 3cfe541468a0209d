"""What the page shows when a job or the engine has failed, and the way back."""

import re

import pytest
from playwright.sync_api import expect

from sakura.errors import FileError
from sakura.jobs import scheduler
from tests.jobs.helpers import book, chinese
from tests.models.conftest import hub, library  # noqa: F401
from tests.models.machines import gguf_bytes
from tests.models.switching import script_switches
from tests.web.actions import button, go

pytestmark = pytest.mark.program


def test_a_failed_job_shows_its_cause_and_is_tried_again(site, visit, console, monkeypatch):
    def fail(*arguments):
        raise FileError("The <b>source</b> cannot be read.")

    with monkeypatch.context() as broken:
        broken.setattr(scheduler, "JobRun", fail)
        job = site.upload(book(3))
        page = visit(site, "library")
        state, problem = page.locator(".job header .chip"), page.locator(".job .problem")
        expect(state).to_have_text("Failed")
        expect(problem).to_contain_text("What is done is kept")
        expect(problem).to_contain_text("The <b>source</b> cannot be read.")
    button(page, "Try again").click()
    expect(state).to_have_text("Done")
    expect(problem).to_have_count(0)
    assert site.texts(job) == [chinese(text) for text in book(3)]
    assert console == []


def test_a_failed_engine_is_shown_in_every_view_until_a_model_loads(site, visit, console, library, monkeypatch):  # noqa: F811
    script_switches(monkeypatch, installed=True)
    (library.folder / "mine.gguf").write_bytes(gguf_bytes())
    page = visit(site, "library")
    state, banner = page.locator(".engine-state"), page.locator("#banner")
    expect(state).to_have_text("Ready")

    monkeypatch.setattr("sakura.infers.restarts.REMOTE_PATIENCE", 0)
    site.backend.dead = True
    expect(state).to_have_text("Model failed")
    expect(banner).to_contain_text("The model could not run")
    site.upload(book(3))
    expect(page.locator(".job")).to_contain_text("The scripted engine is dead.")
    banner.get_by_role("link", name="Open Model").click()
    expect(page.locator(".engine .problem")).to_contain_text("The scripted engine is dead.")
    expect(page.locator(".addresses")).to_be_hidden()

    page.get_by_role("button", name=re.compile("^Use mine")).click()
    expect(state).to_have_text("Ready")
    go(page, "Library")
    expect(page.locator(".job header .chip")).to_have_text("Done")
    expect(banner).to_be_empty()
    assert console == []
