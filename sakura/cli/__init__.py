"""The `sakura` command. Each module here named in `COMMANDS` has `GROUPS`, `add_arguments` and `run`."""

import io
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword

from sakura import __version__
from sakura.errors import SakuraError, SetupError

COMMANDS = {
    "serve": "Serve a model over HTTP. This is the default command.",
    "translate": "Translate books, subtitles and game scripts.",
    "names": "Propose a glossary of the names in some files.",
    "export": "Write a project as a bundle, a sheet, XLIFF or TMX.",
    "import": "Take in a bundle, proofread lines, an older translation, a glossary or rules.",
    "models": "List, download and remove models.",
    "engine": "Install llama.cpp or the GPU engine, or remove the latter.",
    "doctor": "Check the hardware, the engines and a model.",
    "bench": "Measure how fast a model translates.",
    "runpod": "Work for a RunPod serverless endpoint.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for a set-up that cannot work, and 1 for any other failure."""
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A Windows pipe may have no Chinese in its code page.
    if words[:1] in (["-h"], ["--help"]):
        print("usage: sakura COMMAND [flags]\n")
        print(*(f"  {name:<10} {summary}" for name, summary in COMMANDS.items()), sep="\n")
        print("\n`sakura COMMAND --help` lists a command's flags.")
        return 0
    if "--version" in words[:2]:
        print(f"sakura {__version__}")
        return 0
    name = words.pop(0) if words and not words[0].startswith("-") else "serve"
    try:
        return _run(name, words)
    except SakuraError as error:
        for line in error.args if isinstance(error, SetupError) else [str(error)]:
            print(f"error: {line}", file=sys.stderr)
        return 2 if isinstance(error, SetupError) else 1
    except KeyboardInterrupt:
        return 130


def _run(name: str, words: list[str]) -> int:
    from sakura.cli.shared.flags import Parser
    from sakura.settings.sources import load_settings
    from sakura.utils import logs

    if name not in COMMANDS:
        raise SetupError(f"{name} is not a command. Use one of {', '.join(COMMANDS)}.")
    command = import_module(f"{__name__}.{name}{'_' * iskeyword(name)}")
    parser = Parser(name, COMMANDS[name], command.GROUPS)
    command.add_arguments(parser)
    logs.configure("info")
    flags, arguments = parser.read(words)
    settings = load_settings(flags)
    logs.configure(settings.log, settings.log_format)
    if threading.current_thread() is threading.main_thread():
        # Every request to stop unwinds as Ctrl-C does, so that engines are closed.
        for stop in ("SIGTERM", "SIGBREAK"):
            if hasattr(signal, stop):
                signal.signal(getattr(signal, stop), signal.default_int_handler)
    return int(command.run(settings, arguments))
