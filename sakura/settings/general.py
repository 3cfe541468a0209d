"""Settings of every command."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from sakura.i18n import Language, msg
from sakura.i18n.system import language_named
from sakura.settings.base import Flag, Options
from sakura.utils.paths import with_home

LogLevel = Literal["trace", "debug", "info", "warning", "error", "critical"]


def _language(name: object) -> Language | None:
    if name is None or str(name).lower() == "auto":
        return None
    if language := language_named(str(name)):
        return language
    raise ValueError(msg("it must be zh for Chinese, en for English, or auto"))


class GeneralOptions(Options):
    heading = msg("General")

    language: Annotated[Language | None, BeforeValidator(_language), Flag("zh|en")] = Field(
        None,
        description=msg("The language of messages in the terminal. The log stays English. Default: the system's."),
    )
    config: Annotated[Path | None, Flag("FILE")] = Field(None, description=msg("A YAML file of settings."))
    data_dir: Annotated[Path | None, Flag("DIR")] = Field(
        None, description=msg("Where all stored data goes. Default: the user's application data folder.")
    )
    log: Annotated[LogLevel, BeforeValidator(lambda level: str(level).lower()), Flag("LEVEL", ("-l",))] = Field(
        "info", description=msg("trace, debug, info, warning, error or critical. Texts are logged from debug down.")
    )
    log_format: Annotated[Literal["text", "json"], BeforeValidator(lambda form: str(form).lower()), Flag("FORM")] = (
        Field("text", description=msg("text, or json for one object a line."))
    )

    @property
    def data_folder(self) -> Path:
        """The folder of stored data, which may not exist yet."""
        from platformdirs import user_data_path

        return with_home(self.data_dir) if self.data_dir else user_data_path("sakura-server", appauthor=False)
