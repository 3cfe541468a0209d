"""Our own translate route."""

from contextlib import closing
from dataclasses import replace
from typing import Annotated, Any

from flask import Blueprint
from flask.typing import ResponseReturnValue
from pydantic import BeforeValidator, ConfigDict, Field

from sakura.api.generation.languages import SourceLanguage, TargetLanguage
from sakura.api.generation.replies import Service, warning
from sakura.api.generation.schemas import TuningFields
from sakura.api.generation.translation import Texts, Translation
from sakura.api.http.bodies import Strict, json_body
from sakura.api.http.sse import DONE, Events, event_stream, token_frame
from sakura.api.terms import MAX_TERMS, Cell
from sakura.i18n import msg
from sakura.translate import Draft, Glossary, Line, Translator
from sakura.types import Term

_MAX_BODY = 32 * 1024 * 1024
"""About ten million characters: a hundred books."""

_Filled = Annotated[Cell, Field(min_length=1)]


class GlossaryEntry(Strict):
    """`src`, `dst` and `info`, as client tools name the fields, work too."""

    source: _Filled
    target: _Filled = Field(description="It may list alternatives, separated by /.")
    note: Cell | None = None
    gender: Cell = ""
    kind: Cell = ""
    columns: object = Field(None, description="Like `revision`, it is a stored glossary's, and has no bearing here.")
    revision: object = None


_Entries = Annotated[list[GlossaryEntry], Field(max_length=MAX_TERMS, fail_fast=True)]


def _entries(value: Any) -> Any:
    if isinstance(value, dict | list) and len(value) > MAX_TERMS:
        raise ValueError(msg("it may have at most {most} terms", most=f"{MAX_TERMS:,}"))
    if isinstance(value, dict):
        return [{"source": source, "target": target} for source, target in value.items()]
    if not isinstance(value, list):
        return value
    names = {"src": "source", "dst": "target", "info": "note"}
    return [{names.get(k, k): v for k, v in entry.items()} if isinstance(entry, dict) else entry for entry in value]


class TranslateRequest(TuningFields):
    model_config = ConfigDict(extra="forbid")

    text: str | Texts = Field(description="A text is translated line by line, and a list item by item.")
    glossary: Annotated[_Entries | None, BeforeValidator(_entries, _Entries | dict[str, _Filled] | None)] = Field(
        None, description="Terms that add to the server's --glossary, and outrank it."
    )
    context: str | Texts | None = Field(None, description="The translation so far, oldest first.")
    source_lang: SourceLanguage = None
    target_lang: TargetLanguage = None
    stream: bool | None = None

    def translator(self, servers: Translator) -> Translator:
        terms = [
            Term(entry.source, entry.target, entry.note or "", entry.gender, entry.kind)
            for entry in self.glossary or ()
        ]
        return replace(
            servers,
            glossary=Glossary([*servers.glossary.terms, *terms]) if terms else servers.glossary,
            guard=servers.guard if self.guard is None else self.guard,
        )


def routes(service: Service) -> Blueprint:
    blueprint = Blueprint("translate", __name__)

    @blueprint.post("/v1/translate")
    @json_body(TranslateRequest, _MAX_BODY)
    def translate(body: TranslateRequest) -> ResponseReturnValue:
        """Translate a text or a list of texts into aligned lines, each with its terms and warnings.

        A stream has the events `start`, then `draft` and `line` in any order, then `done`.
        """
        translation = Translation(
            service,
            body.text,
            body.target_lang,
            translator=body.translator(service.translator),
            context=body.context.splitlines() if isinstance(body.context, str) else body.context or (),
            sampling=service.sampling(body),
        )
        if body.stream:
            return event_stream(_events(translation))
        lines = translation.lines()
        return {
            "model": translation.model_name,
            "text": translation.joined(lines),
            "lines": [_line(translation.translator, index, line) for index, line in enumerate(lines)],
            "usage": translation.usage.json(),
        }

    return blueprint


def _events(translation: Translation) -> Events:
    with closing(translation.steps(drafts=True)) as steps:
        next(steps)
        yield {"type": "start", "model": translation.model_name, "lines": len(translation.sources)}
        for step in steps:
            if isinstance(step, Draft):
                yield token_frame({"type": "draft", "index": step.index, "text": step.text})
            else:
                yield step and {"type": "line", **_line(translation.translator, *step)}
    yield {"type": "done", "usage": translation.usage.json()}
    yield DONE


def _line(translator: Translator, index: int, line: Line) -> dict[str, Any]:
    terms = translator.glossary.matches(translator.rules.prepare(line.source))
    return {
        "index": index,
        "source": line.source,
        "text": line.text,
        "terms": [term.json() for term in terms],
        "warnings": [warning(doubt) for doubt in line.warnings],
        "untranslated": line.untranslated,
    }
