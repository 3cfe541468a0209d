"""The guard, as a client of the chat route meets it."""

import pytest

from tests.api.helpers import (
    CHAT,
    chinese,
    client,
    events,
    faithful,
    metrics,
    streamed_text,
    translation,
    whole_text,
)
from tests.support.scripted import Scripted

SOURCE = "雨が降っている。\n二人は黙った。"
MERGED = chinese(SOURCE).replace("\n", "")


def merging(prompt, sampling):
    return faithful(prompt, sampling).replace("\n", "")


@pytest.mark.parametrize(
    ("options", "fields", "expected"),
    [
        ({}, {}, chinese(SOURCE)),
        ({}, {"guard": False}, MERGED),
        ({"guard": False}, {}, MERGED),
        ({"guard": False}, {"guard": True}, chinese(SOURCE)),
    ],
)
def test_lost_lines_are_mended_unless_the_guard_is_off(options, fields, expected):
    with client(Scripted(merging), **options) as api:
        response = api.post(CHAT, json=translation(SOURCE, **fields))
        counted = metrics(api.get("/metrics").text)
    assert whole_text(response) == expected
    assert "warnings" not in response.json
    assert bool(counted['sakura_faults_total{kind="lines",outcome="mended"}']) is (expected != MERGED)


@pytest.mark.parametrize("include_usage", [False, True])
def test_a_stream_that_is_not_strict_warns_in_its_last_event(include_usage):
    with client(Scripted(merging), guard_strict=False) as api:
        body = translation(SOURCE, stream=True, stream_options={"include_usage": include_usage})
        response = api.post(CHAT, json=body)
        assert streamed_text(response) == MERGED
        assert metrics(api.get("/metrics").text)['sakura_faults_total{kind="lines",outcome="warned"}'] == 1
    assert [(warning["kind"], warning["choice"]) for warning in events(response)[-1]["warnings"]] == [("lines", 0)]


def test_a_whole_reply_warns_of_what_cannot_be_mended():
    with client(Scripted("雨が降っている。")) as api:
        [warning] = api.post(CHAT, json=translation("雨が降っている。")).json["warnings"]
    assert (warning["kind"], warning["line"]) == ("kana", 1)


def test_a_stream_of_several_lines_is_mended_and_kept_alive_meanwhile(monkeypatch):
    monkeypatch.setattr("sakura.api.http.sse._KEEP_ALIVE", 0.02)
    with client(Scripted(merging, delay=0.01)) as api:
        response = api.post(CHAT, json=translation(SOURCE, stream=True))
        assert streamed_text(response) == chinese(SOURCE)
    assert response.text.startswith(": keep-alive\n\n" * 2)


@pytest.mark.parametrize(("rules", "reply"), [("", "「是」"), ("off quotes", "“是”")])
def test_a_repair_that_the_servers_rules_turn_off_is_off_for_client_tools(tmp_path, rules, reply):
    (tmp_path / "rules.txt").write_text(rules, encoding="utf-8")
    with client(Scripted("“是”"), rules=tmp_path / "rules.txt") as api:
        assert whole_text(api.post(CHAT, json=translation("「はい」"))) == reply
