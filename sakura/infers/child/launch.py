"""Check a set-up for the transformers backend, and start its process."""

import logging

from sakura.errors import Problems, SetupError
from sakura.i18n import Text, msg
from sakura.infers.base import Backend
from sakura.infers.child.backend import ChildBackend
from sakura.infers.child.environment import engine_command
from sakura.infers.child.fit import engine_card, fit_tuned
from sakura.infers.child.worker import identify
from sakura.infers.hf.check import check
from sakura.infers.hf.files import download
from sakura.infers.legacy.check import check as check_legacy
from sakura.infers.legacy.check import is_legacy
from sakura.models.gguf.identify import is_gguf
from sakura.models.identity import Model
from sakura.models.sizing.shape import Shape
from sakura.settings import Settings
from sakura.utils.hardware import detect

log = logging.getLogger(__name__)


def examine(settings: Settings, problems: list[Text]) -> Model:
    """The start-up check. Memory is judged later, once any model that this one replaces has given its own back."""
    model = identify(settings, problems)
    installation = Problems()
    with installation:
        engine_command(settings, is_legacy(model))
    problems += installation + (check_legacy if is_legacy(model) else check)(settings, model)
    return model


def start(settings: Settings, model: Model) -> ChildBackend:
    if model.path is None:
        download(model, settings.revision)  # Here its progress is seen, and no time limit applies.
    gguf = is_gguf(settings.model_name_or_path)
    if gguf and not settings.enforce_eager:
        _check_memory(settings, model)
    backend = ChildBackend(engine_command(settings, is_legacy(model)), settings)
    if gguf and not settings.transformers:
        require_tuned(backend)
    return backend


def require_tuned(backend: Backend) -> None:
    """On an NVIDIA card, only the tuned path can rival llama.cpp. The engine has logged why that is off."""
    if not getattr(backend, "tuned", False) and engine_card(detect()):
        backend.close()
        raise SetupError(msg("Its tuned path is off, for a reason that the log gives."))


def _check_memory(settings: Settings, model: Model) -> None:
    card, shape = engine_card(detect()), Shape.of(model.config)
    if card and card.total and shape and model.meta:
        log.info("GPU engine: %s", fit_tuned(settings, shape, model.meta["size"], card).describe())
