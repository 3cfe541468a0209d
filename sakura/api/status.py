"""Routes that say how the server is doing."""

from typing import Literal

from flask import Blueprint, Response
from flask.typing import ResponseReturnValue
from prometheus_client import generate_latest
from pydantic import BaseModel, Field

from sakura.api.auth import is_owner, public
from sakura.api.generation.replies import Service
from sakura.api.http.bodies import query_string
from sakura.api.metrics import Collector
from sakura.api.openapi import JSON, answers
from sakura.infers.supervisor import State


class HealthQuery(BaseModel):
    probe: Literal["ready", "live"] = Field("ready", description="`live` is 503 only once the engine has failed.")


def routes(service: Service) -> Blueprint:
    blueprint = Blueprint("status", __name__)

    @blueprint.get("/health")
    @blueprint.get("/v1/health")
    @public
    @answers(503, JSON, description="The engine is not ready.")
    @query_string(HealthQuery)
    def health(query: HealthQuery) -> ResponseReturnValue:
        """Answer 200 while the engine is ready, and else 503 with its state and, for the owner, why."""
        state = service.engine.state
        if state is State.READY or (query.probe == "live" and state is not State.FAILED):
            return {"status": "ok", "state": state}
        return {"status": state, "state": state, **({"detail": service.engine.detail} if is_owner.get() else {})}, 503

    @blueprint.get("/metrics")
    @answers(200, "text/plain")
    def metrics() -> ResponseReturnValue:
        """Report counters in Prometheus's text format, under our names and llama-server's."""
        return Response(generate_latest(Collector(service)), content_type="text/plain; version=0.0.4; charset=utf-8")

    return blueprint
