"""Games: each is a project with a job for every file that has Japanese, and what else its patch needs."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sakura.errors import FileError
from sakura.formats.account import Notice
from sakura.formats.base import clean
from sakura.formats.games.facts import FACTS_FILE, EngineFile
from sakura.formats.traditional import to_traditional
from sakura.games.copy import Record
from sakura.games.detection import ENGINES
from sakura.games.engine import Engine, GameFiles, Patch, Survey, Translated
from sakura.games.fonts import Font, parse_font
from sakura.games.patch import Result, Spelling, agree, make_patch
from sakura.i18n import Text, msg, recognized
from sakura.jobs.parts.jobs import Jobs
from sakura.jobs.parts.parsed import ParsedDocuments
from sakura.jobs.parts.projects import create_project
from sakura.jobs.parts.segments import Segments
from sakura.jobs.recipe import Recipe
from sakura.jobs.store import games, projects
from sakura.jobs.store.database import NotFound, Store

_GAME, _FONT, _SUPPORT, _COPY = "game", "font", "file:", "copy:"


@dataclass(frozen=True)
class Game:
    """The version that was added last."""

    project: str
    engine: str
    title: str
    origin: str
    """The folder that a command read it from."""
    files: list[str] = field(default_factory=list)
    """The keys of its jobs. A file that only an earlier version had keeps its job, if that has edits."""
    support: list[str] = field(default_factory=list)
    linked: Sequence[str] = ()
    ids: Sequence[str] = ()
    notices: list[Any] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    """What is wrong with each file that could not be read."""

    @property
    def problems(self) -> list[Text]:
        """`unreadable` as messages, which storing has made plain English of."""
        return list(map(recognized, self.unreadable))


class Games:
    def __init__(self, store: Store, jobs: Jobs, segments: Segments) -> None:
        self._store, self._jobs, self._segments = store, jobs, segments

    def listing(self) -> list[Game]:
        with self._store.reading() as db:
            stored = games.of_all_projects(db, _GAME)
        return [Game(**json.loads(data) | {"project": project}) for project, data in stored.items()]

    def get(self, project: str) -> Game:
        if (data := self._read(project, _GAME)) is None:
            raise NotFound(
                msg("There is no game in a project {project}. It may have been deleted.", project=project).on_page(
                    msg("This game has been deleted. Reload the page.")
                )
            )
        return Game(**json.loads(data) | {"project": project})

    def project_for(self, name: str, engine: Engine, title: str, origin: str = "") -> str:
        """The project of the game in that folder, or of the same game in a folder of that name, or else a new one."""
        known = [game for game in self.listing() if game.engine == engine.id]
        if game := next((game for game in known if origin and game.origin == origin), None):
            return game.project
        same = {game.project for game in known if title and game.title == title}
        with self._store.writing() as db:
            for candidate in itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2))):
                if (project := projects.named(db, candidate)) is None or project in same:
                    break
            return project or create_project(db, candidate)

    def add(
        self,
        project: str,
        engine: Engine,
        files: GameFiles,
        survey: Survey,
        recipe: Recipe,
        *,
        origin: str = "",
        paused: bool = False,
        author: str = "",
        parsed: ParsedDocuments | None = None,
    ) -> Game:
        """A game, or a new version of the project's. A file that cannot be read is left out, and named.

        `parsed` is for handing to `patch`.
        """
        earlier = self.get(project).files if self._read(project, _GAME) else []
        facts = next(iter(survey.facts.values()))
        game = Game(project, engine.id, survey.title, origin, linked=facts.linked, ids=facts.ids)
        game.notices.extend(survey.notices)
        for name, facts in survey.facts.items():
            try:
                source = {name: files.data[name], FACTS_FILE: facts.encoded()}
                document = self._jobs.parse(project, source, recipe, quiet=True)
            except FileError as error:
                game.unreadable.append(str(error))
                continue
            if document.segments or document.omissions:
                options: dict[str, Any] = {"project": project, "recipe": recipe, "paused": paused, "author": author}
                # The write that ends this method puts them all on the disk.
                arrival = self._jobs.add(source, document=document, key=name, adopt=False, durable=False, **options)
                if parsed:
                    parsed.keep(arrival.job, document, sum(map(len, source.values())))
                game.files.append(name)
        game.support.extend(engine.matching(engine.support_files, files.data))
        with self._store.writing() as db:
            for name in game.support:
                games.put(db, project, _SUPPORT + name, files.data[name])
            games.put(db, project, _GAME, json.dumps(vars(game)).encode())
        self._retire(project, set(earlier) - set(game.files))
        return game

    def jobs(self, game: Game) -> dict[str, str]:
        """Their ids, by the names of their files. The user may have deleted some."""
        return {name: job for name in game.files if (job := self._jobs.find(game.project, name))}

    def font(self, project: str) -> Font | None:
        """The one that the user has chosen for it."""
        return parse_font(data, msg("The game's font")) if (data := self._read(project, _FONT)) else None

    def set_font(self, project: str, font: Font) -> None:
        self._write(project, _FONT, font.data)

    def patch(
        self, project: str, font: Font | None, *, traditional: bool = False, parsed: ParsedDocuments | None = None
    ) -> Result:
        """As the translation stands. What is not translated yet stays in Japanese."""
        game = self.get(project)
        engine, jobs = ENGINES[game.engine], list(self.jobs(game).values())
        protect = self._jobs.recipe(jobs[0]).rules.protect if jobs and traditional else ()

        def finished(texts: Sequence[str | None], codes: Sequence[str]) -> list[str | None]:
            cleaned = [text and clean(text) for text in texts]
            return to_traditional(cleaned, [*codes, *protect]) if traditional else cleaned

        def translated() -> Iterator[Translated]:
            for job in jobs:
                document = (parsed and parsed.take(job)) or self._jobs.document(job)
                assert isinstance(document, EngineFile)
                yield Translated(document, finished(self._segments.texts(job), document.protect))

        spellings: list[Spelling] = []
        for job in jobs:
            with self._store.reading() as db:
                rows = games.spellings(db, job, engine.shared_kind)
            texts = finished([text for _, text, _ in rows], engine.codes)
            spellings += (
                Spelling(source, text or "", edited) for (source, _, edited), text in zip(rows, texts, strict=True)
            )
        agreed, notices = agree(spellings, game.linked, game.ids)
        notices += [Notice(code, recognized(message), values) for code, message, values in game.notices]
        notices += [Notice("unreadable_file", problem, {"problem": problem}) for problem in game.problems]
        support = {name: self._read(project, _SUPPORT + name) or b"" for name in game.support}
        return make_patch(engine, translated(), agreed, Patch(support, notices=notices), font)

    def copy_record(self, project: str, copy: str) -> Record:
        record: Record = json.loads(self._read(project, _COPY + copy) or "{}")
        return record

    def set_copy_record(self, project: str, copy: str, record: Record) -> None:
        self._write(project, _COPY + copy, json.dumps(record).encode())

    def is_copy(self, copy: str) -> bool:
        with self._store.reading() as db:
            return bool(games.of_all_projects(db, _COPY + copy))

    def _retire(self, project: str, names: set[str]) -> None:
        jobs = [self._jobs.get(job) for name in names if (job := self._jobs.find(project, name))]
        if unedited := [job.id for job in jobs if not (job.edited or job.stray)]:
            self._jobs.delete(*unedited)

    def _read(self, project: str, name: str) -> bytes | None:
        with self._store.reading() as db:
            return games.get(db, project, name)

    def _write(self, project: str, name: str, data: bytes) -> None:
        with self._store.writing() as db:
            projects.row(db, project)
            games.put(db, project, name, data)
