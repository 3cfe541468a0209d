"""List what people have changed, and undo it."""

import json
from dataclasses import dataclass
from typing import Any

from sakura.errors import Conflict
from sakura.i18n import msg
from sakura.jobs import corrections, editions
from sakura.jobs.backlog import Backlog
from sakura.jobs.store import glossaries, history, projects
from sakura.jobs.store.database import Database, Row, Store
from sakura.jobs.store.history import Change
from sakura.jobs.store.records import Scope


@dataclass(frozen=True)
class Undone:
    change: int | None
    """Undoing this one redoes the first."""
    restored: int
    skipped: int
    """Segments and terms that have been changed again since, and so are left alone."""


class History:
    def __init__(self, store: Store, backlog: Backlog) -> None:
        self._store, self._backlog = store, backlog

    def changes(self, scope: Scope, before: int | None = None, limit: int = 50) -> list[Change]:
        """Newest first."""
        with self._store.reading() as db:
            return history.changes(db, projects.of(db, scope), scope, before or db.now() + 1, limit)

    def undo(self, change: int, author: str = "") -> Undone:
        with self._store.writing(stepwise=True) as db:
            found = history.row(db, change)
            if found["undone"]:
                raise Conflict(msg("That change has been undone already."))
            detail = {"of": change, "kind": found["kind"]}
            if found["edition"] is None:
                undone = _undo_texts(db, found, author, detail)
            elif history.get(db, change).undoable:
                arrival = editions.restore(db, found, author, detail)
                undone = Undone(arrival.change, arrival.lines, 0)
            else:
                raise Conflict(
                    msg("The job has had a later edition. Undo that first, or upload the earlier file again.")
                )
        self._backlog.wake()
        return undone


def _undo_texts(db: Database, found: Row, author: str, detail: dict[str, Any]) -> Undone:
    undo = history.begin(db, found["project"], found["job"], "undo", author, detail)
    wanted, skipped = corrections.undoing(db, found["id"])
    restored = corrections.write(db, undo, wanted)
    effects = json.loads(found["effects"])
    terms, changed_terms = _undo_terms(db, effects.get("terms", []), undo)
    added, dropped = effects.get("added_rules", []), effects.get("dropped_rules", [])
    if added or dropped:
        lines = [line for line in projects.row(db, found["project"])["rules"].splitlines() if line not in added]
        projects.set_rules(db, found["project"], "".join(f"{line}\n" for line in (*lines, *dropped)), undo)
    elif skipped + changed_terms and not restored + terms:
        raise Conflict(msg("All that this change did has been changed again since. Undo the later changes first."))
    history.mark_undone(db, found["id"])
    return Undone(undo, restored + terms, skipped + changed_terms)


def _undo_terms(db: Database, effects: list[Any], undo: int) -> tuple[int, int]:
    """How many terms are as they were before, and how many have been changed again since."""
    by_glossary: dict[str, dict[str, tuple[Row | None, Row | None]]] = {}
    for glossary, source, before, after in effects:
        terms = by_glossary.setdefault(glossary, {})
        terms[source] = terms.get(source, (before,))[0], after
    restored = 0
    for glossary, terms in by_glossary.items():
        if glossaries.revision_of(db, glossary):  # It may have been deleted.
            now = {source: entry.term.json() for source, entry in glossaries.find(db, glossary, terms).items()}
            intact = {source: before for source, (before, after) in terms.items() if now.get(source) == after}
            glossaries.remove(db, glossary, [source for source, before in intact.items() if before is None], undo)
            glossaries.put(db, glossary, [glossaries.term_from_json(old) for old in intact.values() if old], undo)
            restored += len(intact)
    return restored, sum(map(len, by_glossary.values())) - restored
