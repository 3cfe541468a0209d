"""The routes that only SakuraLLM's server had, in its shapes."""

from contextlib import closing
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue

from sakura.api.bodies import json_body
from sakura.api.replies import Reply
from sakura.api.schemas import GenerateRequest
from sakura.api.sse import Events, event_stream
from sakura.infers.supervisor import Supervisor
from sakura.models.identity import Model
from sakura.types import Chunk


def model_info(model: Model) -> dict[str, str]:
    return {
        "model_name": model.name,
        "model_version": model.version or "",
        "model_quant": model.quant,
        "model_name_or_path": model.source,
    }


def routes(engine: Supervisor) -> Blueprint:
    blueprint = Blueprint("sakurallm", __name__)

    def reply(body: GenerateRequest) -> Reply:
        return Reply(engine, [body.prompt], body.sampling(engine.model.profile.sampling))

    @blueprint.get("/v1/chat/model_info")
    def info() -> ResponseReturnValue:
        return model_info(engine.model)

    @blueprint.get("/api/core/version")
    def version() -> ResponseReturnValue:
        model = engine.model
        return {"name": model.name, "version": model.version or "", "quant": model.quant}

    @blueprint.post("/api/v1/generate")
    @json_body(GenerateRequest)
    def generate(body: GenerateRequest) -> ResponseReturnValue:
        return _results(reply(body).whole()[0])

    @blueprint.post("/api/v1/stream/generate")
    @json_body(GenerateRequest)
    def stream_generate(body: GenerateRequest) -> ResponseReturnValue:
        return event_stream(_one_event(reply(body)))

    return blueprint


def _results(whole: Chunk) -> dict[str, Any]:
    return {"results": [{"new_token": whole.tokens, "text": whole.text}]}


def _one_event(reply: Reply) -> Events:
    """This route's clients expect the whole result as a single event."""
    chunks = []
    with closing(reply.pieces()) as pieces:
        for _, chunk in pieces:
            chunks.append(chunk)
            yield None
    yield _results(Chunk.join(chunks))
