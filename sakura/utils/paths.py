"""Paths as users type them."""

import os
from pathlib import Path


def with_home(path: str | Path) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a file whose name only starts with one."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
