"""Install the makers' release of llama.cpp in the data folder."""

import logging
import re
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import IO

from sakura.errors import SetupError
from sakura.i18n import join, msg, sentences
from sakura.infers.llamacpp.program import (
    NAME,
    RELEASE,
    RULED_OUT,
    Build,
    CannotRun,
    installs_folder,
    is_ruled_out,
    rule_out,
)
from sakura.infers.llamacpp.releases import asset_names, look_up, release_origin, suitable_builds, this_system
from sakura.models.downloads.files import Origin, Report, download, locked, writing
from sakura.settings import Settings
from sakura.utils.hardware import size_text
from sakura.utils.mirrors import host_of

log = logging.getLogger(__name__)

_PLAIN_NAME = re.compile(r"\w[\w.+-]*")
_MOST_UNPACKED = 8 * 2**30


def install(settings: Settings, report: Report = lambda done, total: None, build: str | None = None) -> Path:
    """Return llama-server, fetching it unless it is there. `report` may raise to stop the download, which resumes.

    Unless `build` is named, one that cannot use the card gives way to the next.
    """
    *better, last = suitable_builds(this_system(), build)
    for candidate in better:
        if is_ruled_out(home := installs_folder(settings) / f"{RELEASE}-{candidate}"):
            continue
        program = _install_build(settings, candidate, report)
        # The Vulkan build runs on the CPU too, and will use the card once its driver is mended.
        if candidate == "vulkan" or Build.probe(program).devices() != {}:
            return program
        rule_out(home)
        log.warning(
            msg(
                "llama.cpp's {build} build finds no GPU that it can use, so the next best is installed.",
                build=candidate,
            )
        )
    return _install_build(settings, last, report)


def _install_build(settings: Settings, build: str, report: Report) -> Path:
    """The program appears whole or not at all, and only once it has been seen to run."""
    root, names = installs_folder(settings), asset_names(this_system(), build)
    home, origin = root / f"{RELEASE}-{build}", release_origin(settings, names)
    with locked(origin, root.with_name(f".{root.name}.lock")), writing(origin, root):
        if not _runs(home / NAME):
            log.info(msg("Downloading {name} from {host}", name=join(msg(" and "), names), host=host_of(origin.url)))
            archives = [(file, root / "downloads" / file.name) for file in look_up(settings, origin, names, report)]
            download(origin, archives, report)
            with tempfile.TemporaryDirectory(prefix=".new-", dir=root, ignore_cleanup_errors=True) as scratch:
                _assemble(origin, [path for _, path in archives], staged := Path(scratch) / home.name)
                if home.exists():
                    home.rename(Path(scratch) / "broken")
                staged.rename(home)
            shutil.rmtree(root / "downloads", ignore_errors=True)
        (home / RULED_OUT).unlink(missing_ok=True)
        home.touch()  # Of several builds, the one asked for last is used.
    return home / NAME


def _runs(program: Path) -> bool:
    try:
        return program.is_file() and bool(Build.probe(program))
    except SetupError:
        return False


def _assemble(origin: Origin, archives: list[Path], folder: Path) -> None:
    folder.mkdir()
    for archive in archives:
        try:
            _unpack(archive, folder)
        except (ValueError, EOFError, zipfile.BadZipFile, tarfile.TarError) as error:
            archive.unlink()
            raise origin.failure(
                msg("{name} cannot be unpacked ({cause})", name=archive.name, cause=error), "damaged"
            ) from error
    try:
        Build.probe(folder / NAME)
    except CannotRun as error:
        refusal = msg("The {build} build does not run on this machine, so it was not installed.", build=folder.name)
        fix = msg(
            "Install what it lacks (on Windows, the Visual C++ Redistributable), or try `sakura engine install --build "
            "cpu`."
        )
        on_page = msg(
            "On Windows, install Microsoft's Visual C++ Redistributable. "
            "Check that no antivirus program blocks it, and press Try again."
        )
        cause = msg("Cannot run {program}: {cause}.", program=NAME, cause=error.cause)
        raise SetupError(sentences(refusal, cause, fix.on_page(on_page), error.words)) from error


def _unpack(archive: Path, folder: Path) -> None:
    """The program and its libraries belong side by side, so only a member's last name is used, and none can stray."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            _check_size(sum(entry.file_size for entry in zipped.infolist()))
            for entry in zipped.infolist():
                if not entry.is_dir():
                    _write(zipped.open(entry), folder / _last_name(entry.filename))
        return
    with tarfile.open(archive) as tarred:
        _check_size(sum(member.size for member in tarred))
        for member in tarred:
            if member.issym() and _PLAIN_NAME.fullmatch(member.linkname):
                (folder / _last_name(member.name)).symlink_to(member.linkname)
            elif member.isfile() and (source := tarred.extractfile(member)):
                _write(source, folder / _last_name(member.name))
            elif not member.isdir():
                raise ValueError(msg("{name} is neither a file nor a link to one beside it", name=member.name))


def _last_name(path: str) -> str:
    *folders, name = parts = re.split(r"[/\\]", path)
    if ".." in folders or not parts[0] or not _PLAIN_NAME.fullmatch(name):
        raise ValueError(msg("{path} is not a plain name", path=path))
    return str(name)


def _check_size(size: int) -> None:
    if size > _MOST_UNPACKED:
        raise ValueError(msg("it would take {size}", size=size_text(size)))


def _write(source: IO[bytes], path: Path) -> None:
    with source, path.open("wb") as file:
        shutil.copyfileobj(source, file)
    path.chmod(0o755)
