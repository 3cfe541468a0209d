"""Which models need the legacy backend, and whether this Python can give it."""

from importlib.metadata import PackageNotFoundError, version

from sakura.errors import Problems
from sakura.i18n import Text, join, msg, sentences
from sakura.infers.hf.files import weight_files
from sakura.infers.tokens import default_context
from sakura.models.fixes import ANOTHER_MODEL, about_flags
from sakura.models.identity import Model
from sakura.settings import Settings

_MODEL_TYPES = ("baichuan", "qwen")
_RELEASE = "4.33."


def is_legacy(model: Model) -> bool:
    return model.config.get("model_type") in _MODEL_TYPES


def check(settings: Settings, model: Model) -> list[Text]:
    problems = Problems()
    packing = model.quantization
    installed = _installed("transformers")
    if not installed.startswith(_RELEASE) or (packing and not _installed("auto-gptq")):
        needed = join(msg(" and "), [f"transformers {_RELEASE}2", *["auto-gptq"] * bool(packing)])
        cause = msg("{name} needs {needed}, but this Python has no transformers.", name=model.name, needed=needed)
        if installed:
            cause = msg(
                "{name} needs {needed}, but this Python has transformers {installed}.",
                name=model.name,
                needed=needed,
                installed=installed,
            )
        fix = msg(
            "In a checkout, use scripts/start, or install requirements.legacy.txt in a Python 3.11 environment of its "
            "own."
        )
        problems.append(sentences(cause, fix.on_page(ANOTHER_MODEL)))
    if packing and packing.method != "gptq":
        problems.append(
            msg(
                "{name} is quantized with {method}, but a model of its age runs here only unquantized or as GPTQ. "
                "Use its GPTQ or GGUF form.",
                name=model.name,
                method=packing.method.upper(),
            )
        )
    if (settings.max_concurrency or 1) > 1:
        problem = msg(
            "--max_concurrency is {count}, but {name} has 1 slot. Leave it out.",
            count=settings.max_concurrency,
            name=model.name,
        )
        problems.append(about_flags(problem))
    limit = model.config.get("model_max_length") or default_context(model)
    if limit and (settings.max_model_len or 0) > limit:
        problem = msg(
            "--max_model_len is {length}, but {name} takes at most {limit} tokens.",
            length=settings.max_model_len,
            name=model.name,
            limit=limit,
        )
        problems.append(about_flags(problem))
    if model.path:
        with problems:
            weight_files(model.path, model)
    return problems


def _installed(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return ""
