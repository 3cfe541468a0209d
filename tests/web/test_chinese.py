"""On the Chinese page, a failure has its cause and its fix in Chinese, and names no flag, route or command."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from sakura.jobs import scheduler
from sakura.utils import mirrors
from tests.games.samples import rpg_maker, write_folder
from tests.jobs.helpers import asked, book, chinese, model
from tests.models.conftest import hub, twelve_gigabytes  # noqa: F401
from tests.models.switching import script_switches
from tests.support.programs import free_port
from tests.web.actions import attach, button, choose

pytestmark = pytest.mark.program

NOT_FOR_THE_PAGE = re.compile(r"[A-Za-z]+ [a-z]{2,}|--[a-z]|/v1/|[A-Z]+_[A-Z]+")


def in_chinese(shown, *words):
    """`shown` has `words`, and neither an English phrase nor anything that is typed in a terminal."""
    for word in words:
        expect(shown).to_contain_text(word)
    assert NOT_FOR_THE_PAGE.findall(shown.inner_text()) == [], shown.inner_text()


@pytest.fixture
def open_in_chinese(visit):
    return lambda site, view, **options: visit(site, view, locale="zh-CN", **options)


@pytest.fixture
def no_host_answers(hub, monkeypatch):  # noqa: F811
    closed = f"http://127.0.0.1:{free_port()}"
    monkeypatch.delenv("HF_ENDPOINT")
    monkeypatch.setenv("PIP_INDEX_URL", closed)
    monkeypatch.setattr(mirrors, "OFFICIAL", mirrors.Hosts(*[closed] * 4))


def test_bad_files_and_rules_are_refused_in_chinese(site, open_in_chinese):
    page = open_in_chinese(site, "library", viewport={"width": 360, "height": 500})
    attach(page, {"a.pdf": "%PDF", "b.epub": "<html>", "c.json": '{\n"はい": }'})
    alerts = page.get_by_role("alert")
    expect(alerts).to_have_count(3)
    expect(alerts.last).to_be_in_viewport()
    for alert, words in zip(alerts.all(), [["a.pdf", "请"], ["b.epub", "请"], ["c.json", "第 2 行"]], strict=True):
        in_chinese(alert, *words)
        assert alert.inner_text().count(words[0]) == 1
    button(page, "关闭").first.click()
    expect(alerts).to_have_count(2)

    button(page, "规则").click()
    rules = page.get_by_role("textbox", name="规则")
    rules.fill("after 学姐")
    button(page, "保存").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("第 1 行")
    assert rules.bounding_box()["height"] > 100


def test_a_book_that_the_engine_fails_on_says_why_in_chinese(serve, open_in_chinese):
    site = serve(model(lambda prompt, sampling: [""]))
    site.translated(book(2))
    page = open_in_chinese(site, "library")
    expect(page.locator(".job header .chip")).to_have_text("失败")
    in_chinese(page.locator(".job .problem"), "模型没有给出译文", "重试")
    expect(page.locator(".job summary.button")).to_be_hidden()

    page.get_by_role("link", name="翻译", exact=True).click()
    page.get_by_label("日文原文").fill("朝が来た。")
    button(page, "翻译").click()
    in_chinese(page.locator(".pairs"), "已翻译 0 行 · 1 行未译出", "模型没有给出译文")


def test_a_job_that_failed_says_why_in_chinese(site, open_in_chinese, monkeypatch):
    def fail(*arguments):
        raise RuntimeError("a fault that nobody foresaw")

    monkeypatch.setattr(scheduler, "JobRun", fail)
    site.upload(book(2))
    in_chinese(open_in_chinese(site, "library").locator(".job .problem"), "日志", "重试")


def test_stored_warnings_follow_the_language_and_one_that_is_unknown_still_shows(serve, open_in_chinese, tmp_path):
    site = serve(model(lambda prompt, sampling: [chinese(asked(prompt)) + "ですよね"]))
    job = site.translated(["彼女は駅の前で待っていた。"])
    page = open_in_chinese(site, f"proofread/{job}")
    in_chinese(page.locator(".warning"), "残留日文", "ですよね")
    button(page, "English").click()
    expect(page.locator(".warning")).to_contain_text("Japanese is left in the translation: ですよね")

    with closing(sqlite3.connect(tmp_path / "data" / "jobs.sqlite3")) as db, db:
        db.execute("UPDATE segments SET warnings = ?", [json.dumps([["kana", "An older release wrote this."]])])
    button(page, "中文").click()
    expect(page.locator(".warning")).to_have_text("残留日文An older release wrote this.")


@pytest.mark.usefixtures("twelve_gigabytes", "no_host_answers")
def test_a_failed_download_is_explained_in_the_chosen_language(serve, open_in_chinese, monkeypatch):
    script_switches(monkeypatch, installed=True)
    page = open_in_chinese(serve(), "model", viewport={"width": 340, "height": 640})
    page.get_by_role("button", name="下载并启动").click()
    in_chinese(page.get_by_role("alert"), "127.0.0.1", "我在中国大陆")
    assert page.evaluate("view.scrollWidth") <= 340
    button(page, "English").click()
    expect(page.get_by_role("alert").locator(".detail")).to_contain_text("could not be downloaded")


@pytest.mark.usefixtures("no_host_answers")
def test_a_dictionary_that_cannot_be_fetched_offers_the_mirrors(site, open_in_chinese):
    site.translated(["太郎さんが来た。"])
    page = open_in_chinese(site, "library")
    choose(page, "更多", "查找人名")
    assert page.locator(".dictionary").bounding_box()["height"] < 100
    button(page, "下载词典").click()
    in_chinese(page.get_by_role("alert"), "127.0.0.1")
    expect(button(page, "我在中国大陆，改用镜像站")).to_be_visible()


@pytest.mark.usefixtures("no_host_answers")
def test_a_paused_game_is_started_and_its_font_offered_from_the_mirrors(site, open_in_chinese, tmp_path):
    page = open_in_chinese(site, "library")
    button(page, "添加游戏").click()
    folder = page.locator("input[webkitdirectory]")
    folder.set_input_files(write_folder(tmp_path / "写真", {"a.png": b"PNG"}))
    in_chinese(page.get_by_role("alert"), "没有找到")
    folder.set_input_files(write_folder(tmp_path / "勇者", rpg_maker()))
    page.get_by_label("先不开始").check()
    button(page.get_by_role("dialog"), "翻译").click()
    button(page.locator(".summary"), "全部继续").click()
    expect(page.locator(".summary progress")).to_be_hidden()
    expect(page.locator(".dropzone")).to_be_hidden()

    button(page, "下载补丁").click()
    page.get_by_role("button", name="下载思源黑体").click()
    in_chinese(page.get_by_role("alert"), "127.0.0.1")
    expect(button(page, "我在中国大陆，改用镜像站")).to_be_visible()


def test_a_server_that_is_gone_is_told_of_in_chinese(site, open_in_chinese):
    page = open_in_chinese(site, "translate")
    expect(page.locator(".engine-state")).to_have_text("就绪")
    site.go_away()
    page.get_by_role("link", name="书库").click()
    in_chinese(page.locator("#banner"), "连接不上 Sakura")
    assert page.locator(".brand img").evaluate("image => image.naturalWidth") > 0
