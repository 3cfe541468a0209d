"""What `sakura doctor` says of the engines that are installed, and of those that would be worth adding."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec

from sakura.cli.doctor.checks import Finding
from sakura.errors import SetupError
from sakura.infers.child.comparisons import ENGINE_NAMES, recall
from sakura.infers.child.environment import Environment, is_available
from sakura.infers.child.fit import engine_card, suits_model, torch_build
from sakura.infers.child.install import DOWNLOAD_SIZE
from sakura.infers.llamacpp.program import Build, default_gpus, find_program, unused_gpu_warning
from sakura.models.choice import choose
from sakura.models.gguf.identify import is_gguf, read_gguf
from sakura.models.library import Library
from sakura.settings import Settings
from sakura.utils.hardware import Hardware, size_text


def engines(settings: Settings, hardware: Hardware) -> Iterator[Finding]:
    yield _llamacpp(settings, hardware)
    yield from _gpu_engine(settings, hardware)
    for name, package in (("transformers", "transformers"), ("vLLM", "vllm")):
        if find_spec(package):
            yield Finding("ok", f"{name} {_version(package)}".strip() + " is installed.")
        elif not getattr(sys, "frozen", False) and (package != "vllm" or sys.platform == "linux"):
            fix = f'In a checkout, `pip install ".[{package}]"` adds it.'
            yield Finding("note", f"{name} is optional, and not installed. {fix}")
    if hardware.gpus and find_spec("torch"):
        yield _torch(hardware)
    if ollama := shutil.which("ollama"):
        yield Finding("ok", f"Ollama is installed at {ollama}, for --ollama.")


def _gpu_engine(settings: Settings, hardware: Hardware) -> Iterator[Finding]:
    environment = Environment(settings)
    if environment.installed:
        yield Finding("ok", f"The GPU engine is installed at {environment.folder}.")
    elif environment.folder.exists():
        fix = "Run `sakura engine install gpu`, or `sakura engine remove gpu`."
        yield Finding("warning", f"The GPU engine at {environment.folder} is unfinished or out of date. {fix}")
    if engine_card(hardware):
        try:
            torch_build(hardware)
        except SetupError as error:
            yield Finding("note", str(error))
        else:
            yield _comparison(settings, hardware)


def _comparison(settings: Settings, hardware: Hardware) -> Finding:
    """Of the model that the server would load."""
    with suppress(SetupError):  # There is no model yet, or the other checks report its fault.
        choice = choose(settings, Library(settings.data_folder))
        if is_gguf(path := choice.settings.model_name_or_path or ""):
            if (comparison := recall(choice.settings, hardware)) and is_available(settings):
                faster = ENGINE_NAMES[comparison.faster]
                return Finding("ok", f"By `sakura bench --compare`, the default for {choice.name} is {faster}.")
            if not suits_model(choice.settings, read_gguf(path, settings.model_version, []), hardware):
                return Finding("note", f"{choice.name} stays on llama.cpp: the GPU engine cannot run it on this card.")
    offer = "This card can run the GPU engine, which may be faster than llama.cpp."
    if is_available(settings):
        return Finding("note", f"{offer} `sakura bench --compare` times both, and makes the faster the default.")
    size = size_text(DOWNLOAD_SIZE)
    return Finding("note", f"{offer} `sakura engine install gpu` downloads it, about {size}, and compares the two.")


def _llamacpp(settings: Settings, hardware: Hardware) -> Finding:
    try:
        if (program := find_program(settings)) is None:
            return Finding("warning", "llama.cpp, which runs GGUF models, is missing. Run `sakura engine install`.")
        devices = Build.probe(program).devices()
    except SetupError as error:
        return Finding("problem", str(error))
    if devices is None:
        return Finding("warning", f"{program} is too old to list its GPUs. Run `sakura engine install`.")
    if hardware.gpus and not devices:
        return Finding("warning", unused_gpu_warning(program, hardware))
    where = " and ".join(gpu.name for gpu in default_gpus(devices)) or "CPU"
    return Finding("ok", f"llama.cpp is installed at {program}, and runs on the {where}.")


def _torch(hardware: Hardware) -> Finding:
    fix = "Install the build for it from pytorch.org, or use a GGUF model."
    try:
        import torch

        usable = torch.cuda.is_available() or torch.backends.mps.is_available()
    except Exception as error:  # A missing DLL is an OSError, and a mismatched library can be anything.
        return Finding("problem", f"torch cannot be imported ({error}). Install it again from pytorch.org.")
    if usable and torch.cuda.is_available():
        try:
            torch.ones(1, device="cuda").item()
        except RuntimeError:  # A build that has no code for the card still calls it available.
            fix = "Install its cu126 build from pytorch.org, or use a GGUF model."
            return Finding("warning", f"torch {torch.__version__} cannot compute on the {hardware.gpus[0].name}. {fix}")
    if usable:
        return Finding("ok", f"torch {torch.__version__} can use the GPU.")
    if torch.version.cuda and hardware.gpus[0].vendor == "nvidia":
        fix = f"Update NVIDIA's driver to one that has CUDA {torch.version.cuda}."
    return Finding(
        "warning",
        f"This machine has a GPU ({hardware.gpus[0].name}), but torch {torch.__version__} cannot use it, so "
        f"transformers and vLLM run on the CPU, many times slower. {fix}",
    )


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # A frozen program, or a build under another name.
        return ""
