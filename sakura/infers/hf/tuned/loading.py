"""Load a model for the tuned path, and share out the GPU's memory."""

import logging
import math
import time
from typing import Any

import torch

from sakura.errors import SetupError
from sakura.i18n import msg
from sakura.infers.hf.checkpoint import EMBEDDING, Checkpoint
from sakura.infers.hf.devices import spare_memory
from sakura.infers.hf.gguf.checkpoint import GgufCheckpoint
from sakura.infers.hf.tuned.kernels.launch import gpu
from sakura.infers.hf.tuned.memory import GRAPH_MEMORY, TYPICAL_REQUEST, cache_size, slot_count
from sakura.infers.hf.tuned.qwen import Qwen
from sakura.infers.hf.tuned.runner import TunedRunner
from sakura.infers.hf.tuned.support import Untunable
from sakura.infers.hf.tuned.timing import choose_tilings
from sakura.models.fixes import about_flags
from sakura.settings import Settings

log = logging.getLogger(__name__)

_ROOMY = 4 * 2**30
"""With less than this beside the weights, memory counts for more than a little speed."""


def load_runner(
    checkpoint: Checkpoint | GgufCheckpoint,
    config: Any,
    settings: Settings,
    device: torch.device,
    dtype: torch.dtype,
    context: int,
) -> TunedRunner:
    with torch.cuda.device(device):
        started = time.monotonic()
        size = checkpoint.size // (2 if getattr(config, "dtype", None) == torch.float32 else 1)
        room = spare_memory(device, settings) - size
        packed = checkpoint.is_packed(EMBEDDING)
        embedding = config.vocab_size * config.hidden_size * (checkpoint.packed_bits(EMBEDDING) if packed else 16) / 8
        if room + (0 if config.tie_word_embeddings else embedding) < 0:
            raise Untunable(msg("the model does not fit on one GPU"))
        model = Qwen(checkpoint, config, device, dtype, context, frugal=packed or room < _ROOMY)
        loaded = time.monotonic()

        cell = config.num_hidden_layers * math.prod(model.cell_shape) * dtype.itemsize
        slots = slot_count(settings, spare_memory(device, settings) // cell)
        # Running replies wait while a step reads prompts, so a slower GPU reads less at a time.
        step_tokens = max(512 * min(4, max(1, gpu(device).processors // 32)), slots + 256)
        choose_tilings(model, slots, step_tokens)
        runner = TunedRunner(model, slots, step_tokens, context)
        working = runner.rehearse() + GRAPH_MEMORY
        cache_tokens = cache_size(settings, (spare_memory(device, settings) - working) // cell, slots, context)
        if cache_tokens < min(context, TYPICAL_REQUEST):
            raise Untunable(msg("the model leaves no room for a KV cache on one GPU"))
        if cache_tokens < context:
            if settings.max_model_len:
                problem = msg(
                    "--max_model_len is {context}, but the GPU has room for {cache_tokens} tokens beside the "
                    "model. Lower it, or leave the engine more memory (--gpu_memory_utilization, "
                    "--reserve_vram).",
                    context=context,
                    cache_tokens=cache_tokens,
                )
                raise SetupError(about_flags(problem))
            log.warning(
                msg(
                    "The context is {tokens} tokens, not {wanted}: the GPU has no room for more",
                    tokens=cache_tokens,
                    wanted=context,
                )
            )
        runner.start(cache_tokens)
        used, held = torch.cuda.memory_allocated() / 2**20, torch.cuda.memory_reserved() / 2**20
        log.debug("Tensors take %d MiB of the %d that torch holds; a step needs %d", used, held, working / 2**20)
    log.info(
        "Tuned GPU path: %d tokens of KV cache in %.1f GiB; weights took %.1f seconds, kernels and graphs took %.1f",
        *(cache_tokens, cache_tokens * cell / 2**30, loaded - started, time.monotonic() - loaded),
    )
    return runner
