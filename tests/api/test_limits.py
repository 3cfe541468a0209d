"""Every stated limit is a JSON 4xx on every route that it bears on, and costs the engine nothing."""

import http.client
import io
import json
import re
import socket
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from sakura.api.app import create_app
from sakura.api.auth import Credentials
from sakura.api.http import json_limits
from sakura.settings import Settings
from sakura.switcher import Switcher
from tests.api.helpers import CHAT, HELLO, faithful
from tests.models.switching import script_switches
from tests.support.scripted import Scripted, scripted_engine, scripted_server

MIB = 1 << 20
LARGER = {
    "POST /v1/translate": 32 * MIB,
    "POST /v1/glossaries": 32 * MIB,
    "PATCH /v1/glossaries/1": 32 * MIB,
    "POST /v1/glossaries/1/import": 33 * MIB,
    "POST /v1/jobs": 513 * MIB,
    "PUT /v1/jobs/1/source": 513 * MIB,
    "POST /v1/import": 513 * MIB,
    "POST /v1/games": 513 * MIB,
    "POST /v1/games/files": 32 * MIB,
    "PUT /v1/games/1/font": 129 * MIB,
}
TERM = {"source": "a", "target": "b"}


@pytest.fixture
def api(monkeypatch):
    script_switches(monkeypatch, installed=True)
    backend, settings = Scripted(faithful), Settings()
    with scripted_engine(backend) as engine:
        app = create_app(engine, settings, Credentials(), Switcher(engine, settings))
        with closing(app.extensions["jobs"]):
            yield app.test_client()
    assert backend.calls == []


def operations(api):
    for path, methods in api.get("/openapi.json").json["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), re.sub("{[^}]+}", "1", path), operation


def refusal(response, status):
    assert (response.status_code, response.mimetype) == (status, "application/json"), response.text[:300]
    assert len(response.data) < 3000
    return response.json["error"]["message"]


def test_every_route_refuses_a_body_by_its_stated_length(api):
    limits = {f"{method} {path}": 4 * MIB for method, path, _ in operations(api)}
    assert LARGER.keys() < limits.keys()
    for route, limit in (limits | LARGER).items():
        method, path = route.split()
        response = api.open(path, method=method, environ_overrides={"CONTENT_LENGTH": str(limit + 1)})
        assert str(limit) in refusal(response, 413), route


def test_a_body_of_just_the_limit_is_read(api):
    assert api.post("/v1/translate", data=b'{"text": []}'.ljust(32 * MIB)).status_code == 200


@pytest.mark.parametrize("query", ["", "?top_k=1"])
def test_every_json_route_refuses_deep_nesting(api, query):
    routes = [
        route for route in operations(api) if "application/json" in route[2].get("requestBody", {}).get("content", ())
    ]
    assert len(routes) > 15
    for method, path, _ in routes:
        for depth, deep in ((200, False), (202, True), (1_000_000, True)):
            data = b'{"a":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"
            assert ("recursion limit" in refusal(api.open(path + query, method=method, data=data), 400)) is deep, path


@pytest.mark.parametrize(
    ("objects", "keys", "status", "limit"),
    [(1, 1_400_000, 413, "1,000,000"), (70_000, 20, 413, "1,000,000"), (7, 100_000, 400, "200,000")],
)
def test_a_body_of_countless_keys_is_refused_unparsed(api, monkeypatch, objects, keys, status, limit):
    monkeypatch.setattr("sakura.api.protocols.translate.TranslateRequest.model_validate_json", None)
    one = b"{%b}" % b",".join(b'"%x":0' % key for key in range(keys))
    assert limit in refusal(api.post("/v1/translate", data=b'{"glossary":[%b]}' % b",".join([one] * objects)), status)


def test_the_largest_glossary_and_colons_in_a_text_are_no_such_body():
    terms = {f'{number}"{{:': ":}" for number in range(200_000)}
    json_limits.check(json.dumps({"text": ":{\\" * 300_000, "glossary": terms}).encode())
    json_limits.check(json.dumps({"glossary": [{"source": "", "target": "", "note": ""}] * 200_000}).encode())


def test_a_small_body_of_countless_values_is_refused_unparsed(api):
    for value in (b"1", b"[]", b'"\\\\"'):
        assert "1,500,000" in refusal(api.post("/v1/translate", data=b"[%b]" % b",".join([value] * 1_500_001)), 413)
    assert api.post("/v1/translate", json={"text": [], "context": '\\",[{' * 600_000}).status_code == 200


def test_a_form_with_too_much_beside_its_file(api):
    for fields in ({"glossary": "x" * 600_000}, {f"field{number}": "x" for number in range(1001)}):
        response = api.post("/v1/jobs", data={"file": (io.BytesIO(b"a"), "a.txt"), **fields})
        assert "fields" in refusal(response, 413)


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        (CHAT, lambda: HELLO | {"n": 17}, "16"),
        ("/v1/completions", lambda: {"prompt": ["a"] * 9, "n": 2}, "16"),
        ("/v1/completions", lambda: {"prompt": ["a"] * 17}, "16"),
        (CHAT, lambda: HELLO | {"max_tokens": 2**31}, "max_tokens"),
        (CHAT, lambda: HELLO | {"top_logprobs": 21}, "20"),
        (CHAT, lambda: HELLO | {"stop": ["a"] * 65}, "64"),
        (CHAT, lambda: HELLO | {"stop": "a" * 257}, "256"),
        (CHAT, lambda: {"messages": HELLO["messages"] * 10_001}, "10000"),
        (CHAT, lambda: HELLO | {f"field{number}": 1 for number in range(10_000)}, "10,000 fields"),
        (CHAT, lambda: HELLO | {f"field{number}": 1 for number in range(9_000)}, "field0"),
        *[
            (path, lambda: {"prompt": "a" * 3 * MIB}, "4096")
            for path in (CHAT, "/v1/completions", "/completion", "/api/v1/generate", "/api/v1/stream/generate")
        ],
        ("/v1/translate", lambda: {"text": "\n" * 500_000}, "500,000"),
        ("/v1/translate", lambda: {"text": [""] * 500_001}, "500000"),
        ("/v1/translate", lambda: {"text": ["\n" * 250_000] * 2}, "500,000"),
        ("/translate", lambda: {"text": "\r\n" * 500_000}, "500,000"),
        ("/", lambda: {"message": "translate batch", "batch": [""] * 500_001}, "500000"),
        ("/v1/translate", lambda: {"text": "", "glossary": [TERM] * 200_001}, "200,000"),
        ("/v1/translate", lambda: {"text": "", "glossary": dict.fromkeys(range(200_001), "b")}, "200,000"),
        ("/v1/translate", lambda: {"text": "", "glossary": {"a": "b" * 2001}}, "2000"),
        ("/v1/glossaries", lambda: {"name": "a", "terms": [TERM] * 200_001}, "200000"),
        ("/v1/glossaries", lambda: {"name": "a", "terms": [TERM | {"note": "c" * 2001}]}, "2000"),
        ("/v1/translate", lambda: {"text": ""} | dict.fromkeys(map(str, range(5000)), 1), "5,000 unknown"),
        ("/v1/translate", lambda: {"text": "", "x" * 100_000: 1}, "xxx: Extra"),
        ("/v1/names", lambda: {"jobs": ["1"] * 10_001}, "10000"),
    ],
)
def test_a_count_past_its_limit_is_named(api, path, body, words):
    assert words in refusal(api.post(path, json=body()), 400)


def test_a_stored_glossary_does_not_grow_past_what_a_request_may_send(api, monkeypatch):
    monkeypatch.setattr("sakura.jobs.parts.glossaries.MAX_TERMS", 2)
    terms = [TERM | {"source": source, "note": "c" * 2000} for source in "ab"]
    path = api.post("/v1/glossaries", json={"name": "a", "terms": terms}).location
    assert "more than 2" in refusal(api.patch(path, json={"add": [{"source": "c"}]}), 400)
    assert "more than 2" in refusal(api.post(f"{path}/import", data={"file": (io.BytesIO(b"c->d"), "a.txt")}), 400)
    stored = api.get(path).json["terms"]
    assert stored == [term | {"revision": revision} for revision, term in enumerate(terms, 1)]
    assert api.post("/v1/translate", json={"text": [], "glossary": stored}).status_code == 200


class TestWhileReceiving:
    """Under real waitress, which stores a body before the application sees it."""

    KEY = "Authorization: Bearer k\r\n"

    @pytest.fixture
    def ask(self):
        def ask(head, *pieces):
            """The first answer. The server may have closed the connection before all is sent."""
            with socket.create_connection((address.hostname, address.port), timeout=30) as connection:
                try:
                    for piece in (head.encode(errors="surrogateescape") + b"Host: localhost\r\n\r\n", *pieces):
                        connection.sendall(piece)
                except ConnectionError:
                    ask.sent_all = False
                else:
                    ask.sent_all = True
                assert connection.recv(12, socket.MSG_PEEK) != b"HTTP/1.1 100"
                with http.client.HTTPResponse(connection) as response:
                    response.begin()
                    assert response.headers["Content-Type"] == "application/json" and response.headers["X-Request-Id"]
                    return response.status, json.load(response)

        with scripted_server(Scripted(faithful), api_key="k") as url:
            address = urlsplit(url)
            yield ask

    @pytest.mark.parametrize(("path", "limit"), [(CHAT, 4), ("/v1/translate", 32), ("/v1/jobs", 513)])
    def test_a_huge_length_is_refused_with_none_of_the_body(self, ask, path, limit):
        for length, expect in ((600 * MIB, ""), (10**30, ""), (limit * MIB + 1, "Expect: 100-continue\r\n")):
            status, reply = ask(f"POST {path} HTTP/1.1\r\n{self.KEY}{expect}Content-Length: {length}\r\n")
            assert (status, reply["error"]["code"]) == (413, "request_entity_too_large")
            assert str(limit * MIB) in reply["detail"]

    def test_a_client_that_sends_all_before_it_reads_gets_its_answer(self, ask):
        head = f"POST {CHAT} HTTP/1.1\r\n{self.KEY}Connection: close\r\n"
        assert ask(f"{head}Content-Length: {20 * MIB}\r\n", bytes(20 * MIB))[0] == 413 and ask.sent_all
        assert ask(f"{head}Transfer-Encoding: chunked\r\n", *[chunk(bytes(MIB))] * 5, chunk(b""))[0] == 413
        assert ask.sent_all

    def test_a_chunked_body_is_read_up_to_the_limit_and_cut_off_if_it_has_no_end(self, ask):
        head = f"POST {CHAT} HTTP/1.1\r\n{self.KEY}Transfer-Encoding: chunked\r\n"
        assert ask(head, chunk(json.dumps(HELLO).encode().ljust(4 * MIB)), chunk(b""))[0] == 200
        assert ask(head, *[chunk(bytes(MIB))] * 35, chunk(bytes(MIB))[:-300])[0] == 413

    def test_only_a_client_with_the_key_has_a_large_upload_received(self, ask):
        form = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.pdf"\r\n\r\n%b\r\n--b--\r\n'
        form %= bytes(40 * MIB)
        head = "POST /v1/jobs HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=b\r\n"
        head += f"Content-Length: {len(form)}\r\n"
        assert ask(head)[0] == 401
        assert ask(head + self.KEY, form)[1]["error"]["code"] == "bad_file"

    @pytest.mark.parametrize(
        ("head", "status"),
        [
            ("POST / HTTP/1.1\r\nContent-Length: -1\r\n", 400),
            (f"POST / HTTP/1.1\r\nContent-Length: {'9' * 5000}\r\n", 400),
            ("GET http://[ HTTP/1.1\r\n", 400),
            ("GET /translate?text=朝 HTTP/1.1\r\n", 400),
            ("GET //translate?text=\udcff HTTP/1.1\r\n", 400),
            ("POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n", 501),
            (f"GET /translate?text={'a' * 262_144} HTTP/1.1\r\n", 431),
        ],
        ids=["negative", "endless", "address", "unescaped", "undecodable", "coding", "long"],
    )
    def test_a_request_that_never_reaches_a_route_gets_our_json_too(self, ask, caplog, head, status):
        answered, reply = ask(head)
        assert (answered, reply["detail"]) == (status, reply["error"]["message"])
        assert "Traceback" not in caplog.text


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)
