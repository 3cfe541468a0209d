"""Which models and GPUs the tuned path can take."""

from importlib.util import find_spec
from typing import Any

import torch

from sakura.i18n import msg
from sakura.infers.hf.config import head_size
from sakura.models.identity import Quantization


class Untunable(Exception):
    """The tuned path cannot take this model on this machine. The message ends the sentence "It is off because"."""


def require_model(config: Any, quantization: Quantization | None, dtype: torch.dtype) -> None:
    if config.model_type not in ("qwen2", "qwen3") or getattr(config, "auto_map", None):
        raise Untunable(msg("the model is not a stock Qwen2 or Qwen3"))
    if dtype == torch.float32:
        raise Untunable(msg("--dtype is float32"))
    size, heads = head_size(config), config.num_attention_heads
    widths = config.hidden_size, config.intermediate_size, heads * size, 2 * config.num_key_value_heads * size
    unusual = {
        msg("a sliding window"): "sliding_attention" in config.layer_types,
        msg("rotary positions that change with the length"): config.rope_parameters["rope_type"]
        in ("dynamic", "longrope"),
        msg("an unusual activation or bias"): config.hidden_act != "silu" or getattr(config, "attention_bias", False),
        msg("layers that are no multiple of 128 wide"): any(width % 128 for width in widths),
        msg("an unusual shape"): size not in (64, 128) or heads > 16 * config.num_key_value_heads,
    }
    if quantization:
        groups = (32, 64) if quantization.bits == 4 else (64,)
        group = quantization.group_size
        unusual[msg("groups of {size}", size=group)] = group > 0 and group % 128 != 0 and group not in groups
        unusual[msg("8-bit weights, which need --dtype float16")] = quantization.bits == 8 and dtype != torch.float16
    if feature := next((name for name, found in unusual.items() if found), None):
        raise Untunable(msg("the model has {feature}", feature=feature))


def require_machine(device: torch.device) -> None:
    if torch.version.hip or torch.cuda.get_device_capability(device) < (7, 5):
        raise Untunable(
            msg("it needs an NVIDIA RTX 20 or later, not a {card}", card=torch.cuda.get_device_name(device))
        )
    if find_spec("triton") is None:
        raise Untunable(msg("Triton is missing (pip install triton, or on Windows triton-windows)"))
