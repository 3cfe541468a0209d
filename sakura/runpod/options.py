"""The variables that shape the worker itself, and not its engine."""

import os
from typing import Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from sakura.errors import SetupError
from sakura.i18n import msg
from sakura.i18n.validation import reason
from sakura.runpod.batches import Batching

MAX_JOBS = 4096


def variable(name: str) -> str:
    """Its value, or an empty string. RunPod's templates write `None` for a value that is left out."""
    value = os.environ.get(name, "").strip()
    return "" if value == "None" else value


def _either(name: str) -> AliasChoices:
    """RunPod's manual has the prefix, and its worker reads the name without."""
    return AliasChoices(f"DEFAULT_{name}", name)


class WorkerOptions(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    jobs: int | None = Field(None, ge=1, le=MAX_JOBS, validation_alias="MAX_CONCURRENCY")
    raw_openai_output: bool = Field(True, validation_alias="RAW_OPENAI_OUTPUT")
    least: int = Field(1, ge=1, validation_alias=_either("MIN_BATCH_SIZE"))
    growth: float = Field(3, gt=0, validation_alias=_either("BATCH_SIZE_GROWTH_FACTOR"))
    most: int = Field(50, ge=1, validation_alias="DEFAULT_BATCH_SIZE")

    @classmethod
    def read(cls) -> Self:
        try:
            return cls.model_validate({name: value for name in os.environ if (value := variable(name))})
        except ValidationError as error:
            raise SetupError(
                *(
                    msg(
                        "{name} has a bad value {value}. {cause}.",
                        name=bad["loc"][0],
                        value=repr(bad["input"]),
                        cause=reason(bad),
                    )
                    for bad in error.errors()
                )
            ) from None

    @property
    def batching(self) -> Batching:
        return Batching(self.least, self.growth, self.most)
