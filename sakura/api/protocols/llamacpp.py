"""The routes of a bare llama-server that every engine can answer truly, in its shapes."""

from contextlib import closing
from typing import Any

from flask import Blueprint
from flask.typing import ResponseReturnValue

from sakura.api.generation.replies import Reply, Service, model_source
from sakura.api.generation.schemas import LlamaRequest
from sakura.api.http.bodies import sampling_body
from sakura.api.http.sse import Events, event_stream, token_frame
from sakura.types import Chunk


def routes(service: Service) -> Blueprint:
    blueprint = Blueprint("llamacpp", __name__)
    engine = service.engine

    @blueprint.post("/completion")
    @sampling_body(LlamaRequest)
    def completion(body: LlamaRequest) -> ResponseReturnValue:
        """Continue a rendered prompt, as llama-server does."""
        reply = Reply(service, body, [body.prompt], streamed=bool(body.stream))
        return event_stream(_events(reply)) if body.stream else _result(reply, reply.whole()[0])

    @blueprint.get("/slots")
    def slots() -> ResponseReturnValue:
        """List one entry for each reply that can be generated at once."""
        context, busy = engine.backend.context, engine.admission.running
        return [{"id": slot, "n_ctx": context, "is_processing": slot < busy} for slot in range(engine.admission.slots)]

    @blueprint.get("/props")
    def props() -> ResponseReturnValue:
        """Give the slots, the context and the default sampling, as llama-server does."""
        model = engine.model
        sampling = model.profile.sampling
        shared = ("temperature", "top_p", "top_k", "min_p", "frequency_penalty", "presence_penalty")
        params = {name: getattr(sampling, name) for name in shared} | {"repeat_penalty": sampling.repetition_penalty}
        return {
            "default_generation_settings": {"n_ctx": engine.backend.context, "params": params},
            "total_slots": engine.admission.slots,
            "model_alias": model.id,
            "model_path": model_source(model),
        }

    return blueprint


def _events(reply: Reply) -> Events:
    with closing(reply.pieces()) as pieces:
        for _, chunk in pieces:
            yield token_frame({"index": 0, "content": chunk.text, "stop": False}) if chunk.text else None
    yield _result(reply, chunk._replace(text=""))


def _result(reply: Reply, last: Chunk) -> dict[str, Any]:
    """Engines do not all say whether a stop string or the end of the turn ended a reply, so both are `eos`."""
    return {
        "index": 0,
        "content": last.text,
        "stop": True,
        "stop_type": "limit" if last.finish == "length" else "eos",
        "model": reply.model_name,
        "tokens_predicted": reply.usage.completion_tokens,
        "tokens_evaluated": reply.usage.prompt_tokens,
        **reply.warnings(),
    }
