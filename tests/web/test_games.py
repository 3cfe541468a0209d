import io
import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.formats.builders import unpack
from tests.games.conftest import installed_fonts
from tests.games.samples import TYRANO, as_bytes, font, rpg_maker, write_folder
from tests.jobs.helpers import chinese
from tests.support.scripted import wait_until

pytestmark = pytest.mark.program

__all__ = ["installed_fonts"]


def choose(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("dialog").get_by_role("button", name=button).click()
    chooser.value.set_files(files)


def zipped(name, files, encoding="utf-8"):
    class Named(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, data in as_bytes(files).items():
            archive.writestr(Named(member), data, zipfile.ZIP_DEFLATED)
    return {"name": name, "mimeType": "application/zip", "buffer": packed.getvalue()}


def finished(site):
    wait_until(lambda: not any(project["pending"] for project in site.api("GET", "projects")["data"]))


def patch(page):
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="Download patch").click()
    return unpack(download.value.path().read_bytes())


def test_a_folder_goes_in_and_a_patch_comes_back(site, visit, tmp_path):
    game = write_folder(tmp_path / "勇者", rpg_maker(base="www/") | {"www/movies/a.webm": bytes(3_000_000)})
    page = visit(site, "library")
    page.get_by_role("button", name="Add a game").click()
    choose(page, "Choose a folder", game)
    expect(page.get_by_text("勇者: 9 of its 11 files will be sent.")).to_be_visible()
    with page.expect_request("**/v1/games") as sent:
        page.get_by_role("dialog").get_by_role("button", name="Translate").click()
    assert int(sent.value.all_headers()["content-length"]) < 100_000
    expect(page.get_by_text("RPG Maker MV or MZ · 勇者の旅")).to_be_visible()

    page.get_by_role("button", name="What is not translated").first.click()
    page.get_by_text("Code, scripts and formulas").click()
    page.locator("dd", has_text="鐘").get_by_role("button").click()
    expect(page.get_by_text("A rule for it is added")).to_be_visible()
    page.keyboard.press("Escape")
    assert site.api("GET", "projects")["data"][0]["rules"] == "translate 鐘"
    finished(site)

    page.get_by_role("button", name="Download patch").click()
    expect(page.get_by_text("No Chinese font was set")).to_be_visible()
    choose(page, "Choose a font file", {"name": "a.ttf", "mimeType": "font/ttf", "buffer": font()})
    expect(page.get_by_text("Font: Test Hei")).to_be_visible()
    files = patch(page)
    assert json.loads(files["www/data/System.json"])["gameTitle"] == chinese("勇者の旅")
    assert files["www/fonts/sakura-chinese.ttf"] == font()


def test_a_zip_from_japanese_windows_is_read_and_a_packed_game_is_explained(site, visit):
    page = visit(site, "library")
    page.get_by_role("button", name="Add a game").click()
    choose(page, "Choose a zip", zipped("a.zip", {"町/data.xp3": "XP3"}))
    expect(page.get_by_text("Unpack its .xp3 archives")).to_be_visible()
    files = {f"町/{name}".replace("first", "最初"): data for name, data in TYRANO.items()}
    choose(page, "Choose a zip", zipped("猫の町.zip", files, "cp932"))
    page.get_by_role("dialog").get_by_role("button", name="Translate").click()
    expect(page.get_by_role("heading", name="猫の町")).to_be_visible()
    finished(site)
    page.get_by_role("button", name="Download patch").click()
    assert chinese("もう一度") in patch(page)["data/scenario/最初.ks"].decode()


def drop(page, folder, target):
    """As from a file manager: the browser is given the path, and reads the folder itself."""
    box = target.bounding_box()
    drag = {
        "x": box["x"] + 5,
        "y": box["y"] + 5,
        "data": {"items": [], "files": [str(folder)], "dragOperationsMask": 1},
    }
    session = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, **drag})


def test_a_folder_is_dropped_on_the_library_or_anywhere_on_the_dialog(site, visit, tmp_path):
    pictures = {f"img/{number}.png": "" for number in range(150)}  # The browser lists 100 at a time.
    page = visit(site, "library")
    drop(page, write_folder(tmp_path / "勇者", rpg_maker() | pictures), page.get_by_role("button", name="Add a game"))
    expect(page.get_by_text("勇者: 9 of its 160 files will be sent.")).to_be_visible()
    drop(page, write_folder(tmp_path / "猫の町", TYRANO), page.get_by_role("dialog").get_by_role("heading"))
    expect(page.get_by_text("猫の町: ")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Translate").click()
    expect(page.get_by_role("heading", name="猫の町")).to_be_visible()
    finished(site)
    page.get_by_role("button", name="Download patch").click()
    assert chinese("もう一度") in patch(page)["data/scenario/first.ks"].decode()


def test_a_zip64_is_read(site, visit, monkeypatch):
    with monkeypatch.context() as as_if_large:
        as_if_large.setattr(zipfile, "ZIP64_LIMIT", 1)
        archive = zipped("猫の町.zip", TYRANO)
    assert b"PK\x06\x06" in archive["buffer"]
    page = visit(site, "library")
    page.get_by_role("button", name="Add a game").click()
    choose(page, "Choose a zip", archive)
    page.get_by_role("dialog").get_by_role("button", name="Translate").click()
    expect(page.get_by_role("heading", name="猫の町")).to_be_visible()
    finished(site)
    page.get_by_role("button", name="Download patch").click()
    assert chinese("もう一度") in patch(page)["data/scenario/first.ks"].decode()


def test_an_archived_renpy_game_gets_steps_in_chinese_and_the_file_for_them(site, visit, tmp_path):
    game = write_folder(tmp_path / "町", {"game/archive.rpa": "RPA-3.0"})
    page = visit(site, "library", locale="zh-CN")
    page.get_by_role("button", name="添加游戏").click()
    dialog = page.get_by_role("dialog")
    choose(page, "选择文件夹", game)
    dialog.get_by_role("button", name="翻译").click()
    expect(dialog.get_by_role("alert")).to_contain_text("下载文本导出脚本")
    with page.expect_download() as download:
        dialog.get_by_role("button", name="下载文本导出脚本").click()
    assert download.value.suggested_filename == "zz_sakura_listing.rpy"

    write_folder(game, {"game/sakura-listing.json": json.dumps({"game/script.rpyc": ['"朝だ。"']})})
    choose(page, "选择文件夹", game)
    dialog.get_by_role("button", name="翻译").click()
    expect(page.get_by_role("heading", name="町")).to_be_visible()
