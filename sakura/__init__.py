"""Serve the Sakura translation models, and translate files with them.

The names in `__all__` are the whole Python API. The subpackages are internal, and may change in any release.
"""

from typing import TYPE_CHECKING, Any

from sakura.errors import SakuraError

if TYPE_CHECKING:
    from sakura.public import Doubt, FileResult, Sakura, Segment

__version__ = "0.1.0"
__all__ = ["Doubt", "FileResult", "Sakura", "SakuraError", "Segment"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `--help` stays quick."""
    if name not in __all__:
        raise AttributeError(f"module 'sakura' has no attribute {name!r}")
    from sakura import public

    return getattr(public, name)
