"""The real llama-server."""

import json
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psutil
import pytest

from sakura.errors import EngineDown, SetupError
from sakura.infers.llamacpp.program import Build
from sakura.infers.registry import make_plan
from sakura.runtime import loaded_engine
from sakura.settings import Settings
from sakura.types import Chunk, Sampling
from sakura.utils.hardware import Gpu
from tests.support.programs import healthy, llama_server, program, sakura_server
from tests.support.scripted import wait_until

pytestmark = pytest.mark.engine

PROMPT = (
    "<|im_start|>user\n将下面的日文文本翻译成中文：猫、犬、猫、犬、猫、犬、猫、犬。<|im_end|>\n<|im_start|>assistant\n"
)


def settings(model, engine_args=(), **options):
    options = {"max_concurrency": 4, "max_model_len": 1024, "engine_args": {"-t": 1, **dict(engine_args)}} | options
    return Settings(model_name_or_path=str(model), llama_server=program("llama-server"), **options)


def engine_of(pid=None):
    return next(child for child in psutil.Process(pid).children() if "llama-server" in child.name())


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def events(url, tokens):
    body = {"prompt": PROMPT, "max_tokens": tokens, "ignore_eos": True, "stream": True, "temperature": 0}
    with httpx.stream("POST", f"{url}/v1/completions", json=body, timeout=60, trust_env=False) as response:
        yield from (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data: {"))


def test_its_help_is_understood():
    options = Build.probe(program("llama-server")).options
    assert options["-ngl"] is options["--n-gpu-layers"]
    assert [options[flag].value for flag in ("-c", "-fa", "--no-mmap", "-bs")] == ["N", "[on|off|auto]", "", ""]


def test_meta_is_what_llama_server_reports(gguf_model):
    with llama_server(gguf_model, slots=1) as bare:
        theirs = httpx.get(f"{bare.url}/v1/models", trust_env=False).json()["data"][0]["meta"]
    ours = make_plan(settings(gguf_model)).model.meta
    assert ours == {key: theirs[key] for key in ("vocab_type", "n_vocab", "n_ctx_train", "n_embd", "n_params", "size")}


def test_the_child_is_private_and_ends_with_its_backend(gguf_model, tmp_path):
    (folder := tmp_path / "My Tools" / "翻译").mkdir(parents=True)
    with closing(make_plan(settings(shutil.copy(gguf_model, folder))).open()) as backend:
        assert (backend.slots, backend.context) == (4, 1024)
        child = engine_of()
        (address,) = {link.laddr for link in child.net_connections() if link.status == psutil.CONN_LISTEN}
        assert address.ip == "127.0.0.1"
        assert child.environ()["LLAMA_API_KEY"] not in " ".join(child.cmdline())
        with httpx.Client(base_url=f"http://127.0.0.1:{address.port}", trust_env=False) as stranger:
            assert stranger.post("/v1/completions", json={"prompt": "a", "max_tokens": 1}).status_code == 401
            assert stranger.get("/").status_code != 200
    assert gone(child)


def test_on_windows_a_chinese_folder_stays_off_the_command_line(gguf_model, tmp_path, monkeypatch):
    monkeypatch.setattr("sakura.infers.llamacpp.backend._NARROW_ARGUMENTS", True)
    (folder := tmp_path / "张三").mkdir()
    with closing(make_plan(settings(shutil.copy(gguf_model, folder))).open()):
        assert "".join(engine_of().cmdline()[1:]).isascii()


def test_penalties_apply_the_same_with_backend_sampling(gguf_model):
    penalties = [{}, {"frequency_penalty": 2}, {"presence_penalty": -2}, {"repetition_penalty": 2}]
    texts = {}
    for sampling_on_backend in (True, False):
        with closing(make_plan(settings(gguf_model, {"-bs": sampling_on_backend})).open()) as backend:
            assert ("-bs" in engine_of().cmdline()) == sampling_on_backend
            samplings = [Sampling(temperature=0.1, top_k=1, max_tokens=12, **penalty) for penalty in penalties]
            texts[sampling_on_backend] = [Chunk.join(list(backend.stream(PROMPT, each))).text for each in samplings]
    assert texts[True] == texts[False]
    assert texts[True][0] not in texts[True][1:]


def test_it_starts_with_more_slots_than_some_builds_can_sample_on_the_gpu_for(gguf_model, monkeypatch, caplog):
    caplog.set_level("INFO", "sakura")
    monkeypatch.setattr(Build, "devices", lambda build: {"CUDA0": Gpu("RTX", "nvidia", 2**33, 2**33)})
    with loaded_engine(settings(gguf_model, max_concurrency=32)) as engine:
        assert engine.backend.slots == 32
    assert "--backend-sampling" in caplog.text


def test_a_start_that_fails_quotes_the_program(gguf_model):
    with pytest.raises(SetupError, match=r"before it was ready.*(?i:unsupported cache type)"):
        make_plan(settings(gguf_model, {"-ctk": "q9"})).open()


def test_a_frozen_child_is_a_hang_and_is_replaced(gguf_model):
    with loaded_engine(settings(gguf_model, hang_timeout=2)) as engine:
        (child := engine_of()).suspend()
        with pytest.raises(EngineDown, match="hung"), engine.session() as session:
            session.complete("猫", Sampling(max_tokens=4))
        engine.wait_ready()
        assert gone(child)


def test_killed_under_load_it_comes_back_and_does_not_outlive_a_killed_server(gguf_model):
    flags = (
        f"-c 4096 -ngl 200 -a NAME -np 4 --metrics --slots -fa --no-mmap -t 1 --llama_server {program('llama-server')}"
    )
    with sakura_server("--model", gguf_model, *flags.split(maxsplit=15)) as server, ThreadPoolExecutor(4) as pool:
        for kills in (1, 2):
            streams = [events(server.url, 900) for _ in range(4)]
            list(pool.map(next, streams))
            engine_of(server.popen.pid).kill()
            for *_, last in pool.map(list, streams):
                assert last["error"]["code"] == "engine_unavailable"
            server.wait_for(lambda count=kills: server.log.count("The engine is back") == count)
            assert healthy(server.url)
        assert list(events(server.url, 3))[-1]["choices"][0]["finish_reason"] == "length"
        child = engine_of(server.popen.pid)
        server.popen.kill()
        wait_until(lambda: gone(child))


def test_a_request_to_stop_lets_an_open_stream_finish(gguf_model):
    flags = ("--llama_server", program("llama-server"), "-t", 1, "--drain_timeout", 60)
    with sakura_server("--model_name_or_path", gguf_model, *flags) as server:
        child, stream = engine_of(server.popen.pid), events(server.url, 80)
        next(stream)
        server.popen.send_signal(signal.CTRL_BREAK_EVENT if sys.platform == "win32" else signal.SIGTERM)
        assert list(stream)[-1]["choices"][0]["finish_reason"] == "length"
        assert server.popen.wait(60) == 0
        assert gone(child)
