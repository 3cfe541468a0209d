"""Read the segments of a job or a project as people see them: in pages, filtered, and as they change."""

import json
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from sakura.errors import BadRequest
from sakura.i18n import msg, recognized
from sakura.jobs.store import projects, records
from sakura.jobs.store.database import Database, Row, as_json
from sakura.jobs.store.records import Scope
from sakura.jobs.store.segments import PERSON

Show = Literal["all", "warnings", "untranslated", "pending", "edited", "reviewed", "unreviewed", "to_review"]

_FLAGGED = "status IN ('doubtful', 'untranslated')"
_SHOWN = {
    "all": ("1", "segments"),
    "warnings": (_FLAGGED, "doubtful + untranslated"),
    "untranslated": ("status = 'untranslated'", "untranslated"),
    "pending": ("status = 'pending'", "pending"),
    "edited": ("edit IS NOT NULL", "edited"),
    "reviewed": ("review = 'done'", "reviewed"),
    "unreviewed": ("review IS NOT 'done'", "segments - reviewed"),
    "to_review": ("review = 'needed'", "to_review"),
}
"""Each filter's condition, and how many segments of an edition pass it."""
_MARKS = {"review": "review = 'needed' AND clash IS NULL", "clash": "clash IS NOT NULL"}
_STATES = {"due": "pending", "failed": "untranslated", "done": "done", "kept": "kept"}
_MOST_UPDATES = 1000
_MANY_SEGMENTS = 20_000
_READERS = 3

_DESCRIBED = """
    SELECT line.*, job.id AS job, name AS file, iif(line.edit IS NULL, (
        SELECT edit FROM segments INDEXED BY edits_by_source CROSS JOIN jobs USING (edition)
        WHERE source = line.source AND edit IS NOT NULL AND project = job.project AND edition != line.edition
        ORDER BY segments.revision DESC), NULL) AS suggestion
    FROM json_each(?) wanted CROSS JOIN segments line ON line.id = value CROSS JOIN jobs job USING (edition)
    JOIN editions ON editions.id = line.edition ORDER BY wanted.key
"""


@dataclass(frozen=True)
class Doubt:
    """Why a translation deserves a second look."""

    kind: str
    message: str


@dataclass(frozen=True)
class Segment:
    """A piece of a job. docs/jobs-api.md explains the fields."""

    index: int
    place: str
    kind: str
    speaker: str
    source: str
    state: str
    text: str | None
    translation: str | None
    edit: str | None
    warnings: list[Doubt]
    id: int = 0
    revision: int = 0
    job: str = ""
    file: str = ""
    origin: str | None = None
    author: str = ""
    reviewed: bool = False
    to_review: bool = False
    old_source: str | None = None
    clash: str | None = None
    suggestion: str | None = None


@dataclass(frozen=True)
class Page:
    total: int
    data: list[Segment]
    next: str | None
    """The `after` of the following page."""
    as_of: int
    """The store's clock."""


@dataclass(frozen=True)
class Updates:
    as_of: int
    data: list[Segment]
    reload: bool
    """Whether lines have moved, or too many have changed to list."""


def described(db: Database, ids: Iterable[int]) -> list[Segment]:
    return [_segment(row) for row in db.rows(_DESCRIBED, [as_json(list(ids))])]


def page(
    db: Database, scope: Scope, offset: int, limit: int, after: str, show: Show, warning: str, search: str
) -> Page:
    """A negative limit is none."""
    condition, counted = _SHOWN[show]
    conditions = [condition]
    if warning:
        conditions += [_FLAGGED, _MARKS.get(warning, "instr(iif(edit IS NULL, warnings, edit_warnings), :warning)")]
    if re.search("[A-Za-z]", search):
        search = "%" + re.sub(r"[\\%_]", r"\\\g<0>", search) + "%"
        conditions.append(r"(source LIKE :search ESCAPE '\' OR text LIKE :search ESCAPE '\')")
    elif search:  # With no letter case to ignore, this is quicker.
        conditions.append("(instr(source, :search) OR instr(text, :search))")
    chosen = " AND ".join(conditions)
    values = {"warning": f'["{warning}",', "search": search}
    jobs = _jobs(db, scope, f"{counted} AS count")
    if warning or search:
        _count(db, [job for job in jobs if job["count"]], chosen, values)
    total = sum(job["count"] for job in jobs)

    start = 0
    if after:
        last, _, index = after.rpartition(":")
        order = [job["id"] for job in jobs]
        if last not in order or not re.fullmatch("[0-9]{1,10}", index):
            raise BadRequest(
                msg("`after` names no line here. Its job may have been deleted: start again.").on_page(
                    msg("The files of this project have changed. Reload the page.")
                ),
                "after",
            )
        jobs, start = jobs[order.index(last) :], int(index) + 1
        query = f"SELECT count(*) FROM segments WHERE edition = :edition AND position >= :start AND {chosen}"
        jobs[0]["count"] = db.value(query, values | jobs[0] | {"start": start})
    left = sum(job["count"] for job in jobs) - offset
    wanted = left if limit < 0 else min(limit, left)
    # Whole jobs are passed over by their counts, and one query reads the rest.
    spans = []
    reach = offset + wanted
    for job in jobs:
        if job["count"] > offset and reach > 0:
            spans.append([job["edition"], start, offset])
        offset, reach, start = max(offset - job["count"], 0), reach - job["count"], 0
    ids = _ids(db, spans, chosen, values, wanted) if wanted > 0 else []
    data = described(db, ids)
    return Page(total, data, f"{data[-1].job}:{data[-1].index}" if data and wanted < left else None, db.now())


def updates(db: Database, scope: Scope, since: int) -> Updates:
    if scope.job is not None:
        moved = records.row(db, scope.job)["arrived"]
    else:
        moved = projects.row(db, projects.of(db, scope))["rearranged"]
    if moved > since or since > db.now():
        return Updates(db.now(), [], True)
    changed = [job["edition"] for job in _jobs(db, scope, "stamp") if job["stamp"] > since]
    ids = db.column(
        "SELECT segments.id FROM json_each(?) CROSS JOIN segments ON edition = value WHERE stamp > ? LIMIT ?",
        [as_json(changed), since, _MOST_UPDATES + 1],
    )
    many = len(ids) > _MOST_UPDATES
    return Updates(db.now(), [] if many else described(db, ids), many)


def containing(db: Database, scope: Scope, text: str) -> Iterator[list[Row]]:
    """The rows of the segments whose translations hold `text` as it is typed, a job at a time."""
    holding = "FROM segments WHERE edition = {} AND instr(text, :text)"
    for job in _jobs(db, scope, f"EXISTS (SELECT 1 {holding.format('editions.id')}) AS found", {"text": text}):
        if job["found"]:
            query = f"SELECT *, :id AS job, :project AS project {holding.format(':edition')} ORDER BY position"
            yield db.rows(query, job | {"text": text})


def _jobs(db: Database, scope: Scope, column: str, values: dict[str, str] | None = None) -> list[Row]:
    """The scope's jobs in reading order, each with a further column."""
    return db.rows(
        f"SELECT jobs.id, project, edition, {column} FROM jobs JOIN editions ON editions.id = edition "
        f"WHERE {'project = :project' if scope.job is None else 'jobs.id = :job'} ORDER BY name, jobs.id",
        (values or {}) | {"job": scope.job, "project": projects.of(db, scope)},
    )


def _count(db: Database, jobs: list[Row], chosen: str, values: dict[str, str]) -> None:
    """Set each job's `count` by reading all its segments. A large project is shared among a few threads."""
    query = f"SELECT (SELECT count(*) FROM segments WHERE edition = value AND {chosen}) FROM json_each(:editions)"

    def count(reader: Database, some: list[Row]) -> None:
        counts = reader.column(query, values | {"editions": as_json([job["edition"] for job in some])})
        for job, found in zip(some, counts, strict=True):
            job["count"] = found

    def count_apart(some: list[Row]) -> None:
        with db.store.reading() as reader:
            count(reader, some)

    if sum(job["count"] for job in jobs) < _MANY_SEGMENTS:
        count(db, jobs)
    else:
        with ThreadPoolExecutor(_READERS) as pool:
            list(pool.map(count_apart, [jobs[first::_READERS] for first in range(_READERS)]))


def _ids(db: Database, spans: list[list[int]], chosen: str, values: dict[str, str], limit: int) -> list[int]:
    """Each span is an edition, its first position, and how many matches to pass over, which only the first has."""
    return db.column(
        "SELECT segments.id FROM json_each(:spans) CROSS JOIN segments "
        f"ON edition = json_extract(value, '$[0]') AND position >= json_extract(value, '$[1]') WHERE {chosen} "
        "LIMIT :limit OFFSET :offset",
        values | {"spans": as_json(spans), "limit": limit, "offset": spans[0][2]},
    )


def _segment(row: Row) -> Segment:
    edited = row["edit"] is not None
    origin, author = row["origin"], row["author"] or ""
    if not edited and row["translation"] is not None:
        origin = "memory" if row["model"] == PERSON else "model"
    return Segment(
        index=row["position"],
        state="edited" if edited else _STATES[row["state"]],
        warnings=warnings(row),
        origin=origin,
        author=author,
        reviewed=row["review"] == "done",
        to_review=row["review"] == "needed",
        suggestion=None if row["suggestion"] == row["text"] else row["suggestion"],
        **{name: row[name] for name in ("id", "revision", "job", "file", "place", "kind", "speaker", "source")},
        **{name: row[name] for name in ("text", "translation", "edit", "old_source", "clash")},
    )


def warnings(row: Row) -> list[Doubt]:
    """Those that are stored for a segment's present text, and those that its marks imply."""
    if row["status"] not in ("doubtful", "untranslated"):
        return []
    stored = row["warnings"] if row["edit"] is None else row["edit_warnings"]
    doubts = [Doubt(kind, recognized(message)) for kind, message in json.loads(stored or "[]")]
    if row["clash"] is not None:
        doubts.append(Doubt("clash", msg("Someone else has written: {text}", text=row["clash"])))
    elif row["old_source"] is not None:
        message = msg("The source has changed since this was written. It was: {source}", source=row["old_source"])
        doubts.append(Doubt("review", message))
    elif row["review"] == "needed":
        doubts.append(Doubt("review", msg("This translation may belong to another line.")))
    return doubts
