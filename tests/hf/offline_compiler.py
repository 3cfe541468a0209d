"""Compile the tuned path's kernels for a GPU that is not there."""

from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import torch
import triton
from triton.backends.compiler import GPUTarget

from sakura.infers.hf.gguf.blocks import Blocks
from sakura.infers.hf.tuned.kernels import attention, launch, linear
from sakura.infers.hf.tuned.packing import pack
from sakura.models.gguf.header import BLOCKS


def empty(*shape, dtype=torch.float16):
    return torch.empty(shape, dtype=dtype, device="meta")


def matrix(kind, outputs, inputs):
    if kind == "dense":
        return pack(empty(outputs, inputs), torch.float16)
    weights, size = BLOCKS[kind]
    return pack(Blocks(empty(outputs, inputs // weights * size, dtype=torch.uint8), kind), torch.float16)


@contextmanager
def compiling_for(card):
    """Within it, a launch only compiles. Gives the list of the compiled kernels."""
    target, kernels = GPUTarget("cuda", 10 * card.capability[0] + card.capability[1], 32), []
    driver = SimpleNamespace(
        get_current_device=lambda: card, get_current_stream=lambda device: 0, get_current_target=lambda: target
    )
    real_run = triton.JITFunction.run

    def run(self, *arguments, warmup, **options):
        kernels.append(real_run(self, *arguments, warmup=True, **options))

    with (
        patch.object(triton.runtime.driver, "_active", driver),
        patch.object(triton.JITFunction, "run", run),
        patch.object(launch, "gpu", lambda device: card),
        patch.object(linear, "gpu", lambda device: card),
        patch.object(attention, "gpu", lambda device: card),
    ):
        yield kernels
