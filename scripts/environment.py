"""Make a virtual environment and keep it up to date. Needs nothing but Python."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"error: this is Python {sys.version.split()[0]}, but sakura-server needs 3.11 or later.")


def transformers_steps() -> list[list[str]]:
    """The pip steps of the transformers backend. PyPI's torch for Windows has no CUDA."""
    pinned = ["install", "-c", "constraints.txt"]
    cuda = [[*pinned, "--index-url", "https://download.pytorch.org/whl/cu130", "torch"]]
    return [*(cuda if os.name == "nt" and shutil.which("nvidia-smi") else []), [*pinned, "-r", "requirements.txt"]]


def python_of(name: str) -> Path:
    return ROOT / name / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(name: str, *steps: Sequence[str]) -> Path:
    """Run each pip step in the environment `name`, unless they have run since the requirements last changed."""
    python = python_of(name)
    inputs = repr(steps).encode() + b"".join(
        (ROOT / file).read_bytes() for file in ("pyproject.toml", "constraints.txt")
    )
    stamp = ROOT / name / f"installed-{hashlib.sha256(inputs).hexdigest()[:16]}"
    if stamp.exists() and python.exists():
        return python
    print(f"Installing into {name}. The first time takes a few minutes.", file=sys.stderr, flush=True)
    commands = [] if python.exists() else [[sys.executable, "-m", "venv", str(ROOT / name)]]
    for command in commands + [[str(python), "-m", "pip", *step] for step in steps]:
        if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
            sys.exit(f"error: `{' '.join(command)}` failed. Mend what it reports above, and run this again.")
    stamp.touch()
    return python
