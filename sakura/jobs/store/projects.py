"""Projects, with their rules and their speakers' names."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sakura.i18n import msg
from sakura.jobs.store import history, records
from sakura.jobs.store.database import Database, NameTaken, NotFound, Row, as_json
from sakura.jobs.store.records import COUNTS, Scope, Totals

DEFAULT_PROJECT = "default"
"""The id of the project that takes the work which names none."""

_SUMMARY = f"""
    SELECT projects.id, projects.name, projects.glossary, rules, projects.revision, projects.created,
        coalesce(max(updated), projects.created) AS updated, count(jobs.id) AS jobs,
        count(*) FILTER (WHERE state = 'queued' OR (state = 'running' AND heartbeat > :alive)) AS active,
        {", ".join(f"coalesce(sum({count}), 0) AS {count}" for count in COUNTS)},
        coalesce(sum((SELECT count(*) FROM strays WHERE job = jobs.id)), 0) AS stray,
        coalesce(sum(characters - characters_left), 0) AS characters_done
    FROM projects LEFT JOIN jobs ON project = projects.id LEFT JOIN editions ON editions.id = edition
    WHERE projects.id = coalesce(:project, projects.id) GROUP BY projects.id ORDER BY projects.created DESC
"""


@dataclass(frozen=True)
class Project(Totals):
    """docs/jobs-api.md explains the fields."""

    id: str
    name: str
    glossary: str | None
    rules: str
    revision: int
    created: float
    updated: float
    jobs: int
    active: int


@dataclass(frozen=True)
class Speaker:
    source: str
    target: str | None
    corrected: bool
    count: int
    """Its name tags."""


def row(db: Database, project: str) -> Row:
    if found := db.execute("SELECT * FROM projects WHERE id = ?", [project]).fetchone():
        return dict(found)
    raise missing(project)


def missing(project: str) -> NotFound:
    return NotFound(
        msg("There is no project {project}. It may have been deleted.", project=project).on_page(
            msg("That project is no longer there. Reload the page.")
        )
    )


def named(db: Database, name: str) -> str | None:
    project: str | None = db.value("SELECT id FROM projects WHERE name = ?", [name])
    return project


def find(db: Database, name: str) -> str | None:
    """The project with this name, or else with this id."""
    project: str | None = named(db, name) or db.value("SELECT id FROM projects WHERE id = ?", [name])
    return project


def listing(db: Database, only: str | None = None) -> list[Project]:
    """Newest first."""
    values = {"project": only, "alive": time.time() - records.SILENCE}
    return [Project(**found) for found in db.rows(_SUMMARY, values)]


def get(db: Database, project: str) -> Project:
    return listing(db, row(db, project)["id"])[0]


def jobs_in(db: Database, scope: Scope) -> list[Row]:
    """In reading order."""
    if scope.job is not None:
        return [records.row(db, scope.job)]
    return records.in_project(db, of(db, scope))


def of(db: Database, scope: Scope) -> str:
    if scope.job is not None:
        return str(records.row(db, scope.job)["project"])
    return str(row(db, scope.project or DEFAULT_PROJECT)["id"])


def create(db: Database, name: str, glossary: str | None) -> str:
    project = secrets.token_hex(8)
    _refuse_taken(db, project, name)
    db.execute(
        "INSERT INTO projects (id, name, glossary, revision, created) VALUES (?, ?, ?, ?, ?)",
        [project, name, glossary, db.tick(), time.time()],
    )
    return project


def rename(db: Database, project: str, name: str) -> None:
    _refuse_taken(db, project, name)
    _set(db, project, "name", name)


def set_glossary(db: Database, project: str, glossary: str | None) -> None:
    _set(db, project, "glossary", glossary)


def set_rules(db: Database, project: str, text: str, change: int | None = None) -> None:
    """The text has to parse. Undoing `change` takes out the lines that this adds, and puts back those that it drops."""
    old, new = row(db, project)["rules"].splitlines(), text.splitlines()
    if change is not None:
        history.note_effects(db, change, "added_rules", [line for line in new if line not in old])
        history.note_effects(db, change, "dropped_rules", [line for line in old if line not in new])
    _set(db, project, "rules", text)


def add_rules(db: Database, project: str, lines: Iterable[str], change: int | None = None) -> None:
    """At the end, those that it does not have."""
    old = row(db, project)["rules"].splitlines()
    if new := [line for line in dict.fromkeys(lines) if line not in old]:
        set_rules(db, project, "".join(f"{line}\n" for line in (*old, *new)), change)


def delete(db: Database, project: str) -> None:
    """All but its jobs and memory, which go first. The default project is only emptied."""
    old = row(db, project)
    db.execute("DELETE FROM projects WHERE id = ?", [project])
    if project == DEFAULT_PROJECT:
        db.execute(
            "INSERT INTO projects (id, name, revision, rearranged, created) VALUES (:id, :name, :now, :now, :created)",
            old | {"now": db.tick()},
        )


def spellings(db: Database, project: str, column: Literal["target", "guess"] = "target") -> dict[str, str]:
    """Speakers' names as people have corrected them, or as the model has rendered them."""
    rows = db.rows(f"SELECT source, {column} FROM speakers WHERE project = ? AND {column} IS NOT NULL", [project])
    return {found["source"]: found[column] for found in rows}


def note_guesses(db: Database, guesses: Iterable[tuple[str, str, str]]) -> None:
    """Each is a project, a speaker and the model's spelling."""
    db.executemany(
        "INSERT INTO speakers (project, source, guess) VALUES (?, ?, ?) "
        "ON CONFLICT (project, source) DO UPDATE SET guess = excluded.guess",
        guesses,
    )


def refresh_speakers(db: Database, project: str, sources: Iterable[str], *, forget: bool = False) -> None:
    """Give these names the spelling of their latest edit in the project, or none. `forget` drops the model's."""
    values = {"project": project, "sources": as_json(list(sources)), "now": db.tick(), "forget": forget}
    db.execute(
        """INSERT INTO speakers (project, source, target) SELECT :project, value, (
            SELECT edit FROM segments INDEXED BY edits_by_source CROSS JOIN jobs USING (edition)
            WHERE source = value AND edit IS NOT NULL AND kind = 'name' AND project = :project
            ORDER BY segments.revision DESC) FROM json_each(:sources) WHERE true
        ON CONFLICT (project, source) DO UPDATE SET target = excluded.target, guess = iif(:forget, NULL, guess)""",
        values,
    )
    db.execute("DELETE FROM speakers WHERE project = :project AND target IS NULL AND guess IS NULL", values)
    db.execute("UPDATE projects SET renamed = :now WHERE id = :project", values)


def speakers(db: Database, project: str) -> list[Speaker]:
    """The commonest first."""
    corrected = spellings(db, row(db, project)["id"])
    rows = db.rows(
        "SELECT source, max(translation) AS translation, count(*) AS count "
        "FROM jobs CROSS JOIN segments INDEXED BY labels USING (edition) "
        "WHERE project = ? AND kind != 'text' AND kind = 'name' GROUP BY source ORDER BY count DESC, source",
        [project],
    )
    return [
        Speaker(
            name["source"],
            corrected.get(name["source"], name["translation"]),
            name["source"] in corrected,
            name["count"],
        )
        for name in rows
    ]


def _set(db: Database, project: str, column: str, value: str | None) -> None:
    if row(db, project)[column] != value:
        db.execute(f"UPDATE projects SET {column} = ?, revision = ? WHERE id = ?", [value, db.tick(), project])


def _refuse_taken(db: Database, project: str, name: str) -> None:
    if find(db, name) not in (None, project):
        raise NameTaken(msg("There is already a project named {name}. Choose another name.", name=name))
