"""Settings of how text is translated."""

from typing import Annotated

from pydantic import Field

from sakura.settings.base import Flag, Options


class TranslationOptions(Options):
    """Translation"""

    text_length: Annotated[int, Flag("N")] = Field(512, ge=1, description="Characters of source text in a request.")
