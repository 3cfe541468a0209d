"""RPG Maker MV and MZ."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sakura.errors import FileError
from sakura.formats.account import Notice
from sakura.formats.games import literals
from sakura.formats.games.facts import Facts
from sakura.formats.games.literals import fields, text_of
from sakura.formats.games.rpgmaker.data import NAMED, kind_of, plugins_in
from sakura.games.engine import WRAPPER, Engine, GameFiles, Patch, Survey
from sakura.games.fonts import Font
from sakura.games.rpgmaker.names import Names
from sakura.games.rpgmaker.plugins import Lookups, lookups
from sakura.i18n import msg

_ORDER = (*NAMED, "system", "commonevents", "troops")
"""Names come first, so that the story can be told how they came out."""
_OTHERS = ("mapinfos", "animations", "tilesets")
_LISTED = 20
_SPEECHES = 3
"""A short first row that this many different messages have is a speaker's name."""
_GAME_FONT = re.compile(
    rb"""@font-face\s*\{[^{}]*font-family\s*:\s*["']?GameFont["']?\s*(?:;[^{}]*)?\}""", re.IGNORECASE
)
_MAIN_FONT = re.compile(r'("mainFontFilename"\s*:\s*)"(?:[^"\\]|\\.)*"')

# The parameters with which plugins resize the screen or the text: the fact, the plugin, and the parameter.
_SIZES = (
    ("screen_width", ".*", "screen ?width|画面横幅"),
    ("screen_width", "YEP_MessageCore", "Default Width"),
    ("font_size", "YEP_CoreEngine|YEP_MessageCore", "Font Size"),
    ("message_rows", "YEP_MessageCore", "Default Rows"),
)


class RpgMaker(Engine):
    id = "rpgmaker"
    name = msg("RPG Maker MV or MZ")
    text_files = rf"{WRAPPER}(?:data/(?:Map\d+|{'|'.join(_ORDER + _OTHERS)})\.json|js/plugins\.js)"
    support_files = rf"{WRAPPER}(?:data/System\.json|fonts/gamefont\.css)"
    consulted_files = rf"{WRAPPER}js/plugins/.+\.js"

    def survey(self, files: GameFiles) -> Survey:
        names = sorted(self.matching(self.text_files, files.data), key=_rank)
        system = fields(_system(files, next(name for name in names if kind_of(name) == "system")))
        known = Names()
        sizes = {}
        if "advanced" in system:
            advanced = fields(system["advanced"])
            sizes = {"screen_width": advanced.get("uiAreaWidth", 816), "font_size": advanced.get("fontSize", 26)}
        for name in names:
            text, kind = files.text(name), kind_of(name)
            with suppress(FileError):  # It is reported when the file is read for its text.
                if kind == "plugins":
                    enabled = [plugin for plugin in plugins_in(text) or () if plugin.get("status")]
                    sizes |= dict(_plugin_sizes(enabled))
                    for plugin, found in _plugin_lookups(enabled, files, name.removesuffix(".js")):
                        known.read_plugin(plugin, found)
                elif kind in NAMED:
                    known.read_database(kind, literals.load(text, name))
                elif kind not in _OTHERS:
                    known.read_events(literals.load(text, name))
        facts = Facts(
            "rpgmaker-mz" if "advanced" in system else "rpgmaker-mv",
            linked=known.linked(),
            ids=known.ids(),
            answers=known.answers(),
            actors=known.actors,
            speakers=sorted(
                {*known.actors.values(), *(row for row, said in known.headings.items() if len(said) >= _SPEECHES)}
            ),
            typed_lengths=known.typed_lengths,
            **{fact: size for fact, size in sizes.items() if isinstance(size, int) and 0 < size < 10_000},  # type: ignore[arg-type]
        )
        return Survey(
            text_of(system.get("gameTitle")), dict.fromkeys(names, facts), _plugin_notices(known.of_plugins())
        )

    def set_font(self, font: Font, patch: Patch) -> bool:
        """The locale stays Japanese: a Chinese one would make MV ignore the game's font, and its name entry Latin."""
        system = patch.find(r"data/System\.json$")
        assert system
        base = system[: -len("data/System.json")]
        patch.files[f"{base}fonts/{font.file}"] = font.data
        if _MAIN_FONT.search(text := patch.text(system)):
            patch.files[system] = _MAIN_FONT.sub(rf'\1"{font.file}"', text).encode()
        else:  # The game's own rule has to go: MV does not start until every font of the family has loaded.
            sheet = patch.find(r"gamefont\.css$") or f"{base}fonts/gamefont.css"
            rule = f'\n@font-face {{\n    font-family: GameFont;\n    src: url("{font.file}");\n}}\n'
            patch.files[sheet] = _GAME_FONT.sub(b"", patch.support.get(sheet, b"")) + rule.encode()
        return True


def _rank(name: str) -> int:
    return _ORDER.index(kind) if (kind := kind_of(name)) in _ORDER else len(_ORDER)


def _system(files: GameFiles, name: str) -> Any:
    with suppress(FileError):
        if (text := files.text(name)).lstrip().startswith("{"):
            return literals.load(text, name)
    raise FileError(
        msg(
            "This is an RPG Maker MV or MZ game, but its {name} is not plain JSON: it is encrypted, or damaged. "
            "Export the text from the running game with MTool, and translate that file.",
            name=name,
        ),
        reason="encrypted_game",
    )


def _plugin_lookups(enabled: list[dict[str, Any]], files: GameFiles, folder: str) -> Iterator[tuple[str, Lookups]]:
    spellings = {name.lower(): name for name in files.data}
    for plugin in enabled:
        name = text_of(plugin.get("name"))
        if script := spellings.get(f"{folder}/{name}.js".lower()):
            yield name, lookups(files.text(script), plugin.get("parameters"))


def _plugin_notices(looked_up: dict[str, list[str]]) -> tuple[Notice, ...]:
    if not looked_up:
        return ()
    names = "; ".join(
        f"{plugin}: {'、'.join(names[:_LISTED])}{'…' * (len(names) > _LISTED)}" for plugin, names in looked_up.items()
    )
    message = msg(
        "These names stay in Japanese, since a plugin may look them up: {names}. "
        "To translate one all the same, add the rule “translate NAME”.",
        names=names,
    )
    return (Notice("plugin_names", message, {"names": names}),)


def _plugin_sizes(enabled: list[dict[str, Any]]) -> Iterator[tuple[str, int]]:
    for fact, plugin_name, parameter_name in _SIZES:
        for plugin in enabled:
            for parameter, value in fields(plugin.get("parameters")).items():
                named = re.fullmatch(
                    f"(?:{plugin_name})/(?:{parameter_name})", f"{text_of(plugin.get('name'))}/{parameter}", re.I
                )
                if named and re.fullmatch("[1-9][0-9]{0,3}", text_of(value)):
                    yield fact, int(text_of(value))
