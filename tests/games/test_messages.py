"""What goes wrong with a game reaches its user in Chinese, and on the page with no flag to type."""

import re

import pytest

from sakura.errors import FileError
from sakura.games.fonts import parse_font
from sakura.games.upload import unzipped
from sakura.i18n import Audience, localize
from tests.formats.builders import opened, pack
from tests.games.samples import Game, rpg_maker

ENGLISH = re.compile(r"\b[a-z]+ [a-z]+ [a-z]+\b")


def check(message):
    for page in (False, True):
        chinese = localize(message, Audience("zh", page))
        assert "请" in chinese and not ENGLISH.search(re.sub("“.*?”", "", chinese)), chinese
    assert "--" not in chinese and "npx" not in chinese


@pytest.mark.parametrize(
    "names",
    [
        "a.txt",
        "a/data.xp3 b/Data.wolf",
        *("data.xp3", "package.nw", "resources/app.asar", "nw.dll", "Game.rgss3a", "UnityPlayer.dll", "Game.exe"),
        *("game/a.rpa", "data/System.json", "startup.tjs"),
    ],
)
def test_a_refused_game(names):
    with pytest.raises(FileError) as refused:
        engine, files = unzipped(pack(dict.fromkeys(names.split(), "x")), "勇者.zip", None)
        engine.survey(files)
    check(refused.value.message)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"gameTitle": "朝", "terms": {}}'),
        ("a.json", '[{"text": "朝"}]'),
        ("a.trans", "{}"),
        ("a.po", "朝だ。"),
        ("a.rpy", 'label start:\n    "朝"'),
    ],
)
def test_a_refused_table(name, text):
    with pytest.raises(FileError) as refused:
        opened(name, text)
    check(refused.value.message)


def test_notices():
    for notice in [*opened("a.json", '{"朝だ": "Morning"}').notices, *Game(rpg_maker()).result(str).patch.notices]:
        check(notice.message)


def test_a_file_that_is_no_font():
    with pytest.raises(FileError) as refused:
        parse_font(b"no font", "a.ttf")
    assert localize(refused.value.message, Audience("zh", page=True)).startswith("无法读取字体 a.ttf。")
