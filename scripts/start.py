"""Install what the chosen backend needs, then serve. The flags are server.py's."""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
from typing import Any

from environment import IN_CHINA, LANGUAGE, ROOT, install, python_of, transformers_steps


def main(flags: list[str]) -> int:
    _read_early(flags)
    needs = _needs(flags)  # For the language and the mirrors, should the core have to be brought up to date.
    python = install(".venv", ["install", "-e", "."])
    needs = needs or _needs(flags)
    extra = needs.get("extra")
    if extra == "transformers":
        install(".venv", *transformers_steps(needs["torch"]))
    elif extra == "vllm" and os.name != "nt":
        install(".venv", ["install", "-r", "requirements.vllm.txt"])
    elif extra == "vllm-legacy":
        python = install(".venv-vllm-legacy", ["install", "-r", "requirements.vllm-legacy.txt"])
    elif extra == "legacy":
        python = install(".venv-legacy", ["install", "-r", "requirements.legacy.txt"], versions=["3.11"])
    command = [str(python), str(ROOT / "server.py"), *flags]
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # The server gets Ctrl-C too, and needs time to stop.
    return subprocess.run(command).returncode


def _read_early(flags: list[str]) -> None:
    """The flags that bear on the install itself. The server reads them again, and reports a wrong one."""
    spellings = [flag.replace("_", "-") for flag in flags]
    if "--mainland-china" in spellings or "--no-mainland-china" in spellings:
        os.environ[IN_CHINA] = str(int("--mainland-china" in spellings))
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--language", nargs="?")
    if language := parser.parse_known_args(flags)[0].language:
        os.environ[LANGUAGE] = language


def _needs(flags: list[str]) -> dict[str, Any]:
    """The core reads the settings itself, so what is chosen in .env or a config file, or remembered, counts too."""
    try:
        asked = subprocess.run([python_of(".venv"), ROOT / "scripts" / "needed_extra.py", *flags], capture_output=True)
        needs = json.loads(asked.stdout)
    except (OSError, ValueError):  # The core is not installed yet, or the flags are wrong and the server will say so.
        return {}
    if needs["in_china"]:
        os.environ[IN_CHINA] = "1"
    if needs["language"]:
        os.environ[LANGUAGE] = needs["language"]
    return needs


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
