"""The `sakura` command. Each module here named in `COMMANDS` has `GROUPS`, `add_arguments` and `run`."""

import argparse
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword

from sakura import __version__
from sakura.cli.shared.flags import Parser
from sakura.cli.shared.language import choose_language
from sakura.cli.shared.layout import table
from sakura.cli.shared.terminal import allow_chinese, problems_of, say, tell_error
from sakura.errors import SakuraError, SetupError
from sakura.i18n import Language, listed, msg, verbatim
from sakura.settings.sources import load_settings, read_language
from sakura.utils import logs

COMMANDS = {
    "serve": msg("Serve a model over HTTP. This is the default command."),
    "translate": msg("Translate books, subtitles and game scripts."),
    "names": msg("Propose a glossary of the names in some files."),
    "export": msg("Write a project as a bundle, a sheet, XLIFF or TMX."),
    "import": msg("Take in a bundle, proofread lines, an older translation, a glossary or rules."),
    "models": msg("List, download and remove models."),
    "engine": msg("Install llama.cpp or the GPU engine, or remove the latter."),
    "doctor": msg("Check the hardware, the engines and a model."),
    "bench": msg("Measure how fast a model translates."),
    "runpod": msg("Work for a RunPod serverless endpoint."),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for a set-up that cannot work, and 1 for any other failure."""
    words = list(sys.argv[1:] if argv is None else argv)
    allow_chinese()
    logs.configure("info", "text", choose_language(_given_language(words)))
    start = _command_position(words)
    if words[start : start + 1] in (["-h"], ["--help"]):
        _list_commands()
        return 0
    if "--version" in words[start : start + 2]:
        say(verbatim(f"sakura {__version__}"))
        return 0
    try:
        return _run(*split_command(words))
    except SakuraError as error:
        for problem in problems_of(error):
            tell_error(problem)
        return 2 if isinstance(error, SetupError) else 1
    except KeyboardInterrupt:
        return 130


def split_command(words: list[str]) -> tuple[str, list[str]]:
    """The command's name, and the other words."""
    start = _command_position(words)
    if start < len(words) and not words[start].startswith("-"):
        return words[start], words[:start] + words[start + 1 :]
    return "serve", words


def _command_position(words: list[str]) -> int:
    """--language is the one flag that may stand before the command."""
    position = 0
    while position < len(words) and words[position].partition("=")[0] == "--language":
        position += 1 if "=" in words[position] else 2
    return position


def _given_language(words: list[str]) -> Language | None:
    """It is needed for --help and for faults in the flags, and so before the command's parser reads them."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--language", nargs="?")
    parser.add_argument("--config", nargs="?")
    return read_language(vars(parser.parse_known_args(words)[0]))


def _list_commands() -> None:
    say(msg("usage: sakura COMMAND [flags]"))
    say()
    say(*table(list(COMMANDS.items())))
    say()
    say(msg("`sakura COMMAND --help` lists a command's flags. --language zh shows everything in Chinese (中文)."))


def _run(name: str, words: list[str]) -> int:
    if name not in COMMANDS:
        raise SetupError(msg("{name} is not a command. Use one of {commands}.", name=name, commands=listed(COMMANDS)))
    command = import_module(f"{__name__}.{name}{'_' * iskeyword(name)}")
    parser = Parser(name, COMMANDS[name], command.GROUPS)
    command.add_arguments(parser)
    flags, arguments = parser.read(words)
    settings = load_settings(flags)
    logs.configure(settings.log, settings.log_format, choose_language(settings.language))
    if threading.current_thread() is threading.main_thread():
        # Every request to stop unwinds as Ctrl-C does, so that engines are closed.
        for stop in ("SIGTERM", "SIGBREAK"):
            if hasattr(signal, stop):
                signal.signal(getattr(signal, stop), signal.default_int_handler)
    return int(command.run(settings, arguments))
