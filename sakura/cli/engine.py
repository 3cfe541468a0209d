"""`sakura engine`."""

import argparse
import logging

from sakura.settings import Settings
from sakura.settings.backends import LlamaProgramOptions

log = logging.getLogger(__name__)

GROUPS = (LlamaProgramOptions,)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["install"], metavar="install", help="Fetch llama.cpp for this machine.")
    parser.add_argument("--build", help="cpu, vulkan, cuda-12.4, cuda-13.1 or metal. Default: the best for the GPU.")


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.cli.terminal import progress_bar
    from sakura.infers.llamacpp.install import install
    from sakura.infers.llamacpp.program import Build, unused_gpu_warning
    from sakura.utils.hardware import detect

    with progress_bar("llama.cpp") as report:
        program = install(settings, report, arguments.build)
    print(f"llama.cpp is installed: {program}")
    devices = Build.probe(program).devices() or {}
    print(f"It can use: {', '.join(gpu.name for gpu in devices.values()) or 'the CPU'}")
    if not devices and arguments.build != "cpu" and (hardware := detect()).gpus:
        log.warning("%s", unused_gpu_warning(program, hardware))
    if settings.llama_server:
        log.warning("--llama_server is set, so %s is used instead. Unset it to use this one.", settings.llama_server)
    return 0
