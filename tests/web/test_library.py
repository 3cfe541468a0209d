"""The Library and Glossaries views."""

import pytest
from playwright.sync_api import expect

from tests.jobs.helpers import book, chinese, lines_sent, text_of
from tests.support.scripted import wait_until
from tests.web.actions import attach, button, choose, downloaded, drop, go

pytestmark = pytest.mark.program

STORY = ["ルカさんは頷いた。", "朝が来た。", "ルカさんは笑った。", "ソラくんが来た。", "ソラくんは帰った。"]


def test_dropped_volumes_are_queued_in_order_and_a_bad_one_is_explained(site, visit):
    page = visit(site, "library")
    expect(page.get_by_text("No books yet")).to_be_visible()
    drop(page.locator(".dropzone"), {"巻10.txt": "朝が来た。", "巻3.epub": "not a book", "巻2.txt": "国が来た。"})
    expect(page.locator(".job h2")).to_have_text(["巻10.txt", "巻2.txt"])
    expect(page.get_by_role("alert")).to_contain_text("巻3.epub is not a ZIP")
    expect(page.locator(".chip.done")).to_have_count(2)

    choose(page.locator(".job").first, "More", "Delete")
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator(".job h2")).to_have_text(["巻2.txt"])
    name, data = downloaded(page, "Download", "Traditional Chinese")
    assert name == "巻2_traditional.txt" and "國" in data.decode()


def test_a_file_with_no_japanese_is_not_said_to_wait(site, visit):
    page = visit(site, "library")
    attach(page, {"notes.txt": text_of(["Only English."])})
    expect(page.locator(".job")).to_contain_text("no Japanese to translate")
    expect(page.locator(".job")).not_to_contain_text("goes on by itself")


def test_a_job_is_paused_cancelled_resumed_and_given_a_new_edition(site, visit, console):
    site.backend.gate.clear()
    job = site.upload(book(3))
    page = visit(site, "library")
    state = page.locator(".job header .chip")
    expect(state).to_have_text("Translating")
    button(page, "Pause").dblclick(delay=300)
    expect(state).to_have_text("Paused")
    choose(page, "More", "Cancel the translation")
    expect(state).to_have_text("Cancelled")
    site.backend.gate.set()
    button(page, "Resume").click()
    expect(state).to_have_text("Done")

    choose(page, "More", "Upload a new edition")
    attach(page.get_by_role("dialog"), {"book.txt": text_of(book(4))})
    button(page, "Upload").click()
    expect(page.locator(".job").get_by_text("4 lines", exact=True)).to_be_visible()
    assert site.texts(job) == [chinese(text) for text in book(4)]
    assert console == []


def test_names_are_reviewed_before_a_book_starts(site, visit, console):
    page = visit(site, "library")
    page.get_by_label("Review names first").check()
    attach(page, {"物語.txt": text_of(STORY)})
    page.get_by_label("Chinese for ルカ").fill("露卡")
    page.get_by_role("checkbox", name="ソラ").uncheck()
    button(page, "Add and start translating").click()
    expect(page.locator(".chip.done")).to_be_visible()

    (job,) = site.api("GET", "jobs")["data"]
    assert site.terms(job["glossary"]) == {"ルカ": "露卡"}
    assert site.texts(job["id"])[0].startswith("露卡")
    assert console == []


def test_a_changed_term_redoes_just_its_lines(site, visit, console):
    glossary = site.glossary("Series", {"ルカ": "露卡"})
    job = site.translated(STORY, glossary=glossary)
    site.api("PUT", f"jobs/{job}/segments/2/edit", json={"text": "露卡笑了。"})
    site.backend.calls.clear()
    page = visit(site, "glossaries")
    page.get_by_label("Chinese", exact=True).fill("卢卡")
    page.keyboard.press("Enter")
    button(page, "Show").click()
    expect(page.get_by_role("dialog")).to_contain_text("露卡笑了。")
    page.keyboard.press("Escape")
    button(page, "Redo 1 line").click()
    wait_until(lambda: "卢卡" in site.texts(job)[0])
    assert lines_sent(site.backend) == [STORY[0]]
    expect(button(page, "Redo 1 line")).to_be_hidden()

    go(page, "Library")
    page.locator(".job").get_by_label("Glossary").select_option(label="None")
    expect(page.get_by_role("dialog")).to_contain_text("1 translated line holds a term that has changed")
    assert console == []


def test_a_glossary_is_made_filled_exported_and_deleted(site, visit):
    site.glossary("Taken", {})
    site.upload(STORY, paused="true")
    page = visit(site, "glossaries")
    button(page, "New glossary").click()
    page.get_by_label("Name", exact=True).fill("Taken")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("There is already a glossary named")
    page.get_by_label("Name", exact=True).fill("物語")
    page.keyboard.press("Enter")
    expect(page.locator(".glossary h2")).to_have_text("物語")

    for target, outcome in [("露卡", "1 term"), ("卢卡", "has that Japanese term already")]:
        page.get_by_label("New term’s Japanese").fill("ルカ")
        page.get_by_label("New term’s Chinese").fill(target)
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()
    button(page, "Import").click()
    attach(page, {"terms.txt": "ルカ->卢卡\n剣->刀\n剣->剑\n盾->盾牌\n"})
    button(page.get_by_role("dialog"), "Import").click()
    expect(page.get_by_text("2 added, 0 changed, 1 left as they were.")).to_be_visible()
    expect(page.get_by_text("gives a term a second translation (line 3)")).to_be_visible()
    page.get_by_label("Search").fill("盾")
    expect(button(page, "Remove this term")).to_have_count(1)
    button(page, "Remove this term").click()
    expect(page.get_by_text("No term matches.")).to_be_visible()

    button(page, "Find names").click()
    page.get_by_role("checkbox", name="book.txt").check()
    button(page, "Save").click()
    page.get_by_label("Chinese for ソラ").fill("索拉")
    button(page, "Add to the glossary").click()
    expect(page.get_by_text("3 terms · used by 1 book")).to_be_visible()
    name, data = downloaded(page, "Export", "TXT")
    assert (name, data.decode("utf-8-sig").split()) == (
        "物語.txt",
        ["ルカ", "露卡", "剣", "剑", "ソラ", "索拉", "男性"],
    )

    choose(page, "More", "Delete")
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator(".glossary h2")).to_have_text("Taken")
