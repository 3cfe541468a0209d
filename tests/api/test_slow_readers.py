"""Clients that stop reading."""

from itertools import repeat

import httpx
import pytest

from tests.api.helpers import CHAT, HELLO, send
from tests.support.scripted import Scripted, scripted_server, wait_until

STREAM = {"prompt": "x", "stream": True}


@pytest.fixture
def impatient(monkeypatch):
    for name in ("_IDLE_TIMEOUT", "_CLEANUP_INTERVAL"):
        monkeypatch.setattr(f"sakura.api.waitress.server.{name}", 1)


def flood():
    """More than the socket and waitress will hold."""
    return repeat("字" * 100_000)


def test_one_that_never_reads_holds_up_no_other():
    backend = Scripted(flood(), "你好", slots=2)
    with scripted_server(backend) as url, send(url, "/v1/completions", STREAM):
        wait_until(lambda: backend.generated > 50)
        reply = httpx.post(url + CHAT, json=HELLO | {"stream": True}, trust_env=False)
        assert reply.text.endswith("data: [DONE]\n\n")
        assert backend.open_streams == 1


def test_it_loses_its_slot_in_the_end(impatient):
    backend = Scripted(flood(), "你好", slots=1)
    with scripted_server(backend) as url, send(url, "/v1/completions", STREAM):
        wait_until(lambda: backend.generated)
        assert httpx.post(url + CHAT, json=HELLO, trust_env=False, timeout=30).status_code == 200


def test_a_reader_that_waits_for_a_slow_engine_is_kept(impatient):
    with scripted_server(Scripted("甲乙丙", delay=1.0)) as url:
        assert httpx.post(f"{url}/v1/completions", json=STREAM, trust_env=False).text.endswith("data: [DONE]\n\n")
