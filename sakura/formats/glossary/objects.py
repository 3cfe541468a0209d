"""JSON glossaries: a list of objects, or a map from source to target."""

import json
import re
from typing import Any

from sakura.errors import FileError
from sakura.formats import jsontext
from sakura.formats.glossary.headings import columns_of
from sakura.formats.glossary.table import Entry, Row, read_entry
from sakura.formats.places import worded
from sakura.i18n import msg

_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:\{|\[\s*"|\]\s*$))')


def looks_like_json(text: str) -> bool:
    return _START.match(jsontext.standard(text[:100_000])) is not None


def read_objects(text: str, name: str) -> list[Entry]:
    data = jsontext.load(jsontext.standard(text), name)
    if isinstance(data, dict):
        tables = [value for value in data.values() if value and isinstance(value, list) and _has_dst(value[0])]
        if len(tables) == 1:
            data = tables[0]  # A tool's settings, with the glossary among them.
        elif _has_dst(data):
            data = [data]
        else:
            data = [_with_source(source, value) for source, value in data.items()]
    if not isinstance(data, list):
        data = [data]
    return [_entry(item, f"entry {number}", name) for number, item in enumerate(data, 1) if item not in (None, {}, [])]


def _has_dst(item: Any) -> bool:
    """Whether it is a term in the tools' own spelling, which nothing else in their settings has."""
    return _is_term(item) and "dst" in map(str.lower, item)


def _is_term(item: Any) -> bool:
    return isinstance(item, dict) and {"source", "target"} <= _columns(item).keys()


def _with_source(source: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {"src": source, **value}
    return [source, *value] if isinstance(value, list) else [source, value]


def _columns(item: dict[str, Any]) -> dict[str, int]:
    columns = columns_of(list(item))
    unknown = [index for index, key in enumerate(item) if not columns_of([key])]
    if "target" in columns and unknown:
        columns.setdefault("source", unknown[0])  # Some tools misspell its key, as in "srt".
    return columns


def _entry(item: Any, place: str, name: str) -> Entry:
    keys, values, columns = [], item, {"source": 0, "target": 1, "note": 2}
    if _is_term(item):
        keys, values, columns = list(item), list(item.values()), _columns(item)
    words = [columns["source"], columns["target"]]
    if not isinstance(values, list) or len(values) < 2 or not all(isinstance(values[i], str | None) for i in words):
        raise FileError(
            msg(
                '{name} is not a glossary at {place}. Write [{{"src": "ソラ", "dst": "索拉"}}] or {{"ソラ": "索拉"}}.',
                name=name,
                place=worded(place),
            ),
            reason="not_glossary",
        )
    return read_entry(Row(place, [_cell(value) for value in values]), columns, keys)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value in (None, [], {}) else json.dumps(value, ensure_ascii=False)
