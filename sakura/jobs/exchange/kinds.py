"""Tell what a file to import holds. Its suffix does not always say: a .csv may be lines or terms."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from sakura.errors import FileError
from sakura.formats import is_supported
from sakura.formats.base import Source
from sakura.formats.exchange.older import keyed_rows, open_translation
from sakura.formats.exchange.rows import Incoming
from sakura.formats.exchange.sheet import read_sheet
from sakura.formats.glossary.export import GLOSSARY_SUFFIXES
from sakura.formats.rule_lists import is_protection_list, verb_named_by
from sakura.i18n import msg, sentences
from sakura.translate import Rules

Kind = Literal["bundle", "lines", "translation", "glossary", "rules", "protect", "before", "after"]
"""`rules` is a rules file of ours. The last three are other tools' lists, by the verb that their entries get."""

_SHEETS = (".xlsx", ".csv", ".tsv")
_XLIFF = (".xlf", ".xliff", ".sdlxliff")
_SENTENCE = re.compile(r"[。！？!?」』”…]\s*$|[、，].{8}")


def kind_of(source: Source, encoding: str | None) -> Kind:
    suffix = source.suffix
    if suffix == ".sakura":
        return "bundle"
    if suffix in (*_XLIFF, ".tmx"):
        return "lines"
    if suffix not in GLOSSARY_SUFFIXES:
        if is_supported(source.name) or suffix in (".zip", ".bak"):
            return "translation"
        raise FileError(
            sentences(
                msg("Cannot tell what {name} holds.", name=source.name),
                msg(
                    "Import a .sakura, .xlsx, .csv, .xlf or .tmx file, a glossary or "
                    "a list of rules, or say which it is with --kind."
                ).on_page(
                    msg(
                        "Import a .sakura, .xlsx, .csv, .xlf or .tmx file, a glossary or "
                        "a list of rules, or choose which it is under “It holds”."
                    )
                ),
            ),
            reason="which_kind",
        )
    if _are_rules(source):
        return "rules"
    if verb := verb_named_by(source.name):
        return verb
    if is_protection_list(source.data, source.name, encoding):
        return "protect"
    rows = _pairs(source, encoding)
    if any(row.stamp or row.place for row in rows) or _are_sentences([row.source for row in rows]):
        return "lines"
    if not rows and suffix not in _SHEETS and _is_translation(source, encoding):
        return "translation"
    return "glossary"


def read_lines(source: Source, encoding: str | None) -> list[Incoming]:
    if source.suffix in (*_XLIFF, ".tmx"):
        from sakura.formats.exchange.cat import read_tmx, read_xliff

        return read_tmx(source) if source.suffix == ".tmx" else read_xliff(source)
    if rows := _pairs(source, encoding):
        return rows
    raise FileError(
        msg(
            "{name} has no rows under a header such as 原文 and 译文, or Source and Translation. "
            "Keep the header that the export wrote.",
            name=source.name,
        ),
        reason="not_a_sheet",
    )


def _pairs(source: Source, encoding: str | None) -> list[Incoming]:
    if source.suffix in _SHEETS:
        return read_sheet(source)
    with suppress(FileError):
        return keyed_rows(open_translation(source.files, encoding))
    return []


def _are_rules(source: Source) -> bool:
    with suppress(FileError):
        return source.suffix == ".txt" and Rules.parse(source.text) != Rules()
    return False


def _is_translation(source: Source, encoding: str | None) -> bool:
    with suppress(FileError):
        texts = [segment.text for segment in open_translation(source.files, encoding).segments]
        return _are_sentences([text for text in texts if not re.search(r"\t|->|=>", text)] or [""])
    return False


def _are_sentences(texts: Sequence[str]) -> bool:
    return 4 * sum(bool(_SENTENCE.search(text)) for text in texts) > len(texts)
