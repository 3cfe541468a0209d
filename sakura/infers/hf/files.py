"""Find the files that hold a checkpoint's weights."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sakura.errors import SetupError
from sakura.i18n import listed, msg, sentences
from sakura.models.fixes import CHECK_NETWORK
from sakura.models.identity import Model
from sakura.utils.network import cause_of

_NOT_WEIGHTS = ("training_args", "optimizer", "scheduler", "rng_state", "adapter_model")


def choose_weights(names: Iterable[str], model: Model) -> list[str]:
    """Of a folder's file names, the index of the shards or else the weight files. Safetensors beats pickles."""
    names = sorted(name for name in names if "/" not in name and not name.startswith((".", *_NOT_WEIGHTS)))
    stated = model.quantization.config.get("model_file_base_name") if model.quantization else None
    for suffix in (".safetensors", ".bin", ".pt"):
        for base in (stated, "model", "pytorch_model"):
            for name in (f"{base}{suffix}", f"{base}{suffix}.index.json"):
                if name in names:
                    return [name]
        # auto-gptq named its file after its settings, as in gptq_model-4bit-128g.safetensors.
        if found := [name for name in names if name.endswith(suffix)]:
            return found
    return []


def weight_files(folder: Path, model: Model) -> list[Path]:
    """Every weight file of a model on disk. Raises `SetupError` if one is missing or is no weight file."""
    names = choose_weights((path.name for path in folder.iterdir()), model)
    if not names:
        if gguf := next(folder.glob("*.gguf"), None):
            raise SetupError(
                msg(
                    "{folder} holds {name}, which is for llama.cpp. Give that file as the model.",
                    folder=folder,
                    name=gguf.name,
                )
            )
        raise SetupError(
            msg("{folder} has no .safetensors or .bin file of weights. Download the whole model.", folder=folder)
        )
    if names[0].endswith(".index.json"):
        try:
            names = sorted(set(json.loads((folder / names[0]).read_bytes())["weight_map"].values()))
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SetupError(msg("{path} is damaged. Download it again.", path=folder / names[0])) from None
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise SetupError(
            msg(
                "{folder} lacks {missing}, of {count} weight files. Finish the download.",
                folder=folder,
                missing=listed(missing),
                count=len(names),
            )
        )
    for name in names:
        with (folder / name).open("rb") as file:
            if file.read(23) == b"version https://git-lfs":
                cause = msg("{path} is a Git LFS pointer, not the weights.", path=folder / name)
                fix = msg("Run `git lfs pull` there.").on_page(msg("Download the whole model."))
                raise SetupError(sentences(cause, fix))
    return [folder / name for name in names]


def download(model: Model, revision: str | None) -> Path:
    """Fetch a hub model's small files and one form of its weights, unless they are cached, and give their folder."""
    from huggingface_hub import list_repo_files, snapshot_download

    try:
        weights = choose_weights(list_repo_files(model.source, revision=revision), model)
        shards = ["*" + Path(name).suffixes[-3] for name in weights if name.endswith(".index.json")]
        patterns = ["*.json", "*.txt", "*.model", "*.tiktoken", "*.jinja", "*.py", *weights, *shards]
        return Path(snapshot_download(model.source, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"))
    except Exception as error:
        if folder := _cached(model, revision):
            return folder
        cause = msg("{name} could not be downloaded ({cause}).", name=model.source, cause=cause_of(error))
        fix = msg("Try again, or set HF_ENDPOINT to a mirror.").on_page(CHECK_NETWORK)
        raise SetupError(sentences(cause, fix)) from error


def _cached(model: Model, revision: str | None) -> Path | None:
    """Its folder in the hub's cache, if that has all of its weights."""
    from huggingface_hub import try_to_load_from_cache

    if isinstance(config := try_to_load_from_cache(model.source, "config.json", revision=revision), str):
        with suppress(SetupError):
            return weight_files(Path(config).parent, model)[0].parent
    return None
