"""Projects: a series or a game, with its jobs, rules, speakers' names and memory."""

from types import EllipsisType

from sakura.errors import Conflict
from sakura.i18n import msg
from sakura.jobs.parts.jobs import Jobs
from sakura.jobs.parts.segments import set_text
from sakura.jobs.recipe import parse_rules
from sakura.jobs.store import deletion, glossaries, projects, records, segments
from sakura.jobs.store.database import Database, NotFound, Store
from sakura.jobs.store.projects import DEFAULT_PROJECT, Project, Speaker
from sakura.jobs.store.records import Scope


class Projects:
    def __init__(self, store: Store, jobs: Jobs) -> None:
        self._store, self._jobs = store, jobs

    def listing(self) -> list[Project]:
        with self._store.reading() as db:
            return projects.listing(db)

    def get(self, project: str) -> Project:
        with self._store.reading() as db:
            return projects.get(db, project)

    def named(self, name: str | None, *, create: bool = True) -> Project:
        """The project with this name, or else this id. No name is the default project."""
        name = name or DEFAULT_PROJECT
        with self._store.reading() as db:
            if project := projects.find(db, name):
                return projects.get(db, project)
        if not create:
            raise projects.missing(name)
        with self._store.writing() as db:
            return projects.get(db, projects.find(db, name) or create_project(db, name))

    def create(self, name: str, glossary: str | None = None) -> Project:
        with self._store.writing() as db:
            return projects.get(db, create_project(db, name, glossary))

    def change(
        self,
        project: str,
        *,
        name: str | None = None,
        glossary: str | EllipsisType | None = ...,
        rules: str | None = None,
        revision: int | None = None,
    ) -> Project:
        """`rules` are the text of a rules file. What is translated already stays until it is redone."""
        with self._store.writing() as db:
            old = projects.row(db, project)
            if revision not in (None, old["revision"]):
                message = msg("The project has changed since you saw it, so nothing is saved. Compare the two.")
                raise Conflict(message, project=projects.get(db, project))
            if name is not None:
                projects.rename(db, project, name)
            if glossary is not ...:
                projects.set_glossary(db, project, glossary if glossary is None else glossaries.get(db, glossary).id)
            recut = rules is not None and parse_rules(rules).reading != parse_rules(old["rules"]).reading
            if rules is not None:
                projects.set_rules(db, project, rules)
        for job in self._jobs.ids(Scope(project=project)) if recut else ():
            self._jobs.document(job)
        return self.get(project)

    def glossary(self, project: str) -> str:
        """The id of its glossary, which is made if it has none."""
        with self._store.writing() as db:
            return glossary_of(db, project)

    def delete(self, project: str) -> None:
        """With its jobs and its memory. Its glossary stays, if that has terms or another user."""
        with deletion.deleting(self._store) as db:
            glossary = projects.row(db, project)["glossary"]
            deletion.sweep_memory(db, project)
            for job in records.in_project(db, project):
                deletion.discard_job(db, job["id"], forget=True)
            projects.delete(db, project)
            unused = glossary and not (glossaries.projects(db, glossary) or glossaries.jobs(db, glossary))
            if unused and not glossaries.get(db, glossary).size:
                glossaries.delete(db, glossary)

    def speakers(self, project: str) -> list[Speaker]:
        with self._store.reading() as db:
            return projects.speakers(db, project)

    def rename_speaker(
        self, project: str, source: str, target: str | None, author: str = "", seen: str | EllipsisType | None = ...
    ) -> int | None:
        """Edit all its name tags, as one change. It is refused if its name is no longer the one `seen`."""
        with self._store.writing() as db:
            speaker = next((found for found in projects.speakers(db, project) if found.source == source), None)
            if speaker is None:
                raise NotFound(
                    msg(
                        "No file of the project has a speaker named {name}. List the speakers again.", name=source
                    ).on_page(msg("No file of the project has a speaker named {name}. Reload the page.", name=source))
                )
            if seen not in (..., speaker.target):
                raise Conflict(
                    msg("The name has changed since you saw it, so nothing is saved. Compare the two."), speaker=speaker
                )
            return set_text(db, segments.twins(db, project, None, "name", source), target, author)


def create_project(db: Database, name: str, glossary: str | None = None) -> str:
    """Without a glossary to share, it gets a new one."""
    project = projects.create(db, name, glossary and glossaries.get(db, glossary).id)
    glossary_of(db, project)
    return project


def glossary_of(db: Database, project: str) -> str:
    found = projects.row(db, project)
    if found["glossary"] is None:
        found["glossary"] = glossaries.create(db, glossaries.free_name(db, found["name"]))
        projects.set_glossary(db, project, found["glossary"])
    return str(found["glossary"])
