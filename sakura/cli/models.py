"""`sakura models list|pull|remove`."""

import argparse
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sakura.cli.shared.terminal import has_terminal, require_yes
from sakura.errors import SetupError
from sakura.settings import Settings
from sakura.settings.library import LibraryOptions
from sakura.utils.hardware import detect, size_text

if TYPE_CHECKING:
    from sakura.models.library import Library

GROUPS = (LibraryOptions,)

_RUNS = {"gpu": "GPU", "split": "GPU and CPU", "cpu": "CPU", "no": "too large"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", default="list", choices=("list", "pull", "remove"), metavar="list|pull|remove"
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="MODEL",
        help="A name from the list; for pull, also owner/repository or owner/repository/file.gguf. "
        "Default for pull: the advised model.",
    )
    parser.add_argument("--revision", help="For pull: a branch, tag or commit.")


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.models.library import Library

    library = Library(settings.data_folder)
    if arguments.revision and not (arguments.action == "pull" and arguments.names):
        raise SetupError("--revision is for `sakura models pull MODEL`. Leave it out.")
    if arguments.action == "pull":
        return _pull(library, settings, arguments.names, arguments.revision)
    if arguments.action == "remove":
        return _remove(library, settings, arguments.names)
    if arguments.names:
        raise SetupError("`sakura models list` takes no model. Leave it out.")
    return _list(library, settings)


def _list(library: "Library", settings: Settings) -> int:
    from sakura.models.releases import releases
    from sakura.models.sizing.advice import advise, place

    stored, hardware = library.stored(), detect()
    print(f"On disk, in {library.folder}:")
    _print_rows(
        [
            (
                model.name,
                size_text(model.size),
                "unfinished" if not model.complete else "" if model.ours else "in Hugging Face's cache",
            )
            for model in stored
        ]
        or [("None yet.",)]
    )
    advised, reason = advise(hardware, settings.reserve_vram)
    here = {model.release for model in stored if model.complete}
    rows = [("Name", "Size", "For", "Runs here on", "")]
    for release in releases():
        runs, fit = place(release, hardware, settings.reserve_vram)
        slots = f", {fit.slots} slot{'s' * (fit.slots > 1)}" if fit and runs == "gpu" else ""
        notes = ["advised"] * (release == advised) + ["on disk"] * (release in here)
        rows.append((release.name, size_text(release.size), release.purpose, _RUNS[runs] + slots, ", ".join(notes)))
    print(f"\nReleased, under {releases()[0].licence}:")
    _print_rows(rows)
    print(f"\n{advised.name} is advised. {reason}" if advised else f"\n{reason}")
    return 0


def _pull(library: "Library", settings: Settings, names: list[str], revision: str | None) -> int:
    """Naming a model is the yes. Each path is printed once it is there."""
    from sakura.cli.shared.downloads import pull
    from sakura.models.choice import find_source, similar_names
    from sakura.models.downloads.hub import HubModel
    from sakura.models.library import damage
    from sakura.models.sizing.advice import advise

    sources = []
    for name in names:
        if (source := find_source(name, revision, settings, library)) is None:
            raise SetupError(
                f"{name} is neither a released model nor a name such as owner/repository/file.gguf."
                f"{similar_names(name, library)} See `sakura models list`."
            )
        sources.append(source)
    if not names:
        release, reason = advise(detect(), settings.reserve_vram)
        if release is None:
            raise SetupError(reason)
        _tell(f"{release.name} is advised. {reason}")
        sources.append(HubModel.of(release).via(settings))
    for source in sources:
        stored = None if revision else library.find(source.name)
        if stored and stored.complete and (stored.ours or source.file) and not damage(stored):
            _tell(f"{source.name} is on disk already.")
            print(stored.path)
            continue
        release = source.release
        about = f": {size_text(release.size)}, under {release.licence}, which forbids commercial use" if release else ""
        _tell(f"{source.name}, from {source.host}{about}.")
        if not names:
            require_yes(settings.yes, "Download it?", f"Add --yes, or run `sakura models pull {source.name}`.")
        print(pull(settings, library, source))
    return 0


def _remove(library: "Library", settings: Settings, names: list[str]) -> int:
    from sakura.models.choice import similar_names

    if not names:
        raise SetupError("Name the model to remove. See `sakura models list`.")
    models = []
    for name in names:
        if (model := library.find(name)) is None:
            raise SetupError(
                f"There is no model {name} in {library.folder}.{similar_names(name, library, released=False)} "
                "See `sakura models list`."
            )
        models.append(model)
    for model in models:
        if model.ours and has_terminal():
            require_yes(settings.yes, f"Delete {model.path} ({size_text(model.size)})?")
        library.remove(model)
        _tell(f"Removed {model.name} ({size_text(model.size)}).")
    return 0


def _tell(line: str) -> None:
    print(line, file=sys.stderr)


def _print_rows(rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        print(f"  {'  '.join(cells).rstrip()}")
