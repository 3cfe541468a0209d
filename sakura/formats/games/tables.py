"""JSON scripts: MTool's map from source to translation, and lists of names and messages."""

import json
from itertools import groupby

from sakura.errors import FileError
from sakura.formats import jsontext
from sakura.formats.base import Segment, Source, TextDocument
from sakura.formats.games.strings import CODES, is_japanese, segment_text, translated
from sakura.utils.japanese import has_kana, translatable


class _Json(TextDocument):
    suffixes = (".json",)
    protect = CODES

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._json = jsontext.standard(self._text)
        self._sources: list[str] = []

    def _add_entry(self, value: jsontext.Value, text: str, segment: Segment) -> None:
        self._add(value.start, value.end, segment)
        self._sources.append(text)

    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        source = self._sources[index]
        if self.segments[index].kind == "name":
            # Each use has its own padding, and a name box has room for one line.
            source, bilingual = json.loads(original, strict=False), False
        return json.dumps(translated(source, translation, bilingual), ensure_ascii=False)

    def _unknown_layout(self, fault: str) -> FileError:
        return FileError(
            f"{self.name} is JSON, but {fault}. Export the text with MTool, "
            'or as a list of {"name": ..., "message": ...} objects.'
        )


class MTool(_Json):
    format = "mtool"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        data = jsontext.load(self._json, self.name)
        if not isinstance(data, dict) or any(isinstance(value, dict | list) for value in data.values()):
            raise self._unknown_layout("not a flat table of text")
        keyed_by_source = any(map(translatable, data))
        for number, value in enumerate(jsontext.values(self._json), 1):
            key = str(value.path[0])
            if value.text is None and self._text[value.start : value.end] != "null":
                continue
            if not value.text or value.text.strip() in ("", key.strip()):
                text = key
            elif not translatable(key) and (has_kana(value.text) or not keyed_by_source):
                text = value.text  # The key is a mere id.
            else:
                continue
            if is_japanese(text):
                self._add_entry(value, text, Segment(segment_text(text), f"entry {number}"))


class Messages(_Json):
    format = "messages"

    @classmethod
    def claims(cls, source: Source) -> bool:
        return super().claims(source) and jsontext.standard(source.text[:100_000]).lstrip().startswith("[")

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        data = jsontext.load(self._json, self.name)
        if data and not any(isinstance(item, dict) and "message" in map(str.lower, item) for item in data):
            raise self._unknown_layout('none of its entries has a "message"')
        # A name is one segment however often it is used, so it cannot come out in two ways.
        named: dict[str, int] = {}
        for position, group in groupby(jsontext.values(self._json), lambda value: value.path[0]):
            place = f"entry {int(position) + 1}"
            fields = [(_field(value), value, value.text) for value in group if value.text]
            speaker = "、".join(segment_text(text) for field, _, text in fields if field == "name")
            for field, value, text in fields:
                if field == "name" and segment_text(text) in named:
                    self._spans.append((value.start, value.end, named[segment_text(text)]))
                elif field == "name" and is_japanese(text):
                    named[segment_text(text)] = len(self.segments)
                    self._add_entry(value, text, Segment(segment_text(text), place, "name"))
                elif field == "message" and is_japanese(text):
                    self._add_entry(value, text, Segment(segment_text(text), place, speaker=speaker))


def _field(value: jsontext.Value) -> str:
    match value.path:
        case (_, str(key)) | (_, str(key), int()):
            return key.lower().replace("names", "name")
    return ""
