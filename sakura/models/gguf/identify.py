"""Identify a GGUF model from its header and its name."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sakura.errors import SetupError
from sakura.i18n import Text, listed, msg, sentences
from sakura.models import catalog
from sakura.models.fixes import ANOTHER_MODEL, CHECK_MODEL_PATH
from sakura.models.gguf.header import Header, UnreadArray, read_header
from sakura.models.gguf.split import first_part, part_names, unsplit
from sakura.models.identify import choose_profile
from sakura.models.identity import Model, quant_in_name
from sakura.models.prompts import ChatTemplate
from sakura.utils.paths import with_home

log = logging.getLogger(__name__)

_VOCAB_TYPES = {"llama": 1, "gpt2": 2, "bert": 3, "t5": 4, "rwkv": 5, "plamo2": 6}
_SHAPE = {
    "num_hidden_layers": "block_count",
    "hidden_size": "embedding_length",
    "intermediate_size": "feed_forward_length",
    "num_attention_heads": "attention.head_count",
    "num_key_value_heads": "attention.head_count_kv",
    "head_dim": "attention.key_length",
    "max_position_embeddings": "context_length",
}
# fmt: off
_FILE_TYPES = {
    0: "F32", 1: "F16", 2: "Q4_0", 3: "Q4_1", 7: "Q8_0", 8: "Q5_0", 9: "Q5_1", 10: "Q2_K", 11: "Q3_K_S", 12: "Q3_K_M",
    13: "Q3_K_L", 14: "Q4_K_S", 15: "Q4_K_M", 16: "Q5_K_S", 17: "Q5_K_M", 18: "Q6_K", 19: "IQ2_XXS", 20: "IQ2_XS",
    21: "Q2_K_S", 22: "IQ3_XS", 23: "IQ3_XXS", 24: "IQ1_S", 25: "IQ4_NL", 26: "IQ3_S", 27: "IQ3_M", 28: "IQ2_S",
    29: "IQ2_M", 30: "IQ4_XS", 31: "IQ1_M", 32: "BF16",
}
# fmt: on


def is_gguf(source: str | None) -> bool:
    return source is not None and source.lower().endswith(".gguf")


def gguf_path(model: Model) -> Path | None:
    """The model's file, or the first of them, if it is a GGUF model on this machine."""
    return model.path if model.meta else None


def read_gguf(source: str | Path, requested_version: str | None, problems: list[Text]) -> Model:
    """Identify a GGUF file, or the only one in a folder. What contradicts --model_version is added to `problems`."""
    path = _locate(source)
    header = read_parts(path)
    name = Path(unsplit(path.name)).stem if is_gguf(path.name) else path.name
    config = shape(header.values)
    if not {"num_hidden_layers", "hidden_size", "num_attention_heads", "vocab_size"} <= config.keys():
        cause = msg("{path} is a GGUF file, but not of a language model.", path=path)
        raise SetupError(sentences(cause, CHECK_MODEL_PATH))
    if "output.weight" not in header.tensors:
        config["tie_word_embeddings"] = True
    name, stated = stated_identity(name, header.values)
    version, profile = choose_profile(name, stated, requested_version, problems, lambda: _template(header))
    meta = {
        "vocab_type": _VOCAB_TYPES.get(header.values.get("tokenizer.ggml.model", ""), 0),
        "n_vocab": config["vocab_size"],
        "n_ctx_train": config.get("max_position_embeddings", 0),
        "n_embd": config["hidden_size"],
        "n_params": sum(math.prod(tensor.shape) for tensor in header.tensors.values()),
        "size": sum(tensor.size for tensor in header.tensors.values()),
    }
    quant = _FILE_TYPES.get(header.values.get("general.file_type", -1)) or quant_in_name(name) or "gguf"
    return Model(str(source), name, version, quant, profile, config=config, path=path, meta=meta)


def read_parts(path: Path, *, whole: bool = False) -> Header:
    """A file's header; for the first part of a split model, with the tensors of every part."""
    header = read_header(path, whole=whole)
    names = part_names(path.name)
    for other in map(path.with_name, names[1:]):
        if not other.is_file():
            raise SetupError(
                msg(
                    "{name} is missing. Put all {count} parts of the model in one folder.",
                    name=other.name,
                    count=len(names),
                )
            )
        header.tensors.update(read_header(other).tensors)
    return header


def shape(values: Mapping[str, Any]) -> dict[str, Any]:
    """GGUF metadata under the names that config.json has for it."""
    architecture = values.get("general.architecture")
    config: dict[str, Any] = {"model_type": architecture}
    for key, gguf_key in _SHAPE.items():
        value = values.get(f"{architecture}.{gguf_key}")
        if value and isinstance(value, int | list):
            config[key] = max(value) if isinstance(value, list) else value  # Some give one for each layer.
    if "num_attention_heads" in config and "hidden_size" in config:
        config.setdefault("num_key_value_heads", config["num_attention_heads"])
        config.setdefault("head_dim", config["hidden_size"] // config["num_attention_heads"])
    if isinstance(tokens := values.get("tokenizer.ggml.tokens"), list | UnreadArray):
        config["vocab_size"] = len(tokens)
    return config


def stated_identity(name: str, values: Mapping[str, Any]) -> tuple[str, str | None]:
    """The model's name and version. Its file's name or tag goes first: a header may still name the base model."""
    inner = "-".join(str(values.get("general.name", "")).split())
    parts = [values.get(f"general.{key}") for key in ("basename", "size_label", "finetune", "version")]
    named = catalog.version_in_name(name)
    for candidate in (inner, "-".join("-".join(str(part).split()) for part in parts if part)):
        if in_header := catalog.version_in_name(candidate):
            if named is None:
                return candidate, in_header
            if named != in_header:
                log.warning(
                    msg(
                        "{name} has the header of {other}. Its name is believed; check where it came from.",
                        name=name,
                        other=candidate,
                    )
                )
            break
    return name, named


def _locate(source: str | Path) -> Path:
    path = with_home(source).absolute()
    if path.is_dir():
        found = sorted({_first_part(file) for file in path.iterdir() if is_gguf(file.name)})
        if len(found) != 1:
            cause = msg("{folder} holds no .gguf file.", folder=source)
            if found:
                cause = msg("{folder} holds {names}.", folder=source, names=listed(file.name for file in found))
            fix = msg("Set --model_name_or_path to one GGUF file.")
            raise SetupError(sentences(cause, fix.on_page(ANOTHER_MODEL)))
        return found[0]
    if not path.is_file():
        cause = msg("There is no file {path}.", path=source)
        fix = msg("Check --model_name_or_path, or see `sakura models list`.").on_page(ANOTHER_MODEL)
        raise SetupError(sentences(cause, fix))
    return _first_part(path)


def _first_part(path: Path) -> Path:
    return path.with_name(first_part(path.name))


def _template(header: Header) -> ChatTemplate | None:
    source = header.values.get("tokenizer.chat_template")
    if not isinstance(source, str):
        return None
    tokens = header.values["tokenizer.ggml.tokens"]
    ids = {key: header.values.get(f"tokenizer.ggml.{key}_token_id") for key in ("bos", "eos")}
    special = {
        f"{key}_token": tokens[id_] if isinstance(id_, int) and 0 <= id_ < len(tokens) else ""
        for key, id_ in ids.items()
    }
    if header.values.get("tokenizer.ggml.add_bos_token", header.values.get("tokenizer.ggml.model") == "llama"):
        special["bos_token"] = ""  # llama.cpp adds it.
    return ChatTemplate.usable(source, special)
