"""Fit vLLM's context, slots and share of the GPU to the memory that is free."""

import logging
import os
from dataclasses import replace

from sakura.i18n import msg
from sakura.infers.hf.files import download, weight_files
from sakura.models.identity import Model
from sakura.models.sizing.fit import fit_vllm
from sakura.models.sizing.memory import GIB
from sakura.models.sizing.shape import Shape
from sakura.settings import Settings
from sakura.utils.hardware import detect

log = logging.getLogger(__name__)

_RESHAPING = (
    *("pipeline_parallel_size", "-pp", "data_parallel_size", "-dp", "nnodes", "-n", "distributed_executor_backend"),
    *("cpu_offload_gb", "kv_cache_dtype", "kv_cache_memory_bytes", "num_gpu_blocks_override", "max_num_seqs"),
    *("load_format", "hf_overrides", "speculative_config"),
)
"""Engine arguments that move or resize what the estimate counts."""


def sized_by_hand(settings: Settings, model: Model) -> str | None:
    """What makes the estimate void, if anything does. vLLM then judges the memory by itself."""
    if Shape.of(model.config) is None:
        return msg("this model's config.json")
    if settings.quantization and not model.quantization:
        return "--quantization"
    if settings.lora_modules:
        return "--lora_modules"
    if settings.headless:
        return "--headless"
    given = {key.partition(".")[0] for key in settings.engine_args}
    return next((name for name in _RESHAPING if name in given), None)


def fitted(settings: Settings, model: Model) -> Settings:
    """The settings, with what the user left open chosen. Raises `DoesNotFit`."""
    shape = Shape.of(model.config)
    if shape is None or sized_by_hand(settings, model):
        return settings
    cpu_cache = os.environ.get("VLLM_CPU_KVCACHE_SPACE", "")
    cache_space = int(cpu_cache) * GIB if cpu_cache.isdecimal() and int(cpu_cache) else None
    files = weight_files(model.path or download(model, settings.revision), model)
    fit = fit_vllm(
        shape,
        sum(path.stat().st_size for path in files),
        replace(detect(), gpus=()) if cache_space else detect(),
        reserve_vram=settings.reserve_vram,
        context=settings.max_model_len,
        slots=settings.max_concurrency,
        utilization=settings.gpu_memory_utilization,
        tensor_parallel=settings.tensor_parallel_size,
        eager=settings.enforce_eager,
        cache_space=cache_space,
    )
    log.info("vLLM gets %s", fit.describe())
    share = fit.gpu_memory_utilization or settings.gpu_memory_utilization
    if share < settings.gpu_memory_utilization and "gpu_memory_utilization" in settings.model_fields_set:
        wanted = settings.gpu_memory_utilization
        log.warning(
            msg(
                "--gpu_memory_utilization allows {wanted}, but only {share} is free, so vLLM takes that.",
                wanted=f"{wanted:g}",
                share=f"{share:g}",
            )
        )
    return settings.model_copy(
        update={"max_model_len": fit.context, "max_concurrency": fit.slots, "gpu_memory_utilization": share}
    )
