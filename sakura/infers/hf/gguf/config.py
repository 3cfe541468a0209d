"""Which GGUF files this engine takes, and their header in transformers' terms. It needs no torch."""

from collections.abc import Mapping
from typing import Any

from sakura.i18n import Text, listed, msg
from sakura.models.gguf.header import Header
from sakura.models.gguf.identify import shape

ARCHITECTURES = ("qwen2", "qwen3")
FLOAT_TYPES = ("F32", "F16", "BF16")
BLOCK_TYPES = ("IQ4_XS", "Q4_K", "Q5_K", "Q6_K", "Q8_0")

_NAMES = {
    "lm_head": "output",
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "self_attn.q_norm": "attn_q_norm",
    "self_attn.k_norm": "attn_k_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def tensor_name(name: str) -> str:
    """GGUF's name for a tensor of transformers' model, such as `blk.3.attn_q.bias`."""
    module, _, part = name.rpartition(".")
    if module.startswith("model.layers."):
        layer, _, inner = module.removeprefix("model.layers.").partition(".")
        return f"blk.{layer}.{_NAMES.get(inner, inner)}.{part}"
    return f"{_NAMES.get(module, module)}.{part}"


def obstacles(name: str, header: Header) -> list[Text]:
    """What keeps this engine from reading the file."""
    values = header.values
    architecture = values.get("general.architecture")
    if architecture not in ARCHITECTURES:
        return [
            msg(
                "{name} has the {architecture} architecture, but this engine reads GGUF files of qwen2 and qwen3.",
                name=name,
                architecture=architecture,
            )
        ]
    found = []
    if others := sorted({tensor.type for tensor in header.tensors.values()} - {*BLOCK_TYPES, *FLOAT_TYPES}):
        found.append(
            msg(
                "{name} has tensors of type {types}, but this engine reads {known}.",
                name=name,
                types=listed(others),
                known=listed(BLOCK_TYPES + FLOAT_TYPES),
            )
        )
    tokenizer = values.get("tokenizer.ggml.model"), values.get("tokenizer.ggml.pre", "qwen2")
    if tokenizer != ("gpt2", "qwen2") or "tokenizer.ggml.merges" not in values:
        found.append(msg("{name} has a tokenizer ({kind}) that is not Qwen's.", name=name, kind=listed(tokenizer)))
    if (scaling := values.get(f"{architecture}.rope.scaling.type", "none")) not in ("none", "linear", "yarn"):
        found.append(
            msg(
                "{name} scales its rotary positions by {scaling}, which this engine does not.",
                name=name,
                scaling=scaling,
            )
        )
    return found


def config_values(header: Header) -> dict[str, Any]:
    """What config.json would hold, with every key that the tuned path reads."""
    values, config = header.values, shape(header.values)
    prefix = config["model_type"]
    return config | {
        "hidden_act": "silu",
        "layer_types": ["full_attention"] * config["num_hidden_layers"],
        "rms_norm_eps": values.get(f"{prefix}.attention.layer_norm_rms_epsilon", 1e-6),
        "rope_parameters": _rope(values, f"{prefix}.rope"),
        "tie_word_embeddings": "output.weight" not in header.tensors,
    }


def _rope(values: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    rope = {"rope_type": "default", "rope_theta": values.get(f"{prefix}.freq_base", 10_000.0)}
    kind, factor = values.get(f"{prefix}.scaling.type", "none"), values.get(f"{prefix}.scaling.factor")
    if kind != "none" and factor:
        rope |= {"rope_type": kind, "factor": factor}
        if kind == "yarn" and (trained := values.get(f"{prefix}.scaling.original_context_length")):
            rope["original_max_position_embeddings"] = trained
    return rope
