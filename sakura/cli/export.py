"""`sakura export`."""

import argparse
from contextlib import closing
from pathlib import Path

from sakura.errors import SetupError
from sakura.settings import Settings
from sakura.utils.paths import with_home

GROUPS = ()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="PROJECT", help="Default: the one for work that names none.")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="Its suffix chooses the form: .sakura (the whole project), .xlsx or .csv (to proofread), .xlf or .tmx.",
    )


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.cli.shared.terminal import printable
    from sakura.jobs.disk.outputs import present, write_atomically
    from sakura.jobs.disk.readback import read_back_project
    from sakura.jobs.store.database import NotFound
    from sakura.jobs.store.records import Scope
    from sakura.jobs.workspace import Workspace

    if arguments.output is None:
        raise SetupError("Name the file to write, as in `sakura export PROJECT -o work.sakura`.")
    output = with_home(arguments.output)
    with closing(Workspace(settings.data_folder)) as workspace:
        try:
            project = workspace.projects.named(arguments.name or settings.project, create=False)
        except NotFound:
            names = printable(", ".join(project.name for project in workspace.projects.listing()))
            raise SetupError(f"There is no project {arguments.name or settings.project}. There are: {names}.") from None
        if not project.jobs and output.suffix.lower() != ".sakura":
            raise SetupError(f"The project {project.name} has no files, so there are no lines to export.")
        read_back_project(workspace, project.id)
        data = workspace.exchange.export(Scope(project=project.id), output.name)
    # The file that is there may be a proofread sheet that has not been imported yet.
    write_atomically(output, data, keep_copy=present(output) not in (b"", data))
    print(f"{printable(project.name)} is exported to {output}. Files: {project.jobs:,}; lines: {project.segments:,}.")
    return 0
