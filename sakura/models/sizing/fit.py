"""Choose the context, the slots and the GPU layers that fit the memory, or refuse and say what would."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from sakura.errors import SetupError
from sakura.i18n import Text, join, msg, plural, sentences
from sakura.models.sizing.memory import GIB, GPU_RUNTIME, llamacpp_buffers, vllm_cache_tokens, vllm_overhead
from sakura.models.sizing.shape import Shape
from sakura.utils.hardware import Hardware, size_text

_USUAL_CONTEXT = 2048
"""Holds a passage, its glossary, the passage before it and the reply. It is what the Sakura launchers give a slot."""
_LEAST_CONTEXT = 1024
_MOST_CONTEXT = 8192
_GPU_SLOTS = 16
"""llama-server gains little from more."""
_CPU_SLOTS = 4
_VLLM_SLOTS = 256
_TYPICAL_REQUEST = 768
"""Tokens. vLLM pages its cache, so a slot takes what its request does and not a whole context."""
_MARGIN = GIB // 4
"""Left free on each GPU by our own choices, for the desktop to grow into. The user's choices may use it."""
_SMALLER = msg("Use a smaller model: `sakura models list` shows which fit.").on_page(
    msg("Choose a smaller model under Models, which shows those that fit.")
)


class DoesNotFit(SetupError):
    """The model, with what the user fixed, needs more memory than there is."""

    code = "does_not_fit"


@dataclass(frozen=True)
class Fit:
    context: int
    """Tokens in one slot."""
    slots: int
    gpu_layers: int
    """As llama.cpp counts them: all is one more than the model's layers."""
    gpu_bytes: int
    ram_bytes: int
    gpu_memory_utilization: float | None = None
    """For vLLM on a GPU."""
    warning: Text | None = None
    """Why it will be slow, and the fix."""

    def describe(self) -> Text:
        slots = plural(
            "{count} slot of {context} tokens", "{count} slots of {context} tokens", self.slots, context=self.context
        )
        gpu, ram = size_text(self.gpu_bytes), size_text(self.ram_bytes)
        if self.gpu_bytes and self.ram_bytes:
            return msg("{slots}, in about {gpu} of GPU memory and {ram} of RAM", slots=slots, gpu=gpu, ram=ram)
        if self.gpu_bytes:
            return msg("{slots}, in about {gpu} of GPU memory", slots=slots, gpu=gpu)
        return msg("{slots}, in about {ram} of RAM", slots=slots, ram=ram) if self.ram_bytes else slots


def fit_llamacpp(
    shape: Shape,
    weights: int,
    hardware: Hardware,
    *,
    reserve_vram: float = 0,
    context: int | None = None,
    slots: int | None = None,
    gpu_layers: int | None = None,
    kv_element: float = 2,
) -> Fit:
    """For a GGUF file of `weights` bytes. What is given is kept; a negative `gpu_layers` is all of them.

    Layers on the GPU come first, as they decide the speed; then slots; then a longer context.
    """
    gpus, every = hardware.sized_gpus, shape.layers + 1
    room = sum(max(0, gpu.free - int(reserve_vram * GIB)) for gpu in gpus)
    comfortable = room - _MARGIN * len(gpus)
    longest = min(shape.context or _MOST_CONTEXT, _MOST_CONTEXT)
    shared = any(gpu.unified for gpu in gpus)

    def plan(tokens: int, count: int, layers: int) -> Fit:
        gpu, ram = llamacpp_buffers(shape, weights, tokens, count, layers, kv_element)
        return Fit(tokens, count, layers, gpu.total + GPU_RUNTIME * len(gpus) if layers else 0, ram.total)

    def ram_of(fit: Fit) -> int:
        return fit.ram_bytes + fit.gpu_bytes * shared

    def possible(fit: Fit) -> bool:
        return (not gpus or fit.gpu_bytes <= room) and ram_of(fit) <= hardware.ram_total

    def easy(fit: Fit) -> bool:
        on_gpu = not (gpus and fit.gpu_bytes) or fit.gpu_bytes <= comfortable
        return on_gpu and possible(fit) and (fit.gpu_layers == every or fit.ram_bytes <= hardware.ram_free)

    tokens, count = context or min(_USUAL_CONTEXT, longest), slots or 1
    if gpu_layers is not None:
        layers = every if gpu_layers < 0 else min(gpu_layers, every)
    else:
        spread = [plan(tokens, count, layers) for layers in range(every if gpus else 0, -1, -1)]
        layers = next(fit.gpu_layers for fit in spread if fit.gpu_bytes <= max(comfortable, 0))
    fit = plan(tokens, count, layers)
    if not possible(fit):
        changes = {
            "--n_gpu_layers {0.gpu_layers}": (plan(tokens, count, fewer) for fewer in range(layers - 1, -1, -1)),
            "--max_concurrency {0.slots}": (plan(tokens, fewer, layers) for fewer in range(count - 1, 0, -1)),
            "--max_model_len {0.context}": (plan(shorter, count, layers) for shorter in _shorter(tokens)),
        }
        if gpus and fit.gpu_bytes > room:
            lack = msg(
                "With {count} × {tokens} tokens of context, the model needs about {needed} of GPU memory, but {free}.",
                count=count,
                tokens=tokens,
                needed=size_text(fit.gpu_bytes),
                free=free_text(room, reserve_vram),
            )
        else:
            lack = msg(
                "With {count} × {tokens} tokens of context, the model needs about {needed} of RAM, but there is "
                "{total}.",
                count=count,
                tokens=tokens,
                needed=size_text(ram_of(fit)),
                total=size_text(hardware.ram_total),
            )
        least = plan(min(_USUAL_CONTEXT, longest), 1, 0)
        otherwise = msg("Leave out --max_concurrency, --max_model_len and --n_gpu_layers to have them chosen.")
        fix = _what_would(changes, possible) or (otherwise if possible(least) else _SMALLER)
        raise DoesNotFit(sentences(lack, fix.on_page(_SMALLER)))
    if slots is None:
        most = _GPU_SLOTS if gpus and layers == every else _CPU_SLOTS
        fit = next(filter(easy, (plan(tokens, more, layers) for more in range(most, 1, -1))), fit)
    if context is None:
        longer = [size for size in (longest, longest // 2) if size > tokens]
        fit = next(filter(easy, (plan(size, fit.slots, layers) for size in longer)), fit)
    if gpus and gpu_layers is None and layers < every:
        warning = msg(
            "Only {layers} of {every} layers fit the GPU, as {free}, so it is slower.",
            layers=layers,
            every=every,
            free=free_text(room, reserve_vram),
        )
        return replace(fit, warning=sentences(warning, _SMALLER))
    if layers < every and fit.ram_bytes > hardware.ram_free:
        warning = msg(
            "The model needs about {needed} of RAM and {free} is free.",
            needed=size_text(fit.ram_bytes),
            free=size_text(hardware.ram_free),
        )
        return replace(fit, warning=sentences(warning, msg("Close other programs, or it may be very slow.")))
    return fit


def fit_vllm(
    shape: Shape,
    weights: int,
    hardware: Hardware,
    *,
    reserve_vram: float = 0,
    context: int | None = None,
    slots: int | None = None,
    utilization: float = 0.9,
    tensor_parallel: int = 1,
    eager: bool = False,
    cache_space: int | None = None,
) -> Fit:
    """For weights that take `weights` bytes once loaded. What is given is kept, but `utilization` is a ceiling.

    `cache_space` is the cache's bytes on each device where the user fixed them, as with VLLM_CPU_KVCACHE_SPACE.
    With neither that nor a GPU of known size, only the usual context is returned, and vLLM judges.
    """
    gpus = hardware.sized_gpus[:tensor_parallel]
    longest = min(shape.context or _MOST_CONTEXT, _MOST_CONTEXT)
    if not gpus and cache_space is None:
        return Fit(context or longest, slots or _VLLM_SLOTS, 0, 0, 0)
    # vLLM refuses to start unless its whole share is free once its CUDA context exists.
    room = min((gpu.free - int(reserve_vram * GIB) for gpu in gpus), default=0)
    most = min(((gpu.free - reserve_vram * GIB - GPU_RUNTIME - _MARGIN) / gpu.total for gpu in gpus), default=0)
    most = max(0, math.floor(most * 100) / 100)
    share, total = min(utilization, most), min((gpu.total for gpu in gpus), default=0)

    def held(count: int, share: float = share, eager: bool = eager) -> int:
        space = int(total * share) - weights // tensor_parallel - vllm_overhead(shape, count, eager)
        return vllm_cache_tokens(shape, space if cache_space is None else cache_space, tensor_parallel)

    needed = context or min(_LEAST_CONTEXT, longest)
    counts = [slots] if slots else range(_VLLM_SLOTS, 0, -1)
    count = next((count for count in counts if held(count) >= max(needed, count * _TYPICAL_REQUEST)), slots or 1)
    if held(count) < needed:
        fixes = [f"--max_model_len {size}" for size in _shorter(needed) if size <= held(count)][:1]
        fixes += ["--max_concurrency 1"] * (held(1) >= needed)
        fixes += ["--enforce_eager"] * (held(count, eager=True) >= needed)
        fixes += [f"--gpu_memory_utilization {most}"] * (held(count, most) >= needed)
        if not fixes and held(1, most, eager=True) >= needed:
            fixes = [f"--enforce_eager --max_concurrency 1 --gpu_memory_utilization {most}"]
        if cache_space is not None:
            lack = msg(
                "The cache of {size} holds {held} tokens, but a request may take {needed}.",
                size=size_text(cache_space),
                held=held(count),
                needed=needed,
            )
            otherwise = msg("Give the cache more memory.")
        else:
            need = (weights + needed * shape.kv_bytes()) // tensor_parallel
            lack = msg(
                "With {tokens} tokens of context, the model needs about {needed} of GPU memory, but vLLM may take "
                "{share}, as {free}.",
                tokens=needed,
                needed=size_text(need + vllm_overhead(shape, count, eager)),
                share=size_text(total * share),
                free=free_text(room, reserve_vram),
            )
            otherwise = msg(
                "Use a GGUF model, which can be split between GPU and CPU: `sakura models list` shows them."
            )
            if len(hardware.sized_gpus) >= 2 * tensor_parallel:
                otherwise = msg(
                    "Split it over more GPUs with --tensor_parallel_size {count}.", count=2 * tensor_parallel
                )
        raise DoesNotFit(sentences(lack, (_would_fit(fixes) or otherwise).on_page(_SMALLER)))
    # Short of the whole cache, so that an error in the estimate does not stop the start.
    tokens = context or min(longest, max(needed, int(held(count) * 0.8) // 256 * 256))
    if not gpus:
        return Fit(tokens, count, 0, 0, weights + (cache_space or 0) * tensor_parallel)
    return Fit(tokens, count, shape.layers + 1, int(total * share) * len(gpus), 0, share)


def _shorter(context: int) -> range:
    return range((context - 1) // 256 * 256, 511, -256)


def _what_would(changes: Mapping[str, Iterable[Fit]], possible: Callable[[Fit], bool]) -> Text | None:
    """A sentence with the least change of each flag that is enough by itself, if there is one."""
    fixes = [flag.format(fit) for flag, fits in changes.items() if (fit := next(filter(possible, fits), None))]
    return _would_fit(fixes)


def _would_fit(fixes: list[str]) -> Text | None:
    return msg("It would fit with {fixes}.", fixes=join(msg(", or with "), fixes)) if fixes else None


def free_text(room: int, reserve_vram: float) -> Text:
    size = size_text(max(0, room))
    free = msg("{size} is free", size=size)
    if not reserve_vram:
        return free
    return msg("{size} is free after --reserve_vram {reserved}", size=size, reserved=f"{reserve_vram:g}").on_page(free)
