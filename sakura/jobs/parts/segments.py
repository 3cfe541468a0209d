"""Read and correct segments, while their job runs or afterwards."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sakura.errors import BadRequest, Conflict, GenerationFailed
from sakura.i18n import msg, sentences
from sakura.infers.session import Session
from sakura.jobs import corrections
from sakura.jobs.backlog import Answer, Backlog, store_answers
from sakura.jobs.corrections import Correction
from sakura.jobs.recipe import for_job
from sakura.jobs.store import editions, history, memory, pages, projects, records, segments
from sakura.jobs.store.database import Database, NotFound, Row, Store
from sakura.jobs.store.editions import Stray
from sakura.jobs.store.pages import Page, Segment, Show, Updates
from sakura.jobs.store.projects import DEFAULT_PROJECT
from sakura.jobs.store.records import Scope
from sakura.translate import Translator
from sakura.translate.rules import replacement_rule
from sakura.translate.task import CONTEXT

_MOST_GROWTH = 10_000_000
"""Characters that one replacement may add."""
_MOST_LISTED = 1000
_EXCERPT = 100


class Place(NamedTuple):
    """Where a segment is in its job's present edition. Its id is the other way to name it."""

    job: str
    position: int


class Edited(NamedTuple):
    segment: Segment
    change: int | None
    """None if the segment was so already."""


@dataclass(frozen=True)
class Replacement:
    """docs/jobs-api.md explains the fields."""

    find: str
    replace: str
    apply: bool = False
    skip: Collection[int] = ()
    skip_ids: Collection[int] = ()
    as_of: int | None = None
    keep_rule: bool = False


@dataclass
class Replaced:
    applied: bool
    as_of: int
    total: int = 0
    skipped: int = 0
    change: int | None = None
    data: list[Row] = field(default_factory=list)


class Segments:
    """A method that takes a `revision` refuses to act on a segment that has another."""

    def __init__(self, store: Store, backlog: Backlog) -> None:
        self._store, self._backlog = store, backlog

    def page(
        self,
        job: str | None = None,
        project: str | None = None,
        *,
        offset: int = 0,
        limit: int = -1,
        after: str = "",
        show: Show = "all",
        warning: str = "",
        search: str = "",
    ) -> Page:
        with self._store.reading() as db:
            return pages.page(db, Scope(job, project), offset, limit, after, show, warning, search)

    def updates(self, scope: Scope, since: int) -> Updates:
        with self._store.reading() as db:
            return pages.updates(db, scope, since)

    def get(self, segment: int | Place) -> Segment:
        with self._store.reading() as db:
            return _shown(db, _row(db, segment))

    def texts(self, job: str) -> list[str | None]:
        """What each segment comes out as, or None where it stays as it is."""
        with self._store.reading() as db:
            return segments.texts(db, records.row(db, job)["edition"])

    def utterances(self, job: str) -> list[tuple[str, str]]:
        """Each source with its speaker, less the name tags."""
        with self._store.reading() as db:
            windows = segments.walk(db, records.row(db, job), "source, speaker, kind")
            return [(row["source"], row["speaker"]) for rows in windows for row in rows if row["kind"] != "name"]

    def history(self, segment: int | Place) -> list[Row]:
        """Each text that it has had, newest first."""
        with self._store.reading() as db:
            row = _row(db, segment)
            return history.of_segment(db, row["job"], row["id"])

    def edit(self, segment: int | Place, text: str | None, revision: int | None = None, author: str = "") -> Edited:
        """None takes an edit back. A heading changes throughout its job, and a name throughout a named project."""
        with self._store.writing() as db:
            row = _row(db, segment, revision)
            change = set_text(db, edited_together(db, row), text, author)
            edited = Edited(_shown(db, row), change)
        if text is None:
            self._backlog.wake()
        return edited

    def review(self, segment: int | Place, reviewed: bool, revision: int | None = None) -> Segment:
        """A reviewed segment has no warnings, until its text changes."""
        with self._store.writing() as db:
            row = _row(db, segment, revision)
            if reviewed or row["review"] == "done":
                marks = {"review": "done" if reviewed else None, "old_source": None, "clash": None}
                segments.write(db, [row | marks], list(marks))
                records.touch(db, row["job"])
            return _shown(db, row)

    def replace(self, scope: Scope, wanted: Replacement, author: str = "") -> Replaced:
        """Find and replace in the translations, outside their control codes, or only tell what that would do."""
        skip, skip_ids = set(wanted.skip), set(wanted.skip_ids)
        with self._store.writing() if wanted.apply else self._store.reading() as db:
            result, changes = Replaced(wanted.apply, db.now()), []
            for row, text in _replacements(db, scope, wanted):
                if row["position"] in skip or row["id"] in skip_ids:
                    continue
                if wanted.as_of is not None and row["revision"] > wanted.as_of:
                    result.skipped += 1
                    continue
                result.total += 1
                if wanted.apply:
                    marks = {name: row[name] for name in ("review", "old_source", "clash") if row["review"] == "needed"}
                    changes.append(Correction(row, text, "replacement", **marks))
                if result.total <= _MOST_LISTED:
                    shown = {name: row[name] for name in ("job", "id", "place", "source")}
                    result.data.append(shown | {"index": row["position"], "before": row["text"], "after": text})
            if changes or (wanted.apply and wanted.keep_rule):
                project, detail = projects.of(db, scope), {"find": wanted.find, "replace": wanted.replace}
                result.change = history.begin(db, project, scope.job, "replacement", author, detail)
                corrections.write(db, result.change, changes)
                if wanted.keep_rule:
                    projects.add_rules(db, project, [replacement_rule(wanted.find, wanted.replace)], result.change)
        return result

    def retranslate(self, session: Session, base: Translator, segment: int | Place) -> Segment:
        """The new translation replaces the model's last, in memory too. The user's edit, if any, stays on top."""
        with self._store.reading() as db:
            row = _row(db, segment)
            source, position = row["source"], row["position"]
            recipe = for_job(db, records.row(db, row["job"]), [source]).for_kind(row["kind"])
            context = [
                text for text in segments.settled_texts(db, row["edition"], position - CONTEXT, position) if text
            ]
        # The recommended sampling is nearly greedy, and would mostly say the same again.
        usual = session.model.profile.sampling
        sampling = replace(usual, temperature=max(usual.temperature, 0.7), top_p=max(usual.top_p, 0.9))
        translator = recipe.translator(base)
        (line,) = translator.translate(session, [source], context=context, speakers=[row["speaker"]], sampling=sampling)
        if line.untranslated:
            reasons = [doubt.message for doubt in line.warnings]
            cause = sentences(msg("No usable translation came, so the line is unchanged."), *reasons)
            raise GenerationFailed(sentences(cause, msg("Try again, or type the translation yourself.")))
        answer = Answer.of(line)._replace(model=memory.model_key(session.model), basis=recipe.basis(source))
        with self._store.writing() as db:
            row = segments.get(db, row["id"])
            if row["source"] != source:
                raise NotFound(
                    msg("Segment {index} has changed with a new edition. Load the job again.", index=position).on_page(
                        msg("That line has changed with a new edition. Reload the page.")
                    )
                )
            memory.forget(db, row["project"], [source], answer.model)
            memory.remember(db, row["project"], answer.remembered(source))
            store_answers(db, recipe, [(row, answer)])
            if row["kind"] == "name":
                records.revise(db, row["job"])
            return _shown(db, row)

    def strays(self, job: str) -> list[Stray]:
        with self._store.reading() as db:
            rows = editions.strays(db, records.row(db, job)["id"])
        return [Stray(**{name: row[name] for name in Stray.__annotations__}) for row in rows]

    def dismiss_stray(self, job: str, stray: int) -> None:
        with self._store.writing() as db:
            editions.dismiss_stray(db, records.row(db, job)["id"], stray)


def edited_together(db: Database, row: Row) -> list[Row]:
    """The segments that an edit of this one changes."""
    if row["kind"] == "text":
        return [row]
    everywhere = row["kind"] == "name" and row["project"] != DEFAULT_PROJECT
    return segments.twins(db, row["project"], None if everywhere else row["job"], row["kind"], row["source"])


def set_text(db: Database, rows: list[Row], text: str | None, author: str) -> int | None:
    """Give segments of one project one edit, as one change. Saving a text settles a mark that it needs review."""
    wanted = [
        Correction(row, text, review="done" if (row["review"], row["edit"]) == ("done", text) else None) for row in rows
    ]
    if not any(correction.matters for correction in wanted):
        return None
    jobs = {row["job"] for row in rows}
    detail = {"source": rows[0]["source"][:_EXCERPT], "text": text and text[:_EXCERPT]}
    change = history.begin(db, rows[0]["project"], jobs.pop() if len(jobs) == 1 else None, "edit", author, detail)
    corrections.write(db, change, wanted)
    return change


def _row(db: Database, segment: int | Place, revision: int | None = None) -> Row:
    if isinstance(segment, Place):
        job = records.row(db, segment.job)
        row = segments.at(db, job, segment.position)
        if row is None and revision is None:
            raise NotFound(
                msg(
                    "There is no segment {index}: job {job} has {count}, numbered from 0.",
                    index=segment.position,
                    job=job["id"],
                    count=job["segments"],
                ).on_page(msg("That line has left its file, or the file has been deleted. Reload the page."))
            )
    else:
        row = segments.get(db, segment)
    if row is None or revision not in (None, row["revision"]):
        raise Conflict(
            msg("The segment has changed since you saw it, so nothing is saved. Compare the two.").on_page(
                msg("The line has changed since you saw it, so nothing is saved. Compare the two.")
            ),
            segment=row and _shown(db, row),
        )
    return row


def _shown(db: Database, row: Row) -> Segment:
    return pages.described(db, [row["id"]])[0]


def _replacements(db: Database, scope: Scope, wanted: Replacement) -> Iterator[tuple[Row, str]]:
    growth = 0
    for rows in pages.containing(db, scope, wanted.find):
        recipe = for_job(db, records.row(db, rows[0]["job"]))
        rules = recipe.rules.protecting(recipe.codes)
        for row in rows:
            growth += row["text"].count(wanted.find) * (len(wanted.replace) - len(wanted.find))
            if growth > _MOST_GROWTH:
                raise BadRequest(
                    msg("That would add more than {most} characters. Check both texts.", most=f"{_MOST_GROWTH:,}"),
                    "replace",
                )
            text = rules.outside_codes(
                row["text"], row["source"], lambda words: words.replace(wanted.find, wanted.replace)
            )
            if text != row["text"]:
                yield row, text
