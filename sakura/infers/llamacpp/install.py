"""Install the makers' release of llama.cpp in the data folder."""

import hashlib
import logging
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

import httpx

from sakura.errors import SetupError
from sakura.infers.llamacpp.program import NAME, RELEASE, Build, installs_folder
from sakura.infers.llamacpp.releases import BY_HAND, Asset, asset_names, choose_build, look_up, this_system
from sakura.settings import Settings
from sakura.utils.fetching import append_rest, reason, size_of
from sakura.utils.hardware import size_text
from sakura.utils.network import is_loopback

log = logging.getLogger(__name__)

_PLAIN_NAME = re.compile(r"\w[\w.+-]*")
_MOST_UNPACKED = 8 * 2**30


def install(
    settings: Settings, progress: Callable[[int, int], None] = lambda done, total: None, build: str | None = None
) -> Path:
    """Return llama-server, fetching it unless it is there. `progress` gets bytes, and may raise to stop the download.

    The program appears whole or not at all, and only once it has been seen to run. A stopped download is resumed.
    """
    system = this_system()
    build = choose_build(system, build)
    root = installs_folder(settings)
    home = root / f"{RELEASE}-{build}"
    try:
        if not _runs(home / NAME):
            archives = _fetch(settings.llama_releases, asset_names(system, build), root / "downloads", progress)
            with tempfile.TemporaryDirectory(prefix=".new-", dir=root, ignore_cleanup_errors=True) as scratch:
                _assemble(archives, staged := Path(scratch) / home.name)
                if home.exists():
                    home.rename(Path(scratch) / "broken")
                staged.rename(home)
            shutil.rmtree(root / "downloads", ignore_errors=True)
        home.touch()  # Of several builds, the one asked for last is used.
    except OSError as error:
        raise SetupError(
            f"Cannot install llama.cpp in {root} ({error.strerror or error}). Make room there, or set --data_dir."
        ) from error
    return home / NAME


def _runs(program: Path) -> bool:
    try:
        return program.is_file() and bool(Build.probe(program))
    except SetupError:
        return False


def _fetch(releases: str, names: list[str], folder: Path, progress: Callable[[int, int], None]) -> list[Path]:
    try:
        proxied = not is_loopback(httpx.URL(releases).host)
        client = httpx.Client(follow_redirects=True, timeout=30, trust_env=proxied)
    except (httpx.InvalidURL, ImportError, ValueError) as error:
        raise SetupError(f"Check --llama_releases and the proxy variables, such as HTTPS_PROXY: {error}") from error
    with client:
        assets = look_up(client, releases, names)
        total, done = sum(asset.size for asset in assets), 0
        log.info("Downloading llama.cpp: %s, %s", " and ".join(names), size_text(total))
        folder.mkdir(parents=True, exist_ok=True)

        def report(held: int) -> None:
            progress(done + held, total)

        for asset in assets:
            _download(client, asset, folder / asset.name, report)
            done += asset.size
    return [folder / name for name in names]


def _download(client: httpx.Client, asset: Asset, path: Path, report: Callable[[int], None]) -> None:
    held = size_of(path)
    report(min(held, asset.size))
    if held < asset.size:
        try:
            append_rest(client, asset.url, {}, path, asset.size, report)
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            raise SetupError(f"Cannot download {asset.name} (status {status}). {BY_HAND}") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise SetupError(
                f"The download of {asset.name} stopped ({reason(error)}). Try again, and it resumes. {BY_HAND}"
            ) from error
    with path.open("rb") as stored:
        digest = hashlib.file_digest(stored, "sha256").hexdigest()
    if digest != asset.sha256:
        path.unlink()
        raise SetupError(f"{asset.name} does not match its published SHA-256 digest, and was deleted. Try again.")


def _assemble(archives: list[Path], folder: Path) -> None:
    folder.mkdir()
    for archive in archives:
        try:
            _unpack(archive, folder)
        except (ValueError, EOFError, zipfile.BadZipFile, tarfile.TarError) as error:
            archive.unlink()
            raise SetupError(f"{archive.name} cannot be unpacked: {error}. {BY_HAND}") from error
    try:
        Build.probe(folder / NAME)
    except SetupError as error:
        cause = str(error).partition(" Run `")[0].replace(str(folder / NAME), NAME)
        raise SetupError(
            f"The {folder.name} build does not run on this machine, so it was not installed. {cause} Install what it "
            "lacks (on Windows, the Visual C++ Redistributable), or try `sakura engine install --build cpu`."
        ) from error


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
                raise ValueError(f"{member.name} is neither a file nor a link to one beside it")


def _last_name(path: str) -> str:
    *folders, name = parts = re.split(r"[/\\]", path)
    if ".." in folders or not parts[0] or not _PLAIN_NAME.fullmatch(name):
        raise ValueError(f"{path} is not a plain name")
    return str(name)


def _check_size(size: int) -> None:
    if size > _MOST_UNPACKED:
        raise ValueError(f"it would take {size_text(size)}")


def _write(source: IO[bytes], path: Path) -> None:
    with source, path.open("wb") as file:
        shutil.copyfileobj(source, file)
    path.chmod(0o755)
