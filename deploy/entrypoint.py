"""The images' entry point: `sakura`, on every interface and with the baked model, unless a setting says otherwise.

As variables of the image, those two would outrank the user's config file.
"""

import logging
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from healthcheck import RECORD

from sakura.cli import COMMANDS, split_command
from sakura.cli.shared.flags import Parser
from sakura.errors import SetupError
from sakura.infers.vllm.cluster import is_headless
from sakura.models.choice import choose, is_remote
from sakura.models.library import Library
from sakura.settings import Settings
from sakura.settings.backends import ModelOptions
from sakura.settings.sources import load_settings
from sakura.utils.network import http_url, reachable

_BAKED = Library(Path(__file__).parent)


def _complete(name: str, words: list[str]) -> list[str]:
    """The flags that the image adds to a command's own."""
    command = import_module(f"sakura.cli.{name}")
    parser = Parser(name, COMMANDS[name], command.GROUPS)
    command.add_arguments(parser)
    flags, arguments = parser.read(words)
    settings = load_settings(flags)
    if name == "runpod":
        settings = _with_runpod_model(settings)
    loads_model = ModelOptions in command.GROUPS and not (name == "bench" and arguments.url)
    added = []
    if loads_model and (model := _baked_model(settings)):
        added += ["--model_name_or_path", str(model)]
    url = ""
    if name == "serve" and not is_headless(settings):
        host, port = settings.address
        if not settings.model_fields_set & {"listen", "host"}:
            added += ["--host", host := "0.0.0.0"]
        url = f"{http_url(reachable(host), port)}/health"
    RECORD.write_text(url, encoding="utf-8")
    return added


def _with_runpod_model(settings: Settings) -> Settings:
    """There MODEL_NAME names a model too."""
    from sakura.cli.runpod import read_flags
    from sakura.runpod.vllm_variables import read_arguments

    unset = {"model_name_or_path", "revision"} - settings.model_fields_set
    theirs = {given.name: given.value for given in read_arguments(read_flags) if given.name in unset}
    return settings.model_copy(update=theirs)


def _baked_model(settings: Settings) -> Path | None:
    """Its path, if the settings name no model, or this one."""
    baked = next((model.path for model in _BAKED.stored() if model.ours), None)
    if baked is None or is_remote(settings) or settings.revision:
        return None
    with suppress(SetupError):
        if not settings.model_name_or_path or choose(settings, _BAKED).settings.model_name_or_path == str(baked):
            return baked
    return None


def main(words: list[str]) -> None:
    name, flags = split_command(words)
    if name in COMMANDS and not {"-h", "--help", "--version"} & set(flags):
        logging.disable()  # The command reads the settings again, and says what is wrong with them.
        with suppress(SetupError):
            end = words.index("--") if "--" in words else len(words)
            words = [*words[:end], *_complete(name, flags), *words[end:]]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "sakura", *words])


if __name__ == "__main__":
    main(sys.argv[1:])
