"""The Flask application."""

from flask import Flask

from sakura.api import library, page, routes
from sakura.api.auth import Credentials
from sakura.api.http import audience, request_ids
from sakura.api.workspace import jobs
from sakura.infers.supervisor import Supervisor
from sakura.settings import Settings
from sakura.switcher import Switcher


def create_app(
    engine: Supervisor, settings: Settings, credentials: Credentials, switcher: Switcher | None = None
) -> Flask:
    app = Flask("sakura", static_folder=None)
    request_ids.register(app)
    audience.register(app)
    translator = routes.register(app, engine, settings, credentials)
    jobs.register(app, engine, settings, translator)
    app.register_blueprint(page.routes())
    if switcher:
        app.register_blueprint(library.routes(switcher))
    return app
