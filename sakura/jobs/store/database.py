"""The SQLite file that holds all stored work, shared by any number of threads and processes."""

import json
import logging
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from sakura.errors import SakuraError
from sakura.i18n import msg, recognized, sentences
from sakura.jobs.store.schema import APPLICATION_ID, MIGRATIONS

log = logging.getLogger(__name__)

Row = dict[str, Any]
T = TypeVar("T")

_LONGEST_WAIT = 60.0
"""Seconds to wait for another writer."""
_IDLE_CONNECTIONS = 4
_STEP_SECONDS = 0.02
_STEP_ITEMS = 200
_REPORT_EVERY = 1.0
_ROOM_TO_OPEN = 1 << 18
"""Bytes. Even to read, SQLite makes a small file beside the store."""


class StoreError(SakuraError):
    """The store cannot be read or written. What it held before is intact."""

    code = "store_error"


class StoreDamaged(StoreError):
    pass


class NotFound(SakuraError):
    status = 404
    code = "not_found"


class NameTaken(SakuraError):
    status = 409
    code = "name_taken"


class Database(sqlite3.Connection):
    """A connection, inside a transaction."""

    store: "Store"
    stepwise = False
    """Whether `steps` and `unlocked` may commit what is written so far, to let other writers in."""
    _began = 0.0

    def rows(self, query: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Row]:
        """All that a query finds, fetched as one JSON value, so it must not select blobs.

        A cursor gives up the interpreter's lock at every row, and beside a busy thread waits 5 ms to get it back.
        """
        columns = [column[0] for column in self.execute(f"SELECT * FROM ({query}) LIMIT 0", values).description]
        cells = ", ".join(f'"{column}"' for column in columns)
        packed = self.value(f"SELECT json_group_array(json_array({cells})) FROM ({query})", values)
        return [dict(zip(columns, row, strict=True)) for row in json.loads(packed)]

    def column(self, query: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
        """The same, for a query of one column."""
        packed = self.value(f"WITH found (cell) AS ({query}) SELECT json_group_array(cell) FROM found", values)
        return list(json.loads(packed))

    def value(self, query: str, values: Sequence[object] | Mapping[str, object] = ()) -> Any:
        """The first column of the first row, or None if there is no row."""
        found = self.execute(query, values).fetchone()
        return found and found[0]

    def now(self) -> int:
        return int(self.value("SELECT now FROM clock"))

    def tick(self, count: int = 1) -> int:
        """The first of `count` numbers that have never been used, and are above all that have."""
        self.execute("UPDATE clock SET now = now + ?", [count])
        return self.now() - count + 1

    def steps(self, items: Iterable[T]) -> Iterator[list[T]]:
        """A few items at a time. In a stepwise transaction, other writers get their turn in between."""
        remaining = iter(items)
        while some := list(islice(remaining, _STEP_ITEMS)):
            yield some
            if len(some) == _STEP_ITEMS and time.monotonic() - self._began > _STEP_SECONDS:
                self.give_way()

    def give_way(self) -> None:
        if self.stepwise:
            self.commit()
            self.begin_writing()

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """For a block that only reads. In a stepwise transaction, others may write meanwhile."""
        if self.stepwise:
            self.commit()
            self.execute("BEGIN")
        yield
        self.give_way()

    def begin_writing(self) -> None:
        # SQLite has no queue of writers. Whoever waits holds this lock, so one that has just written cannot cut in.
        with self._turn.acquire(poll_interval=0.002):
            self.execute("BEGIN IMMEDIATE")
        self._began = time.monotonic()

    @cached_property
    def _turn(self) -> BaseFileLock:
        return self.store.file_lock("turn")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class Store:
    """Touches the disk only once it is used, so a server with no jobs needs no data folder."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "jobs.sqlite3"
        self.reserve = folder / "jobs.reserve"
        """A file that only holds space, for when the disk is full."""
        self.cache: dict[str, Any] = {}
        """What is costly to derive from the file. Each user checks its own entries against the revisions there."""
        self.written = False
        """Whether this object has changed the file."""
        self._idle: list[Database] = []
        self._lock = threading.Lock()
        self._prepared = self._closed = False

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One consistent view, which neither waits for writers nor holds them up."""
        with self.connection() as db, db:
            db.execute("BEGIN")
            self._format(db)  # A newer program may have upgraded the store since it was opened.
            yield db

    @contextmanager
    def writing(self, *, stepwise: bool = False, dry_run: bool = False, durable: bool = True) -> Iterator[Database]:
        """All of the block's changes reach the disk, or none.

        A long task is `stepwise`, and then has to leave the store in order wherever it gives way.
        Work that can be done again need not be `durable`: it does not wait for the disk, so a power cut may undo it.
        """
        with self.connection() as db, db:
            db.stepwise = stepwise and not dry_run
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            db.begin_writing()
            self._format(db)
            yield db
            if dry_run:
                db.rollback()
        self.written = True

    @contextmanager
    def connection(self) -> Iterator[Database]:
        """Outside any transaction."""
        with self.explained():
            with self._lock:
                if not self._prepared:
                    self._prepare()
                    self._prepared = True
                db = self._idle.pop() if self._idle else self._connect()
            try:
                yield db
            finally:
                db.stepwise = False
                with self._lock:
                    if self._closed or db.in_transaction or len(self._idle) >= _IDLE_CONNECTIONS:
                        db.close()
                    else:
                        self._idle.append(db)

    def claim(self, job: str) -> BaseFileLock | None:
        """The right to work on a job, or None while another has it. The system frees it when its process dies."""
        with self.explained():
            lock = self.file_lock(job)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                return None
            return lock

    def file_lock(self, name: str) -> BaseFileLock:
        folder = self.path.with_name("locks")
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / f"{name}.lock", timeout=_LONGEST_WAIT, thread_local=False)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise  # A bug of ours, and no fault of the file.
        except (sqlite3.DatabaseError, OSError) as error:
            raise self._explain(error) from error

    def _connect(self) -> Database:
        db = sqlite3.connect(self.path, _LONGEST_WAIT, isolation_level=None, check_same_thread=False, factory=Database)
        try:
            db.store = self
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA cache_size = -16000")  # KiB. Memory is read and written at random.
            db.execute("PRAGMA secure_delete = FAST")  # Free pages are not overwritten, but cut off the file.
            db.execute(f"PRAGMA journal_size_limit = {16 << 20}")
        except BaseException:
            db.close()
            raise
        return db

    def _prepare(self) -> None:
        """Create the store or bring it up to date. Nothing is written before the file is known to be ours."""
        if self.reserve.exists() and shutil.disk_usage(self.path.parent).free < _ROOM_TO_OPEN:
            os.truncate(self.reserve, max(self.reserve.stat().st_size - _ROOM_TO_OPEN, 0))
        with self.file_lock("store"), closing(self._connect()) as db:
            found = self._format(db)
            if found < len(MIGRATIONS):
                if found:
                    log.info(
                        msg("Upgrading the job store {path}. It is safe to stop this and start again.", path=self.path)
                    )
                    copy_store(db, self.path.with_name(f"{self.path.name}.format{found}.bak"))
                db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            db.execute("PRAGMA journal_mode = WAL")
            if found < len(MIGRATIONS):
                _migrate(db, found)

    def _format(self, db: Database) -> int:
        found, application = db.execute("SELECT * FROM pragma_user_version, pragma_application_id").fetchone()
        if application != APPLICATION_ID and (found or db.value("SELECT 1 FROM sqlite_master")):
            raise StoreError(
                sentences(
                    msg("{path} is another program's database.", path=self.path),
                    msg("Move it away, or set --data_dir.").on_page(msg("Move it to another folder, and try again.")),
                )
            )
        if found > len(MIGRATIONS):
            raise StoreError(
                sentences(
                    msg(
                        "{path} has format {found}, from a newer sakura; this one reads up to {known}.",
                        path=self.path,
                        found=found,
                        known=len(MIGRATIONS),
                    ),
                    msg("Upgrade sakura, or set --data_dir to another folder.").on_page(
                        msg("Close Sakura, and start its newest version.")
                    ),
                )
            )
        return int(found)

    def _explain(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            return StoreDamaged(
                msg(
                    "The job store {path} is damaged ({cause}), and is left as it is. "
                    "Run `sakura doctor`, which can restore it from a backup.",
                    path=self.path,
                    cause=error,
                )
            )
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return StoreError(
                msg(
                    "Cannot write to the job store {path}: {cause}. "
                    "Free some space on that disk and try again; the work so far is kept.",
                    path=self.path,
                    cause=error,
                )
            )
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED) or isinstance(error, Timeout):
            return StoreError(
                msg(
                    "Another program has locked the job store {path} for too long. Close it and try again.",
                    path=self.path,
                )
            )
        cause = recognized(getattr(error, "strerror", None) or error)
        return StoreError(
            sentences(
                msg("Cannot use the job store {path}: {cause}.", path=self.path, cause=cause),
                msg("Check that folder, or set --data_dir to another.").on_page(
                    msg("Check that the folder is there, and that you may write to it.")
                ),
            )
        )


def copy_store(db: sqlite3.Connection, path: Path) -> None:
    """The copy appears whole and sound, or not at all."""
    partial = path.with_name("copy.tmp")
    try:
        partial.unlink(missing_ok=True)
        with closing(sqlite3.connect(partial)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            check(copy)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def check(db: sqlite3.Connection) -> None:
    """Read the whole file, and raise as SQLite would on meeting its damage."""
    (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        error = sqlite3.DatabaseError(verdict.splitlines()[-1])
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error


def return_space(db: Database) -> None:
    """Cut the free pages off the file, a few at a time, and empty the log. `db` is outside any transaction."""
    while db.value("PRAGMA freelist_count"):
        with db.store.file_lock("turn").acquire(poll_interval=0.002):
            before = db.value("PRAGMA page_count")
            db.executescript("PRAGMA incremental_vacuum(200)")
            if db.value("PRAGMA page_count") >= before:
                break
    db.execute("PRAGMA busy_timeout = 1000")  # Writers wait while this waits for readers.
    try:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        db.execute(f"PRAGMA busy_timeout = {int(_LONGEST_WAIT * 1000)}")


def _migrate(db: Database, found: int) -> None:
    db.execute("PRAGMA foreign_keys = OFF")  # Rebuilding a table must not cascade.
    reported = time.monotonic()
    with db:
        db.execute("BEGIN IMMEDIATE")
        for migration in MIGRATIONS[found:]:
            for share in migration(db):
                if found and time.monotonic() - reported >= _REPORT_EVERY:
                    reported = time.monotonic()
                    log.info(msg("Upgrading the job store: {percent}%", percent=int(100 * share)))
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    return_space(db)
    if found:
        log.info(msg("Upgrading the job store: done"))
