"""Check LoRA adapters, and tell what vLLM must be started with to hold them. It imports no engine."""

import json
from typing import Any

from sakura.errors import Problems, SetupError
from sakura.i18n import Text, msg
from sakura.models.folder import HUB_ID
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.settings.adapters import Adapter
from sakura.utils.paths import with_home

_RANKS = (16, 32, 64, 128, 256, 320, 512)
"""The limits that vLLM takes, from its default up."""
_MOST_AT_ONCE = 4
"""Each adapter that may be in one batch takes GPU memory. Any others take turns."""

_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")


def check_adapters(settings: Settings, model: Model) -> list[Text]:
    problems = Problems()
    for adapter in settings.lora_modules:
        if adapter.name == (settings.served_model_name or model.id):
            problems.append(msg("The adapter {name} has the model's own name. Give it another.", name=adapter.name))
        with problems:
            _rank(adapter)
    return problems


def engine_arguments(settings: Settings) -> dict[str, Any]:
    if not (adapters := settings.lora_modules):
        return {}
    rank = max(map(_rank, adapters))
    return {
        "enable_lora": True,
        "max_loras": min(len(adapters), _MOST_AT_ONCE),
        "max_lora_rank": next((limit for limit in _RANKS if limit >= rank), _RANKS[-1]),
    }


def location(adapter: Adapter) -> str:
    folder = with_home(adapter.path)
    return str(folder.resolve()) if folder.exists() else adapter.path


def _rank(adapter: Adapter) -> int:
    """It is 0 for a Hugging Face id, which vLLM downloads and judges as it starts."""
    folder = with_home(adapter.path)
    if not folder.exists() and HUB_ID.fullmatch(adapter.path) and not folder.parent.is_dir():
        return 0
    fix = msg("Name the folder that PEFT saved, with adapter_config.json and adapter_model.safetensors.")
    if not any((folder / name).is_file() for name in _WEIGHTS):
        raise SetupError(
            msg("The adapter {name} has no weights in {folder}. {fix}", name=adapter.name, folder=folder, fix=fix)
        )
    try:
        config = json.loads((folder / "adapter_config.json").read_bytes())
        return max(map(int, [config["r"], *(config.get("rank_pattern") or {}).values()]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise SetupError(
            msg(
                "The adapter {name} has no config that states its rank in {folder}. {fix}",
                name=adapter.name,
                folder=folder,
                fix=fix,
            )
        ) from None
