"""The editions of a job: their files, and the edits that have no line in the present one."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sakura.i18n import msg
from sakura.jobs.store.database import Database, NotFound, Row, as_json

KEPT_EDITIONS = 5
"""Earlier editions of a job that can be gone back to."""

STRAY_COLUMNS = ("id", "preceding", "source", "following", "edit", "origin", "author", "review", "old_source", "clash")


@dataclass(frozen=True)
class Stray:
    """An edit whose line the present edition lacks, with the lines that stood around it."""

    id: int
    preceding: str
    source: str
    following: str
    edit: str
    author: str


def row(db: Database, edition: int) -> Row | None:
    found = db.execute("SELECT *, id AS edition FROM editions WHERE id = ? AND NOT discarded", [edition]).fetchone()
    return dict(found) if found else None


def create(db: Database, job: str, header: Row, files: Mapping[str, bytes]) -> int:
    """An edition with no segments yet. `header` has its name, format, codes, notices, and its content unless new."""
    edition = db.tick()
    db.execute(
        "INSERT INTO editions (id, job, content, name, format, codes, notices, created) "
        "VALUES (:id, :job, coalesce(:content, :id), :name, :format, :codes, :notices, :now)",
        header | {"id": edition, "job": job, "now": time.time()},
    )
    db.executemany("INSERT INTO files VALUES (?, ?, ?)", [(edition, *file) for file in files.items()])
    return edition


def set_codes(db: Database, edition: int, codes: str) -> None:
    db.execute("UPDATE editions SET codes = ? WHERE id = ?", [codes, edition])


def codes(job: Row) -> tuple[str, ...]:
    return tuple(json.loads(job["codes"]))


def files(db: Database, edition: int) -> dict[str, bytes]:
    return dict(map(tuple, db.execute("SELECT name, data FROM files WHERE edition = ? ORDER BY rowid", [edition])))


def discard_old(db: Database, job: str) -> bool:
    """Give up those that are neither the present one nor among the last few that it replaced. Were there any?"""
    return bool(
        db.execute(
            "UPDATE editions SET discarded = 1 WHERE job = :job AND id != (SELECT edition FROM jobs WHERE id = :job) "
            "AND id NOT IN (SELECT edition FROM changes WHERE job = :job AND edition IS NOT NULL "
            f"ORDER BY id DESC LIMIT {KEPT_EDITIONS})",
            {"job": job},
        ).rowcount
    )


def sharing_edits(db: Database, project: str, sources: Iterable[str], limit: int) -> list[str]:
    """The jobs in which the most of these lines are edited, by length."""
    return db.column(
        "SELECT job FROM (SELECT DISTINCT jobs.id AS job, source FROM json_each(?) CROSS JOIN segments "
        "INDEXED BY edits_by_source ON source = value CROSS JOIN jobs USING (edition) "
        "WHERE edit IS NOT NULL AND project = ?) GROUP BY job ORDER BY total(length(source)) DESC LIMIT ?",
        [as_json(list(sources)), project, limit],
    )


def strays(db: Database, job: str) -> list[Row]:
    return db.rows(f"SELECT {', '.join(STRAY_COLUMNS)} FROM strays WHERE job = ? ORDER BY id", [job])


def as_strays(db: Database, edition: int, ids: Iterable[int]) -> list[Row]:
    """These edited segments, each between its neighbours."""
    neighbour = (
        "coalesce((SELECT source FROM segments WHERE edition = line.edition AND position = line.position {}), '')"
    )
    return db.rows(
        f"SELECT line.*, {neighbour.format('- 1')} AS preceding, {neighbour.format('+ 1')} AS following "
        "FROM json_each(?) CROSS JOIN segments line ON line.id = value WHERE edition = ?",
        [as_json(list(ids)), edition],
    )


def add_strays(db: Database, job: str, rows: Iterable[Row]) -> None:
    db.executemany(
        f"INSERT OR REPLACE INTO strays (job, {', '.join(STRAY_COLUMNS)}) VALUES (?{', ?' * len(STRAY_COLUMNS)})",
        [(job, *(stray.get(name) for name in STRAY_COLUMNS)) for stray in rows],
    )


def remove_strays(db: Database, job: str, ids: Iterable[int]) -> int:
    query = "DELETE FROM strays WHERE job = ? AND id IN (SELECT value FROM json_each(?))"
    return db.execute(query, [job, as_json(list(ids))]).rowcount


def dismiss_stray(db: Database, job: str, stray: int) -> None:
    if not remove_strays(db, job, [stray]):
        raise NotFound(
            msg("Job {job} has no stray edit {stray}. Its line may have returned.", job=job, stray=stray).on_page(
                msg("That correction has been given up, or has found its line again. Reload the page.")
            )
        )
