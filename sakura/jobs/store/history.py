"""The texts that segments have had, and the changes that made them."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sakura.i18n import msg
from sakura.jobs.store.database import Database, NotFound, Row, as_json
from sakura.jobs.store.records import Scope

# A new edition can be undone while it is the present one, and the one before it is kept.
_CHANGES = """
    SELECT id, project, job, kind, author, time, lines, detail, undone, NOT undone AND (edition IS NULL OR (
        edition IN (SELECT id FROM editions WHERE job = changes.job AND NOT discarded) AND content = (
            SELECT content FROM jobs JOIN editions ON editions.id = jobs.edition WHERE jobs.id = changes.job)
    )) AS undoable FROM changes
"""


@dataclass(frozen=True)
class Change:
    """One action of a person. docs/jobs-api.md explains the fields."""

    id: int
    project: str
    job: str | None
    kind: str
    author: str
    time: float
    lines: int
    detail: dict[str, Any]
    undone: bool
    undoable: bool


class Revision(NamedTuple):
    """A row of `revisions`."""

    job: str
    segment: int
    id: int
    origin: str
    author: str
    time: float
    text: str | None
    source: str | None = None
    change: int | None = None
    replaced: str | None = None


def begin(db: Database, project: str, job: str | None, kind: str, author: str, detail: dict[str, Any]) -> int:
    """A new change. `job` is None for one that concerns the whole project."""
    change = db.tick()
    db.execute(
        "INSERT INTO changes (id, project, job, kind, author, time, detail) VALUES (?, ?, ?, ?, ?, ?, ?)",
        [change, project, job, kind, author, time.time(), as_json(detail)],
    )
    return change


def row(db: Database, change: int) -> Row:
    if found := db.execute("SELECT * FROM changes WHERE id = ?", [change]).fetchone():
        return dict(found)
    raise NotFound(
        msg("There is no change {change}. Its job may have been deleted.", change=change).on_page(
            msg("That change is gone with its file. Reload the page.")
        )
    )


def get(db: Database, change: int) -> Change:
    return _change(db.rows(f"{_CHANGES} WHERE id = ?", [row(db, change)["id"]])[0])


def changes(db: Database, project: str, scope: Scope, before: int, limit: int) -> list[Change]:
    """Newest first. A job's include those of its project that changed a line of it."""
    mine = """job = :job OR id IN (SELECT change FROM revisions WHERE job = :job AND change IS NOT NULL)"""
    rows = db.rows(
        f"{_CHANGES} WHERE project = :project AND id < :before AND (:job IS NULL OR {mine}) "
        "ORDER BY id DESC LIMIT :limit",
        {"project": project, "job": scope.job, "before": before, "limit": limit},
    )
    return [_change(found) for found in rows]


def add(db: Database, revisions: Iterable[Revision]) -> None:
    db.executemany(f"INSERT INTO revisions ({', '.join(Revision._fields)}) VALUES ({', '.join('?' * 10)})", revisions)


def add_past(db: Database, segment: Row, texts: Iterable[tuple[str | None, str, str, float]]) -> None:
    """Texts that a segment has had elsewhere, oldest first, each with its origin, author and time."""
    job, source = segment["job"], segment["source"]
    for text, origin, author, when in texts:
        add(db, [Revision(job, segment["id"], db.tick(), origin, author, when, text, source)])


def of_segment(db: Database, job: str, segment: int) -> list[Row]:
    """Newest first."""
    return db.rows(
        "SELECT id AS revision, text, source, origin, author, time, change FROM revisions "
        "WHERE job = ? AND segment = ? AND origin != 'mark' ORDER BY id DESC",
        [job, segment],
    )


def copy(db: Database, job: str, segment: int, to_job: str, to_segment: int) -> None:
    """What people have written for one segment becomes the past of another."""
    past = [found for found in reversed(of_segment(db, job, segment)) if found["source"] is not None]
    kept = ("origin", "author", "time", "text", "source")
    add(db, [Revision(to_job, to_segment, db.tick(), *(found[name] for name in kept)) for found in past])


def of_change(db: Database, change: int) -> list[Row]:
    query = "SELECT job, segment, text, source, replaced FROM revisions WHERE change = ? AND replaced IS NOT NULL"
    return db.rows(f"{query} ORDER BY id", [change])


def count_lines(db: Database, change: int, lines: int) -> None:
    db.execute("UPDATE changes SET lines = lines + ? WHERE id = ?", [lines, change])


def note_edition(db: Database, change: int, replaced: int, content: int) -> None:
    db.execute("UPDATE changes SET edition = ?, content = ? WHERE id = ?", [replaced, content, change])


def note_effects(db: Database, change: int, name: str, entries: list[Any]) -> None:
    """Record what a change did beside segments, for undoing it."""
    effects = json.loads(row(db, change)["effects"])
    effects[name] = effects.get(name, []) + entries
    db.execute("UPDATE changes SET effects = ? WHERE id = ?", [as_json(effects), change])


def mark_undone(db: Database, change: int) -> None:
    """If it was itself an undo, what that undid holds again, and so on by turns."""
    undone = True
    while change:
        db.execute("UPDATE changes SET undone = ? WHERE id = ?", [undone, change])
        change = db.value("SELECT json_extract(detail, '$.of') FROM changes WHERE id = ? AND kind = 'undo'", [change])
        undone = not undone


def _change(found: Row) -> Change:
    found.update(undone=bool(found["undone"]), undoable=bool(found["undoable"]), detail=json.loads(found["detail"]))
    return Change(**found)
