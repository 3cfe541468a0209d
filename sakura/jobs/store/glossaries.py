"""Named glossaries and their terms."""

import itertools
import json
import secrets
import time
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sakura.i18n import msg
from sakura.jobs.store import history
from sakura.jobs.store.database import Database, NameTaken, NotFound, Row, as_json
from sakura.types import Term

_SUMMARY = "SELECT id, name, (SELECT count(*) FROM terms WHERE glossary = id), updated, revision FROM glossaries"
_TERMS = "SELECT source, target, note, gender, kind, columns, revision, position"
_INSERT = "INSERT OR REPLACE INTO terms (glossary, source, target, note, gender, kind, columns, revision, position)"

_INDEXED = 64
"""Characters of a term that the index holds. Its library recurses on each."""
_MOST_UNINDEXED = 200


@dataclass(frozen=True)
class NamedGlossary:
    id: str
    name: str
    size: int
    updated: float
    revision: int


class Entry(NamedTuple):
    term: Term
    revision: int
    position: int

    def json(self) -> Row:
        return self.term.json() | {"revision": self.revision}


def listing(db: Database) -> list[NamedGlossary]:
    return [NamedGlossary(*row) for row in db.execute(f"{_SUMMARY} ORDER BY name")]


def get(db: Database, glossary: str) -> NamedGlossary:
    row = db.execute(f"{_SUMMARY} WHERE id = ?", [glossary]).fetchone()
    if row is None:
        raise NotFound(
            msg("There is no glossary {glossary}. It may have been deleted.", glossary=glossary).on_page(
                msg("That glossary is no longer there. Reload the page.")
            )
        )
    return NamedGlossary(*row)


def is_larger(db: Database, glossary: str, size: int) -> bool:
    """Quicker than counting, since a glossary has no more terms than positions."""
    last = db.value("SELECT max(position) FROM terms WHERE glossary = ?", [glossary]) or 0
    return bool(last >= size and get(db, glossary).size > size)


def revision_of(db: Database, glossary: str) -> int:
    return int(db.value("SELECT revision FROM glossaries WHERE id = ?", [glossary]) or 0)


def is_taken(db: Database, name: str, by_other_than: str = "") -> bool:
    return bool(db.value("SELECT 1 FROM glossaries WHERE name = ? AND id != ?", [name, by_other_than]))


def free_name(db: Database, wanted: str) -> str:
    names = itertools.chain([wanted], (f"{wanted} ({number})" for number in itertools.count(2)))
    return next(name for name in names if not is_taken(db, name))


def create(db: Database, name: str) -> str:
    glossary = secrets.token_hex(8)
    _refuse_taken(db, glossary, name)
    db.execute("INSERT INTO glossaries VALUES (?, ?, 0, ?)", [glossary, name, time.time()])
    return glossary


def rename(db: Database, glossary: str, name: str) -> None:
    _refuse_taken(db, glossary, name)
    db.execute("UPDATE glossaries SET name = ?, updated = ? WHERE id = ?", [name, time.time(), glossary])


def delete(db: Database, glossary: str) -> None:
    get(db, glossary)
    db.execute("DELETE FROM glossaries WHERE id = ?", [glossary])
    db.store.cache.pop(glossary, None)
    db.store.cache.pop(f"{glossary} as JSON", None)


def projects(db: Database, glossary: str) -> list[str]:
    return db.column("SELECT id FROM projects WHERE glossary = ? ORDER BY created", [glossary])


def jobs(db: Database, glossary: str, *, through_projects: bool = False) -> list[str]:
    """The jobs that have this glossary, and on request those whose projects have it."""
    return db.column(
        "SELECT id FROM jobs WHERE glossary = :glossary "
        "OR (:projects AND project IN (SELECT id FROM projects WHERE glossary = :glossary)) ORDER BY created",
        {"glossary": glossary, "projects": through_projects},
    )


def entries(db: Database, glossary: str | None, since: int = 0) -> list[Entry]:
    """In order, those that have changed since a revision."""
    table = "terms INDEXED BY terms_by_revision" if since else "terms"
    query = f"{_TERMS} FROM {table} WHERE glossary = ? AND revision > ? ORDER BY position"
    return [entry_of(row) for row in db.rows(query, [glossary, since])]


def terms(db: Database, glossary: str | None) -> list[Term]:
    return [entry.term for entry in entries(db, glossary)]


def terms_as_json(db: Database, glossary: str) -> bytes:
    """All its entries, as an array. Each is encoded once, so one change to a large glossary is answered quickly."""
    known: dict[int, bytes] = db.store.cache.get(key := f"{glossary} as JSON", {})
    revisions = db.column("SELECT revision FROM terms WHERE glossary = ? ORDER BY position", [glossary])
    if len(known) > 2 * len(revisions):
        known = {}
    if missing := set(revisions).difference(known):
        known |= {entry.revision: as_json(entry.json()).encode() for entry in entries(db, glossary, min(missing) - 1)}
        db.store.cache[key] = known
    return b"[%b]" % b",".join(map(known.__getitem__, revisions))


def find(db: Database, glossary: str, sources: Iterable[str]) -> dict[str, Entry]:
    """The entries with these sources, in the glossary's order."""
    rows = db.rows(
        f"{_TERMS} FROM json_each(?) CROSS JOIN terms ON source = value WHERE glossary = ? ORDER BY position",
        [as_json(list(sources)), glossary],
    )
    return {row["source"]: entry_of(row) for row in rows}


def occurring(db: Database, glossary: str | None, texts: Iterable[str]) -> list[Term]:
    """All the terms that occur in `texts`, and perhaps a few more.

    The index of sources is made once. Terms that have changed since are added unsought, until they are many.
    """
    if glossary is None:
        return []
    revision, index = db.store.cache.get(glossary, (0, None))
    query = "SELECT source FROM terms INDEXED BY terms_by_revision WHERE glossary = ? AND revision > ? LIMIT ?"
    sources = set(db.column(query, [glossary, revision, _MOST_UNINDEXED + 1]))
    if len(sources) > _MOST_UNINDEXED:
        sources, index = set(), _Index(db.column("SELECT source FROM terms WHERE glossary = ?", [glossary]))
        revision = revision_of(db, glossary)
        with db.store.reading() as committed:
            if revision == revision_of(committed, glossary):  # A revision that is rolled back is used again.
                db.store.cache[glossary] = revision, index
    if index:
        sources |= index.sources_in("\n".join(texts))
    return [entry.term for entry in find(db, glossary, sources).values()]


def put(db: Database, glossary: str, offered: Iterable[Term], change: int | None = None) -> None:
    """Add terms at the end, or in place of those with the same source. Undoing `change` takes that back."""
    unique = {term.source: term for term in offered}
    old = find(db, glossary, unique)
    changed = [term for source, term in unique.items() if source not in old or old[source].term != term]
    if not changed:
        return
    revision = _revise(db, glossary, len(changed))
    end = db.value("SELECT coalesce(max(position), 0) + 1 FROM terms WHERE glossary = ?", [glossary])
    places = {source: entry.position for source, entry in old.items()}
    _write(
        db, glossary, [Entry(term, revision + at, places.get(term.source, end + at)) for at, term in enumerate(changed)]
    )
    if change is not None:
        effects = [[glossary, term.source, _json(old.get(term.source)), term.json()] for term in changed]
        history.note_effects(db, change, "terms", effects)


def remove(db: Database, glossary: str, sources: Iterable[str], change: int | None = None) -> None:
    if old := find(db, glossary, sources):
        db.executemany("DELETE FROM terms WHERE glossary = ? AND source = ?", [(glossary, source) for source in old])
        _revise(db, glossary)
        if change is not None:
            history.note_effects(db, change, "terms", [[glossary, source, _json(old[source]), None] for source in old])


def replace(db: Database, glossary: str, old: Entry, term: Term) -> None:
    """Put a term in the place of one with another source."""
    _write(db, glossary, [Entry(term, _revise(db, glossary), old.position)])


def set_terms(db: Database, glossary: str, offered: Iterable[Term]) -> None:
    """These in place of all that it has. Of two entries for one source, the later takes the place of the earlier."""
    unique = list({term.source: term for term in offered}.values())
    revisions = {entry.term: entry.revision for entry in entries(db, glossary)}
    if unique != list(revisions):
        first = _revise(db, glossary, max(len(unique), 1))
        db.execute("DELETE FROM terms WHERE glossary = ?", [glossary])
        _write(db, glossary, [Entry(term, revisions.get(term, first + at), at) for at, term in enumerate(unique)])


def entry_of(row: Row) -> Entry:
    columns = tuple(json.loads(row["columns"]).items()) if row["columns"] else ()
    term = Term(row["source"], row["target"], row["note"], row["gender"], row["kind"], columns)
    return Entry(term, row["revision"], row["position"])


def term_from_json(fields: Row) -> Term:
    """The reverse of `Term.json`."""
    return Term(**fields)._replace(columns=tuple(fields.get("columns", {}).items()))


class _Index:
    """Finds sources in a text, whatever the width of their letters in either."""

    def __init__(self, sources: Iterable[str]) -> None:
        import ahocorasick

        by_spelling: dict[str, list[str]] = {}
        for source in sources:
            for spelling in {source, unicodedata.normalize("NFKC", source)}:
                by_spelling.setdefault(spelling[:_INDEXED], []).append(source)
        self._sources = list(by_spelling.values())
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_INTS)
        for number, spelling in enumerate(by_spelling):
            self._automaton.add_word(spelling, number)
        self._automaton.make_automaton()

    def sources_in(self, text: str) -> set[str]:
        forms = {text, unicodedata.normalize("NFKC", text)}
        numbers = {number for form in forms for _, number in self._automaton.iter(form)}
        return {source for number in numbers for source in self._sources[number]}


def _json(entry: Entry | None) -> Row | None:
    return entry.term.json() if entry else None


def _write(db: Database, glossary: str, written: Iterable[Entry]) -> None:
    db.executemany(
        f"{_INSERT} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (glossary, *term[:5], as_json(dict(term.columns)) if term.columns else None, revision, position)
            for term, revision, position in written
        ),
    )


def _revise(db: Database, glossary: str, count: int = 1) -> int:
    """The first of `count` new revisions. The glossary takes the last."""
    db.execute(
        "UPDATE glossaries SET revision = revision + ?, updated = ? WHERE id = ?", [count, time.time(), glossary]
    )
    return revision_of(db, glossary) - count + 1


def _refuse_taken(db: Database, glossary: str, name: str) -> None:
    if is_taken(db, name, glossary):
        raise NameTaken(msg("There is already a glossary named {name}. Choose another name.", name=name))
