"""What would stop vLLM from starting, found without importing it."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec

from sakura.errors import Problems
from sakura.i18n import Text, listed, msg, sentences
from sakura.infers.hf.files import weight_files
from sakura.infers.vllm import source
from sakura.infers.vllm.sizing import sized_by_hand
from sakura.models.fixes import about_flags
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.settings.sources import suggestion

_LARGEST_SPLIT = 16


def uses_ray(settings: Settings) -> bool:
    names = ("distributed_executor_backend", "data_parallel_backend", "-dpb")
    return any(settings.engine_args.get(name) == "ray" for name in names)


def check_installation(settings: Settings) -> list[Text]:
    package = source.package_folder()
    if package is None and sys.platform == "win32":
        return [msg("--vllm needs vLLM, which does not run on Windows. Leave it out to use transformers, or use WSL.")]
    if package is None:
        return [msg('--vllm needs vLLM, which is not installed. In a checkout, run `pip install ".[vllm]"`.')]
    if not settings.engine_args:
        return []
    known = source.engine_flags(package)
    problems = []
    if uses_ray(settings) and not find_spec("ray"):
        problems.append(
            msg("The ray executor needs Ray, which is not installed. Run `pip install ray` on each machine.")
        )
    for key in settings.engine_args:
        name = key.partition(".")[0]
        if name in Settings.model_fields or name == "model":
            problems.append(
                msg("{name} is a setting of this server, so it cannot go in engine_args. Set it by itself.", name=name)
            )
        elif known and name not in known and name.removeprefix("no_") not in known:
            hint = suggestion(name, [*known, *Settings.model_fields]) or msg("Leave it out.")
            flag = key if key.startswith("-") else f"--{key}"
            cause = msg("{flag} is neither a flag of this server nor an engine argument of this vLLM.", flag=flag)
            problems.append(sentences(cause, hint))
    return problems


def check_model(settings: Settings, model: Model) -> list[Text]:
    unsuited = [*_architecture(model), *_quantization(model), *_tensor_parallel(settings.tensor_parallel_size, model)]
    if settings.reserve_vram and (reason := sized_by_hand(settings, model)):
        unsuited.append(
            msg(
                "--reserve_vram cannot be worked out beside {reason}. Use --gpu_memory_utilization instead.",
                reason=reason,
            )
        )
    problems = Problems(map(about_flags, unsuited))
    if model.path and "load_format" not in settings.engine_args:
        with problems:
            weight_files(model.path, model)
    return problems


def _architecture(model: Model) -> Iterator[Text]:
    package = source.package_folder()
    dropped = source.dropped_architectures(package) if package else {}
    for architecture in model.config.get("architectures") or ():
        if architecture in dropped:
            yield (
                msg(
                    "{name} is a {architecture}, which vLLM dropped after {release}. In a checkout, install "
                    "requirements.vllm-legacy.txt, or install requirements.legacy.txt and leave --vllm out.",
                    name=model.name,
                    architecture=architecture,
                    release=dropped[architecture],
                )
            )


def _quantization(model: Model) -> Iterator[Text]:
    packing = model.quantization
    if packing is None or packing.method not in ("gptq", "awq"):
        return
    fix = msg("Leave --vllm out to run it on transformers.")
    if packing.bits not in ((4, 8) if packing.method == "gptq" else (4,)):
        yield msg(
            "{name} is {bits}-bit {method}, which vLLM cannot run. Use its 4-bit form.",
            name=model.name,
            bits=packing.bits,
            method=packing.method.upper(),
        )
    if packing.method == "gptq" and source.release() >= (0, 32):
        if packing.act_order and packing.group_size != -1:
            yield msg("{name} is GPTQ with desc_act true, but vLLM needs it false. {fix}", name=model.name, fix=fix)
        if not packing.symmetric:
            yield msg("{name} is GPTQ with sym false, but vLLM needs it true. {fix}", name=model.name, fix=fix)


def _tensor_parallel(size: int, model: Model) -> Iterator[Text]:
    obstacle = _obstacle(size, model) if size > 1 else None
    if obstacle:
        sizes = [str(other) for other in range(1, _LARGEST_SPLIT + 1) if other == 1 or not _obstacle(other, model)]
        yield (
            msg(
                "--tensor_parallel_size {size} does not divide {name}: {cause}. Sizes that do: {sizes}.",
                size=size,
                name=model.name,
                cause=obstacle,
                sizes=listed(sizes),
            )
        )


def _obstacle(size: int, model: Model) -> Text | None:
    config = model.config
    heads, intermediate = config.get("num_attention_heads") or 0, config.get("intermediate_size") or 0
    kv_heads = config.get("num_key_value_heads") or heads
    if heads % size:
        return msg("its {heads} attention heads are not a multiple of {size}", heads=heads, size=size)
    if kv_heads % size and size % kv_heads:
        return msg(
            "its {kv_heads} key-value heads are neither a multiple nor a divisor of {size}",
            kv_heads=kv_heads,
            size=size,
        )
    packing = model.quantization
    group = max(packing.group_size, 1) if packing and packing.method in ("gptq", "awq") else 1
    attention = heads * config["head_dim"] if config.get("head_dim") else config.get("hidden_size") or 0
    factor = msg("group size {group} x {size}", group=group, size=size) if group > 1 else size
    if intermediate % (group * size):
        return msg("its intermediate size {width} is not a multiple of {factor}", width=intermediate, factor=factor)
    if attention % (group * size):
        return msg("its attention width {width} is not a multiple of {factor}", width=attention, factor=factor)
    return None
