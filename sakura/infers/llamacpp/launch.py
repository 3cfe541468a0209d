"""Check a GGUF set-up, and choose llama-server's command line for it."""

import logging
from dataclasses import replace

from sakura.errors import Problems, SetupError
from sakura.i18n import Text, listed, msg, sentences
from sakura.infers.llamacpp.flags import Flags
from sakura.infers.llamacpp.program import Build, default_gpus, require_program, unused_gpu_warning
from sakura.infers.tokens import DEFAULT_CONTEXT, default_context
from sakura.models.fixes import ANOTHER_MODEL, about_flags
from sakura.models.gguf.identify import read_gguf
from sakura.models.identity import Model
from sakura.models.sizing.fit import Fit, fit_llamacpp
from sakura.models.sizing.shape import Shape
from sakura.settings import Settings
from sakura.utils.hardware import Gpu, Hardware, detect

log = logging.getLogger(__name__)

GPU_SAMPLING = "--backend-sampling"

_MOST_CHOSEN_SLOTS = 16
_MOST_SLOTS = 256
"""llama.cpp's own limit."""
_SPARE_HTTP_THREADS = 4
_CACHE_BYTES = {"f32": 4, "q8_0": 34 / 32, "q5_1": 24 / 32, "q5_0": 22 / 32, "q4_1": 20 / 32, "q4_0": 18 / 32}
_UNESTIMATED = ("--override-tensor", "--cpu-moe", "--n-cpu-moe", "--rpc")
"""These put weights where the memory estimate does not follow them, so the user's choice of layers is not judged."""


def examine(settings: Settings, problems: list[Text]) -> Model:
    """The start-up check. Memory is judged later, once any model that this one replaces has given its own back."""
    installation = Problems()
    flags = None
    with installation:
        flags = Flags(settings.engine_args, Build.probe(require_program(settings)), installation)
        flags.warn_of_idle_flags()
    problems += installation
    if not settings.model_name_or_path:
        cause = msg("No model is named.")
        fix = msg("Set --model_name_or_path to a .gguf file.").on_page(ANOTHER_MODEL)
        raise SetupError(sentences(cause, fix))
    model = read_gguf(settings.model_name_or_path, settings.model_version, problems)
    if flags:
        _context_and_slots(settings, model, flags)
    return model


def command_line(settings: Settings, model: Model) -> list[str]:
    """All but the address."""
    build = Build.probe(require_program(settings))
    problems = Problems()
    flags = Flags(settings.engine_args, build, problems)
    problems.raise_any()
    fit = _fit(settings, model, build, flags)
    log.info("llama.cpp: %s, with %s layers on the GPU", fit.describe(), fit.gpu_layers or "no")
    if fit.warning:
        log.warning(fit.warning)
    defaults: list[tuple[str, ...]] = [
        ("--offline",),
        ("--no-ui",) if "--no-ui" in build.options else ("--no-webui",),
        ("--slots",),
        ("--no-context-shift",),
        ("--fit", "off"),
        # Every passage is new, so copying each finished slot to RAM, 8 GiB of it by default, is only a cost.
        ("--cache-ram", "0"),
        ("--threads-http", str(max(fit.slots, settings.max_concurrency or 0) + _SPARE_HTTP_THREADS)),
    ]
    if fit.gpu_layers:
        # It moves only the leading samplers that can move, so a penalty that cannot is still applied, on the CPU.
        defaults.append((GPU_SAMPLING,))
    total = fit.context * fit.slots
    if flags.spelt("-kvu", "--kv-unified") and flags.total_context:
        total = flags.total_context
    sizes = {"--ctx-size": total, "--parallel": fit.slots, "--n-gpu-layers": fit.gpu_layers}
    words = [word for flag, size in sizes.items() for word in (flag, str(size))]
    return [str(build.path), "--model", str(model.path), *words, *flags.words(defaults)]


def _context_and_slots(settings: Settings, model: Model, flags: Flags) -> tuple[int | None, int | None]:
    """What the user fixed of each: `-c` is the total over the slots, and --max_model_len is one slot's share."""
    context, slots, total = settings.max_model_len, flags.slots or settings.max_concurrency, flags.total_context
    if slots and slots > _MOST_SLOTS:
        problem = msg("llama.cpp takes at most {count} slots. Lower --max_concurrency or -np.", count=_MOST_SLOTS)
        raise SetupError(about_flags(problem))
    if total is None:
        return context, slots
    if total <= 0:
        total = model.config.get("max_position_embeddings", DEFAULT_CONTEXT)
    if not slots:
        slots = min(max(1, total // (context or default_context(model) or DEFAULT_CONTEXT)), _MOST_CHOSEN_SLOTS)
    if total < slots * (context or 1):
        problem = msg(
            "-c {total} is the total over all slots, and cannot hold {slots} × {tokens} tokens. "
            "Raise it, or leave it out.",
            total=total,
            slots=slots,
            tokens=context or 1,
        )
        raise SetupError(about_flags(problem))
    return context or total // slots, slots


def _fit(settings: Settings, model: Model, build: Build, flags: Flags) -> Fit:
    context, slots = _context_and_slots(settings, model, flags)
    machine = detect()
    gpus = _usable_gpus(settings, build, flags, machine)
    layers = settings.gpu_layers if gpus else 0
    shape = Shape.of(model.config)
    assert shape and model.meta, "read_gguf gives both"
    if any(map(flags.has, _UNESTIMATED)):
        layers = shape.layers + 1 if layers is None or layers < 0 else layers
        return Fit(context or default_context(model) or DEFAULT_CONTEXT, slots or 1, layers, 0, 0)
    cache = [_CACHE_BYTES.get(flags.value(f"--cache-type-{half}") or "", 2) for half in "kv"]
    if flags.spelt("-nkvo", "--no-kv-offload") and context and slots:
        cache = [0, 0]
    return fit_llamacpp(
        shape,
        model.meta["size"],
        replace(machine, gpus=gpus),
        reserve_vram=settings.reserve_vram,
        context=context,
        slots=slots,
        gpu_layers=layers,
        kv_element=sum(cache) / 2,
    )


def _usable_gpus(settings: Settings, build: Build, flags: Flags, machine: Hardware) -> tuple[Gpu, ...]:
    chosen = flags.value("--device")
    if chosen == "none" or settings.gpu_layers == 0:
        return ()
    if (devices := build.devices()) is None:
        return machine.sized_gpus
    if chosen:
        by_name = {name.lower(): gpu for name, gpu in devices.items()}
        if not by_name.keys() >= set(names := chosen.lower().split(",")):
            known = listed([*devices, "none"])
            problem = msg(
                "--device is {chosen}, but this llama-server has only {known}. Choose from those.",
                chosen=chosen,
                known=known,
            )
            raise SetupError(about_flags(problem))
        gpus = tuple(by_name[name] for name in names)
    else:
        gpus = default_gpus(devices)
    if not gpus and machine.gpus:
        log.warning(unused_gpu_warning(build.path, machine))
    elif not gpus and (settings.use_gpu or settings.gpu_layers):
        log.warning(
            msg("A GPU was asked for, but none was found, so the model runs on the CPU. Check the GPU's driver.")
        )
    if flags.value("--split-mode") == "none":
        main = flags.value("--main-gpu") or "0"
        gpus = gpus[int(main) :][:1] if main.isdecimal() else gpus
    # Vulkan can report a card as empty while a game fills it; its maker's driver knows.
    known_free = {gpu.name: gpu.free for gpu in machine.sized_gpus if len(gpus) == 1 and gpu.vendor == "nvidia"}
    return tuple(replace(gpu, free=min(gpu.free, known_free.get(gpu.name, gpu.free))) for gpu in gpus)
