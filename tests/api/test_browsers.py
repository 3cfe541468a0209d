"""Which web pages may use the server."""

from contextlib import contextmanager

import pytest
from pydantic import ValidationError

from sakura.settings import Settings
from tests.api.helpers import CHAT, HELLO, client, faithful
from tests.support.scripted import Scripted

STRANGER = "https://strange.example"


@contextmanager
def untouched(**options):
    """A client whose requests must not reach the engine."""
    backend = Scripted(faithful)
    with client(backend, **options) as api:
        yield api
    assert not backend.calls


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [
        ("https://n.novelia.top", ()),
        ("https://n.novelia.cc", ()),
        ("chrome-extension://abcdefgh", ()),
        ("moz-extension://1234-5678", ()),
        ("https://mine.example", ("https://Mine.example:443/page",)),
        ("http://localhost:3000", ("https://a.example,http://localhost:3000/",)),
        ("https://a.mine.example", ("https://*.mine.example",)),
        (STRANGER, ("*",)),
    ],
)
def test_an_invited_page_can_read_replies_and_refusals(origin, allowed):
    headers = {"Origin": origin, "Sec-Fetch-Site": "cross-site"}
    with client(cors_origin=allowed, api_key="k") as api:
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        preflight = api.options(CHAT, headers=headers | asking)
        refused = api.post(CHAT, json=HELLO, headers=headers)
        reply = api.post(CHAT, json=HELLO | {"stream": True}, headers=headers | {"Authorization": "Bearer k"})
        reply.get_data()
    assert [response.status_code for response in (preflight, refused, reply)] == [204, 401, 200]
    for response in (preflight, refused, reply):
        assert response.headers["Access-Control-Allow-Origin"] == origin
        assert "Origin" in response.headers["Vary"]
        assert "Access-Control-Allow-Credentials" not in response.headers


@pytest.mark.parametrize(
    "origin", [STRANGER, "null", "http://localhost:3000", "http://n.novelia.top", "https://n.novelia.top.example"]
)
def test_any_other_origin_is_refused(origin):
    with untouched() as api:
        form = api.post("/translate", data='{"text": "朝だ。"}', content_type="text/plain", headers={"Origin": origin})
        preflight = api.options(CHAT, headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
    for response in (form, preflight):
        assert response.status_code == 403
        assert "--cors_origin" in response.json["detail"]
        assert "Access-Control-Allow-Origin" not in response.headers


def test_a_refusal_is_logged_once(caplog):
    with untouched() as api:
        for _ in range(3):
            api.get("/v1/models", headers={"Origin": "https://logged.example"})
    assert caplog.text.count("https://logged.example") == 1


@pytest.mark.parametrize(("allowed", "status"), [((), 403), (("https://n.novelia.top",), 200)])
def test_the_built_in_origins_reach_only_the_translation_protocols(allowed, status):
    with client(cors_origin=allowed) as api:
        api.application.add_url_rule("/v1/private", "private", lambda: "a user's book")
        assert api.get("/v1/private", headers={"Origin": "https://n.novelia.top"}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
        {"Sec-Fetch-Site": "same-site"},
        {"Referer": f"{STRANGER}/page"},
    ],
)
def test_another_sites_image_or_form_states_no_origin_and_is_refused(headers):
    with untouched() as api:
        assert api.get("/translate?text=朝だ。", headers=headers).status_code == 403
        assert api.get("/health", headers=headers).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "127.0.0.1:5000", "Origin": "http://127.0.0.1:5000"},
        {"Host": "[::1]:5000", "Referer": "http://[::1]:5000/"},
        {"Sec-Fetch-Site": "same-origin"},
        {"Sec-Fetch-Site": "none"},
        {"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"},
    ],
)
def test_our_own_page_and_the_address_bar(headers):
    with client() as api:
        assert api.get("/translate?text=朝だ。", headers=headers).status_code == 200


@pytest.mark.parametrize("host", ["strange.example", "strange.example:5000", "localhost.strange.example", "192.0.2.1"])
def test_a_name_that_was_pointed_at_loopback_is_refused(host):
    with untouched() as api:
        headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        response = api.post(CHAT, json=HELLO, headers=headers)
    assert response.status_code == 403
    assert "--allowed_host" in response.json["detail"]


@pytest.mark.parametrize(
    "options",
    [
        {"allowed_host": ["a.tunnel.example"]},
        {"allowed_host": ["https://A.tunnel.example:8443/"]},
        {"allowed_host": ["*.tunnel.example"]},
        {"api_key": "k"},
        {"listen": "0.0.0.0:1", "no_auth": True},
    ],
)
def test_a_tunnel(options):
    with client(**options) as api:
        headers = {"Host": "a.tunnel.example", "Authorization": "Bearer k"}
        assert api.get("/v1/models", headers=headers).status_code == 200


def test_an_origin_with_no_scheme_stops_the_start():
    with pytest.raises(ValidationError, match="such as https://"):
        Settings(cors_origin=["mine.example"])
