"""Bring a translated copy of a game up to date, writing only what has changed and losing nothing of the user's."""

import filecmp
import itertools
import logging
import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path

from sakura.errors import FileError
from sakura.i18n import msg, recognized

log = logging.getLogger(__name__)

Record = dict[str, list[str]]
"""For each file that was written: a stamp of where it came from, and one of how it was left."""


def check_output(game: Path, output: Path) -> None:
    """Found now, and not after hours of translating."""
    original, copy = game.resolve(), output.resolve()
    if copy.is_relative_to(original) or original.is_relative_to(copy):
        raise FileError(
            msg(
                "{output} and the game {game} lie one in the other. Choose a folder beside it with -o.",
                output=output,
                game=game,
            )
        )
    nearest = next(path for path in (copy, *copy.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise FileError(
            msg(
                "Cannot write {output}: {folder} is not a folder that you may write to. Choose another with -o.",
                output=output,
                folder=nearest,
            )
        )


class Copy:
    def __init__(self, game: Path, output: Path, record: Record) -> None:
        self._game, self._output = game, output
        self.record = record
        self.copied = 0
        """How many of the game's own files had to be copied."""

    def update(self, unchanged: Iterable[str], changed: Mapping[str, bytes]) -> None:
        """`record` is right even if this fails."""
        wanted = dict.fromkeys(unchanged) | dict(changed)
        try:
            for name in self.record.keys() - wanted.keys():
                if self._is_ours(name):
                    (self._output / name).unlink()
                del self.record[name]
            for name, data in wanted.items():
                if name.endswith("/"):
                    (self._output / name).mkdir(parents=True, exist_ok=True)
                else:
                    self._update(name, data)
        except OSError as error:
            raise FileError(
                msg(
                    "Cannot write {path}: {cause}. Make room, or close the game, and run the command again; "
                    "the translation is kept.",
                    path=error.filename or self._output,
                    cause=recognized(error.strerror),
                )
            ) from None

    def _update(self, name: str, data: bytes | None) -> None:
        source, target = self._game / name, self._output / name
        origin = _stamp(source) if data is None else sha256(data).hexdigest()
        present = target.is_file()
        # What the user has since done to the file stays: it may be a save, or a picture that they have translated.
        if not origin or (present and self.record.get(name, [""])[0] == origin):
            return
        if not present or not (filecmp.cmp(source, target) if data is None else target.read_bytes() == data):
            if present and data is None and name in self.record and not self._is_ours(name):
                log.warning(msg("{name} has changed in both the game and the copy. The copy's is kept.", name=name))
                self.record[name][0] = origin
                return
            self._write(source, target, data, keep_copy=present and not self._is_ours(name))
        self.record[name] = [origin, _stamp(target)]

    def _write(self, source: Path, target: Path, data: bytes | None, keep_copy: bool) -> None:
        if target.parent.resolve().is_relative_to(self._game.resolve()):
            raise FileError(
                msg("{folder} is a link into the original game. Choose an empty folder with -o.", folder=target.parent)
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(".sakura-partial")
        if data is None:
            shutil.copy2(source, partial)
            partial.chmod(partial.stat().st_mode | stat.S_IWUSR)
            self.copied += 1
        else:
            partial.write_bytes(data)
        if keep_copy:
            copies = (target.with_name(f"{target.name}.{number}.bak") for number in itertools.count(1))
            kept = target.rename(next(copy for copy in copies if not copy.exists()))
            log.warning(
                msg("{path} is written anew. What it held before is kept as {backup}.", path=target, backup=kept.name)
            )
        partial.replace(target)

    def _is_ours(self, name: str) -> bool:
        return name in self.record and self.record[name][1] == _stamp(self._output / name)


def _stamp(path: Path) -> str:
    """Empty for what is no file, such as a link that leads nowhere."""
    return f"{(status := path.stat()).st_size} {status.st_mtime_ns}" if path.is_file() else ""
