"""The queue, and clients that leave or dawdle, under real waitress."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.api.helpers import CHAT, HELLO, chinese, faithful, metrics, send, streamed_text, translation
from tests.support.scripted import Scripted, scripted_server, wait_until

LONG = {"text": [f"{number}番目の朝だ。" for number in range(200)]}
REQUESTS = [
    (CHAT, HELLO),
    (CHAT, HELLO | {"stream": True}),
    (CHAT, translation("朝だ。", stream=True)),
    ("/api/v1/stream/generate", {"prompt": "x"}),
    ("/translate", {"text": "朝だ。"}),
    ("/v1/translate", LONG),
    ("/v1/translate", LONG | {"stream": True}),
]


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False, timeout=30, limits=httpx.Limits(max_connections=None)) as http:
        yield http


def places(http, url):
    values = metrics(http.get(f"{url}/metrics").text)
    return values["llamacpp:requests_processing"], values["llamacpp:requests_deferred"]


@pytest.mark.parametrize(("path", "body"), REQUESTS)
def test_a_client_that_leaves_frees_its_place(http, path, body):
    backend = Scripted(faithful, slots=2)
    backend.gate.clear()
    with scripted_server(backend) as url:
        with send(url, path, body):
            wait_until(lambda: backend.open_streams)
        wait_until(lambda: not backend.open_streams and places(http, url) == (0, 0))
    assert backend.generated == 0


def test_a_client_that_leaves_in_mid_stream_stops_the_engine(http):
    backend = Scripted(itertools.cycle("一二三"), context=None, delay=0.005)
    with scripted_server(backend) as url:
        with http.stream("POST", url + CHAT, json=HELLO | {"stream": True}) as response:
            next(response.iter_bytes())
        wait_until(lambda: not backend.open_streams and places(http, url) == (0, 0))


@pytest.mark.parametrize(("path", "body"), REQUESTS)
def test_a_full_queue_is_a_429_until_a_waiting_client_leaves(http, path, body):
    backend = Scripted(faithful, slots=1)
    backend.gate.clear()
    with scripted_server(backend, max_queue=1) as url, send(url, CHAT, HELLO):
        wait_until(lambda: places(http, url) == (1, 0))
        with send(url, path, body):
            wait_until(lambda: places(http, url) == (1, 1))
            busy = http.post(url + path, json=body)
            assert (busy.status_code, busy.json()["error"]["code"]) == (429, "server_busy")
            assert int(busy.headers["Retry-After"]) >= 1
            assert http.get(f"{url}/health").json()["status"] == "ok"
        wait_until(lambda: places(http, url) == (1, 0))
    assert len(backend.calls) == 1


def test_many_streams_each_get_their_own_text(http):
    backend = Scripted(faithful, slots=24)
    backend.gate.clear()
    sources = [f"{number}番目の朝が来た。" for number in range(32)]
    with scripted_server(backend) as url, ThreadPoolExecutor(32) as pool:
        replies = pool.map(lambda source: http.post(url + CHAT, json=translation(source, stream=True)), sources)
        wait_until(lambda: places(http, url) == (24, 8))
        backend.gate.set()
        assert list(map(streamed_text, replies)) == list(map(chinese, sources))


def test_a_reader_that_falls_behind_loses_nothing_and_holds_up_nobody(http):
    tokens = [f"{number:05}" * 400 for number in range(4000)]  # More than the sockets' buffers hold.
    backend = Scripted(tokens, "你好", context=None)
    with scripted_server(backend) as url, http.stream("POST", url + CHAT, json=HELLO | {"stream": True}) as slow:
        wait_until(lambda: backend.generated == len(tokens), 60)
        assert streamed_text(http.post(url + CHAT, json=HELLO | {"stream": True})) == "你好"
        slow.read()
    assert streamed_text(slow) == "".join(tokens)


def test_a_waiting_stream_is_kept_alive(http, monkeypatch):
    monkeypatch.setattr("sakura.api.http.sse._KEEP_ALIVE", 0.05)
    backend = Scripted()
    backend.gate.clear()
    with scripted_server(backend) as url, http.stream("POST", url + CHAT, json=HELLO | {"stream": True}) as response:
        lines = filter(None, response.iter_lines())
        assert [next(lines), next(lines)] == [": keep-alive"] * 2
        backend.gate.set()
        assert list(lines)[-1] == "data: [DONE]"
