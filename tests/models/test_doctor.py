import os
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from sakura.bench.compare import compare
from sakura.cli import main
from sakura.cli.doctor import checks as doctor_checks
from sakura.cli.doctor import engines as doctor_engines
from sakura.cli.doctor.trial import translate_lines
from sakura.settings import Settings
from tests.child.engines import script_engines
from tests.models.machines import machine, release
from tests.support.programs import program
from tests.support.scripted import Scripted, scripted_engine

GOOD = [
    "我喜欢猫。",
    "「早上好，亚里沙。今天天气真好呢」",
    "亚里沙在王都的图书馆读着旧书。",
    r"获得了\C[2]药水\C[0]！",
    "{name}，明天再见吧。",
]


def texts(findings, level):
    return "\n".join(finding.text for finding in findings if finding.level == level)


def doctor(capsys, *flags):
    status = main(["doctor", "--listen", "127.0.0.1:0", *map(str, flags)])
    return status, capsys.readouterr().out


def test_a_bare_machine_is_told_what_to_get(capsys, monkeypatch, hub):
    monkeypatch.setenv("PATH", "")
    status, report = doctor(capsys)
    assert status == 0 and "sakura engine install" in report and "sakura models pull" in report
    assert hub.requests == []


def test_damaged_and_unfinished_models(capsys, library):
    (library.folder / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    (library.folder / f"{release('sakura-7b-v1.0-iq4xs').file}.0123abcd.partial").write_bytes(b"GG")
    status, report = doctor(capsys)
    assert status == 1 and "sakura models remove cut.gguf" in report and "is unfinished" in report


def test_a_data_folder_on_a_drive_that_is_not_there(monkeypatch, tmp_path):
    with monkeypatch.context() as unplugged:  # Only on Windows can a path's root be missing.
        unplugged.setattr(Path, "exists", lambda *_, **__: False)
        unplugged.setattr(os.path, "exists", lambda _: False)
        findings = list(doctor_checks.models(Settings(data_dir=tmp_path / "absent"), machine()))
    assert "cannot be written" in texts(findings, "warning") and "Free some space" not in str(findings)


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (finding,) = doctor_checks.port(Settings(port=taken.getsockname()[1]))
    assert finding.level != "ok" and "--listen" in finding.text


def test_a_proxy_that_would_catch_local_requests(monkeypatch, hub):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("http_proxy", hub.url.replace("//", "//user:secret@"))
    findings = list(doctor_checks.proxy(Settings()))
    assert "NO_PROXY=127.0.0.1,localhost" in texts(findings, "warning") and "secret" not in str(findings)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    assert texts(doctor_checks.proxy(Settings()), "warning") == ""


@pytest.mark.parametrize(("cuda", "fix"), [(None, "pytorch.org"), ("13.0", "driver")])
def test_a_torch_that_cannot_use_the_gpu(monkeypatch, cuda, fix):
    absent = SimpleNamespace(is_available=lambda: False)
    torch = SimpleNamespace(
        __version__="2.13", cuda=absent, backends=SimpleNamespace(mps=absent), version=SimpleNamespace(cuda=cuda)
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setattr(doctor_engines, "find_spec", lambda name: name == "torch")
    monkeypatch.setenv("PATH", "")
    warnings = texts(doctor_engines.engines(Settings(), machine(12)), "warning")
    assert "torch 2.13 cannot use it" in warnings and fix in warnings


@pytest.mark.engine
def test_a_llama_server_that_cannot_use_the_gpu(monkeypatch):
    monkeypatch.setattr(doctor_engines, "find_spec", lambda name: None)
    for name in ("CUDA_VISIBLE_DEVICES", "GGML_VK_VISIBLE_DEVICES"):
        monkeypatch.setenv(name, "")
    settings = Settings(llama_server=program("llama-server"))
    assert "RTX 12" in texts(doctor_engines.engines(settings, machine(12)), "warning")
    assert texts(doctor_engines.engines(settings, machine()), "warning") == ""


def test_a_sound_model_has_no_faults():
    backend = Scripted("\n".join(GOOD))
    with scripted_engine(backend) as engine, engine.session() as session:
        findings = list(translate_lines(session))
    assert {finding.level for finding in findings} == {"ok"} and findings[-1].text == "Faults: none."
    assert "アリサ->亚里沙" in backend.calls[0][0]


def test_a_model_that_only_loops_is_a_problem():
    with scripted_engine(Scripted("啊" * 200)) as engine, engine.session() as session:
        problem = texts(translate_lines(session), "problem")
    assert "loop" in problem and "--model_version" in problem


def test_a_model_that_cannot_load_is_a_problem_in_the_report(capsys, tmp_path):
    status, report = doctor(capsys, "--model_name_or_path", tmp_path / "none.gguf")
    assert status == 1 and "There is no file" in report


@pytest.mark.engine
def test_a_real_model_is_timed(capsys, gguf_model):
    _, report = doctor(capsys, "-m", gguf_model, "--llama_server", program("llama-server"), "-t", 1)
    assert "loaded on llamacpp" in report and "tokens a second" in report and "Faults:" in report


def test_a_misspelt_flag_is_reported_with_no_model_too(capsys):
    assert "not checked: --prot" in doctor(capsys, "--prot", 80)[1]


def test_the_comparison_is_suggested_where_the_card_can_run_the_gpu_engine(monkeypatch, gguf_model):
    world, settings = script_engines(monkeypatch), Settings(model_name_or_path=str(gguf_model))

    def said():
        return "\n".join(finding.text for finding in doctor_engines._gpu_engine(settings, world.hardware))

    assert "`sakura bench --compare` times both" in said()
    compare(settings, 0)
    assert "is the GPU engine" in said()
    monkeypatch.setattr("sakura.infers.child.environment.has_own_cuda", lambda: False)
    assert "`sakura engine install gpu` downloads it" in said()
    monkeypatch.setattr("sakura.infers.child.fit.nvidia_levels", lambda: [(537, 8.6)])
    assert "driver" in said() and "install gpu" not in said()
    world.hardware = machine()
    assert said() == ""
