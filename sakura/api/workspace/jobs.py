"""/v1/jobs: files that the server translates in the background."""

from dataclasses import asdict, replace
from pathlib import PurePosixPath
from typing import Any

from flask import Blueprint, Flask
from flask.typing import ResponseReturnValue
from pydantic import Field

from sakura.api import errors
from sakura.api.generation.replies import client_gone
from sakura.api.http.bodies import Strict, json_body, query_string
from sakura.api.http.uploads import FILE, Upload, attachment, upload_body, zipped
from sakura.api.openapi import JSON, answers, returns
from sakura.api.workspace import exchange, games, glossaries, names, projects, segments
from sakura.api.workspace.scopes import Number, author, scoped
from sakura.errors import BadRequest, Conflict
from sakura.formats import MAX_FILE_BYTES, SUFFIXES
from sakura.formats.account import tally
from sakura.i18n import msg
from sakura.infers.supervisor import Supervisor
from sakura.jobs.parts.memory import model_key
from sakura.jobs.recipe import Recipe
from sakura.jobs.store.records import Job, Scope
from sakura.jobs.workspace import Workspace
from sakura.settings import Settings
from sakura.settings.files import Encoding
from sakura.translate import Translator


class Reading(Strict):
    encoding: Encoding = Field(None, description="Of a text file. Default: detected.")


class NewEdition(Reading):
    dry_run: bool = Field(False, description="Only tell what it would do.")


class NewJob(Reading):
    project: str | None = Field(None, description="The name or id of a project. Default: the server's --project.")
    glossary: str | None = Field(None, description="The id of a named glossary, which outranks the project's.")
    translate_title: bool | None = Field(None, description="Whether the book's own title is translated.")
    keep_speakers: bool = Field(False, description="Leave speakers' names in a game's file as they are.")
    from_keys: bool = Field(False, description="Translate a game table from its keys, whatever its values are.")
    paused: bool = Field(False, description="Wait for `resume`, as when names are to be reviewed first.")


class JobQuery(Strict):
    project: str | None = Field(None, description="Only the jobs of the project with this name or id.")
    search: str = Field("", description="Only jobs with this in their names.")
    offset: Number = 0
    limit: Number | None = Field(None, description="Default: all.")


class JobChange(Strict):
    glossary: str | None = Field(None, description="The id of a named glossary, or null for none.")
    project: str | None = Field(None, description="The name or id of a project to move it to.")
    rules: str | None = Field(None, description="In place of those that it took from --rules at its upload.")


class Outdated(Strict):
    other_models: bool = Field(False, description="Also what any model but the loaded one translated.")


class Deletion(Strict):
    forget: bool = Field(False, description="Take its lines out of translation memory too.")


class Download(Strict):
    bilingual: bool = False
    traditional: bool = False


def register(app: Flask, engine: Supervisor, settings: Settings, translator: Translator) -> None:
    """Add the job and glossary routes, and go on with the jobs that an earlier server left."""
    recipe = Recipe(
        settings.encoding, settings.translate_title, translator.guard, translator.glossary, translator.rules
    ).reading_games(settings.keep_speakers, settings.from_keys)
    workspace = app.extensions["jobs"] = Workspace(settings.data_folder, recipe)
    workspace.start(engine, translator)
    app.register_error_handler(Conflict, _conflict)
    app.register_blueprint(_job_routes(workspace, settings.project))
    app.register_blueprint(_control_routes(workspace, engine))
    app.register_blueprint(projects.routes(workspace))
    app.register_blueprint(segments.routes(workspace))
    app.register_blueprint(segments.segment_routes(workspace, engine, translator))
    app.register_blueprint(glossaries.routes(workspace))
    app.register_blueprint(games.routes(workspace, settings))
    app.register_blueprint(names.routes(workspace, engine, translator, settings))
    app.register_blueprint(exchange.routes(workspace))


def _job_routes(workspace: Workspace, own_project: str | None) -> Blueprint:
    blueprint = Blueprint("jobs", __name__, url_prefix="/v1/jobs")

    def project_named(name: str) -> str:
        return workspace.projects.named(name, create=False).id

    @blueprint.post("")
    @answers(201, JSON)
    @returns(Job)
    @upload_body(NewJob, MAX_FILE_BYTES)
    def create(file: Upload, form: NewJob) -> ResponseReturnValue:
        """Upload a file to translate."""
        chosen: dict[str, Any] = form.model_dump(include={"encoding", "translate_title"}, exclude_none=True)
        recipe = replace(workspace.recipe, **chosen).reading_games(form.keep_speakers, form.from_keys)
        project = project_named(form.project) if form.project else workspace.projects.named(own_project).id
        with workspace.jobs.parsing:
            files = {file.name: file.read()}
            job = workspace.jobs.add(
                files, project=project, recipe=recipe, glossary=form.glossary, paused=form.paused
            ).job
        return asdict(workspace.jobs.get(job)), 201, {"Location": f"/v1/jobs/{job}"}

    @blueprint.get("")
    @returns(list[Job], total=int, suffixes=list[str], max_bytes=int)
    @query_string(JobQuery)
    def listing(query: JobQuery) -> ResponseReturnValue:
        """List the jobs, newest first, with what an upload may be."""
        project, limit = query.project and project_named(query.project), -1 if query.limit is None else query.limit
        total, jobs = workspace.jobs.page(project or None, query.search, query.offset, limit)
        return {"data": [vars(job) for job in jobs], "total": total, "suffixes": SUFFIXES, "max_bytes": MAX_FILE_BYTES}

    @blueprint.get("/<job>")
    @returns(Job)
    def show(job: str) -> ResponseReturnValue:
        """Get a job's state and progress."""
        return asdict(workspace.jobs.get(job))

    @blueprint.patch("/<job>")
    @returns(Job)
    @json_body(JobChange)
    def change(job: str, body: JobChange) -> ResponseReturnValue:
        """Set a job's glossary, project or rules. What is translated already stays until `redo`."""
        if not body.model_fields_set:
            raise BadRequest(msg("Send a `glossary`, a `project` or `rules`."), "glossary")
        changes = body.model_dump(exclude_unset=True) | {"project": body.project and project_named(body.project)}
        workspace.jobs.change(job, **changes)
        return asdict(workspace.jobs.get(job))

    @blueprint.put("/<job>/source")
    @returns(Job, change=int | None, result=dict[str, int | bool])
    @upload_body(NewEdition, MAX_FILE_BYTES)
    def new_edition(job: str, file: Upload, form: NewEdition) -> ResponseReturnValue:
        """Upload a new edition. Edits are kept, and only changed lines are translated."""
        with workspace.jobs.parsing:
            files = {file.name: file.read()}
            result = asdict(workspace.jobs.new_edition(job, files, form.encoding, author(), dry_run=form.dry_run))
        del result["job"]
        return asdict(workspace.jobs.get(job)) | {"change": result.pop("change"), "result": result}

    @blueprint.get("/<job>/report")
    def report(job: str) -> ResponseReturnValue:
        """List the Japanese in a job's file that is kept or dropped on purpose, and the warnings about the file."""
        with workspace.jobs.parsing:
            document = workspace.jobs.document(job)
        return {"omissions": tally(document.omissions), "notices": [notice._asdict() for notice in document.notices]}

    @blueprint.get("/<job>/download")
    @answers(200, FILE)
    @query_string(Download)
    def download(job: str, query: Download) -> ResponseReturnValue:
        """Download the translation as it stands. Lines that are not translated yet stay in Japanese."""
        with workspace.jobs.parsing:
            files = workspace.jobs.render(job, bilingual=query.bilingual, traditional=query.traditional)
        name, data = next(iter(files.items())) if len(files) == 1 else (f"{job}.zip", zipped(files))
        path = PurePosixPath(name)
        form = "_bilingual" * query.bilingual + "_traditional" * query.traditional or "_translated"
        return attachment(path.stem + form + path.suffix, data)

    @blueprint.delete("/<job>")
    @answers(204)
    @query_string(Deletion)
    def delete(job: str, query: Deletion) -> ResponseReturnValue:
        """Delete a job, with its source and its edits."""
        workspace.jobs.delete(job, forget=query.forget)
        return "", 204

    return blueprint


def _control_routes(workspace: Workspace, engine: Supervisor) -> Blueprint:
    blueprint = Blueprint("job_control", __name__, url_prefix="/v1")

    def loaded_model(wanted: Outdated) -> str | None:
        return model_key(engine.model) if wanted.other_models else None

    @blueprint.post("/jobs/<job>/pause")
    @returns(Job)
    def pause(job: str) -> ResponseReturnValue:
        """Stop a job for now."""
        workspace.jobs.pause(job)
        return asdict(workspace.jobs.get(job))

    @blueprint.post("/jobs/<job>/cancel")
    @returns(Job)
    def cancel(job: str) -> ResponseReturnValue:
        """Give a job up. What is translated is kept until the job is deleted."""
        workspace.jobs.cancel(job)
        return asdict(workspace.jobs.get(job))

    @blueprint.post("/jobs/<job>/resume")
    @returns(Job)
    def resume(job: str) -> ResponseReturnValue:
        """Go on with a job, and try its untranslated lines again."""
        workspace.jobs.resume(job)
        return asdict(workspace.jobs.get(job))

    @blueprint.post("/jobs/<job>/afresh")
    @returns(Job)
    def afresh(job: str) -> ResponseReturnValue:
        """Translate every segment again, and not from memory. Edits stay."""
        workspace.jobs.afresh(job)
        return asdict(workspace.jobs.get(job))

    @scoped(blueprint, "GET", "/redo")
    @query_string(Outdated)
    def outdated(scope: Scope, query: Outdated) -> ResponseReturnValue:
        """Count the segments whose terms, names or rules have changed since they were written."""
        return workspace.jobs.outdated(workspace.jobs.ids(scope), model=loaded_model(query), cancelled=client_gone())

    @scoped(blueprint, "POST", "/redo")
    @query_string(Outdated)
    def redo(scope: Scope, query: Outdated) -> ResponseReturnValue:
        """Translate just those segments again."""
        return workspace.jobs.outdated(workspace.jobs.ids(scope), redo=True, model=loaded_model(query))

    return blueprint


def _conflict(error: Conflict) -> ResponseReturnValue:
    status, body = errors.describe(error)
    return body | error.present, status
