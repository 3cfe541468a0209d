"""Proofread a job or a project, while it runs or afterwards."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import Field

from sakura.api.generation.replies import client_gone
from sakura.api.http.bodies import Strict, View, json_body, query_string
from sakura.api.openapi import answers, returns
from sakura.api.workspace.scopes import Number, author, scoped
from sakura.errors import BadRequest
from sakura.i18n import msg
from sakura.infers.supervisor import Supervisor
from sakura.jobs.parts.history import Undone
from sakura.jobs.parts.segments import Edited, Place, Replaced, Replacement
from sakura.jobs.store.editions import Stray
from sakura.jobs.store.history import Change
from sakura.jobs.store.pages import Page, Segment, Show, Updates
from sakura.jobs.store.records import Scope
from sakura.jobs.workspace import Workspace
from sakura.translate import Translator

_PAGE = 1000
_ID = f"int(max={1 << 53})"


class SegmentQuery(Strict):
    offset: int = Field(0, ge=0, le=1 << 31, description="How many of the matching segments to pass over.")
    limit: int = Field(100, ge=0, le=_PAGE)
    after: str = Field("", description="The `next` of the page before. Unlike an offset, it outlasts edits.")
    show: Show = "all"
    warning: str = Field("", pattern="^[a-z_]*$", description="Only segments with a warning of this kind.")
    search: str = Field("", max_length=10_000, description="Only segments with this in their source or their text.")


class Since(Strict):
    since: Number = Field(description="The `as_of` of the last reply.")


class Seen(Strict):
    revision: Number | None = Field(None, description="The one that you saw. If it is stale, nothing is changed.")


class Edit(Seen):
    text: str


class Review(Seen):
    reviewed: bool


class ReplacementBody(Strict):
    find: str = Field(min_length=1, description="Plain text, not a pattern.")
    replace: str = Field(max_length=1000)
    apply: bool = Field(False, description="Make the changes, as edits. Without it, they are only shown.")
    skip: list[int] = Field([], fail_fast=True, description="Indexes of a job's segments to leave alone.")
    skip_ids: list[int] = Field([], fail_fast=True, description="Ids of segments to leave alone.")
    as_of: Number | None = Field(None, description="That of the preview, to change only what it showed.")
    keep_rule: bool = Field(False, description="Add it to the project's rules, for lines that are translated later.")


class ChangeQuery(Strict):
    limit: int = Field(50, ge=0, le=_PAGE)
    before: Number | None = Field(None, description="Only changes older than the one with this id.")


def routes(workspace: Workspace) -> Blueprint:
    blueprint = Blueprint("segments", __name__, url_prefix="/v1")
    segments = workspace.segments

    @scoped(blueprint, "GET", "/segments")
    @returns(Page)
    @query_string(SegmentQuery)
    def listing(scope: Scope, query: SegmentQuery) -> ResponseReturnValue:
        """Get a page of segments, in reading order."""
        return vars(segments.page(*scope, **query.model_dump()))

    @scoped(blueprint, "GET", "/updates")
    @returns(Updates)
    @query_string(Since)
    def updates(scope: Scope, query: Since) -> ResponseReturnValue:
        """Get the segments that have changed since an earlier reply."""
        return vars(segments.updates(scope, query.since))

    @scoped(blueprint, "POST", "/replace")
    @returns(Replaced)
    @json_body(ReplacementBody)
    def replace(scope: Scope, body: ReplacementBody) -> ResponseReturnValue:
        """Find and replace in the translations, or preview that. Control codes are left alone."""
        if body.skip and scope.job is None:
            raise BadRequest(msg("An index names a segment only within a job. Send `skip_ids`."), "skip")
        return vars(segments.replace(scope, Replacement(**body.model_dump()), author()))

    @scoped(blueprint, "GET", "/changes")
    @returns(list[Change])
    @query_string(ChangeQuery)
    def changes(scope: Scope, query: ChangeQuery) -> ResponseReturnValue:
        """List the edits, replacements, imports and new editions, newest first."""
        return {"data": workspace.history.changes(scope, query.before, query.limit)}

    @blueprint.post(f"/changes/<{_ID}:change>/undo")
    @returns(Undone)
    def undo(change: int) -> ResponseReturnValue:
        """Undo a change. Segments that have been changed again since are left alone."""
        return vars(workspace.history.undo(change, author()))

    @blueprint.get("/jobs/<job>/strays")
    @returns(list[Stray])
    def strays(job: str) -> ResponseReturnValue:
        """List the edits whose lines the present edition lacks."""
        return {"data": segments.strays(job)}

    @blueprint.delete(f"/jobs/<job>/strays/<{_ID}:stray>")
    @answers(204)
    def dismiss_stray(job: str, stray: int) -> ResponseReturnValue:
        """Give up an edit whose line the present edition lacks."""
        segments.dismiss_stray(job, stray)
        return "", 204

    return blueprint


def segment_routes(workspace: Workspace, engine: Supervisor, translator: Translator) -> Blueprint:
    blueprint = Blueprint("segment", __name__, url_prefix="/v1")
    segments = workspace.segments

    def route(method: str, path: str = "") -> Callable[[View], View]:
        """Serve a view by a segment's index in its job and by its id, and pass it either as `segment`."""

        def register(view: View) -> View:
            @wraps(view)
            def named(job: str = "", index: int = 0, **arguments: Any) -> ResponseReturnValue:
                return view(**{"segment": Place(job, index)} | arguments)

            for prefix in ("/jobs/<job>/segments/<int:index>", f"/segments/<{_ID}:segment>"):
                blueprint.add_url_rule(prefix + path, view_func=named, methods=[method])
            return named

        return register

    @route("GET")
    @returns(Segment)
    def show(segment: int | Place) -> ResponseReturnValue:
        """Get one segment."""
        return asdict(segments.get(segment))

    @route("PUT", "/edit")
    @returns(Segment, change=int | None)
    @json_body(Edit)
    def edit(segment: int | Place, body: Edit) -> ResponseReturnValue:
        """Correct a segment. The edit outranks the model from now on."""
        return _edited(segments.edit(segment, body.text, body.revision, author()))

    @route("DELETE", "/edit")
    @returns(Segment, change=int | None)
    @query_string(Seen)
    def unedit(segment: int | Place, query: Seen) -> ResponseReturnValue:
        """Take an edit back, so that the model's translation shows again."""
        return _edited(segments.edit(segment, None, query.revision, author()))

    @route("PUT", "/review")
    @returns(Segment)
    @json_body(Review)
    def review(segment: int | Place, body: Review) -> ResponseReturnValue:
        """Mark a segment as reviewed, which dismisses its warnings, or take that back."""
        return asdict(segments.review(segment, body.reviewed, body.revision))

    @route("GET", "/history")
    def history(segment: int | Place) -> ResponseReturnValue:
        """List the texts that a segment has had, newest first."""
        return {"data": segments.history(segment)}

    @route("POST", "/retranslate")
    @returns(Segment)
    def again(segment: int | Place) -> ResponseReturnValue:
        """Ask the model for another translation of one segment, ahead of all jobs."""
        with engine.session(client_gone()) as session:
            return asdict(segments.retranslate(session, translator, segment))

    return blueprint


def _edited(edited: Edited) -> dict[str, Any]:
    return asdict(edited.segment) | {"change": edited.change}
