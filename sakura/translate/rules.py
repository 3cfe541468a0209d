"""The user's own patterns to protect and replacements to make, and the file that lists them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from sakura.errors import FileError

_RULE = re.compile(r"(protect|before|after)(?:\s*[:：]\s*|\s+)(.+)", re.IGNORECASE)
_ARROWS = (r"(?<!\s)\s*=>\s*", r"(?<!\s)\s+->(?:\s+|$)", r"\t+", r"->")
_FORMS = "Write `protect TEXT`, `before TEXT => NEW` or `after TEXT => NEW`; TEXT between slashes is a /pattern/."


@dataclass(frozen=True)
class Rules:
    """All are regular expressions, and each replacement is a template for `re.sub`. Equal rules have one `repr`."""

    protect: tuple[str, ...] = ()
    before: tuple[tuple[str, str], ...] = ()
    after: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, text: str, name: str = "the rules") -> Self:
        """Read a rules file's text. `name` is for messages."""
        protect: list[str] = []
        replacements: dict[str, list[tuple[str, str]]] = {"before": [], "after": []}
        for number, line in enumerate(map(str.strip, text.removeprefix("\ufeff").splitlines()), 1):
            if not line or line.startswith(("#", "//")):
                continue
            try:
                if not (rule := _RULE.fullmatch(line)):
                    raise ValueError("this is not a rule")
                if rule[1].lower() == "protect":
                    protect.append(_pattern(rule[2]))
                else:
                    replacements[rule[1].lower()].append(_replacement(rule[2]))
            except (ValueError, IndexError, OverflowError, RecursionError, re.error) as error:
                raise FileError(f"Line {number} of {name}: {error}. {_FORMS}") from None
        return cls(tuple(protect), tuple(replacements["before"]), tuple(replacements["after"]))

    def protecting(self, patterns: Iterable[str]) -> Self:
        """These rules, with a document's own patterns added."""
        return replace(self, protect=tuple(dict.fromkeys((*self.protect, *patterns))))

    def prepare(self, source: str) -> str:
        return _apply(self.before, source)

    def finish(self, translation: str) -> str:
        return _apply(self.after, translation)


def _apply(replacements: tuple[tuple[str, str], ...], text: str) -> str:
    for pattern, template in replacements:
        text = re.sub(pattern, template, text)
    return text


def _is_pattern(text: str) -> bool:
    return len(text) > 2 and text[0] == text[-1] == "/"


def _pattern(text: str) -> str:
    if not text:
        raise ValueError("there is nothing to look for")
    return re.compile(text[1:-1]).pattern if _is_pattern(text) else re.escape(text)


def _replacement(text: str) -> tuple[str, str]:
    for arrow in _ARROWS:
        if len(sides := re.split(arrow, text, maxsplit=1)) == 2:
            old, new = sides
            pair = _pattern(old), new if _is_pattern(old) else new.replace("\\", "\\\\")
            re.sub(*pair, "")  # A template that names a missing group fails here, and not in the middle of a job.
            return pair
    raise ValueError("a replacement needs `=>`")
