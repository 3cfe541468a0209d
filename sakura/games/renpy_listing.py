"""Have a Ren'Py game's own engine list the text of its archives. They are pickles, so opening one runs its code."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path, PurePosixPath

from sakura.errors import FileError
from sakura.i18n import msg

_SECONDS = 600
_ADDED = "zz_sakura_listing.rpy"
_MEDIA = shutil.ignore_patterns("saves", "*.webm", "*.mp4", "*.ogv")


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


def listed_scripts(game: Path, scratch: Path) -> dict[str, bytes]:
    """The game's text, as sources under their own names. The engine writes as it runs, so it runs in a copy."""
    program = launcher(game)
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".sakura-", dir=scratch, ignore_cleanup_errors=True) as folder:
            copy = Path(shutil.copytree(game, Path(folder).resolve() / "game", ignore=_MEDIA))
            (copy / "game" / _ADDED).write_bytes(files(__package__).joinpath("renpy_listing.rpy").read_bytes())
            shell = ["sh"] if program.suffix == ".sh" else []  # An unpacked zip has lost its permissions.
            ended = subprocess.run(
                [*shell, copy / program.name, copy, "sakura-list", "--savedir", Path(folder).resolve() / "saves"],
                env=os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
            if not (listing := copy / "sakura-listing.json").exists():
                said = (ended.stdout + ended.stderr).decode(errors="replace").strip()[-500:]
                raise OSError(msg("it ended with status {status}: {output}", status=ended.returncode, output=said))
            statements = json.loads(listing.read_bytes())
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FileError(
            msg(
                "{program} could not list the game's text ({cause}). Check that the game itself starts.",
                program=program.name,
                cause=error,
            ),
            reason="archived_renpy",
        ) from error
    scripts = {}
    for name, lines in statements.items():
        path = PurePosixPath(name.replace("\\", "/").rpartition("game/")[2])
        if "renpy/common/" not in name.replace("\\", "/") and path.name != _ADDED and path.parts[0] != "tl":
            scripts[f"game/{path.with_suffix('.rpy')}"] = "\n".join([*lines, ""]).encode(errors="replace")
    return scripts
