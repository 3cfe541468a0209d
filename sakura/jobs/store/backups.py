"""Back the store up daily, and restore it when it is damaged."""

import logging
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from sakura.i18n import msg
from sakura.jobs.store.database import Database, Row, Store, StoreError, check, copy_store

log = logging.getLogger(__name__)

KEPT_BACKUPS = 3

_DAY = 24 * 3600.0
_EXPIRY = 30 * _DAY
"""Only the newest backup outlives this."""
_SPARE_BYTES = 200 << 20


def listing(store: Store) -> list[Path]:
    """Newest first, with the copies that upgrades have left."""
    return sorted([*_daily(store), *_of_upgrades(store)], key=lambda path: -path.stat().st_mtime)


def back_up_if_due(store: Store) -> None:
    """A failure is logged, since the work itself is safe. A damaged store never replaces a backup."""
    try:
        if _is_due(store):
            with store.connection() as db, store.file_lock("backup"):
                if _is_due(store) and db.value("SELECT EXISTS (SELECT 1 FROM jobs) OR EXISTS (SELECT 1 FROM terms)"):
                    _back_up(store, db)
    except (StoreError, OSError) as error:
        log.warning(msg("The job store is not backed up. {cause}", cause=error))


def check_file(store: Store, path: Path) -> None:
    """Raise `StoreDamaged` unless the store or backup at `path` can be read whole. It is not upgraded."""
    with store.explained(), closing(sqlite3.connect(path)) as db:
        check(db)


def newest_sound(store: Store) -> Path | None:
    for path in listing(store):
        with suppress(StoreError):
            check_file(store, path)
            return path
    return None


def swap_in(store: Store, backup: Path | None) -> Path:
    """Put a copy of a backup, or else nothing, in the store's place. Returns the damaged file's new name."""
    kept = store.path.with_name(time.strftime("jobs.damaged-%Y%m%d-%H%M%S.sqlite3"))
    partial = store.path.with_name("restored.tmp")
    with store.explained(), store.file_lock("store"):
        _refuse_in_use(store)
        if backup:
            shutil.copyfile(backup, partial)
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{store.path}{suffix}").rename(f"{kept}{suffix}")
        if backup:
            partial.rename(store.path)
    return kept


def skip_revisions(db: Database) -> None:
    """Those given out since the backup may still be in someone's hands, and must not come to mean other texts."""
    db.execute("UPDATE clock SET now = max(now + 1, ?)", [int(time.time()) * 1000])
    db.execute("UPDATE glossaries SET revision = ?", [db.now()])


class Remains:
    """What can still be read of a damaged store. A query gives the rows that come before the damage."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
        self._db.row_factory = sqlite3.Row

    def close(self) -> None:
        self._db.close()

    def glossaries(self) -> Iterator[tuple[Row, list[Row]]]:
        for glossary in self._rows("SELECT id, name FROM glossaries"):
            query = "SELECT * FROM terms WHERE glossary = ? ORDER BY position"
            yield glossary, list(self._rows(query, glossary["id"]))

    def projects(self) -> Iterator[Row]:
        return self._rows("SELECT id, name, glossary, rules FROM projects")

    def jobs(self) -> Iterator[Row]:
        return self._rows("SELECT id, project, key, edition, glossary, recipe FROM jobs")

    def files(self, job: Row) -> dict[str, bytes]:
        rows = self._rows("SELECT name, data FROM files WHERE edition = ? ORDER BY rowid", job["edition"])
        return {row["name"]: row["data"] for row in rows}

    def edits(self, job: Row, since: int) -> list[Row]:
        """The latest text that people gave each segment after a time by the clock, from whichever table has it."""
        history = self._rows(
            "SELECT segment AS id, id AS revision, source, text AS edit, author FROM revisions "
            "WHERE job = ? AND id > ? AND source IS NOT NULL AND origin != 'mark'",
            job["id"],
            since,
        )
        found = {row["id"]: row for row in history}
        query = "SELECT id, revision, position, source, edit, author, origin FROM segments WHERE edition = ?"
        for row in self._rows(query, job["edition"]):
            if row["id"] in found or (row["edit"] is not None and row["revision"] > since):
                found[row["id"]] = row
        return list(found.values())

    def memory(self) -> Iterator[Row]:
        return self._rows("SELECT project, source, model, basis, reply FROM memory")

    def _rows(self, query: str, *values: object) -> Iterator[Row]:
        with suppress(sqlite3.DatabaseError):
            yield from map(dict, self._db.execute(query, values))


def _refuse_in_use(store: Store) -> None:
    """Another process would go on writing to the file that is moved away."""
    try:
        with closing(sqlite3.connect(store.path, timeout=0)) as db:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise StoreError(
                msg("{path} is in use. Stop sakura's server and commands, and try again.", path=store.path)
            ) from None


def _is_due(store: Store) -> bool:
    return store.path.exists() and not any(abs(time.time() - path.stat().st_mtime) < _DAY for path in _daily(store))


def _back_up(store: Store, db: sqlite3.Connection) -> None:
    (size,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    if shutil.disk_usage(store.path.parent).free < 2 * size + _SPARE_BYTES:
        raise StoreError(
            msg("There is too little room in {folder}. Free some space on that disk.", folder=store.path.parent)
        )
    folder = store.path.with_name("backups")
    folder.mkdir(exist_ok=True)
    copy_store(db, folder / time.strftime("jobs-%Y%m%d-%H%M%S.sqlite3"))
    _, *older = backups = listing(store)
    surplus = [path for path in backups if path.parent == folder][KEPT_BACKUPS:]
    for path in {*surplus, *(path for path in older if time.time() - path.stat().st_mtime > _EXPIRY)}:
        with suppress(OSError):
            path.unlink()


def _daily(store: Store) -> list[Path]:
    return list(store.path.with_name("backups").glob("jobs-*.sqlite3"))


def _of_upgrades(store: Store) -> list[Path]:
    return list(store.path.parent.glob(f"{store.path.name}.format*.bak"))
