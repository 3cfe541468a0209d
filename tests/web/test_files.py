"""The page's files and how they are served. No browser is needed."""

import json
import mimetypes
import re
from pathlib import Path

import pytest

import sakura
from sakura.api.page import words
from sakura.infers.supervisor import State
from sakura.translate.results import Fault
from tests.support.scripted import Scripted, scripted_app

WEB = Path(sakura.__file__).parent / "web"
WORDS = {language: words(language) for language in ("en", "zh")}
SCRIPTS = "\n".join(path.read_text(encoding="utf-8") for path in WEB.rglob("*.js"))


@pytest.fixture
def client():
    with scripted_app(Scripted(), api_key="secret") as app:
        yield app.test_client()


def test_both_languages_have_the_same_keys_and_blanks():
    def blanks(language):
        return {key: set(re.findall(r"\{\w+\}", text)) for key, text in WORDS[language].items()}

    assert blanks("en") == blanks("zh")


def test_no_key_is_in_two_areas_and_all_are_served_as_one(client):
    keys = [key for path in (WEB / "words").glob("*.zh.json") for key in json.loads(path.read_bytes())]
    assert sorted(client.get("/web/words/zh.json").json) == sorted(keys)


def test_every_key_that_is_used_is_worded():
    used = set(re.findall(r'\bt\(\s*"([\w.]+)"', SCRIPTS))
    assert len(used) > 100
    used |= {f"warning.{fault}" for fault in Fault} | {f"engine.{state}" for state in State}
    used |= {f"banner.{state}" for state in State if state is not State.READY}
    assert used - WORDS["en"].keys() == set()


def test_no_word_is_left_unused():
    families = tuple(set(re.findall(r"`([\w.]+\.)\$\{", SCRIPTS)) - {"error."})
    codes = {f"error.{code}" for code in re.findall(r'"(\w+)"', SCRIPTS)}
    assert [key for key in WORDS["en"] if not (f'"{key}"' in SCRIPTS or key.startswith(families) or key in codes)] == []


def test_the_page_opens_from_a_link_with_no_credentials_under_a_strict_policy(client):
    with client.get("/", headers={"Sec-Fetch-Site": "cross-site"}) as response:
        assert (response.status_code, response.mimetype) == (200, "text/html")
        policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and "http" not in policy


def test_every_file_has_its_own_type_whatever_the_system_says(client, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *arguments, **options: ("text/plain", None))
    types = set()
    for path in WEB.rglob("*.*"):
        with client.get(f"/web/{path.relative_to(WEB).as_posix()}") as response:
            assert response.data == path.read_bytes()
            types.add((path.suffix, response.mimetype))
    assert {(".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml")} <= types
    assert len(types) == len(dict(types))


@pytest.mark.parametrize("path", ["missing.js", "shared", "../__init__.py", "../web/../../sakura/web/main.js"])
def test_nothing_else_is_served(client, path):
    assert client.get(f"/web/{path}").status_code == 404


def test_only_the_page_is_spared_the_browsers_login_box(client):
    assert client.get("/v1/jobs").www_authenticate.type == "basic"
    refusal = client.get("/v1/jobs", headers={"X-Sakura-Client": "page"})
    assert (refusal.status_code, refusal.www_authenticate.type) == (401, "bearer")
