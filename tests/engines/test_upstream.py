import itertools
import json
import threading
from contextlib import closing

import pytest

from sakura.errors import BadRequest, EngineDown, GenerationFailed, SetupError, TooLong
from sakura.infers.registry import make_plan
from sakura.infers.upstream import transport, wire
from sakura.settings import Settings
from sakura.types import Chunk, Logprob, Sampling
from tests.engines.mock_server import Raw, chunked, mock_server

NAME = "/models/Sakura-14B-Qwen2.5-v1.0-AWQ"
COMPLETIONS = "/v1/completions"


def event(text="", finish=None, **more):
    choice = {"text": text, "finish_reason": finish, **more}
    return f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\r\n\r\n".encode()


USAGE = b'data: {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 5}}\n\ndata: [DONE]\n\n'
REPLY = b": ping\n\n" + event("早上") + event("好\u2028𠮷") + event(finish="stop") + USAGE
WHOLE = Chunk("早上好\u2028𠮷", 5, "stop", 9)


def tokenize(request):
    return {"tokens": {"<|im_end|>": [7], "<|endoftext|>": [8]}.get(request.body["prompt"], [1, 2, 3])}


@pytest.fixture
def server():
    models = {"data": [{"id": "other"}, {"id": NAME, "owned_by": "vllm", "max_model_len": 2048}]}
    routes = {"/v1/models": models, "/health": b"", "/tokenize": tokenize, COMPLETIONS: lambda _: chunked([REPLY])}
    with mock_server(routes) as server:
        yield server


@pytest.fixture(params=["on this machine", "on another"])
def connect(request, monkeypatch):
    if request.param == "on another":
        monkeypatch.setattr(transport, "is_loopback", lambda host: False)
    return lambda url, **options: closing(make_plan(Settings(upstream=url, **options)).open())


@pytest.fixture
def backend(connect, server):
    with connect(server.url) as backend:
        yield backend


def complete(backend, **sampling):
    return Chunk.join(list(backend.stream("朝", Sampling(**sampling))))


def test_the_dialect_of_vllm(backend, server):
    assert complete(backend, repetition_penalty=1.2, stop=("。",), stop_token_ids=(3,)) == WHOLE
    body = server.sent_to(COMPLETIONS)[0].body
    assert (body["model"], body["prompt"], body["top_k"], body["repetition_penalty"]) == (NAME, "朝", -1, 1.2)
    assert (body["stop"], body["stop_token_ids"]) == (["。", "<|im_end|>", "<|endoftext|>"], [3, 7, 8])
    assert (backend.context, backend.slots, backend.count_tokens("朝")) == (2048, 16, 3)


def test_events_may_be_split_anywhere():
    for cut in range(len(REPLY)):
        reader = wire.ReplyReader(None)
        assert Chunk.join([reader.feed(REPLY[:cut]), reader.feed(REPLY[cut:]), reader.last()]) == WHOLE


@pytest.mark.parametrize(
    "response",
    [
        b"".join(chunked([REPLY[:31], REPLY[31:]]).pieces),
        b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(REPLY), REPLY),
        b"HTTP/1.0 200 OK\r\n\r\n" + REPLY,
    ],
    ids=["chunked", "with a length", "until closed"],
)
@pytest.mark.parametrize("size", [1, 7, 9999])
def test_any_framing_in_pieces_of_any_size(backend, server, response, size):
    server.routes[COMPLETIONS] = Raw([response[at : at + size] for at in range(0, len(response), size)])
    assert complete(backend) == WHOLE


def test_logprobs(backend, server):
    report = {"tokens": ["早"], "token_logprobs": [-0.5], "top_logprobs": [{"晚": -2.0, "早": -0.5}]}
    server.routes[COMPLETIONS] = chunked([event("早", "length", logprobs=report)])
    assert complete(backend, logprobs=1).logprobs == (Logprob("早", -0.5, (("早", -0.5),)),)


@pytest.mark.parametrize(
    ("login", "options", "header"),
    [("", {"upstream_key": "s3cret"}, "Bearer s3cret"), ("me:s3cret@", {}, "Basic bWU6czNjcmV0")],
)
def test_credentials_and_a_path_go_with_every_request(connect, server, login, options, header):
    server.routes = {f"/llm{path}": answer for path, answer in server.routes.items()}
    with connect(server.url.replace("//", f"//{login}") + "/llm/v1/", **options) as backend:
        assert complete(backend) == WHOLE
        server.routes[f"/llm{COMPLETIONS}"] = Raw([])
        with pytest.raises(EngineDown) as lost:
            complete(backend)
    assert {request.headers["Authorization"] for request in server.requests} == {header}
    assert "s3cret" not in str(lost.value)


@pytest.mark.parametrize(
    ("answer", "error", "words"),
    [
        ((400, {"error": {"message": "maximum context length is 2048", "code": 400}}), TooLong, "2048"),
        ((400, {"message": "top_p is wrong"}), BadRequest, "top_p is wrong"),
        ((401, {"error": "Unauthorized"}), EngineDown, "--upstream_key"),
        ((502, b"<html>Bad Gateway</html>"), EngineDown, "Bad Gateway"),
        ((500, {"error": {"message": "Failed to parse input"}}), GenerationFailed, "Failed to parse"),
        (lambda _: chunked([event("早"), b'data: {"error": {"message": "boom"}}\n\n']), GenerationFailed, "boom"),
        (lambda _: chunked([event("早", "abort")]), GenerationFailed, "abort"),
        (lambda _: chunked([b"data: {nonsense\n\n"]), GenerationFailed, "not understood"),
        (lambda _: chunked([event("早")]), EngineDown, "before the reply was complete"),
        (lambda _: chunked([event("早")], ended=False), EngineDown, "Lost the upstream"),
        (Raw([b"SSH-2.0\r\n\r\n"]), EngineDown, "Lost the upstream"),
        (Raw([b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"]), EngineDown, "Lost the upstream"),
    ],
)
def test_each_failure_becomes_the_error_that_means_it(backend, server, answer, error, words):
    server.routes[COMPLETIONS] = answer
    with pytest.raises(error, match=words) as raised:
        complete(backend)
    assert type(raised.value) is error


def test_a_request_with_no_answer_yet_ticks_and_hangs_up_when_closed(backend, server):
    hung_up = threading.Event()
    server.routes[COMPLETIONS] = lambda request: request.rfile.read(1) or hung_up.set() or Raw([])
    with closing(backend.stream("朝", Sampling())) as chunks:
        assert [chunk.idle for chunk in itertools.islice(chunks, 2)] == [True, True]
    assert hung_up.wait(5)


def test_closing_the_backend_ends_its_streams(backend, server):
    server.routes[COMPLETIONS] = chunked(itertools.repeat(event("早")))
    chunks = backend.stream("朝", Sampling())
    next(chunks)
    backend.close()
    with pytest.raises(EngineDown, match="stopped"):
        list(chunks)


def test_a_server_with_no_tokenize_is_asked_once(connect, server):
    del server.routes["/tokenize"]
    with connect(server.url) as backend:
        assert backend.count_tokens("朝") is None
    assert len(server.sent_to("/tokenize")) == 1


def test_a_server_that_returns_must_have_the_same_model(backend, server):
    server.routes["/health"] = (503, b"")
    with pytest.raises(EngineDown, match="not ready"):
        backend.check()
    server.routes |= {"/health": b"", "/v1/models": {"data": [{"id": "sakura-v0.9"}]}}
    with pytest.raises(EngineDown, match=r"now serves sakura-v0\.9"):
        backend.check()
    server.routes |= {"/slots": [{}, {}], "/v1/models": {"data": [{"id": NAME, "max_model_len": 512}]}}
    backend.check()
    assert (backend.slots, backend.context) == (2, 512)


@pytest.mark.parametrize(
    ("answer", "words"),
    [((401, b""), "--upstream_key"), ((503, b""), "no model ready"), (b"<html>", "OpenAI-style"), (Raw([]), "reach")],
)
def test_a_server_that_cannot_be_used_is_refused_at_the_start(server, answer, words):
    server.routes["/v1/models"] = answer
    with pytest.raises(SetupError, match=words):
        make_plan(Settings(upstream=server.url))


@pytest.mark.parametrize("backend_flag", ["upstream", "ollama"])
def test_a_proxy_that_cannot_be_used_is_refused_without_its_password(server, monkeypatch, backend_flag):
    monkeypatch.setattr("sakura.infers.upstream.discovery.is_loopback", lambda host: False)
    monkeypatch.setenv("all_proxy", server.url.replace("http://", "socks://me:secret@"))
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    with pytest.raises(SetupError, match="ALL_PROXY") as refusal:
        make_plan(Settings(**{backend_flag: server.url if backend_flag == "upstream" else True}))
    assert "secret" not in str(refusal.value)
