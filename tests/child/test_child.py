"""The server's end of the channel, against a real process."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest

from sakura.errors import BadRequest, EngineDown, GenerationFailed, SetupError
from sakura.infers.child import backend as module
from sakura.infers.child.backend import ChildBackend
from sakura.infers.child.environment import engine_command
from sakura.infers.plan import Plan, Runs
from sakura.infers.supervisor import State, Supervisor
from sakura.settings import Settings
from sakura.types import Chunk, Sampling
from tests.models.wording import in_chinese
from tests.support.scripted import scripted_model, wait_until


@pytest.fixture
def start(scripted_command, gguf_model):
    with ExitStack() as stack:

        def start(**options):
            settings = Settings(model_name_or_path=str(gguf_model), **options)
            return stack.enter_context(closing(ChildBackend(scripted_command, settings)))

        yield start


def reply(backend, prompt, **sampling):
    return Chunk.join(list(backend.stream(prompt, Sampling(**sampling))))


def test_it_gets_the_given_settings_and_no_secret_and_logs_here(start, caplog):
    backend = start(max_concurrency=7, reserve_vram=2, api_key="secret")
    assert (backend.slots, backend.context, backend.tuned) == (7, 4096, True)
    assert "['max_concurrency', 'model_name_or_path', 'reserve_vram']" in caplog.text
    assert backend.count_tokens("五个字符啊") == 5
    assert reply(backend, "background", background=True).text == "True"


def test_many_streams_each_get_their_own_reply(start):
    backend, prompts = start(), [f"第{number}句。" * 5 for number in range(128)]
    with ThreadPoolExecutor(len(prompts)) as pool:
        replies = list(pool.map(lambda prompt: reply(backend, prompt), prompts))
    assert [(one.text, one.tokens, one.finish) for one in replies] == [(text, len(text), "stop") for text in prompts]
    assert not backend._mailboxes


def test_a_reader_that_leaves_stops_its_reply_and_a_failed_request_only_itself(start):
    backend = start()
    with closing(backend.stream("endless", Sampling())) as chunks:
        next(chunk for chunk in chunks if chunk.text)
        with pytest.raises(BadRequest, match="Not that") as refusal:
            reply(backend, "bad")
        with pytest.raises(GenerationFailed, match="KeyError"):
            reply(backend, "bug")
        assert (refusal.value.param, reply(backend, "open").text) == ("prompt", "1")
    wait_until(lambda: reply(backend, "open").text == "0")


@pytest.mark.parametrize(
    ("dtype", "words"), [("float32", "^It does not fit.$"), ("half", "status 3. It said: CUDA error at the start")]
)
def test_a_failed_start_gives_its_cause_and_leaves_no_process(start, dtype, words):
    before = psutil.Process().children()
    with pytest.raises(SetupError, match=words):
        start(dtype=dtype)
    assert psutil.Process().children() == before


def test_a_crash_ends_open_streams_and_its_last_words_are_kept_from_clients(start):
    backend = start()
    chunks = backend.stream("endless", Sampling())
    next(chunks)
    with pytest.raises(EngineDown, match=r"status 9\.$"):
        reply(backend, "crash")
    with pytest.raises(EngineDown):
        list(chunks)
    with pytest.raises(EngineDown, match="illegal memory access"):
        backend.check()


@pytest.mark.parametrize("trouble", ["crash", "fault", "hang"])
def test_the_supervisor_starts_a_new_process_after_any_failure(start, trouble):
    with closing(Supervisor(lambda session: session.complete("好", Sampling()), 4)) as engine:
        engine.load(
            Plan(
                scripted_model(), "transformers", start, runs=Runs.AS_CHILD, hang_timeout=2 if trouble == "hang" else 60
            )
        )
        first = engine.backend
        with pytest.raises(EngineDown), engine.session() as session:
            session.complete(trouble, Sampling())
        wait_until(lambda: engine.state is State.READY and engine.backend is not first, 60)
        assert reply(engine.backend, "好").text == "好"
        assert not psutil.pid_exists(first._child.pid)


def test_a_frozen_process_blocks_no_reader(start, monkeypatch):
    monkeypatch.setattr(module, "_COUNT_TIMEOUT", 0)
    backend = start()
    child = psutil.Process(backend._child.pid)
    for process in (child, *child.children(recursive=True)):  # On Windows, the first only starts Python.
        process.suspend()
    assert backend.count_tokens("长" * 1_000_000) is None
    assert next(backend.stream("好", Sampling())).idle


def test_a_python_without_sakura_or_torch_says_what_it_lacks(tmp_path, gguf_model, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "空"], check=True)
    python = tmp_path / "空" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    settings = Settings(model_name_or_path=str(gguf_model), engine_python=python)
    with pytest.raises(SetupError, match=r"No module named '(?!sakura)"):
        ChildBackend(engine_command(settings), settings)


def test_a_warning_and_an_error_of_the_process_can_be_put_into_chinese_here(start, caplog):
    with pytest.raises(SetupError) as raised:
        start(dtype="bfloat16")
    terminal, page = in_chinese(raised.value.message)
    assert "`sakura models list`" in terminal and "“模型列表”" in page
    assert "速度较慢" in in_chinese(caplog.records[-1].msg)[0]


def test_a_process_that_dies_is_reported_in_chinese(start):
    with closing(Supervisor(lambda session: None, 1)) as engine:
        with pytest.raises(SetupError):
            engine.load(Plan(scripted_model(), "scripted", lambda: start(dtype="half"), runs=Runs.AS_CHILD))
        assert "“重试”" in in_chinese(engine.detail, "CUDA error at the start")[1]
        engine.load(Plan(scripted_model(), "scripted", start, runs=Runs.AS_CHILD))
        with engine.session() as session, pytest.raises(EngineDown) as raised:
            session.complete("crash", Sampling())
    assert in_chinese(raised.value.message)[1] == "引擎进程已退出，状态码 9。正在重启引擎，请稍后重试。"
