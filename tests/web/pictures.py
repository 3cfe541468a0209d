"""Take the manual's screenshots again: `pytest tests/web/pictures.py`. It needs the Noto Sans CJK fonts.

The story and its Chinese are written below, and a scripted engine recites them. No picture shows a model's output.
"""

import pytest
from playwright.sync_api import expect

from sakura.utils.hardware import Gpu, Hardware
from tests.games.conftest import installed_fonts  # noqa: F401
from tests.games.samples import rpg_maker, write_folder
from tests.jobs.helpers import asked, chinese, model, text_of
from tests.models.machines import GIB
from tests.models.switching import script_switches
from tests.support.programs import ROOT
from tests.web.actions import attach, button

IMAGES = ROOT / "docs" / "images"
BOOK = "桜の駅 第1巻.txt"
STORY = {
    "第一章　桜の駅": "第一章　樱花车站",
    "駅を出ると、桜の花びらが風に舞っていた。": "走出车站，樱花的花瓣正随风飞舞。",
    "「遅いよ。もう三十分も待ったんだから」": "「太慢了。我已经等了三十分钟了」",
    "ルカさんはそう言って、少しだけ笑った。": "露卡这么说着，微微笑了一下。",
    "「ごめん。バスが止まっていたんだ」": "「抱歉。公交车停了」",
    "「知ってる。ソラくんの言い訳は、いつもそれ」": "「我知道。小空的借口总是这一个」",
    "ルカは鞄から古い地図を取り出し、ベンチの上に広げた。": "露卡从包里取出一张旧地图，在长椅上摊开。",
    "「ソラくん、ここに行ってみない？」": "「小空，要不要去这里看看？」",
}
OTHER_LINES = {"ルカ": "露卡", "ソラ": "小空", "「ごめん。電車が止まっていたんだ」": "「抱歉。电车停了」"}


def recite(prompt, sampling):
    known = STORY | OTHER_LINES
    return ["\n".join(known.get(line, chinese(line)) for line in asked(prompt).split("\n"))]


@pytest.fixture
def site(serve):
    return serve(model(recite))


@pytest.fixture
def view(visit):
    def view(site, name, height=600, locale="zh-CN"):
        size = {"width": 1000, "height": height}
        return visit(site, name, locale=locale, viewport=size, device_scale_factor=1.125, reduced_motion="reduce")

    return view


def save(shown, name):
    assert len(shown.screenshot(path=IMAGES / f"{name}.png")) < 150_000


def test_first_run(serve, view, monkeypatch):
    computer = Hardware((Gpu("NVIDIA GeForce RTX 3060", "nvidia", 12 * GIB, 11.5 * GIB),), 32 * GIB, 24 * GIB, 8)
    monkeypatch.setattr("sakura.switcher.detect", lambda: computer)
    monkeypatch.delenv("HF_ENDPOINT", raising=False)
    script_switches(monkeypatch, installed=False)
    page = view(serve(), "model", height=700)
    page.get_by_label("我在中国大陆").check()
    expect(page.get_by_text("从 hf-mirror.com 下载")).to_be_visible()
    save(page.locator(".welcome"), "guide-first-run")


def test_book(site, view):
    page = view(site, "library", height=740)
    page.get_by_label("先确认人名").check()
    attach(page, {BOOK: text_of(STORY)})
    expect(page.get_by_label("ルカ 的译名")).to_have_value("露卡")
    save(page.get_by_role("dialog"), "guide-names")
    button(page, "加入并开始翻译").click()
    expect(page.locator(".summary progress")).to_be_hidden()
    expect(page.locator(".job header .chip")).to_have_text("已完成")
    page.locator(".job summary.button").click()
    save(page, "guide-book")


def test_proofread(site, view):
    job = site.translated(STORY, BOOK)
    site.api("PUT", f"jobs/{job}/segments/2/edit", json={"text": "「好慢啊。人家都等了三十分钟了」"})
    site.api("PUT", f"jobs/{job}/segments/4/edit", json={"text": "「抱歉，公交半路停了」"})
    site.api("PUT", f"jobs/{job}/segments/5/edit", json={"text": "「我知道。ソラくん的借口总是这一个」"})
    for index in range(3):
        site.api("PUT", f"jobs/{job}/segments/{index}/review", json={"reviewed": True})
    edition = text_of(STORY).replace("バス", "電車").encode()
    site.api("PUT", f"jobs/{job}/source", files={"file": (BOOK, edition)})
    for locale, name in (("en-US", "page"), ("zh-CN", "page.zh-CN")):
        page = view(site, f"proofread/{job}", height=700, locale=locale)
        page.locator(".author-question .quiet").click()
        expect(page.locator(".book-bar .chip.done")).to_be_visible()
        page.locator(".segment textarea").nth(3).click()
        save(page, name)


def test_game(site, view, tmp_path):
    page = view(site, "library")
    button(page, "添加游戏").click()
    page.locator("input[webkitdirectory]").set_input_files(write_folder(tmp_path / "勇者の旅", rpg_maker()))
    expect(page.get_by_role("dialog")).to_contain_text("勇者の旅")
    button(page.get_by_role("dialog"), "翻译").click()
    expect(button(page, "下载补丁")).to_be_visible()
    expect(page.locator(".summary progress")).to_be_hidden()
    page.mouse.move(0, 0)
    save(page.locator(".summary"), "guide-game")


def test_tools(site, view):
    addresses = view(site, "model").locator("section", has_text="连接其他工具")
    expect(addresses).to_be_visible()
    usual_port = "codes => codes.forEach(code => code.textContent = code.textContent.replace(location.port, 5000))"
    addresses.locator("code").evaluate_all(usual_port)
    save(addresses, "guide-tools")
