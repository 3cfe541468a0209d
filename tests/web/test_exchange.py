"""Export, import and the name review, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.exchange.helpers import TRANSLATION, rows_of, workbook_of
from tests.exchange.story import CHINESE, JAPANESE
from tests.jobs.helpers import chinese, model, text_of
from tests.names.conftest import analyser, index  # noqa: F401
from tests.names.test_scan import failing_on
from tests.web.actions import attach, button, choose, drop

pytestmark = pytest.mark.program

STORY = ["妹のルカとソラとカイが来た。", "ルカとソラとカイが笑う。", "三郎は走った。", "三郎が転ぶ。"]


def project_with(site, lines):
    project = site.api("POST", "projects", json={"name": "Story"})
    return project, site.translated(lines, project=project["id"])


def from_menu(page, item):
    choose(page, "More for this project", item)
    return page.get_by_role("dialog")


def exported(page, form):
    dialog = from_menu(page, "Export…")
    dialog.get_by_label(form).check()
    with page.expect_download() as saving:
        button(dialog, "Export").click()
    return saving.value.suggested_filename, saving.value.path().read_bytes()


def test_a_sheet_goes_out_and_is_previewed_imported_and_undone(site, visit):
    project, job = project_with(site, JAPANESE[:2])
    page = visit(site, f"library/{project['id']}")
    name, data = exported(page, "Excel workbook")
    rows = rows_of(data)
    rows[1][TRANSLATION] = "<b>那年秋天</b>"
    dialog = from_menu(page, "Import…")
    attach(dialog, {name: workbook_of(rows)})
    expect(dialog.locator("ins")).to_have_text("<b>那年秋天</b>")
    assert (name, site.texts(job)[0]) == ("Story.xlsx", chinese(JAPANESE[0]))
    button(dialog, "Import").click()
    expect(button(page, "Undo")).to_be_visible()
    assert site.texts(job)[0] == "<b>那年秋天</b>"
    with page.expect_response("**/undo"):
        button(page, "Undo").click()
    assert site.texts(job)[0] == chinese(JAPANESE[0])


def test_a_bundle_becomes_a_project_on_another_pc(site, serve, visit, tmp_path):
    project, _ = project_with(site, JAPANESE[:2])
    name, data = exported(visit(site, f"library/{project['id']}"), "The whole project")
    page = visit(serve(model(), data_dir=tmp_path / "theirs"), "library", locale="zh-CN")
    button(page, "导入项目").click()
    attach(page.get_by_role("dialog"), {name: data})
    expect(page.get_by_role("dialog")).to_contain_text("将新建项目“Story”")
    button(page.get_by_role("dialog"), "导入").click()
    expect(page.locator(".project h2").first).to_have_text("Story")
    expect(page.locator(".job")).to_contain_text("book.txt")


def test_a_table_that_is_dropped_on_a_project_is_offered_for_import(site, visit):
    project, _ = project_with(site, JAPANESE[:2])
    page = visit(site, f"library/{project['id']}")
    drop(page.locator(".dropzone"), {"terms.csv": "原文,译文\nルカ,露卡\n"})
    expect(page.get_by_role("dialog")).to_contain_text("A glossary, for the project “Story”")
    expect(page.get_by_role("dialog").locator("ins")).to_have_text("露卡")


def test_an_older_translation_is_refused_or_taken_for_one_file(site, visit):
    project, job = project_with(site, JAPANESE)
    page = visit(site, f"library/{project['id']}")
    choose(page.locator(".job"), "More", "Use an older translation…")
    dialog = page.get_by_role("dialog")
    attach(dialog, {"wrong.txt": text_of(JAPANESE)})
    expect(dialog.get_by_role("alert")).to_contain_text("holds no Chinese translation")
    attach(dialog, {"old.txt": text_of(["录入：某某", *CHINESE])})
    expect(dialog).to_contain_text("24 lines changed")
    expect(dialog).to_contain_text("1 not placed")
    button(dialog, "Import").click()
    expect(dialog).to_be_hidden()
    assert site.texts(job) == CHINESE


def test_the_review_outlasts_escape_and_remembers_what_was_rejected(site, visit):
    project, _ = project_with(site, STORY)
    page = visit(site, f"library/{project['id']}")
    dialog = from_menu(page, "Find names")
    expect(dialog).to_contain_text("Female, going by: 妹のルカ")
    dialog.get_by_label("Chinese for ルカ").fill("露卡")
    dialog.get_by_label("Note on ルカ").fill("主角")
    dialog.get_by_role("checkbox", name="ソラ").uncheck()
    dialog.get_by_label("A name that is missing").fill("三郎")
    page.keyboard.press("Enter")
    page.keyboard.insert_text("阿三")
    page.keyboard.press("Escape")

    button(from_menu(page, "Find names").filter(has_text="added by you"), "Add to the glossary").click()
    expect(page.get_by_role("dialog", name="Names and terms found")).to_be_hidden()
    terms = site.api("GET", f"glossaries/{project['glossary']}")["terms"]
    assert {term["source"]: (term["target"], term["note"], term.get("gender")) for term in terms} == {
        "三郎": ("阿三", "", None),
        "ルカ": ("露卡", "主角", "女性"),
        "カイ": (chinese("カイ"), "", None),
    }

    page.reload()
    dialog = from_menu(page, "Find names")
    expect(dialog).to_contain_text("No new names")
    dialog.get_by_text("1 word that you rejected before").click()
    button(dialog, "Propose ソラ again").click()
    expect(dialog.get_by_role("checkbox", name="ソラ")).to_be_checked()


def test_the_review_offers_the_dictionary_and_tells_of_the_engines_failure(serve, visit, index):  # noqa: F811
    site = serve(model(failing_on("三郎")), package_index=index.url)
    project = site.api("POST", "projects", json={"name": "Story"})
    site.upload(STORY, project=project["id"], paused="true")
    dialog = from_menu(visit(site, f"library/{project['id']}"), "Find names")
    button(dialog, "Download the dictionary").click()
    expect(dialog.get_by_role("alert")).to_contain_text("no Chinese for 1 name, because the engine failed")
    expect(dialog.get_by_label("Chinese for 三郎")).to_have_value("")
    expect(button(dialog, "Download the dictionary")).to_be_hidden()
