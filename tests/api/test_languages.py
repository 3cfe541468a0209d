"""Real failures of every family of routes, as a Chinese client and as the page meet them."""

import csv
import io
import json
import pickle
import re
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from sakura import Doubt
from sakura.api.app import create_app
from sakura.api.auth import Credentials
from sakura.api.http import audience
from sakura.errors import GenerationFailed
from sakura.i18n import Audience, localize, msg
from sakura.infers.supervisor import Supervisor
from sakura.settings import Settings
from sakura.switcher import Switcher
from tests.api.helpers import CHAT, HELLO, chinese, client, events, faithful, translation
from tests.formats.builders import pack
from tests.jobs.helpers import model, serving, translating
from tests.models.conftest import library, twelve_gigabytes  # noqa: F401
from tests.support.scripted import Scripted, scripted_server

CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
PAGE = {"Accept-Language": "zh-Hans", "X-Sakura-Client": "page"}
ENGLISH_PAGE = {"Accept-Language": "en", "X-Sakura-Client": "page"}
FROZEN = Path(__file__).parents[1] / "jobs" / "frozen"


def assert_chinese(message):
    """What is in backquotes is typed as it stands, and so is the syntax of a rule."""
    prose = re.sub(r"`[^`]*`", "", message)
    assert re.search("[一-鿿]", prose) and not re.search(r"\b[A-Za-z]{2,},? [a-z]{2,}\b", prose), message


def assert_no_flag(message):
    assert not re.search(r"--[a-z]|`sakura |/openapi|/v1/", message), message


def assert_worded(send, status, *, on_page=True):
    """`send` makes one failing request with the given headers. Only the message may differ between readers."""
    responses = [send(headers) for headers in ({}, CHINESE, PAGE, ENGLISH_PAGE)]
    assert [response.status_code for response in responses] == [status] * 4, responses[0].text
    errors = [response.json["error"] for response in responses]
    english, for_a_tool, for_the_page, english_page = (error.pop("message") for error in errors)
    assert errors[1:] == errors[:-1]
    assert responses[1].json["detail"] == for_a_tool != english
    assert all("Accept-Language" in response.vary for response in responses)
    assert_chinese(for_a_tool)
    assert_chinese(for_the_page)
    if on_page:
        assert_no_flag(for_the_page)
        assert_no_flag(english_page)


def sender(api, method, path, body=None, **headers):
    """A tuple is a file's name and bytes, and perhaps the form's other fields."""

    def send(more):
        if isinstance(body, tuple):
            content = {"data": {"file": (io.BytesIO(body[1]), body[0]), **dict(*body[2:])}}
        else:
            content = {"data": body} if isinstance(body, bytes) else {"json": body} if body is not None else {}
        return api.open(path, method=method, headers=headers | more, **content)

    return send


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("zh", "zh"),
        ("zh-TW", "zh"),
        ("ZH_cn", "zh"),
        ("zh-CN,en;q=0.9", "zh"),
        ("en;q=0.2, zh-Hant-HK;q=0.3", "zh"),
        ("ja, zh;q=0.5, *;q=0.1", "zh"),
        ("en-US,zh-CN", "en"),
        ("en-GB,en;q=0.9,zh;q=0.8", "en"),
        ("zh;q=0", "en"),
        ("zha", "en"),
        ("*", "en"),
        ("ja", "en"),
        (";;,q=", "en"),
        ("", "en"),
    ],
)
def test_the_preferred_language_is_chosen(header, language):
    assert audience.audience_of({"HTTP_ACCEPT_LANGUAGE": header}) == Audience(language)


PROTOCOL_FAILURES = [
    ("GET", "/nowhere", None, 404),
    ("GET", CHAT, None, 405),
    ("POST", CHAT, b"{", 400),
    ("POST", CHAT, b"[]", 400),
    ("POST", CHAT, b"[" * 300, 400),
    ("POST", CHAT, b" " * (5 << 20), 413),
    ("POST", CHAT, {}, 400),
    ("POST", CHAT, {"messages": [], "temperature": -1, "top_p": 2, "n": "x", "seed": 0.5}, 400),
    ("POST", CHAT, {"messages": [{"role": "x", "content": 1}], "stream": "x", "stop": ["x" * 999]}, 400),
    ("POST", CHAT, {"messages": [{"role": "system", "content": ""}]}, 400),
    ("POST", CHAT, HELLO | {"tools": [{}]}, 400),
    ("POST", CHAT, HELLO | {"mirostat": 2}, 400),
    ("POST", CHAT, HELLO | {"n": 3, "best_of": 2}, 400),
    ("POST", CHAT, HELLO | {"num_beams": 2, "temperature": 1}, 400),
    ("POST", "/v1/completions", {"prompt": "x" * 5000, "stream": True}, 400),
    ("POST", "/completion", {"prompt": ""}, 400),
    ("POST", "/api/v1/generate", {"prompt": "a", "max_tokens": 0}, 400),
    ("GET", "/translate?text=a&from=en", None, 400),
    ("POST", "/translate", {"text": "a", "target_lang": "de"}, 400),
    ("POST", "/", {"message": "translate batch"}, 400),
    ("POST", "/v1/translate", {"text": 1, "other": 1, "glossary": {"a": "b\nc"}}, 400),
    ("GET", "/health?probe=x", None, 400),
    ("GET", "/web/missing.js", None, 404),
]


def test_the_protocols_refusals(subtests):
    with client() as api:
        for method, path, body, status in PROTOCOL_FAILURES:
            with subtests.test(f"{method} {path} {str(body)[:80]}"):
                assert_worded(sender(api, method, path, body), status, on_page=False)


def test_refusals_of_strangers():
    with client() as api:
        for headers in ({"Origin": "https://a.example"}, {"Host": "a.example"}, {"Sec-Fetch-Site": "cross-site"}):
            assert_worded(sender(api, "GET", "/v1/jobs", **headers), 403)
    with client(api_key="owner", translate_key="friend") as api:
        for key, status in (("", 401), ("wrong", 401), ("friend", 403)):
            assert_worded(sender(api, "GET", "/v1/jobs", Authorization=f"Bearer {key}"), status)


@pytest.mark.parametrize(("error", "status"), [(GenerationFailed("The path is /secret."), 502), (KeyError("a"), 500)])
def test_what_is_said_in_place_of_a_cause(error, status):
    with client(Scripted(error), api_key="owner", translate_key="friend") as api:
        assert_worded(sender(api, "POST", CHAT, HELLO, Authorization="Bearer friend"), status)


def test_the_refusals_of_stored_work(subtests):
    with serving(model()) as api:
        project, job = api.project("系列"), api.translated(["朝だ。", "夜だ。"])
        glossary = api("GET", f"projects/{project}")["glossary"]
        change = api.edit(job, 0, "早上。")["change"]
        api("POST", f"changes/{change}/undo")
        sheet = api.client.get(f"/v1/jobs/{job}/export?format=csv").data.replace("だ".encode(), "です".encode())
        japanese = "朝だ。\n夜だ。\n".encode()
        for method, path, body, status in [
            ("GET", "jobs/0", None, 404),
            ("POST", "jobs", {}, 400),
            ("POST", "jobs", ("a.pdf", b"%PDF"), 422),
            ("POST", "jobs", ("a.txt", bytes(99)), 422),
            ("POST", "jobs", ("a.epub", b"PK\3\4"), 422),
            ("POST", "jobs", ("a.json", b"{"), 422),
            ("POST", "jobs", ("a.txt", japanese, {"encoding": "ascii"}), 422),
            ("POST", "jobs", ("a.txt", japanese, {"encoding": "none"}), 400),
            ("POST", "jobs", ("a.txt", japanese, {"project": "0"}), 404),
            ("PATCH", f"jobs/{job}", {"rules": "protect /(/"}, 422),
            ("POST", "projects", {"name": "系列"}, 409),
            ("POST", "projects", {"name": " "}, 400),
            ("PATCH", f"projects/{project}", {"rules": "a"}, 422),
            ("PATCH", f"projects/{project}", {"name": "a", "revision": 0}, 409),
            ("PUT", f"projects/{project}/speakers", {"source": "ルカ", "target": "a"}, 404),
            ("GET", f"jobs/{job}/segments?after=a", None, 400),
            ("GET", f"jobs/{job}/segments/9", None, 404),
            ("GET", "segments/0", None, 404),
            ("PUT", f"jobs/{job}/segments/0/edit", {"text": "a", "revision": 0}, 409),
            ("DELETE", f"jobs/{job}/strays/0", None, 404),
            ("POST", "changes/0/undo", None, 404),
            ("POST", f"changes/{change}/undo", None, 409),
            ("GET", "glossaries/0", None, 404),
            ("POST", "glossaries", {"name": "系列"}, 409),
            ("PATCH", f"glossaries/{glossary}", {"put": [{"source": "ルカ", "revision": 5}]}, 409),
            ("PATCH", f"glossaries/{glossary}", {"revision": 5}, 409),
            ("POST", f"glossaries/{glossary}/import", ("a.json", b"[1"), 422),
            ("POST", f"glossaries/{glossary}/import", ("a.txt", japanese, {"encoding": "ascii"}), 422),
            ("POST", "names", {"jobs": ["0"]}, 404),
            ("GET", f"jobs/{job}/export?format=sakura", None, 400),
            ("POST", "import", ("a.exe", b"a"), 422),
            ("POST", "import", ("a.sakura", b"a"), 422),
            ("POST", "import", ("a.csv", b"a,b", {"kind": "lines"}), 422),
            ("POST", "import", ("a.csv", sheet), 400),
            ("POST", "import", ("a.txt", b"a", {"job": job, "kind": "rules"}), 400),
            ("POST", "import", ("a.txt", japanese, {"job": job}), 422),
            ("POST", "import", ("a.txt", "早上。".encode(), {"kind": "translation", "project": project}), 422),
            ("POST", "games", ("a.zip", b"a"), 422),
            ("POST", "games", ("a.zip", pack({"a.txt": b"a"})), 422),
            ("POST", "games/files", {"names": ["a"]}, 422),
            ("GET", f"games/{project}/patch", None, 404),
        ]:
            with subtests.test(f"{method} {path} {str(body)[:80]}"):
                assert_worded(sender(api.client, method, f"/v1/{path}", body), status)


def test_a_store_that_cannot_be_used(tmp_path):
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite3")) as db:
        db.execute("CREATE TABLE other (a)")
    with client(data_dir=tmp_path) as api:
        assert_worded(sender(api, "GET", "/v1/jobs"), 500)


def test_a_server_with_no_model(library, twelve_gigabytes):  # noqa: F811
    with closing(Supervisor(lambda session: None, 4)) as engine:
        settings = Settings()
        app = create_app(engine, settings, Credentials(), Switcher(engine, settings))
        with closing(app.extensions["jobs"]):
            api = app.test_client()
            assert_worded(sender(api, "POST", "/v1/translate", {"text": "朝だ。"}), 503)
            assert_worded(sender(api, "POST", "/v1/library/load", {"name": "a"}), 404)
            assert_worded(sender(api, "POST", "/v1/library/remove", {"name": "a"}), 404)
            overview = api.get("/v1/library", headers=PAGE).json
            job = sender(api, "POST", "/v1/jobs", ("a.txt", "朝だ。".encode()))(PAGE).json
            health = api.get("/health", headers=PAGE).json
    for message in (overview["engine"]["detail"], overview["advice"]["reason"], job["message"], health["detail"]):
        assert_chinese(message)
        assert_no_flag(message)


def test_what_waitress_refuses():
    ending = b"Host: localhost\r\nAccept-Language: zh\r\n\r\n"
    with scripted_server(Scripted()) as url:
        for status, request in [
            (400, b"GET / HTTP/1.1\r\nno colon\r\n" + ending),
            (400, b"GET /translate?text=\xff HTTP/1.1\r\n" + ending),
            (400, b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n" + ending + b"z\r\n"),
            (501, b"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n" + ending),
            (431, (b"GET / HTTP/1.1\r\nAccept-Language: zh\r\nA: ").ljust(256 << 10, b"a")),
        ]:
            with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30) as connection:
                connection.sendall(request)
                head, _, body = b"".join(iter(lambda: connection.recv(4096), b"")).partition(b"\r\n\r\n")
            assert int(head.split()[1]) == status
            assert_chinese(json.loads(body)["error"]["message"])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("path", "body"), [("/v1/translate", {"text": "猫が来たのです。"}), (CHAT, translation("猫が来たのです。"))]
)
def test_warnings(path, body, stream):
    with client(Scripted("猫来たのです。")) as api:
        response = api.post(path, json=body | {"stream": stream}, headers=CHINESE)
        replies = events(response) if stream else [response.json, *response.json.get("lines", ())]
    warnings = [warning for reply in replies for warning in reply.get("warnings", ())]
    assert "kana" in [warning["kind"] for warning in warnings]
    for warning in warnings:
        assert_chinese(warning["message"])


def test_the_error_that_ends_a_stream():
    def breaking(prompt, sampling):
        yield "你好"
        raise KeyError

    with client(Scripted(breaking)) as api:
        *before, last = events(api.post(CHAT, json=HELLO | {"stream": True}, headers=CHINESE))
    assert before
    assert_chinese(last["error"]["message"])


def test_a_translation_that_reads_like_a_message_is_left_alone():
    text = str.__str__(msg("The server failed."))
    with client(Scripted([text])) as api:
        assert api.post(CHAT, json=HELLO, headers=PAGE).json["choices"][0]["message"]["content"] == text
        assert api.post("/v1/translate", json={"text": text}, headers=PAGE).json["text"] == text


@pytest.mark.parametrize(
    ("path", "fields"), [(CHAT, {"prompt": "a"}), ("/completion", {"prompt": "a"}), ("/v1/translate", {})]
)
def test_nothing_is_localized_for_a_program_or_for_a_token(monkeypatch, path, fields):
    searched, search = [], audience._localized
    monkeypatch.setattr(audience, "_localized", lambda value, reader: searched.append(value) or search(value, reader))

    def count(source, headers):
        searched.clear()
        with client(Scripted(faithful if not fields else chinese(source))) as api:
            body = (fields or {"text": source}) | {"stream": True}
            assert events(api.post(path, data=json.dumps(body), headers=headers))
        return len(searched)

    short, long = "朝だ。", "朝になると、猫が庭に来て、窓の下で静かに眠りはじめた。"
    assert count(long, {}) == 0
    assert count(long, CHINESE) == count(short, CHINESE)


def test_one_readers_language_is_not_the_next_ones():
    with client() as api:
        assert_chinese(api.get("/nowhere", headers=CHINESE).json["detail"])
        assert api.get("/nowhere").json["detail"].isascii()


def test_streams_in_two_languages_at_once_keep_their_own():
    def warning(language):
        body = {"text": "猫が来たのです。", "stream": True}
        response = httpx.post(
            f"{url}/v1/translate", json=body, headers={"Accept-Language": language}, timeout=60, trust_env=False
        )
        return next(warning["message"] for event in events(response) for warning in event.get("warnings", ()))

    with scripted_server(Scripted("猫来たのです。")) as url, ThreadPoolExecutor(6) as pool:
        messages = list(pool.map(warning, ["zh", "en"] * 6))
    assert all(message.startswith("译文中残留日文") for message in messages[::2])
    assert all(message.startswith("Japanese is left") for message in messages[1::2])


def test_what_a_job_has_stored():
    backend = model(lambda prompt, sampling: [] if "夜" in prompt.rpartition("：")[2] else translating(prompt))
    with serving(backend) as api:
        job = api.translated("静かな朝が来た。\nそして夜になった。\n".encode("cp932"))
        api.edit(job, 0, "朝が来たのです")
        for headers in (CHINESE, PAGE):
            found = api("GET", f"jobs/{job}", headers=headers)
            lines = api("GET", f"jobs/{job}/segments", headers=headers)["data"]
            report = api("GET", f"jobs/{job}/report", headers=headers)
            sheet = api.client.get(f"/v1/jobs/{job}/export?format=csv", headers=headers).data.decode("utf-8-sig")
            warnings = [warning["message"] for line in lines for warning in line["warnings"]]
            messages = [found["message"], found["notices"][0]["message"], *warnings]
            assert (found["cause"], len(warnings)) == ("empty", 2)
            for message in (*messages, *(notice["message"] for notice in report["notices"])):
                assert_chinese(message)
            cells = [row["警告 Warnings"] for row in csv.DictReader(io.StringIO(sheet))]
            assert all(warning in cell for warning, cell in zip(warnings, cells, strict=True))
        assert_no_flag(" ".join(messages))
        assert api("GET", f"jobs/{job}")["message"] == "1 of 2 segments are not translated. The model returned nothing."


def test_a_stored_notice_names_a_control_of_the_page_and_a_flag_to_a_program():
    table = json.dumps({"朝が来た。": "The morning has come.", "夜が来た。": "The night has come.", "猫だ。": "猫だ。"})
    with serving(model()) as api:
        job = sender(api.client, "POST", "/v1/jobs", ("a.json", table.encode()))({}).json["id"]
        program, tool, page, english_page = (
            api("GET", f"jobs/{job}", headers=headers)["notices"][0]["message"]
            for headers in ({}, CHINESE, PAGE, ENGLISH_PAGE)
        )
    assert "--from_keys" in program and "--from_keys" in tool
    assert "“translate keys”" in page and "“translate keys”" in english_page


def test_only_the_page_gets_places_in_words():
    with serving(model()) as api:
        job = api.upload(["朝だ。"], paused="true")
        path = f"jobs/{job}/segments/0"
        assert [api("GET", path, headers=headers)["place"] for headers in (CHINESE, PAGE)] == ["line 1", "第 1 行"]
        term = {"source": "ルカ", "columns": {"place": "line 1"}}
        glossary = api("POST", "glossaries", 201, json={"name": "a", "terms": [term]})["id"]
        conflict = api("PATCH", f"glossaries/{glossary}", 409, json={"put": [term | {"revision": 0}]}, headers=PAGE)
        assert conflict["term"]["columns"] == term["columns"]


def test_what_an_import_warns_of():
    terms = ("a.txt", "ルカ->露卡\nルカ->路卡\n".encode())
    with serving(model()) as api:
        glossary = api("POST", "glossaries", 201, json={"name": "a"})["id"]
        (warning,) = sender(api.client, "POST", f"/v1/glossaries/{glossary}/import", terms)(PAGE).json["warnings"]
        (notice,) = sender(api.client, "POST", "/v1/import", terms)(PAGE).json["notices"]
    assert_chinese(warning)
    assert_chinese(notice["message"])


@pytest.mark.parametrize("dump", ["format1.sql", "format2.sql"])
def test_the_warnings_of_an_older_store(tmp_path, dump):
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite3")) as db:
        db.executescript((FROZEN / dump).read_text(encoding="utf-8"))
    with serving(model(), data_dir=tmp_path) as api:

        def warnings(headers):
            paths = [f"projects/{project['id']}/segments" for project in api("GET", "projects")["data"]]
            lines = [line for path in paths for line in api("GET", path, headers=headers)["data"]]
            return [warning["message"] for line in lines for warning in line["warnings"]]

        shown = dict(zip(warnings({}), warnings(PAGE), strict=True))
    assert shown.pop("No.", "No.") == "No."  # No catalog has it, so it shows as it is.
    assert shown
    for message in shown.values():
        assert_chinese(message)


def test_a_segment_is_still_plain_data_for_a_program():
    with serving(model()) as api:
        job = api.translated(["朝だ。"])
        api.edit(job, 0, "朝が来たのです")
        (segment,) = api.workspace.segments.page(job).data
    (doubt,) = segment.warnings
    english = "Japanese is left in the translation: が"
    assert doubt == Doubt("kana", english) and hash(doubt) == hash(Doubt("kana", english))
    assert json.loads(json.dumps(asdict(segment)))["warnings"] == [{"kind": "kana", "message": english}]
    copy = pickle.loads(pickle.dumps(segment))
    assert copy == segment
    assert_chinese(localize(copy.warnings[0].message, Audience("zh")))
