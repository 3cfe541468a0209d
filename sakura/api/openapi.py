"""Generate /openapi.json from the application's routes and their request types."""

import inspect
import re
from typing import Any

from flask import Blueprint, Flask, current_app
from flask.typing import ResponseReturnValue
from pydantic.json_schema import models_json_schema
from werkzeug.routing import Rule

from sakura import __version__

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_PLACEHOLDER = re.compile(r"<(?:(\w+)(?:\(.*?\))?:)?(\w+)>")
_ERROR = {
    "type": "object",
    "required": ["error", "detail"],
    "properties": {
        "error": {"type": "object", "required": ["message", "type", "param", "code"]},
        "detail": {"type": "string"},
    },
}
_RESPONSES = {
    "2XX": {"description": "Success."},
    "default": {
        "description": "A refusal or a failure, with its cause.",
        "content": {"application/json": {"schema": {"$ref": _REFERENCE.format(model="Error")}}},
    },
}


def routes() -> Blueprint:
    blueprint = Blueprint("openapi", __name__)

    @blueprint.get("/openapi.json")
    def document() -> ResponseReturnValue:
        """Describe the routes, in OpenAPI 3.1."""
        return _document(current_app)

    return blueprint


def _document(app: Flask) -> Json:
    """A route whose view has no docstring, such as a static file's, is left out."""
    views = [(rule, app.view_functions[rule.endpoint]) for rule in app.url_map.iter_rules()]
    views = [(rule, view) for rule, view in views if view.__doc__]
    kinds = dict.fromkeys(kind for _, view in views for name in ("body", "query") if (kind := vars(view).get(name)))
    references, shared = models_json_schema([(kind, "validation") for kind in kinds], ref_template=_REFERENCE)
    schemas = {kind: reference for (kind, _), reference in references.items()}
    paths: dict[str, Json] = {}
    for rule, view in views:
        for method in sorted((rule.methods or set()) - {"HEAD", "OPTIONS"}):
            path = paths.setdefault(_PLACEHOLDER.sub(r"{\2}", rule.rule), {})
            path[method.lower()] = _operation(rule, view, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "sakura-server", "version": __version__},
        "paths": dict(sorted(paths.items())),
        "security": [{"key": []}, {"login": []}, {}],
        "components": {
            "schemas": shared.get("$defs", {}) | {"Error": _ERROR},
            "securitySchemes": {
                "key": {"type": "http", "scheme": "bearer"},
                "login": {"type": "http", "scheme": "basic"},
            },
        },
    }


def _operation(rule: Rule, view: Any, schemas: dict[Any, Json]) -> Json:
    summary, _, description = inspect.cleandoc(view.__doc__).partition("\n")
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "integer" if kind == "int" else "string"}}
        for kind, name in _PLACEHOLDER.findall(rule.rule)
    ]
    marks = vars(view)
    if "query" in marks:
        query = marks["query"].model_json_schema(ref_template=_REFERENCE)
        parameters += [
            {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
            for name, schema in query["properties"].items()
        ]
    operation: Json = {"summary": summary, "tags": [rule.endpoint.partition(".")[0]], "responses": _RESPONSES}
    if description:
        operation["description"] = description.strip()
    if parameters:
        operation["parameters"] = parameters
    if "body" in marks:
        content = {"application/json": {"schema": schemas[marks["body"]]}}
        operation["requestBody"] = {"required": True, "content": content}
    if marks.get("public"):
        operation["security"] = []
    return operation | dict(marks.get("operation", {}))
