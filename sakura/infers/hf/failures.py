"""Word what goes wrong while transformers loads a model."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import torch

from sakura.errors import SakuraError, SetupError
from sakura.i18n import Text, msg, recognized, sentences
from sakura.models.fixes import ANOTHER_MODEL, FREE_GPU_MEMORY
from sakura.models.identity import Model

log = logging.getLogger(__name__)


@contextmanager
def loading(model: Model) -> Iterator[None]:
    """Any failure inside becomes one of ours."""
    try:
        yield
    except SakuraError:
        raise
    except torch.cuda.OutOfMemoryError as error:
        cause = msg("{name} does not fit in the GPU's free memory.", name=model.name)
        fix = msg("Close other programs, or use a smaller or 4-bit model.").on_page(FREE_GPU_MEMORY)
        raise SetupError(sentences(cause, fix)) from error
    except Exception as error:
        log.debug("Loading failed", exc_info=True)
        cause = msg(
            "transformers {version} cannot load {name}: {cause}",
            version=version("transformers"),
            name=model.name,
            cause=summary(error),
        )
        raise SetupError(
            cause.on_page(sentences(msg("{name} cannot be loaded.", name=model.name), ANOTHER_MODEL, summary(error)))
        ) from error


def summary(error: Exception) -> Text:
    return recognized(" ".join(str(error).split())[:400] or repr(error))
