"""Put the access checks, the error pages and the protocols' routes on the application."""

from flask import Flask

from sakura.api import errors, openapi, status
from sakura.api.auth import Credentials
from sakura.api.generation.replies import Service
from sakura.api.http import bodies
from sakura.api.http.origins import BrowserPolicy
from sakura.api.protocols import llamacpp, openai, plain, sakurallm, translate
from sakura.infers.supervisor import Supervisor
from sakura.jobs.recipe import Recipe
from sakura.settings import Settings
from sakura.translate import Translator


def register(app: Flask, engine: Supervisor, settings: Settings, credentials: Credentials) -> Translator:
    """The checks and the error pages also cover every blueprint that is registered later.

    Returns the server's translator, whose tally /metrics reports.
    """
    service = Service(engine, _translator(settings), settings.guard_strict)
    protocols = [module.routes(service) for module in (openai, translate, sakurallm, llamacpp, status)]
    browsers = BrowserPolicy(settings, credentials.required)
    app.extensions["credentials"] = credentials
    app.before_request(browsers.check)
    app.before_request(credentials.require)
    app.before_request(bodies.check_size)
    app.after_request(browsers.add_headers)
    errors.register(app)
    for blueprint in (*protocols, plain.routes(service, settings.project), openapi.routes(credentials.required)):
        app.register_blueprint(blueprint)
    return service.translator


def _translator(settings: Settings) -> Translator:
    recipe = Recipe.from_settings(settings)
    return Translator(
        glossary=recipe.glossary, rules=recipe.rules, text_length=settings.text_length, guard=recipe.guard
    )
