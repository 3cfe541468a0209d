"""Have a Ren'Py game's own engine list the text of its archives. They are pickles, so opening one runs its code."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path, PurePosixPath

from pydantic import TypeAdapter

from sakura.errors import FileError
from sakura.i18n import msg

LISTER = "zz_sakura_listing.rpy"
"""Put in a game's `game` folder, it writes the listing as the game next starts."""
LISTING_FILE = "game/sakura-listing.json"

_SECONDS = 600
_STATEMENTS = TypeAdapter(dict[str, list[str]])
_MEDIA = shutil.ignore_patterns("saves", "*.webm", "*.mp4", "*.ogv")


def lister() -> bytes:
    return files(__package__).joinpath("lister.rpy").read_bytes()


def launcher(game: Path) -> Path:
    """A build has `Name.py`, with `Name.exe` or `Name.sh` beside it."""
    suffix = ".exe" if sys.platform == "win32" else ".sh"
    found = sorted(game.glob(f"*{suffix}"), key=lambda path: (not path.with_suffix(".py").exists(), len(path.name)))
    if not found:
        raise FileError(
            msg(
                "{game} is a Ren'Py game whose scripts are compiled or archived, and it has no {suffix} launcher with "
                "which to list them on this system. Use the build for this system, or put the .rpy sources in `game`.",
                game=game,
                suffix=suffix,
            ),
            reason="archived_renpy",
        )
    return found[0]


def make_listing(game: Path, scratch: Path) -> bytes:
    """The engine writes as it runs, so it runs in a copy."""
    program = launcher(game)
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".sakura-", dir=scratch, ignore_cleanup_errors=True) as folder:
            copy = Path(shutil.copytree(game, Path(folder).resolve() / "game", ignore=_MEDIA))
            (copy / "game" / LISTER).write_bytes(lister())
            shell = ["sh"] if program.suffix == ".sh" else []  # An unpacked zip has lost its permissions.
            ended = subprocess.run(
                [*shell, copy / program.name, copy, "sakura-list", "--savedir", Path(folder).resolve() / "saves"],
                env=os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
            if not (listing := copy / LISTING_FILE).exists():
                said = (ended.stdout + ended.stderr).decode(errors="replace").strip()[-500:]
                raise OSError(msg("it ended with status {status}: {output}", status=ended.returncode, output=said))
            return listing.read_bytes()
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FileError(
            msg(
                "{program} could not list the game's text ({cause}). Check that the game itself starts.",
                program=program.name,
                cause=error,
            ),
            reason="archived_renpy",
        ) from error


def scripts_in(listing: bytes) -> dict[str, bytes]:
    """The game's text, as sources under their own names."""
    try:
        statements = _STATEMENTS.validate_python(json.loads(listing))
    except (ValueError, RecursionError):
        raise FileError(
            msg("{name} is damaged. Delete it, and add the game again.", name=LISTING_FILE), reason="archived_renpy"
        ) from None
    scripts = {}
    for name, lines in statements.items():
        path = PurePosixPath(name.replace("\\", "/").rpartition("game/")[2])
        is_own = "renpy/common/" not in name.replace("\\", "/") and not {"tl", ".."}.intersection(path.parts)
        if is_own and path.name:
            scripts[f"game/{path.with_suffix('.rpy')}"] = "\n".join([*lines, ""]).encode(errors="replace")
    return scripts
