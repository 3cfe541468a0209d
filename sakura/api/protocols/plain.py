"""The protocols of tools that send plain text and know nothing of prompts: XUnity's, DeepLX's and Sugoi's."""

import secrets
from typing import Literal, Self

from flask import Blueprint, Response, after_this_request, current_app, jsonify
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field, model_validator

from sakura.api.auth import key_in_query
from sakura.api.generation.languages import SourceLanguage, TargetLanguage
from sakura.api.generation.project_translation import ProjectTranslation
from sakura.api.generation.replies import Service
from sakura.api.generation.translation import Texts, Translation
from sakura.api.http.bodies import json_body, query_string
from sakura.api.openapi import JSON, answers
from sakura.errors import GenerationFailed
from sakura.i18n import msg
from sakura.infers.supervisor import State
from sakura.translate import Fault, Line


class XUnityQuery(BaseModel):
    text: str
    source: SourceLanguage = Field(None, alias="from")
    to: TargetLanguage = None


class DeepLxRequest(BaseModel):
    text: str
    source_lang: SourceLanguage = None
    target_lang: TargetLanguage = None
    tag_handling: Literal["", "html", "xml"] | None = Field(None, description="Tags are kept in any case.")


class SugoiRequest(BaseModel):
    # untranslated: Sugoi's commands
    message: Literal["translate sentences", "translate batch", "check if server is ready"]
    content: str | Texts | None = None
    batch: Texts | None = Field(None, description="Another name for a list in `content`.")

    @property
    def translates(self) -> bool:
        return self.message.startswith("translate")

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if self.translates and self.content is None and self.batch is None:
            raise ValueError(msg("it needs `content`, the text to translate"))
        return self


def routes(service: Service, project: str | None) -> Blueprint:
    blueprint = Blueprint("plain", __name__)

    def begin(text: str | list[str], target: str | None) -> Translation:
        if project is None:
            return Translation(service, text, target)
        translation = ProjectTranslation(service, text, target, current_app.extensions["jobs"], project)

        @after_this_request
        def remember(response: Response) -> Response:
            response.call_on_close(translation.remember)
            return response

        return translation

    def translate(text: str | list[str], target: str | None = None) -> tuple[str | list[str], dict[str, str]]:
        """These protocols have no field for warnings, so their kinds go in a header."""
        translation = begin(text, target)
        lines = translation.lines()
        _raise_if_failed(lines, whole=isinstance(text, str))
        kinds = sorted({doubt.kind for line in lines for doubt in line.warnings})
        return translation.joined(lines), {"Sakura-Warnings": ", ".join(kinds)} if kinds else {}

    @blueprint.get("/translate")
    @key_in_query
    @answers(200, "text/plain")
    @query_string(XUnityQuery)
    def xunity(query: XUnityQuery) -> ResponseReturnValue:
        """Translate for XUnity.AutoTranslator's custom endpoint. The whole reply is the translation."""
        text, headers = translate(query.text, query.to)
        return Response(text, headers=headers, mimetype="text/plain")

    @blueprint.post("/translate")
    @key_in_query
    @json_body(DeepLxRequest)
    def deeplx(body: DeepLxRequest) -> ResponseReturnValue:
        """Translate as DeepLX does."""
        text, headers = translate(body.text, body.target_lang)
        languages = {"source_lang": "JA", "target_lang": (body.target_lang or "zh").upper()}
        reply = {"code": 200, "id": secrets.randbits(31), "data": text, "alternatives": [], "method": "Free"}
        return reply | languages, headers

    @blueprint.post("/")
    @key_in_query
    @answers(503, JSON, description="`false` for a check while the engine is not ready, or else an error.")
    @json_body(SugoiRequest)
    def sugoi(body: SugoiRequest) -> ResponseReturnValue:
        """Translate as Sugoi's server does. The reply is a JSON string, or a list for a list."""
        if not body.translates:
            ready = service.engine.state is State.READY
            return jsonify(ready), 200 if ready else 503
        text, headers = translate(body.batch or [] if body.content is None else body.content)
        return jsonify(text), headers

    return blueprint


def _raise_if_failed(lines: list[Line], *, whole: bool) -> None:
    """These tools would cache the Japanese as a translation. One bad item must not hold up a whole list, though."""
    causes = [doubt.message for line in lines for doubt in line.warnings if doubt.kind is Fault.FAILED]
    if causes and (whole or all(line.untranslated or line.text == line.source for line in lines)):
        raise GenerationFailed(causes[0])
