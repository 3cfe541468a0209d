"""The SDK's real worker loop, in a child process, against a mock of RunPod."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.api.helpers import metrics, translation
from tests.runpod.mock_platform import mock_platform
from tests.support.programs import ROOT, program, running
from tests.support.scripted import wait_until
from tests.support.systems import WINE, needs_stop_signal

CAT, CAT_IN_CHINESE = "私は猫が好きです。", "我喜欢猫。"
GREEDY = {"sampling_params": {"temperature": 0}}
ENDLESS = {"prompt": "endless", "stream": True, "sampling_params": {"max_tokens": None}}


@contextmanager
def worker(*command, **variables):
    with mock_platform() as platform:
        variables |= platform.variables | {"PYTHONPATH": str(ROOT)}
        with running([sys.executable, "-m", *command], variables | {"PYTHONPATH": str(ROOT)}) as process:
            process.wait_for(lambda: platform.polls, 120)
            yield platform, process


def scripted_worker(*flags, **variables):
    return worker("tests.runpod.scripted_worker", "runpod", "-m", ".", "--no-vllm", *flags, **variables)


def text_of(outputs):
    return "".join(token for output in outputs for token in output["choices"][0]["tokens"])


def requests_running(platform):
    return metrics(platform.run({"route": "/metrics"})["output"][0])["sakura_requests_running"]


def ask_to_stop(process):
    process.popen.send_signal(signal.CTRL_BREAK_EVENT if sys.platform == "win32" else signal.SIGTERM)


@pytest.mark.engine
def test_a_workers_life_on_llamacpp(gguf_model):
    flags = ("--llama_server", program("llama-server"), "--threads", "1", "-np", "4", "--drain_timeout", "60")
    variables = {"MODEL_NAME": str(gguf_model), "MAX_MODEL_LEN": "512", "OPENAI_SERVED_MODEL_NAME_OVERRIDE": "mine"}
    with worker("sakura", "runpod", *flags, **variables) as (platform, process):
        assert "Ready in" in process.log, "it asked for a job before the engine was ready"
        assert platform.polls[0] == 4

        whole, streamed, failed, models = platform.submit(
            translation(CAT, **GREEDY),
            translation(CAT, stream=True, **GREEDY),
            {"prompt": CAT, "temprature": 1},
            {"openai_route": "/v1/models"},
        )
        (output,) = platform.result(whole)["output"]
        assert output["choices"] == [{"tokens": [CAT_IN_CHINESE]}]
        batches = platform.result(streamed)["output"]
        assert batches == platform.streams[streamed]
        assert len(batches) > 1
        assert (text_of(batches), batches[-1]["usage"]) == (CAT_IN_CHINESE, output["usage"])
        assert batches[0]["usage"]["input"] == output["usage"]["input"] > 0
        assert json.loads(platform.result(failed)["error"])["param"] == "temprature"
        (model,) = platform.result(models)["output"][0]["data"]
        assert (model["id"], model["max_model_len"]) == ("mine", 512)

        # While the engine is frozen, jobs stay open side by side, and the loop still answers others.
        (engine,) = process.children()
        engine.suspend()
        stopped, *others = platform.submit(*[translation(f"{CAT}\n" * n, **GREEDY) for n in (1, 1, 2)])
        wait_until(lambda: requests_running(platform) == 3, 30)
        platform.stop(stopped)
        wait_until(lambda: requests_running(platform) == 2, 30)

        engine.kill()  # The two that are left are run again on the next.
        assert [text_of(platform.result(job)["output"]).count("猫") for job in others] == [1, 2]

        (engine,) = children = process.children()
        engine.suspend()
        (last,) = platform.submit({"text": CAT, "temperature": 0})
        wait_until(lambda: requests_running(platform) == 1, 30)
        ask_to_stop(process)
        process.wait_for(lambda: "Shutting down" in process.log)
        engine.resume()
        assert process.popen.wait(30) == 0  # The mock never ends the open polls.
        assert platform.results[last]["output"][0]["text"] == CAT_IN_CHINESE
        assert stopped not in platform.results
        assert psutil.wait_procs(children, timeout=0)[1] == []

        log = [line for line in process.log.splitlines() if "Trial translation" not in line]
        assert [line for line in log if "猫" in line or "\\u732b" in line or "Traceback" in line] == []
        assert sum("Shutting down" in line for line in log) == 1


@needs_stop_signal
def test_jobs_are_stopped_and_cut_short_at_the_drains_end():
    with scripted_worker("--drain_timeout", "0.3", MAX_CONCURRENCY="5") as (platform, process):
        assert platform.polls == [5]
        platform.accepting.clear()  # So the job is stopped in the middle of a post, outside our handler.
        (stopped,) = platform.submit(ENDLESS)
        wait_until(lambda: platform.streams[stopped])
        platform.stop(stopped)
        process.wait_for(lambda: "Job stopped" in process.log)
        platform.accepting.set()
        wait_until(lambda: requests_running(platform) == 0)

        (cut,) = platform.submit(ENDLESS)
        wait_until(lambda: platform.streams[cut])
        assert process.stop() == 0
        assert "shutting down" in json.loads(platform.results[cut]["error"])["message"]


@pytest.mark.skipif(WINE, reason="importing the SDK runs py-cpuinfo, which can hang under Wine")
def test_no_job_is_asked_for_during_a_restart_and_a_failed_engine_ends_the_worker():
    with scripted_worker(MAX_CONCURRENCY="8") as (platform, process):
        folder = Path(psutil.Process(process.popen.pid).cwd())
        (killer,) = platform.submit({"prompt": "die"})
        process.wait_for(lambda: "engine is dead" in process.log)
        (held,) = platform.submit({"prompt": "a"})  # The poll that was open brings this one, which has to wait.
        wait_until(lambda: not platform.queued)
        platform.stop(killer)
        (later,) = platform.submit({"prompt": "b"})
        time.sleep(1.5)  # The SDK looks for room once a second.
        assert [job["id"] for job in platform.queued] == [later]
        assert not platform.results
        (folder / "recover").touch()
        assert [text_of(platform.result(job)["output"]) for job in (held, later)] == ["好", "好"]

        (folder / "fail").touch()
        assert "The card is gone" in json.loads(platform.run({"prompt": "die"})["error"])["message"]
        assert process.popen.wait(30) == 1
        assert "RunPod starts another" in process.log


def test_one_job_can_be_tried_with_no_runpod():
    def attempt(given):
        command = [sys.executable, "-m", "tests.runpod.scripted_worker", "runpod", "-m", ".", "--no-vllm"]
        job = json.dumps({"input": given})
        done = subprocess.run([*command, "--test_input", job], capture_output=True, cwd=ROOT, timeout=60)
        return done.returncode, [json.loads(line) for line in done.stdout.decode(errors="replace").splitlines()]

    status, outputs = attempt({"prompt": "endless", "stream": True, "max_tokens": 5})
    assert (status, [output["usage"]["output"] for output in outputs]) == (0, [1, 4, 5])
    status, (output,) = attempt({})
    assert (status, json.loads(output["error"])["code"]) == (1, "invalid_request")


def test_what_is_missing_is_said_before_any_model_loads(monkeypatch, capsys):
    from sakura.cli import main

    monkeypatch.setitem(sys.modules, "runpod", None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("sakura.utils.logs.configure", lambda *_, **__: None)
    monkeypatch.setenv("RUNPOD_REALTIME_PORT", "8000")
    monkeypatch.setenv("MAX_CONCURRENCY", "many")
    assert main(["runpod", "-m", "."]) == 2
    expected = ['pip install ".[runpod]"', "--test_input", "RUNPOD_REALTIME_PORT", "MAX_CONCURRENCY has a bad value"]
    assert all(words in line for words, line in zip(expected, capsys.readouterr().err.splitlines(), strict=True))
