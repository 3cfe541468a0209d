"""Settings of file translation."""

from typing import Annotated

from pydantic import AfterValidator, Field

from sakura.settings.base import Flag, Options


def _known(encoding: str | None) -> str | None:
    try:
        if encoding is not None:
            "".encode(encoding)
    except (LookupError, UnicodeError):
        raise ValueError("it is not an encoding; try utf-8, cp932, euc-jp or gb18030") from None
    return encoding


Encoding = Annotated[str | None, AfterValidator(_known)]


class FileOptions(Options):
    """Files"""

    encoding: Annotated[Encoding, Flag("NAME")] = Field(
        None, description="The encoding of text sources, such as cp932. Default: detected for each file."
    )
    translate_title: bool = Field(True, description="Keep a book's own title in Japanese.")
