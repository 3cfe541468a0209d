import json

import pytest

from sakura.errors import FileError
from sakura.games.fonts import parse_font
from sakura.translate import Rules
from tests.games.samples import Game, chinese, command, font, message, rpg_maker


def listed(files):
    return json.loads(files["data/Map001.json"])["events"][1]["pages"][0]["list"]


def rows(commands, translation, table=(), **options):
    game = Game(rpg_maker(commands, **options))
    files = game.patched({game.texts[-1]: translation, **dict(table)})
    return "\n".join(entry["parameters"][0] for entry in listed(files) if entry["code"] == 401).split("\n")


def test_what_the_player_reads_is_translated_and_the_rest_is_accounted_for():
    game = Game(rpg_maker())
    assert game.texts == [
        *("ハロルド", "村の若者。", "薬草", "傷を治す。", "苦い草だ。", "毒", "%0は毒にかかった！"),
        *("勇者の旅", "円", "戦う", "%1の勝利！", "来るぞ！", "始まりの村", "宝の箱"),
        *(
            "ミナ",
            "この村は最近魔物が多くて、みんな困り果てているんだ。",
            "ルカ",
            "\\N[1]は\\C[2]鍵\\C[0]を\\V[3]個得た！",
        ),
        *("鍵を使う", "やめる", "ハロルド", "薬草", "アレックス", "むかしむかし、あるところに。"),
        *("右へ行こう。", "朝だ。", "こんにちは", "行く"),
    ]
    assert [segment.speaker for segment in game.segments if segment.speaker] == ["ミナ", "ルカ"]
    assert game.kept >= {
        *(("file_name", name) for name in ("ハロルド", "ミナの顔", "村の曲", "扉", "城", "立ち絵", "ドア開く")),
        *(("not_shown", name) for name in ("宝箱", "村", "敵の群れ", "扉が開いた")),
        *(("plugin", text) for text in ("SHAKE 強い", "決定", "草", "炎")),
        *(("identifier", "終わり"), ("compared", "ひらけごま"), ("code", "鐘")),
    }


def test_plugins_text_is_written_in_each_ones_own_syntax():
    files = Game(rpg_maker()).patched(lambda text: 'a "b",<c>')
    by_code = {entry["code"]: entry["parameters"] for entry in reversed(listed(files))}
    assert by_code[356] == ['D_TEXT a　"b"，＜c＞ 24']
    assert by_code[355] == ['$gameMessage.add("a \\"b\\",<c>");']
    assert by_code[108] == ['<hint:a "b",＜c＞>']
    assert json.loads(json.loads(by_code[357][3]["choices"])[0]) == {"label": 'a "b",<c>', "se": "決定"}
    assert by_code[102][0][0] == by_code[402][1] == 'a "b",<c>if(s[12])'


def test_a_project_extends_the_list_of_plugins():
    plugin = {"name": "Menu", "status": True, "parameters": {"Title": "図鑑", "Picture": "背景"}}
    files = rpg_maker([command(356, "SAY やあ"), command(355, 'popup("開いた")')], plugins=[plugin])
    assert not {"図鑑", "やあ", "開いた"} & set(Game(files).texts)
    game = Game(files, Rules.parse("plugin SAY\nplugin Menu.Title\nplugin popup").reading)
    assert {"図鑑", "やあ", "開いた", "背景"} & set(game.texts) == {"図鑑", "やあ", "開いた"}
    assert game.patched({"図鑑": "图鉴"})["js/plugins.js"].decode() == files["js/plugins.js"].replace("図鑑", "图鉴")


@pytest.mark.parametrize(
    ("face", "options", "width"),
    [
        ("", {}, 27),
        ("顔", {}, 21),
        ("", {"mz": True}, 30),
        ("顔", {"mz": True}, 23),
        ("", {"plugins": [{"name": "Community_Basic", "status": True, "parameters": {"screenWidth": "1280"}}]}, 44),
        ("", {"plugins": [{"name": "Community_Basic", "status": False, "parameters": {"screenWidth": "1280"}}]}, 27),
    ],
)
def test_rows_have_the_windows_width(face, options, width):
    assert len(rows(message("朝だ。", face=face), "字" * 100, **options)[0]) == width


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("字" * 27 + "，好", ["字" * 26, "字，好"]),
        ("字" * 26 + "好\\C[0]。」", ["字" * 26, "好\\C[0]。」"]),
        ("字" * 26 + "「好」", ["字" * 26, "「好」"]),
        ("字" * 26 + "……", ["字" * 25, "字……"]),
        ("字" * 25 + "Level", ["字" * 25, "Level"]),
        ("\\C[2]" + "字" * 27 + "\\C[0]\\.", ["\\C[2]" + "字" * 27 + "\\C[0]\\."]),
        ("字" * 26 + "\\I[5]字", ["字" * 26 + "\\I[5]", "字"]),
        ("字" * 27 + "\\I[5]", ["字" * 27, "\\I[5]"]),
        ("字" * 24 + "\\N[\\V[1]]", ["字" * 24, "\\N[\\V[1]]"]),
        ("\\{" + "字" * 20, ["\\{" + "字" * 19, "字"]),
        ("！" * 30, ["！" * 27, "！" * 3]),
    ],
)
def test_wrapping_follows_chinese_rules_and_allows_for_codes(translation, expected):
    assert rows(message("朝だ。"), translation) == expected


def test_a_name_gets_room_for_its_translation_or_for_what_the_player_can_type():
    line = "\\N[1]" + "字" * 23
    assert len(rows(message("朝だ。"), line)) == 1
    assert len(rows(message("朝だ。"), line, {"ハロルド": "哈罗德勇者"})) == 2
    assert len(rows([command(303, 1, 8), *message("朝だ。")], line)) == 2


def test_more_rows_make_another_page_under_the_same_speaker_with_no_further_command():
    commands = message("【ミナ】", "「朝だよ、", "　起きて」")
    assert rows(commands, "「" + "字" * 100 + "」", {"ミナ": "米娜"}) == [
        *("【米娜】", "「" + "字" * 26, "　" + "字" * 26, "　" + "字" * 26),
        *("【米娜】", "　" + "字" * 22 + "」"),
    ]
    assert len(listed(Game(rpg_maker(commands)).patched(lambda text: "字" * 100))) == len(commands) + 1


@pytest.mark.parametrize(
    ("commands", "speaker"),
    [
        (message("おはよう。", speaker="ミナ"), "ミナ"),
        (message("\\C[3]ミナ\\C[0]", "おはよう。"), "ミナ"),
        (message("ミナ", "「おはよう」"), "ミナ"),
        (message("村の長老：", "おはよう。"), "村の長老"),
        (message("ハロルド", "おはよう。"), "ハロルド"),
        (
            [entry for row in ("朝だ。", "昼だ。", "夜だ。") for entry in message("花売りのおばあさん", row)],
            "花売りのおばあさん",
        ),
        (message("\\N[1]", "おはよう。"), "ハロルド"),
        (message("おはよう。\\nw[ミナ]"), "ミナ"),
        (message("看板には", "「危険」とある。"), ""),
        (message("\\C[2]鍵\\C[0]を見つけた。", "使おう。"), ""),
    ],
)
def test_speakers(commands, speaker):
    assert Game(rpg_maker(commands)).segments[-1].speaker == speaker


def test_compared_names_stay_in_step_though_the_model_varies():
    answers = iter(f"名{number}" for number in range(100))
    files = Game(rpg_maker()).patched(lambda text: next(answers))
    actor, item = (json.loads(files[f"data/{name}.json"])[1] for name in ("Actors", "Items"))
    assert (actor["name"], actor["faceName"]) == ("名0", "ハロルド")
    assert [entry["parameters"][-1] for entry in listed(files) if entry["code"] == 111] == [
        "名0",
        "ひらけごま",
        f'$dataItems[1].name === "{item["name"]}"',
    ]


def test_a_compared_name_does_not_become_another():
    result = Game(rpg_maker()).result({"ハロルド": "勇者", "アレックス": "勇者"}.get)
    assert json.loads(result.patch.files["data/Actors.json"])[1]["name"] == "ハロルド"
    assert "ハロルド" in result.patch.notices[0].message


def test_a_name_that_a_script_may_compare_is_kept():
    game = Game(rpg_maker([command(111, 12, '$gameVariables.value(1) == "薬草"')]))
    assert "薬草" not in game.texts and ("compared", "薬草") in game.kept


def test_keeping_speakers_keeps_the_names_that_are_compared_too():
    game = Game(rpg_maker(), [("keep", "speakers")])
    assert not {"ハロルド", "ミナ", "ルカ"} & set(game.texts)
    assert [segment.speaker for segment in game.segments if segment.speaker] == ["ミナ", "ルカ"]


def test_mv_puts_the_name_before_a_battle_message_itself():
    files = Game(rpg_maker()).patched({"%0は毒にかかった！": "%0中毒了！"})
    assert json.loads(files["data/States.json"])[1]["message1"] == "中毒了！"


def test_a_description_is_wrapped_and_one_that_cannot_fit_is_reported():
    result = Game(rpg_maker()).result({"傷を治す。": "字" * 30, "村の若者。": "字" * 60}.get)
    assert json.loads(result.patch.files["data/Items.json"])[1]["description"] == "字" * 27 + "\n字字字"
    assert result.patch.notices[0].values == {"count": 1, "places": "data/Actors.json, entry 1, profile"}


def test_fonts():
    face = parse_font(font(), "a.ttf")
    mv = Game(rpg_maker(base="www/")).patched(chinese, face)
    assert mv["www/fonts/sakura-chinese.ttf"] == face.data
    assert mv["www/fonts/gamefont.css"].endswith(b'GameFont;\n    src: url("sakura-chinese.ttf");\n}\n')
    assert b"mplus" not in mv["www/fonts/gamefont.css"]
    system = json.loads(Game(rpg_maker(mz=True)).patched(chinese, face)["data/System.json"])
    assert (system["advanced"]["mainFontFilename"], system["gameTitle"]) == ("sakura-chinese.ttf", chinese("勇者の旅"))


def test_a_byte_order_mark_escapes_and_layout_make_no_difference():
    files = rpg_maker()
    other = {name: "\ufeff" + json.dumps(json.loads(text), indent=2) for name, text in files.items() if ".json" in name}
    assert Game(files | other).texts == Game(files).texts


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("System", "U2FsdGVkX1", "RPG Maker.*encrypted.*MTool"), ("Map001", '{"events": [\n{]', "Map001.json.*line 2")],
)
def test_a_file_that_cannot_be_read_is_named(name, content, cause):
    with pytest.raises(FileError, match=cause):
        Game(rpg_maker() | {f"data/{name}.json": content})


@pytest.mark.parametrize(
    ("commands", "kept"),
    [
        ([command(111, 12, '$gameMap.displayName() === "始まりの村"')], "始まりの村"),
        ([command(324, 1, "村の勇者"), command(111, 12, '$gameActors.actor(1).nickname() == "村の勇者"')], "村の勇者"),
        ([command(111, 12, '$gameMap.event(1).event().name === "薬草"')], "薬草"),
        ([command(111, 12, '$gameScreen.picture(1).name() == "ハロルド"')], "ハロルド"),
        ([command(111, 12, '["ハロルド", "ルカ"].includes($gameParty.leader().name())')], "ハロルド"),
        ([command(111, 12, '$gameParty.items().some(item => item.name.includes("草"))')], "薬草"),
        ([command(205, 0, {"list": [command(45, 'if ($dataItems[1].name == "薬草") this.jump(0, 0)')]})], "薬草"),
        ([command(303, 1, 8), command(111, 12, '$gameActors.actor(1).name() === "薬草"')], "薬草"),
        ([command(356, "GainItem 薬草 2")], "薬草"),
        ([command(357, "Craft", "add", "追加", {"materials": '["薬草"]'})], "薬草"),
    ],
)
def test_a_name_stays_if_the_game_finds_it_in_a_way_that_cannot_follow_a_translation(commands, kept):
    game = Game(rpg_maker(commands))
    assert kept not in game.texts and ("compared", kept) in game.kept
    assert listed(game.patched(chinese))[:-1] == commands


@pytest.mark.parametrize(
    ("skill", "translated"),
    [
        ({"damage": {"formula": 'b.states()[0].name === "毒" ? 99 : 1'}}, False),
        ({"note": "<必要ステート:毒>"}, False),
        ({"note": "<Requires>\n毒: 2\n</Requires>"}, False),
        ({"note": "<SGカテゴリ:毒>\n<毒:3>"}, True),
        ({"name": "毒", "note": "<絵:毒>"}, True),
    ],
)
def test_a_name_that_a_formula_or_a_note_looks_up_stays(skill, translated):
    files = Game(rpg_maker() | {"data/Skills.json": json.dumps([None, skill])}).patched({"毒": "中毒"})
    assert json.loads(files["data/States.json"])[1]["name"] == ("中毒" if translated else "毒")


def test_an_answer_that_the_player_types_stays_though_an_item_has_that_name():
    commands = [command(303, 1, 8), command(111, 4, 1, 1, "薬草"), command(111, 4, 1, 1, "ハロルド")]
    files = Game(rpg_maker(commands)).patched({"薬草": "药草", "ハロルド": "哈罗德"})
    assert [entry["parameters"][3] for entry in listed(files)[1:3]] == ["薬草", "哈罗德"]
    assert json.loads(files["data/Items.json"])[1]["name"] == "药草"


def test_a_condition_inside_a_choice_still_holds():
    files = Game(rpg_maker([command(102, ["鍵をif(s[1])使う"], 1)])).patched({"鍵を使う": "用钥匙"})
    assert listed(files)[0]["parameters"][0] == ["用钥匙if(s[1])"]


@pytest.mark.parametrize(
    ("script", "parameters", "status", "stays"),
    [
        ("if (item.name === '薬草') heal();", {}, True, True),
        ("var HERB = '薬草';\nitems.find(item => HERB == item.name);", {}, True, True),
        ("var prices = {'薬草': 3};\nreturn prices[item.name];", {}, True, True),
        ("switch (item.name) {\n  case '薬草': heal();\n}", {}, True, True),
        ("if (item.name.includes('草')) heal();", {}, True, True),
        ("if (wanted.includes(item.name)) heal();", {"wanted": '["鍵","薬草"]'}, True, True),
        ("if (item.name === '薬草') heal();", {}, False, False),
        ("/* item.name === '薬草' */ this.drawText('薬草');", {}, True, False),
        ("$plugins.find(p => p.name === 'Herbs'); this.drawText('薬草');", {"label": "薬草"}, True, False),
    ],
)
def test_a_name_that_a_plugins_code_may_look_up_stays_and_is_reported(script, parameters, status, stays):
    plugin = {"name": "Herbs", "status": status, "parameters": parameters}
    files = rpg_maker(plugins=[plugin], base="www/") | {"www/js/plugins/herbs.js": script}
    game = Game(files)
    assert ("薬草" not in game.texts) == stays
    assert [notice.values for notice in game.survey.notices] == [{"names": "Herbs: 薬草"}] * stays
    assert "薬草" in Game(files, Rules.parse("translate 薬草").reading).texts
