"""Our settings as vLLM's command line, which its own parser then checks and converts."""

import json
from collections.abc import Callable
from typing import Any, NoReturn

from sakura.errors import SetupError
from sakura.i18n import msg
from sakura.infers.tokens import default_context
from sakura.infers.vllm.adapters import engine_arguments
from sakura.models.fixes import about_flags
from sakura.models.identity import Model
from sakura.settings import Settings

_BAICHUAN_LINEARS = ["self_attn.W_pack", "self_attn.o_proj", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"]
"""vLLM 0.23 names Baichuan's layers differently from the checkpoint, and unless told takes them for unquantized."""


def command_line(settings: Settings, model: Model) -> list[str]:
    # vLLM detects the method from config.json alone, and may then choose a faster kernel than the name would.
    undeclared = model.quantization and "quantization_config" not in model.config
    ours: dict[str, Any] = {
        "model": str(model.path or model.source),
        "revision": settings.revision,
        "trust_remote_code": settings.trust_remote_code or None,
        "tensor_parallel_size": settings.tensor_parallel_size,
        "enforce_eager": settings.enforce_eager or None,
        "gpu_memory_utilization": settings.gpu_memory_utilization,
        "max_model_len": settings.max_model_len or default_context(model),
        "max_num_seqs": settings.max_concurrency,
        "dtype": settings.dtype,
        "quantization": settings.quantization
        or (model.quantization.method if model.quantization and undeclared else None),
        # They cost time at every step, and only a verbose log shows them: /metrics has counts of its own.
        "disable_log_stats": settings.log not in ("debug", "trace") or None,
        **engine_arguments(settings),
    }
    if model.config.get("model_type") == "baichuan" and model.quantization and model.quantization.method == "gptq":
        named = {"quant_method": "gptq", "modules_in_block_to_quantize": _BAICHUAN_LINEARS}
        ours["hf_overrides"] = {"quantization_config": {**model.quantization.config, **named}}
    return [word for name, value in (ours | settings.engine_args).items() for word in _words(name, value)]


def parse(words: list[str], add_flags: Callable[[Any], Any]) -> Any:
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    def refuse(message: str) -> NoReturn:
        raise SetupError(about_flags(msg("vLLM refused its arguments: {words}", words=message)))

    parser = add_flags(FlexibleArgumentParser(allow_abbrev=False))
    parser.error = refuse
    return parser.parse_args(words)


def _words(name: str, value: Any) -> list[str]:
    flag = name if name.startswith("-") else f"--{name}"
    if isinstance(value, str) and value.lower() in ("true", "false") and "." not in name:
        value = value.lower() == "true"  # As a variable gives it.
    if value is None:
        return []
    if isinstance(value, bool):
        return [flag if value else f"--no-{name}"]
    values = value if isinstance(value, list) else [value]
    return [flag, *(item if isinstance(item, str) else json.dumps(item) for item in values)]
