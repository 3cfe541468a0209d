"""A string that is English wherever it goes, and can still be put into another language.

A message is often made far from its reader: in a job's thread, in the engine's process, or before anyone has asked.
The same one may go to the log in English and to a page in Chinese, so it cannot be translated where it is made.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

from sakura.i18n import catalog

Language = Literal["en", "zh"]

_FULL_STOPS = ("。", "！", "？")
"""Chinese has no space after a sentence."""
_SENTENCE_END = re.compile(r"(?<=[.?]) ")
_MOST_SENTENCES = 8
_NESTED = ("cause", "fix")
"""The placeholders that hold another message. Any other may hold a user's text, which is never taken for ours."""


class Audience(NamedTuple):
    language: Language = "en"
    page: bool = False
    """Whether they are using the page, where a fix names a control and not a flag."""


class Text(str):
    """Slicing, adding or formatting one gives a plain English string, so combine them with this module's functions."""

    def __str__(self) -> Self:
        """So that `str(error)` is still a `Text`."""
        return self

    def _localize(self, audience: Audience) -> str:
        return str.__str__(self)

    def on_page(self, other: "Text") -> "Text":
        """This, but `other` for a user of the page."""
        both = _Alternatives(self)
        both.usual, both.page = self, other
        return both


class _Filled(Text):
    template: str
    values: dict[str, str]

    def _localize(self, audience: Audience) -> str:
        values = {name: localize(value, audience) for name, value in self.values.items()}
        for name, value in self.values.items():
            if isinstance(value, _Recognized) and value.endswith("。"):  # A Chinese Windows ends its errors so.
                values[name] = values[name].removesuffix("。")
        return self._wording(audience.language).format_map(values)

    def _wording(self, language: Language) -> str:
        return catalog.chinese().get(self.template, self.template) if language == "zh" else self.template


class _Alternatives(Text):
    usual: Text
    page: Text

    def _localize(self, audience: Audience) -> str:
        return localize(self.page if audience.page else self.usual, audience)


class _Joined(Text):
    separator: str
    parts: list[str]

    def _localize(self, audience: Audience) -> str:
        separator = localize(self.separator, audience)
        parts = [localize(part, audience) for part in self.parts]
        unspaced = _FULL_STOPS if audience.language == "zh" and separator == " " else ()
        led = [part if part.endswith(unspaced) else part + separator for part in parts[:-1]]
        return "".join(led + parts[-1:])


class _FirstLine(Text):
    whole: str

    def _localize(self, audience: Audience) -> str:
        return localize(self.whole, audience).partition("\n")[0]


class _Recognized(Text):
    def _localize(self, audience: Audience) -> str:
        english = super()._localize(audience)
        if audience == Audience():
            return english
        whole = _known(english, ". ") if "\n" in english else None
        return localize(whole or join("\n", map(_known_sentences, english.split("\n"))), audience)


def _known(english: str, never: str | None) -> Text | None:
    if (found := catalog.match(english, never)) is None:
        return None
    template, values = found
    nested = {name: recognized(value) for name, value in values.items() if name in _NESTED}
    text = msg(template, **values | nested)
    for_page = catalog.page_templates().get(template)
    return text.on_page(msg(for_page, **values | nested)) if for_page else text


def _known_sentences(line: str) -> Text:
    """A line may be several messages. Each is the longest run of sentences that a catalog has."""
    rest = _SENTENCE_END.split(line, maxsplit=_MOST_SENTENCES)
    parts = []
    while rest:
        # A value may span sentences only if nothing matches otherwise, or "{name} failed." would swallow others.
        counts = range(len(rest), 0, -1)
        runs = ((count, _known(" ".join(rest[:count]), never)) for never in (". ", None) for count in counts)
        count, part = next(((count, text) for count, text in runs if text), (1, verbatim(rest[0])))
        parts.append(part)
        del rest[:count]
    return join(" ", parts)


def msg(template: str, /, **values: object) -> Text:
    """A message of the catalogs. `template` is a literal, and its placeholders are bare names: `{path}`."""
    strings = {name: recognized(v) if isinstance(v, BaseException) else str(v) for name, v in values.items()}
    text = _Filled(template.format_map(strings))
    text.template, text.values = template, strings
    return text


def plural(one: str, many: str, number: float, /, **values: object) -> Text:
    """`{count}` stands for the number, unless `values` spells it another way."""
    return msg(one if number == 1 else many, **{"count": number} | values)


def verbatim(value: object) -> Text:
    """What is the same in every language, such as a path or a user's own text. A message stays a message."""
    text = str(value)
    return text if isinstance(text, Text) else Text(text)


def recognized(value: object) -> Text:
    """English that was stored, or that a library or the system wrote. It is translated if a catalog has its pattern."""
    text = str(value)
    return text if isinstance(text, Text) else _Recognized(text)


def join(separator: str, parts: Iterable[object]) -> Text:
    strings = [str(part) for part in parts]
    text = _Joined(separator.join(strings))
    text.separator, text.parts = separator, strings
    return text


def sentences(*parts: Text | Literal[""] | None) -> Text:
    """One after another, leaving out the empty ones."""
    return join(" ", filter(None, parts))


def listed(items: Iterable[object]) -> Text:
    return join(msg(", "), items)


def first_line(value: object) -> Text:
    """Of a message that goes on with a program's output."""
    whole = recognized(value)
    text = _FirstLine(whole.partition("\n")[0])
    text.whole = whole
    return text


def localize(text: str, audience: Audience) -> str:
    """As a plain string. One that is no `Text` is left as it is."""
    return text._localize(audience) if isinstance(text, Text) else text
