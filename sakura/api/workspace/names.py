"""/v1/names: propose glossary entries for the names in some jobs."""

from contextlib import suppress
from typing import Annotated, Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field, StringConstraints

from sakura.api.generation.replies import client_gone
from sakura.api.http.bodies import Strict, json_body
from sakura.api.openapi import returns
from sakura.api.terms import MAX_TERMS, Cell
from sakura.errors import Cancelled
from sakura.i18n import msg
from sakura.infers.supervisor import Supervisor
from sakura.jobs.renderings import rendered
from sakura.jobs.workspace import Workspace
from sakura.models.downloads.files import DownloadFailed
from sakura.names.dictionary import WHEEL, Dictionary
from sakura.names.proposal import Proposal
from sakura.settings import Settings
from sakura.translate import Translator

Words = Annotated[list[Annotated[Cell, StringConstraints(min_length=1)]], Field(max_length=MAX_TERMS, fail_fast=True)]


class NameScan(Strict):
    jobs: list[str] = Field(min_length=1, max_length=10_000, fail_fast=True, description="Ids of the jobs to read.")
    glossary: str | None = Field(None, description="Leave out its entries, as well as those of the jobs' own.")
    min_count: int = Field(2, ge=1)
    limit: int = Field(200, ge=1, le=2000)
    translate: bool = Field(True, description="Have the model propose a target for each.")


class Rejections(Strict):
    add: Words = Field([], description="Words that the scan is not to propose again.")
    remove: Words = Field([], description="Words that it may.")


def routes(workspace: Workspace, engine: Supervisor, translator: Translator, settings: Settings) -> Blueprint:
    blueprint = Blueprint("names", __name__, url_prefix="/v1")
    dictionary, names = Dictionary(settings), workspace.names
    downloaded = 0

    def dictionary_state() -> dict[str, Any]:
        return {"installed": dictionary.installed, "size": WHEEL.size, "downloaded": downloaded}

    def install() -> None:
        gone = client_gone()

        def report(done: int, _: int) -> None:
            nonlocal downloaded
            downloaded = done
            if gone():
                raise Cancelled(msg("The download was stopped. What has arrived is kept."))

        dictionary.install(report)

    @blueprint.post("/names")
    @returns(list[Proposal], total=int, dictionary=dict[str, int | bool])
    @json_body(NameScan)
    def propose(body: NameScan) -> ResponseReturnValue:
        """Propose glossary entries for the names and terms that recur in some jobs. No glossary is changed."""
        jobs = list(dict.fromkeys(body.jobs))
        project, corpus = workspace.jobs.get(jobs[0]).project, names.corpus(jobs)
        if settings.yes and not dictionary.installed:
            with suppress(DownloadFailed):  # The reply says that the scan had none.
                install()
        analyser = dictionary.analyser()
        found, recipe = names.propose(project, corpus, body.min_count, analyser, jobs=jobs, glossary=body.glossary)
        proposals = found[: body.limit]
        if body.translate and proposals:
            proposals = rendered(workspace.memory, project, engine, translator, recipe, proposals, client_gone())
        return {"total": len(found), "data": proposals, "dictionary": dictionary_state()}

    @blueprint.get("/names/dictionary")
    def show_dictionary() -> ResponseReturnValue:
        """Tell whether the scan has its dictionary, and how far a download of it has got."""
        return dictionary_state()

    @blueprint.post("/names/dictionary")
    def fetch_dictionary() -> ResponseReturnValue:
        """Download the scan's dictionary, and answer when it is there. Hanging up pauses the download."""
        install()
        return dictionary_state()

    @blueprint.get("/projects/<project>/rejected_names")
    @returns(list[str])
    def rejected(project: str) -> ResponseReturnValue:
        """List the words that the scan does not propose for a project."""
        return {"data": names.rejected(project)}

    @blueprint.patch("/projects/<project>/rejected_names")
    @returns(list[str])
    @json_body(Rejections)
    def reject(project: str, body: Rejections) -> ResponseReturnValue:
        """Add to those words, or take some out."""
        names.reject(project, body.add, body.remove)
        return rejected(project)

    return blueprint
