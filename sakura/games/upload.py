"""A game in a zip."""

from collections.abc import Iterable
from typing import NamedTuple

from sakura.errors import FileError
from sakura.formats.archive import Archive
from sakura.games.detection import engine_of, find_games, is_mark
from sakura.games.engine import Engine, GameFiles
from sakura.i18n import msg


class Needs(NamedTuple):
    """What has to be sent of a game."""

    engine: Engine
    folder: str
    files: list[str]
    marks: list[str]
    """Files of which only the name matters, such as archives."""


def needs(names: Iterable[str], title: str) -> Needs:
    """`title` is what to call the whole in a message."""
    names = [name for name in names if "/._" not in f"/{name}"]
    games = find_games(names)
    if not games:
        raise FileError(
            msg(
                "{title} holds no game of RPG Maker MV or MZ, Ren'Py, TyranoScript or KiriKiri. "
                "Choose the game's whole folder, the one with its .exe.",
                title=title,
            ),
            reason="not_game",
        )
    if len(games) > 1:
        raise FileError(
            msg("{title} holds {count} games. Add them one at a time.", title=title, count=len(games)),
            reason="several_games",
        )
    ((folder, found),) = games.items()
    engine = engine_of(title, found)
    inside = {name: name.removeprefix(folder) for name in names if name.startswith(folder)}
    files = [name for name, relative in inside.items() if engine.reads(relative)]
    marks = [name for name, relative in inside.items() if is_mark(relative) and not engine.reads(relative)]
    return Needs(engine, folder, files, marks)


def unzipped(data: bytes, name: str, encoding: str | None) -> tuple[Engine, GameFiles]:
    archive = Archive(data, name)
    engine, folder, files, marks = needs(archive.members, name)
    contents = {file.removeprefix(folder): archive.read(file) for file in files}
    names = [*contents, *(mark.removeprefix(folder) for mark in marks)]
    return engine, engine.unpacked(GameFiles(names, contents, encoding))
