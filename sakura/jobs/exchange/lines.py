"""Lines that go out in a sheet, XLIFF or TMX, and that come back.

A row's stamp tells what the line was when it went out, so each side's changes since are told apart.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sakura.errors import BadRequest
from sakura.formats.account import Notice
from sakura.formats.exchange.rows import Incoming, Outgoing, Stamp, comparable, digest, is_damaged_copy
from sakura.formats.places import worded
from sakura.i18n import Audience, localize, msg, sentences
from sakura.jobs.corrections import Correction
from sakura.jobs.exchange.importing import Import, clashing, offered
from sakura.jobs.parts.segments import edited_together
from sakura.jobs.recipe import for_job
from sakura.jobs.store import exchange, pages, projects, records, segments
from sakura.jobs.store.database import Database, Row
from sakura.jobs.store.records import Scope
from sakura.translate.codes import Codes
from sakura.utils.japanese import has_kana


def rows_of(db: Database, job: Row) -> list[Row]:
    """A job's segments, as `corrections` takes them."""
    owner = {"job": job["id"], "project": job["project"], "file": job["name"]}
    return [row | owner for rows in segments.walk(db, job) for row in rows]


def outgoing(db: Database, scope: Scope, audience: Audience) -> Iterator[Outgoing]:
    for job in (records.row(db, found["id"]) for found in projects.jobs_in(db, scope)):
        recipe = for_job(db, job)
        protect = (*recipe.codes, *recipe.rules.protect)
        for row in rows_of(db, job):
            codes = Codes(row["source"], protect)
            stamp = Stamp(row["id"], digest(row["text"]), row["edit"] is not None, row["review"])
            texts = codes.split(row["source"]), codes.split(row["text"]) if row["text"] else []
            warnings = [(doubt.kind, localize(doubt.message, audience)) for doubt in pages.warnings(row)]
            yield Outgoing(stamp, job["name"], row["place"], row["speaker"], *texts, warnings)


def project_that_made(db: Database, entries: Sequence[Incoming]) -> str | None:
    """None if they have no stamps."""
    sources = {entry.stamp.segment: entry.source for entry in entries if entry.stamp}
    rows = (row for row in segments.find(db, sources).values() if comparable(row["source"]) == sources[row["id"]])
    for project, count in Counter(row["project"] for row in rows).most_common(1):
        if 2 * count > len(sources):
            return str(project)
    if sources:
        raise BadRequest(
            sentences(
                msg("No project here has exported these lines."),
                msg("Name one for them, as with --project.").on_page(
                    msg("Open the project that they belong to in the Library, and import them there.")
                ),
            ),
            "project",
        )
    return None


class SegmentIndex:
    """The segments that incoming rows may belong to."""

    def __init__(self, db: Database, jobs: Iterable[Row]) -> None:
        self.by_id: dict[int, Row] = {}
        self.by_source: dict[str, list[Row]] = defaultdict(list)
        for job in jobs:
            for row in rows_of(db, records.row(db, job["id"])):
                self.by_id[row["id"]] = row
                self.by_source[comparable(row["source"])].append(row)

    def made(self, entries: Sequence[Incoming]) -> bool:
        """Whether the stamps were made here. In another store, the same ids are those of other lines."""
        stamped = [(self.by_id.get(entry.stamp.segment), entry.source) for entry in entries if entry.stamp]
        agreeing = [comparable(row["source"]) == source for row, source in stamped if row]
        return 2 * sum(agreeing) > len(agreeing)

    def without_slipped_stamps(self, entries: Sequence[Incoming]) -> list[Incoming]:
        """A row loses a stamp that was copied from another row, or left behind when the other columns were sorted."""
        fitting: set[int] = set()
        unfitting: set[int] = set()
        for entry in entries:
            if entry.stamp and (row := self.by_id.get(entry.stamp.segment)):
                (fitting if comparable(row["source"]) == entry.source else unfitting).add(row["id"])

        def has_slipped(entry: Incoming) -> bool:
            row = self.by_id.get(entry.stamp.segment) if entry.stamp else None
            if row is None or comparable(row["source"]) == entry.source:
                return False
            others = self.by_source.get(entry.source, [])
            return any(row["id"] in fitting or other["id"] in unfitting for other in others)

        return [entry._replace(stamp=None) if has_slipped(entry) else entry for entry in entries]

    def like(self, entry: Incoming) -> list[Row]:
        """Those with its source: in its file and at its place, as far as any are."""
        rows = self.by_source.get(comparable(entry.source), [])
        for column, wanted in (("file", entry.file), ("place", entry.place)):
            if wanted:
                rows = [row for row in rows if row[column] == wanted] or rows
        return rows


def take(work: Import, lines: SegmentIndex, entries: Sequence[Incoming]) -> None:
    own = lines.made(entries)
    if own:
        entries = lines.without_slipped_stamps(entries)
    stamped = {entry.stamp.segment for entry in entries if entry.stamp}
    moved = _moved(work, entries) if own else set()
    returned: list[Correction] = []
    unstamped: dict[tuple[int, ...], list[Incoming]] = defaultdict(list)
    memory: dict[str, str] = {}
    for entry in entries:
        stamp = entry.stamp
        if _is_untranslated(entry):
            continue
        if stamp and own and (row := lines.by_id.get(stamp.segment)):
            for one in _returned(work, row, entry, stamp):
                returned.append(one._replace(review="needed") if entry in moved and _brought(one) else one)
            continue
        if not entry.translation or (stamp and not stamp.by_person and stamp.digest == digest(entry.translation)):
            continue  # Nothing of a person's is in it.
        rows = lines.like(entry)
        if stamp and own:  # Its line has gone, or was uploaded again. A twin elsewhere is another line.
            rows = [row for row in rows if row["id"] not in stamped and _is_at(row, entry)]
        if rows:
            unstamped[tuple(row["id"] for row in rows)].append(entry)
        else:
            work.leave_out(entry.where, entry.source, entry.translation, "no_line")
            if entry.source not in lines.by_source:
                memory[entry.source] = entry.translation
    twins = [
        Correction(other, one.text)
        for one in returned
        if one.text != one.row["edit"]
        for other in edited_together(work.db, one.row)
        if other["edit"] == one.row["edit"]
    ]
    for ids, alike in unstamped.items():
        returned += _by_source(work, [lines.by_id[segment] for segment in ids], alike)
    wanted, rivals = _one_for_each_line(returned)
    work.correct([*twins, *wanted])
    for segment, text in rivals:
        work.correct([clashing(segments.get(work.db, segment), text)])
    work.remember(memory)


def _is_untranslated(entry: Incoming) -> bool:
    """OmegaT and others fill a unit that has no translation with its source."""
    had_none = entry.stamp is None or entry.stamp.digest == digest(None)
    return had_none and entry.translation == entry.source and has_kana(entry.source)


def _is_at(row: Row, entry: Incoming) -> bool:
    return entry.file in ("", row["file"]) and entry.place in ("", row["place"])


def _moved(work: Import, entries: Sequence[Incoming]) -> set[Incoming]:
    """Rows that hold what another row has lost, as when one column is sorted, or a cell is deleted from it."""
    changed = [(entry, entry.stamp) for entry in entries if entry.stamp]
    changed = [(entry, stamp) for entry, stamp in changed if stamp.digest != digest(entry.translation)]
    lost = {stamp.digest for _, stamp in changed}
    moved = [entry for entry, _ in changed if entry.translation and digest(entry.translation) in lost]
    if len(moved) < 2:  # One may be chance.
        return set()
    message = msg(
        "{count} rows have the translation that went out in another row, the first at {place}. "
        "They are marked for review. If the column has slipped, undo the import and put it back.",
        count=f"{len(moved):,}",
        place=worded(moved[0].where),
    )
    work.warn([Notice("moved_translations", message, {"count": len(moved), "place": moved[0].where})])
    return set(moved)


def _brought(correction: Correction) -> str | None:
    """The text that is new to its line, unless only marks change."""
    row = correction.row
    if correction.text != row["edit"]:
        return correction.text
    return correction.clash if correction.clash != row["clash"] else None


def _one_for_each_line(wanted: Iterable[Correction]) -> tuple[list[Correction], list[tuple[int, str]]]:
    """Proofreaders' sheets may have been pasted together. A line takes the first text, and any others clash."""
    chosen: dict[int, Correction] = {}
    rivals = []
    for one in wanted:
        segment, text = one.row["id"], _brought(one)
        if segment not in chosen or _brought(chosen[segment]) is None:
            chosen[segment] = one
        elif text is not None and text != _brought(chosen[segment]):
            rivals.append((segment, text))
    return list(chosen.values()), list(dict.fromkeys(rivals))


def _returned(work: Import, row: Row, entry: Incoming, stamp: Stamp) -> Iterator[Correction]:
    """What the other side has done to a line of ours, if anything."""
    text = row["text"] if is_damaged_copy(entry.translation, row["text"]) else entry.translation
    changed = digest(text) != stamp.digest
    review = entry.review if entry.review != stamp.review else None
    if text and digest(text) == digest(row["text"]):
        if entry.review != stamp.review and row["clash"] is None:
            yield Correction(
                row, row["edit"], review=review, old_source=row["old_source"] if review == "needed" else None
            )
    elif not changed:
        return
    elif not text:
        work.leave_out(entry.where, entry.source, "", "emptied")
    elif row["edit"] is not None and digest(row["edit"]) != stamp.digest:
        if not exchange.has_had(work.db, row, text):
            yield clashing(row, text)
    elif comparable(row["source"]) != entry.source:
        yield Correction(row, text, review="needed", old_source=entry.source)
    else:
        yield Correction(row, text, review="done" if entry.review == "done" else review)


def _by_source(work: Import, rows: list[Row], entries: list[Incoming]) -> Iterator[Correction]:
    """Rows that name their lines by source alone. One of our own stands for one line, and another's for any."""
    if len(rows) == len(entries) and all(entry.stamp for entry in entries):
        pairs = list(zip(rows, sorted(entries, key=lambda entry: entry.stamp or ()), strict=True))
    elif len({entry.translation for entry in entries}) == 1 and not entries[0].stamp:
        pairs = [(row, entries[0]) for row in rows]
    else:
        pairs = []
        for entry in entries:
            work.leave_out(entry.where, entry.source, entry.translation, "ambiguous")
    for row, entry in pairs:
        exported = entry.place or entry.stamp
        untouched = exported and entry.translation == comparable(row["translation"] or "")
        if untouched:
            if entry.review and row["edit"] is None and row["clash"] is None:
                yield Correction(row, None, review=entry.review)
            continue
        elsewhere = entry.stamp and not _is_at(row, entry)
        correction = offered(row, entry.translation, "needed" if elsewhere else entry.review)
        if exported:  # A proofreader's correction is of this line alone, and no later import may replace it.
            correction = correction._replace(origin="person")
        if correction.clash is None or not exchange.has_had(work.db, row, entry.translation):
            yield correction
