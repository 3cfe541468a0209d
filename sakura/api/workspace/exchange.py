"""/v1/import, and the export of a project or a job."""

from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Literal

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field

from sakura.api.http.audience import audience
from sakura.api.http.bodies import Strict, query_string
from sakura.api.http.uploads import FILE, Upload, attachment, upload_body
from sakura.api.openapi import answers, returns
from sakura.api.workspace.scopes import author, scoped
from sakura.formats import MAX_FILE_BYTES
from sakura.jobs.exchange.kinds import Kind
from sakura.jobs.exchange.report import Report
from sakura.jobs.exchange.transfers import ImportOptions
from sakura.jobs.store.records import Scope
from sakura.jobs.workspace import Workspace
from sakura.settings.files import Encoding, ProjectName


class Export(Strict):
    format: Literal["sakura", "xlsx", "csv", "xlf", "xliff", "tmx"] = Field(
        "xlsx", description="`sakura` is a bundle of a whole project."
    )


class ImportForm(Strict):
    project: ProjectName | None = Field(
        None,
        description="An id or a name. A missing one is created. "
        "Default: a bundle's own, the one that a sheet was exported from, or the default project.",
    )
    job: str | None = Field(None, description="The job that the file is an older translation of.")
    kind: Kind | None = Field(None, description="What the file holds. Default: detected.")
    encoding: Encoding = Field(None, description="Of a text file. Default: detected.")
    dry_run: bool = Field(False, description="Only report what it would do.")


def routes(workspace: Workspace) -> Blueprint:
    blueprint = Blueprint("exchange", __name__, url_prefix="/v1")

    @scoped(blueprint, "GET", "/export")
    @answers(200, FILE)
    @query_string(Export)
    def export(scope: Scope, query: Export) -> ResponseReturnValue:
        """Download the work as a bundle, a sheet, XLIFF or TMX."""
        if scope.job is None:
            title = workspace.projects.get(scope.project or "").name
        else:
            title = PurePosixPath(workspace.jobs.get(scope.job).name).stem
        with workspace.jobs.parsing:
            data = workspace.exchange.export(scope, f"export.{query.format}", audience.get())
            return attachment(f"{title}.{query.format}", data)

    @blueprint.post("/import")
    @returns(Report)
    @upload_body(ImportForm, MAX_FILE_BYTES)
    def import_file(file: Upload, form: ImportForm) -> ResponseReturnValue:
        """Take in a bundle, translated lines, an older translation, a glossary or rules, as one change."""
        options = ImportOptions(**form.model_dump(), author=author())
        with workspace.jobs.parsing:
            return asdict(workspace.exchange.import_file(file.name, file.read(), options))

    return blueprint
