"""Whatever the translation, a game's files stay valid and its logic stays as it was."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sakura.errors import FileError
from sakura.games.renpy.engine import ADDED_FILE
from tests.formats.test_properties import damage, splices
from tests.fuzz.texts import fuzz
from tests.games.samples import KIRIKIRI, RENPY, TYRANO, Game, rpg_maker
from tests.games.test_renpy import table

GAMES = {"mv": rpg_maker(), "mz": rpg_maker(mz=True), "tyrano": TYRANO, "kirikiri": KIRIKIRI, "renpy": RENPY}
SYNTAX = [
    *"字， \t\r\n\\/=<>[]{}()*_`#@&%|;:,$\"'\x00\u2028",
    *("[s]", "[p]", "[resetfont]", "[font color=red]", "[主人公]", "[[", "/*", "if(s[1])", "${a}", "字" * 40),
    *("{b}", "{/b}", "[coins]", "%s", "%%", "\\C[", "[iscript]", "あかね", "ひらけごま"),
]
translations = st.lists(
    st.none() | st.lists(st.sampled_from(SYNTAX) | st.characters(), max_size=8).map("".join), min_size=1, max_size=12
)


def patched(name, answers):
    turn = iter(answers * 100)
    return Game(GAMES[name]).patched(lambda text: next(turn))


def rpg_logic(files):
    """Everything but the strings that are shown, and of those what a plugin or the engine parses."""

    def string(text):
        return re.sub(r'"(?:[^"\\\n]|\\.)*"', '""', text)

    def tags(text):
        return re.findall(r"<([^<>:]+):?[^<>]*>", text)

    def conditions(text):
        return re.findall(r"(?:if|en)\(.*?\)", text)

    def logic(value, key=""):
        if isinstance(value, dict) and "code" in value:
            code, parameters = value["code"], value["parameters"]
            if code == 111 and parameters[0] == 4:
                return [name == parameters[3] for name in names]
            readers = {
                **dict.fromkeys((401, 405, 408), lambda: None),
                **dict.fromkeys((320, 402), lambda: parameters[0]),
                102: lambda: [*map(conditions, parameters[0]), parameters[1]],
                108: lambda: parameters[0].partition(":")[0],
                111: lambda: string(parameters[1]),
                355: lambda: string(parameters[0]),
                356: lambda: [
                    word if word.isascii() and place != 1 else "" for place, word in enumerate(parameters[0].split(" "))
                ],
                357: lambda: json.loads(json.loads(parameters[3]["choices"])[0])["se"],
            }
            return code, value["indent"], readers.get(code, lambda: parameters)()
        if isinstance(value, dict):
            return {key: logic(member, key) for key, member in value.items() if key not in shown}
        if isinstance(value, list):
            return list(map(logic, value))
        return tags(value) if key == "note" else value

    data = {name: json.loads(text) for name, text in files.items() if name.endswith(".json")}
    commands = data["data/Map001.json"]["events"][1]["pages"][0]["list"]
    names = [
        data["data/Actors.json"][1]["name"],
        *(entry["parameters"][1] for entry in commands if entry["code"] == 320),
    ]
    shown = ("displayName", "profile", "description", "message1", "gameTitle", "currencyUnit", "terms")
    for name in ("Actors", "Items", "States"):
        del data[f"data/{name}.json"][1]["name"]
    return logic(data)


@pytest.mark.parametrize("name", ["mv", "mz"])
@fuzz
@given(translations)
def test_rpg_maker(name, answers):
    assert rpg_logic(patched(name, answers)) == rpg_logic(GAMES[name])


def kag_logic(text, tyrano):
    """The labels, comments and tags in order, less the attributes that are shown and the tags that only draw."""
    found = []
    for line in text.replace("\r", "").split("\n"):
        line = line.strip()
        if line.startswith((";", "*", "/*")) or (tyrano and line.startswith("#")):
            found.append(re.sub(r"^#[^:]*|\|.*", "", line))
        elif line.startswith("@"):
            found.append(line)
        else:
            found += re.findall(r'\[(?:"[^"]*"|[^\]])*\]?', re.sub(r"\\." if tyrano else r"\[\[", "", line))
    shown = r'(?:text|jname|hint|文|voconfig name)=(?:"[^"&%][^"]*"|[^ "&%\]][^ "\]]*)'
    tags = [re.sub(shown, "", tag) for tag in found if not re.match(r"\[(?:r\]|ruby |emb )", tag)]
    return [tag for tag in tags if tag != "[主人公]"], tags.count("[主人公]")


@fuzz
@given(translations)
def test_tyrano(answers):
    files, name = patched("tyrano", answers), "data/scenario/first.ks"
    text = files[name].decode()
    assert kag_logic(text, True) == kag_logic(TYRANO[name], True)
    speakers = re.findall("^#(.*)", text, re.MULTILINE)
    assert f'jname="{speakers[1]}"' in text and f"[voconfig name={speakers[2]} " in text
    assert len({"あかね", *speakers[1:]}) == 3
    assert re.fullmatch(
        r';System.title = "[^";=\n]+";\n;projectID = 猫;\n.*\n', files["data/system/Config.tjs"].decode()
    )


@fuzz
@given(translations)
def test_kirikiri(answers):
    written, original = patched("kirikiri", answers)["scenario/first.ks"], KIRIKIRI["scenario/first.ks"]
    text = written.decode("cp932" if written == original else "utf-16")
    assert kag_logic(text, False) == kag_logic(original.decode("cp932"), False)


@fuzz
@given(translations)
def test_renpy(answers):
    def parsed(text):
        """Its tags in order, its variables, and what is left that the engine would choke on."""
        text = re.sub(r"\{rb\}|\{/rb\}\{rt\}.*\{/rt\}|\{\{|\[\[|%%", "", text).replace("!t]", "]")
        rest = re.sub(r"\{/?b\}|\[\w+\]", "", text)
        return re.findall(r"\{/?b\}", text), set(re.findall(r"\[\w+\]", text)), re.findall(r"[{\[%]", rest)

    files = patched("renpy", answers)
    assert files["game/script.rpy"] == RENPY["game/script.rpy"].encode()
    for old, new in table(files).items():
        (tags, variables, stray), (old_tags, old_variables, _) = parsed(new), parsed(old)
        assert (tags, stray) == (old_tags, []) and variables <= old_variables


@pytest.mark.parametrize("name", GAMES)
def test_with_nothing_translated_the_text_comes_back_unchanged(name):
    game = Game(GAMES[name])
    assert set(game.result(lambda text: None).patch.files) <= {ADDED_FILE}
    for document in game.documents:
        assert document.render([None] * len(document.segments)) == {document.name: game.files[document.name]}


@pytest.mark.parametrize("name", GAMES)
@fuzz
@given(st.integers(0, 20), splices)
def test_a_damaged_file_is_read_or_refused(name, which, changes):
    files = dict(GAMES[name])
    chosen = list(files)[which % len(files)]
    with suppress(FileError):
        Game(files | {chosen: damage(files[chosen], changes)}).patched(lambda text: "字")
