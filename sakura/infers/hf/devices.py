"""Choose the device and the type to compute in, and measure the memory to spare."""

import logging
import re

import torch

from sakura.errors import SetupError
from sakura.i18n import msg, sentences
from sakura.infers.hf.tuned.memory import left_free
from sakura.models.fixes import about_flags
from sakura.models.gguf.identify import gguf_path
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.utils.hardware import detect

log = logging.getLogger(__name__)

_DTYPES = {"half": torch.float16, "float16": torch.float16, "bfloat16": torch.bfloat16}


def best_device() -> torch.device:
    """The NVIDIA GPU with the most memory, else an Apple GPU, else the CPU."""
    if gpus := usable_gpus():
        return torch.device("cuda", max(gpus, key=lambda index: torch.cuda.get_device_properties(index).total_memory))
    if torch.backends.mps.is_available():
        return torch.device("mps")
    if cards := detect().gpus:
        fix = msg("Install the build for it from pytorch.org, or use a GGUF model.")
        if torch.version.cuda and not torch.cuda.is_available() and cards[0].vendor == "nvidia":
            fix = msg("Update NVIDIA's driver to one that has CUDA {cuda}.", cuda=torch.version.cuda)
        cause = msg(
            "This machine has a GPU ({card}), but {program} cannot use it, so the model runs on the CPU, many times "
            "slower.",
            card=cards[0].name,
            program=f"torch {torch.__version__}",
        )
        log.warning(sentences(cause, fix))
    return torch.device("cpu")


def usable_gpus() -> list[int]:
    """torch counts a card that is older than all of its kernels as available, and then fails on it."""
    built = [int(found[1]) for name in torch.cuda.get_arch_list() if (found := re.match(r"sm_(\d+)", name))]
    oldest = divmod(min(built, default=0), 10)
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [index for index in range(count) if torch.cuda.get_device_capability(index) >= oldest]


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def choose_dtype(asked: str, model: Model, device: torch.device) -> torch.dtype:
    """For `auto`, the checkpoint's 16-bit type where the device computes in it natively."""
    if asked == "bfloat16" and device.type == "cuda" and not has_bfloat16(device):
        problem = msg(
            "--dtype is bfloat16, which the {card} lacks. Use float16.", card=torch.cuda.get_device_name(device)
        )
        raise SetupError(about_flags(problem))
    if asked != "auto":
        return _DTYPES.get(asked, torch.float32)
    if device.type == "cpu":
        return torch.bfloat16 if has_bfloat16(device) else torch.float32
    if model.quantization and model.quantization.bits == 8:
        return torch.float16  # bfloat16 cannot hold an 8-bit code beside the offset that unpacks it.
    stored = model.config.get("dtype") or model.config.get("torch_dtype")
    if gguf_path(model):
        stored = "bfloat16" if model.quant == "BF16" else "float16"  # ggml's scales are float16.
    return torch.bfloat16 if stored != "float16" and has_bfloat16(device) else torch.float16


def spare_memory(device: torch.device, settings: Settings) -> int:
    """Bytes that can be had before the GPU, with all that runs on it, is as full as the settings allow."""
    torch.cuda.empty_cache()
    free, total = torch.cuda.mem_get_info(device)
    return max(0, free - left_free(settings, total))
