"""Messages for people. Each is written in English, and put into its reader's language where it leaves the program."""

from sakura.i18n.text import (
    Audience,
    Language,
    Text,
    first_line,
    join,
    listed,
    localize,
    msg,
    plural,
    recognized,
    sentences,
    verbatim,
)

__all__ = [
    "Audience",
    "Language",
    "Text",
    "first_line",
    "join",
    "listed",
    "localize",
    "msg",
    "plural",
    "recognized",
    "sentences",
    "verbatim",
]
