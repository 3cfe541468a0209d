"""A job's row: its state and its progress."""

import json
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sakura.i18n import Text, msg, recognized, sentences
from sakura.jobs.store.database import Database, NotFound, Row

ACTIVE = ("queued", "running")
COUNTS = ("segments", "pending", "untranslated", "doubtful", "edited", "reviewed", "to_review", "characters")

SILENCE = 10.0
"""Seconds without a heartbeat after which a job's process is taken for dead."""

_FROM = "FROM jobs JOIN editions ON editions.id = jobs.edition"
_COLUMNS = (
    "jobs.id, project, key, edition, arrived, glossary, state, message, cause, revision, speed, heartbeat, "
    f"jobs.created, updated, content, name, format, codes, notices, stamp, characters_left, {', '.join(COUNTS)}"
)
_STRAY = "(SELECT count(*) FROM strays WHERE job = jobs.id) AS stray"


class Scope(NamedTuple):
    """One job, or else all the jobs of a project."""

    job: str | None = None
    project: str | None = None


@dataclass(frozen=True)
class Totals:
    """How far a job has got, or all the jobs of a project. docs/jobs-api.md explains the fields."""

    segments: int
    pending: int
    untranslated: int
    doubtful: int
    edited: int
    reviewed: int
    to_review: int
    stray: int
    characters: int
    characters_done: int


@dataclass(frozen=True)
class Job(Totals):
    """docs/jobs-api.md explains the fields."""

    id: str
    project: str
    name: str
    format: str
    edition: int
    state: str
    message: str
    cause: str | None
    glossary: str | None
    characters_per_second: float | None
    seconds_left: float | None
    created: float
    updated: float
    notices: list[dict[str, Any]] = field(default_factory=list)


def find(db: Database, job: str) -> Row | None:
    """The job's row, with its present edition's."""
    found = db.execute(f"SELECT {_COLUMNS}, recipe {_FROM} WHERE jobs.id = ?", [job]).fetchone()
    return dict(found) if found else None


def row(db: Database, job: str) -> Row:
    if found := find(db, job):
        return found
    raise _missing(job)


def with_key(db: Database, project: str, key: str) -> str | None:
    job: str | None = db.value("SELECT id FROM jobs WHERE project = ? AND key = ?", [project, key])
    return job


def in_project(db: Database, project: str) -> list[Row]:
    """The ids, editions and counts of a project's jobs, in reading order."""
    columns = f"jobs.id, edition, stamp, {', '.join(COUNTS)}"
    return db.rows(f"SELECT {columns} {_FROM} WHERE project = ? ORDER BY name, jobs.id", [project])


def get(db: Database, job: str) -> Job:
    for found in db.rows(f"SELECT {_COLUMNS}, {_STRAY} {_FROM} WHERE jobs.id = ?", [job]):
        return _described(found)
    raise _missing(job)


def listing(
    db: Database, project: str | None = None, search: str = "", offset: int = 0, limit: int = -1
) -> tuple[int, list[Job]]:
    """How many jobs have `search` in their names, and `limit` of them, newest first."""
    chosen = f"{_FROM} WHERE project = coalesce(?, project) AND instr(lower(name), lower(?))"
    query = f"SELECT {_COLUMNS}, {_STRAY} {chosen} ORDER BY jobs.created DESC, jobs.rowid DESC LIMIT ? OFFSET ?"
    jobs = [_described(found) for found in db.rows(query, [project, search, limit, offset])]
    return db.value(f"SELECT count(*) {chosen}", [project, search]), jobs


def queued(db: Database) -> list[str]:
    return db.column("SELECT id FROM jobs WHERE state = 'queued' ORDER BY created, rowid")


def create(db: Database, job: str, project: str, key: str, edition: int) -> None:
    db.execute(
        "INSERT INTO jobs (id, project, key, edition, arrived, state, created, updated, recipe) "
        "VALUES (:job, :project, :key, :edition, 0, 'paused', :now, :now, '')",
        {"job": job, "project": project, "key": key, "edition": edition, "now": time.time()},
    )


def set_edition(db: Database, job: str, edition: int) -> None:
    db.execute("UPDATE jobs SET edition = ?, arrived = ? WHERE id = ?", [edition, db.tick(), job])
    rearrange(db, job)


def set_recipe(db: Database, job: str, recipe: str) -> None:
    db.execute("UPDATE jobs SET recipe = ? WHERE id = ?", [recipe, job])
    revise(db, job)


def set_glossary(db: Database, job: str, glossary: str | None) -> None:
    db.execute("UPDATE jobs SET glossary = ? WHERE id = ?", [glossary, job])
    revise(db, job)


def set_project(db: Database, job: str, project: str) -> None:
    rearrange(db, job)
    db.execute("UPDATE jobs SET project = ? WHERE id = ?", [project, job])
    db.execute("UPDATE changes SET project = ? WHERE job = ?", [project, job])
    rearrange(db, job)
    revise(db, job)


def set_state(db: Database, job: str, state: str, message: str = "") -> None:
    db.execute(
        "UPDATE jobs SET state = ?, message = ?, speed = 0, heartbeat = 0, updated = ? WHERE id = ?",
        [state, message, time.time(), job],
    )


def rearrange(db: Database, job: str) -> None:
    """Tell those who show the job's project that its lines are no longer where they were."""
    db.execute(
        "UPDATE projects SET rearranged = ? WHERE id = (SELECT project FROM jobs WHERE id = ?)", [db.tick(), job]
    )


def revise(db: Database, job: str) -> None:
    """Tell whoever works on the job, in any process, to plan it again."""
    db.execute("UPDATE jobs SET revision = revision + 1, updated = ? WHERE id = ?", [time.time(), job])


def touch(db: Database, job: str) -> None:
    db.execute("UPDATE jobs SET updated = ? WHERE id = ?", [time.time(), job])


def version(db: Database, job: str) -> tuple[object, ...] | None:
    """It changes with all that bears on how the job is translated."""
    found = db.execute(
        "SELECT edition, jobs.revision, projects.revision, renamed, own.revision, shared.revision "
        "FROM jobs JOIN projects ON projects.id = project LEFT JOIN glossaries own ON own.id = jobs.glossary "
        "LEFT JOIN glossaries shared ON shared.id = projects.glossary WHERE jobs.id = ?",
        [job],
    ).fetchone()
    return tuple(found) if found else None


def beat(db: Database, job: str, speed: float, message: str) -> None:
    db.execute("UPDATE jobs SET heartbeat = ?, speed = ?, message = ? WHERE id = ?", [time.time(), speed, message, job])


def leave(db: Database, job: str, *, pause: bool) -> None:
    db.execute("UPDATE jobs SET heartbeat = 0, message = '' WHERE id = ? AND state IN ('queued', 'running')", [job])
    if pause:
        db.execute("UPDATE jobs SET state = 'paused' WHERE id = ? AND state = 'running'", [job])


def finish(db: Database, job: str) -> None:
    set_state(db, job, "done")
    if row(db, job)["untranslated"]:
        db.execute(
            "UPDATE jobs SET cause = (SELECT warnings FROM segments WHERE edition = jobs.edition "
            "AND status = 'untranslated' GROUP BY warnings ORDER BY count(*) DESC) WHERE id = ?",
            [job],
        )


def stop(db: Database, job: str, state: str) -> None:
    """Pause or cancel. A job that is done stays so."""
    if row(db, job)["state"] != "done":
        set_state(db, job, state)


def queue(db: Database, job: str) -> None:
    """Have its due segments translated, even if it was stopped."""
    found = row(db, job)
    revise(db, job)
    if not is_alive(found):
        set_state(db, job, "queued" if found["pending"] else "done")


def reopen(db: Database, job: str) -> None:
    """Have segments translated that have just become due, unless the user has stopped the job."""
    found = row(db, job)
    revise(db, job)
    if found["state"] == "done" and found["pending"]:
        set_state(db, job, "queued")


def is_alive(found: Row) -> bool:
    return found["state"] in ACTIVE and bool(time.time() - found["heartbeat"] < SILENCE)


def _missing(job: str) -> NotFound:
    return NotFound(
        msg("There is no job {job}. It may have been deleted.", job=job).on_page(
            msg("That file is no longer in the Library. Reload the page.")
        )
    )


def _incomplete(untranslated: int, segments: int, cause: Text) -> Text:
    count, total = f"{untranslated:,}", f"{segments:,}"
    return sentences(msg("{count} of {total} segments are not translated.", count=count, total=total), cause).on_page(
        sentences(
            msg("{count} of {total} lines are not translated.", count=count, total=total),
            cause,
            msg("Choose “Try again”, or type them yourself in “Proofread”."),
        )
    )


def _described(found: Row) -> Job:
    state, message, cause = found["state"], recognized(found["message"]), None
    if is_alive(found):
        state = "waiting" if message else "running"
    elif state == "running":
        state = "paused"  # Its command was killed.
    if not found["segments"]:
        message = msg("The file has no Japanese to translate.")
    elif state == "done" and found["untranslated"] and found["cause"]:
        cause, reason = json.loads(found["cause"])[0]
        message = _incomplete(found["untranslated"], found["segments"], recognized(reason))
    speed = found["speed"] if state == "running" else 0
    return Job(
        **{name: found[name] for name in ("id", "project", "name", "format", "edition", "glossary", "stray", *COUNTS)},
        state=state,
        message=message,
        cause=cause,
        characters_done=found["characters"] - found["characters_left"],
        characters_per_second=round(speed, 1) if speed else None,
        seconds_left=round(found["characters_left"] / speed, 1) if speed else None,
        created=found["created"],
        updated=found["updated"],
        notices=[notice | {"message": recognized(notice["message"])} for notice in json.loads(found["notices"])],
    )
