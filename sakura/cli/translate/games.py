"""What `sakura translate` has for games: its flags, and its two questions."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from sakura.cli.shared.language import local
from sakura.cli.shared.terminal import (
    confirm,
    has_terminal,
    progress_bar,
)
from sakura.i18n import msg, verbatim
from sakura.settings import Settings
from sakura.utils.hardware import size_text
from sakura.utils.paths import with_home

if TYPE_CHECKING:
    from sakura.games.fonts import Font
    from sakura.jobs.disk.game_jobs import GameOptions

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(msg("For a game's folder")).add_argument
    add("--patch", action="store_true", help=msg("Write only the changed files, to be laid over the game."))
    add(
        "--font",
        metavar="FILE",
        help=msg("A Chinese font for the game. Default: one of this machine, or Noto Sans SC."),
    )
    add(
        "--run_game",
        action="store_true",
        help=msg("Run an archived Ren'Py game's own engine, and so its code, to list its text, without asking first."),
    )


def game_options(settings: Settings, arguments: argparse.Namespace) -> "GameOptions":
    from sakura.games.fonts import read_font
    from sakura.jobs.disk.game_jobs import GameOptions

    def may_run(launcher: Path) -> bool:
        question = msg(
            "The game's text is in archives. Run {path} to list it? This runs the game's own code.", path=launcher
        )
        return arguments.run_game or (has_terminal() and confirm(question))

    return GameOptions(
        patch=arguments.patch,
        font=read_font(with_home(arguments.font)) if arguments.font else None,
        required=arguments.patch or arguments.run_game or bool(arguments.font),
        find_font=lambda: _find_font(settings),
        may_run=may_run,
        localize=local,
    )


def _find_font(settings: Settings) -> "Font | None":
    from sakura.games.fonts import NOTO, Fonts
    from sakura.models.downloads.files import DownloadFailed

    fonts = Fonts(settings)
    question = msg(
        "This machine has no Chinese font for the game. Download Noto Sans SC ({size})?", size=size_text(NOTO.size)
    )
    if (font := fonts.best()) or not (has_terminal() and confirm(question)):
        return font
    try:
        with progress_bar(verbatim("Noto Sans SC")) as report:
            return fonts.fetch(report)
    except DownloadFailed as error:
        log.warning(error.message)
        return None
