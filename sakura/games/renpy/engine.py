"""Ren'Py. Its scripts stay as they are: one added file holds a table of translations, and turns it on."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from sakura.errors import FileError
from sakura.formats.account import Notice
from sakura.formats.games.facts import Facts
from sakura.formats.games.renpy.script import ASSIGNMENT, CHARACTER, Script, code_before
from sakura.formats.games.renpy.syntax import spelled, statements
from sakura.formats.games.renpy.text import VARIABLE
from sakura.formats.games.renpy.translation import Entry, Translation, entries
from sakura.games.engine import Engine, GameFiles, Patch, Survey, Translated
from sakura.games.fonts import Font
from sakura.games.renpy.comparisons import Comparisons
from sakura.games.renpy.listing import LISTER, LISTING_FILE, scripts_in
from sakura.games.renpy.settings import COMPARED_SCRIPT, FONT_SCRIPT, LANGUAGE_SCRIPT
from sakura.i18n import msg, sentences
from sakura.utils.japanese import translatable

ADDED_FILE = "game/zz_sakura_chinese.rpy"

_OURS = (ADDED_FILE, f"game/{LISTER.removesuffix('.rpy')}")
_LANGUAGE = "sakura_chinese"
"""No game has a language of this name, so none has an entry that ours would repeat, which would stop it."""
_LISTED = 20
_TL = re.compile(r"game/tl/([^/]+)/.+", re.IGNORECASE)
_CHINESE = re.compile(r"zh|chinese|^ch?[nst]$|中文", re.IGNORECASE)
_START = re.compile(r"^\s*label\s+start\b", re.MULTILINE)


class Archived(FileError):
    """The game's text is in archives or compiled files, which only its own engine may open."""

    def __init__(self) -> None:
        super().__init__(
            sentences(
                msg(
                    "This is a Ren'Py game whose scripts are compiled or in .rpa archives. "
                    "Only its own engine can list their text safely."
                ),
                msg(
                    "That means running the game's code: `sakura translate GAME --run_game` does that. "
                    "Or put the .rpy sources, or a tl folder from the Ren'Py launcher, in its `game` folder."
                ).on_page(msg("Under “Add a game”, use “Download the listing file”, and follow the steps beside it.")),
            ),
            reason="archived_renpy",
        )


class Renpy(Engine):
    id = "renpy"
    name = "Ren'Py"
    text_files = r"game/(?!saves/|cache/).+\.rpy"
    consulted_files = re.escape(LISTING_FILE)
    shared_kind = None
    codes = Script.protect

    def unpacked(self, files: GameFiles) -> GameFiles:
        if LISTING_FILE not in files.data:
            return files
        return replace(files, data=ChainMap(files.data, scripts_in(files.data[LISTING_FILE])))  # type: ignore[arg-type]

    def survey(self, files: GameFiles) -> Survey:
        names = [name for name in self.matching(self.text_files, files.data) if not name.startswith(_OURS)]
        scripts = {name: files.text(name) for name in names if not _TL.fullmatch(name)}
        tables = _translators_files(files, names)
        if not tables and (not scripts or self._is_archived(files, scripts.values())):
            raise Archived
        characters: dict[str, str] = {}
        assigned: set[str] = set()
        shown: set[str] = set()
        title = ""
        held = {entry.original for found in tables.values() for entry in found}
        covered: dict[str, set[str]] = defaultdict(set)
        for name, text in scripts.items():
            shown.update(variable[1:-1].removesuffix("!t") for variable in re.findall(VARIABLE, text))
            for statement in statements(text):
                for string in filter(lambda string: translatable(string.body), statement.strings):
                    if (character := CHARACTER.search(code_before(statement, string))) and character[1]:
                        characters[character[1].removeprefix("character.")] = string.value() or ""
                    if held:
                        covered[name] |= held & {string.value(), *string.said(), *string.said(r"\s+")}
                    if assignment := ASSIGNMENT.fullmatch(statement.code):
                        assigned.add(assignment[1])
                        title = string.body if assignment[1] == "config.name" else title
        compared = _compared(scripts.values())
        facts = Facts(self.id, ids=compared, actors=characters, variables=sorted(assigned & shown))
        of_scripts = {name: replace(facts, covered=sorted(covered[name])) for name in scripts}
        return Survey(title, of_scripts | dict.fromkeys(tables, facts), _notices(compared))

    def _is_archived(self, files: GameFiles, scripts: Iterable[str]) -> bool:
        if LISTING_FILE in files.data:
            return False
        compiled = [name for name in self.matching(r"game/(?!tl/).+\.rpyc", files.names) if not name.startswith(_OURS)]
        if any(name[:-1] not in files.data for name in compiled):
            return True
        return bool(self.matching(r"game/.+\.rpa", files.names)) and not any(map(_START.search, scripts))

    def write(self, translated: Iterable[Translated], patch: Patch) -> None:
        language = _LANGUAGE
        table: dict[str, str] = {}
        taken: set[str] = set()
        compared: set[str] = set()
        for document, texts in translated:
            compared.update(document.facts.ids)
            if isinstance(document, Script):
                table |= dict(document.table(texts))
            elif isinstance(document, Translation):
                language = document.language or language
                taken |= document.table_keys
                super().write([Translated(document, texts)], patch)
        pairs = [
            f"\n    old {spelled(old)}\n    new {spelled(new)}\n" for old, new in table.items() if old not in taken
        ]
        strings = f"\ntranslate {language} strings:\n{''.join(pairs)}" if pairs else ""
        script = LANGUAGE_SCRIPT.format(language=spelled(language))
        if compared:
            script += COMPARED_SCRIPT.format(strings=", ".join(map(spelled, sorted(compared))))
        patch.files[ADDED_FILE] = (script + strings).encode(errors="replace")

    def set_font(self, font: Font, patch: Patch) -> bool:
        patch.files[ADDED_FILE] += FONT_SCRIPT.format(file=spelled(font.file)).encode()
        patch.files[f"game/{font.file}"] = font.data
        return True


def _compared(scripts: Collection[str]) -> list[str]:
    comparisons = Comparisons()
    if any("__(" in script for script in scripts):
        for script in scripts:
            comparisons.read(script)
    return comparisons.strings()


def _notices(compared: list[str]) -> tuple[Notice, ...]:
    texts = "、".join(compared[:_LISTED]) + "…" * (len(compared) > _LISTED)
    message = msg(
        "The game's code may compare these texts, so they stay in Japanese where it joins them to others: {texts}",
        texts=texts,
    )
    return (Notice("compared_texts", message, {"texts": texts}),) if compared else ()


def _translators_files(files: GameFiles, names: list[str]) -> dict[str, list[Entry]]:
    """The `tl` folder that is meant for Chinese: one named so, or else one that is still mostly empty."""
    folders: dict[str, dict[str, list[Entry]]] = defaultdict(dict)
    for name in names:
        if (folder := _TL.fullmatch(name)) and folder[1] != "None":
            folders[folder[1]][name] = list(entries(files.text(name)))

    def rank(language: str) -> tuple[bool, float]:
        japanese = [entry for found in folders[language].values() for entry in found if translatable(entry.original)]
        empty = sum(entry.translation in ("", entry.original) for entry in japanese)
        return bool(japanese and _CHINESE.search(language)), empty / max(len(japanese), 1)

    best = max(folders, key=rank, default=None)
    return folders[best] if best and rank(best) > (False, 0.5) else {}
