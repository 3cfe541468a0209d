"""Paths as users type them."""

import os
import sys
from pathlib import Path


def with_home(path: str | Path) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a file whose name only starts with one."""
    if sys.platform == "win32" and Path(path).parts[:1] != ("~",):  # Any `~name` would be taken for a user's home.
        return Path(path)
    return Path(os.path.expanduser(path))  # noqa: PTH111
