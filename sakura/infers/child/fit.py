"""Whether this machine's card can run the GPU engine, and what a GGUF file would take of its memory."""

from dataclasses import replace

from sakura.errors import SetupError
from sakura.i18n import msg, sentences
from sakura.infers.hf.check import check
from sakura.infers.hf.tuned import memory
from sakura.infers.tokens import DEFAULT_CONTEXT
from sakura.models.fixes import FREE_GPU_MEMORY
from sakura.models.identity import Model
from sakura.models.sizing.fit import DoesNotFit, Fit, free_text
from sakura.models.sizing.shape import Shape
from sakura.settings import Settings
from sakura.utils.hardware import Gpu, Hardware, nvidia_levels, size_text

TORCH_BUILDS = {"cu130": (580, 7.5, 12.9), "cu126": (560, 5.0, 9.0)}
"""The oldest driver of each, and the oldest and newest compute capability that it has code for. The best is first."""

_OLDEST_CAPABILITY = 7.5
"""Of the tuned path's kernels."""


def build_for(driver: int, capability: float) -> str | None:
    fitting = (
        build
        for build, (oldest_driver, oldest, newest) in TORCH_BUILDS.items()
        if driver >= oldest_driver and oldest <= capability <= newest
    )
    return next(fitting, None)


def torch_build(hardware: Hardware) -> str:
    """The build that suits the card and its driver. Raises `SetupError` where the engine's kernels cannot run."""
    if not (card := engine_card(hardware)):
        raise SetupError(
            msg("The GPU engine needs an NVIDIA card, RTX 20 or later, and none was found. Use llama.cpp.")
        )
    driver, capability = max(nvidia_levels(), default=(0, 0))
    if 0 < capability < _OLDEST_CAPABILITY:
        raise SetupError(
            msg("The GPU engine needs an RTX 20 or later, and the {name} is older. Use llama.cpp.", name=card.name)
        )
    if (build := build_for(driver, capability)) is None:
        raise SetupError(
            msg("The driver of the {name} is too old for the GPU engine. Update it to 580 or later.", name=card.name)
        )
    return build


def engine_card(hardware: Hardware) -> Gpu | None:
    """The engine takes the NVIDIA card with the most memory."""
    return max((gpu for gpu in hardware.gpus if gpu.vendor == "nvidia"), key=lambda gpu: gpu.total, default=None)


def suits_model(settings: Settings, model: Model, hardware: Hardware) -> bool:
    """Whether the engine reads this GGUF file, and the card would hold it with nothing else on it."""
    card, shape = engine_card(hardware), Shape.of(model.config)
    if not (card and shape and model.meta) or check(settings, model):
        return False
    try:
        fit_tuned(settings, shape, model.meta["size"], replace(card, free=card.total))
    except DoesNotFit:
        return False
    return True


def fit_tuned(settings: Settings, shape: Shape, weights: int, card: Gpu) -> Fit:
    """What the tuned path will choose for a GGUF file of `weights` bytes, or `DoesNotFit`."""
    usable = card.free - memory.left_free(settings, card.total)
    context = settings.max_model_len or min(shape.context or DEFAULT_CONTEXT, DEFAULT_CONTEXT)

    def needed(slots: int, tokens: int) -> int:
        return memory.gguf_buffers(shape, weights, slots, tokens)[0].total

    def room(slots: int) -> int:
        return (usable - needed(slots, 0)) // shape.kv_bytes()

    slots = memory.slot_count(settings, room(1))
    least = settings.max_model_len or min(context, memory.TYPICAL_REQUEST)
    if room(slots) < least:
        fix = msg("Use a smaller model, or llama.cpp, which can leave some layers on the CPU.")
        if room(1) >= memory.TYPICAL_REQUEST:
            fix = msg("Lower --max_model_len or --max_concurrency, or leave them out.")
        cause = msg(
            "On the GPU engine, the model needs about {needed} of GPU memory, but {free}.",
            needed=size_text(needed(slots, least)),
            free=free_text(usable, settings.reserve_vram),
        )
        raise DoesNotFit(sentences(cause, fix.on_page(FREE_GPU_MEMORY)))
    tokens = memory.cache_size(settings, room(slots), slots, context)
    gpu, ram = memory.gguf_buffers(shape, weights, slots, tokens)
    return Fit(min(context, tokens), slots, shape.layers + 1, gpu.total, ram.total)
