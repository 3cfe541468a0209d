"""`sakura translate GAME`."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest

from sakura.cli.translate import games as translate_games
from sakura.formats.games.rpgmaker.data import RpgMakerData
from sakura.formats.games.tables.guesses import Guesses
from sakura.games.fonts import NOTO
from sakura.jobs.parts.parsed import ParsedDocuments
from sakura.jobs.parts.segments import Place
from sakura.jobs.workspace import Workspace
from sakura.settings import Settings
from tests.games.samples import KIRIKIRI, RENPY, STORY, TYRANO, font, message, read_folder, rpg_maker, write_folder
from tests.games.test_extractors import workbook
from tests.jobs.helpers import chinese, lines_sent, read

MAP, PICTURE = "data/Map001.json", "img/faces/ミナの顔.png"


@pytest.fixture
def game(sakura):
    return write_folder(Path("勇者"), rpg_maker())


def workspace():
    return closing(Workspace(Settings(data_dir=os.environ["SAKURA_DATA_DIR"]).data_folder))


def edit(project, source, text):
    with workspace() as work:
        line = next(
            line for line in work.segments.page(project=work.projects.named(project).id).data if line.source == source
        )
        work.segments.edit(Place(line.job, line.index), text)


def projects():
    with workspace() as work:
        return {project.name: project.jobs for project in work.projects.listing() if project.jobs}


def test_a_game_becomes_a_project_and_a_whole_copy(sakura, game):
    original = read_folder(game)
    (game / "save").mkdir()
    said = sakura("translate", game, "-o", "copy")
    copy = read_folder(Path("copy"))
    assert read_folder(game) == original and copy.keys() == original.keys() and Path("copy/save").is_dir()
    assert chinese("来るぞ！") in copy["data/Troops.json"].decode() and copy[PICTURE] == b"picture"
    assert projects() == {"勇者": 8}
    assert "No Chinese font was set" in said.err
    assert "data/Map001.json, event 1, page 1, command 12\tひらけごま\n" in read("copy.report.txt")
    assert not any("ドア" in line or "\\n<" in line for line in lines_sent(sakura.backend))


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        (TYRANO, {*TYRANO, "data/others/sakura-chinese.ttf"}),
        (KIRIKIRI, {"scenario/first.ks", "system/Config.tjs", "sakura-chinese.ttf"}),
        (RENPY, {"game/zz_sakura_chinese.rpy", "game/sakura-chinese.ttf"}),
    ],
    ids=["tyrano", "kirikiri", "renpy"],
)
def test_a_patch_has_only_the_changed_files(sakura, files, changed):
    write_folder(Path(), {"a.ttf": font()} | {f"game/{name}": data for name, data in files.items()})
    Path("game/LICENCE.txt").write_text("転載を禁じます。", encoding="utf-8")
    said = sakura("translate", "game", "--patch", "--font", "a.ttf")
    assert read_folder(Path("game_translated")).keys() == changed
    assert "Test Hei lacks" in said.err


def test_a_second_run_needs_no_model_and_writes_only_what_an_edit_changes(sakura, game):
    sakura("translate", game, "-o", "copy")
    before = {name: Path("copy", name).stat().st_ino for name in read_folder(Path("copy"))}
    edit("勇者", "ハロルド", "哈罗德")
    sakura("translate", game, "-o", "copy")
    assert sakura.loads == 0
    rewritten = {name for name, inode in before.items() if Path("copy", name).stat().st_ino != inode}
    assert rewritten == {"data/Actors.json", MAP}
    assert '[4, 1, 1, "哈罗德"]' in read(f"copy/{MAP}")


def test_a_new_version_keeps_edits_and_translates_only_its_new_lines(sakura, game):
    write_folder(game, {"img/old.png": "old", "data/Map002.json": json.dumps({"displayName": "森の奥"})})
    sakura("translate", game, "-o", "copy")
    edit("勇者", "やめる", "算了")
    edit("勇者", "森の奥", "森林深处")
    picture = Path("copy", PICTURE).stat().st_ino
    newer = write_folder(Path("v2"), rpg_maker([*message("新しい朝だ。"), *STORY]))
    sakura("translate", newer, "-o", "copy", "--project", "勇者")
    assert lines_sent(sakura.backend) == ["新しい朝だ。"]
    assert "算了" in read(f"copy/{MAP}") and Path("copy", PICTURE).stat().st_ino == picture
    assert read_folder(Path("copy")).keys() == read_folder(newer).keys()
    with workspace() as work:
        assert "森林深处" in [line.edit for line in work.segments.page(project=work.projects.named("勇者").id).data]


def test_what_the_player_has_changed_in_the_copy_is_never_lost(sakura, game):
    write_folder(game, {"save/1.rpgsave": "start"})
    sakura("translate", game, "-o", "copy")
    write_folder(Path("copy"), {"save/1.rpgsave": "far on", MAP: "mine"})
    write_folder(game, {"save/1.rpgsave": "a little on"})
    edit("勇者", "やめる", "算了")
    sakura("translate", game, "-o", "copy")
    assert (read("copy/save/1.rpgsave"), read(f"copy/{MAP}.1.bak")) == ("far on", "mine")


def test_two_games_in_folders_of_one_name_get_two_projects(sakura):
    sakura("translate", write_folder(Path("a/www"), rpg_maker()))
    sakura("translate", write_folder(Path("b/www"), TYRANO))
    assert projects().keys() == {"www", "www (2)"}


def test_rules_and_flags_choose_what_is_translated(sakura, game):
    Path("rules.txt").write_text("keep やめる\ntranslate 鐘\n", encoding="utf-8")
    sakura.reply = lambda prompt, sampling: [
        chinese(prompt.rpartition("中文：")[2].partition("<|")[0]).replace("鐘", "头发")
    ]
    sakura("translate", game, "-o", "copy", "--rules", "rules.txt", "--keep_speakers", "--traditional")
    assert all(text in read(f"copy/{MAP}") for text in ("やめる", 'name: \\"頭髮\\"', "【ミナ】"))


def test_a_font_of_the_machine_is_used_and_a_given_one_is_remembered(sakura, game, installed_fonts):
    write_folder(installed_fonts, {"SimHei.ttf": font(family="SimHei"), "wqy-zenhei.ttc": "damaged"})
    assert "licence may forbid" in sakura("translate", game, "-o", "copy").err
    Path("a.ttf").write_bytes(font())
    sakura("translate", game, "-o", "copy", "--font", "a.ttf")
    sakura("translate", game, "-o", "copy")
    assert Path("copy/fonts/sakura-chinese.ttf").read_bytes() == font()


@pytest.mark.parametrize("answer", [True, False])
def test_a_font_is_fetched_only_after_a_yes(sakura, game, monkeypatch, answer):
    monkeypatch.setattr(translate_games, "has_terminal", lambda: True)
    monkeypatch.setattr(translate_games, "confirm", lambda question: answer)
    monkeypatch.setattr(
        type(NOTO), "fetch", lambda self, settings, path, *_: write_folder(path.parent, {path.name: font()})
    )
    sakura("translate", game, "-o", "copy")
    assert Path("copy/fonts/sakura-chinese.ttf").exists() == answer


def test_a_file_that_cannot_be_read_is_named_and_the_rest_is_translated(sakura, game):
    write_folder(game, {"data/Map002.json": '{"events": ['})
    assert "Map002.json is not valid JSON" in sakura("translate", game, "-o", "copy", status=1).err
    assert chinese("来るぞ！") in read("copy/data/Troops.json")


def test_a_folder_may_hold_games_beside_other_files(sakura):
    files = {"a.txt": "朝だ。", "names.xlsx": workbook(["名前", "年"])}
    write_folder(
        Path("shelf"), files | {f"町/{name}": data for name, data in (TYRANO | {"読む.txt": "夜だ。"}).items()}
    )
    sakura("translate", "shelf", "-o", "out")
    assert (read("out/a.txt"), read("out/町/読む.txt")) == (chinese("朝だ。"), "夜だ。")
    assert chinese("もう一度") in read("out/町/data/scenario/first.ks")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("data.xp3", ["KiriKiri", "GARbro"]),
        ("Game.rgss3a", ["VX Ace", "MTool"]),
        ("Data.wolf", ["WOLF", "MTool"]),
        ("a_Data/globalgamemanagers", ["Unity", "XUnity"]),
        ("resources/app.asar", ["Electron", "Unpack"]),
        ("package.nw", ["NW.js", "zip"]),
        ("www/js/rpg_core.js", ["RPG Maker MV", "MTool"]),
        ("inner/GAME.EXE", ["unknown engine", "extractor"]),
        ("game/archive.rpa", ["Ren'Py", "--run_game"]),
    ],
)
def test_a_packed_game_is_never_passed_over(sakura, name, words):
    write_folder(Path("game"), {name: "", "readme.txt": "読んでね。", "Game.sh": "exit 9", "Town.exe": ""})
    said = sakura("translate", "game", status=1)
    assert all(word in said.err for word in words)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["勇者", "-o", "勇者/copy"], "lie one in the other"),
        (["勇者", "-o", "."], "lie one in the other"),
        (["勇者", "-o", "a.txt"], "not a folder"),
        (["勇者", "--bilingual"], "two languages"),
        (["勇者", "--font", "a.txt"], "not a font"),
        (["勇者", "--font", "latin.ttf"], "lacks common Chinese"),
        (["a.txt", "--patch"], "no source is one"),
    ],
)
def test_a_mistake_is_found_before_anything_is_translated(sakura, game, words, cause):
    write_folder(Path(), {"a.txt": "朝だ。", "latin.ttf": font("abc")})
    assert cause in sakura("translate", *words, status=2 if words[-1].startswith("--") else 1).err
    assert sakura.loads == 0


def test_an_edit_of_an_entry_that_is_now_cut_otherwise_survives(sakura):
    entries = ["\\n<ミナ>おはよう。", "雨の音.ogg"]
    write_folder(Path(), {"a.json": json.dumps(dict.fromkeys(entries, "")), "whole.txt": "translate /.*/"})
    sakura("translate", "a.json", "--rules", "whole.txt", "--project", "p")  # As the first release cut it.
    edit("p", entries[0], "\\n<米娜>早。")
    edit("p", entries[1], "雨.ogg")
    with workspace() as work, work.store.writing() as db:
        db.execute("UPDATE jobs SET arrived = 0")  # As migrating from that release's store leaves it.
    for _ in range(2):
        sakura("translate", "a.json", "--project", "p")
        assert list(json.loads(read("a_translated.json")).values()) == ["\\n<米娜>早。", "雨.ogg"]


def test_a_corrected_entry_that_is_now_taken_for_a_command_stays_until_a_rule_keeps_it(sakura, monkeypatch):
    entry = "クエスト追加 薬草集め"
    write_folder(Path(), {"a.json": json.dumps({entry: "", "朝だ。": ""}), "keep.txt": f"keep {entry}"})
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Guesses, "reason_to_keep", lambda self, text: None)
        sakura("translate", "a.json", "--project", "p")
        edit("p", entry, "新任务：采药")
    for _ in range(2):
        sakura("translate", "a.json", "--project", "p")
        assert json.loads(read("a_translated.json"))[entry] == "新任务：采药"
    sakura("translate", "a.json", "--project", "p", "--rules", "keep.txt")
    assert json.loads(read("a_translated.json"))[entry] == ""


def test_an_edit_of_a_blanked_entry_from_the_first_release_survives(sakura):
    name = "_AutoGeneratedTranslations"
    write_folder(Path(), {f"{name}.txt": "広告= \n体験版= \n", "whole.txt": "translate /.*/"})
    sakura("translate", f"{name}.txt", "--rules", "whole.txt", "--project", "p")  # As the first release read it.
    edit("p", "広告", "广告位")
    with workspace() as work, work.store.writing() as db:
        db.execute("UPDATE jobs SET arrived = 0")
    sakura("translate", f"{name}.txt", "--project", "p")
    assert read(f"{name}_translated.txt") == "広告=广告位\n体験版= \n"


def test_an_entry_that_is_blanked_after_its_edit_is_hidden_and_the_edit_waits(sakura):
    name = "_AutoGeneratedTranslations"
    for value, written, strays in (("", None, 0), (" ", " ", 1), ("", "广告位", 0)):
        write_folder(Path(), {f"{name}.txt": f"広告={value}\n朝だ。=\n"})
        sakura("translate", f"{name}.txt", "--project", "p")
        if written is None:
            edit("p", "広告", "广告位")
            continue
        assert read(f"{name}_translated.txt").startswith(f"広告={written}\n")
        with workspace() as work:
            assert [job.stray for job in work.jobs.listing()] == [strays]


def test_each_file_is_parsed_once(sakura, game, monkeypatch):
    parsed, parse = [], RpgMakerData._read
    monkeypatch.setattr(RpgMakerData, "_read", lambda self: (parsed.append(self.name), parse(self)))
    sakura("translate", game, "-o", "copy")
    assert MAP in parsed and len(parsed) == len(set(parsed))


def test_a_parsed_file_is_not_used_after_a_change_of_rules_or_without_room(sakura, game):
    sakura("translate", game, "-o", "copy")
    with workspace() as work:
        project = work.projects.named("勇者").id
        job = work.jobs.find(project, MAP)
        document, parsed, cramped = work.jobs.document(job), ParsedDocuments(work.store), ParsedDocuments(work.store, 9)
        for documents in (parsed, cramped):
            documents.keep(job, document, 100)
        assert (parsed.take(job), cramped.take(job)) == (document, None)
        parsed.keep(job, document, 100)
        work.projects.change(project, rules="keep speakers")
        assert parsed.take(job) is None
