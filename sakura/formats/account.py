"""What a reader has to say besides its segments: the Japanese that it does not translate, and its warnings.

The codes are part of the HTTP API, and the page words each of them.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Literal, NamedTuple, Self, TypedDict

from sakura.i18n import Text, msg

Action = Literal["dropped", "kept"]

_EXAMPLES = 200
_EXAMPLE_LENGTH = 80


class Reason(StrEnum):
    """Why a piece of text is no segment. What is dropped goes when its sentence is translated; what is kept stays."""

    action: Action
    label: Text

    def __new__(cls, code: str, action: Action, label: Text) -> Self:
        reason = str.__new__(cls, code)
        reason._value_, reason.action, reason.label = code, action, label
        return reason

    RUBY = "ruby", "dropped", msg("readings (ruby)")
    GUESSED_RUBY = "guessed_ruby", "dropped", msg("brackets guessed to hold a reading")
    WORD_NOTE = "word_note", "dropped", msg("editors' notes on Japanese words")
    SPACE_STYLE = "space_style", "dropped", msg("the styling of mere spaces")

    GUESSED_WORDS = "guessed_words", "kept", msg("brackets guessed to be part of the sentence, and translated with it")
    OTHER_RUBY = "other_ruby", "kept", msg("readings and notes in lines that need no translation")
    CHINESE = "chinese", "kept", msg("text that is already Chinese")
    TRANSLATED = "translated", "kept", msg("text that already has a translation")
    COLOPHON = "colophon", "kept", msg("the legend and the colophon")
    LAYOUT_NOTE = "layout_note", "kept", msg("editors' notes on layout and pictures")
    COMMENT = "comment", "kept", msg("comments")
    CODE = "code", "kept", msg("code, scripts and formulas")
    MARKUP = "markup", "kept", msg("text inside tags, styles and control codes")
    METADATA = "metadata", "kept", msg("headers, authors' names and other metadata")
    PICTURE = "picture", "kept", msg("pictures and their descriptions")
    NO_TRANSLATE = "no_translate", "kept", msg("text marked as not to be translated")
    FILE_NAME = "file_name", "kept", msg("file names and addresses")
    IDENTIFIER = "identifier", "kept", msg("keys and names that a program looks up")
    COMPARED = "compared", "kept", msg("text that a game compares with other text")
    PLUGIN = "plugin", "kept", msg("settings and commands of a game's plugins")
    SPEAKER = "speaker", "kept", msg("speakers' names")
    RULE = "rule", "kept", msg("text that one of your rules keeps")
    PATTERN = "pattern", "kept", msg("regular expressions")
    NOT_SHOWN = "not_shown", "kept", msg("text that is never shown")
    OTHER_FIELD = "other_field", "kept", msg("fields that are not known to hold text")


Noted = list[tuple[Reason, str]]
"""What is left out of one passage, gathered while it is read."""


class Omission(NamedTuple):
    """A piece of text that the model is not given to translate."""

    reason: Reason
    place: str
    text: str


class Notice(NamedTuple):
    """A warning about a file as a whole."""

    code: str
    message: str
    """With the file's name. It is a `Text` until it is stored."""
    values: Mapping[str, str | int]
    """What the message names, for wording it in another language."""


class Example(TypedDict):
    place: str
    text: str


class Tally(TypedDict):
    """The omissions of one reason, as JSON."""

    action: Action
    reason: str
    label: Text
    count: int
    places: list[Example]
    """The first few hundred."""


def tally(omissions: Iterable[Omission]) -> list[Tally]:
    """One entry for each reason that occurs, in the order of `Reason`."""
    found = {
        reason: Tally(action=reason.action, reason=reason.value, label=reason.label, count=0, places=[])
        for reason in Reason
    }
    for reason, place, text in omissions:
        entry = found[reason]
        entry["count"] += 1
        if entry["count"] <= _EXAMPLES:
            shown = " ".join(text[:_EXAMPLE_LENGTH].split()).encode(errors="replace").decode()
            entry["places"].append(Example(place=place, text=shown + "…" * (len(text) > _EXAMPLE_LENGTH)))
    return [entry for entry in found.values() if entry["count"]]
