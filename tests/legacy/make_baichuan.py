"""Write a tiny random 4-bit Baichuan, laid out as Sakura 0.8 was: python make_baichuan.py FOLDER

Runs in the legacy environment. Prints, as JSON, a prompt and what the dequantized weights continue it with.
"""

import json
import shutil
import sys
from pathlib import Path

import sentencepiece
import torch
import transformers
from safetensors.torch import save_file

GROUP = 128
PROMPT = "<reserved_106>将下面的日文文本翻译成中文：私は猫が好きです。<reserved_107>"
CONFIG = {
    "architectures": ["BaichuanForCausalLM"],
    "auto_map": {
        "AutoConfig": "configuration_baichuan.BaichuanConfig",
        "AutoModelForCausalLM": "modeling_baichuan.BaichuanForCausalLM",
    },
    "model_type": "baichuan",
    "hidden_act": "silu",
    "hidden_size": 256,
    "intermediate_size": 512,
    "model_max_length": 1024,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "rms_norm_eps": 1e-6,
    "tie_word_embeddings": False,
    "torch_dtype": "float16",
    "vocab_size": 512,
    "eos_token_id": 2,
    "sakura_name": "sakura-tiny-lnovel",
    "sakura_version": "0.8",
    "sakura_quant": "4bit",
}


def write_json(path, value):
    path.write_text(json.dumps(value), encoding="utf-8")


def write_tokenizer(folder):
    characters = [chr(code) for code in range(0x4E00, 0x4E00 + 1000)]
    with (folder / "tokenizer.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([PROMPT, PROMPT, *characters]),
            model_writer=file,
            model_type="char",
            vocab_size=CONFIG["vocab_size"],
            user_defined_symbols=["<reserved_106>", "<reserved_107>"],
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            minloglevel=2,
        )
    auto_map = {"AutoTokenizer": ["tokenization_baichuan.BaichuanTokenizer", None]}
    special = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    write_json(
        folder / "tokenizer_config.json", {"auto_map": auto_map, "tokenizer_class": "BaichuanTokenizer", **special}
    )


def pack(codes):
    return (codes.unflatten(-1, (-1, 8)) << torch.arange(0, 32, 4)).sum(-1).to(torch.int32)


def randomize(model):
    """Give the model random weights that 4 bits hold exactly, and return them as a GPTQ checkpoint's tensors."""
    tensors = {}
    for name, weight in model.state_dict().items():
        if ".self_attn." in name or ".mlp." in name:
            codes = torch.randint(1, 16, weight.shape)
            scales = (torch.rand(weight.shape[1] // GROUP, weight.shape[0]) * 0.01 + 0.005).half()
            weight.copy_((codes - 8) * scales.float().T.repeat_interleave(GROUP, 1))
            parts = {
                "qweight": pack(codes).T.contiguous(),
                "qzeros": pack(torch.full(scales.shape, 7)),
                "scales": scales,
                "g_idx": torch.arange(weight.shape[1], dtype=torch.int32) // GROUP,
            }
            tensors |= {name.removesuffix("weight") + part: tensor for part, tensor in parts.items()}
        else:
            if weight.ndim == 2:
                weight.copy_((torch.randn(weight.shape) * 0.2).half())
            tensors[name] = weight.half()
    return tensors


@torch.no_grad()
def main(folder):
    torch.manual_seed(0)
    shutil.copytree(Path(__file__).with_name("remote_code"), folder, dirs_exist_ok=True)
    write_json(folder / "config.json", CONFIG)
    write_json(folder / "quantize_config.json", {"bits": 4, "group_size": GROUP, "desc_act": False, "sym": True})
    write_tokenizer(folder)
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=True)
    model = transformers.AutoModelForCausalLM.from_config(config, trust_remote_code=True, torch_dtype=torch.float32)
    save_file(randomize(model), folder / f"gptq_model-4bit-{GROUP}g.safetensors", {"format": "pt"})

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    tokens, logprobs = tokenizer.encode(PROMPT), []
    for _ in range(12):
        best = model(torch.tensor([tokens])).logits[0, -1].log_softmax(-1).max(0)
        tokens.append(best.indices.item())
        logprobs.append(best.values.item())
    print(json.dumps({"prompt": PROMPT, "text": tokenizer.decode(tokens[-12:]), "logprobs": logprobs}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
