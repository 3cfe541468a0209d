"""Generate /openapi.json from the application's routes, and the types of their requests and replies."""

import inspect
import re
from collections.abc import Callable
from typing import Any, get_origin

from flask import Blueprint, Flask, current_app
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter
from werkzeug.http import HTTP_STATUS_CODES
from werkzeug.routing import Rule

from sakura import __version__
from sakura.api.http.bodies import View

Json = dict[str, Any]

JSON = "application/json"
EVENTS = "text/event-stream"

_REFERENCE = "#/components/schemas/{model}"
_PLACEHOLDER = re.compile(r"<(?:(\w+)(?:\(.*?\))?:)?(\w+)>")
_PATH_TYPES = {"int": {"type": "integer", "minimum": 0}, "": {"type": "string"}}
_TEXT = {"type": "string"}
_ERROR = {
    "type": "object",
    "required": ["error", "detail"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["message", "type", "param", "code"],
            "properties": {"message": _TEXT, "type": _TEXT, "param": {"type": ["string", "null"]}, "code": _TEXT},
        },
        "detail": _TEXT,
    },
}
_REFUSAL = {  # untranslated: OpenAPI
    "description": "A refusal or a failure, with its cause.",
    "content": {JSON: {"schema": {"$ref": _REFERENCE.format(model="Error")}}},
}
_SCHEMES = {
    "key": {"type": "http", "scheme": "bearer"},
    "login": {"type": "http", "scheme": "basic"},
    "token": {"type": "apiKey", "in": "query", "name": "token"},
}


def answers(status: int, *media_types: str, description: str = "") -> Callable[[View], View]:
    """Declare a reply other than the usual ones: a 200 in JSON, or in events with `stream`, and the JSON errors."""

    def decorate(view: View) -> View:
        view.__dict__.setdefault("responses", {})[str(status)] = _response(status, media_types, description)
        return view

    return decorate


def returns(kind: Any, **more: Any) -> Callable[[View], View]:
    """Declare the fields of a successful reply: those of the dataclass `kind`, and `more`. A list comes as `data`."""

    def decorate(view: View) -> View:
        view.__dict__["reply"] = (None, {"data": kind, **more}) if get_origin(kind) is list else (kind, more)
        return view

    return decorate


def routes(credentials_required: bool) -> Blueprint:
    blueprint = Blueprint("openapi", __name__)

    @blueprint.get("/openapi.json")
    def document() -> ResponseReturnValue:
        """Describe the routes, in OpenAPI 3.1."""
        return _document(current_app, [{"key": []}, {"login": []}] if credentials_required else [])

    return blueprint


def _document(app: Flask, security: list[Json]) -> Json:
    """A route whose view has no docstring, such as a static file's, is left out."""
    views = [(rule, app.view_functions[rule.endpoint]) for rule in app.url_map.iter_rules()]
    views = [(rule, view) for rule, view in views if view.__doc__]
    kinds = dict.fromkeys(kind for _, view in views for kind in _types(vars(view)) if kind)
    references, shared = TypeAdapter.json_schemas(
        [(kind, "validation", TypeAdapter(kind)) for kind in kinds], ref_template=_REFERENCE
    )
    schemas = {kind: reference for (kind, _), reference in references.items()}
    paths: dict[str, Json] = {}
    for rule, view in views:
        for method in sorted((rule.methods or set()) - {"HEAD", "OPTIONS"}):
            path = paths.setdefault(_PLACEHOLDER.sub(r"{\2}", rule.rule), {})
            path[method.lower()] = _operation(rule, view, schemas, security)
    return {
        "openapi": "3.1.0",
        "info": {"title": "sakura-server", "version": __version__},
        "paths": dict(sorted(paths.items())),
        "security": security,
        "components": {"schemas": shared.get("$defs", {}) | {"Error": _ERROR}, "securitySchemes": _SCHEMES},
    }


def _types(marks: Json) -> list[Any]:
    reply, more = marks.get("reply", (None, {}))
    return [marks.get("body"), reply, *more.values()]


def _operation(rule: Rule, view: Any, schemas: dict[Any, Json], security: list[Json]) -> Json:
    summary, _, description = inspect.cleandoc(view.__doc__).partition("\n")
    marks = vars(view)
    operation: Json = {
        "summary": summary,
        "tags": [rule.endpoint.partition(".")[0]],
        "responses": _responses(marks, schemas),
    }
    if description:
        operation["description"] = description.strip()
    if parameters := _parameters(rule, marks):
        operation["parameters"] = parameters
    if "body" in marks:
        operation["requestBody"] = {"required": True, "content": {JSON: {"schema": schemas[marks["body"]]}}}
    if "form" in marks:
        form = marks["form"].model_json_schema() | {"required": ["file"]}
        form["properties"] = {"file": {"type": "string", "format": "binary"}} | form["properties"]
        operation["requestBody"] = {"required": True, "content": {"multipart/form-data": {"schema": form}}}
    if marks.get("public"):
        operation["security"] = []
    elif security and marks.get("key_in_query"):
        operation["security"] = [*security, {"token": []}]
    return operation


def _parameters(rule: Rule, marks: Json) -> list[Json]:
    query = marks["query"].model_json_schema() if "query" in marks else {"properties": {}}
    return [
        {"name": name, "in": "path", "required": True, "schema": _PATH_TYPES[kind]}
        for kind, name in _PLACEHOLDER.findall(rule.rule)
    ] + [
        {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
        for name, schema in query["properties"].items()
    ]


def _responses(marks: Json, schemas: dict[Any, Json]) -> Json:
    declared: Json = marks.get("responses", {})
    if not any(status.startswith("2") for status in declared):
        streams = "body" in marks and "stream" in marks["body"].model_fields
        declared = {"200": _response(200, (JSON, EVENTS) if streams else (JSON,))} | declared
    if "reply" in marks:
        success, content = min(declared), {JSON: {"schema": _reply(schemas, *marks["reply"])}}
        declared = declared | {success: declared[success] | {"content": content}}
    return declared | {"default": _REFUSAL}


def _reply(schemas: dict[Any, Json], kind: Any, more: Json) -> Json:
    fields = {"type": "object", "required": list(more), "properties": {name: schemas[more[name]] for name in more}}
    if kind is None:
        return fields
    return {"allOf": [schemas[kind], fields]} if more else schemas[kind]


def _response(status: int, media_types: tuple[str, ...], description: str = "") -> Json:
    content: Json = {"content": {media_type: {} for media_type in media_types}} if media_types else {}
    return {"description": description or HTTP_STATUS_CODES[status]} | content
