"""The Python API, which `import sakura` exposes. docs/files.md has examples."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from sakura.errors import SetupError
from sakura.i18n import msg
from sakura.i18n.validation import reason
from sakura.infers.plan import Plan
from sakura.infers.registry import make_plan
from sakura.jobs.disk.file_jobs import FileResult
from sakura.jobs.disk.readback import user_name
from sakura.jobs.foreground import Foreground
from sakura.jobs.parts.segments import Place
from sakura.jobs.store.pages import Doubt, Segment
from sakura.models.choice import choose
from sakura.models.library import Library
from sakura.runtime import new_engine
from sakura.settings import Settings
from sakura.settings.server import ServerOptions

__all__ = ["Doubt", "FileResult", "Sakura", "Segment"]

PathLike = str | os.PathLike[str]

_COMMAND_ONLY = {"config", "language", "log", "yes", "guard_strict", *ServerOptions.model_fields}
"""Settings that would have no effect here."""


class Sakura:
    """A model and the job store. Each keyword is a setting, named as its flag is.

    The model is loaded once something needs it, and stays until `close` or the end of a `with` block.
    """

    def __init__(self, **settings: Any) -> None:
        if idle := sorted(_COMMAND_ONLY & settings.keys()):
            raise SetupError(
                *(msg("{name} is a setting of the `sakura` command alone. Leave it out.", name=name) for name in idle)
            )
        if data_dir := os.environ.get("SAKURA_DATA_DIR"):
            settings.setdefault("data_dir", data_dir)
        try:
            self._settings = Settings(**settings)
        except ValidationError as error:
            faults = (msg("{name}: {cause}.", name=fault["loc"][0], cause=reason(fault)) for fault in error.errors())
            raise SetupError(*faults) from None
        self._work = Foreground(self._settings, new_engine(self._settings), self._plan)

    def translate(self, text: str) -> str:
        """Translate a text, line for line. Nothing is stored, and a line that fails comes back as it was."""
        return self._work.translate_text(text)

    def translate_files(
        self,
        sources: PathLike | Iterable[PathLike],
        output: PathLike | None = None,
        *,
        bilingual: bool = False,
        traditional: bool = False,
        fresh: bool = False,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> list[FileResult]:
        """Do what `sakura translate` does. `progress` is called with the characters done and in all."""
        paths = [Path(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
        results = self._work.translate_files(
            paths,
            None if output is None else os.fspath(output),
            bilingual=bilingual,
            traditional=traditional,
            fresh=fresh,
            report=lambda now: progress(now.done, now.total),
        )
        with closing(results):
            return list(results)

    def segments(self, job: str) -> list[Segment]:
        """The segments of a `FileResult.job`, or of any job that a server lists."""
        return self._work.workspace.segments.page(job).data

    def edit(self, job: str, index: int, text: str | None, *, revision: int | None = None) -> Segment:
        """Correct a segment, or with None take that back. `translate_files` then writes it out.

        With the `revision` that you saw, it is refused if the segment has changed since.
        """
        return self._work.workspace.segments.edit(Place(job, index), text, revision, user_name()).segment

    def close(self) -> None:
        self._work.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _plan(self) -> Plan:
        choice = choose(self._settings, Library(self._settings.data_folder))
        if choice.download:
            raise SetupError(
                msg(
                    "{name} is not on this machine. Run `sakura models pull {name}`, "
                    "or set model_name_or_path to a model that is.",
                    name=choice.name,
                )
            )
        return make_plan(choice.settings)
