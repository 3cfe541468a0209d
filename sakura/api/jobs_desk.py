"""What the job and glossary routes share: the store, its worker, and the way files come and go."""

import io
import re
import threading
from pathlib import PureWindowsPath
from typing import Any, TypeVar

from flask import Response, request, send_file
from pydantic import BaseModel, ConfigDict, ValidationError

from sakura.errors import BadRequest
from sakura.infers.supervisor import Supervisor
from sakura.jobs import records, staleness
from sakura.jobs.recipe import Recipe
from sakura.jobs.store import Store
from sakura.jobs.worker import Worker
from sakura.settings import Settings
from sakura.translate import Translator

_FORM_ALLOWANCE = 1 << 20
"""Bytes of an upload beyond its file."""
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Strict(BaseModel):
    """A body or a query in which a misspelt field is refused."""

    model_config = ConfigDict(extra="forbid")


Form = TypeVar("Form", bound=Strict)


class Desk:
    """Works on queued jobs from its creation until `close`."""

    def __init__(self, engine: Supervisor, settings: Settings, translator: Translator) -> None:
        self.engine = engine
        self.translator = translator
        self.recipe = Recipe(
            settings.encoding, settings.translate_title, translator.guard, translator.glossary, translator.rules
        )
        self.store = Store(settings.data_folder)
        self.worker = Worker(self.store, engine, translator)
        self.parsing = threading.BoundedSemaphore(2)
        """Held while a whole book is in memory, so that a heap of uploads cannot exhaust it."""

    def close(self) -> None:
        self.worker.close()
        self.store.close()

    def shown(self, job: records.Job) -> dict[str, Any]:
        return vars(job) | {"message": job.message or (self.worker.obstacle if job.state == "queued" else "")}

    def changed(self, job: str) -> dict[str, Any]:
        """The reply to a request that may have given the worker something to do."""
        self.worker.wake()
        with self.store.reading() as db:
            return self.shown(records.get(db, job))

    def outdated(self, jobs: list[str], *, redo: bool = False, model: str | None = None) -> dict[str, Any]:
        """Count the segments whose terms have changed since they were translated, and with `redo` queue them."""
        counts: list[dict[str, Any]] = []
        for job in jobs:
            with self.store.writing() if redo else self.store.reading() as db:
                stale = staleness.find(db, job, model)
                if redo:
                    staleness.mark(db, job, stale)
                    records.reopen(db, job)
                name = records.row(db, job)["name"]
            if stale.positions:
                redone = len(stale.positions) - stale.edited
                counts.append({"id": job, "name": name, "segments": redone, "edited": stale.edited})
        self.worker.wake()
        return {key: sum(count[key] for count in counts) for key in ("segments", "edited")} | {"jobs": counts}


def uploaded(kind: type[Form], limit: int) -> tuple[str, bytes, Form]:
    """The name and the bytes of the form's one `file`, and its other fields."""
    request.max_content_length = limit + _FORM_ALLOWANCE
    files = request.files.getlist("file")
    if len(files) != 1 or len(request.files) != 1 or not files[0].filename:
        raise BadRequest("Send one file a request, as the `file` field of a multipart/form-data body.", "file")
    try:
        form = kind.model_validate({name: value for name, value in request.form.items() if value})
    except ValidationError as error:
        field, reason = str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"].removeprefix("Value error, ")
        raise BadRequest(f"{field}: {reason}.", field) from None
    return plain_name(PureWindowsPath(files[0].filename).name), files[0].read(), form


def upload_body(kind: type[Strict]) -> dict[str, Any]:
    """An upload's `requestBody` in OpenAPI."""
    properties = {"file": {"type": "string", "format": "binary"}} | kind.model_json_schema()["properties"]
    schema = {"type": "object", "required": ["file"], "properties": properties}
    return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}


def plain_name(name: str) -> str:
    return _CONTROLS.sub(" ", name).strip()


def attachment(name: str, data: bytes) -> Response:
    """Always to be saved, never shown: the bytes are a user's, and may look like a page."""
    name = re.sub(r"[/\\]", "_", plain_name(name))
    response = send_file(io.BytesIO(data), "application/octet-stream", as_attachment=True, download_name=name)
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
