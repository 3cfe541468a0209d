"""The routes that only SakuraLLM's server had, in its shapes."""

from contextlib import closing
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue

from sakura.api.generation.replies import Reply, Service, model_source
from sakura.api.generation.schemas import GenerateRequest
from sakura.api.http.bodies import sampling_body
from sakura.api.http.sse import Events, event_stream
from sakura.api.openapi import EVENTS, answers
from sakura.models.identity import Model
from sakura.types import Chunk


def model_info(model: Model) -> dict[str, str]:
    return {
        "model_name": model.name,
        "model_version": model.version or "",
        "model_quant": model.quant,
        "model_name_or_path": model_source(model),
    }


def routes(service: Service) -> Blueprint:
    blueprint = Blueprint("sakurallm", __name__)

    @blueprint.get("/v1/chat/model_info")
    @blueprint.get("/chat/model_info")
    def info() -> ResponseReturnValue:
        """Describe the model, as SakuraLLM's server did."""
        return model_info(service.engine.model)

    @blueprint.get("/api/core/version")
    def version() -> ResponseReturnValue:
        """Give the model's name, version and precision, as SakuraLLM's server did."""
        model = service.engine.model
        return {"name": model.name, "version": model.version or "", "quant": model.quant}

    @blueprint.post("/api/v1/generate")
    @sampling_body(GenerateRequest)
    def generate(body: GenerateRequest) -> ResponseReturnValue:
        """Continue a rendered prompt, as SakuraLLM's server did."""
        reply = Reply(service, body, [body.prompt])
        return _results(reply.whole()[0]) | reply.warnings()

    @blueprint.post("/api/v1/stream/generate")
    @answers(200, EVENTS)
    @sampling_body(GenerateRequest)
    def stream_generate(body: GenerateRequest) -> ResponseReturnValue:
        """Continue a rendered prompt, and send the whole result as one event, as SakuraLLM's server did."""
        return event_stream(_one_event(Reply(service, body, [body.prompt])))

    return blueprint


def _results(whole: Chunk) -> dict[str, Any]:
    return {"results": [{"new_token": whole.tokens, "text": whole.text}]}


def _one_event(reply: Reply) -> Events:
    chunks = []
    with closing(reply.pieces()) as pieces:
        for _, chunk in pieces:
            chunks.append(chunk)
            yield None
    yield _results(Chunk.join(chunks)) | reply.warnings()
