"""Download the files of a model or an engine, going on from wherever an earlier try stopped.

huggingface_hub and uv throw away a partial file when they are interrupted. These are gigabytes, often over a poor
line, so the bytes are fetched here.
"""

import errno
import hashlib
import logging
import re
import shutil
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import httpx

from sakura.errors import SakuraError, SetupError
from sakura.i18n import Text, join, msg, recognized
from sakura.utils.fetching import NETWORK_ERRORS, wait_for, watched, web_client
from sakura.utils.hardware import size_text
from sakura.utils.mirrors import host_of
from sakura.utils.network import cause_of

log = logging.getLogger(__name__)

Report = Callable[[int, int], None]
"""Takes the bytes done and the bytes in all, or zeros, several times a second. Whatever it raises stops the download,
and what arrived is kept."""

Reason = Literal["unreachable", "refused", "stopped", "damaged", "no_space", "unwritable", "unverified"]

PARTIAL = re.compile(r"(.+)\.[0-9a-f]{8}\.partial")
"""The name of an unfinished file: the name that it will have, and a mark of the version that it is part of."""

_PAUSES = (0.5, 1, 2, 4, 8)
"""Seconds before each further try. The count starts again whenever a try gets further."""
_TICK = 0.1
_SPARE_DISK = 100 * 2**20
_BLOCK = 8 * 2**20
_PLAIN = {"Accept-Encoding": "identity"}
_FREE_SPACE = msg("Free some space, as with `sakura models remove`, or choose another drive with --data_dir.").on_page(
    msg("Free some space, as by deleting a model under Models, and press Try again.")
)


class DownloadFailed(SakuraError):
    """The cause has the first line to itself. `reason` names it for programs, which may then offer a mirror."""

    status = 502
    code = "download_failed"

    def __init__(self, cause: Text, reason: Reason | None = None, fix: Text | None = None) -> None:
        super().__init__(join("\n", [cause, fix]) if fix else cause)
        self.reason = reason

    @property
    def details(self) -> dict[str, object]:
        return {"reason": self.reason}


class InstallFailed(DownloadFailed, SetupError):
    """Of an engine, without which the set-up cannot work."""


@dataclass(frozen=True)
class Origin:
    """What is downloaded and from where, for messages."""

    name: str
    url: str = ""
    advice: Text | None = None
    """The other ways to get it."""
    error: type[DownloadFailed] = DownloadFailed

    def failure(self, cause: Text, reason: Reason) -> DownloadFailed:
        message = msg(
            "{name} could not be downloaded from {host}: {cause}.", name=self.name, host=host_of(self.url), cause=cause
        )
        return self.error(message, reason, self.advice)

    @contextmanager
    def client(self) -> Iterator[httpx.Client]:
        """For looking files up. What goes wrong is raised at once, so that a mirror can be offered."""
        try:
            with web_client() as client:
                yield client
        except NETWORK_ERRORS as error:
            reason: Reason = "refused" if isinstance(error, httpx.HTTPStatusError) else "unreachable"
            raise self.failure(cause_of(error), reason) from error


@dataclass(frozen=True)
class RemoteFile:
    name: str
    url: str = field(repr=False)
    size: int
    sha256: str | None
    version: str = ""
    """Tells this content from another of the same name, where there is no digest."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


def size_at(origin: Origin, url: str, report: Report) -> int:
    """For a file that no listing describes. It asks with GET, as some mirrors refuse HEAD."""

    def ask() -> str:
        with origin.client() as client, client.stream("GET", url, headers=_PLAIN | {"Range": "bytes=0-"}) as response:
            headers = response.raise_for_status().headers
            return str(headers.get("Content-Range") or headers.get("Content-Length", "")).rpartition("/")[2]

    if not (size := wait_for(ask, lambda: report(0, 0))).isdecimal():
        raise origin.failure(msg("it did not tell the file's size"), "refused")
    return int(size)


def download(origin: Origin, files: Sequence[tuple[RemoteFile, Path]], report: Report) -> None:
    """Bring each file to its path. One appears there only whole, and only if it matches its digest."""
    total = sum(file.size for file, _ in files)
    folder = files[0][1].parent
    with writing(origin, folder):
        folder.mkdir(parents=True, exist_ok=True)
        missing = [(file, path) for file, path in files if not _is_there(file, path, lambda _: report(0, 0))]
        check_space(origin, folder, sum(file.size - _size_of(_start(file, path)) for file, path in missing))
        done = total - sum(file.size for file, _ in missing)
        for file, path in missing:

            def report_file(size: int, before: int = done) -> None:
                report(before + size, total)

            partial = _start(file, path)
            _fetch(origin, file, partial, report_file)
            if not _is_there(file, partial, report_file):
                partial.unlink()
                cause = msg(
                    "{name} arrived damaged (it does not match its size or SHA-256 digest), and was deleted",
                    name=file.name,
                )
                raise origin.failure(cause, "damaged")
            partial.replace(path)
            done += file.size


@contextmanager
def writing(origin: Origin, folder: Path) -> Iterator[None]:
    """Words a full or read-only disk."""
    try:
        yield
    except OSError as error:
        cause = msg(
            "{name} cannot be written to {folder}: {cause}.",
            name=origin.name,
            folder=folder,
            cause=recognized(error.strerror or error),
        )
        if error.errno == errno.ENOSPC:
            raise origin.error(cause, "no_space", _FREE_SPACE) from error
        fix = msg("Check its permissions and try again, or choose another place with --data_dir.")
        on_page = msg("Check the folder's permissions and the antivirus program, and press Try again.")
        raise origin.error(cause, "unwritable", fix.on_page(on_page)) from error


@contextmanager
def locked(origin: Origin, lock: Path) -> Iterator[None]:
    """Keeps a second process from changing the same files."""
    from filelock import FileLock, Timeout

    with writing(origin, lock.parent):
        lock.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(lock).acquire(timeout=0)
        except Timeout:
            raise origin.error(
                msg("{name} is being downloaded already. Wait for that, or stop it.", name=origin.name)
            ) from None
    with held:
        yield


def check_space(origin: Origin, folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > 0 and needed + _SPARE_DISK > free:
        cause = msg(
            "{name} needs {needed} more in {folder}, but {free} is free.",
            name=origin.name,
            needed=size_text(needed + _SPARE_DISK),
            folder=folder,
            free=size_text(free),
        )
        raise origin.error(cause, "no_space", _FREE_SPACE)


def _size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _is_there(file: RemoteFile, path: Path, report: Callable[[int], None]) -> bool:
    """Its size is not enough: a download manager makes a file whole in size before it fills it."""
    if not path.is_file() or _size_of(path) != file.size:
        return False
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while file.sha256 and (block := stream.read(_BLOCK)):
            digest.update(block)
            report(file.size)
    return file.sha256 in (None, digest.hexdigest())


def _start(file: RemoteFile, path: Path) -> Path:
    """Where the file grows. The start of any other version of it is deleted."""
    mark = hashlib.sha256((file.sha256 or file.version).encode()).hexdigest()[:8]
    partial = path.with_name(f"{path.name}.{mark}.partial")
    for other in path.parent.glob("*.partial"):
        found = PARTIAL.fullmatch(other.name)
        if found and found[1] == path.name and (other != partial or _size_of(other) > file.size):
            other.unlink()
    return partial


def _fetch(origin: Origin, file: RemoteFile, partial: Path, report: Callable[[int], None]) -> None:
    partial.touch()
    pauses, furthest = iter(_PAUSES), _size_of(partial)
    while (size := _size_of(partial)) < file.size:
        report(size)
        try:
            _append_rest(file, partial, report)
            cause = msg("it stopped sending")
        except NETWORK_ERRORS as error:
            cause = cause_of(error)
            status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else 500
            if status < 500 and status not in (408, 429):
                raise origin.failure(cause, "refused") from error
            if not furthest and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                raise origin.failure(cause, "unreachable") from error
        if (size := _size_of(partial)) >= file.size:
            return
        if size > furthest:
            pauses, furthest = iter(_PAUSES), size
        if (pause := next(pauses, None)) is None:
            kept = msg(
                "{cause}; the {size} that arrived is kept, and the next try resumes", cause=cause, size=size_text(size)
            )
            raise origin.failure(kept, "stopped")
        log.warning(msg("The download of {name} broke off: {cause}. Trying again.", name=file.name, cause=cause))
        for _ in range(int(pause / _TICK)):
            report(size)
            time.sleep(_TICK)


def _append_rest(file: RemoteFile, path: Path, report: Callable[[int], None]) -> None:
    """A server that sends more than the file's size is cut off."""
    held = _size_of(path)
    with path.open("r+b") as output, closing(watched(_blocks(file, held), lambda: report(held))) as blocks:
        for offset, block in blocks:
            output.seek(offset)
            held = max(held, offset + output.write(block))
            if held > file.size:
                return
            report(held)


def _blocks(file: RemoteFile, offset: int) -> Generator[tuple[int, bytes], None, None]:
    headers = {**file.headers, **_PLAIN} | ({"Range": f"bytes={offset}-"} if offset else {})
    with web_client() as client, client.stream("GET", file.url, headers=headers) as response:
        offset = offset if response.raise_for_status().status_code == 206 else 0  # Some mirrors ignore the range.
        for block in response.iter_bytes():
            yield offset, block
            offset += len(block)
