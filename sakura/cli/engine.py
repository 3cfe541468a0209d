"""`sakura engine install|remove`."""

import argparse
import logging
from pathlib import Path

from sakura.cli.shared.terminal import require_yes, say, tell
from sakura.errors import SetupError
from sakura.i18n import Text, join, listed, msg, verbatim
from sakura.settings import Settings
from sakura.settings.backends import LlamaProgramOptions, ModelOptions
from sakura.settings.library import LibraryOptions

log = logging.getLogger(__name__)

GROUPS = (ModelOptions, LibraryOptions, LlamaProgramOptions)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", choices=["install", "remove"], metavar="install|remove", help=msg("Install an engine, or remove it.")
    )
    parser.add_argument(
        "engine",
        nargs="?",
        default="llama.cpp",
        type=str.lower,
        choices=["llama.cpp", "gpu"],
        metavar="llama.cpp|gpu",
        help=msg(
            "gpu is our own engine for NVIDIA cards, which is then compared with llama.cpp on your model. "
            "Default: llama.cpp."
        ),
    )
    parser.add_argument(
        "--build",
        help=msg(
            "For llama.cpp: cpu, vulkan, cuda-12.4, cuda-13.1 or metal. For gpu: cu130 or cu126. "
            "Default: the best for the GPU."
        ),
    )


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    if arguments.action == "remove":
        if arguments.engine != "gpu" or arguments.build:
            raise SetupError(
                msg("Only the GPU engine can be removed, and it has one build. Use `sakura engine remove gpu`.")
            )
        return _remove_gpu(settings)
    return (_install_gpu if arguments.engine == "gpu" else _install_llamacpp)(settings, arguments.build)


def _install_llamacpp(settings: Settings, build: str | None) -> int:
    from sakura.cli.shared.downloads import fetch
    from sakura.infers.llamacpp.install import install
    from sakura.infers.llamacpp.program import Build, unused_gpu_warning
    from sakura.utils.hardware import detect

    program = fetch(settings, verbatim("llama.cpp"), lambda settings, report: install(settings, report, build))
    say(msg("llama.cpp is installed: {path}", path=program))
    devices = Build.probe(program).devices() or {}
    say(msg("It can use: {devices}", devices=listed(gpu.name for gpu in devices.values()) or msg("the CPU")))
    if not devices and build != "cpu" and (hardware := detect()).gpus:
        log.warning(unused_gpu_warning(program, hardware))
    if settings.llama_server:
        log.warning(_overridden("--llama_server", settings.llama_server))
    return 0


def _install_gpu(settings: Settings, wanted: str | None) -> int:
    from sakura.cli.shared.downloads import fetch
    from sakura.infers.child import install
    from sakura.infers.child.environment import Environment
    from sakura.utils.hardware import size_text

    environment = Environment(settings)
    if wanted or not environment.installed:
        build = install.choose_build(wanted)
        tell(
            msg(
                "The GPU engine, with torch's {build} build, is a download of about {size} from {hosts}.",
                build=build,
                size=size_text(install.DOWNLOAD_SIZE),
                hosts=join(msg(" and "), install.source_hosts(settings, build)),
            ),
            msg(
                "It takes about {size} in {folder}, and until it is unpacked the download's size too. "
                "`sakura engine remove gpu` deletes it.",
                size=size_text(install.DISK_SIZE),
                folder=environment.folder,
            ),
        )
        require_yes(settings.yes, msg("Install it?"), msg("Add --yes to agree."))
        fetch(settings, msg("GPU engine"), lambda settings, report: install.install(settings, report, build))
    say(msg("The GPU engine is installed: {path}", path=environment.folder))
    if settings.engine_python:
        log.warning(_overridden("--engine_python", settings.engine_python))
    return _compare(settings)


def _overridden(flag: str, path: Path) -> Text:
    return msg("{flag} is set, so {path} is used instead. Unset it to use this one.", flag=flag, path=path)


def _compare(settings: Settings) -> int:
    """On the model that the server would load, if that is a GGUF file which is here."""
    from sakura.bench.compare import SECONDS
    from sakura.cli.bench import print_comparison
    from sakura.models.choice import choose
    from sakura.models.gguf.identify import is_gguf
    from sakura.models.library import Library

    choice = choose(settings, Library(settings.data_folder))
    if choice.download or not is_gguf(choice.settings.model_name_or_path):
        say(msg("Once you have a GGUF model, `sakura bench --compare` finds the faster engine for it."))
        return 0
    say(msg("Comparing it with llama.cpp on {model}, which takes a few minutes.", model=choice.name))
    say()
    return print_comparison(choice.settings, SECONDS)


def _remove_gpu(settings: Settings) -> int:
    from sakura.infers.child.install import remove

    if remove(settings):
        say(msg("The GPU engine is removed, so GGUF models run on llama.cpp."))
    else:
        say(msg("The GPU engine is not installed."))
    return 0
