"""Older translations that a command names: files, or folders and games with their translated copies."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import gettempdir

from sakura.errors import FileError
from sakura.formats import MAX_FILE_BYTES, open_document
from sakura.formats.games.facts import FACTS_FILE
from sakura.formats.limits import read_file
from sakura.games.detection import engine_of
from sakura.games.engine import Engine
from sakura.games.folder import games_in, names_in, read_game
from sakura.i18n import Text, msg, recognized
from sakura.jobs.disk import sources
from sakura.jobs.disk.file_jobs import FileJobs, key_of
from sakura.jobs.disk.game_jobs import GameJobs, GameOptions
from sakura.jobs.exchange.older import OlderTranslation, Original, VisibleFiles
from sakura.jobs.exchange.report import Report
from sakura.jobs.exchange.transfers import ImportOptions
from sakura.jobs.recipe import Recipe
from sakura.jobs.workspace import Workspace


def import_older(workspace: Workspace, source: Path, translation: Path, options: ImportOptions) -> Report:
    """The source is stored too, as paused jobs, which `sakura translate` then goes on with."""
    recipe = workspace.exchange.reading_recipe(options.project)
    games = games_in(source) if source.is_dir() else {}
    if games and source not in games:
        raise FileError(
            msg(
                "{source} has a game inside it. Import that by its own folder: {folder}",
                source=source,
                folder=next(iter(games)),
            )
        )
    originals = list(originals_in(source, recipe, [translation]))
    try:
        older = OlderTranslation(originals, _files(translation), str(translation), recipe, options.encoding)
    except FileError as error:
        if "--encoding" not in error.message:
            raise
        message = recognized(
            error.message.replace("--encoding", "--translation_encoding")
        )  # The first is the source's.
        raise FileError(message, reason=error.reason) from error
    if games and options.dry_run:
        options = replace(options, project=options.project or sources.storable(source.resolve().name))
    elif games:
        jobs = FileJobs(workspace, workspace.projects.named(options.project).id)
        game, _ = GameJobs(jobs, GameOptions()).enter(source, games[source], Path(gettempdir()))
        options = replace(options, project=game.project)
    return workspace.exchange.import_translation(older, options)


def originals_in(
    path: Path,
    recipe: Recipe,
    skipped: Collection[Path] = (),
    is_output: Callable[[Path], bool] = lambda path: False,
    unreadable: Callable[[Text], None] | None = None,
) -> Iterator[Original]:
    """The documents of a file, a folder or a game. With `unreadable`, a bad file is told to that and passed over."""

    @contextmanager
    def going_on() -> Iterator[None]:
        try:
            yield
        except FileError as error:
            if unreadable is None:
                raise
            unreadable(error.message)

    parse = partial(open_document, encoding=recipe.encoding, rules=recipe.rules.reading)
    with going_on():
        games = games_in(path) if path.is_dir() else {}
        for folder, found in games.items():
            with going_on():
                yield from _in_game(folder, engine_of(str(folder), found), recipe)
        files = [] if path in games else sources.files_in(path, [*skipped, *games]) if path.is_dir() else [path]
        for file in (file for file in files if file == path or not is_output(file)):
            with going_on():
                contents, document = sources.read(file, parse)
                name = file.name if file == path else file.relative_to(path).as_posix()
                yield Original(name, key_of(file), document, contents)


def _in_game(folder: Path, engine: Engine, recipe: Recipe) -> Iterator[Original]:
    game = read_game(folder, engine, recipe.encoding)
    for name, facts in engine.survey(game).facts.items():
        with suppress(FileError):  # Translating the game names the files that cannot be read.
            files = {name: game.data[name], FACTS_FILE: facts.encoded()}
            document = open_document(files, recipe.encoding, quiet=True, rules=recipe.rules.reading)
            if document.segments:
                yield Original(name, name, document, files)


def _files(translation: Path) -> Mapping[str, bytes]:
    if translation.is_dir():
        return VisibleFiles(names_in(translation), lambda name: read_file(translation / name, MAX_FILE_BYTES))
    return {sources.storable(translation.name): read_file(translation, MAX_FILE_BYTES)}
