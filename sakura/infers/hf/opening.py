"""Read a model's tokenizer and shape, and load its weights on the tuned path or else on the plain one.

transformers takes several seconds to import, and a GGUF file on the tuned path has no use for it.
"""

import gc
import logging
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from sakura.errors import SakuraError
from sakura.i18n import msg, recognized
from sakura.infers.hf.checkpoint import Checkpoint
from sakura.infers.hf.config import full_config
from sakura.infers.hf.devices import best_device, choose_dtype, spare_memory
from sakura.infers.hf.engine import Runner
from sakura.infers.hf.failures import summary
from sakura.infers.hf.files import download
from sakura.infers.hf.gguf.checkpoint import GgufCheckpoint
from sakura.infers.hf.gguf.config import config_values
from sakura.infers.hf.gguf.tokenizer import GgufTokenizer
from sakura.infers.hf.tuned.support import Untunable, require_machine, require_model
from sakura.models.gguf.identify import gguf_path, read_parts
from sakura.models.identity import Model
from sakura.settings import Settings

log = logging.getLogger(__name__)


class ModelFiles(NamedTuple):
    checkpoint: Checkpoint | GgufCheckpoint
    config: Any
    """transformers' own, or for a GGUF file a namespace with the same attributes."""
    tokenizer: Any
    vocabulary: int


def read_files(settings: Settings, model: Model) -> ModelFiles:
    if path := gguf_path(model):
        header = read_parts(path, whole=True)
        config: Any = SimpleNamespace(**config_values(header))
        return ModelFiles(GgufCheckpoint(header), config, GgufTokenizer(header.values), config.vocab_size)
    import transformers

    transformers.logging.disable_progress_bar()
    folder, trust = model.path or download(model, settings.revision), settings.trust_remote_code
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=trust)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=trust)
    return ModelFiles(Checkpoint(folder, model), config, tokenizer, config.get_text_config().vocab_size)


def open_runner(files: ModelFiles, settings: Settings, model: Model, context: int) -> tuple[Runner, Any]:
    """The runner, and transformers' model if it is the plain one."""
    device = best_device()
    dtype = choose_dtype(settings.dtype, model, device)
    log.info("Running on %s in %s", device, str(dtype).removeprefix("torch."))
    if device.type == "cuda" and not settings.enforce_eager:
        try:
            require_model(files.config, model.quantization, dtype)
            require_machine(device)
            from sakura.infers.hf.tuned.loading import load_runner

            return load_runner(files.checkpoint, files.config, settings, device, dtype, context), None
        except SakuraError:
            raise
        except Exception as error:
            # Triton builds its launchers with a C compiler, and may not know the newest GPU or the oldest driver.
            log.debug("The tuned GPU path failed to start", exc_info=True)
            reason = (
                recognized(error)
                if isinstance(error, Untunable)
                else msg("it failed to start ({cause})", cause=summary(error))
            )
            log.warning(
                msg("The tuned GPU path is off because {cause}. The plain path is several times slower.", cause=reason)
            )
        gc.collect()
    from sakura.infers.hf.plain.loading import load_model
    from sakura.infers.hf.plain.runner import PlainRunner

    loaded = load_model(files.checkpoint, full_config(files.config), settings, device, dtype)
    return PlainRunner(loaded, context, settings.max_concurrency, partial(spare_memory, settings=settings)), loaded
