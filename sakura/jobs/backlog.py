"""The scheduler's side of the store: what a job still needs of the model, and where its answers go."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from filelock import BaseFileLock

from sakura.i18n import Text
from sakura.jobs.corrections import warnings_of
from sakura.jobs.recipe import Recipe, for_job
from sakura.jobs.store import history, memory, projects, records, segments
from sakura.jobs.store.database import Database, Row, Store, as_json
from sakura.jobs.store.history import Revision
from sakura.jobs.store.memory import Remembered
from sakura.jobs.store.segments import MODEL_WORK, PERSON
from sakura.translate import Line
from sakura.translate.glossary import targets
from sakura.translate.task import CONTEXT

_LONGEST_WORKLIST = 10_000
"""Segments. A longer job is planned piece by piece, so that it need not fit in memory."""

Interruption = Literal["stopped", "revised"]


class Answer(NamedTuple):
    translation: str | None
    warnings: str | None = None
    """As stored."""
    failed: bool = False
    model: str = ""
    basis: str = ""

    @classmethod
    def of(cls, line: Line) -> "Answer":
        warnings = [(doubt.kind, doubt.message) for doubt in line.warnings]
        text = None if line.untranslated and line.text == line.source else line.text
        return cls(text, as_json(warnings) if warnings else None, line.untranslated)

    def remembered(self, source: str) -> list[Remembered]:
        """A reply that failed or was flagged is not kept, so that the model is asked again."""
        if self.translation is None or self.failed or self.warnings:
            return []
        return [Remembered(source, self.model, self.basis, self.translation)]


@dataclass(slots=True)
class Unit:
    """A text, which is translated once for all the segments that have it."""

    source: str
    basis: str
    kind: str
    speaker: str
    positions: list[int]
    ids: list[int]

    @property
    def characters(self) -> int:
        return len(self.source) * len(self.positions)


@dataclass(frozen=True)
class Worklist:
    """What to ask the model next for one job."""

    job: str
    version: object
    """It differs once the job has to be planned again."""
    recipe: Recipe
    units: list[Unit]
    context: list[str | None]
    """For each segment near the units, the translation that can serve as context, if it has one."""
    characters: int
    """Of all that is due, whether among `units` or after them."""


class Backlog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.wake: Callable[[], None] = lambda: None
        """Set by the scheduler, and called when there may be new work."""
        self.obstacle: Callable[[], Text] = Text
        """Set by the scheduler: what keeps queued jobs from running, if anything does."""

    def queued(self) -> list[str]:
        """The jobs that a server should work on, first come first."""
        if not self._store.path.exists():
            return []
        with self._store.reading() as db:
            return records.queued(db)

    def claim(self, job: str) -> BaseFileLock | None:
        """The right to work on a job, or None while another has it."""
        return self._store.claim(job)

    def plan(self, job: str, model: str | None) -> Worklist:
        """Take from memory all that it has, and list what comes next. With no units, the job is done.

        While names are due it lists them alone, so that the text can be told how they came out.
        """
        while True:
            with self._store.reading() as db:
                work, known = _plan(db, job, model)
            if known or not work.units:
                with self._store.writing(stepwise=True, durable=False) as db:
                    for some in db.steps(known):
                        if records.version(db, job) == work.version:
                            _store_due(db, work.recipe, some)
                    if not records.row(db, job)["pending"]:
                        records.finish(db, job)
                        return Worklist(job, work.version, work.recipe, [], [], 0)
                    for unit, answer in known:
                        for position in unit.positions if unit.kind != "name" else ():
                            work.context[position] = answer.translation
            if work.units:
                return work

    def record(self, work: Worklist, finished: Iterable[tuple[Unit, str, Answer]]) -> None:
        """Store what each model answered. A segment whose source or terms have changed meanwhile stays due."""
        answers = [(unit, answer._replace(model=model, basis=unit.basis)) for unit, model, answer in finished]
        with self._store.writing(durable=False) as db:
            if (job := records.find(db, work.job)) is None:
                return
            kept = [reply for unit, answer in answers for reply in answer.remembered(unit.source)]
            memory.remember(db, job["project"], kept)
            recipe = work.recipe
            if records.version(db, work.job) != work.version:
                recipe = for_job(db, job, [unit.source for unit, _ in answers])
                answers = [one for one in answers if one[0].basis == recipe.for_kind(one[0].kind).basis(one[0].source)]
            _store_due(db, recipe, [(unit, _agreed(db, job["project"], unit, answer)) for unit, answer in answers])

    def heartbeat(self, work: Worklist, speed: float, message: str = "") -> Interruption | None:
        """Say that the job is being worked on, or with a `message` why it waits."""
        with self._store.writing(durable=False) as db:
            job = records.find(db, work.job)
            if job is None or job["state"] not in records.ACTIVE:
                return "stopped"
            records.beat(db, work.job, speed, message)
            return "revised" if records.version(db, work.job) != work.version else None

    def leave(self, job: str, *, pause: bool = False) -> None:
        """Say that it is no longer worked on. With `pause`, a command's unfinished job is paused."""
        with self._store.writing() as db:
            records.leave(db, job, pause=pause)

    def fail(self, job: str, message: str) -> None:
        with self._store.writing() as db:
            records.set_state(db, job, "failed", message)


def known_without_model(
    db: Database, project: str, recipe: Recipe, rows: Sequence[Row]
) -> dict[tuple[str, str], Answer]:
    """By kind and source: people's translations, and the glossary's for the names that it has."""
    known = {}
    for kind in {row["kind"] for row in rows}:
        sources = {row["source"] for row in rows if row["kind"] == kind}
        for source, text in memory.by_people(db, project, kind, sources).items():
            known[kind, source] = Answer(text, model=PERSON)
        for source in sources if kind == "name" else ():
            terms = recipe.for_kind(kind).terms_in(source)
            if terms and terms[0].source == source:
                known[kind, source] = Answer(targets(terms[0])[0], basis=recipe.for_kind(kind).basis(source))
    return known


def recall(db: Database, project: str, recipe: Recipe, model: str | None, sources: Iterable[str]) -> dict[str, Answer]:
    """What the model has said to these texts, under the terms, names and rules that hold for them now."""
    answers = {}
    for source, replies in memory.by_model(db, project, model or "", sources).items():
        basis = recipe.basis(source)
        valid = (reply for made, reply in replies.items() if made in recipe.bases(source, reply))
        if (reply := replies.get(basis) or next(valid, None)) is not None:
            answers[source] = Answer(reply, model=model or "", basis=basis)
    return answers


def store_answers(db: Database, recipe: Recipe, answered: Iterable[tuple[Row, Answer]]) -> None:
    """Give segments their translations. A failure leaves an older one."""
    pairs = list(answered)
    rows: list[Row] = []
    revisions = []
    for revision, (old, answer) in enumerate(pairs, db.tick(len(pairs) + 1)):
        row = old | {"state": "failed" if answer.failed else "done", "warnings": answer.warnings}
        row |= {"model": answer.model, "basis": answer.basis}
        if (reply := answer.translation) is not None:
            text = reply if answer.model == PERSON else recipe.finish(old["source"], reply)
            row |= {"translation": text, "reply": None if text == reply else reply}
        if answer.model == PERSON:
            row["warnings"] = warnings_of(recipe, row | {"edit": reply, "origin": PERSON})
        if row["translation"] != old["translation"]:
            origin, author = ("memory", "") if answer.model == PERSON else ("model", answer.model.partition("|")[0])
            revisions.append(Revision(old["job"], old["id"], revision, origin, author, time.time(), row["translation"]))
            if old["edit"] is None:
                row |= {"revision": revision, "review": None if old["clash"] is None else old["review"]}
        rows.append(row)
    segments.write(db, rows, (*MODEL_WORK, "review"))
    history.add(db, revisions)
    names = [row for row in rows if row["kind"] == "name" and row["model"] != PERSON and not row["warnings"]]
    projects.note_guesses(db, {(row["project"], row["source"], row["translation"]) for row in names})


def _plan(db: Database, job: str, model: str | None) -> tuple[Worklist, list[tuple[Unit, Answer]]]:
    """The next units that need the model, and those among the same segments that do not."""
    found = records.row(db, job)
    rows = segments.due(db, found["edition"], _LONGEST_WORKLIST) if found["pending"] else []
    recipe = for_job(db, found, [row["source"] for row in rows]).for_kind(rows[0]["kind"] if rows else "text")
    by_people = known_without_model(db, found["project"], recipe, rows)
    units: dict[tuple[str, Answer | None], Unit] = {}
    for row in rows:
        key = row["source"], by_people.get((row["kind"], row["source"]))
        unit = units.get(key) or units.setdefault(
            key, Unit(key[0], recipe.basis(key[0]), "text", row["speaker"], [], [])
        )
        unit.positions.append(row["position"])
        unit.ids.append(row["id"])
        if row["kind"] != "text":
            unit.kind = row["kind"]
    remembered = recall(db, found["project"], recipe, model, [source for source, answer in units if answer is None])
    known, unknown = [], []
    for (source, answer), unit in units.items():
        if answer := answer or remembered.get(source):
            known.append((unit, answer._replace(model=answer.model or model or "")))
        else:
            unknown.append(unit)
    context: list[str | None] = [None] * found["segments"]
    if unknown:
        start, end = max(rows[0]["position"] - CONTEXT, 0), rows[-1]["position"] + 1
        context[start:end] = segments.settled_texts(db, found["edition"], start, end)
    characters = found["characters_left"] - sum(unit.characters for unit, _ in known)
    return Worklist(job, records.version(db, job), recipe, unknown, context, characters), known


def _store_due(db: Database, recipe: Recipe, answers: Sequence[tuple[Unit, Answer]]) -> None:
    rows = segments.find(db, [segment for unit, _ in answers for segment in unit.ids])
    answered = [
        (row, answer)
        for unit, answer in answers
        for segment in unit.ids
        if (row := rows.pop(segment, None)) and row["state"] == "due" and row["source"] == unit.source
    ]
    store_answers(db, recipe, answered)


def _agreed(db: Database, project: str, unit: Unit, answer: Answer) -> Answer:
    """Another file may have been given this name or heading meanwhile, and the first spelling holds."""
    if unit.kind == "text":
        return answer
    reply = memory.by_model(db, project, answer.model, [unit.source]).get(unit.source, {}).get(unit.basis)
    return answer if reply is None else Answer(reply, model=answer.model, basis=answer.basis)
