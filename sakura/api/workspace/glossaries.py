"""/v1/glossaries: the terms that the volumes of a series share."""

from typing import Annotated, Any, Literal

from flask import Blueprint, Response
from flask.typing import ResponseReturnValue
from pydantic import Field, StringConstraints

from sakura.api.generation.replies import client_gone
from sakura.api.http.audience import localized
from sakura.api.http.bodies import Strict, json_body, query_string
from sakura.api.http.uploads import FILE, Upload, attachment, upload_body
from sakura.api.openapi import JSON, answers, returns
from sakura.api.terms import MAX_TERMS, Cell
from sakura.api.workspace.scopes import Number
from sakura.formats.glossary import parse_glossary, write_glossary
from sakura.formats.limits import MAX_GLOSSARY_BYTES
from sakura.i18n import Text
from sakura.jobs.parts.glossaries import Put
from sakura.jobs.store.glossaries import NamedGlossary
from sakura.jobs.workspace import Workspace
from sakura.settings.files import Encoding
from sakura.types import Term

Name = Annotated[Cell, StringConstraints(min_length=1, max_length=200)]


class Entry(Strict):
    source: Annotated[Cell, StringConstraints(min_length=1)]
    target: Cell = Field("", description="An entry with no target is kept, but not used.")
    note: Cell = ""
    gender: Cell = Field("", description="Like `kind` and `columns`, it stays as it is unless it is sent.")
    kind: Cell = ""
    columns: dict[Cell, Annotated[str, StringConstraints(max_length=32_767)]] = Field({}, max_length=1000)
    revision: Number | None = Field(None, description="The one that you saw, or 0 if you saw no such entry.")
    replaces: str | None = Field(None, description="The entry's former source, if that is what changes.")

    @property
    def term(self) -> Term:
        return Term(self.source, self.target, self.note, self.gender, self.kind, tuple(self.columns.items()))

    @property
    def put(self) -> Put:
        return Put(self.term, self.revision, self.replaces, {"gender", "kind", "columns"} - self.model_fields_set)


class Removal(Strict):
    source: str
    revision: Number | None = None


Entries = Annotated[list[Entry], Field(max_length=MAX_TERMS, fail_fast=True)]


class NewGlossary(Strict):
    name: Name
    terms: Entries = Field([])


class GlossaryChange(Strict):
    name: Name | None = None
    terms: Entries | None = Field(None, description="These in place of all that it has.")
    remove: list[str | Removal] = Field(
        [], max_length=MAX_TERMS, fail_fast=True, description="Sources of entries to take out."
    )
    put: Entries = Field([], description="Entries to add, or to replace those with the same source.")
    add: Entries = Field([], description="Entries to add, never replacing one that has a target.")
    revision: Number | None = Field(None, description="The glossary's that you saw, to refuse if any term has changed.")


class GlossaryQuery(Strict):
    since: Number = Field(0, description="List only the terms that have changed since this revision of the glossary.")


class BriefQuery(Strict):
    brief: bool = Field(False, description="List only the terms that were put or added, which is far quicker.")


class GlossaryImport(Strict):
    encoding: Encoding = Field(None, description="Of a text file. Default: detected.")
    overwrite: bool = Field(False, description="Let the file's entries replace those with the same source.")


class GlossaryExport(Strict):
    format: Literal["csv", "json", "tsv", "txt", "xlsx"] = "csv"


_CONTENTS = {"jobs": list[str], "projects": list[str], "terms": list[dict[str, Any]]}
"""The fields that a glossary has outside the list."""


def routes(workspace: Workspace) -> Blueprint:
    blueprint = Blueprint("glossaries", __name__, url_prefix="/v1")
    glossaries = workspace.glossaries

    def shown(glossary: str, **options: Any) -> Response:
        return Response(glossaries.as_json(glossary, **options), mimetype=JSON)

    @blueprint.get("/glossaries")
    @returns(list[NamedGlossary])
    def listing() -> ResponseReturnValue:
        """List the named glossaries."""
        return {"data": glossaries.listing()}

    @blueprint.post("/glossaries")
    @answers(201, JSON)
    @returns(NamedGlossary, **_CONTENTS)
    @json_body(NewGlossary, MAX_GLOSSARY_BYTES)
    def create(body: NewGlossary) -> ResponseReturnValue:
        """Create a glossary."""
        glossary = glossaries.create(body.name, [entry.term for entry in body.terms])
        return shown(glossary), 201, {"Location": f"/v1/glossaries/{glossary}"}

    @blueprint.get("/glossaries/<glossary>")
    @returns(NamedGlossary, **_CONTENTS)
    @query_string(GlossaryQuery)
    def show(glossary: str, query: GlossaryQuery) -> ResponseReturnValue:
        """Get a glossary with its terms."""
        return shown(glossary, since=query.since)

    @blueprint.patch("/glossaries/<glossary>")
    @returns(NamedGlossary, **_CONTENTS)
    @json_body(GlossaryChange, MAX_GLOSSARY_BYTES)
    @query_string(BriefQuery)
    def change(glossary: str, body: GlossaryChange, query: BriefQuery) -> ResponseReturnValue:
        """Rename a glossary or change its terms. What is translated already stays until `redo`."""
        removals = [Removal(source=one) if isinstance(one, str) else one for one in body.remove]
        glossaries.change(
            glossary,
            name=body.name,
            terms=None if body.terms is None else [entry.put for entry in body.terms],
            remove={removal.source: removal.revision for removal in removals},
            put=[entry.put for entry in body.put],
            add=[entry.term for entry in body.add],
            revision=body.revision,
        )
        return shown(glossary, only={entry.source for entry in (*body.put, *body.add)} if query.brief else None)

    @blueprint.delete("/glossaries/<glossary>")
    @answers(204)
    def delete(glossary: str) -> ResponseReturnValue:
        """Delete a glossary. Its jobs keep their translations."""
        glossaries.delete(glossary)
        return "", 204

    @blueprint.post("/glossaries/<glossary>/import")
    @returns(NamedGlossary, **_CONTENTS, added=int, changed=int, skipped=int, warnings=list[str])
    @upload_body(GlossaryImport, MAX_GLOSSARY_BYTES)
    def import_file(glossary: str, file: Upload, form: GlossaryImport) -> ResponseReturnValue:
        """Add the terms of a file, in any format that --glossary reads."""
        warnings: list[Text] = []
        offered = parse_glossary(
            file.read(), file.name, form.encoding, keep_empty=True, flag="encoding", warn=warnings.append
        )
        counts = glossaries.merge(glossary, offered, overwrite=form.overwrite)
        return shown(glossary, **counts, warnings=localized(warnings))

    @blueprint.get("/glossaries/<glossary>/export")
    @answers(200, FILE)
    @query_string(GlossaryExport)
    def export(glossary: str, query: GlossaryExport) -> ResponseReturnValue:
        """Download a glossary."""
        name, terms = f"{glossaries.get(glossary).name}.{query.format}", glossaries.terms(glossary)
        return attachment(name, write_glossary(terms, f"glossary.{query.format}"))

    @blueprint.get("/glossaries/<glossary>/redo")
    def outdated(glossary: str) -> ResponseReturnValue:
        """Count the segments that changes to a glossary have touched, in every job that uses it."""
        return workspace.jobs.outdated(glossaries.jobs(glossary), cancelled=client_gone())

    @blueprint.post("/glossaries/<glossary>/redo")
    def redo(glossary: str) -> ResponseReturnValue:
        """Translate just those segments again."""
        return workspace.jobs.outdated(glossaries.jobs(glossary), redo=True)

    return blueprint
