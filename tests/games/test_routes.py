import json

import pytest

from tests.formats.builders import pack, unpack
from tests.games.samples import STORY, TYRANO, font, message, rpg_maker
from tests.jobs.helpers import chinese, model, serving
from tests.support.scripted import wait_until


@pytest.fixture
def api():
    with serving(model()) as api:
        yield api


def add(api, files, status=201, **fields):
    game = api.send("POST", "games", pack(files), "勇者.zip", status, **fields)
    if status == 201:
        wait_until(lambda: not api("GET", f"projects/{game['project']}")["active"])
    return game


def patch(api, game, **query):
    return unpack(api.client.get(f"/v1/games/{game['project']}/patch", query_string=query).data)


def test_only_the_text_is_asked_for(api):
    names = ["町/game/script.rpy", "町/game/images.rpa", "町/game/a.png", "町/renpy/common/00a.rpy", "読む.txt"]
    needed = api("POST", "games/files", json={"names": names})
    assert needed == {"engine": "renpy", "files": names[:1], "marks": names[1:2]}


def test_a_zip_becomes_a_project_whose_patch_fits_the_games_folder(api):
    game = add(api, {f"勇者 v1/{name}": data for name, data in rpg_maker(base="www/").items()})
    assert (game["title"], api("GET", f"projects/{game['project']}")["name"]) == ("勇者の旅", "勇者")
    assert api("GET", "games")["data"] == [game]
    files = patch(api, game)
    assert json.loads(files["www/data/System.json"])["gameTitle"] == chinese("勇者の旅")
    assert "www/data/MapInfos.json" not in files
    report = api("GET", f"games/{game['project']}/report")
    assert [notice["code"] for notice in report["notices"]] == ["no_font"]
    assert "ひらけごま" in json.dumps(report["omissions"], ensure_ascii=False)


def test_a_font_and_a_rule_reach_the_patch(api):
    game = add(api, rpg_maker(), keep_speakers="true")
    path = f"projects/{game['project']}"
    assert api.send("PUT", f"games/{game['project']}/font", font(), "a.ttf") == {"font": "Test Hei"}
    api("PATCH", path, json={"rules": api("GET", path)["rules"] + "\ntranslate SHAKE 強い"})
    wait_until(lambda: not api("GET", path)["pending"])
    files = patch(api, game)
    assert files["fonts/sakura-chinese.ttf"] == font()
    assert all(text in files["data/Map001.json"].decode() for text in (chinese("SHAKE 強い"), "【ミナ】"))


def test_a_new_version_goes_into_the_same_project(api):
    game = add(api, rpg_maker())
    assert add(api, rpg_maker([*STORY, *message("続きだ。")]), project=game["project"]) == game
    assert chinese("続きだ。") in patch(api, game)["data/Map001.json"].decode()
    api("DELETE", f"projects/{game['project']}", 204)
    api("GET", f"games/{game['project']}/report", 404)


def test_one_file_of_a_game_downloads_as_itself(api):
    game = add(api, TYRANO)
    (job,) = api("GET", "jobs", query_string={"project": game["project"], "search": "first.ks"})["data"]
    assert api.download(job["id"]) == patch(api, game)["data/scenario/first.ks"].decode()


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a.txt": "朝だ。"}, "not_game"),
        ({"a/data.xp3": ""}, "packed_xp3"),
        ({"a/data.xp3": "", "b/Data.wolf": ""}, "several_games"),
        ({"game/a.rpa": ""}, "archived_renpy"),
        ({"data/System.json": "U2FsdGVk"}, "encrypted_game"),
    ],
)
def test_a_refused_game_leaves_no_project(api, files, reason):
    assert add(api, files, 422)["error"]["reason"] == reason
    assert len(api("GET", "projects")["data"]) == 1


def test_an_archived_renpy_game_is_read_from_the_listing_that_its_engine_wrote(api):
    assert b"sakura-listing.json" in api.client.get("/v1/games/renpy-lister").data
    listing = {"game/script.rpyc": ["label start:", '"朝だ。"'], "renpy/common/00a.rpy": ['"夜だ。"']}
    files = {"game/a.rpa": "", "game/sakura-listing.json": json.dumps(listing)}
    assert api("POST", "games/files", json={"names": list(files)})["files"] == ["game/sakura-listing.json"]
    (script,) = patch(api, add(api, files)).values()
    assert chinese("朝だ。") in script.decode() and "夜" not in script.decode()
    assert "is damaged" in add(api, files | {"game/sakura-listing.json": "[1]"}, 422)["error"]["message"]
