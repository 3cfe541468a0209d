import json
from contextlib import closing

import pytest

from sakura.errors import EngineDown, GenerationFailed, SetupError, TooLong, Unsupported
from sakura.infers.ollama import wire
from sakura.infers.ollama.discovery import find_endpoint
from sakura.infers.registry import make_plan
from sakura.infers.supervisor import State
from sakura.runtime import loaded_engine
from sakura.settings import Settings
from sakura.types import Chunk, Sampling
from tests.engines.mock_server import Raw, mock_server
from tests.engines.ollama_program import TAG, ollama_server
from tests.support.scripted import wait_until

CHAT = "<|im_start|>user\n将下面的日文文本翻译成中文：{}<|im_end|>\n<|im_start|>assistant\n"
ANIMALS = CHAT.format("猫、犬、" * 4)


@pytest.mark.parametrize(
    ("variable", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":5", "http://127.0.0.1:5"),
        (' "localhost:80" ', "http://localhost"),
        ("::", "http://[::1]:11434"),
        ("[::1]:5", "http://[::1]:5"),
        ("http://0.0.0.0:5/", "http://127.0.0.1:5"),
        ("https://me:secret@localhost/llm", "https://localhost/llm"),
    ],
)
def test_ollama_host(monkeypatch, variable, url):
    monkeypatch.setenv("OLLAMA_HOST", variable)
    assert find_endpoint().url == url


@pytest.mark.parametrize(
    ("routes", "words"),
    [
        ({"/api/version": Raw([])}, "ollama serve"),
        ({"/api/version": b"<html>"}, "does not answer as Ollama"),
        ({"/api/version": {"version": "0.5.7"}}, r"0\.5\.7.*Update it"),
        ({}, "ollama pull sakura.*llama3:8b"),
    ],
)
def test_refusals_at_the_start(monkeypatch, routes, words):
    usual = {"/api/version": {"version": "0.24.0"}, "/api/tags": {"models": [{"name": "llama3:8b"}]}}
    with mock_server(usual | routes) as server, pytest.raises(SetupError, match=words):
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        make_plan(Settings(ollama=True, model_name_or_path="sakura"))


def read(*events):
    reader = wire.ReplyReader(2048)
    data = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events).encode()
    return Chunk.join([*(reader.feed(data[at : at + 1]) for at in range(len(data))), reader.last()])


def test_how_a_reply_can_end():
    done = {"done": True, "done_reason": "stop", "eval_count": 2, "prompt_eval_count": 9}
    assert read({"response": "猫"}, done) == Chunk("猫", 2, "stop", 9)
    assert read(*[{"response": "啊"}] * 31).finish == "length"
    with pytest.raises(EngineDown):
        read({"response": "猫"}, {"error": "model runner has unexpectedly stopped"})
    with pytest.raises(GenerationFailed):
        read()


def complete(engine, prompt, **sampling):
    with engine.session() as session:
        return session.complete(prompt, Sampling(**{"temperature": 0, "max_tokens": 12} | sampling))


@pytest.mark.engine
def test_the_real_program(gguf_model, monkeypatch):
    with ollama_server(gguf_model, slots=2) as ollama:
        for name, value in ollama.env.items():
            monkeypatch.setenv(name, value)
        with pytest.raises(SetupError, match="at most 4096"):
            make_plan(Settings(ollama=True, model_name_or_path=TAG, max_model_len=9000))
        with loaded_engine(Settings(ollama=True, model_name_or_path=TAG)) as engine:
            assert (engine.model.version, engine.model.quant) == ("1.0", "Q8_0")
            assert (engine.backend.slots, engine.backend.context, engine.backend.options) == (2, 4096, wire.OPTIONS)
            # 17 tokens are the prompt as it is, with no template around it.
            assert complete(engine, CHAT.format("私は猫が好きです。")) == Chunk("我喜欢猫。", 4, "stop", 17)
            assert complete(engine, ANIMALS, frequency_penalty=2).text != complete(engine, ANIMALS).text
            with pytest.raises(TooLong, match="4096"):
                complete(engine, ANIMALS * 300)
            with pytest.raises(Unsupported, match="ignore_eos"):
                complete(engine, ANIMALS, ignore_eos=True)
            ollama.stop()
            wait_until(lambda: engine.state is State.RESTARTING)
            with ollama_server(gguf_model, slots=2, port=ollama.url.rpartition(":")[2]):
                engine.wait_ready()
                assert complete(engine, ANIMALS).text.startswith("猫")


@pytest.mark.engine
def test_a_penalty_is_offered_only_if_its_newer_runner_applies_it(gguf_model, monkeypatch):
    monkeypatch.setenv("OLLAMA_NEW_ENGINE", "1")
    with ollama_server(gguf_model, slots=1) as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.env["OLLAMA_HOST"])
        with closing(make_plan(Settings(ollama=True, model_name_or_path=TAG, max_model_len=512)).open()) as backend:
            samplings = [Sampling(temperature=0, max_tokens=12, frequency_penalty=penalty) for penalty in (0, 2)]
            plain, penalised = (Chunk.join(list(backend.stream(ANIMALS, sampling))).text for sampling in samplings)
            assert ("frequency_penalty" in backend.options) == (plain != penalised)
