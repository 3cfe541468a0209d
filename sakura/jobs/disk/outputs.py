"""Write a translation to its file: whole or not at all, and never over something that would be lost."""

import itertools
import logging
import os
import stat
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from sakura.errors import FileError
from sakura.i18n import msg, recognized
from sakura.jobs.disk.sources import identity
from sakura.jobs.store import outputs
from sakura.jobs.store.database import Database, Store
from sakura.jobs.store.outputs import Written

log = logging.getLogger(__name__)


def last_written(db: Database, path: Path) -> Written | None:
    return outputs.last_written(db, identity(path))


def note_written(db: Database, path: Path, written: Written) -> None:
    outputs.note_written(db, identity(path), written)


def fingerprint(data: bytes) -> str:
    return sha256(data).hexdigest()


def present(path: Path) -> bytes:
    """What is in the file now, or nothing."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise FileError(
            msg(
                "Cannot read {path}: {cause}. Close any program that has it open.",
                path=path,
                cause=recognized(error.strerror),
            )
        ) from None


def write_output(store: Store, job: str, path: Path, data: bytes, bilingual: bool, traditional: bool) -> None:
    old = present(path)
    with store.reading() as db:
        last = last_written(db, path)
    # What another job wrote is not this one's to replace, and a deleted job's edits live on in its output alone.
    ours = last is not None and (last.job, last.digest) == (job, fingerprint(old))
    if old != data or not data:
        write_atomically(path, data, keep_copy=bool(old) and not ours)
    with store.writing() as db:
        note_written(db, path, Written(job, fingerprint(data), bilingual, traditional))


def backup_path(path: Path) -> Path:
    """Where what is in the file now would be kept."""
    real = path.resolve()
    copies = (real.with_name(f"{real.name}.{number}.bak") for number in itertools.count(1))
    return next(copy for copy in copies if not copy.exists())


def write_atomically(path: Path, data: bytes, *, keep_copy: bool = False) -> None:
    """With `keep_copy`, the file that is there lives on under another name."""
    real = path.resolve()
    # One name for each output, so that the next run clears away what a killed one left.
    partial = real.with_name(f".sakura-{fingerprint(os.fsencode(real.name))[:12]}.tmp")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            # Windows could neither remove a read-only leftover nor write to it again.
            partial.chmod(stat.S_IMODE(real.stat().st_mode) | stat.S_IWUSR)
        if keep_copy:
            copy = real.rename(backup_path(real))
            log.warning(
                msg("{path} is written anew. What it held before is kept as {copy}.", path=path, copy=copy.name)
            )
        partial.replace(real)
    except OSError as error:
        raise FileError(
            msg(
                "Cannot write {path}: {cause}. Make room, or close any program that has it open, "
                "and run the command again; the translation is kept.",
                path=path,
                cause=recognized(error.strerror),
            )
        ) from None
    finally:
        with suppress(OSError):
            partial.unlink()
