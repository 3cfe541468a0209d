"""What was measured of llama.cpp and the GPU engine on this machine, which decides a GGUF file's default."""

import math
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from sakura.errors import SetupError
from sakura.i18n import Audience, Text, localize, msg, recognized, sentences, verbatim
from sakura.models.gguf.split import first_part
from sakura.settings import Settings
from sakura.utils.hardware import Hardware, detect
from sakura.utils.paths import with_home

ENGINE_NAMES = {"llamacpp": verbatim("llama.cpp"), "transformers": msg("the GPU engine")}


class Timing(BaseModel):
    slots: int
    single: float
    """Tokens a second on one stream."""
    batch: float
    """Tokens a second with every slot busy."""
    first_token: float
    """Seconds, on one stream."""
    book_minutes: float

    @property
    def speed(self) -> float:
        """A game's single lines and a book's batches count equally."""
        return math.sqrt(self.single * self.batch)


class Comparison(BaseModel):
    timings: dict[str, Timing] = {}
    failures: dict[str, str] = {}
    """Why an engine has no timing."""
    page_failures: dict[str, str] = {}
    """The same in the page's terms, which a message loses when it is stored."""

    def failure(self, engine: str) -> Text:
        usual = self.failures[engine]
        return recognized(usual).on_page(recognized(self.page_failures.get(engine, usual)))

    @property
    def faster(self) -> str:
        return max(self.timings, key=lambda engine: self.timings[engine].speed, default="llamacpp")


_RECORDS = TypeAdapter(dict[str, dict[str, Comparison]])
"""By model, and then by card."""


def recall(settings: Settings, hardware: Hardware | None = None) -> Comparison | None:
    """That of the settings' model on this machine's card."""
    by_card = _read(settings).get(_model_key(settings))
    return by_card.get(_card_key(hardware or detect())) if by_card else None


def remember(settings: Settings, comparison: Comparison) -> None:
    records, path = _read(settings), _path(settings)
    comparison.page_failures = {name: localize(why, Audience(page=True)) for name, why in comparison.failures.items()}
    records.setdefault(_model_key(settings), {})[_card_key(detect())] = comparison
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        (new := path.with_suffix(".new")).write_bytes(_RECORDS.dump_json(records, indent=2))
        new.replace(path)
    except OSError as error:
        cause = msg("The comparison cannot be kept in {path} ({cause}).", path=path, cause=recognized(error.strerror))
        fix = msg("Set --data_dir.").on_page(
            msg("Check the folder's permissions and the antivirus program, and press Try again.")
        )
        raise SetupError(sentences(cause, fix)) from error


def forget_all(settings: Settings) -> None:
    _path(settings).unlink(missing_ok=True)


def _path(settings: Settings) -> Path:
    return settings.data_folder / "engine-comparisons.json"


def _read(settings: Settings) -> dict[str, dict[str, Comparison]]:
    try:
        return _RECORDS.validate_json(_path(settings).read_bytes())
    except (OSError, ValueError):
        return {}


def _model_key(settings: Settings) -> str:
    """It outlasts a move to another folder."""
    path = with_home(settings.model_name_or_path or "")
    try:
        path = path.with_name(first_part(path.name))
        return f"{path.name.encode(errors='replace').decode()}, {path.stat().st_size} bytes"
    except (OSError, ValueError):
        return ""


def _card_key(hardware: Hardware) -> str:
    return " and ".join(gpu.name for gpu in hardware.gpus) or "CPU"
