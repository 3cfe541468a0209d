"""The Flask application."""

from flask import Flask
from flask.json.provider import DefaultJSONProvider

from sakura.api import errors, openai, sakurallm, status
from sakura.api.auth import Credentials
from sakura.api.bodies import MAX_BODY
from sakura.infers.supervisor import Supervisor
from sakura.settings import Settings


class _Json(DefaultJSONProvider):
    ensure_ascii = False
    sort_keys = False


def create_app(engine: Supervisor, settings: Settings, credentials: Credentials) -> Flask:
    app = Flask("sakura", static_folder=None)
    app.json = _Json(app)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY
    app.before_request(credentials.require)
    errors.register(app)
    app.register_blueprint(openai.routes(engine), url_prefix="/v1")
    app.register_blueprint(sakurallm.routes(engine))
    app.register_blueprint(status.routes(engine))
    return app
