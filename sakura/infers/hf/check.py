"""What can be refused before torch is imported or a weight is read."""

from sakura.errors import SetupError
from sakura.i18n import Text, join, msg, sentences
from sakura.infers.hf.files import weight_files
from sakura.infers.hf.gguf.config import obstacles
from sakura.models.fixes import ANOTHER_MODEL, about_flags
from sakura.models.gguf.identify import gguf_path, read_parts
from sakura.models.identity import Model, Quantization
from sakura.settings import Settings


def check(settings: Settings, model: Model) -> list[Text]:
    """Every reason why the transformers backend cannot run this model with these settings, each with its fix."""
    if gguf_path(model):
        return check_gguf(settings, model)
    problems = []
    if model.config.get("is_encoder_decoder"):
        problems.append(
            msg("{name} is an encoder-decoder model, but only causal models can be served. Use one.", name=model.name)
        )
    if model.quantization and (problem := _quantization_problem(model.name, model.quantization)):
        problems.append(problem)
    problems += _context_problems(settings, model)
    if model.path:
        try:
            weight_files(model.path, model)
        except SetupError as error:
            problems += error.args
    return problems


def check_gguf(settings: Settings, model: Model) -> list[Text]:
    """The reasons that lie in a GGUF file, whichever Python is to run it."""
    found = obstacles(model.name, read_parts(path)) if (path := gguf_path(model)) else []
    advice = msg("Run it on llama.cpp, with --llama_cpp.").on_page(ANOTHER_MODEL)
    return [sentences(obstacle, advice) for obstacle in found] + _context_problems(settings, model)


def _context_problems(settings: Settings, model: Model) -> list[Text]:
    limit = _context_limit(model)
    if not (limit and settings.max_model_len and settings.max_model_len > limit):
        return []
    cause = msg(
        "--max_model_len is {length}, but {name} takes at most {limit} tokens.",
        length=settings.max_model_len,
        name=model.name,
        limit=limit,
    )
    return [about_flags(sentences(cause, msg("Set it to {limit} or less.", limit=limit)))]


def _quantization_problem(name: str, quantization: Quantization) -> Text | None:
    method, config = quantization.method, quantization.config
    if method not in ("gptq", "awq"):
        return sentences(
            msg(
                "{name} is quantized with {method}, but transformers runs GPTQ and AWQ here.", name=name, method=method
            ),
            msg("Add --vllm, or use those.").on_page(ANOTHER_MODEL),
        )
    widths = (4, 8) if method == "gptq" else (4,)
    if quantization.bits not in widths:
        return msg(
            "{name} is {bits}-bit {method}, but transformers runs {widths} bits here. Download the 4-bit model.",
            name=name,
            bits=quantization.bits,
            method=method.upper(),
            widths=join(msg(" or "), widths),
        )
    if method == "awq":
        layout, known = config.get("version") or config.get("format") or "gemm", ["gemm"]
    else:
        stated = "marlin" if config.get("is_marlin_format") else config.get("checkpoint_format") or config.get("format")
        layout, known = stated or "gptq", ["gptq", "gptq_v2"]
    if str(layout).lower() not in known:
        return msg(
            "{name} is packed in the {layout} layout, but transformers reads {known} here. "
            "Use an ordinary {method} checkpoint.",
            name=name,
            layout=layout,
            known=join(msg(" or "), known),
            method=method.upper(),
        )
    return None


def _context_limit(model: Model) -> int | None:
    config = model.config
    limit = config.get("max_position_embeddings") or config.get("model_max_length") or config.get("n_positions")
    scaling = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if limit and scaling.get("factor"):
        limit = max(limit, scaling.get("original_max_position_embeddings", limit) * scaling["factor"])
    return int(limit) if limit else None
