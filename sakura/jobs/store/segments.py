"""The rows of segments: find them, and write the model's side and people's side of each."""

from collections.abc import Iterable, Iterator, Sequence

from sakura.i18n import msg
from sakura.jobs.store.database import Database, NotFound, Row, as_json

MODEL_WORK = ("state", "translation", "reply", "warnings", "model", "basis")
PEOPLES_WORK = ("edit", "origin", "author", "edit_warnings", "review", "old_source", "clash")
COLUMNS = (
    *("edition", "position", "id", "revision", "stamp", "source", "place", "kind", "speaker"),
    *MODEL_WORK,
    *PEOPLES_WORK,
)

PERSON = "person"
"""In place of a model, for a translation that memory had from a person."""

_PRESENT = "SELECT segments.*, jobs.id AS job, project"
_WINDOW = 5000


def at(db: Database, job: Row, position: int) -> Row | None:
    """Like all rows from here, it also has its `job` and `project`."""
    if not 0 <= position < job["segments"]:
        return None
    query = f"{_PRESENT} FROM segments JOIN jobs USING (edition) WHERE edition = ? AND position = ?"
    return dict(db.execute(query, [job["edition"], position]).fetchone())


def find(db: Database, ids: Iterable[int]) -> dict[int, Row]:
    """Those of these segments that are in their jobs' present editions."""
    query = f"{_PRESENT} FROM json_each(?) CROSS JOIN segments ON segments.id = value CROSS JOIN jobs USING (edition)"
    return {row["id"]: row for row in db.rows(query, [as_json(list(ids))])}


def get(db: Database, segment: int) -> Row:
    if found := find(db, [segment]):
        return found[segment]
    raise NotFound(
        msg(
            "There is no segment {segment}. Its line has left the file, or its job has been deleted.", segment=segment
        ).on_page(msg("That line has left its file, or the file has been deleted. Reload the page."))
    )


def of_edition(db: Database, edition: int, ids: Iterable[int]) -> dict[int, Row]:
    query = "SELECT segments.* FROM json_each(?) CROSS JOIN segments ON segments.id = value WHERE edition = ?"
    return {row["id"]: row for row in db.rows(query, [as_json(list(ids)), edition])}


def walk(db: Database, job: Row, columns: str = "*") -> Iterator[list[Row]]:
    """A job's segments in order, some thousands at a time."""
    query = f"SELECT {columns} FROM segments WHERE edition = ? AND position >= ? ORDER BY position LIMIT {_WINDOW}"
    for start in range(0, job["segments"], _WINDOW):
        yield db.rows(query, [job["edition"], start])


def column(db: Database, edition: int, name: str) -> list[str]:
    return db.column(f"SELECT {name} FROM segments WHERE edition = ? ORDER BY position", [edition])


def ids(db: Database, edition: int, *, changed_since: int = -1, edited: bool = False) -> list[int]:
    query = "SELECT id FROM segments WHERE edition = ? AND stamp > ? AND (edit IS NOT NULL OR NOT ?) ORDER BY position"
    return db.column(query, [edition, changed_since, edited])


def texts(db: Database, edition: int) -> list[str | None]:
    """What each segment comes out as, or None where it stays as it is."""
    return list(column(db, edition, "text"))


def twins(db: Database, project: str, job: str | None, kind: str, source: str) -> list[Row]:
    """The segments with this name or heading, in a job or else in the whole project."""
    return db.rows(
        f"{_PRESENT} FROM jobs CROSS JOIN segments INDEXED BY labels USING (edition) "
        f"WHERE {'project' if job is None else 'jobs.id'} = ? AND kind != 'text' AND kind = ? AND source = ?",
        [job or project, kind, source],
    )


def names(db: Database, edition: int) -> list[Row]:
    """Each spelling of each speaker's name: the `edit`, and the model's `translation` unless it is flagged."""
    return db.rows(
        "SELECT DISTINCT source, edit, iif(warnings IS NULL AND model != ?, translation, NULL) AS translation "
        "FROM segments INDEXED BY labels WHERE edition = ? AND kind != 'text' AND kind = 'name'",
        [PERSON, edition],
    )


def due(db: Database, edition: int, limit: int) -> list[Row]:
    """The first names that are to be translated, or if there are none, the first other segments."""
    columns, chosen = "SELECT position, id, source, kind, speaker", "edition = ? AND status = 'pending'"
    order = "ORDER BY position LIMIT ?"
    query = f"{columns} FROM segments INDEXED BY labels WHERE {chosen} AND kind != 'text' AND kind = 'name' {order}"
    return db.rows(query, [edition, limit]) or db.rows(
        f"{columns} FROM segments WHERE {chosen} {order}", [edition, limit]
    )


def settled_texts(db: Database, edition: int, start: int, end: int) -> list[str | None]:
    """For each of these positions, the translation that can serve as context, if it has one."""
    return db.column(
        "SELECT iif(kind != 'name' AND (edit IS NOT NULL OR state = 'done'), text, NULL) "
        "FROM segments WHERE edition = ? AND position >= ? AND position < ? ORDER BY position",
        [edition, start, end],
    )


def write(db: Database, rows: Sequence[Row], columns: Sequence[str]) -> None:
    """Store these columns of some rows, with their revisions."""
    if rows:
        changes = ", ".join(f"{name} = :{name}" for name in (*columns, "revision"))
        db.executemany(
            f"UPDATE segments SET {changes}, stamp = {db.tick()} WHERE edition = :edition AND position = :position",
            rows,
        )


def insert(db: Database, rows: Iterable[Row]) -> None:
    """A row that is there already takes the work of the new one."""
    work = ", ".join(f"{name} = excluded.{name}" for name in ("revision", *MODEL_WORK, *PEOPLES_WORK))
    db.executemany(
        f"INSERT INTO segments ({', '.join(COLUMNS)}) VALUES ({', '.join('?' * len(COLUMNS))}) "
        f"ON CONFLICT (edition, position) DO UPDATE SET {work}",
        ([row.get(name) for name in COLUMNS] for row in rows),
    )


def set_due(db: Database, edition: int, chosen: Iterable[int]) -> None:
    for some in db.steps(chosen):
        db.executemany(
            f"UPDATE segments SET state = 'due', stamp = {db.tick()} WHERE id = ? AND edition = ? AND state != 'kept'",
            [(segment, edition) for segment in some],
        )


def retry_failed(db: Database, job: Row) -> None:
    if job["untranslated"]:
        query = "SELECT id FROM segments WHERE edition = ? AND status = 'untranslated'"
        set_due(db, job["edition"], db.column(query, [job["edition"]]))


def keep_titles(db: Database, edition: int, keep: bool) -> None:
    """Leave the work's own title as it is, or have it translated."""
    rows = db.rows(
        "SELECT * FROM segments INDEXED BY labels "
        "WHERE edition = ? AND kind != 'text' AND kind = 'title' AND (state = 'kept') != ?",
        [edition, keep],
    )
    for row in rows:
        if row["edit"] is None and row["translation"] is not None:
            row["revision"] = db.tick()
        row.update(dict.fromkeys(MODEL_WORK), state="kept" if keep else "due")
    write(db, rows, MODEL_WORK)
