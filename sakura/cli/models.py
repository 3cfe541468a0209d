"""`sakura models list|pull|remove`."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sakura.cli.shared.layout import table
from sakura.cli.shared.terminal import has_terminal, require_yes, say, tell
from sakura.errors import SetupError
from sakura.i18n import Text, listed, msg, plural, sentences, verbatim
from sakura.settings import Settings
from sakura.settings.library import LibraryOptions
from sakura.utils.hardware import detect, size_text

if TYPE_CHECKING:
    from sakura.models.library import Library, Stored

GROUPS = (LibraryOptions,)

_RUNS = {"gpu": msg("GPU"), "split": msg("GPU and CPU"), "cpu": verbatim("CPU"), "no": msg("too large")}
_PURPOSES = {"novels": msg("novels"), "games": msg("games")}
_SEE_LIST = msg("See `sakura models list`.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        default="list",
        choices=("list", "pull", "remove"),
        metavar="list|pull|remove",
        help=msg("List the models, download one, or delete one. Default: list."),
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="MODEL",
        help=msg(
            "A name from the list; for pull, also owner/repository or owner/repository/file.gguf. "
            "Default for pull: the advised model."
        ),
    )
    parser.add_argument("--revision", help=msg("For pull: a branch, tag or commit."))


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.models.library import Library

    library = Library(settings.data_folder)
    if arguments.revision and not (arguments.action == "pull" and arguments.names):
        raise SetupError(msg("--revision is for `sakura models pull MODEL`. Leave it out."))
    if arguments.action == "pull":
        return _pull(library, settings, arguments.names, arguments.revision)
    if arguments.action == "remove":
        return _remove(library, settings, arguments.names)
    if arguments.names:
        raise SetupError(msg("`sakura models list` takes no model. Leave it out."))
    return _list(library, settings)


def _list(library: "Library", settings: Settings) -> int:
    from sakura.models.releases import releases
    from sakura.models.sizing.advice import advise, place

    stored, hardware = library.stored(), detect()
    say(msg("On disk, in {folder}:", folder=library.folder))
    say(*table([(model.name, size_text(model.size), _state(model)) for model in stored] or [(msg("None yet."),)]))
    advised, reason = advise(hardware, settings.reserve_vram)
    here = {model.release for model in stored if model.complete}
    rows: list[Sequence[str]] = [(msg("Name"), msg("Size"), msg("For"), msg("Runs here on"), "")]
    for release in releases():
        runs, fit = place(release, hardware, settings.reserve_vram)
        where = plural("GPU, {count} slot", "GPU, {count} slots", fit.slots) if fit and runs == "gpu" else _RUNS[runs]
        notes = [msg("advised")] * (release == advised) + [msg("on disk")] * (release in here)
        rows.append((release.name, size_text(release.size), _PURPOSES[release.purpose], where, listed(notes)))
    say()
    say(msg("Released, under {licence}:", licence=releases()[0].licence), *table(rows))
    say()
    say(advice_text(advised.name, reason) if advised else reason)
    return 0


def _state(model: "Stored") -> str:
    return msg("unfinished") if not model.complete else "" if model.ours else msg("in Hugging Face's cache")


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
                sentences(
                    msg("{name} is neither a released model nor a name such as owner/repository/file.gguf.", name=name),
                    similar_names(name, library),
                    _SEE_LIST,
                )
            )
        sources.append(source)
    if not names:
        release, reason = advise(detect(), settings.reserve_vram)
        if release is None:
            raise SetupError(reason)
        tell(advice_text(release.name, reason))
        sources.append(HubModel.of(release).via(settings))
    for source in sources:
        stored = None if revision else library.find(source.name)
        if stored and stored.complete and (stored.ours or source.file) and not damage(stored):
            tell(msg("{model} is on disk already.", model=source.name))
            say(verbatim(stored.path))
            continue
        if release := source.release:
            tell(
                msg(
                    "{model}, from {host}: {size}, under {licence}, which forbids commercial use.",
                    model=source.name,
                    host=source.host,
                    size=size_text(release.size),
                    licence=release.licence,
                )
            )
        else:
            tell(msg("{model}, from {host}.", model=source.name, host=source.host))
        if not names:
            require_yes(
                settings.yes,
                msg("Download it?"),
                msg("Add --yes, or run `sakura models pull {model}`.", model=source.name),
            )
        say(verbatim(pull(settings, library, source)))
    return 0


def _remove(library: "Library", settings: Settings, names: list[str]) -> int:
    from sakura.models.choice import similar_names

    if not names:
        raise SetupError(sentences(msg("Name the model to remove."), _SEE_LIST))
    models = []
    for name in names:
        if (model := library.find(name)) is None:
            raise SetupError(
                sentences(
                    msg("There is no model {name} in {folder}.", name=name, folder=library.folder),
                    similar_names(name, library, released=False),
                    _SEE_LIST,
                )
            )
        models.append(model)
    for model in models:
        if model.ours and has_terminal():
            require_yes(settings.yes, msg("Delete {path} ({size})?", path=model.path, size=size_text(model.size)))
        library.remove(model)
        tell(msg("Removed {model} ({size}).", model=model.name, size=size_text(model.size)))
    return 0


def advice_text(model: str, reason: Text) -> Text:
    return sentences(msg("{model} is advised.", model=model), reason)
