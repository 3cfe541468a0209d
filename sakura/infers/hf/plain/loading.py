"""Build a transformers model from a checkpoint, on one device or spread over several GPUs."""

import logging
import math
from typing import Any

import torch
from accelerate import dispatch_model, infer_auto_device_map, init_empty_weights
from accelerate.utils import compute_module_sizes, set_module_tensor_to_device
from torch import nn
from transformers import AutoModelForCausalLM

from sakura.errors import SetupError
from sakura.i18n import msg, sentences
from sakura.infers.hf.checkpoint import EMBEDDING, Checkpoint
from sakura.infers.hf.devices import spare_memory, usable_gpus
from sakura.infers.hf.gguf.blocks import Blocks
from sakura.infers.hf.gguf.checkpoint import GgufCheckpoint
from sakura.infers.hf.plain.blocks import BlocksEmbedding, BlocksLinear
from sakura.infers.hf.plain.linear import packed_linear
from sakura.models.fixes import FREE_GPU_MEMORY
from sakura.settings import Settings
from sakura.utils.hardware import size_text

log = logging.getLogger(__name__)

_WEIGHT_SHARE = 0.9
"""Of a GPU's spare memory. The rest is for the KV cache and activations."""

Placement = dict[str, Any]
"""Modules by name, each to its device."""


def load_model(
    checkpoint: Checkpoint | GgufCheckpoint, config: Any, settings: Settings, device: torch.device, dtype: torch.dtype
) -> Any:
    with init_empty_weights(include_buffers=False):
        model = AutoModelForCausalLM.from_config(config, dtype=dtype, trust_remote_code=settings.trust_remote_code)
    model.tie_weights()
    packed = [name for name, _ in model.named_modules() if checkpoint.is_packed(name)]
    shapes = {name: tuple(model.get_submodule(name).weight.shape) for name in packed}
    shares_embedding = EMBEDDING in packed and config.tie_word_embeddings
    if shares_embedding:
        model.lm_head = nn.Identity()
    for name in packed:
        # An empty stand-in of the packed size, for placing it.
        size = int(math.prod(shapes[name]) * checkpoint.packed_bits(name) / 8 / dtype.itemsize)
        model.set_submodule(name, nn.ParameterList([torch.empty(size, dtype=dtype, device="meta")]))
    placement: Placement = {"": device}
    if device.type == "cuda":
        gpus = sorted(usable_gpus(), key=lambda index: index != device.index)
        room = {index: spare_memory(torch.device("cuda", index), settings) for index in gpus}
        placement = place(model, room)

    if (
        isinstance(checkpoint, Checkpoint)
        and not packed
        and checkpoint.files[0].name.startswith(("model", "pytorch_model"))
    ):
        # transformers knows how each architecture's tensors have been renamed and merged over the years.
        model, report = AutoModelForCausalLM.from_pretrained(
            checkpoint.folder,
            config=config,
            dtype=dtype,
            device_map=placement,
            trust_remote_code=settings.trust_remote_code,
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):
            raise SetupError(
                msg(
                    "The weights in {folder} lack {name}, which its config.json calls for.",
                    folder=checkpoint.folder,
                    name=missing[0],
                )
            )
        return model.eval()

    for name, _ in list(model.named_parameters()):
        if name.rpartition(".")[0] not in packed:
            set_module_tensor_to_device(model, name, _device_of(name, placement), checkpoint[name], dtype)
    if not shares_embedding:
        model.tie_weights()
    for name in packed:
        target = _device_of(name, placement)
        layer = checkpoint.packed(name, target)
        if layer.shape != shapes[name]:
            raise SetupError(msg("The model's {name} is not the size that it states. Download it again.", name=name))
        bias = checkpoint[f"{name}.bias"].to(target, dtype) if f"{name}.bias" in checkpoint else None
        if not isinstance(layer, Blocks):
            model.set_submodule(name, packed_linear(layer, bias, dtype, settings.dtype != "auto"))
        elif name != EMBEDDING:
            model.set_submodule(name, BlocksLinear(layer, bias))
        else:
            model.set_submodule(name, BlocksEmbedding(layer, dtype))
            if shares_embedding:
                model.lm_head = BlocksLinear(layer, None)
    return dispatch_model(model, placement).eval()


def place(model: Any, room: dict[int, int]) -> Placement:
    """All on the first GPU if it fits there, or else layer by layer over all, each filled by the same share."""
    size = compute_module_sizes(model)[""]
    first = next(iter(room))
    if size <= room[first] * _WEIGHT_SHARE:
        return {"": first}
    for percent in range(int(100 * size / max(1, sum(room.values()))), int(100 * _WEIGHT_SHARE) + 1, 2):
        limits = {index: spare * percent // 100 for index, spare in room.items()}
        placement = infer_auto_device_map(model, limits, no_split_module_classes=list(model._no_split_modules or ()))
        if set(placement.values()) <= set(room):
            log.info("The model is spread over %d GPUs", len(set(placement.values())))
            return dict(placement)
    spare = size_text(sum(room.values()))
    free = msg("{size} is left by --gpu_memory_utilization and --reserve_vram", size=spare).on_page(
        msg("{size} is free", size=spare)
    )
    cause = msg(
        "The model needs about {needed} of GPU memory, but {free}.", needed=size_text(size / _WEIGHT_SHARE), free=free
    )
    fix = msg("Change those, close other programs, or use a smaller or 4-bit model.")
    raise SetupError(sentences(cause, fix.on_page(FREE_GPU_MEMORY)))


def _device_of(name: str, placement: Placement) -> torch.device:
    while name not in placement:
        name = name.rpartition(".")[0]
    return torch.device(placement[name])
