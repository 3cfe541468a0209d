"""Load a model for the tuned path, and share out the GPU's memory."""

import logging
import math
import time
from typing import Any

import torch

from sakura.errors import SetupError
from sakura.infers.base import MAX_SLOTS
from sakura.infers.hf.checkpoint import Checkpoint
from sakura.infers.hf.devices import spare_memory
from sakura.infers.hf.tuned.kernels.launch import gpu
from sakura.infers.hf.tuned.qwen import Qwen
from sakura.infers.hf.tuned.runner import TunedRunner
from sakura.infers.hf.tuned.support import Untunable
from sakura.settings import Settings

log = logging.getLogger(__name__)

_TYPICAL_REQUEST = 1024
"""Tokens of a prompt and its reply."""
_GRAPH_MEMORY = 256 * 2**20
"""What the driver takes for the graphs."""
_ROOMY = 4 * 2**30
"""With less than this beside the weights, memory counts for more than a little speed."""


def load_runner(
    checkpoint: Checkpoint, config: Any, settings: Settings, device: torch.device, dtype: torch.dtype, context: int
) -> TunedRunner:
    share = settings.gpu_memory_utilization
    with torch.cuda.device(device):
        size = sum(path.stat().st_size for path in checkpoint.files) // (2 if config.dtype == torch.float32 else 1)
        room = spare_memory(device, share) - size
        if room + (0 if config.tie_word_embeddings else 2 * config.vocab_size * config.hidden_size) < 0:
            raise Untunable("the model does not fit on one GPU")
        model = Qwen(checkpoint, config, device, dtype, context, frugal=room < _ROOMY)
        loaded = time.monotonic()

        cell = config.num_hidden_layers * math.prod(model.cell_shape) * dtype.itemsize
        slots = settings.max_concurrency or min(MAX_SLOTS, spare_memory(device, share) // (cell * _TYPICAL_REQUEST))
        # Running replies wait while a step reads prompts, so a slower GPU reads less at a time.
        prompt_tokens = 512 * min(4, max(1, gpu(device).processors // 32))
        runner = TunedRunner(model, max(1, slots), max(prompt_tokens, slots + 256), context)
        working = runner.rehearse() + _GRAPH_MEMORY
        cache_tokens = min(max(0, spare_memory(device, share) - working) // cell, runner.limits.slots * context)
        if cache_tokens < min(context, _TYPICAL_REQUEST):
            raise Untunable("the model leaves no room for a KV cache on one GPU")
        if cache_tokens < context:
            if settings.max_model_len:
                raise SetupError(
                    f"--max_model_len is {context}, but the GPU has room for {cache_tokens} tokens beside the model. "
                    "Lower it, or raise --gpu_memory_utilization."
                )
            log.warning("The context is %d tokens, not %d: the GPU has no room for more", cache_tokens, context)
        runner.start(cache_tokens)
    log.info(
        "Tuned GPU path: %d tokens of KV cache in %.1f GiB; kernels and graphs took %.1f seconds",
        *(cache_tokens, cache_tokens * cell / 2**30, time.monotonic() - loaded),
    )
    return runner
