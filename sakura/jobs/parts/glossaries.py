"""Named glossaries, which projects and jobs share."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

from sakura.errors import BadRequest, Conflict
from sakura.i18n import msg
from sakura.jobs.store import glossaries
from sakura.jobs.store.database import Database, Store, as_json
from sakura.jobs.store.glossaries import Entry, NamedGlossary
from sakura.types import Term

MAX_TERMS = 200_000

_DETAILS = ("note", "gender", "kind", "columns")


class Put(NamedTuple):
    """A term to add, or to take the place of one."""

    term: Term
    revision: int | None = None
    """Of the entry that the user saw in its place, or 0 for none."""
    replaces: str | None = None
    """That entry's source, if it was another."""
    unsaid: Collection[str] = ()
    """Fields that stay as that entry has them."""


class Glossaries:
    def __init__(self, store: Store) -> None:
        self._store = store

    def listing(self) -> list[NamedGlossary]:
        with self._store.reading() as db:
            return glossaries.listing(db)

    def get(self, glossary: str) -> NamedGlossary:
        with self._store.reading() as db:
            return glossaries.get(db, glossary)

    def as_json(self, glossary: str, since: int = 0, only: Iterable[str] | None = None, **more: object) -> bytes:
        """With its users, and all its terms, those changed `since` a revision, or `only` those named."""
        with self._store.reading() as db:
            summary = asdict(glossaries.get(db, glossary))
            summary |= {"jobs": glossaries.jobs(db, glossary), "projects": glossaries.projects(db, glossary), **more}
            if only is not None:
                terms = as_json([entry.json() for entry in glossaries.find(db, glossary, only).values()]).encode()
            elif since:
                terms = as_json([entry.json() for entry in glossaries.entries(db, glossary, since)]).encode()
            else:
                terms = glossaries.terms_as_json(db, glossary)
        return b'%b, "terms": %b}' % (as_json(summary).removesuffix("}").encode(), terms)

    def terms(self, glossary: str) -> list[Term]:
        with self._store.reading() as db:
            return glossaries.terms(db, glossaries.get(db, glossary).id)

    def jobs(self, glossary: str) -> list[str]:
        """Those that it bears on, as their own or as their projects'."""
        with self._store.reading() as db:
            return glossaries.jobs(db, glossaries.get(db, glossary).id, through_projects=True)

    def create(self, name: str, terms: Sequence[Term] = ()) -> str:
        with self._store.writing() as db:
            glossary = glossaries.create(db, name)
            glossaries.set_terms(db, glossary, terms)
            return glossary

    def change(
        self,
        glossary: str,
        *,
        name: str | None = None,
        terms: Sequence[Put] | None = None,
        remove: Mapping[str, int | None] | None = None,
        put: Sequence[Put] = (),
        add: Sequence[Term] = (),
        revision: int | None = None,
    ) -> None:
        """In the order of the arguments. `remove` maps sources to the revisions seen. A stale one refuses all."""
        remove = remove or {}
        with self._store.writing() as db:
            before = glossaries.get(db, glossary)
            if revision not in (None, before.revision):
                raise Conflict(
                    msg("The glossary has changed since you saw it, so nothing is saved. Look at it again."),
                    glossary=before,
                )
            offered = [*(terms or ()), *put]
            named = {*remove, *(one.term.source for one in offered), *(one.replaces for one in offered if one.replaces)}
            old = glossaries.find(db, glossary, named)
            for source, seen in remove.items():
                _check(old, source, seen if source in old else None)
            for one in offered:
                _check(old, one.replaces or one.term.source, one.revision)
                if one.replaces not in (None, one.term.source) and one.term.source not in remove:
                    _check(old, one.term.source, 0)
            if name is not None:
                glossaries.rename(db, glossary, name)
            if terms is not None:
                glossaries.set_terms(db, glossary, [_completed(one, old) for one in terms])
            glossaries.remove(db, glossary, remove)
            for one in put:
                if one.replaces not in (None, one.term.source):
                    for entry in glossaries.find(db, glossary, [one.replaces]).values():
                        glossaries.replace(db, glossary, entry, _completed(one, old))
            glossaries.put(db, glossary, [_completed(one, old) for one in put])
            _merge(db, glossary, add, overwrite=False)
            _refuse_growth(db, glossary, before.size)

    def merge(self, glossary: str, offered: Sequence[Term], *, overwrite: bool = False) -> dict[str, int]:
        with self._store.writing() as db:
            return merge(db, glossary, offered, overwrite=overwrite)

    def delete(self, glossary: str) -> None:
        with self._store.writing() as db:
            glossaries.delete(db, glossary)


def merge(
    db: Database, glossary: str, offered: Sequence[Term], *, overwrite: bool, change: int | None = None
) -> dict[str, int]:
    """Add what is new, and count it. An entry that has a target changes only with `overwrite`, and never to none."""
    size = glossaries.get(db, glossary).size
    counts = _merge(db, glossary, offered, overwrite, change)
    _refuse_growth(db, glossary, size)
    return counts


def _refuse_growth(db: Database, glossary: str, old_size: int) -> None:
    if glossaries.is_larger(db, glossary, max(MAX_TERMS, old_size)):
        raise BadRequest(
            msg("The glossary would have more than {most} terms. Keep one for each series.", most=f"{MAX_TERMS:,}")
        )


def _merge(
    db: Database, glossary: str, offered: Sequence[Term], overwrite: bool, change: int | None = None
) -> dict[str, int]:
    old = {
        source: entry.term for source, entry in glossaries.find(db, glossary, {term.source for term in offered}).items()
    }
    result = dict(old)
    for term in offered:
        present = result.get(term.source)
        if present is None:
            result[term.source] = term
        elif term.target and (overwrite or not present.target):
            result[term.source] = term._replace(
                **{name: getattr(term, name) or getattr(present, name) for name in _DETAILS}
            )
    glossaries.put(db, glossary, result.values(), change)
    added, changed = len(result) - len(old), sum(result[source] != term for source, term in old.items())
    return {"added": added, "changed": changed, "skipped": len(offered) - added - changed}


def _check(entries: Mapping[str, Entry], source: str, seen: int | None) -> None:
    entry = entries.get(source)
    if seen not in (None, entry.revision if entry else 0):
        message = msg(
            "The term {source} has changed since you saw it, so nothing is saved. Compare the two.", source=source
        )
        raise Conflict(message, source=source, term=entry and entry.json())


def _completed(put: Put, entries: Mapping[str, Entry]) -> Term:
    old = entries.get(put.replaces or put.term.source)
    return put.term._replace(**{name: getattr(old.term, name) for name in put.unsaid}) if old else put.term
