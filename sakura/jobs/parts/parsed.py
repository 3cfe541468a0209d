"""Documents that were parsed to enter their jobs, kept so that writing them out need not parse them again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from sakura.formats import Document
from sakura.jobs import editions
from sakura.jobs.recipe import for_job
from sakura.jobs.store import records
from sakura.jobs.store.database import Database, Row, Store

_ROOM = 250 << 20
# What a document takes in memory, in bytes.
_PER_BYTE = 3
_PER_PIECE = 1500

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


@contextmanager
def keeping_documents(store: Store) -> Iterator["ParsedDocuments"]:
    """They are a million small objects, so meanwhile Python's collector, which walks them all, runs less often."""
    youngest, *older = gc.get_threshold()
    gc.set_threshold(youngest and _OBJECTS_BETWEEN_COLLECTIONS, *older)
    try:
        yield ParsedDocuments(store)
    finally:
        gc.set_threshold(youngest, *older)


class ParsedDocuments:
    """It keeps as many as fit its room. Those of a larger game are parsed again."""

    def __init__(self, store: Store, room: int = _ROOM) -> None:
        self._store, self._room = store, room
        self._kept: dict[str, tuple[object, Document]] = {}

    def keep(self, job: str, document: Document, file_size: int) -> None:
        size = _PER_BYTE * file_size + _PER_PIECE * len(document.segments) + _PER_PIECE // 5 * len(document.omissions)
        if size <= self._room:
            self._room -= size
            with self._store.reading() as db:
                self._kept[job] = _reading(db, records.row(db, job)), document

    def take(self, job: str) -> Document | None:
        """None also if the job has since been given another file, or other rules for reading it."""
        if job not in self._kept:
            return None
        reading, document = self._kept.pop(job)
        with self._store.reading() as db:
            found = records.row(db, job)
            return document if reading == _reading(db, found) and editions.is_current(db, found, document) else None


def _reading(db: Database, job: Row) -> object:
    return job["edition"], for_job(db, job).rules.reading
