"""`sakura import`."""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sakura.cli.shared.terminal import say
from sakura.errors import SetupError
from sakura.i18n import msg
from sakura.settings import Settings
from sakura.settings.files import FileOptions
from sakura.utils.paths import with_home

if TYPE_CHECKING:
    from sakura.jobs.workspace import Workspace

GROUPS = (FileOptions,)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help=msg(
            "A .sakura bundle, a proofread .xlsx or .csv, XLIFF, TMX, a glossary or a list of rules. "
            "With --translation, the Japanese source: a file, a folder or a game."
        ),
    )
    add(
        "--translation",
        type=Path,
        metavar="FILE",
        help=msg("A human translation of the source, or a translated folder."),
    )
    add("--translation_encoding", metavar="NAME", help=msg("Its encoding, such as big5. Default: detected."))
    add(
        "--kind",
        choices=("bundle", "lines", "translation", "glossary", "rules", "protect", "before", "after"),
        help=msg(
            "What the file holds. The last three are GalTransl's or LinguaGacha's lists: text to protect, "
            "or replacements to make before or after translating. Default: detected."
        ),
    )
    add("--dry_run", action="store_true", help=msg("Show what it would change, and change nothing."))
    add("--undo", action="store_true", help=msg("Take back the project's latest import."))


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.cli.shared.import_report import show
    from sakura.formats.limits import MAX_FILE_BYTES, read_file
    from sakura.jobs.disk.readback import read_back_project, user_name
    from sakura.jobs.disk.sources import storable
    from sakura.jobs.exchange.disk import import_older
    from sakura.jobs.exchange.transfers import ImportOptions
    from sakura.jobs.recipe import Recipe
    from sakura.jobs.workspace import Workspace

    _check(arguments)
    with closing(Workspace(settings.data_folder, Recipe.from_settings(settings))) as workspace:
        if arguments.undo:
            return _undo(workspace, settings.project, user_name())
        path = with_home(arguments.file)
        options = ImportOptions(settings.project, kind=arguments.kind, author=user_name(), dry_run=arguments.dry_run)
        if not arguments.dry_run:
            read_back_project(workspace, None)  # Which project it is for may be known only once it is read.
        if arguments.translation:
            options = replace(options, encoding=arguments.translation_encoding)
            report = import_older(workspace, path, with_home(arguments.translation), options)
        else:
            data = read_file(path, MAX_FILE_BYTES)
            report = workspace.exchange.import_file(
                storable(path.name), data, replace(options, encoding=settings.encoding)
            )
    show(report)
    return 0


def _check(arguments: argparse.Namespace) -> None:
    if arguments.undo:
        if arguments.file or arguments.translation or arguments.kind or arguments.dry_run:
            raise SetupError(msg("--undo goes alone, or with --project: `sakura import --undo --project NAME`."))
    elif arguments.file is None:
        raise SetupError(msg("Name the file to import, as in `sakura import work.sakura`."))
    elif arguments.translation and arguments.kind not in (None, "translation"):
        raise SetupError(msg("--translation does not go with --kind {kind}. Keep one of them.", kind=arguments.kind))
    elif arguments.translation_encoding and not arguments.translation:
        raise SetupError(msg("--translation_encoding goes with --translation. The file's own is set by --encoding."))
    elif not arguments.translation and with_home(arguments.file).is_dir():
        raise SetupError(
            msg("{path} is a folder. Name its translated copy too, with --translation.", path=arguments.file)
        )


def _undo(workspace: "Workspace", name: str | None, author: str) -> int:
    project = workspace.projects.named(name, create=False)
    undone = workspace.history.undo(workspace.exchange.latest_import(project.id), author)
    say(
        msg(
            "The import is undone. Put back: {restored}; changed since, and left: {skipped}.",
            restored=f"{undone.restored:,}",
            skipped=f"{undone.skipped:,}",
        )
    )
    return 0
