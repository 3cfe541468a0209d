"""JSON glossaries: a list of objects, or a map from source to target."""

import re
from typing import Any

from sakura.errors import FileError
from sakura.formats import jsontext
from sakura.formats.glossary.table import Entry, role
from sakura.types import Term

_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:\{|\[\s*"|\]\s*$))')


def looks_like_json(text: str) -> bool:
    return _START.match(jsontext.standard(text[:100_000])) is not None


def read_objects(text: str, name: str) -> list[Entry]:
    data = jsontext.load(jsontext.standard(text), name)
    if isinstance(data, dict):
        tables = [value for value in data.values() if value and isinstance(value, list) and _is_term(value[0])]
        if len(tables) == 1:
            data = tables[0]  # A tool's settings, with the glossary among them.
        elif _is_term(data):
            data = [data]
        else:
            data = [_with_source(source, value) for source, value in data.items()]
    if not isinstance(data, list):
        data = [data]
    return [_entry(item, f"entry {number}", name) for number, item in enumerate(data, 1) if item not in (None, {}, [])]


def _is_term(item: Any) -> bool:
    return isinstance(item, dict) and {"src", "dst"} <= {key.lower() for key in item}


def _with_source(source: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {"src": source, **value}
    return [source, *value] if isinstance(value, list) else [source, value]


def _entry(item: Any, place: str, name: str) -> Entry:
    cells, regex = item, False
    if isinstance(item, dict):
        fields = {role(key): value for key, value in reversed(item.items())}
        if "source" in fields and "target" in fields:
            cells, regex = [fields["source"], fields["target"], fields.get("note")], fields.get("regex") is True
    if not isinstance(cells, list) or len(cells) < 2 or not all(isinstance(cell, str | None) for cell in cells[:3]):
        raise FileError(
            f'{name} is not a glossary at {place}. Write [{{"src": "ソラ", "dst": "索拉"}}] or {{"ソラ": "索拉"}}.'
        )
    return Entry(place, Term(*(cell or "" for cell in cells[:3])), regex)
