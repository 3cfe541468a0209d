"""The user's own patterns to protect, replacements to make and repairs to turn off, and the file that lists them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from sakura.errors import FileError
from sakura.i18n import listed, msg, sentences
from sakura.translate.codes import Codes
from sakura.utils import patterns

REPAIRS = ("echo", "notes", "script", "spaces", "repeats", "marks", "labels", "quotes", "brackets", "symbols")
"""The names of the guard's repairs."""

_RULE = re.compile(r"(protect|before|after|replace|off|keep|translate|plugin)(?:\s*[:：]\s*|\s+)(.+)", re.IGNORECASE)
_ARROWS = (r"(?<!\s)\s*=>\s*", r"(?<!\s)\s+->(?:\s+|$)", r"\t+", r"->")
_FORMS = msg(
    "Write `protect TEXT`, `before TEXT => NEW`, `after TEXT => NEW`, `replace TEXT => NEW` or `off REPAIR`, "
    "and for a game `keep TEXT`, `translate TEXT` or `plugin NAME`; TEXT between slashes is a /pattern/."
)


@dataclass(frozen=True)
class Rules:
    """Texts are regular expressions, and each replacement is a template for `re.sub`. Equal rules have one `repr`."""

    protect: tuple[str, ...] = ()
    before: tuple[tuple[str, str], ...] = ()
    after: tuple[tuple[str, str], ...] = ()
    off: tuple[str, ...] = ()
    """Those of `REPAIRS` that are not made."""
    reading: tuple[tuple[str, str], ...] = ()
    """How game files are read: `keep`, `translate` or `plugin`, with a text. The translator ignores it."""
    replacements: tuple[tuple[str, str], ...] = ()
    """As `after`, and after those, but never within a control code."""

    @classmethod
    def parse(cls, text: str, name: str = "") -> Self:
        """Read a rules file's text. `name` is the file's, for messages."""
        protect: list[str] = []
        off: set[str] = set()
        reading: list[tuple[str, str]] = []
        replacements: dict[str, list[tuple[str, str]]] = {"before": [], "after": [], "replace": []}
        for number, line in enumerate(map(str.strip, text.removeprefix("\ufeff").splitlines()), 1):
            if not line or line.startswith(("#", "//")):
                continue
            try:
                if not (rule := _RULE.fullmatch(line)):
                    raise ValueError(msg("this is not a rule"))
                verb, rest = rule[1].lower(), rule[2]
                if verb == "protect":
                    protect.append(_pattern(rest))
                elif verb == "off":
                    off.update(map(_repair, re.findall(r"[^\s,，、]+", rest.lower())))
                elif verb in replacements:
                    replacements[verb].append(_replacement(rest))
                else:
                    reading.append((verb, _pattern(rest)))
            except ValueError as error:
                fault = msg("Line {line} of {name}: {cause}.", line=number, name=name or msg("the rules"), cause=error)
                raise FileError(sentences(fault, _FORMS), reason="bad_rule", line=number) from None
        before, after, words = map(tuple, replacements.values())
        return cls(tuple(protect), before, after, tuple(sorted(off)), tuple(reading), words)

    def protecting(self, further: Iterable[str]) -> Self:
        """These rules, with a document's own patterns added."""
        return replace(self, protect=tuple(dict.fromkeys((*self.protect, *further))))

    def code_spans(self, text: str, source: str = "") -> list[tuple[int, int]]:
        """Where the control codes of a text are. A translation's are also those that are protected in its `source`."""
        return Codes(f"{source}\n{text}", self.protect).spans(text)

    def prepare(self, source: str) -> str:
        return _apply(self.before, source)

    def finish(self, translation: str, source: str = "") -> str:
        text = _apply(self.after, translation)
        if not self.replacements:
            return text
        return self.outside_codes(text, source, lambda words: _apply(self.replacements, words))

    def outside_codes(self, text: str, source: str, change: Callable[[str], str]) -> str:
        """A translation with `change` made to each stretch between its control codes."""
        parts: list[str] = []
        done = 0
        for start, end in [*self.code_spans(text, source), (len(text), len(text))]:
            parts += change(text[done:start]), text[start:end]
            done = end
        return "".join(parts)


def replacement_rule(old: str, new: str) -> str:
    """The line of a rules file that replaces one plain text with another."""
    plain = f"replace {old} => {new}".rstrip()
    with suppress(FileError):
        if Rules.parse(plain) == Rules(replacements=((re.escape(old), new.replace("\\", "\\\\")),)):
            return plain
    old, new = (re.sub(r"\W", lambda sign: f"\\U{ord(sign[0]):08x}", text) for text in (old, new))
    return f"replace /{old}/ => {new}".rstrip()


def _apply(replacements: tuple[tuple[str, str], ...], text: str) -> str:
    for pattern, template in replacements:
        text = patterns.sub(pattern, template, text)
    return text


def _is_pattern(text: str) -> bool:
    return len(text) > 2 and text[0] == text[-1] == "/"


def _pattern(text: str) -> str:
    if not text:
        raise ValueError(msg("there is nothing to look for"))
    if not _is_pattern(text):
        return re.escape(text)
    patterns.check(text[1:-1])
    return text[1:-1]


def _repair(name: str) -> str:
    if name not in REPAIRS:
        raise ValueError(msg("there is no repair named {name}, only {names}", name=name[:40], names=listed(REPAIRS)))
    return name


def _replacement(text: str) -> tuple[str, str]:
    for arrow in _ARROWS:
        if len(sides := re.split(arrow, text, maxsplit=1)) == 2:
            old, new = sides
            pair = _pattern(old), new if _is_pattern(old) else new.replace("\\", "\\\\")
            patterns.check(*pair)  # A template that names a missing group fails here, and not in the middle of a job.
            return pair
    raise ValueError(msg("a replacement needs `=>`"))
