"""Translator++'s project file, `.trans`."""

from typing import Any

from sakura.errors import FileError
from sakura.formats.account import Reason
from sakura.formats.base import Source
from sakura.formats.games import literals
from sakura.formats.games.document import SpanDocument
from sakura.formats.games.literals import Literal, fields, items, quoted, text_of
from sakura.formats.games.tables.base import Table
from sakura.formats.games.tables.contexts import Context, context_of, is_looked_up
from sakura.formats.games.tables.guesses import Guesses
from sakura.i18n import msg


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
        looked_up = {self._source_of(row) for _, number, row, file in rows if is_looked_up(_uses(file, number))}
        self._guesses = Guesses(self._source_of(row) for _, _, row, _ in rows)
        for name, number, row, file in rows:
            tags, parameters = (_at(file, key, number) for key in ("tags", "parameters"))
            context = Context(Reason.CODE) if name.lower().endswith((".js", ".rb")) else context_of(_uses(file, number))
            if self._source_of(row) in looked_up:
                context = Context(Reason.IDENTIFIER)
            speaker = self._speaker(text_of(fields(parameters[0]).get("rowInfoText"))) if parameters else ""
            self._read_row(row, name, number + 1, speaker, set(map(text_of, tags)), context)

    def _source_of(self, row: object) -> str:
        cells = items(row)
        return text_of(cells[self._original]) if len(cells) > self._original else ""

    def _read_row(self, row: list[Any], file: str, number: int, speaker: str, tags: set[str], context: Context) -> None:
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
            template = self._entry(
                original, place, speaker, Context(Reason.NO_TRANSLATE) if tags & {"red", "blue"} else context
            )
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


def _uses(file: dict[str, Any], number: int) -> list[str]:
    """The address of each use of a row's text in the game."""
    return list(map(text_of, _at(file, "context", number)))
