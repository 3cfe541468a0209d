"""Serve the page. Its files hold nothing private, and it asks for the credentials that its API calls need."""

import json
from pathlib import Path, PurePosixPath

from flask import Blueprint, Response, jsonify, send_from_directory
from werkzeug.exceptions import NotFound

from sakura.api.auth import public
from sakura.api.http.audience import audience
from sakura.api.openapi import answers

_FOLDER = Path(__file__).parents[1] / "web"
_LANGUAGES = {"words/en.json": "en", "words/zh.json": "zh"}

# Not left to `mimetypes`: the Windows registry can call a script text/plain, and browsers then refuse to run it.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With these two, the browser refuses to parse any string as HTML.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # After an upgrade, no old module may run beside the new ones.
}


def words(language: str) -> dict[str, str]:
    """The page's words in one language. Each area of the page keeps its own in `words/AREA.LANGUAGE.json`."""
    files = sorted((_FOLDER / "words").glob(f"*.{language}.json"))
    return {key: text for file in files for key, text in json.loads(file.read_bytes()).items()}


def routes() -> Blueprint:
    blueprint = Blueprint("page", __name__)

    @blueprint.get("/")
    @public
    @answers(200, "text/html")
    def index() -> Response:
        """Get the page."""
        return file("index.html")

    @blueprint.get("/web/<path:name>")
    @public
    def file(name: str) -> Response:
        media_type = _TYPES.get(PurePosixPath(name).suffix)
        if media_type is None:
            raise NotFound
        if name in _LANGUAGES:
            response = jsonify(words(_LANGUAGES[name]))
        else:
            response = send_from_directory(_FOLDER, name, mimetype=media_type)
        response.headers.update(_HEADERS)
        return response

    @blueprint.after_app_request
    def leave_the_asking_to_the_page(response: Response) -> Response:
        # A Basic challenge would make the browser open a login box of its own.
        if response.status_code == 401 and audience.get().page:
            response.headers["WWW-Authenticate"] = 'Bearer realm="sakura"'  # untranslated: a header
        return response

    return blueprint
