"""Whatever is done, in whatever order, no text that a person wrote is lost or on another line.

The test knows which line is which, though the store sees only their texts. Lines that recur in a script are kept
apart by one that does not, so that an edition always tells which of them it has.
"""

import os
import random
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from sakura.errors import Conflict
from sakura.jobs.backlog import Answer
from sakura.jobs.parts.glossaries import Put
from sakura.jobs.parts.segments import Place, Replacement
from sakura.jobs.store.records import Scope
from sakura.jobs.workspace import Workspace
from sakura.types import Term
from tests.jobs.helpers import chinese, text_of

UN = "「うん」"
KANJI = bytes(byte for row in range(0xB0, 0xCF) for cell in range(0xA1, 0xFF) for byte in (row, cell)).decode("euc-jp")
picks = st.integers(0, 1000)


@dataclass
class Book:
    job: str
    project: str
    lines: dict
    """Each line's present source, by a name of the test's own."""
    edits: dict = field(default_factory=dict)
    """What each line should show, whether or not the present edition has it."""
    written: set = field(default_factory=set)
    ids: dict = field(default_factory=dict)


def pick(items, number):
    return list(items)[number % len(items)]


@seed(int(os.environ.get("FUZZ_SEED", "0")))
class Proofreading(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.workspace = Workspace(Path(self.folder.name))
        self.projects = ["default", self.workspace.projects.create("系列").id]
        self.books, self.seen, self.in_flight = [], [], []
        self.changes, self.owners = {}, {}
        self.count = 0

    def teardown(self):
        self.workspace.close()
        self.folder.cleanup()

    def passage(self):
        """A line that is like no other, and perhaps a reply that is like many."""
        self.count += 1
        letters = KANJI[8 * self.count :][:8]
        reply = {(self.count, "reply"): UN} if self.count % 2 else {}
        return {(self.count, "line"): f"ルカが{letters}だ。"} | reply

    def files(self, lines):
        return {"book.txt": text_of(lines.values()).encode()}

    def segments(self, book):
        return dict(zip(book.lines, self.workspace.segments.page(book.job).data, strict=True))

    def set_edits(self, change, texts):
        """`texts` are by book and line."""
        if change:
            self.changes[change] = [(book, line, book.edits.get(line), text) for book, line, text in texts]
        for book, line, text in texts:
            book.edits[line] = text
            book.written.add((line, text))

    @initialize()
    def begin(self):
        self.upload(1)

    @precondition(lambda self: len(self.books) < 3)
    @rule(project=picks)
    def upload(self, project):
        lines, project = self.passage() | self.passage() | self.passage(), pick(self.projects, project)
        self.books.append(Book(self.workspace.jobs.add(self.files(lines), project=project).job, project, lines))

    @rule(book=picks)
    def ask_the_model(self, book):
        self.in_flight.append(self.workspace.backlog.plan(pick(self.books, book).job, "model"))

    @precondition(lambda self: self.in_flight)
    @rule()
    def hear_the_model(self):
        work = self.in_flight.pop(0)
        self.workspace.backlog.record(work, [(unit, "model", Answer(chinese(unit.source))) for unit in work.units])

    @rule(book=picks, line=picks)
    def look(self, book, line):
        book = pick(self.books, book)
        self.seen.append((book, *pick(self.segments(book).items(), line)))

    @rule(book=picks, line=picks, take_back=st.sampled_from([False, False, False, True]))
    def edit(self, book, line, take_back):
        self.look(book, line)
        self.save(-1, take_back)

    @precondition(lambda self: self.seen)
    @rule(which=picks, take_back=st.booleans())
    def save(self, which, take_back):
        """By the index that was seen, however much has happened since."""
        book, line, seen = self.seen.pop(which % len(self.seen))
        self.count += 1
        text, now = None if take_back else f"改{self.count}甲", self.segments(book).get(line)
        try:
            edited = self.workspace.segments.edit(Place(book.job, seen.index), text, seen.revision)
        except Conflict:
            assert now is None or (now.index, now.revision) != (seen.index, seen.revision)
        else:
            assert (now.index, now.source, now.text) == (seen.index, seen.source, seen.text)
            self.set_edits(edited.change, [(book, line, text)])

    @rule(book=picks, line=picks)
    def review(self, book, line):
        self.workspace.segments.review(pick(self.segments(pick(self.books, book)).values(), line).id, True)

    @rule(book=picks, whole_project=st.booleans(), words=st.sampled_from(["甲乙", "乙甲", "。！"]))
    def replace(self, book, whole_project, words):
        book, (old, new) = pick(self.books, book), words
        books = [one for one in self.books if one.project == book.project] if whole_project else [book]
        texts = [
            (one, line, segment.text.replace(old, new))
            for one in books
            for line, segment in self.segments(one).items()
            if old in (segment.text or "")
        ]
        scope = Scope(project=book.project) if whole_project else Scope(book.job)
        self.set_edits(self.workspace.segments.replace(scope, Replacement(old, new, apply=True)).change, texts)

    @rule(book=picks, action=st.sampled_from(["add", "drop", "move", "reword", "unrelated"]), salt=picks)
    def new_edition(self, book, action, salt):
        book, chance = pick(self.books, book), random.Random(salt)
        passages = {}
        for line, source in book.lines.items():
            passages.setdefault(line[0], {})[line] = source
        passages = list(passages.values())
        chosen = passages[at := chance.randrange(len(passages))]
        if action in ("drop", "move"):
            del passages[at]
        if action == "move" or action == "add" or not passages:
            passages.insert(chance.randint(0, len(passages)), chosen if action == "move" else self.passage())
        if action == "reword":
            line = next(iter(chosen))
            chosen[line] = chosen[line][:-2] + chance.choice("だねよ") + "。"
        if action == "unrelated":
            passages = [{(self.count + 0.5, "line"): f"ソラ{KANJI[-self.count - 1] * 9}。"}]
            self.count += 1
        lines = {line: source for passage in passages for line, source in passage.items()}
        if self.could_be_mistaken(book, lines):
            return
        if change := self.workspace.jobs.new_edition(book.job, self.files(lines)).change:
            self.changes[change] = book, book.lines
        book.lines = lines

    def could_be_mistaken(self, book, lines):
        """A new reply is, for all that a file shows, one that has gone from the same spot or was the only one."""
        gone = [line for line in {*book.lines, *book.edits} if line not in lines and line[1] == "reply"]
        return gone and any(line not in book.lines and line[1] == "reply" for line in lines)

    @precondition(lambda self: self.changes)
    @rule(which=st.sampled_from([-1, -1, -1, -2, -3, 0]))
    def undo(self, which):
        done = self.changes[change := pick(self.changes, which)]
        if isinstance(done, tuple):
            (book, lines), listed = done, self.workspace.history.changes(Scope(done[0].job), limit=1000)
            if next(one for one in listed if one.id == change).undoable:
                self.changes[self.workspace.history.undo(change).change] = book, book.lines
                book.lines = lines
                del self.changes[change]
            return
        intact = [(book, line, old) for book, line, old, new in done if line in book.lines and book.edits[line] == new]
        if intact := [entry for entry in intact if entry[0] in self.books]:
            self.set_edits(self.workspace.history.undo(change).change, intact)
            del self.changes[change]
        else:
            with pytest.raises(Conflict):
                self.workspace.history.undo(change)

    @rule(project=picks, spelling=st.sampled_from(["露卡", "卢卡", ""]))
    def change_a_term(self, project, spelling):
        project = pick(self.projects, project)
        self.workspace.glossaries.change(self.workspace.projects.glossary(project), put=[Put(Term("ルカ", spelling))])
        self.workspace.jobs.outdated(self.workspace.jobs.ids(Scope(project=project)), redo=True)

    @rule(book=picks)
    def translate_afresh(self, book):
        self.workspace.jobs.afresh(pick(self.books, book).job)

    @precondition(lambda self: len(self.books) > 1)
    @rule(book=picks, forget=st.booleans())
    def delete(self, book, forget):
        book = self.books.pop(book % len(self.books))
        self.workspace.jobs.delete(book.job, forget=forget)
        left = {
            one.id
            for project in self.projects
            for one in self.workspace.history.changes(Scope(project=project), limit=1000)
        }
        self.changes = {change: done for change, done in self.changes.items() if change in left}
        self.seen = [entry for entry in self.seen if entry[0] is not book]

    @rule()
    def restart(self):
        self.workspace.close()
        self.workspace = Workspace(Path(self.folder.name))

    @invariant()
    def every_text_is_on_its_line_or_listed(self):
        for book in self.books:
            shown = self.segments(book)
            assert {line: segment.source for line, segment in shown.items()} == book.lines
            assert {line: segment.edit for line, segment in shown.items()} == {
                line: book.edits.get(line) for line in book.lines
            }
            lost = Counter(text for line, text in book.edits.items() if text and line not in book.lines)
            assert Counter(stray.edit for stray in self.workspace.segments.strays(book.job)) == lost
            for line, segment in shown.items():
                assert segment.translation in (None, chinese(segment.source))
                assert book.ids.setdefault(line, segment.id) == segment.id
                assert self.owners.setdefault(segment.revision, segment.id) == segment.id
                past = self.workspace.segments.history(segment.id)
                people = {one["text"] for one in past if one["origin"] != "model"}
                assert people - {None} == {text for at, text in book.written if at == line} - {None}

    @invariant()
    def progress_counts_what_is_shown(self):
        for book in self.books:
            job, shown = self.workspace.jobs.get(book.job), self.segments(book).values()
            assert (job.pending, job.edited, job.doubtful, job.reviewed, job.to_review) == (
                sum(segment.state == "pending" for segment in shown),
                sum(segment.edit is not None for segment in shown),
                sum(bool(segment.warnings) for segment in shown),
                sum(segment.reviewed for segment in shown),
                sum(segment.to_review for segment in shown),
            )


TestProofreading = Proofreading.TestCase
TestProofreading.settings = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "20")),
    stateful_step_count=40,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # Shrinking a run of transactions takes many minutes.
    suppress_health_check=list(HealthCheck),
)
