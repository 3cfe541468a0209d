"""Put a document in the store: as a new job, or as a new edition of one, which keeps its work.

An edition's rows are written in steps beside the present one's, which people go on editing. The last step copies
what they have changed meanwhile, and points the job at the new edition.
"""

import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sakura.errors import Conflict
from sakura.formats import Document, SourceSegment, open_document
from sakura.formats.recut import refit
from sakura.i18n import msg
from sakura.jobs import corrections
from sakura.jobs.alignment import Lines, Setting, align, is_same_work
from sakura.jobs.recipe import Recipe, for_project
from sakura.jobs.store import deletion, editions, history, projects, records, segments
from sakura.jobs.store.database import Database, Row, as_json
from sakura.jobs.store.segments import MODEL_WORK, PEOPLES_WORK
from sakura.translate import Rules

_NO_MODEL_WORK: Row = dict.fromkeys(MODEL_WORK) | {"state": "due"}
_NO_WORK = _NO_MODEL_WORK | dict.fromkeys(PEOPLES_WORK)
_MOST_CANDIDATES = 20
_RELATED = 0.3
"""The share of the shorter edition's characters that another edition of the same work is expected to have."""


@dataclass(frozen=True)
class Arrival:
    """What an edition has done to its job. docs/jobs-api.md explains the fields."""

    job: str
    change: int | None = None
    kept: int = 0
    to_review: int = 0
    stray: int = 0
    unchanged: int = 0
    changed: int = 0
    added: int = 0
    removed: int = 0
    related: bool = True

    @property
    def lines(self) -> int:
        """How many it has changed, added or removed."""
        return self.changed + self.added + self.removed


@dataclass
class _Draft:
    """An edition that is to be written, and where the work on each of its lines comes from."""

    job: str
    header: Row
    files: Mapping[str, bytes]
    lines: Sequence[SourceSegment]
    base: Row | None = None
    """The job whose work it takes: its own, or an earlier copy of the file."""
    as_of: int = 0
    origins: list[int | None] = field(default_factory=list)
    """For each line, the id of the segment or the stray edit that it is."""
    joined: dict[int, list[int]] = field(default_factory=dict)
    recut: bool = False
    """Whether the files are the same, and only read otherwise."""
    restoring: int | None = None
    """The earlier edition that it copies."""

    @property
    def used(self) -> set[int | None]:
        return {*self.origins, *(part for parts in self.joined.values() for part in parts)}


def parse(db: Database, project: str, files: Mapping[str, bytes], recipe: Recipe, *, quiet: bool = False) -> Document:
    """Read files as a job of the project with this recipe does."""
    return open_document(files, recipe.encoding, quiet=quiet, rules=for_project(db, project, recipe).rules.reading)


def is_current(db: Database, job: Row, document: Document) -> bool:
    """Whether the stored segments are the document's. Another release or rule may have cut the file differently."""
    stored = (row for rows in segments.walk(db, job, "source, place, kind, speaker") for row in rows)
    return job["segments"] == len(document.segments) and all(
        tuple(row.values()) == tuple(segment[:4]) for row, segment in zip(stored, document.segments, strict=True)
    )


def save(
    db: Database,
    job: str,
    project: str,
    files: Mapping[str, bytes],
    document: Document,
    recipe: Recipe,
    *,
    key: str | None = None,
    replacing: int | None = None,
    adopt: bool | str = True,
    author: str = "",
    dry_run: bool = False,
) -> Arrival:
    """A new job starts paused. It takes the edits of the job that `adopt` names, or else of an earlier copy.

    With `replacing`, it is refused unless that is still the job's edition.
    """
    with db.unlocked():
        found = records.find(db, job) if replacing is None else records.row(db, job)
        if found and replacing not in (None, found["edition"]):
            raise _overtaken(job)
        base = found or _earlier_copy(db, project, files, document, adopt)
        if base and (rules := _rules_for_old_edits(db, base, document)):
            recipe = recipe.with_rules(rules)
            document = parse(db, project, files, recipe, quiet=True)
        stored = recipe.narrowed(segment.text for segment in document.segments).to_json()
        same_files = base is not None and editions.files(db, base["edition"]) == dict(files)
        if found and same_files and is_current(db, found, document):
            draft, arrival = None, Arrival(job, kept=found["edited"], unchanged=found["segments"])
        else:
            header = _header(document) | {"content": found["content"] if found and same_files else None}
            draft = _Draft(job, header, files, document.segments, base, db.now(), recut=same_files)
            arrival = _align(db, draft)
    if dry_run:
        return arrival
    if draft:
        edition = _write(db, draft)
        if not found:
            records.create(db, job, projects.row(db, project)["id"], key or job, edition)
    records.set_recipe(db, job, stored)
    if draft:
        _switch(db, draft, edition)
        if found and not same_files:
            arrival = replace(arrival, change=_record(db, found, "edition", author, {"name": document.name}, arrival))
    _settle(db, job, as_json(document.protect))
    return arrival


def restore(db: Database, change: Row, author: str, detail: dict[str, Any]) -> Arrival:
    """Go back to the edition that a change replaced. Lines that are in both keep the work done on them since."""
    with db.unlocked():
        job, earlier = records.row(db, change["job"]), editions.row(db, change["edition"])
        if earlier is None or job["content"] != change["content"]:
            raise _overtaken(job["id"])
        rows = [row for rows in segments.walk(db, earlier, "id, source, place, kind, speaker") for row in rows]
        lines = [SourceSegment(row["source"], row["place"], row["kind"], row["speaker"]) for row in rows]
        draft = _Draft(job["id"], earlier, editions.files(db, earlier["id"]), lines, job, db.now())
        draft.origins, draft.restoring = [row["id"] for row in rows], earlier["id"]
        arrival = _summary(db, draft)
    _switch(db, draft, _write(db, draft))
    then, now = Recipe.from_json(json.loads(change["effects"])["recipe"][0]), Recipe.from_json(job["recipe"])
    recipe = replace(now, encoding=then.encoding, glossary=then.glossary).adding(now.glossary.terms)
    records.set_recipe(db, job["id"], recipe.to_json())
    undo = _record(db, job, "undo", author, detail, arrival)
    history.mark_undone(db, change["id"])
    _settle(db, job["id"], earlier["codes"])
    return replace(arrival, change=undo)


def _header(document: Document) -> Row:
    notices = as_json([notice._asdict() for notice in document.notices])
    return {"name": document.name, "format": document.format, "codes": as_json(document.protect), "notices": notices}


def _earlier_copy(
    db: Database, project: str, files: Mapping[str, bytes], document: Document, adopt: bool | str
) -> Row | None:
    """The latest edited job that is this file, before it was moved, renamed or uploaded again."""
    if isinstance(adopt, str):
        return records.find(db, adopt)
    texts = {segment.text for segment in document.segments}
    candidates = editions.sharing_edits(db, project, texts, _MOST_CANDIDATES) if adopt else []
    for job in sorted((records.row(db, job) for job in candidates), key=lambda job: -job["updated"]):
        if is_same_work(texts, segments.column(db, job["edition"], "source")):
            return job
        same_size = job["segments"] == len(document.segments)
        if same_size and list(editions.files(db, job["edition"]).values()) == list(files.values()):
            return job
    return None


def _rules_for_old_edits(db: Database, base: Row, document: Document) -> Rules | None:
    """Keep as one segment each entry of a table that is now cut otherwise, if it was corrected as one in format 1."""
    if not (document.uncut or document.paired) or not base["edited"]:
        return None
    edited = segments.of_edition(db, base["edition"], segments.ids(db, base["edition"], edited=True)).values()
    rules = {("translate", re.escape(row["source"])) for row in edited if row["source"] in document.uncut}
    if base["arrived"]:  # Only an edition of format 1 has no time of arrival.
        # An entry that is now taken for code or for a file's name stays a segment too, since a person has corrected it.
        passed_over = {("translate", re.escape(text)) for text in document.passed_over}
        rules &= {*Recipe.from_json(base["recipe"]).rules.reading, *passed_over}
    # A corrected cue stays a segment, though the file has its Chinese. Format 1 held both languages in one.
    sources, places = {row["source"] for row in edited}, {row["place"] for row in edited if not base["arrived"]}
    corrected = (cue for cue in document.paired if cue.text in sources or cue.place in places)
    rules |= {("translate", re.escape(cue.text)) for cue in corrected}
    return Rules(reading=tuple(sorted(rules))) if rules else None


def _align(db: Database, draft: _Draft) -> Arrival:
    if draft.base is None:
        draft.origins = [None] * len(draft.lines)
        return Arrival(draft.job, added=len(draft.lines))
    edition, strays = draft.base["edition"], editions.strays(db, draft.base["id"])
    ids, edited = segments.ids(db, edition), set(segments.ids(db, edition, edited=True))
    places = segments.column(db, edition, "place") if draft.recut else []
    old = Lines(segments.column(db, edition, "source"), segments.column(db, edition, "speaker"), places)
    new = Lines(*([getattr(line, name) for line in draft.lines] for name in ("text", "speaker", "place")))
    settings = [Setting(stray["preceding"], stray["source"], stray["following"]) for stray in strays]
    found = align(old, new, settings, {at for at, segment in enumerate(ids) if segment in edited})
    ids += [stray["id"] for stray in strays]
    draft.origins = [None if at is None else ids[at] for at in found.origins]
    draft.joined = {position: [ids[at] for at in run] for position, run in found.joined.items()}
    return _summary(db, draft)


def _summary(db: Database, draft: _Draft) -> Arrival:
    assert draft.base
    edition, strays = draft.base["edition"], editions.strays(db, draft.base["id"])
    sources = dict(zip(segments.ids(db, edition), segments.column(db, edition, "source"), strict=True))
    edited, used = set(segments.ids(db, edition, edited=True)), draft.used
    returned = {stray["id"]: stray["source"] for stray in strays if stray["id"] in used}
    unchanged = changed = kept = to_review = characters = 0
    for position, (line, origin) in enumerate(zip(draft.lines, draft.origins, strict=True)):
        if origin is not None and origin in sources:
            same, parts = sources[origin] == line.text, draft.joined.get(position, [origin])
            edits = sum(part in edited for part in parts)
            unchanged, kept = unchanged + same, kept + same * edits
            changed, to_review = changed + (not same), to_review + (not same) * edits
            characters += len(line.text)
    shorter = min(draft.base["characters"], sum(len(line.text) for line in draft.lines))
    return Arrival(
        draft.job,
        kept=kept + len(returned),
        to_review=to_review,
        stray=len(edited - used),
        unchanged=unchanged,
        changed=changed,
        added=len(draft.lines) - unchanged - changed,
        removed=len(sources.keys() - used),
        related=characters >= _RELATED * shorter and bool(draft.lines or not sources),
    )


def _write(db: Database, draft: _Draft) -> int:
    edition = editions.create(db, draft.job, draft.header, draft.files)
    strays = {stray["id"]: stray for stray in editions.strays(db, draft.base["id"])} if draft.base else {}
    for positions in db.steps(range(len(draft.lines))):
        _copy(db, draft, edition, positions, strays)
    if draft.base and draft.base["id"] == draft.job:
        changed = set(segments.ids(db, draft.base["edition"], changed_since=draft.as_of))
        positions = [at for at, origin in enumerate(draft.origins) if origin in changed] if changed else []
        positions += [at for at, parts in draft.joined.items() if changed.intersection(parts[1:])]
        _copy(db, draft, edition, positions, strays)
    elif records.find(db, draft.job):
        raise _overtaken(draft.job)
    return edition


def _copy(db: Database, draft: _Draft, edition: int, positions: list[int], strays: dict[int, Row]) -> None:
    """Write the rows at these positions, each with the work that its line has now."""
    base = draft.base
    own = base is not None and base["id"] == draft.job
    if editions.row(db, edition) is None or (base and own and records.row(db, draft.job)["edition"] != base["edition"]):
        raise _overtaken(draft.job)
    ids = [part for at in positions for part in draft.joined.get(at, [draft.origins[at]]) if part is not None]
    present = segments.of_edition(db, base["edition"], ids) if base else {}
    earlier = segments.of_edition(db, draft.restoring, ids) if draft.restoring else {}
    rows = []
    for tick, position in enumerate(positions, db.tick(len(positions) + 1)):
        line, origin = draft.lines[position], draft.origins[position]
        row = _NO_WORK | {"id": tick, "revision": tick, "source": line.text}
        if origin in present:
            row = _joined([present[part] for part in draft.joined.get(position, [origin])], tick)
        elif origin in strays:
            row |= strays[origin]
        if row["source"] != line.text:
            row = _changed(row, line.text, draft.recut) | {"revision": tick}
        if origin in earlier and row["revision"] == tick:
            marks = PEOPLES_WORK if row["edit"] == earlier[origin]["edit"] else ()
            row |= {name: earlier[origin][name] for name in ("id", *MODEL_WORK, *marks)}
        if base and not own and origin is not None:  # Memory supplies the rest, if the model is the same.
            row |= _NO_MODEL_WORK | {"id": tick, "revision": tick}
            if row["edit"] is not None:
                history.copy(db, base["id"], origin, draft.job, tick)
        place = {"place": line.place, "kind": line.kind, "speaker": line.speaker}
        # The stamp tells `_switch` which edits have come to another source, or into another job.
        stamp = tick if row["revision"] == tick else draft.as_of
        rows.append(row | place | {"edition": edition, "position": position, "stamp": stamp})
    segments.insert(db, rows)


def _joined(parts: list[Row], revision: int) -> Row:
    """Consecutive segments as one, under the id of the first."""
    if len(parts) == 1:
        return parts[0]
    row = parts[0] | _NO_WORK | {"source": "\n".join(part["source"] for part in parts), "revision": revision}
    if all(part["translation"] is not None for part in parts):
        row["translation"] = "".join(part["translation"] for part in parts)
    if edited := [part for part in parts if part["edit"] is not None]:
        text = "".join(part["source"] if part["text"] is None else part["text"] for part in parts)
        row |= {"edit": text, "origin": edited[0]["origin"], "author": edited[0]["author"]}
        row |= {"review": "needed", "old_source": "／".join(part["source"] for part in parts)}
    return row


def _changed(row: Row, source: str, recut: bool) -> Row:
    """A segment whose source has changed. If only our reading of it has, its translation serves until the next."""
    changed = row | _NO_MODEL_WORK | corrections.followed(row, source) | {"source": source}
    if recut:
        for name in ("edit", "translation"):
            changed[name] = row[name] and refit(row[name], row["source"], source)
    return changed


def _switch(db: Database, draft: _Draft, edition: int) -> None:
    """Make a written edition the job's, and set aside the edits that have no line in it."""
    records.set_edition(db, draft.job, edition)
    if (base := draft.base) is None:
        return
    used = draft.used
    lost = [segment for segment in segments.ids(db, base["edition"], edited=True) if segment not in used]
    strays = editions.as_strays(db, base["edition"], lost)
    earlier = editions.strays(db, base["id"])
    if base["id"] == draft.job:
        editions.remove_strays(db, draft.job, [stray["id"] for stray in earlier if stray["id"] in used])
    else:
        strays += [stray for stray in earlier if stray["id"] not in used]
        for stray in strays:
            origin, stray["id"] = stray["id"], db.tick()
            history.copy(db, base["id"], origin, draft.job, stray["id"])
    editions.add_strays(db, draft.job, strays)
    ids = segments.ids(db, edition, changed_since=draft.as_of, edited=True)
    placed = list(segments.of_edition(db, edition, ids).values())
    corrections.recheck(db, records.row(db, draft.job), placed)
    for row in placed:
        if row["old_source"] is not None:
            history.add_past(db, row | {"job": draft.job}, [(row["edit"], "edition", "", time.time())])


def _record(db: Database, before: Row, kind: str, author: str, detail: dict[str, Any], arrival: Arrival) -> int:
    change = history.begin(db, before["project"], before["id"], kind, author, detail)
    history.note_edition(db, change, before["edition"], records.row(db, before["id"])["content"])
    history.note_effects(db, change, "recipe", [before["recipe"]])
    history.count_lines(db, change, arrival.lines)
    return change


def _settle(db: Database, job: str, codes: str) -> None:
    found = records.row(db, job)
    editions.set_codes(db, found["edition"], codes)
    segments.keep_titles(db, found["edition"], not Recipe.from_json(found["recipe"]).translate_title)
    records.reopen(db, job)
    if editions.discard_old(db, job):
        deletion.sweep(db)


def _overtaken(job: str) -> Conflict:
    return Conflict(
        msg("Job {job} has been given another edition meanwhile. Look at that, and then try again.", job=job).on_page(
            msg("Another edition of this file has been uploaded meanwhile. Look at that, and then try again.")
        )
    )
