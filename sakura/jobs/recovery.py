"""Restore a damaged store from its newest backup, and add the later work that can still be read."""

from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from sakura.errors import SakuraError
from sakura.i18n import Text, recognized
from sakura.jobs import corrections, editions
from sakura.jobs.corrections import Correction
from sakura.jobs.recipe import Recipe
from sakura.jobs.store import backups, glossaries, history, memory, projects, records, segments
from sakura.jobs.store.backups import Remains
from sakura.jobs.store.database import Database, Row, Store, StoreDamaged
from sakura.jobs.store.editions import add_strays
from sakura.jobs.store.memory import Remembered
from sakura.jobs.store.projects import DEFAULT_PROJECT


class Health(NamedTuple):
    damage: Text
    """Empty if the store is sound."""
    backup: Path | None
    """The newest. For a damaged store, the newest that is sound."""


class Restored(NamedTuple):
    damaged_file: Path
    jobs: int
    later_edits: int


def examine(folder: Path) -> Health | None:
    """None if there is no store yet."""
    store = Store(folder)
    if not store.path.exists():
        return None
    try:
        backups.check_file(store, store.path)
    except StoreDamaged as error:
        return Health(recognized(error.__cause__), backups.newest_sound(store))
    return Health(Text(), next(iter(backups.listing(store)), None))


def restore(folder: Path, backup: Path | None) -> Restored:
    """Without a backup, it starts from an empty store."""
    with closing(Store(folder)) as store:
        damaged = backups.swap_in(store, backup)
        with store.writing() as db:
            since = db.now()
            backups.skip_revisions(db)
        with closing(Remains(damaged)) as remains:
            with store.writing() as db:
                new_ids = _recover_settings(db, remains)
            edits = 0
            for job in remains.jobs():
                with suppress(SakuraError), store.writing() as db:
                    edits += _recover_job(db, remains, job, new_ids, since)
        with store.reading() as db:
            return Restored(damaged, records.listing(db, limit=0)[0], edits)


def _recover_settings(db: Database, remains: Remains) -> dict[str, str]:
    """Glossaries, projects and memory. Returns the id that each of the first two has now."""
    ids = {glossary.id: glossary.id for glossary in glossaries.listing(db)}
    names = {glossary.name: glossary.id for glossary in glossaries.listing(db)}
    for found, terms in remains.glossaries():
        glossary = ids.get(found["id"]) or names.get(found["name"]) or glossaries.create(db, found["name"])
        glossaries.put(db, glossary, [glossaries.entry_of(term).term for term in terms])
        ids[found["id"]] = glossary
    ids |= {project.id: project.id for project in projects.listing(db)}
    for found in remains.projects():
        project = ids.get(found["id"]) or projects.find(db, found["name"]) or projects.create(db, found["name"], None)
        projects.set_rules(db, project, found["rules"])
        if found["glossary"] in ids:
            projects.set_glossary(db, project, ids[found["glossary"]])
        ids[found["id"]] = project
    for found in remains.memory():
        if project_now := ids.get(found.pop("project")):
            memory.remember(db, project_now, [Remembered(**found)])
    return ids


def _recover_job(db: Database, remains: Remains, old: Row, ids: dict[str, str], since: int) -> int:
    """Its latest edition, and its later edits, which it counts. One whose line is not certain is kept as a stray."""
    job, found = old["id"], records.find(db, old["id"])
    if (found is None or found["edition"] != old["edition"]) and (files := remains.files(old)):
        project = found["project"] if found else ids.get(old["project"], DEFAULT_PROJECT)
        key = None if records.with_key(db, project, old["key"]) else old["key"]
        recipe = Recipe.from_json(old["recipe"])
        document = editions.parse(db, project, files, recipe, quiet=True)
        editions.save(db, job, project, files, document, recipe, key=key, adopt=False)
        records.set_glossary(db, job, ids.get(old["glossary"]))
    found, edits = records.row(db, job), remains.edits(old, since)
    same = segments.of_edition(db, found["edition"], [edit["id"] for edit in edits])
    placed, strays = [], []
    for edit in edits:
        row = segments.at(db, found, same.get(edit["id"], edit).get("position", -1))
        origin, author = edit.get("origin") or "person", edit["author"] or ""
        if row and row["source"] == edit["source"]:
            placed.append(Correction(row, edit["edit"], origin, author))
        elif edit["edit"] is not None:
            strays.append(edit | {"preceding": "", "following": "", "origin": origin, "author": author})
    add_strays(db, job, strays)
    if not any(correction.matters for correction in placed):
        return len(strays)
    # untranslated: the command's name
    change = history.begin(db, found["project"], job, "import", "", {"label": "sakura doctor"})
    return corrections.write(db, change, placed) + len(strays)
