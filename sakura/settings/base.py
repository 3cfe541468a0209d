"""What a group of settings is made of."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo

from sakura.i18n import Text


class Options(BaseModel):
    """A group of settings."""

    heading: ClassVar[Text]
    """In --help and in the docs."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    def without(self, names: Collection[str]) -> Self:
        """A copy in which those were never given."""
        return self.model_construct(**{name: getattr(self, name) for name in self.model_fields_set.difference(names)})


@dataclass(frozen=True)
class Flag:
    """What a field's `Annotated` type may add about its flag."""

    metavar: str | None = None
    aliases: tuple[str, ...] = ()
    """Other spellings, with their dashes."""
    backends: tuple[str, ...] = ()
    """The backends that honour it; the others refuse any value but the default. Empty is all of them."""
    several: bool = False
    """Whether a list's values may all follow one flag, where the command has no operands to confuse them with."""


def flag_of(field: FieldInfo) -> Flag:
    return next((item for item in field.metadata if isinstance(item, Flag)), Flag())


def flag_name(name: str) -> str:
    """A setting's flag, as messages and --help spell it."""
    return f"--no-{name[3:]}" if name.startswith("no_") else f"--{name}"
