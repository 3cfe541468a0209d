"""Settings of how text is translated."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from sakura.i18n import msg
from sakura.settings.base import Flag, Options
from sakura.settings.files import Encoding


class TranslationOptions(Options):
    heading = msg("Translation")

    text_length: Annotated[int, Flag("N")] = Field(
        512, ge=1, description=msg("Characters of source text in a request.")
    )
    glossary: Annotated[Path | None, Flag("FILE")] = Field(
        None, description=msg("Names and terms to keep the same, for files and the plain translate routes.")
    )
    glossary_encoding: Annotated[Encoding, Flag("NAME")] = Field(
        None, description=msg("The encoding of the --glossary file, such as gb18030. Default: detected.")
    )
    rules: Annotated[Path | None, Flag("FILE")] = Field(
        None, description=msg("Patterns to protect, and replacements to make before and after translating.")
    )
    guard: bool = Field(True, description=msg("The guard, on by default, mends loops and lost lines, codes and terms."))
    guard_strict: bool = Field(
        True,
        description=msg(
            "By default a streamed translation is mended too, and each of several lines is sent once it is "
            "sure. Without that, tokens are sent as they come, and faults only get a warning."
        ),
    )
