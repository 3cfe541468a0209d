"""The Flask application."""

from flask import Flask
from flask.json.provider import DefaultJSONProvider

from sakura.api import library, page, routes
from sakura.api.auth import Credentials
from sakura.api.http import request_ids
from sakura.api.workspace import jobs
from sakura.infers.supervisor import Supervisor
from sakura.settings import Settings
from sakura.switcher import Switcher


class _Json(DefaultJSONProvider):
    ensure_ascii = False
    sort_keys = False


def create_app(
    engine: Supervisor, settings: Settings, credentials: Credentials, switcher: Switcher | None = None
) -> Flask:
    app = Flask("sakura", static_folder=None)
    app.json = _Json(app)
    request_ids.register(app)
    translator = routes.register(app, engine, settings, credentials)
    jobs.register(app, engine, settings, translator)
    app.register_blueprint(page.routes())
    if switcher:
        app.register_blueprint(library.routes(switcher))
    return app
