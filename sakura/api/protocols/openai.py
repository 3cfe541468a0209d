"""OpenAI's routes."""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue

from sakura.api.generation.replies import Prompt, Reply, Service
from sakura.api.generation.schemas import ChatRequest, CompletionRequest, OpenAiFields
from sakura.api.http.bodies import sampling_body
from sakura.api.http.sse import DONE, Events, event_stream, frame
from sakura.api.protocols.openai_shapes import ChatShape, CompletionShape, Shape
from sakura.api.protocols.sakurallm import model_info
from sakura.infers.supervisor import State


def routes(service: Service) -> Blueprint:
    blueprint = Blueprint("openai", __name__)
    engine = service.engine
    started = int(time.time())

    @blueprint.post("/v1/chat/completions")
    @blueprint.post("/chat/completions")
    @sampling_body(ChatRequest)
    def chat(body: ChatRequest) -> ResponseReturnValue:
        """Answer a chat. A translation is checked and mended."""
        prompt = body.prompt or [message.turn() for message in body.messages or ()]
        return _answer(service, body, [prompt], ChatShape)

    @blueprint.post("/v1/completions")
    @blueprint.post("/completions")
    @sampling_body(CompletionRequest)
    def completions(body: CompletionRequest) -> ResponseReturnValue:
        """Continue a rendered prompt."""
        return _answer(service, body, body.prompt, CompletionShape)

    @blueprint.get("/v1/models")
    @blueprint.get("/models")
    def models() -> ResponseReturnValue:
        """List the loaded model, and then its LoRA adapters."""
        model = engine.model
        entry: dict[str, Any] = {"id": model.id, "object": "model", "created": started, "owned_by": "SakuraLLM"}
        context = engine.backend.context if engine.state is State.READY else None
        if context:
            entry["max_model_len"] = context
        if model.meta:
            entry["meta"] = dict(model.meta) | ({"n_ctx": context} if context else {})
        entry |= model_info(model)
        adapters = [entry | {"id": name, "parent": model.id} for name in model.adapters]
        return {"object": "list", "data": [entry, *adapters]}

    return blueprint


def _answer(service: Service, body: OpenAiFields, prompts: Sequence[Prompt], kind: type[Shape]) -> ResponseReturnValue:
    reply = Reply(service, body, prompts, n=body.n or 1, best_of=body.best_of or 1, streamed=bool(body.stream))
    shape = kind(reply.model_name)
    if body.stream:
        return event_stream(_events(reply, shape, bool(body.stream_options and body.stream_options.include_usage)))
    return shape.whole(reply.whole()) | {"usage": reply.usage.json()} | reply.warnings()


def _events(reply: Reply, shape: Shape, include_usage: bool) -> Events:
    with closing(reply.pieces()) as pieces:
        for index, chunk in pieces:
            frames = shape.frames(index, chunk, reply.warnings() if chunk.finish else None)
            if reply.finished:  # The ending goes out in one write.
                usage = shape.event([]) | {"usage": reply.usage.json()} | reply.warnings()
                frames += frame(usage) + DONE if include_usage else DONE
            yield frames or None
