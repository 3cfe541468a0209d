"""What `sakura translate` and `sakura names` share."""

import glob
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sakura.settings import ENGINE_GROUPS, Settings
from sakura.settings.files import FileOptions
from sakura.settings.translation import TranslationOptions

if TYPE_CHECKING:
    from sakura.infers.plan import Plan
    from sakura.jobs.foreground import Foreground

GROUPS = (FileOptions, TranslationOptions, *ENGINE_GROUPS)


@contextmanager
def foreground(settings: Settings) -> Iterator["Foreground"]:
    from sakura.jobs.foreground import Foreground
    from sakura.runtime import new_engine

    def plan() -> "Plan":
        from sakura.cli.shared.first_run import prepare
        from sakura.infers.registry import make_plan

        return make_plan(prepare(settings))

    with closing(Foreground(settings, new_engine(settings), plan)) as work:
        yield work


def expanded(names: Iterable[str]) -> list[Path]:
    """Windows' shells leave `*.txt` to the program. Brackets stay plain, as in `[author] title.epub`."""
    paths: list[Path] = []
    for name in names:
        matches = sorted(glob.glob(name.replace("[", "[[]"))) if {"*", "?"} & set(name) else []  # noqa: PTH207
        paths += map(Path, [name] if name in matches else matches or [name])
    return paths
