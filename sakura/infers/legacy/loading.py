"""Load a Baichuan-era checkpoint, with auto-gptq if it is quantized."""

from pathlib import Path
from typing import Any

import torch
import transformers

from sakura.infers.hf.files import weight_files
from sakura.models.identity import Model
from sakura.settings import Settings


def load_model(folder: Path, model: Model, settings: Settings) -> Any:
    gpus = torch.cuda.device_count()
    automatic = torch.float16 if gpus else torch.float32
    options: dict[str, Any] = {
        "trust_remote_code": settings.trust_remote_code,
        "torch_dtype": automatic if settings.dtype == "auto" else getattr(torch, settings.dtype),
    }
    if gpus:
        share = settings.gpu_memory_utilization
        options["max_memory"] = {gpu: int(torch.cuda.mem_get_info(gpu)[0] * share) for gpu in range(gpus)}
        options["device_map"] = "auto"
    packing = model.quantization
    if packing is None:
        return transformers.AutoModelForCausalLM.from_pretrained(folder, **options).eval()

    from auto_gptq import AutoGPTQForCausalLM, BaseQuantizeConfig

    weights = weight_files(folder, model)[0]
    if not gpus:
        options |= {"device": "cpu", "disable_exllama": True, "disable_exllamav2": True}
    return AutoGPTQForCausalLM.from_quantized(
        str(folder),
        # `sym` does not change how weights are read, and if it is true auto-gptq asks the GPU about Marlin, GPU or not.
        quantize_config=BaseQuantizeConfig(packing.bits, packing.group_size, desc_act=packing.act_order, sym=False),
        model_basename=weights.stem.partition("-00001-of-")[0],
        use_safetensors=weights.suffix == ".safetensors",
        **options,
    ).model.eval()
