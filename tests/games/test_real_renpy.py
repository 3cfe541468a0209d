"""Debian's Ren'Py plays a translated game."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from sakura.games.renpy.listing import LISTER, lister
from sakura.utils.japanese import has_kana
from tests.games import debian_renpy, samples
from tests.games.samples import read_folder, write_folder
from tests.jobs.helpers import chinese
from tests.support.programs import missing, program

pytestmark = pytest.mark.program

FONT = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")
ENGINE = ["/usr/bin/python3", debian_renpy.__file__]

COLOURS = """
label colours:
    $ colour = __("赤")
    $ verdict = [colour, colour == "赤", __("青")]
    "色は[colour]だ。"
    return
"""
RENPY = {"game/script.rpy": samples.RENPY["game/script.rpy"] + COLOURS}

PLAYER = """
init 1000 python:
    import json

    drawn = []

    def record(text):
        drawn.append(text)
        return text

    def finish():
        state = {"drawn": drawn, "variables": [answer, coins, mood, verdict], "fonts": list(renpy.text.font.face_cache)}
        with open(config.basedir + "/played.json", "w") as file:
            json.dump(state, file)
        renpy.quit()

    config.replace_text = record

screen say(who, what):
    vbox:
        if who:
            text who id "who"
        text what id "what"
    timer 0.01 action Return(True)

screen choice(items):
    vbox:
        for item in items:
            textbutton item.caption action item.action
    timer 0.01 action items[-1].action

label main_menu:
    call start
    call colours
    $ finish()
"""

# Debian's build writes no .rpyc by itself. This command compiles the script, and packs it as a release has it.
PACKER = """
init python hide:
    def pack():
        import io, pickle, zlib

        script = renpy.game.script
        compiled = io.BytesIO()
        statements = renpy.parser.parse(config.gamedir + "/script.rpy")
        script.assign_names(statements, "script.rpy")
        script.write_rpyc_header(compiled)
        data = {"version": renpy.script_version, "key": "unlocked"}
        script.write_rpyc_data(compiled, 1, renpy.compat.pickle.dumps((data, statements)))
        script.write_rpyc_md5(compiled, b"0" * 16)
        body = compiled.getvalue()
        index = zlib.compress(pickle.dumps(python_dict({"script.rpyc": python_list([(34, len(body))])}), 2))
        with open(config.gamedir + "/archive.rpa", "wb") as file:
            file.write(b"RPA-3.0 %016x 00000000\\n" % (34 + len(body)) + body + index)
        return False

    renpy.arguments.register_command("pack", pack)
"""


@pytest.fixture(autouse=True)
def renpy():
    if not Path(debian_renpy.ENGINE).exists() or not FONT.exists():
        missing("Debian's renpy or fonts-wqy-microhei")


def run(game, command, *display):
    quiet = {"SDL_AUDIODRIVER": "dummy", "RENPY_SIMPLE_EXCEPTIONS": "1", "RENPY_PERFORMANCE_TEST": "0"}
    words = [*display, *ENGINE, game.resolve(), command, "--savedir", Path("saves").resolve()]
    ended = subprocess.run(words, env=os.environ | quiet, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stdout + ended.stderr


def check_playing(copy):
    write_folder(copy, {"game/player.rpy": PLAYER})
    run(copy, "run", program("xvfb-run"), "-a")
    played = json.loads((copy / "played.json").read_bytes())
    assert [text for text in played["drawn"] if has_kana(text)] == []
    lines = (
        "ただいま朝です",
        "ミナ",
        "今日は眠いなの。",
        "小銭が3枚、確率は50%だ。",
        "二つ目の話だ。",
        "残りは1枚だ。",
        "またね。",
    )
    assert any(chinese("赤") in text for text in played["drawn"])
    assert set(map(chinese, lines)) <= set(played["drawn"])
    assert (played["variables"], played["fonts"]) == (
        ["はい", 1, "眠い", ["赤", True, chinese("青")]],
        ["sakura-chinese.ttf"],
    )


def test_a_game_plays_in_chinese_to_its_end(sakura):
    sakura("translate", write_folder(Path("town"), RENPY), "-o", "copy", "--font", FONT)
    check_playing(Path("copy"))


@pytest.mark.full
def test_with_a_translators_folder(sakura):
    game = write_folder(Path("town"), RENPY)
    subprocess.run([*ENGINE, game.resolve(), "translate", "schinese", "--empty"], check=True, capture_output=True)
    sakura("translate", game, "-o", "copy", "--font", FONT)
    assert chinese("一つ目の話だ。") in Path("copy/game/tl/schinese/script.rpy").read_text(encoding="utf-8")
    check_playing(Path("copy"))


def archived_game():
    packing = write_folder(Path("packing"), RENPY | {"game/pack.rpy": PACKER})
    run(packing, "pack")
    launcher = f'exec {" ".join(map(repr, ENGINE))} "$@"\n'
    return write_folder(
        Path("town"), {"game/archive.rpa": (packing / "game/archive.rpa").read_bytes(), "Town.sh": launcher}
    )


@pytest.mark.full
def test_an_archived_game_lists_itself_when_its_player_starts_it(sakura):
    game = write_folder(
        archived_game(), {f"game/{LISTER}": lister(), "game/player.rpy": "label main_menu:\n    $ renpy.quit()\n"}
    )
    run(game, "run", program("xvfb-run"), "-a")
    assert not list(game.glob("game/zz_*"))
    (game / "game/player.rpy").unlink()
    sakura("translate", game, "-o", "copy", "--font", FONT)
    check_playing(Path("copy"))


def test_an_archived_game_is_listed_by_its_own_engine(sakura):
    game = archived_game()
    original = read_folder(game)
    sakura("translate", game, "-o", "copy", "--font", FONT, "--run_game")
    assert read_folder(game) == original
    check_playing(Path("copy"))
