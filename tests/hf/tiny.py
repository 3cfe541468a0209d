"""Small random checkpoints in every weight format, each with the stock transformers model that it stands for."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import torch
import transformers
from safetensors.torch import save_file

from sakura.infers.hf.backend import TransformersBackend
from sakura.models.folder import read_checkpoint
from sakura.models.gguf.identify import is_gguf, read_gguf
from sakura.settings import Settings
from sakura.types import Chunk, Sampling
from tests.support.standin import GPTQ

SHAPE = {
    "vocab_size": 9216,
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 2048,
    "bos_token_id": 9213,
    "eos_token_id": 9215,
    "pad_token_id": 9213,
}
FORMATS = {
    "unquantized": None,
    "gptq": {"quant_method": "gptq", "bits": 4, "group_size": 128},
    "gptq-act-order": {"quant_method": "gptq", "bits": 4, "group_size": 32, "desc_act": True, "sym": False},
    "gptq-v2": {"quant_method": "gptq", "bits": 4, "group_size": 64, "checkpoint_format": "gptq_v2", "sym": False},
    "gptq-8bit": {"quant_method": "gptq", "bits": 8, "group_size": -1},
    "awq": {"quant_method": "awq", "bits": 4, "group_size": 128, "version": "GEMM"},
}


def _pack(codes, bits, order=None):
    words = codes.numpy().astype(np.uint32).reshape(len(codes), -1, 32 // bits)[..., order or slice(None)]
    shifted = words << np.arange(0, 32, bits, dtype=np.uint32)
    return torch.from_numpy(np.bitwise_or.reduce(shifted, axis=-1).view(np.int32))


def _random_packed(outputs, inputs, quantization):
    """A layer's tensors as its format stores them, and the weight that they mean."""
    bits, size = quantization["bits"], quantization["group_size"]
    size = size if size > 0 else inputs
    group = torch.arange(inputs) // size
    if quantization.get("desc_act"):
        # Layers that share an input share its order, as in real checkpoints.
        group = group[torch.randperm(inputs, generator=torch.Generator().manual_seed(inputs))]
    codes = torch.randint(2**bits, (inputs, outputs))
    zeros = torch.randint(-2, 2, (-(-inputs // size), outputs)) + 2 ** (bits - 1)
    scales = ((torch.rand(zeros.shape) + 0.5) * 3 / 2**bits / inputs**0.5).half()
    weight = ((codes - zeros[group]) * scales[group].float()).T
    if quantization["quant_method"] == "awq":
        order = [0, 2, 4, 6, 1, 3, 5, 7]
        return {"qweight": _pack(codes, 4, order), "qzeros": _pack(zeros, 4, order), "scales": scales}, weight
    stored = zeros if quantization.get("checkpoint_format") == "gptq_v2" else zeros - 1
    parts = {"qweight": _pack(codes.T, bits).T, "qzeros": _pack(stored, bits), "scales": scales, "g_idx": group.int()}
    return parts, weight


@torch.no_grad()
def random_reference(model_type, **shape):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **SHAPE | shape)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for name, parameter in model.named_parameters():
        if parameter.ndim == 2:
            parameter.normal_(0, parameter.shape[1] ** -0.5)
        elif "norm" in name or "bias" in name:
            parameter += torch.randn_like(parameter) * 0.2
    return model


@torch.no_grad()
def write_model(folder, model_type="qwen2", quantization=None, **shape):
    """Write a checkpoint with the stand-in's tokenizer, and return its float32 reference."""
    model = random_reference(model_type, **shape)
    if quantization:
        tensors = model.state_dict()
        for name, module in model.named_modules():
            if name.endswith("_proj"):
                parts, weight = _random_packed(*module.weight.shape, quantization)
                module.weight.copy_(weight)
                del tensors[f"{name}.weight"]
                tensors |= {f"{name}.{part}": tensor.contiguous() for part, tensor in parts.items()}
        model.config.save_pretrained(folder)
        edit_config(folder, quantization_config=quantization)
        save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    else:
        model.save_pretrained(folder, max_shard_size="4MB")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(GPTQ / name, folder / name)
    return model


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_bytes()) | changes
    (folder / "config.json").write_text(json.dumps({k: v for k, v in config.items() if v is not None}), "utf-8")


def identify(folder, **flags):
    settings = Settings(model_name_or_path=str(folder), **flags)
    return settings, read_gguf(folder, None, []) if is_gguf(str(folder)) else read_checkpoint(settings, [])


def backend(folder, **flags):
    return closing(TransformersBackend(*identify(folder, **flags)))


def complete(engine, prompt, **options):
    return Chunk.join(list(engine.stream(prompt, Sampling(**{"temperature": 0, "max_tokens": 40} | options))))


def complete_all(engine, requests):
    """Replies to (prompt, options) pairs, all sent at once."""
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(lambda request: complete(engine, request[0], **request[1]), requests))


def translation_prompt(text):
    return f"<|im_start|>user\n将下面的日文文本翻译成中文：{text}<|im_end|>\n<|im_start|>assistant\n"
