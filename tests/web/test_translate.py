"""The Translate view, and the shell around every view."""

import threading

import pytest
from playwright.sync_api import expect

from tests.jobs.helpers import asked, book, chinese, model, translating
from tests.support.scripted import wait_until
from tests.web.actions import attach, button, downloaded, go, line, paste

pytestmark = pytest.mark.program


def pausing(after):
    """A model that writes `after` characters, and then waits for its gate."""
    once = threading.Lock()

    def reply(prompt, sampling):
        for count, character in enumerate(translating(prompt)[0]):
            if count == after and once.acquire(blocking=False):
                backend.gate.clear()
            yield character

    backend = model(reply)
    return backend


def test_text_streams_beside_its_source_with_terms_marked_and_is_copied(serve, visit, console):
    site = serve(pausing(after=9))
    site.glossary("Series", {"ルカ": "露卡", "ソラ": ""})
    page = visit(site, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("Glossary").select_option(label="Series")
    paste(page, "ルカは駅の前で長い間待っていた。\n\n朝が来た。")
    expect(page.locator(".draft").first).to_contain_text("露卡")

    go(page, "Library")
    site.backend.gate.set()
    go(page, "Translate")
    expect(page.get_by_text("3 lines translated")).to_be_visible()
    expect(page.locator("mark.term")).to_have_text(["ルカ", "露卡"])
    expect(page.locator(".source[lang=ja]")).to_have_count(2)
    button(page, "Copy").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.splitlines() == chinese("露卡は駅の前で長い間待っていた。\n\n朝が来た。").splitlines()
    assert console == []


def test_stop_frees_the_model(serve, visit):
    site = serve(pausing(after=9))
    page = visit(site)
    paste(page, "彼女は駅の前で長い間待っていた。")
    expect(page.locator(".draft")).to_contain_text("彼女")
    button(page, "Stop").click()
    expect(page.get_by_text("Stopped at 0 of 1")).to_be_visible()
    wait_until(lambda: site.backend.open_streams == 0)


def test_the_language_follows_the_browser_and_choices_are_remembered(serve, visit):
    site = serve(model(lambda prompt, sampling: [chinese(asked(prompt)) + "ですよね"]))
    page = visit(site, locale="zh-CN", color_scheme="dark")
    page.get_by_label("日文原文").fill("彼女は駅の前で待っていた。")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".warning .chip")).to_have_text("残留日文")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")

    button(page, "English").click()
    expect(page.locator(".warning")).to_have_text("Japanese left")
    button(page, "Light or dark").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    expect(button(page, "Translate")).to_be_visible()


@pytest.mark.parametrize("credentials", [{"api_key": "钥匙 1"}, {"auth": "reader:钥匙 1"}], ids=["key", "login"])
def test_the_page_asks_for_credentials_and_sends_them_with_downloads(serve, visit, credentials):
    page = visit(serve(model(), **credentials), "library")
    page.get_by_label("Key or password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("That key or password is wrong")
    page.get_by_label("Key or password").fill("钥匙 1")
    page.keyboard.press("Enter")
    attach(page, {"book.txt": "朝が来た。"})
    expect(page.locator(".chip.done")).to_be_visible()

    page.reload()
    assert downloaded(page, "Download", "Simplified Chinese")[1].decode("utf-8-sig") == chinese("朝が来た。")
    button(page, "Sign out").click()
    expect(page.get_by_label("Key or password")).to_be_visible()


def test_a_phone_signs_in_in_either_language_and_signing_out_reaches_every_tab(serve, visit):
    page = visit(serve(model(), api_key="secret"), viewport={"width": 320, "height": 640})
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("Key or password").fill("secret")
    other.keyboard.press("Enter")
    expect(button(other, "Sign out")).to_be_visible()

    button(page, "中文").click()
    page.get_by_label("密钥或密码").fill("secret")
    page.keyboard.press("Enter")
    expect(button(page, "退出登录")).to_be_in_viewport(ratio=1)
    button(page, "退出登录").click()
    expect(other.get_by_label("密钥或密码")).to_be_visible()


def test_a_key_that_can_only_translate_is_offered_just_that(serve, visit):
    page = visit(serve(model(), api_key="secret", translate_key="shared"), "library")
    page.get_by_label("Key or password").fill("shared")
    page.keyboard.press("Enter")
    paste(page, "朝が来た。")
    expect(page.locator(".target")).to_have_text(chinese("朝が来た。"))
    expect(page.get_by_role("navigation", name="Views").get_by_role("link")).to_have_text(["Translate"])
    expect(page.get_by_role("alert")).to_have_count(0)


def test_markup_in_names_files_and_replies_is_shown_as_text(site, visit, console):
    markup = "<img src=x onerror=alert(1)><b>"
    glossary = site.glossary(markup, {markup: markup})
    site.translated([f"{markup}朝が来た。"], f"{markup}.txt", glossary=glossary)
    page = visit(site)
    paste(page, f"{markup}朝が来た。")
    for view, place in [
        ("Translate", ".target"),
        ("Library", ".job h2"),
        ("Proofread", ".source"),
        ("Proofread", ".editable p"),
        ("Glossaries", ".glossary h2"),
    ]:
        go(page, view)
        expect(page.locator(place)).to_contain_text(markup)
        expect(page.locator("main img, main b")).to_have_count(0)
    assert console == []


def test_every_view_fits_a_phone_and_labels_its_fields(site, visit):
    site.translated(book(3), "とても長い題名の本、" * 6 + ".txt", glossary=site.glossary("Series" * 12, {"朝": "朝"}))
    page = visit(site, viewport={"width": 340, "height": 640})
    for view, content in [
        ("Translate", page.locator(".empty")),
        ("Library", page.locator(".job")),
        ("Proofread", line(page, 1)),
        ("Glossaries", button(page, "Remove this term")),
        ("Model", page.locator(".addresses")),
    ]:
        go(page, view)
        expect(content).to_be_visible()
        assert page.evaluate("Math.max(view.scrollWidth, document.body.scrollWidth)") <= 340, view
        unlabelled = "all => all.filter(one => !one.labels.length && !one.ariaLabel).map(one => one.outerHTML)"
        assert page.locator("input:visible, select, textarea").evaluate_all(unlabelled) == []
