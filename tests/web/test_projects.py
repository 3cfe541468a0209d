"""Projects in the Library, and what is done to a file there."""

import pytest
from playwright.sync_api import expect

from tests.jobs.helpers import book, chinese, lines_sent, text_of
from tests.support.scripted import wait_until
from tests.web.actions import attach, button, choose, correct, drop, go, line

pytestmark = pytest.mark.program


def test_a_project_is_made_filled_searched_and_replaced_across_its_files(site, visit, console):
    outside = site.translated(["猫が寝た。"], "other.txt")
    page = visit(site, "library")
    button(page, "New project").click()
    page.get_by_label("Name", exact=True).fill("猫物語")
    page.keyboard.press("Enter")
    expect(page.locator(".summary h2")).to_have_text("猫物語")
    attach(page, {"1.txt": text_of(["猫が来た。", "朝が来た。"]), "2.txt": text_of(["犬が来た。", "猫と猫だ。"])})
    expect(page.locator(".job .chip.done")).to_have_count(2)
    expect(page.locator(".summary")).to_contain_text("2 files · 4 lines")

    page.get_by_role("link", name="Proofread all").click()
    page.get_by_label("Search").fill("猫")
    expect(page.locator(".line-number")).to_have_text(["1", "2"])
    expect(page.locator(".file-name")).to_have_text(["1.txt", "2.txt"])
    button(page, "Find and replace").click()
    page.get_by_label("Replace with").fill("喵")
    page.get_by_label("Keep as a rule").check()
    expect(page.locator("ins")).to_have_text(["喵"] * 3)
    button(page, "Replace").click()
    expect(line(page, 2)).to_have_value(chinese("喵と喵だ。"))
    assert site.texts(outside) == [chinese("猫が寝た。")]

    page.reload()
    button(page, "Recent changes").click()
    button(page.get_by_role("dialog"), "Undo").click()
    expect(page.get_by_role("dialog")).to_contain_text("Undone: 2 lines are as they were.")
    assert console == []


def test_rules_are_edited_and_neither_a_bad_one_nor_a_clash_loses_them(site, visit):
    job = site.translated(["猫が来た。", "朝が来た。"])
    page = visit(site, "library", locale="zh-CN")
    button(page, "规则").click()
    rules = page.get_by_role("textbox", name="规则")
    rules.fill("after 猫 => 喵\nafter 犬")
    button(page, "保存").click()
    expect(page.get_by_role("alert")).to_contain_text("规则第 2 行有误")
    page.keyboard.press("Escape")
    button(page, "规则").click()
    expect(rules).to_have_value("after 猫 => 喵\nafter 犬")

    rules.fill("after 猫 => 喵")
    site.api("PATCH", "projects/default", json={"rules": "protect ★"})
    button(page, "保存").click()
    expect(page.locator(".clash dd")).to_have_text(["protect ★", "after 猫 => 喵"])
    button(page, "用我的").click()
    button(page, "保存").click()
    page.get_by_role("button", name="重译这").click()
    wait_until(lambda: site.texts(job)[0] == chinese("喵が来た。"))


def test_a_speaker_is_renamed_throughout_a_project(site, visit):
    project = site.api("POST", "projects", json={"name": "Game"})["id"]
    scripts = [['[{"name": "ルカ", "message": "おはよう。"}]'], ['[{"name": "ルカ", "message": "おやすみ。"}]']]
    jobs = [site.translated(script, f"{at}.json", project=project) for at, script in enumerate(scripts)]
    page = visit(site, f"library/{project}")
    choose(page, "More for this project", "Speakers’ names")
    page.get_by_label("Chinese for ルカ").fill("露卡")
    button(page, "Save").click()
    wait_until(lambda: all("露卡" in site.texts(job) for job in jobs))


def test_a_correction_is_checked_and_only_suggested_in_another_file(site, visit):
    project = site.api("POST", "projects", json={"name": "Series"})["id"]
    first, second = (site.translated([text, "はい。"], f"{text}.txt", project=project) for text in book(2))
    page = visit(site, f"proofread/{first}")
    correct(page, 1, "早上来了ですよね。")
    expect(page.locator(".warning .chip")).to_contain_text(["Japanese left"])
    correct(page, 2, "遵命。")
    expect(page.locator("[data-state=edited]")).to_have_count(2)

    page.get_by_label("Book").select_option(second)
    expect(page.locator(".note")).to_contain_text("遵命。")
    expect(line(page, 2)).to_have_value(chinese("はい。"))
    button(page, "Use this").click()
    wait_until(lambda: site.texts(second)[1] == "遵命。")


def test_a_new_edition_says_what_became_of_each_correction(site, visit, console):
    lines = ["駅を出ると、桜の花びらが風に舞っていた。", "彼女はそう言って、少しだけ笑った。", "雨が降る。", *book(5)]
    job = site.translated(lines)
    for index, text in enumerate(["樱花飞舞。", "她笑了一下。", "下雨了。"]):
        site.api("PUT", f"jobs/{job}/segments/{index}/edit", json={"text": text})
    page = visit(site, "library")
    choose(page, "More", "Upload a new edition")
    drop(page.get_by_role("dialog"), {"book.txt": text_of([lines[0], lines[1].replace("少し", "一度"), *lines[3:]])})
    button(page, "Upload").click()
    expect(page.locator(".entry p")).to_have_text(
        [
            "1 correction stays as it was.",
            "1 correction is on a line that has changed.",
            "1 correction has found no place.",
        ]
    )
    button(page, "Show").click()
    expect(page.get_by_role("dialog", name="Corrections with no place")).to_contain_text("雨が降る。下雨了。")
    page.keyboard.press("Escape")
    assert len(site.api("GET", "jobs")["data"]) == 1

    page.get_by_role("link", name="Review", exact=True).click()
    expect(line(page, 2)).to_have_value("她笑了一下。")
    expect(page.locator(".original del")).to_have_text("少し")
    line(page, 2).press("Control+Enter")
    expect(page.get_by_text("1 of 7 reviewed")).to_be_visible()
    expect(page.locator(".warning, .original del")).to_have_count(0)

    site.new_edition(job, lines)
    page.get_by_label("Lines to show").select_option(label="All lines")
    expect(line(page, 3)).to_have_value("下雨了。")
    assert console == []


def test_an_unrelated_edition_is_asked_about_and_can_be_undone(site, visit):
    job = site.translated(book(4))
    before = site.texts(job)
    page = visit(site, "library")
    choose(page, "More", "Upload a new edition")
    attach(page.get_by_role("dialog"), {"other.txt": text_of(["吾輩は猫である。", "名前はまだ無い。"])})
    button(page, "Upload").click()
    button(page.get_by_role("dialog", name="This looks like another book"), "Cancel").click()
    assert site.texts(job) == before

    button(page, "Upload").click()
    button(page, "Replace it anyway").click()
    expect(page.locator(".job")).to_contain_text("2 lines")
    button(page, "Undo").click()
    expect(page.locator(".job")).to_contain_text("4 lines")
    wait_until(lambda: site.texts(job) == before)


def test_a_book_is_translated_afresh_and_deleting_it_leaves_nothing_in_memory(site, visit):
    job = site.translated(book(2))
    page = visit(site, f"proofread/{job}")
    correct(page, 1, "我的译文")
    expect(page.locator("[data-state=edited]")).to_have_count(1)
    go(page, "Library")
    choose(page, "More", "Translate afresh")
    button(page.get_by_role("dialog"), "Translate").click()
    wait_until(lambda: lines_sent(site.backend).count(book(2)[1]) == 2)
    assert site.texts(job)[0] == "我的译文"

    choose(page, "More", "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("backups keep the text until they expire")
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator(".job")).to_have_count(0)
    site.translated(book(2))
    assert lines_sent(site.backend).count(book(2)[1]) == 3


def test_what_is_dropped_is_told_in_chinese(site, visit):
    site.translated(["｜魔剣《まけん》を抜いた。"])
    page = visit(site, "library", locale="zh-CN", viewport={"width": 360, "height": 400})
    choose(page, "更多", "未翻译的内容")
    page.locator("summary", has_text="注音").click()
    expect(page.locator(".omission dl")).to_contain_text("第 1 行")
    expect(page.locator(".omission dl")).to_contain_text("まけん")


def test_a_file_is_moved_and_its_project_deleted(site, visit):
    project = site.api("POST", "projects", json={"name": "Series"})["id"]
    job = site.translated(book(2))
    page = visit(site, "library")
    choose(page, "More", "Move to another project")
    button(page, "Move").click()
    expect(page.locator(".job")).to_have_count(0)
    assert site.api("GET", f"jobs/{job}")["project"] == project

    page.get_by_role("link", name="Series").click()
    expect(page.locator(".job")).to_have_count(1)
    choose(page, "More for this project", "Delete the project")
    expect(page.get_by_role("dialog")).to_contain_text("1 file is deleted")
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator(".summary h2")).to_have_text("Unsorted")
    assert site.api("GET", "jobs")["data"] == []


def test_many_files_are_paged_and_searched(site, visit):
    for number in range(22):
        site.upload([f"第{number}の朝。"], f"Map{number:03}.txt", paused="true")
    page = visit(site, "library")
    expect(page.locator(".job")).to_have_count(20)
    button(page, "Next").click()
    expect(page.get_by_text("21–22 of 22")).to_be_visible()
    page.get_by_label("Find a file").fill("Map007")
    expect(page.locator(".job h2")).to_have_text(["Map007.txt"])
    choose(page, "More for this project", "Resume all")
    wait_until(lambda: site.api("GET", "projects/default")["pending"] == 0, 60)
