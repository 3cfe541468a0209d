"""Give each source that a user names a place for its translation, and check that it can be written there."""

import logging
import os
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from sakura.errors import FileError
from sakura.formats import is_supported
from sakura.formats.exchange import EXPORT_SUFFIXES
from sakura.games.detection import Packed
from sakura.games.engine import Engine
from sakura.games.folder import games_in, is_other_workbook
from sakura.i18n import Text, msg, sentences
from sakura.jobs.disk.sources import files_in, identity

log = logging.getLogger(__name__)

_MARK = "_translated"
_OTHER_FORMAT = re.compile(
    r"\.(?:xls[mb]?|et|ods|tsv|docx?|wps|odt|rtf|pdf|pptx?|x?html?|xml|ya?ml|mobi|azw3?|kfx|fb2"
    r"|zip|rar|7z|gz|tar|sub|sup|smi|ttml|mkv|mp[34]|png|jpe?g|exe)"
)


class Target(NamedTuple):
    source: Path
    output: Path
    problem: Text | None = None
    """Why it cannot be translated, if that is known already."""
    game: Engine | Packed | None = None
    """What it is made with, if the source is a game's folder."""


def find_targets(
    named: Sequence[Path],
    output: Path | None,
    is_output: Callable[[Path], bool],
    others: Collection[Path] = (),
    *,
    into_folder: bool = False,
) -> list[Target]:
    """`is_output` knows earlier translations. `others` are inputs that are not to be translated, such as a glossary."""
    if output and not into_folder and len(named) == 1 and not _is_folder(named[0]) and not _is_folder(output):
        targets = [Target(named[0], output)]
    else:
        targets = [target for path in named for target in _expand(path, output, len(named) > 1, is_output, others)]
    targets = list({identity(target.source): target for target in targets}.values())
    outputs = {identity(target.output) for target in targets if identity(target.output) != identity(target.source)}
    # On a second run, *.txt takes in the first run's outputs.
    targets = [target for target in targets if not (identity(target.source) in outputs and is_output(target.source))]
    inputs = {_file_id(path) for path in (*others, *(target.source for target in targets))} - {None}
    taken: dict[str, Path] = {}
    checked = []
    problem: Text | None
    for target in targets:
        first = taken.setdefault(identity(target.output), target.source)
        if first != target.source:
            problem = msg(
                "{first} and {second} would both be written to {output}. Translate them apart.",
                first=first,
                second=target.source,
                output=target.output,
            )
        elif _file_id(target.output) in inputs:
            problem = msg(
                "Translating {source} would overwrite the input {output}. Choose another with -o.",
                source=target.source,
                output=target.output,
            )
        else:
            problem = None if target.game else _unwritable(target)
        checked.append(target._replace(problem=target.problem or problem))
    return checked


def _expand(
    path: Path, output: Path | None, several: bool, is_output: Callable[[Path], bool], others: Collection[Path]
) -> list[Target]:
    if not _is_folder(path):
        return [Target(path, output / path.name if output else path.parent / f"{path.stem}{_MARK}{path.suffix}")]
    whole = path.resolve()
    beside = whole.parent / (whole.name + _MARK) if path.name in ("", "..") else path.parent / (path.name + _MARK)
    folder = (output / whole.name if several else output) if output else beside
    if path in (games := games_in(path)):
        return [Target(path, folder, game=games[path])]
    try:
        found = [file for file in files_in(path, [folder, *others, *games]) if not is_other_workbook(file)]
    except FileError as error:
        return [Target(path, folder, error.message)]
    files = [file for file in found if not is_output(file)]
    if len(files) < len(found):
        log.info(msg("{folder}: passing over {count} earlier translations", folder=path, count=len(found) - len(files)))
    nested = [
        Target(game, folder / game.relative_to(path), game=engine)
        for game, engine in games.items()
        if not is_output(game) and not game.resolve().is_relative_to(folder.resolve())
    ]
    if not files and not nested:
        problem = msg("{folder} holds no file to translate. `sakura translate --help` lists the formats.", folder=path)
        return [Target(path, folder, problem)]
    return [Target(file, folder / file.relative_to(path)) for file in files] + nested


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  Unlike Path.is_dir, it never raises.


def _file_id(path: Path) -> tuple[int, int] | str | None:
    """The same for every link to a file, and None if there is no file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else identity(path)


def _other_format(source: Path, output: Path) -> Text | None:
    """An ending that stands for no format, as in `ch1.zh` or `book.v2`, is the user's own affair."""
    suffix = output.suffix.lower()
    if suffix == source.suffix.lower() or not is_supported(source):
        return None
    cause = msg("A translation keeps its format, so {source} cannot become {output}.", source=source, output=output)
    if suffix in EXPORT_SUFFIXES:
        fix = msg(
            "End the name in {suffix}, or translate it with --project NAME and then "
            "run `sakura export NAME -o {output}`.",
            suffix=source.suffix,
            output=output,
        )
        return sentences(cause, fix)
    if is_supported(output) or _OTHER_FORMAT.fullmatch(suffix):
        return sentences(cause, msg("End the name in {suffix}.", suffix=source.suffix))
    return None


def _unwritable(target: Target) -> Text | None:
    """Found now, and not after an hour's translating."""
    source, output = target.source, target.output
    if problem := _other_format(source, output):
        return problem
    nearest = next(path for path in (output, *output.absolute().parents) if _file_id(path))
    if nearest == output and not output.is_file():
        return msg("Cannot write {output}: it is not an ordinary file. Choose another with -o.", output=output)
    if nearest == output and not output.stat().st_mode & 0o222:
        return msg(
            "Cannot write {output}: it is read-only. Make it writable, or choose another with -o.", output=output
        )
    folder = output.parent if nearest == output else nearest
    if not _is_folder(folder) or not os.access(folder, os.W_OK):
        return msg(
            "Cannot write {output}: {folder} is not a folder that you may write to. Choose another with -o.",
            output=output,
            folder=folder,
        )
    return None
