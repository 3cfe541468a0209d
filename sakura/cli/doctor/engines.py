"""What `sakura doctor` says of the engines that are installed, and of those that would be worth adding."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec

from sakura.cli.doctor.checks import Finding
from sakura.errors import SetupError
from sakura.i18n import join, msg, sentences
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
            yield Finding("ok", msg("{package} is installed.", package=f"{name} {_version(package)}".strip()))
        elif not getattr(sys, "frozen", False) and (package != "vllm" or sys.platform == "linux"):
            fix = msg('In a checkout, `pip install ".[{extra}]"` adds it.', extra=package)
            yield Finding("note", sentences(msg("{package} is optional, and not installed.", package=name), fix))
    if hardware.gpus and find_spec("torch"):
        yield _torch(hardware)
    if ollama := shutil.which("ollama"):
        yield Finding("ok", msg("Ollama is installed at {path}, for --ollama.", path=ollama))


def _gpu_engine(settings: Settings, hardware: Hardware) -> Iterator[Finding]:
    environment = Environment(settings)
    if environment.installed:
        yield Finding("ok", msg("The GPU engine is installed at {path}.", path=environment.folder))
    elif environment.folder.exists():
        fix = msg("Run `sakura engine install gpu`, or `sakura engine remove gpu`.")
        cause = msg("The GPU engine at {path} is unfinished or out of date.", path=environment.folder)
        yield Finding("warning", sentences(cause, fix))
    if engine_card(hardware):
        try:
            torch_build(hardware)
        except SetupError as error:
            yield Finding("note", error.message)
        else:
            yield _comparison(settings, hardware)


def _comparison(settings: Settings, hardware: Hardware) -> Finding:
    """Of the model that the server would load."""
    with suppress(SetupError):  # There is no model yet, or the other checks report its fault.
        choice = choose(settings, Library(settings.data_folder))
        if is_gguf(path := choice.settings.model_name_or_path or ""):
            if (comparison := recall(choice.settings, hardware)) and is_available(settings):
                faster = ENGINE_NAMES[comparison.faster]
                return Finding(
                    "ok",
                    msg(
                        "By `sakura bench --compare`, the default for {model} is {engine}.",
                        model=choice.name,
                        engine=faster,
                    ),
                )
            if not suits_model(choice.settings, read_gguf(path, settings.model_version, []), hardware):
                return Finding(
                    "note",
                    msg("{model} stays on llama.cpp: the GPU engine cannot run it on this card.", model=choice.name),
                )
    offer = msg("This card can run the GPU engine, which may be faster than llama.cpp.")
    if is_available(settings):
        step = msg("`sakura bench --compare` times both, and makes the faster the default.")
    else:
        size = size_text(DOWNLOAD_SIZE)
        step = msg("`sakura engine install gpu` downloads it, about {size}, and compares the two.", size=size)
    return Finding("note", sentences(offer, step))


def _llamacpp(settings: Settings, hardware: Hardware) -> Finding:
    try:
        if (program := find_program(settings)) is None:
            return Finding(
                "warning", msg("llama.cpp, which runs GGUF models, is missing. Run `sakura engine install`.")
            )
        devices = Build.probe(program).devices()
    except SetupError as error:
        return Finding("problem", error.message)
    if devices is None:
        return Finding("warning", msg("{path} is too old to list its GPUs. Run `sakura engine install`.", path=program))
    if hardware.gpus and not devices:
        return Finding("warning", unused_gpu_warning(program, hardware))
    where = join(msg(" and "), (gpu.name for gpu in default_gpus(devices))) or "CPU"
    return Finding(
        "ok", msg("llama.cpp is installed at {path}, and runs on the {devices}.", path=program, devices=where)
    )


def _torch(hardware: Hardware) -> Finding:
    fix = msg("Install the build for it from pytorch.org, or use a GGUF model.")
    try:
        import torch

        usable = torch.cuda.is_available() or torch.backends.mps.is_available()
    except Exception as error:  # A missing DLL is an OSError, and a mismatched library can be anything.
        return Finding(
            "problem", msg("torch cannot be imported ({cause}). Install it again from pytorch.org.", cause=error)
        )
    version, card = torch.__version__, hardware.gpus[0]
    if usable and torch.cuda.is_available():
        try:
            torch.ones(1, device="cuda").item()
        except RuntimeError:  # A build that has no code for the card still calls it available.
            fix = msg("Install its cu126 build from pytorch.org, or use a GGUF model.")
            cause = msg("torch {version} cannot compute on the {gpu}.", version=version, gpu=card.name)
            return Finding("warning", sentences(cause, fix))
    if usable:
        return Finding("ok", msg("torch {version} can use the GPU.", version=version))
    if torch.version.cuda and card.vendor == "nvidia":
        fix = msg("Update NVIDIA's driver to one that has CUDA {version}.", version=torch.version.cuda)
    cause = msg(
        "This machine has a GPU ({gpu}), but torch {version} cannot use it, so transformers and vLLM run on the CPU, "
        "many times slower.",
        gpu=card.name,
        version=version,
    )
    return Finding("warning", sentences(cause, fix))


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # A frozen program, or a build under another name.
        return ""
