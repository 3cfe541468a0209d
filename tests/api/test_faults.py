"""Jobs and a game's lines together, in front of an upstream server that fails."""

import logging
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from sakura import Sakura
from sakura.infers import restarts, session, watchdog
from sakura.infers.supervisor import State
from sakura.utils.logs import Json
from tests.api.helpers import CHAT, HELLO, events
from tests.engines.mock_server import mock_server
from tests.jobs.helpers import asked, book, chinese, read, text_of
from tests.support.scripted import wait_until
from tests.support.upstream import LINE_FAULTS, Upstream, in_front_of

LINES = book(48)
QUICK = {"text_length": 60, "hang_timeout": 0.7}


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(restarts, "CHECK_EVERY", 0.02)
    monkeypatch.setattr(restarts, "_CHECKUP_PAUSE", 0.02)
    monkeypatch.setattr(restarts, "BACK_OFF", (0, 0.05, 0.1, 0.2))
    monkeypatch.setattr(watchdog, "_LEAST_READING_TIME", 0.0)
    monkeypatch.setattr(watchdog, "_MOST_READING_TIME", 0.0)


def hook(api, text="急ぎだ。"):
    return api.client.get("/translate", query_string={"text": text})


def finished(api, job):
    wait_until(lambda: api("GET", f"jobs/{job}")["state"] in ("done", "failed"), 100)
    return api.segments(job, limit=1000)


def untranslated(segments):
    """Each line that has no right translation, with the causes that it names."""
    return {
        segment["source"]: [warning["message"] for warning in segment["warnings"] if warning["kind"] == "failed"]
        for segment in segments
        if segment["text"] != chinese(segment["source"])
    }


def restart_count(api):
    return api.engine.metrics.registry.get_sample_value("sakura_engine_restarts_total")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("drop", "before the reply was complete"),
        ("reset", "Lost the upstream"),
        ("error event", "Failed to parse"),
        ("400", "Cannot take"),
        ("500", "Cannot take"),
        ("504", "504"),
        ("hang", "hung"),
    ],
)
def test_one_bad_line_is_left_with_its_cause_and_nobody_else_notices(fault, cause):
    upstream = Upstream()
    upstream.faults[LINES[20]] = fault
    with in_front_of(upstream, **QUICK) as api:
        job = api.upload(LINES)
        while api("GET", f"jobs/{job}")["state"] not in ("done", "failed"):
            assert hook(api).text == chinese("急ぎだ。")
            time.sleep(0.1)
        [(line, [message])] = untranslated(api.segments(job)).items()
        assert (line, cause in message, restart_count(api)) == (LINES[20], True, 0)


def test_a_line_that_crashes_the_engine_is_found_and_never_sent_again():
    upstream = Upstream(line_time=0.01)
    upstream.faults[LINES[20]] = "crash"
    with in_front_of(upstream, **QUICK) as api:
        [(line, [message])] = untranslated(finished(api, api.upload(LINES))).items()
        assert (line, "times on this line" in message) == (LINES[20], True)
        crashes = upstream.crashes
        assert crashes <= 5
        api.engine.wait_ready()
        assert hook(api, LINES[20]).status_code == 502
        assert upstream.crashes == crashes


def test_the_command_writes_every_file_though_the_engine_refuses_a_line(tmp_path):
    upstream = Upstream()
    upstream.faults[LINES[3]] = "400"
    for name, lines in (("a.txt", LINES[:8]), ("b.txt", LINES[8:16])):
        (tmp_path / name).write_text(text_of(lines), encoding="utf-8")
    with mock_server(upstream.routes) as server, Sakura(upstream=server.url) as sakura:
        results = sorted(sakura.translate_files([tmp_path / "a.txt", tmp_path / "b.txt"]), key=lambda one: one.source)
        assert sakura.translate("\n".join(LINES[2:5])).split("\n") == [chinese(LINES[2]), LINES[3], chinese(LINES[4])]
    assert [result.complete for result in results] == [False, True]
    assert read(results[0].output) == chinese(text_of(LINES[:8])).replace(chinese(LINES[3]), LINES[3])


def test_a_busy_upstream_is_not_down_and_keeps_what_it_has_accepted():
    upstream = Upstream(slots=8, line_time=0.02)
    upstream.capacity, upstream.retry_after = 2, "1"
    with in_front_of(upstream, text_length=30) as api:
        started = time.monotonic()
        assert not untranslated(finished(api, api.upload(LINES)))
        assert (restart_count(api), upstream.outcomes["cancelled"]) == (0, 0)
        assert 0 < upstream.outcomes["refused"] <= 8 + 2 * (time.monotonic() - started)


@pytest.mark.parametrize("retry_after", ["600", formatdate(time.time() + 3000, usegmt=True)], ids=["seconds", "date"])
def test_a_long_retry_after_is_honoured_and_passed_on(retry_after, monkeypatch):
    monkeypatch.setattr(session, "BUSY_PATIENCE", 0.3)
    upstream = Upstream()
    with in_front_of(upstream) as api:
        upstream.capacity, upstream.retry_after = 0, retry_after
        refusal = hook(api)
        assert (refusal.status_code, int(refusal.headers["Retry-After"]) >= 590) == (429, True)
        job = api.upload(LINES)
        assert hook(api).status_code == 429
        wait_until(lambda: "too busy" in api("GET", f"jobs/{job}")["message"])
        assert (upstream.outcomes["refused"], api.client.get("/health").status_code) == (1, 200)


@pytest.mark.parametrize("status", [400, 500])
def test_an_upstream_that_fails_everything_is_waited_for(status, caplog):
    upstream = Upstream()
    with in_front_of(upstream, **QUICK) as api:
        upstream.status = status
        job = api.upload(LINES)
        assert "Out of order" in api.wait(job, "waiting")["message"]
        health = api.client.get("/health")
        assert (health.status_code, "Out of order" in health.json["detail"]) == (503, True)
        assert "Out of order" in caplog.text
        assert hook(api).status_code == 503
        assert sum("第" in asked(body["prompt"]) for body in upstream.bodies) <= 4, "one request a slot, and no more"
        upstream.status = None
        assert not untranslated(finished(api, job))


def test_the_plain_routes_never_pass_a_failed_line_off_as_a_translation():
    upstream = Upstream()
    upstream.faults[LINES[1]] = "500"
    with in_front_of(upstream) as api:

        def sugoi(lines):
            return api.client.post("/", json={"message": "translate batch", "batch": lines})

        assert hook(api, LINES[1]).status_code == 502
        assert api.client.post("/translate", json={"text": "\n".join(LINES[:2])}).status_code == 502
        assert sugoi([LINES[1], ""]).status_code == 502
        partly = sugoi(LINES[:2])
        assert (partly.json, partly.headers["Sakura-Warnings"]) == ([chinese(LINES[0]), LINES[1]], "failed")


@pytest.mark.parametrize("context", [4096, None])
def test_a_request_with_no_limit_sends_a_real_one(context):
    upstream = Upstream()
    upstream.routes["/v1/models"]["data"][0]["max_model_len"] = context
    with in_front_of(upstream) as api:
        events(api.client.post(CHAT, json=HELLO | {"stream": True, "max_tokens": -1}))
    assert 1000 < upstream.bodies[-1]["max_tokens"] < 4096


def test_a_stream_that_fails_is_logged_with_its_id_and_without_its_text(caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(caplog.handler, "formatter", Json())
    upstream = Upstream()
    upstream.faults[LINES[1]] = "error event"
    with in_front_of(upstream) as api:
        body = {"prompt": f"翻译成中文：{LINES[0]}\n{LINES[1]}", "stream": True, "guard": False}
        *_, last = events(api.client.post("/v1/completions", json=body, headers={"X-Request-Id": "mine"}))
    assert last["error"]["code"] == "generation_failed"
    cause, ending = [line for line in caplog.text.splitlines() if '"mine"' in line]
    assert "Failed to parse input" in cause and "\\u79d8" not in cause
    assert "502" in ending


@pytest.mark.parametrize("seed", range(int(os.environ.get("FAULT_SEEDS", 2))))
def test_random_faults_end_every_job_and_every_request_and_lose_no_line(seed):
    chance = random.Random(seed)
    books = [[f"{name}の{line}" for line in LINES] for name in "猫犬鳥"]
    said = [f"勇者の{line}" for line in LINES[:30]]
    upstream = Upstream(slots=chance.choice([1, 2, 4, 8]), line_time=0.004)
    struck = chance.sample([*said, *(line for lines in books for line in lines)], 16)
    upstream.faults = {line: chance.choice(LINE_FAULTS) for line in struck[:4]}
    upstream.once = dict(zip(struck[4:], 2 * LINE_FAULTS, strict=False))
    outages = [chance.choice([(None, None), (None, 1), (None, 2), (500, None), (503, None)]) for _ in range(8)]

    with in_front_of(upstream, **QUICK) as api, ThreadPoolExecutor(4) as pool:
        jobs = [api.upload(lines, f"{number}.txt") for number, lines in enumerate(books)]
        replies = {}
        for number, line in enumerate(said):
            if number % 4 == 0:
                upstream.status, upstream.capacity = outages[number // 4]
            replies[line] = pool.submit(hook, api, line)
            time.sleep(0.1)
        upstream.status = upstream.capacity = None

        for line, reply in replies.items():
            response = reply.result(100)
            assert response.text == chinese(line) if response.status_code == 200 else response.json["error"]["message"]
            assert response.status_code in (200, 429, 502, 503)
        for job in jobs:
            left = untranslated(finished(api, job))
            assert api("GET", f"jobs/{job}")["state"] == "done"
            assert all(left.values()), "a line is wrong, and does not say so"
            assert left.keys() <= upstream.faults.keys(), "a sound line was given up"
        wait_until(lambda: api.engine.state is State.READY and not api.engine.admission.running)
        assert hook(api).status_code == 200
