"""/v1/projects: a series or a game, with its jobs, rules and speakers' names."""

from dataclasses import asdict

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field

from sakura.api.http.bodies import Strict, json_body
from sakura.api.openapi import JSON, answers, returns
from sakura.api.workspace.scopes import Number, author
from sakura.jobs.store.projects import Project, Speaker
from sakura.jobs.store.records import Scope
from sakura.jobs.workspace import Workspace
from sakura.settings.files import ProjectName


class NewProject(Strict):
    name: ProjectName
    glossary: str | None = Field(None, description="The id of a named glossary to share. Default: a new one.")


class ProjectChange(Strict):
    name: ProjectName | None = None
    glossary: str | None = Field(None, description="The id of a named glossary, or null for none.")
    rules: str | None = Field(None, description="As in a file for --rules.")
    revision: Number | None = Field(None, description="The one that you saw. If it is stale, nothing is changed.")


class SpeakerChange(Strict):
    source: str
    target: str | None = Field(description="Null takes the correction back.")
    seen: str | None = Field(None, description="The target that you saw. If it is stale, nothing is changed.")


def routes(workspace: Workspace) -> Blueprint:
    blueprint = Blueprint("projects", __name__, url_prefix="/v1/projects")
    projects = workspace.projects

    @blueprint.get("")
    @returns(list[Project])
    def listing() -> ResponseReturnValue:
        """List the projects with their progress, newest first."""
        return {"data": projects.listing()}

    @blueprint.post("")
    @answers(201, JSON)
    @returns(Project)
    @json_body(NewProject)
    def create(body: NewProject) -> ResponseReturnValue:
        """Create a project."""
        project = projects.create(body.name, body.glossary)
        return asdict(project), 201, {"Location": f"/v1/projects/{project.id}"}

    @blueprint.get("/<project>")
    @returns(Project)
    def show(project: str) -> ResponseReturnValue:
        """Get a project's progress and rules."""
        return asdict(projects.get(project))

    @blueprint.patch("/<project>")
    @returns(Project)
    @json_body(ProjectChange)
    def change(project: str, body: ProjectChange) -> ResponseReturnValue:
        """Rename a project, or set its glossary or its rules. What is translated already stays until `redo`."""
        return asdict(projects.change(project, **body.model_dump(exclude_unset=True)))

    @blueprint.delete("/<project>")
    @answers(204)
    def delete(project: str) -> ResponseReturnValue:
        """Delete a project, with its jobs and its memory. The default one is only emptied."""
        projects.delete(project)
        return "", 204

    @blueprint.post("/<project>/pause")
    @returns(Project)
    def pause(project: str) -> ResponseReturnValue:
        """Stop all of a project's jobs for now."""
        workspace.jobs.pause(*workspace.jobs.ids(Scope(project=project)))
        return asdict(projects.get(project))

    @blueprint.post("/<project>/resume")
    @returns(Project)
    def resume(project: str) -> ResponseReturnValue:
        """Go on with all of a project's jobs, and try their untranslated lines again."""
        workspace.jobs.resume(*workspace.jobs.ids(Scope(project=project)))
        return asdict(projects.get(project))

    @blueprint.get("/<project>/speakers")
    @returns(list[Speaker])
    def speakers(project: str) -> ResponseReturnValue:
        """List the speakers in a project's files, commonest first."""
        return {"data": projects.speakers(project)}

    @blueprint.put("/<project>/speakers")
    @returns(None, change=int | None)
    @json_body(SpeakerChange)
    def rename_speaker(project: str, body: SpeakerChange) -> ResponseReturnValue:
        """Correct a speaker's name in all of a project's files. Lines that mention it stay until `redo`."""
        return {"change": projects.rename_speaker(project, **body.model_dump(exclude_unset=True), author=author())}

    return blueprint
