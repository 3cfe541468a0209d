"""Settings of file translation."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from sakura.i18n import msg
from sakura.settings.base import Flag, Options


def _known(encoding: str | None) -> str | None:
    try:
        if encoding is not None:
            "".encode(encoding)
    except (LookupError, UnicodeError):
        raise ValueError(msg("it is not an encoding; try utf-8, cp932, euc-jp or gb18030")) from None
    return encoding


Encoding = Annotated[str | None, AfterValidator(_known)]
ProjectName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\r\n\x00]*$")
]


class FileOptions(Options):
    heading = msg("Files")

    project: Annotated[ProjectName | None, Flag("NAME")] = Field(
        None,
        description=msg(
            "The series or game that the work belongs to, with its own glossary, rules and memory. "
            "A missing one is created. A server's plain-text routes then answer from it too."
        ),
    )
    encoding: Annotated[Encoding, Flag("NAME")] = Field(
        None, description=msg("The encoding of text sources, such as cp932. Default: detected for each file.")
    )
    translate_title: bool = Field(True, description=msg("Keep a book's own title in Japanese."))
    keep_speakers: bool = Field(
        False,
        description=msg("Leave speakers' names in games as they are: some games find voices and colours by them."),
    )
    from_keys: bool = Field(
        False,
        description=msg("Translate a game table from its keys, even where an entry has a value in another language."),
    )
