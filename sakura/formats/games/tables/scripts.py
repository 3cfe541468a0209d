"""JSON tables: MTool's map from source to translation, lists of names and messages, and ParaTranz's files."""

import re
from collections.abc import Iterator
from itertools import compress, groupby

from sakura.errors import FileError
from sakura.formats import jsontext
from sakura.formats.account import Reason
from sakura.formats.base import Source
from sakura.formats.games.document import ADD_AS_GAME, SpanDocument
from sakura.formats.games.literals import quoted
from sakura.formats.games.tables.base import Table
from sakura.formats.games.tables.contexts import Context, notes_on
from sakura.formats.games.tables.guesses import Guesses
from sakura.i18n import Text, msg, sentences
from sakura.utils.japanese import has_kana, translatable

_ORIGINAL = re.compile(r'"original"\s*:')
_UNTRANSLATED = re.compile(r'null|"?0(?:\.0+)?"?|""')
_ENGINE_FILE = re.compile(r'"(?:tilesetId|gameTitle|battlerName|iconIndex|switchId|expParams|parentId|members)"\s*:')


class _Json(Table, SpanDocument):
    suffixes = (".json",)

    def _unknown_layout(self, fault: Text) -> FileError:
        advice = msg('Export the text with MTool, or as a list of {{"name": ..., "message": ...}} objects.')
        if _ENGINE_FILE.search(self._source_text):
            advice = msg(
                "It looks like one of RPG Maker's own files: translate the game's whole folder instead."
            ).on_page(sentences(msg("It looks like one of RPG Maker's own files."), ADD_AS_GAME))
        return FileError(sentences(fault, advice), reason="not_game_table")


class MTool(_Json):
    format = "mtool"

    def _read(self, source: Source) -> None:
        text = jsontext.standard(source.text)
        data = jsontext.load(text, self.name)
        if not isinstance(data, dict) or any(isinstance(value, dict | list) for value in data.values()):
            raise self._unknown_layout(msg("{name} is JSON, but not a flat table of text.", name=self.name))
        keyed_by_source = any(map(translatable, data))
        self._guesses = Guesses(data if keyed_by_source else map(str, data.values()))
        for number, value in enumerate(jsontext.values(text), 1):
            key, place, present = str(value.path[0]), f"entry {number}", value.text or ""
            if value.text is None and text[value.start : value.end] != "null":
                self._omit(Reason.IDENTIFIER, place, key)
            elif self._is_pending(key, present, place):
                self._replace(value.start, value.end, self._entry(key, place), quoted)
            elif not translatable(key):  # The key is a mere id, or a text in another language.
                context = notes_on(key) if has_kana(present) or not keyed_by_source else Context(Reason.TRANSLATED)
                self._replace(value.start, value.end, self._entry(present, place, context=context), quoted)


class _List(_Json):
    @classmethod
    def claims(cls, source: Source) -> bool:
        return super().claims(source) and jsontext.standard(source.text[:100_000]).lstrip().startswith("[")

    def _entries(self, required: str) -> Iterator[tuple[str, list[tuple[str, jsontext.Value]]]]:
        """The place of each object, and its values by the names of their fields."""
        text = jsontext.standard(self._source_text)
        data = jsontext.load(text, self.name)
        if data and not any(isinstance(item, dict) and required in map(str.lower, item) for item in data):
            raise self._unknown_layout(
                msg('{name} is JSON, but none of its entries has a "{field}".', name=self.name, field=required)
            )
        for position, group in groupby(jsontext.values(text), lambda value: value.path[0]):
            yield f"entry {int(position) + 1}", [(_field(value), value) for value in group]


class Messages(_List):
    format = "messages"

    def _read(self, source: Source) -> None:
        entries = list(self._entries("message"))
        messages = [value for _, fields in entries for field, value in fields if field == "message"]
        chinese = set(compress(messages, source.find_chinese([value.text or "" for value in messages])))
        for place, fields in entries:
            speaker = "、".join(self._speaker(value.text) for field, value in fields if field == "name" and value.text)
            for field, value in fields:
                if value in chinese:
                    self._replace(value.start, value.end, self._kept(Reason.CHINESE, value.text or "", place), quoted)
                elif field == "name":
                    self._replace(value.start, value.end, self._name(value.text or "", place), quoted)
                else:
                    context = Context(shown=True) if field == "message" else Context(Reason.OTHER_FIELD)
                    self._replace(
                        value.start, value.end, self._entry(value.text or "", place, speaker, context), quoted
                    )


class ParaTranz(_List):
    """Stage 0 is untranslated, and 1 translated. The others are disputed, reviewed, locked or hidden."""

    format = "paratranz"

    @classmethod
    def claims(cls, source: Source) -> bool:
        opening = source.text[:100_000] if super().claims(source) else ""
        return bool(_ORIGINAL.search(opening)) and '"key"' in opening and '"message"' not in opening

    def _read(self, source: Source) -> None:
        entries = list(self._entries("original"))
        self._guesses = Guesses(
            value.text or "" for _, fields in entries for name, value in fields if name == "original"
        )
        for number, fields in entries:
            entry = dict(fields)
            place = f"key {entry['key'].text}" if "key" in entry and entry["key"].text else number
            original, target, stage = map(entry.get, ("original", "translation", "stage"))
            for _, value in fields:
                if value not in (original, target):
                    self._omit(Reason.OTHER_FIELD, place, value.text or "")
            if not original or not self._is_pending(original.text or "", (target and target.text) or "", place):
                continue
            settled = stage and not _UNTRANSLATED.fullmatch(self._source_text[stage.start : stage.end])
            context = notes_on(*(value.text or "" for name, value in fields if name in ("key", "context")))
            if settled and not self._choices.from_keys:
                context = Context(Reason.NO_TRANSLATE)
            template = self._entry(original.text or "", place, context=context)
            if target:
                self._replace(target.start, target.end, template, quoted)
            else:
                self._replace(original.end, original.end, template, lambda text: f', "translation": {quoted(text)}')
            if stage and not settled:
                self._replace(stage.start, stage.end, template, lambda _: "1")


def _field(value: jsontext.Value) -> str:
    match value.path:
        case (_, str(key)) | (_, str(key), int()):
            return key.lower().replace("names", "name")
    return ""
