"""`sakura export`."""

import argparse
from contextlib import closing
from pathlib import Path

from sakura.cli.shared.language import audience
from sakura.cli.shared.terminal import printable, say
from sakura.errors import SetupError
from sakura.i18n import listed, msg
from sakura.settings import Settings
from sakura.utils.paths import with_home

GROUPS = ()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="PROJECT", help=msg("Default: the one for work that names none."))
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=msg(
            "Its suffix chooses the form: .sakura (the whole project), .xlsx or .csv (to proofread), .xlf or .tmx."
        ),
    )


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.jobs.disk.outputs import present, write_atomically
    from sakura.jobs.disk.readback import read_back_project
    from sakura.jobs.store.database import NotFound
    from sakura.jobs.store.records import Scope
    from sakura.jobs.workspace import Workspace

    if arguments.output is None:
        raise SetupError(msg("Name the file to write, as in `sakura export PROJECT -o work.sakura`."))
    output = with_home(arguments.output)
    with closing(Workspace(settings.data_folder)) as workspace:
        try:
            project = workspace.projects.named(arguments.name or settings.project, create=False)
        except NotFound:
            names = listed(printable(project.name) for project in workspace.projects.listing())
            raise SetupError(
                msg(
                    "There is no project {name}. There are: {names}.",
                    name=arguments.name or settings.project,
                    names=names,
                )
            ) from None
        if not project.jobs and output.suffix.lower() != ".sakura":
            raise SetupError(
                msg("The project {name} has no files, so there are no lines to export.", name=project.name)
            )
        read_back_project(workspace, project.id)
        data = workspace.exchange.export(Scope(project=project.id), output.name, audience())
    # The file that is there may be a proofread sheet that has not been imported yet.
    write_atomically(output, data, keep_copy=present(output) not in (b"", data))
    say(
        msg(
            "{name} is exported to {path}. Files: {files}; lines: {lines}.",
            name=printable(project.name),
            path=output,
            files=f"{project.jobs:,}",
            lines=f"{project.segments:,}",
        )
    )
    return 0
