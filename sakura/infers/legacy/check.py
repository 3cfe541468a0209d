"""Which models need the legacy backend, and whether this Python can give it."""

from importlib.metadata import PackageNotFoundError, version

from sakura.errors import Problems
from sakura.infers.hf.files import weight_files
from sakura.infers.tokens import default_context
from sakura.models.identity import Model
from sakura.settings import Settings

_MODEL_TYPES = ("baichuan", "qwen")
_RELEASE = "4.33."


def is_legacy(model: Model) -> bool:
    return model.config.get("model_type") in _MODEL_TYPES


def check(settings: Settings, model: Model) -> list[str]:
    problems = Problems()
    packing = model.quantization
    installed = _installed("transformers")
    if not installed.startswith(_RELEASE) or (packing and not _installed("auto-gptq")):
        has = f"transformers {installed}" if installed else "no transformers"
        problems.append(
            f"{model.name} needs transformers {_RELEASE}2{' and auto-gptq' * bool(packing)}, but this Python has "
            f"{has}. In a checkout, use scripts/start, or install requirements.legacy.txt in a Python 3.11 "
            "environment of its own."
        )
    if packing and packing.method != "gptq":
        problems.append(
            f"{model.name} is quantized with {packing.method.upper()}, but a model of its age runs here only "
            "unquantized or as GPTQ. Use its GPTQ or GGUF form."
        )
    if (settings.max_concurrency or 1) > 1:
        problems.append(f"--max_concurrency is {settings.max_concurrency}, but {model.name} has 1 slot. Leave it out.")
    limit = model.config.get("model_max_length") or default_context(model)
    if limit and (settings.max_model_len or 0) > limit:
        problems.append(f"--max_model_len is {settings.max_model_len}, but {model.name} takes at most {limit} tokens.")
    if model.path:
        with problems:
            weight_files(model.path, model)
    return problems


def _installed(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return ""
