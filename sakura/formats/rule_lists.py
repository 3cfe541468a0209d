"""GalTransl's replacement dictionaries and LinguaGacha's protection and replacement lists, as the text of our rules."""

import logging
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sakura.errors import FileError
from sakura.formats import jsontext
from sakura.formats.base import Source, lines
from sakura.formats.glossary.objects import looks_like_json
from sakura.formats.glossary.table import COMMENT, Row, tidy
from sakura.formats.glossary.workbook import read_sheets
from sakura.formats.limits import MAX_GLOSSARY_BYTES, check_size
from sakura.formats.workbooks import is_workbook
from sakura.i18n import Text, msg, sentences
from sakura.utils import patterns
from sakura.utils.japanese import has_kana, is_chinese

log = logging.getLogger(__name__)

Verb = Literal["before", "after", "protect"]

_VERBS: dict[Verb, str] = {
    "protect": "保[护護]|preserve|protect",
    "before": "[译譯]前|(?<![a-z])(?:pre|before)(?![a-z])",
    "after": "[译譯][后後]|(?<![a-z])(?:post|after)(?![a-z])",
}
_WHY = {
    "source_condition": msg("its condition is about the sentence in the other language"),
    "scene": msg("it is only for dialogue or only for narration"),
    "bad_pattern": msg("its regular expression is not valid"),
    "no_replacement": msg("it lacks a text to find or a replacement"),
    "spaces": msg("it would make a code of each space, and those around a line are kept anyway"),
}

_CONDITIONS: dict[str, Verb] = {
    **dict.fromkeys(("pre_src", "post_src", "pre_jp", "post_jp"), "before"),
    **dict.fromkeys(("pre_dst", "post_dst", "pre_zh", "post_zh"), "after"),
}
"""The first cell of one of GalTransl's conditional entries, and the rules that see the text which it is about."""
_AS_ABOVE = ("~", "(同上)", "（同上）")
_OPENING = r"\A[「『]?"
"""GalTransl takes a sentence out of its brackets."""
_PYTHON_ESCAPE = re.compile(r"\\([ntr\\'\"])")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}

_GACHA_KEYS = ("src", "dst", "info", "regex", "case_sensitive")
_JAVASCRIPT = re.compile(r"\\u\{([0-9A-Fa-f]{1,6})\}|\\k(<\w+>)|\[\^\]|\\.|[\[\]]", re.DOTALL)
_PATTERN_SYNTAX = re.compile(r"[\\\[<{(%]")
_ASCII_CLASSES = {r"\d": "0-9", r"\w": "0-9A-Za-z_"}
_TEMPLATE_BACKSLASH = re.compile(r"(\\(?:g<[^>]+>|[1-9nrt\\]))|\\")


class Skipped(NamedTuple):
    """An entry that no rule can express."""

    place: str
    entry: str
    reason: str
    why: Text
    """The reason, in words."""


class RuleList(NamedTuple):
    verb: Verb
    text: str
    size: int
    """The number of rules in it."""
    skipped: list[Skipped]


class _InexpressibleError(Exception):
    """Its argument is one of `_WHY`."""


def verb_named_by(name: str) -> Verb | None:
    """What a list of this name is for, as the tools name their files and folders."""
    for part in reversed(re.split(r"[\\/]", name.lower())[-3:]):
        for verb, pattern in _VERBS.items():
            if re.search(pattern, part):
                return verb
    return None


def is_protection_list(data: bytes, name: str, encoding: str | None = None) -> bool:
    """Whether it is LinguaGacha's, whatever its name: patterns alone, in the form that a glossary has too."""
    if not is_workbook(data) and not name.lower().endswith(".json"):
        return False
    try:
        rows = _gacha_rows(data, "" if is_workbook(data) else Source({name: data}, encoding, quiet=True).text, name)
    except FileError:
        return False
    patterned = sum(bool(_PATTERN_SYNTAX.search(row.cells[0])) for row in rows)
    return 2 * patterned > len(rows) and not any(has_kana(row.cells[0]) or row.cells[1] for row in rows)


def convert_rules(data: bytes, name: str, verb: Verb | None = None, encoding: str | None = None) -> RuleList:
    """Neither tool says in a list what it is for. Without `verb`, the file's name or its entries have to show it."""
    check_size(name, len(data), MAX_GLOSSARY_BYTES)
    text = "" if is_workbook(data) else Source({name: data}, encoding).text
    is_galtransl = not is_workbook(data) and not name.lower().endswith(".json") and not looks_like_json(text)
    rows = _galtransl_rows(text) if is_galtransl else _gacha_rows(data, text, name)
    verb = verb or verb_named_by(name) or _verb_shown_by(rows, name)
    convert = _galtransl_rule if is_galtransl else _gacha_rule
    rules, skipped = [], []
    for row in rows:
        try:
            rules.append((row, convert(row.cells, verb)))
        except _InexpressibleError as error:
            skipped.append(Skipped(row.place, tidy(" ".join(row.cells[:4])), str(error), _WHY[str(error)]))
    if is_galtransl:
        rules.sort(key=lambda pair: _galtransl_order(pair[0]))
    return RuleList(verb, "".join(rule for _, rule in rules), len(rules), skipped)


def _verb_shown_by(rows: list[Row], name: str) -> Verb:
    pairs = [row.cells[:2] for row in rows if len(row.cells) > 1 and row.cells[0] not in _CONDITIONS]
    if pairs and not any(new for _, new in pairs):
        return "protect"
    if 2 * sum(has_kana(old) for old, _ in pairs) > len(pairs):
        return "before"
    if any(is_chinese(old) for old, _ in pairs) and not any(has_kana(old) for old, _ in pairs):
        return "after"
    cause = msg(
        "Cannot tell whether {name} is to replace before translating, to replace after it, or to protect.", name=name
    )
    fix = msg("Say which with --kind, or put 译前, 译后 or 保护 in its name.").on_page(
        msg("Choose which under “It holds”.")
    )
    raise FileError(sentences(cause, fix), reason="rule_verb")


def _galtransl_rows(text: str) -> list[Row]:
    rows = []
    above: list[str] = []
    for line in lines(text):
        cells = line.text.replace("    ", "\t").split("\t")
        if not line.text.strip() or (COMMENT.match(line.text) and (len(cells) == 1 or line.text.startswith("//"))):
            continue
        cells = [_PYTHON_ESCAPE.sub(lambda escape: _CONTROLS.get(escape[1], escape[1]), cell) for cell in cells]
        if cells[0] in _CONDITIONS and len(cells) > 1:
            above = above if above and cells[1].strip() in _AS_ABOVE else cells[:2]
            cells[:2] = above
        rows.append(Row(line.place, cells))
    return rows


def _galtransl_order(row: Row) -> int:
    """By default it replaces the longest text first."""
    sought = row.cells[2:3] if row.cells[0] in _CONDITIONS else row.cells[:1]
    return -len(re.sub(r"^[1^]\^", "", "".join(sought)))


def _galtransl_rule(cells: list[str], verb: Verb) -> str:
    if cells[0] in ("mono", "diag"):
        raise _InexpressibleError("scene")
    conditional = cells[0] in _CONDITIONS
    if conditional and _CONDITIONS[cells[0]] != verb:
        raise _InexpressibleError("source_condition")
    rest = cells[2:] if conditional else cells
    if len(rest) < (1 if verb == "protect" else 2) or not rest[0].removeprefix("^^").removeprefix("1^"):
        raise _InexpressibleError("no_replacement")
    old, new, *remarks = [*rest, ""]
    if old.startswith("^^"):
        pattern = f"(?<={_OPENING}){re.escape(old[2:])}"
    elif old.startswith("1^"):
        pattern = "{0}(?<!{0}(?s:.*){0})".format(re.escape(old[2:]))
    elif not conditional:
        return _plain_rule(verb, old, new, " ".join(remarks))
    else:
        pattern = re.escape(old)
    if conditional:
        pattern += rf"(?<=\A{_galtransl_condition(cells[1])}(?s:.*))"
    return _rule(verb, pattern, new.replace("\\", "\\\\"), " ".join(remarks))


def _galtransl_condition(condition: str) -> str:
    """A pattern that matches nothing, at the start of a text that meets the condition."""
    needs_all = "[and]" in condition
    tests = []
    for word in map(str.strip, condition.split("[and]" if needs_all else "[or]")):
        where = _OPENING if word.startswith(">") else "(?s:.*)"
        word = word.removeprefix(">").removesuffix("<")
        if sought := re.escape(word.removeprefix("!")):
            tests.append(f"(?!{where}{sought})" if word.startswith("!") else f"(?={where}{sought})")
    return "".join(tests) if needs_all else f"(?:{'|'.join(tests)})"


def _gacha_rows(data: bytes, text: str, name: str) -> list[Row]:
    """Each has the cells of `_GACHA_KEYS`."""
    if is_workbook(data):
        rows = (row for sheet in read_sheets(data, name, log.warning) for row in sheet)
        return [Row(row.place, row.cells[:5]) for row in rows if row.cells[:2] != ["src", "dst"]]
    return list(_gacha_objects(jsontext.load(jsontext.standard(text), name), name))


def _gacha_objects(items: object, name: str) -> Iterator[Row]:
    if isinstance(items, dict):
        items = [{"src": old, "dst": new} for old, new in items.items()]
    for number, item in enumerate(items if isinstance(items, list) else [items], 1):
        cells = [item.get(key) or "" for key in _GACHA_KEYS] if isinstance(item, dict) and "src" in item else [None]
        if not all(isinstance(cell, str | bool) for cell in cells):
            message = msg(
                '{name} is not a list of rules at entry {number}. Write [{{"src": "…", "dst": "…"}}].',
                name=name,
                number=number,
            )
            raise FileError(message, reason="not_glossary")
        yield Row(f"entry {number}", [str(cell) for cell in cells])


def _gacha_rule(cells: list[str], verb: Verb) -> str:
    old, new, remark, is_pattern, heeds_case = cells
    if not old:
        raise _InexpressibleError("no_replacement")
    any_case = "(?i)" * ((verb == "protect" or heeds_case.lower() != "true") and old.lower() != old.upper())
    if verb != "protect" and is_pattern.lower() != "true":
        if not any_case:
            return _plain_rule(verb, old, new, remark)
        return _rule(verb, any_case + re.escape(old), new.replace("\\", "\\\\"), remark)
    # It works on one line at a time.
    pattern = "(?m)" * bool(re.search(r"(?<![\[\\])[$^]", old)) + any_case + _from_javascript(old)
    rule = _rule(verb, pattern, _TEMPLATE_BACKSLASH.sub(lambda backslash: backslash[1] or "\\\\", new), remark)
    if verb == "protect" and any(match[0] for match in patterns.finditer(pattern, " ")):
        raise _InexpressibleError("spaces")
    return rule


def _from_javascript(pattern: str) -> str:
    """The same in Python's spelling. There \\w and \\d would match Japanese too."""
    in_class = False

    def respelled(token: re.Match[str]) -> str:
        nonlocal in_class
        if token[0] in "[]":
            was_in_class, in_class = in_class, token[0] == "["
            return r"\[" if was_in_class and in_class else token[0]
        if token[1] or token[2]:
            return rf"\U{int(token[1], 16):08x}" if token[1] else rf"\g{token[2]}"
        if in_class:
            return _ASCII_CLASSES.get(token[0], token[0])
        if token[0].lower() in (*_ASCII_CLASSES, r"\b"):
            return f"(?a:{token[0]})"
        return "(?s:.)" if token[0] == "[^]" else token[0]

    return _JAVASCRIPT.sub(respelled, pattern)


def _plain_rule(verb: Verb, old: str, new: str, remark: str) -> str:
    """In the plain form, if the syntax of a rules file leaves both texts as they are."""
    if all(text == text.strip() and text.isprintable() and not re.search("=>|^[/:：]|=$", text) for text in (old, new)):
        return _line(verb, old, new, remark)
    return _rule(verb, re.escape(old), new.replace("\\", "\\\\"), remark)


def _rule(verb: Verb, pattern: str, template: str, remark: str) -> str:
    pattern = re.sub(r"\\?(\s|(?<==)>)|\\.", _by_code, pattern, flags=re.DOTALL)
    template = re.sub(r"(\s)", _by_code, template) if verb != "protect" else ""
    try:
        patterns.check(pattern, template)
    except ValueError:
        raise _InexpressibleError("bad_pattern") from None
    return _line(verb, f"/{pattern}/", template, remark)


def _by_code(match: re.Match[str]) -> str:
    """A character that would end a rule or be trimmed from it, by its code."""
    return rf"\u{ord(match[1]):04x}" if match[1] else match[0]


def _line(verb: Verb, old: str, new: str, remark: str) -> str:
    rule = f"protect {old}" if verb == "protect" else f"{verb} {old} => {new}".rstrip()
    comment = " ".join(remark.removeprefix("//").split())
    return (f"# {comment}\n" * bool(comment) + rule + "\n").encode(errors="replace").decode()
