"""Print, as JSON, what server.py would need installed with these flags. Runs in an environment that has the core."""

import json
import sys
from contextlib import suppress

from sakura.cli import serve
from sakura.cli.shared.flags import Parser
from sakura.errors import SakuraError
from sakura.infers.child.environment import TORCH, has_python
from sakura.infers.child.fit import build_for
from sakura.infers.child.install import torch_index
from sakura.infers.legacy.check import is_legacy
from sakura.infers.registry import chosen_backend
from sakura.models.choice import choose
from sakura.models.folder import read_checkpoint
from sakura.models.gguf.identify import is_gguf
from sakura.models.library import Library
from sakura.settings import Settings
from sakura.settings.sources import load_settings
from sakura.utils.hardware import nvidia_levels


def needed_extra(settings: Settings) -> str:
    settings = choose(settings, Library(settings.data_folder)).settings
    backend = chosen_backend(settings)
    if backend not in ("transformers", "vllm"):
        return ""
    if not is_gguf(settings.model_name_or_path) and is_legacy(read_checkpoint(settings, [])):
        return "vllm-legacy" if backend == "vllm" else "legacy"
    return "" if backend == "transformers" and has_python(settings) else backend


def torch_words(settings: Settings) -> list[str]:
    """For pip to install the build that suits the card, where PyPI's is not that one."""
    if not (cards := nvidia_levels()):
        return []
    driver, capability = max(cards)
    build = build_for(driver, capability) or build_for(sys.maxsize, capability)  # It works once the driver is updated.
    index = build and torch_index(settings, build)
    return ["--index-url", index, f"torch=={TORCH}+{build}"] if index else []


def needs(flags: list[str]) -> dict[str, object]:
    settings = load_settings(Parser("serve", "", serve.GROUPS).read(flags)[0])
    extra = ""
    with suppress(SakuraError):  # The server itself reports it, with nothing installed in vain.
        extra = needed_extra(settings)
    torch = torch_words(settings) if extra == "transformers" else []
    return {"extra": extra, "torch": torch, "in_china": settings.in_china, "language": settings.language}


if __name__ == "__main__":
    with suppress(SakuraError):
        print(json.dumps(needs(sys.argv[1:])))
