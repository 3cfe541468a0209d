"""Every failure is JSON with the right status, and the log holds no text and no secret."""

import logging
import re

import pytest

from sakura.api.http.bodies import MAX_BODY
from sakura.errors import EngineDown, GenerationFailed
from tests.api.helpers import CHAT, HELLO, chinese, client, faithful, translation
from tests.support.scripted import Scripted, wait_until


def refusal(response, status):
    assert (response.status_code, response.mimetype) == (status, "application/json"), response.text
    assert response.json["detail"] == response.json["error"]["message"]
    return response.json["detail"]


@pytest.mark.parametrize("query", ["", "?num_beams=1"])
@pytest.mark.parametrize(
    "data",
    [b"", b"{", b"[]", b"null", b"\xff\xfe", b"[" * 10_000, b'{"prompt": "\\ud800"}', b'{"prompt": "a", "top_p": NaN}'],
)
def test_a_body_that_is_not_a_request(data, query):
    with client() as api:
        refusal(api.post(CHAT + query, data=data), 400)


@pytest.mark.parametrize(
    ("fields", "word"),
    [
        ({"messages": None}, "messages"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "assistant", "content": "x"}]}, "last message"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "content"),
        ({"temperature": "hot"}, "temperature"),
        ({"temperature": -1}, "temperature"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"n": 17}, "n:"),
        ({"num_beams": 4}, "num_beams"),
        ({"tools": [{"type": "function"}]}, "tools"),
        ({"temprature": 1}, "temprature"),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_a_bad_field_is_named(fields, word, stream):
    backend = Scripted()
    with client(backend) as api:
        assert word in refusal(api.post(CHAT, json=HELLO | fields | {"stream": stream}), 400)
    assert not backend.calls


def test_an_option_in_the_query_string_is_refused_like_any_other():
    with client() as api:
        assert "num_beams" in refusal(api.post(f"{CHAT}?num_beams=4", json=HELLO), 400)
        assert "top_k" in refusal(api.post(f"{CHAT}?top_k=many", json=HELLO), 400)


@pytest.mark.parametrize("stream", [False, True])
def test_a_long_prompt_is_refused_with_both_counts_before_any_stream(stream):
    with client(Scripted(context=100)) as api:
        response = api.post("/v1/completions", json={"prompt": ["short", "x" * 150], "stream": stream})
        assert re.findall(r"\d+", refusal(response, 400)) == ["150", "100"]
        response = api.post(CHAT, json=translation("朝だ。" * 50, stream=stream))
        assert "holds 100" in refusal(response, 400)
        assert response.json["error"]["code"] == "context_length_exceeded"
        assert not any(slot["is_processing"] for slot in api.get("/slots").json)


def test_routing_and_size():
    with client() as api:
        assert "/nowhere" in refusal(api.get("/nowhere"), 404)
        response = api.get(CHAT)
        assert "GET" in refusal(response, 405)
        assert "POST" in response.headers["Allow"]
        assert str(MAX_BODY) in refusal(api.post(CHAT, data=b" " * (MAX_BODY + 1)), 413)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("error", [GenerationFailed("Why."), EngineDown("Why.")])
def test_a_failure_of_one_request_in_an_engine_that_lives_on(error, stream):
    with client(Scripted(error)) as api:
        assert refusal(api.post(CHAT, json=HELLO | {"stream": stream}), 502) == "Why."


def test_a_bug_is_logged_and_not_shown(caplog):
    with client(Scripted(KeyError("inner detail"))) as api:
        assert "inner detail" not in refusal(api.post(CHAT, json=HELLO), 500)
    assert "inner detail" in caplog.text


def test_a_dead_engine():
    backend = Scripted()
    with client(backend) as api:
        backend.dead = True
        wait_until(lambda: api.get("/health").status_code == 503)
        response = api.post(CHAT, json=HELLO)
        refusal(response, 503)
        assert response.headers["Retry-After"]
        assert api.get("/v1/models").status_code == api.get("/metrics").status_code == 200


@pytest.mark.parametrize(("level", "shown"), [(logging.INFO, False), (logging.DEBUG, True)])
def test_the_log(caplog, level, shown):
    caplog.set_level(level, "sakura")
    key = {"Authorization": "Bearer right-key"}
    with client(Scripted(faithful), api_key="right-key") as api:
        usage = api.post(CHAT, json=translation("ひみつの話だ。"), headers=key).json["usage"]
        api.post(CHAT, json=translation("ひみつの話だ。", stream=True), headers=key).get_data()
        api.get("/translate?text=ひみつの話だ。&token=right-key")
        api.get("/translate?text=ひみつの話だ。&token=wrong-key")
        api.post(CHAT, json=translation("ひみつの話だ。", top_k="ひみつ"), headers=key)
    pattern = r"Output generated in \d+\.\d\d seconds \(\d+\.\d\d tokens/s, (\d+) tokens, context (\d+) tokens\)"
    assert re.findall(pattern, caplog.text) == [(str(usage["completion_tokens"]), str(usage["prompt_tokens"]))] * 3
    assert ("ひみつ" in caplog.text) is (chinese("ひみつ") in caplog.text) is shown
    assert "-key" not in caplog.text


@pytest.mark.parametrize("path", ["/completion", "/api/v1/generate"])
def test_a_field_that_asks_for_nothing_is_no_error(path):
    habits = {"model": "any", "n": 1, "logprobs": False, "n_keep": 0, "tfs_z": 1.0, "timings_per_token": False}
    with client() as api:
        assert api.post(path, json={"prompt": "a", **habits}).status_code == 200
        assert api.post(path, json={"prompt": "a", "n": 2}).json["error"]["param"] == "n"


def test_what_clients_add_to_every_request_is_no_error():
    options = {"include_usage": True, "continuous_usage_stats": True, "include_obfuscation": True, "other": True}
    chat = {"messages": [{"role": "user", "name": "a", "content": "a"}], "stream": True, "stream_options": options}
    with client(Scripted(faithful)) as api:
        responses = [
            api.post(CHAT, json=chat, buffered=True),
            api.get("/v1/models?api-version=1"),
            api.get("/slots?fail_on_no_slot=0"),
            api.post("/translate?token=a", json={"text": "朝だ。"}),
            api.get("/?from=a"),
            api.get("/v1/projects?_=1700000000"),
            api.post("/v1/translate?api-version=1", json={"text": "朝だ。"}),
            api.post("/v1/projects/default/pause", json={}),
        ]
        assert [response.status_code for response in responses] == [200] * len(responses)
        for response in responses:
            response.close()
