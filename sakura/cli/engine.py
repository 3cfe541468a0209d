"""`sakura engine install|remove`."""

import argparse
import logging
import sys

from sakura.cli.shared.terminal import require_yes
from sakura.errors import SetupError
from sakura.settings import Settings
from sakura.settings.backends import LlamaProgramOptions, ModelOptions
from sakura.settings.library import LibraryOptions

log = logging.getLogger(__name__)

GROUPS = (ModelOptions, LibraryOptions, LlamaProgramOptions)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["install", "remove"], metavar="install|remove")
    parser.add_argument(
        "engine",
        nargs="?",
        default="llama.cpp",
        type=str.lower,
        choices=["llama.cpp", "gpu"],
        metavar="llama.cpp|gpu",
        help="gpu is our own engine for NVIDIA cards, which is then compared with llama.cpp on your model. "
        "Default: llama.cpp.",
    )
    parser.add_argument(
        "--build",
        help="For llama.cpp: cpu, vulkan, cuda-12.4, cuda-13.1 or metal. For gpu: cu130 or cu126. "
        "Default: the best for the GPU.",
    )


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    if arguments.action == "remove":
        if arguments.engine != "gpu" or arguments.build:
            raise SetupError(
                "Only the GPU engine can be removed, and it has one build. Use `sakura engine remove gpu`."
            )
        return _remove_gpu(settings)
    return (_install_gpu if arguments.engine == "gpu" else _install_llamacpp)(settings, arguments.build)


def _install_llamacpp(settings: Settings, build: str | None) -> int:
    from sakura.cli.shared.downloads import fetch
    from sakura.infers.llamacpp.install import install
    from sakura.infers.llamacpp.program import Build, unused_gpu_warning
    from sakura.utils.hardware import detect

    program = fetch(settings, "llama.cpp", lambda settings, report: install(settings, report, build))
    print(f"llama.cpp is installed: {program}")
    devices = Build.probe(program).devices() or {}
    print(f"It can use: {', '.join(gpu.name for gpu in devices.values()) or 'the CPU'}")
    if not devices and build != "cpu" and (hardware := detect()).gpus:
        log.warning("%s", unused_gpu_warning(program, hardware))
    if settings.llama_server:
        log.warning("--llama_server is set, so %s is used instead. Unset it to use this one.", settings.llama_server)
    return 0


def _install_gpu(settings: Settings, wanted: str | None) -> int:
    from sakura.cli.shared.downloads import fetch
    from sakura.infers.child import install
    from sakura.infers.child.environment import Environment
    from sakura.utils.hardware import size_text

    environment = Environment(settings)
    if wanted or not environment.installed:
        build = install.choose_build(wanted)
        print(
            f"The GPU engine, with torch's {build} build, is a download of about {size_text(install.DOWNLOAD_SIZE)} "
            f"from {' and '.join(install.source_hosts(settings, build))}.",
            f"It takes about {size_text(install.DISK_SIZE)} in {environment.folder}, and until it is unpacked the "
            "download's size too. `sakura engine remove gpu` deletes it.",
            sep="\n",
            file=sys.stderr,
        )
        require_yes(settings.yes, "Install it?", "Add --yes to agree.")
        fetch(settings, "GPU engine", lambda settings, report: install.install(settings, report, build))
    print(f"The GPU engine is installed: {environment.folder}")
    if settings.engine_python:
        log.warning("--engine_python is set, so %s is used instead. Unset it to use this one.", settings.engine_python)
    return _compare(settings)


def _compare(settings: Settings) -> int:
    """On the model that the server would load, if that is a GGUF file which is here."""
    from sakura.bench.compare import SECONDS
    from sakura.cli.bench import print_comparison
    from sakura.models.choice import choose
    from sakura.models.gguf.identify import is_gguf
    from sakura.models.library import Library

    choice = choose(settings, Library(settings.data_folder))
    if choice.download or not is_gguf(choice.settings.model_name_or_path):
        print("Once you have a GGUF model, `sakura bench --compare` finds the faster engine for it.")
        return 0
    print(f"Comparing it with llama.cpp on {choice.name}, which takes a few minutes.\n", flush=True)
    return print_comparison(choice.settings, SECONDS)


def _remove_gpu(settings: Settings) -> int:
    from sakura.infers.child.install import remove

    removed = remove(settings)
    print(
        "The GPU engine is removed, so GGUF models run on llama.cpp." if removed else "The GPU engine is not installed."
    )
    return 0
