"""A game's folder on disk."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from sakura.errors import FileError
from sakura.formats import open_document
from sakura.formats.limits import MAX_TEXT_BYTES, read_file
from sakura.games.detection import Packed, find_games
from sakura.games.engine import Engine, GameFiles
from sakura.i18n import msg, recognized


def names_in(folder: Path, *, follow_links: bool = True) -> list[str]:
    """Of its files at any depth, and of its empty folders, which end in `/`."""

    def refuse(error: OSError) -> None:
        raise FileError(
            msg(
                "Cannot read {path}: {cause}. Check the folder's permissions.",
                path=error.filename,
                cause=recognized(error.strerror),
            )
        )

    names = []
    for parent, folders, files in os.walk(folder, onerror=refuse if follow_links else None, followlinks=follow_links):
        prefix = f"{Path(parent).relative_to(folder).as_posix()}/".removeprefix("./")
        names += [prefix + name for name in files] if files or folders else [prefix]
    return sorted(filter(None, names))


def games_in(folder: Path) -> dict[Path, Engine | Packed]:
    """The folder itself if it is a game, or else the games at any depth under it, bar hidden folders."""
    names = (name for name in names_in(folder, follow_links=False) if "/." not in f"/{name}")
    return {folder / root: found for root, found in find_games(names).items()}


def is_other_workbook(path: Path) -> bool:
    """Whether a file that a folder happens to hold is a workbook, and no extractor's. `~$` marks Excel's lock files."""
    if path.suffix.lower() != ".xlsx":
        return False
    try:
        open_document(path, quiet=True)
    except FileError as error:
        return error.reason == "not_game_table" or path.name.startswith("~$")
    return False


def read_game(folder: Path, engine: Engine, encoding: str | None = None) -> GameFiles:
    names = names_in(folder)
    wanted = [name for name in names if engine.reads(name) and "/._" not in f"/{name}"]
    return engine.unpacked(GameFiles(names, _OnDisk(folder, wanted), encoding))


class _OnDisk(Mapping[str, bytes]):
    """Reads a file each time that it is asked for, so that a whole game need not be in memory."""

    def __init__(self, folder: Path, names: list[str]) -> None:
        self._paths = {name: folder / name for name in names}

    def __getitem__(self, name: str) -> bytes:
        return read_file(self._paths[name], MAX_TEXT_BYTES)

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
