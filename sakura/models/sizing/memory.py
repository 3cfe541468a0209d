"""Estimate the memory that each engine takes. benchmarks/memory_fit.py compares this with the engines' reports."""

from typing import NamedTuple

from sakura.models.sizing.shape import Shape

GIB = 2**30

GPU_RUNTIME = 400 * 2**20
"""What the driver and its libraries take on each GPU, in none of the engine's buffers."""

_LLAMACPP_BATCH = 512
_LLAMACPP_OUTPUT_BYTES = 6.5625 / 8
"""Files of fewer bits still keep their output layer in Q6_K."""
_VLLM_BATCH = 2048
_VLLM_SAMPLER_COPIES = 9.5
"""Sorting for top-p holds about this many float32 copies of each reply's logits."""


class Buffers(NamedTuple):
    """Bytes on one side, the GPUs' or the CPU's."""

    weights: int = 0
    cache: int = 0
    compute: int = 0

    @property
    def total(self) -> int:
        return sum(self)


def llamacpp_buffers(
    shape: Shape, weights: int, context: int, slots: int, gpu_layers: int, kv_element: float = 2
) -> tuple[Buffers, Buffers]:
    """What llama-server allocates on the GPUs and in RAM, for a file of `weights` bytes and `context` tokens a slot.

    Its count of GPU layers takes the output layer first. The input embedding always stays in RAM.
    """
    embedding = shape.embedding_parameters
    output = int(embedding * max(weights / shape.parameters, _LLAMACPP_OUTPUT_BYTES))
    rest = max(0, weights - output)
    input_ = output if shape.tied else rest * embedding // (shape.parameters - embedding)
    blocks = rest if shape.tied else rest - input_
    cache = shape.kv_bytes(kv_element) * slots * -(-context // 256) * 256
    batch = min(_LLAMACPP_BATCH, context * slots)
    in_layer = 4 * batch * 3 * (shape.intermediate + shape.hidden)
    compute = max(in_layer, 4 * batch * (shape.vocabulary + shape.hidden))
    if gpu_layers <= 0:
        return Buffers(), Buffers(weights, cache, compute)
    share = min(gpu_layers - 1, shape.layers) / shape.layers
    gpu = Buffers(output + int(blocks * share), int(cache * share), compute)
    inputs = 4 * batch * (2 * shape.hidden + context)
    return gpu, Buffers(input_ + int(blocks * (1 - share)), cache - gpu.cache, inputs if share == 1 else in_layer)


def vllm_overhead(shape: Shape, slots: int, eager: bool) -> int:
    """What vLLM holds on each GPU besides weights and cache: its busiest step, its libraries and its CUDA graphs."""
    forward = 2 * _VLLM_BATCH * (3 * shape.intermediate + 4 * shape.hidden)
    sampling = int(4 * slots * shape.vocabulary * _VLLM_SAMPLER_COPIES)
    return max(forward, sampling) + GIB // 8 + (0 if eager else GIB // 2)


def vllm_cache_tokens(shape: Shape, space: int, gpus: int = 1) -> int:
    """The tokens that `space` bytes on each GPU hold. With more GPUs than key heads, the heads are copied."""
    return max(0, space) * min(gpus, shape.kv_heads) // shape.kv_bytes()
