"""`sakura bench`: what it counts, and what it says. No test here asserts a speed."""

import logging
import re
import signal
from itertools import islice

import pytest

from sakura.bench.load import LoadResult, Sample, measure
from sakura.bench.passages import passages
from sakura.bench.remote import RemoteModel
from sakura.cli import main
from sakura.errors import GenerationFailed, SakuraError
from tests.api.helpers import faithful
from tests.support.programs import free_port
from tests.support.scripted import Scripted, scripted_server

QUICK = ["--seconds", "1", "--characters", "40"]


@pytest.fixture(autouse=True)
def _own_process_state(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sakura.utils.logs.configure", lambda *_: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)


def rows(output):
    return [line.split() for line in output.splitlines() if re.match(r" +\d", line)]


def test_the_figures_of_a_run():
    run = LoadResult([Sample(500, 260, 0.1, 260, False), Sample(500, 240, 0.3, 10, False)], seconds=6)
    assert (run.rate, run.first_token, run.book_minutes) == pytest.approx((500 / 6, 0.2, 10))


def test_passages_differ_and_have_the_length_asked_for():
    texts = list(islice(passages(500), 50))
    assert len(set(texts)) == 50
    assert all(500 <= len(text.replace("\n", "")) < 540 for text in texts)
    assert next(passages(500, seed=1)) == next(passages(500, seed=1))


def test_a_servers_tokens_are_counted_from_its_usage():
    backend = Scripted(faithful, slots=3)
    texts = list(islice(passages(60), 7))
    with scripted_server(backend, "galtransl-3", auth="u:p@ss") as url:
        remote = RemoteModel(url.replace("//", "//u:p%40ss@") + "/v1/")
        run = measure(remote.ask, texts, 3)
        assert (remote.slots(), remote.url) == (3, url)
    assert run.tokens == backend.generated == sum(map(len, texts))
    assert not any(sample.cut for sample in run.samples)
    assert all("视觉小说" in prompt and sampling.top_p == 0.8 for prompt, sampling in backend.calls)


def test_a_broken_stream_is_no_measurement():
    def reply(prompt, sampling):
        yield "一"
        raise GenerationFailed("It broke.")

    with scripted_server(Scripted(reply)) as url, pytest.raises(SakuraError, match="It broke"):
        measure(RemoteModel(url).ask, passages(40), 2)


def test_a_url_is_measured_alone_and_at_its_slots(capsys, caplog):
    caplog.set_level(logging.WARNING)
    with scripted_server(Scripted(faithful, slots=2, delay=0.005), api_key="k") as url:
        assert main(["bench", url, "--key", "k", "--vllm", *QUICK]) == 0
        assert [row[0] for row in rows(capsys.readouterr().out)] == ["1", "2"]
        assert "--vllm" in caplog.text
        assert main(["bench", url]) == 1
        assert "--key" in capsys.readouterr().err


def test_the_users_own_set_up_is_measured(capsys):
    backend = Scripted(faithful, delay=0.005)
    with scripted_server(backend) as url:
        assert main(["bench", "--upstream", url, "--streams", "3", *QUICK]) == 0
    [[streams, requests, *_]] = rows(capsys.readouterr().out)
    assert streams == "3"
    assert 3 <= int(requests) < len(backend.calls)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--streams", "0"], 2, "--streams"),
        (["ftp://x"], 2, "address"),
        (["--key", "k"], 2, "URL"),
        (["u:p@127.0.0.1:0", "--key", "k"], 2, "Keep one"),
    ],
)
def test_bad_arguments(capsys, words, status, said):
    assert main(["bench", *words]) == status
    assert said in capsys.readouterr().err


def test_a_server_that_is_not_there(capsys):
    assert main(["bench", f"127.0.0.1:{free_port()}"]) == 1
    assert "Cannot reach" in capsys.readouterr().err
