"""/openapi.json and docs/api.md describe the routes that exist."""

import io
import json
import re
from pathlib import Path

import jsonschema_rs
import pytest

from sakura.api.generation.schemas import ChatRequest
from tests.api.helpers import CHAT, client

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with client(data_dir=tmp_path_factory.mktemp("data")) as api:
        yield api


@pytest.fixture(scope="module")
def document(api):
    return api.get("/openapi.json").json


def test_every_api_route_is_described_with_its_path_parameters(api, document):
    rules = [rule.rule for rule in api.application.url_map.iter_rules() if rule.rule.startswith(("/v1", "/api"))]
    assert {re.sub(r"<(?:[^>]+:)?(\w+)>", r"{\1}", rule) for rule in rules} <= document["paths"].keys()
    for path, operations in document["paths"].items():
        for operation in operations.values():
            in_path = [entry["name"] for entry in operation.get("parameters", ()) if entry["in"] == "path"]
            assert operation["summary"] and in_path == re.findall(r"{(\w+)}", path)


def test_request_types_are_described(document):
    schemas = document["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))) <= schemas.keys()
    assert document["paths"][CHAT]["post"]["requestBody"]["content"]["application/json"]["schema"] == {
        "$ref": "#/components/schemas/ChatRequest"
    }
    assert schemas["ChatRequest"]["properties"].keys() == ChatRequest.model_fields.keys()
    query = document["paths"]["/translate"]["get"]["parameters"]
    assert {entry["name"]: entry["required"] for entry in query} == {"text": True, "from": False, "to": False}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/completions", {"prompt": ""}),
        ("/v1/completions", {"prompt": []}),
        ("/v1/completions", {"prompt": ["a"] * 17}),
        ("/v1/translate", {"text": "", "glossary": {"a": ""}}),
    ],
)
def test_what_a_fields_own_bounds_refuse_is_not_described_as_valid(api, document, path, body):
    operation = document["paths"][path]["post"]
    schema = operation["requestBody"]["content"]["application/json"]["schema"] | {"components": document["components"]}
    assert api.post(path, json=body).status_code == 400
    assert not jsonschema_rs.is_valid(schema, body)


def test_credentials_are_described_where_they_are_needed(document):
    assert document["security"] == []
    with client(api_key="k") as api:
        guarded = api.get("/openapi.json", headers={"X-Api-Key": "k"}).json
    assert guarded["security"] == [{"key": []}, {"login": []}]
    assert guarded["paths"]["/translate"]["get"]["security"] == [*guarded["security"], {"token": []}]
    assert guarded["paths"]["/health"]["get"]["security"] == guarded["paths"]["/"]["get"]["security"] == []


def test_the_docs_name_every_protocols_route_and_every_chat_field(document):
    page = (DOCS / "api.md").read_text(encoding="utf-8")
    protocols = {"openai", "translate", "plain", "sakurallm", "llamacpp", "status", "openapi"}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if operation["tags"][0] in protocols:
                assert re.search(f"`{method.upper()} (/v1)?{path.removeprefix('/v1')}`", page), path
    assert [name for name in ChatRequest.model_fields if f"`{name}`" not in page] == []


def test_replies_have_the_fields_that_are_described(api, document):
    def reply(method, route, status="200", places=None, **request):
        found = api.open(route.format_map(places or {}), method=method, **request).json
        schema = document["paths"][route][method]["responses"][status]["content"]["application/json"]["schema"]
        schema = schema | {"components": document["components"]}
        jsonschema_rs.validate(schema, found)
        assert not jsonschema_rs.is_valid(schema, {})
        return found

    upload = {"file": (io.BytesIO("朝だ。".encode()), "a.txt"), "paused": "true"}
    job = reply("post", "/v1/jobs", "201", data=upload)
    assert job.keys() == document["components"]["schemas"]["Job"]["properties"].keys()
    places = {"job": job["id"], "index": 0}
    places |= reply("put", "/v1/jobs/{job}/segments/{index}/edit", places=places, json={"text": "朝が来たのです"})
    for route in ("/v1/jobs", "/v1/projects", "/v1/jobs/{job}/segments", "/v1/jobs/{job}/changes"):
        assert reply("get", route, places=places)["data"]
    reply("post", "/v1/changes/{change}/undo", places=places)
    reply("post", "/v1/glossaries", "201", json={"name": "a", "terms": [{"source": "ソラ"}]})
