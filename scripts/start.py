"""Install what the chosen backend needs, then serve. The flags are server.py's."""

import os
import signal
import subprocess
import sys

from environment import ROOT, install, transformers_steps


def main(flags: list[str]) -> int:
    python = install(".venv", ["install", "-e", "."])
    # The core reads the settings itself, so a backend that is chosen in .env or a config file counts too.
    asked = subprocess.run([python, ROOT / "scripts" / "needed_extra.py", *flags], capture_output=True)
    extra = asked.stdout.strip().decode(errors="replace")
    if extra == "transformers":
        install(".venv", *transformers_steps())
    elif extra == "vllm" and os.name != "nt":
        install(".venv", ["install", "-r", "requirements.vllm.txt"])
    elif extra in ("legacy", "vllm-legacy"):
        if extra == "legacy" and sys.version_info[:2] != (3, 11):
            sys.exit("error: this model needs Python 3.11. Set the variable PYTHON to one, and run this again.")
        python = install(f".venv-{extra}", ["install", "-r", f"requirements.{extra}.txt"])
    command = [str(python), str(ROOT / "server.py"), *flags]
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # The server gets Ctrl-C too, and needs time to stop.
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
