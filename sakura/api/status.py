"""Routes that say how the server is doing."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from sakura.api.auth import public
from sakura.infers.supervisor import State, Supervisor


def routes(engine: Supervisor) -> Blueprint:
    blueprint = Blueprint("status", __name__)

    @blueprint.get("/health")
    @public
    def health() -> ResponseReturnValue:
        state = engine.state
        return (
            ({"status": "ok", "state": state}, 200)
            if state is State.READY
            else ({"status": state, "state": state}, 503)
        )

    return blueprint
