"""Translator++'s project file, `.trans`."""

import re
from typing import Any

from sakura.errors import FileError
from sakura.formats.account import Reason
from sakura.formats.base import Source
from sakura.formats.games import literals
from sakura.formats.games.document import SpanDocument
from sakura.formats.games.literals import Literal, fields, items, quoted, text_of
from sakura.formats.games.tables.base import Table
from sakura.i18n import msg

# A row's context holds the address of each use of its text in the game.
_HIDDEN = {  # untranslated: Translator++'s own words
    Reason.FILE_NAME: r"filename|(?:face|character|battler|parallax|back\d|title\d)_?name$|/(?:bg[ms]|[sm]e)/name$",
    Reason.NOT_SHOWN: r"(?:events|Tilesets|MapInfos|Animations|Troops)/\d+/name$|/(?:switches|variables)/\d+$",
    Reason.COMMENT: r"/(?:Comment|DebugMessage)\b",
    Reason.IDENTIFIER: r"/(?:Jump to )?Label\b|/Database/stringArgs/[1-9]\d*$|/CommonEvent(?:ByName)?/stringArgs/0$",
    Reason.PLUGIN: r"^(?!.*(?:text|message)).*MZ Plugin Command",
}


class Trans(Table, SpanDocument):
    format = "trans"
    suffixes = (".trans",)

    def _read(self, source: Source) -> None:
        project = fields(fields(literals.load(source.text, self.name)).get("project"))
        if not isinstance(project.get("files"), dict):
            raise FileError(
                msg(
                    "{name} is not a Translator++ project: it lists no files. Save it again from Translator++.",
                    name=self.name,
                ),
                reason="not_game_table",
            )
        self._original, self._target = (
            column if isinstance(column := project.get(key), int) and 0 <= column < 100 else default
            for key, default in (("indexOriginal", 0), ("indexTranslation", 1))
        )
        if self._target == self._original:
            self._target += 1
        rows = [
            (name, number, row, fields(file))
            for name, file in project["files"].items()
            for number, row in enumerate(items(fields(file).get("data")))
            if self._source_of(row)
        ]
        # WOLF's events find a row of the database by its name, so the two have to stay alike.
        looked_up = {self._source_of(row) for _, number, row, file in rows if _looked_up(_at(file, "context", number))}
        for name, number, row, file in rows:
            tags, uses, parameters = (_at(file, key, number) for key in ("tags", "context", "parameters"))
            doubt = Reason.CODE if name.lower().endswith((".js", ".rb")) else _hidden(uses)
            if self._source_of(row) in looked_up:
                doubt = Reason.IDENTIFIER
            speaker = self._speaker(text_of(fields(parameters[0]).get("rowInfoText"))) if parameters else ""
            self._read_row(row, name, number + 1, speaker, set(map(text_of, tags)), doubt)

    def _source_of(self, row: object) -> str:
        cells = items(row)
        return text_of(cells[self._original]) if len(cells) > self._original else ""

    def _read_row(
        self, row: list[Any], file: str, number: int, speaker: str, tags: set[str], doubt: Reason | None
    ) -> None:
        place = f"{file}, row {number}"
        original = self._source_of(row)
        # The rightmost filled column is the one that Translator++ exports.
        filled = [column for column, cell in enumerate(row) if column != self._original and text_of(cell)]
        column = max([self._target, *filled])
        if not self._is_pending(original, text_of(row[filled[-1]]) if filled else "", place):
            return
        if "aqua" in tags:
            template = self._passage(original, place, speaker)
        else:
            template = self._entry(original, place, speaker, Reason.NO_TRANSLATE if tags & {"red", "blue"} else doubt)
        cell = row[min(column, len(row) - 1)]
        if not isinstance(cell, Literal):
            raise FileError(
                msg(
                    "{name}: {file}, row {row} has a cell that is not text. Correct it in Translator++.",
                    name=self.name,
                    file=file,
                    row=number,
                )
            )
        if column < len(row):
            self._replace(cell.start, cell.end, template, quoted)
        else:
            self._replace(cell.end, cell.end, template, lambda text: ",null" * (column - len(row)) + "," + quoted(text))


def _at(file: dict[str, Any], key: str, number: int) -> list[Any]:
    """From one of the lists that run beside a file's rows."""
    parallel = items(file.get(key))
    return items(parallel[number]) if number < len(parallel) else []


def _looked_up(uses: list[Any]) -> bool:
    return any(re.search(_HIDDEN[Reason.IDENTIFIER], text_of(use), re.IGNORECASE) for use in uses)


def _hidden(uses: list[Any]) -> Reason | None:
    """A row serves all its uses. One use as a file's name outweighs the others, and a comment does not."""
    reasons = [
        next((reason for reason, pattern in _HIDDEN.items() if re.search(pattern, text_of(use), re.IGNORECASE)), None)
        for use in uses
    ]
    if Reason.FILE_NAME in reasons:
        return Reason.FILE_NAME
    return reasons[0] if reasons and all(reasons) else None
