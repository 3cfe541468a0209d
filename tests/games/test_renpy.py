import ast
import re

import pytest

from sakura.games.renpy.engine import ADDED_FILE, Archived
from tests.formats.builders import rendered
from tests.games.samples import RENPY, Game

TL = """\
# game/script.rpy:15
translate schinese start_1:

    # voice "a.ogg"
    # m "おはよう、{b}ルカ{/b}。"
    voice "a.ogg"
    m ""

translate schinese start_2:

    # "店員" "いらっしゃい、\\"お客\\"さん。" with fade
    "店員" "いらっしゃい、\\"お客\\"さん。" with fade

translate schinese strings:

    old "どうする？"
    new "怎么办？"

    old "やめておく"
    new ""
"""


def table(files):
    pairs = re.findall(r"^    old (.*)\n    new (.*)$", files[ADDED_FILE].decode(), re.MULTILINE)
    assert len({old for old, _ in pairs}) == len(pairs), "a repeated entry stops the game"
    return {ast.literal_eval(old): ast.literal_eval(new) for old, new in pairs}


def test_what_is_translated():
    game = Game(RENPY)
    assert [(segment.text, segment.speaker) for segment in game.segments] == [
        *((text, "") for text in ("猫の町", "ミナ", "ルカ", "眠い", "ただいま朝です", "朝が来た。　鳥が鳴く。")),
        ("おはよう、{b}ルカ{/b}。", "ミナ"),
        ("今日は[mood]なの。", ""),
        ("小銭が[coins]枚、確率は50%%だ。", "ルカ"),
        ("店員", ""),
        ('いらっしゃい、"お客"さん。', "店員"),
        *((text, "ミナ") for text in ("一つ目の話だ。", "二つ目の話だ。")),
        *((text, "") for text in ("どうする？", "やめておく", "買ってみる")),
        ("残りは[coins]枚だ。", "ルカ"),
        *((text, "") for text in ("またね。", "朝が来た。　鳥が鳴く。")),
    ]
    assert game.kept >= {("code", "はい"), ("code", "いいえ"), ("comment", "注釈"), ("identifier", "jump 終わり")}


def test_one_file_is_added_and_none_is_changed():
    translations = {"朝が来た。　鳥が鳴く。": "100%[早]{b}", "今日は[mood]なの。": "今天很[mood]。"}
    files = Game(RENPY).result(translations.get).patch.files
    assert list(files) == [ADDED_FILE]
    assert table(files) == {
        "朝が来た。　鳥が鳴く。": "100％[[早]{{b}",
        "朝が来た。 鳥が鳴く。": "100％[[早]{{b}",
        "今日は[mood]なの。": "今天很[mood!t]。",
    }


def test_a_translators_folder_is_filled_and_the_table_holds_only_the_rest():
    english = TL.replace("schinese", "english").replace('""', '"Hi"')
    game = Game(RENPY | {"game/tl/schinese/script.rpy": TL, "game/tl/english/script.rpy": english})
    files = game.patched(lambda text: "甲" if text != "店員" else "店员")
    expected = TL.replace('m ""', 'm "甲{b}{/b}"').replace('new ""', 'new "甲"')
    assert files["game/tl/schinese/script.rpy"].decode() == expected.replace(
        '\n    "店員" "いらっしゃい、\\"お客\\"さん。"', '\n    "店员" "甲"'
    )
    assert files["game/tl/english/script.rpy"].decode() == english
    assert b'config.language = "schinese"' in files[ADDED_FILE]
    assert {"ミナ", "どうする？", "やめておく", "おはよう、{b}ルカ{/b}。"} & set(table(files)) == {"ミナ"}


def test_a_file_of_a_translators_folder_can_be_translated_alone():
    assert rendered("script.rpy", TL, [None, None, None, "算\n了"]) == TL.replace('new ""', 'new "算\\n了"')


@pytest.mark.parametrize(
    "files", [{"game/archive.rpa": ""}, {"game/tl/english/a.rpy": ""}, RENPY | {"game/more.rpyc": ""}]
)
def test_archived_scripts_are_not_opened(files):
    with pytest.raises(Archived, match="--run_game"):
        Game(files)
    assert Game(RENPY | {"game/images.rpa": "", "game/script.rpyc": ""}).texts


@pytest.mark.parametrize(
    ("other_use", "compared"),
    [
        ('label a:\n    if colour == "赤":\n        pass', True),
        ('label a:\n    $ other = _("赤")', True),
        ('default prices = {"赤": 3}', True),
        ('define RED = __("赤")', True),
        ('label a:\n    if colour == __("赤"):\n        pass', False),
        ('label a:\n    menu:\n        "赤":\n            "赤"', False),
        ('screen a():\n    textbutton _("赤") action Return()', False),
    ],
)
def test_a_string_that_is_translated_at_once_is_spared_that_if_code_has_it_plain(other_use, compared):
    game = Game({"game/a.rpy": other_use, "game/script.rpy": 'label start:\n    $ colour = __("赤")\n'})
    patch = game.result({"赤": "红"}.get).patch
    assert table(patch.files) == {"赤": "红"}
    assert ('if text in ("赤",)' in patch.files[ADDED_FILE].decode()) == compared
    assert [notice.code for notice in game.survey.notices] == ["compared_texts"] * compared
