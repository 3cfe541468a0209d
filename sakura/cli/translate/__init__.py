"""`sakura translate`."""

import argparse
import logging
import os
from contextlib import closing
from functools import partial
from pathlib import Path

from sakura.cli.shared.files import GROUPS, expanded, foreground
from sakura.cli.shared.layout import left, right, table
from sakura.cli.shared.terminal import printable, problems_of, say, tell, tell_error
from sakura.cli.translate import games
from sakura.errors import SetupError
from sakura.i18n import Text, join, listed, msg, plural, recognized, sentences, verbatim
from sakura.settings import Settings

__all__ = [
    "GROUPS",
    "Text",
    "add_arguments",
    "join",
    "left",
    "listed",
    "plural",
    "printable",
    "problems_of",
    "recognized",
    "right",
    "run",
    "say",
    "sentences",
    "table",
    "tell",
    "tell_error",
    "verbatim",
]

log = logging.getLogger(__name__)

_UNTRANSLATED = 3
"""The exit status when every file is written, but some line is still Japanese."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="*",
        metavar="SOURCE...",
        help=msg(
            "Files or folders: text, Markdown, EPUB, SRT, ASS, VTT, LRC, games' folders,"
            " and the tables of MTool, XUnity, Translator++, WOLF, ParaTranz and gettext."
        ),
    )
    add(
        "-o",
        "--output",
        "--output_path",
        metavar="OUT",
        help=msg("A file for one source, or else a folder. Default: NAME_translated, beside each source."),
    )
    add("--compare_text", "--bilingual", action="store_true", help=msg("Write each source line with its translation."))
    add("--save_traditional", "--traditional", action="store_true", help=msg("Write Traditional Chinese."))
    add("--fresh", action="store_true", help=msg("Translate again what is already translated. Edits stay."))
    games.add_arguments(parser)
    add = parser.add_argument_group(msg("As in SakuraLLM's scripts")).add_argument
    add(
        "--data_path",
        metavar="FILE",
        help=msg(
            "A source. Default: data.txt, if there is no other. Text goes to data_translated.txt, unless OUT is set."
        ),
    )
    add("--data_folder", metavar="DIR", help=msg("A folder of sources."))
    add("--output_folder", metavar="DIR", help=msg("OUT, always as a folder."))
    add("--gpt_dict_path", metavar="FILE", type=Path, help=msg("The same as --glossary."))


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.cli.shared.import_report import offer
    from sakura.cli.translate.report import Bar, announce, end_report

    paths, output = _sources_and_output(arguments)
    if arguments.gpt_dict_path:
        if settings.glossary not in (None, arguments.gpt_dict_path):
            raise SetupError(msg("--gpt_dict_path and --glossary each name a glossary. Keep one of them."))
        settings = settings.model_copy(update={"glossary": arguments.gpt_dict_path})
    game_options = games.game_options(settings, arguments)
    results = []
    try:
        with foreground(settings) as work, closing(Bar()) as bar:
            forms = {"bilingual": arguments.compare_text, "traditional": arguments.save_traditional}
            foreign = partial(offer, work.workspace, settings.project)
            ending = work.translate_files(
                paths,
                output,
                **forms,
                fresh=arguments.fresh,
                report=bar.show,
                game_options=game_options,
                foreign=foreign,
            )
            with closing(ending):
                for result in ending:
                    announce(result)
                    results.append(result)
    except KeyboardInterrupt:
        if arguments.fresh:
            log.warning(msg("Stopped. The work so far is kept: run the same command without --fresh to go on."))
        else:
            log.warning(msg("Stopped. The work so far is kept: run the same command to go on."))
        raise
    finally:
        end_report(results, arguments.fresh)
    if any(result.error for result in results):
        return 1
    return 0 if all(result.complete for result in results) else _UNTRANSLATED


def _sources_and_output(arguments: argparse.Namespace) -> tuple[list[Path], str | None]:
    if arguments.output and arguments.output_folder:
        raise SetupError(msg("--output_path and --output_folder each say where to write. Keep one of them."))
    output = arguments.output or (arguments.output_folder and arguments.output_folder + os.sep)
    if arguments.sources or arguments.data_folder:
        return expanded(filter(None, [*arguments.sources, arguments.data_path, arguments.data_folder])), output
    source = Path(arguments.data_path or "data.txt")
    if not arguments.data_path and not source.exists():
        raise SetupError(msg("There is no data.txt here. Name what to translate, as in `sakura translate book.epub`."))
    return [source], output or ("data_translated.txt" if source.suffix.lower() == ".txt" else None)
