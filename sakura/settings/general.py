"""Settings of every command."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from sakura.settings.base import Flag, Options
from sakura.utils.paths import with_home

LogLevel = Literal["trace", "debug", "info", "warning", "error", "critical"]


class GeneralOptions(Options):
    """General"""

    config: Annotated[Path | None, Flag("FILE")] = Field(None, description="A YAML file of settings.")
    data_dir: Annotated[Path | None, Flag("DIR")] = Field(
        None, description="Where all stored data goes. Default: the user's application data folder."
    )
    log: Annotated[LogLevel, BeforeValidator(lambda level: str(level).lower()), Flag("LEVEL", ("-l",))] = Field(
        "info", description="trace, debug, info, warning, error or critical. Texts are logged from debug down."
    )
    log_format: Annotated[Literal["text", "json"], BeforeValidator(lambda form: str(form).lower()), Flag("FORM")] = (
        Field("text", description="text, or json for one object a line.")
    )

    @property
    def data_folder(self) -> Path:
        """The folder of stored data, which may not exist yet."""
        from platformdirs import user_data_path

        return with_home(self.data_dir) if self.data_dir else user_data_path("sakura-server", appauthor=False)
