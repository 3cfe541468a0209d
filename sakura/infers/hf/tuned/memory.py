"""How much of a GPU the tuned path takes. It needs no torch, so that the memory estimate can use it."""

from sakura.infers.base import MAX_SLOTS
from sakura.models.gguf.identify import is_gguf
from sakura.models.sizing.memory import GIB, Buffers
from sakura.models.sizing.shape import Shape
from sakura.settings import Settings

TYPICAL_REQUEST = 896
"""Tokens of a batch of 512 characters, with its instructions, its history and its reply."""
GRAPH_MEMORY = 256 * 2**20
"""What the driver takes for the graphs."""
UNPACKED_WEIGHTS = 72_000_000
"""The most that are unpacked at a time for cuBLAS."""

_GGUF_SLOTS = 32
_MARGIN = 256 * 2**20
"""Left free for the desktop, which takes a little more now and then."""
_RUNTIME = 600 * 2**20
"""The driver and cuBLAS."""
_REPACKING = 1.03
"""The kernels' layout gives each scale a whole byte."""
_LARGEST_STEP = 2048
_SAMPLING_BYTES = 14
"""For each slot and word: the logit, its tally, and its place in the list of candidates."""


def fills_its_share(settings: Settings) -> bool:
    """Whether the engine takes all of --gpu_memory_utilization. For a GGUF file it does only when that is given."""
    return "gpu_memory_utilization" in settings.model_fields_set or not is_gguf(settings.model_name_or_path)


def left_free(settings: Settings, total: int) -> int:
    """The bytes that the engine must leave free on a GPU of that size."""
    reserved = int(settings.reserve_vram * GIB) + _MARGIN
    if not fills_its_share(settings):
        return reserved
    unshared = int((1 - settings.gpu_memory_utilization) * total)
    return max(unshared, reserved) if settings.reserve_vram else unshared


def slot_count(settings: Settings, room: int) -> int:
    """The replies to generate at once, where the cache could hold `room` tokens."""
    most = MAX_SLOTS if fills_its_share(settings) else _GGUF_SLOTS
    return settings.max_concurrency or max(1, min(most, room // TYPICAL_REQUEST))


def cache_size(settings: Settings, room: int, slots: int, context: int) -> int:
    """The tokens to cache. Slots share them, so one long request can use what short ones leave."""
    wanted = slots * context if fills_its_share(settings) else max(slots * min(context, TYPICAL_REQUEST), context)
    return max(0, min(room, wanted))


def gguf_buffers(shape: Shape, weights: int, slots: int, cache_tokens: int) -> tuple[Buffers, Buffers]:
    """What a GGUF file of `weights` bytes takes on the GPU, the driver's share included, and in RAM."""
    embedding = 0 if shape.tied else weights * shape.embedding_parameters // shape.parameters
    activations = 2 * _LARGEST_STEP * (3 * shape.intermediate + 6 * shape.hidden)
    unpacked = 2 * min(UNPACKED_WEIGHTS, 2 * shape.hidden * shape.intermediate)
    compute = activations + unpacked + slots * shape.vocabulary * _SAMPLING_BYTES + GRAPH_MEMORY + _RUNTIME
    on_gpu = Buffers(int((weights - embedding) * _REPACKING), cache_tokens * shape.kv_bytes(), compute)
    return on_gpu, Buffers(int(embedding * _REPACKING))
