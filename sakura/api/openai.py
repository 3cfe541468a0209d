"""OpenAI's routes."""

import time
from contextlib import closing
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue

from sakura.api.bodies import json_body
from sakura.api.openai_shapes import ChatShape, CompletionShape, Shape
from sakura.api.replies import Reply
from sakura.api.sakurallm import model_info
from sakura.api.schemas import ChatRequest, CompletionRequest, OpenAiFields
from sakura.api.sse import Events, event_stream
from sakura.infers.supervisor import State, Supervisor


def routes(engine: Supervisor) -> Blueprint:
    blueprint = Blueprint("openai", __name__)
    started = int(time.time())

    @blueprint.post("/chat/completions")
    @json_body(ChatRequest)
    def chat(body: ChatRequest) -> ResponseReturnValue:
        model = engine.model
        prompt = body.prompt or model.profile.chat.render([message.turn() for message in body.messages or ()])
        reply = Reply(engine, [prompt], body.sampling(model.profile.sampling), body.n or 1)
        return _answer(body, reply, ChatShape(model.id))

    @blueprint.post("/completions")
    @json_body(CompletionRequest)
    def completions(body: CompletionRequest) -> ResponseReturnValue:
        model = engine.model
        reply = Reply(engine, body.prompt, body.sampling(model.profile.sampling), body.n or 1)
        return _answer(body, reply, CompletionShape(model.id))

    @blueprint.get("/models")
    def models() -> ResponseReturnValue:
        model = engine.model
        entry: dict[str, Any] = {"id": model.id, "object": "model", "created": started, "owned_by": "SakuraLLM"}
        if engine.state is State.READY and engine.backend.context:
            entry["max_model_len"] = engine.backend.context
        if model.meta:
            entry["meta"] = dict(model.meta)
        return {"object": "list", "data": [entry | model_info(model)]}

    return blueprint


def _answer(body: OpenAiFields, reply: Reply, shape: Shape) -> ResponseReturnValue:
    if body.stream:
        return event_stream(_events(reply, shape, bool(body.stream_options and body.stream_options.include_usage)))
    return shape.whole(reply.whole()) | {"usage": reply.usage()}


def _events(reply: Reply, shape: Shape, include_usage: bool) -> Events:
    with closing(reply.pieces()) as pieces:
        for index, chunk in pieces:
            yield from shape.events(index, chunk) or (None,)
    if include_usage:
        yield shape.event([]) | {"usage": reply.usage()}
    yield "[DONE]"
