"""Put the access checks, the error pages and the protocols' routes on the application."""

from flask import Flask

from sakura.api import errors, openai, sakurallm, status
from sakura.api.auth import Credentials
from sakura.infers.supervisor import Supervisor
from sakura.settings import Settings


def register(app: Flask, engine: Supervisor, settings: Settings, credentials: Credentials) -> None:
    """The checks and the error pages also cover every blueprint that is registered later."""
    app.before_request(credentials.require)
    errors.register(app)
    app.register_blueprint(openai.routes(engine), url_prefix="/v1")
    app.register_blueprint(sakurallm.routes(engine))
    app.register_blueprint(status.routes(engine))
