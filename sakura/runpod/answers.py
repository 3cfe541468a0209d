"""Answer a job by calling the server's own routes, in this process and with no socket."""

import json
import logging
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

from flask import Flask
from flask.json.provider import DefaultJSONProvider
from werkzeug.test import EnvironBuilder
from werkzeug.wrappers import Response

from sakura.api import routes
from sakura.api.auth import Credentials
from sakura.api.errors import describe
from sakura.api.generation.replies import Service
from sakura.api.http import request_ids
from sakura.errors import EngineDown, GenerationFailed
from sakura.infers.supervisor import Supervisor
from sakura.runpod import native
from sakura.runpod.inputs import Call, Kind, read_input
from sakura.runpod.options import WorkerOptions
from sakura.settings import Settings

log = logging.getLogger(__name__)

Outputs = Generator[Any, None, None]


class _Refused(Exception):
    """A route has answered with an error, which is in OpenAI's shape."""

    def __init__(self, error: dict[str, Any]) -> None:
        self.error = error


class Answerer:
    """Its application has the protocols' routes alone: no job store, and no way to change the model.

    It asks for no credentials, since RunPod has checked the caller's.
    """

    def __init__(self, engine: Supervisor, settings: Settings, options: WorkerOptions) -> None:
        self._engine, self._options = engine, options
        self._app = app = Flask("sakura", static_folder=None)
        app.json = provider = DefaultJSONProvider(app)
        provider.sort_keys = False
        request_ids.register(app)
        translator = routes.register(app, engine, settings, Credentials())
        app.register_blueprint(native.routes(Service(engine, translator, settings.guard_strict), options.batching))

    def outputs(self, job: dict[str, Any], cancelled: Callable[[], bool] = lambda: False) -> Outputs:
        """Blocks, and never raises. A failure is a last output with an `error`, which is how the SDK fails a job."""
        try:
            yield from self._outlasting_a_restart(read_input(job.get("input")), str(job.get("id")), cancelled)
        except Exception as cause:
            if not cancelled():
                error = cause.error if isinstance(cause, _Refused) else describe(cause)[1]["error"]
                log.info("Job %s failed: %s", job.get("id"), error["code"])
                yield {"error": _encoded(error).decode()}  # The SDK would put anything but a string through str().

    def _outlasting_a_restart(self, call: Call, job_id: str, cancelled: Callable[[], bool]) -> Outputs:
        """A job that the engine fails before any output is run again. Only once, as it may be the cause."""
        for last_try in (False, True):
            self._engine.wait_ready(cancelled)
            begun = False
            try:
                with closing(self._call(call, job_id, cancelled)) as outputs:
                    for output in outputs:
                        begun = True
                        yield output
                return
            except _Refused as refusal:
                if begun or last_try or refusal.error["code"] not in (EngineDown.code, GenerationFailed.code):
                    raise

    def _call(self, call: Call, job_id: str, cancelled: Callable[[], bool]) -> Outputs:
        request = EnvironBuilder(call.path, method=call.method, data=_encoded(call.body))
        environ = request.get_environ() | {"waitress.client_disconnected": cancelled, "HTTP_X_REQUEST_ID": job_id}
        with Response.from_app(self._app, environ) as response:
            if response.mimetype == "text/event-stream":
                yield from self._stream(call.kind, _events(response.iter_encoded()))
            elif response.status_code < 300:
                yield response.get_json() if response.is_json else response.get_data(as_text=True)
            else:
                body = response.get_json(silent=True)
                error = body.get("error") if isinstance(body, dict) else None
                raise _Refused(error or {"message": response.status, "type": "server_error", "code": "server_error"})

    def _stream(self, kind: Kind, events: Iterator[tuple[str, Any]]) -> Iterator[Any]:
        if kind is Kind.ROUTE and self._options.raw_openai_output:
            return map("".join, self._batched(text for text, _ in events))
        objects = (event for _, event in events if event is not None)
        if kind is Kind.NATIVE:
            return objects
        # A line replaces its drafts, and RunPod would keep them all.
        return self._batched(event for event in objects if kind is Kind.ROUTE or event["type"] != "draft")

    def _batched(self, items: Iterator[Any]) -> Iterator[list[Any]]:
        """What came before a failure is sent ahead of it."""
        sizes = self._options.batching.sizes()
        size, batch = next(sizes), []
        try:
            for item in items:
                batch.append(item)
                if len(batch) >= size:
                    yield batch
                    size, batch = next(sizes), []
        except _Refused:
            yield from filter(None, [batch])
            raise
        yield from filter(None, [batch])


def _events(writes: Iterable[bytes]) -> Iterator[tuple[str, Any]]:
    """Each event's text with its object, which for the end marker is None. A write holds whole events."""
    for write in writes:
        for text in write.decode().split("\n\n"):
            if text.startswith("data: "):
                event = None if text == "data: [DONE]" else json.loads(text.removeprefix("data: "))
                if event and "error" in event:
                    raise _Refused(event["error"])
                yield f"{text}\n\n", event


def _encoded(value: Any) -> bytes:
    """Half of a surrogate pair goes back to the escape that it came as."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
