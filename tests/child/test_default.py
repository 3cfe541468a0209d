"""The comparison, and the default that follows from it. Both engines are scripted, and the plans are real."""

from types import SimpleNamespace

import pytest

from sakura.bench.compare import compare
from sakura.cli import main
from sakura.errors import SetupError
from sakura.infers.child import comparisons
from sakura.infers.child.environment import is_available
from sakura.infers.child.fit import fit_tuned, torch_build
from sakura.infers.registry import chosen_backend, make_plan
from sakura.models.sizing.fit import DoesNotFit
from sakura.runtime import loaded_engine
from sakura.settings import Settings
from tests.child.engines import script_engines
from tests.models.machines import GIB, machine, release


@pytest.fixture
def engines(monkeypatch):
    return script_engines(monkeypatch)


@pytest.fixture
def settings(gguf_model, tmp_path):
    return Settings(model_name_or_path=str(gguf_model), data_dir=tmp_path / "data")


def changed(settings, **options):
    return settings.model_copy(update=options)


def running_on(settings):
    with loaded_engine(settings) as engine:
        return engine.plan.engine


@pytest.mark.parametrize("faster", ["transformers", "llamacpp"])
def test_the_faster_engine_becomes_the_default(engines, settings, faster):
    engines.faster = faster
    assert chosen_backend(settings) == "llamacpp"
    assert compare(settings, 0).faster == chosen_backend(settings) == running_on(settings) == faster
    assert engines.most_at_once == 1


def test_flags_another_card_or_another_model_go_before_the_default(engines, settings, tmp_path, gguf_model):
    compare(settings, 0)
    for flags in ({"llama_cpp": True}, {"engine_args": {"-c": 4096}}, {"n_gpu_layers": 9}, {"use_gpu": True}):
        assert chosen_backend(changed(settings, **flags)) == "llamacpp"
    for name, backend in ((gguf_model.name, "transformers"), ("other.gguf", "llamacpp")):
        (tmp_path / name).write_bytes(gguf_model.read_bytes())
        assert chosen_backend(changed(settings, model_name_or_path=str(tmp_path / name))) == backend
    engines.hardware = machine(24)
    assert chosen_backend(settings) == "llamacpp"
    assert chosen_backend(changed(settings, transformers=True)) == "transformers"


def test_each_engine_is_timed_with_the_flags_that_it_takes(engines, settings):
    compare(changed(settings, dtype="half", n_gpu_layers=9, reserve_vram=1), 0)
    given = {name: one.model_fields_set - settings.model_fields_set for name, one in engines.settings.items()}
    assert given == {
        "llamacpp": {"llama_cpp", "n_gpu_layers", "reserve_vram"},
        "transformers": {"transformers", "dtype", "reserve_vram"},
    }


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ({"broken": {"transformers"}}, "It is broken"),
        ({"dies": {"transformers"}}, "trial translation"),
        ({"tuned": False}, "tuned path is off"),
        ({"hardware": machine(12, used=11.9)}, "GPU memory"),
    ],
)
def test_llamacpp_takes_over_and_the_log_says_why(engines, settings, caplog, trouble, words):
    compare(settings, 0)
    vars(engines).update(trouble)
    assert running_on(settings) == "llamacpp" and words in caplog.text
    assert engines.most_at_once == 1


def test_llamacpp_takes_over_from_an_engine_asked_for_by_name_unless_a_flag_would_be_dropped(engines, settings, caplog):
    engines.broken = {"transformers"}
    assert running_on(changed(settings, transformers=True)) == "llamacpp" and "It is broken" in caplog.text
    with pytest.raises(SetupError, match="It is broken"):
        running_on(changed(settings, transformers=True, dtype="half"))
    with pytest.raises(SetupError, match="Keep one of them"):
        make_plan(changed(settings, transformers=True, llama_cpp=True))


def test_an_engine_that_fails_loses_and_two_that_fail_decide_nothing(engines, settings):
    engines.broken = {"transformers", "llamacpp"}
    with pytest.raises(SetupError, match=r"(?s)llama.cpp.*GPU engine"):
        compare(settings, 0)
    assert comparisons.recall(settings) is None
    engines.broken = {"transformers"}
    assert compare(settings, 0).failures == {"transformers": "It is broken."}
    assert comparisons.recall(settings).faster == "llamacpp"
    engines.broken, engines.tuned = set(), False
    assert "tuned path is off" in compare(settings, 0).failures["transformers"]
    engines.hardware = machine()
    assert compare(settings, 0).faster == running_on(settings) == "transformers"


def test_a_torch_for_the_cpu_alone_does_not_count_as_the_gpu_engine(settings):
    import torch

    assert is_available(settings) == bool(torch.version.cuda)


def test_a_damaged_record_is_no_comparison(engines, settings):
    compare(settings, 0)
    (settings.data_folder / "engine-comparisons.json").write_text('{"a": [', encoding="utf-8")
    assert chosen_backend(settings) == "llamacpp"


def test_the_command_shows_both_and_says_which(engines, settings, capsys, monkeypatch, gptq_model):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("sakura.utils.logs.configure", lambda *_: None)
    command = ["bench", "--compare", "--seconds", "1", "--characters", "9", "-m"]
    assert main([*command, settings.model_name_or_path]) == 0
    *_, llama, ours, _, verdict = capsys.readouterr().out.splitlines()
    assert llama.startswith("llama.cpp") and ours.endswith("min") and "runs on the GPU engine" in verdict
    assert main([*command, str(gptq_model)]) == main([*command, settings.model_name_or_path, "--llama_cpp"]) == 2


@pytest.mark.parametrize(
    ("levels", "build"),
    [
        ([(591, 12.0)], "cu130"),
        ([(580, 7.5)], "cu130"),
        ([(566, 8.9)], "cu126"),
        ([(581, 6.1), (581, 8.6)], "cu130"),
        ([(576, 12.0)], "driver"),
        ([(537, 8.6)], "driver"),
        ([], "driver"),
        ([(581, 6.1)], "RTX 20"),
    ],
)
def test_torchs_build_suits_the_card_and_its_driver(monkeypatch, levels, build):
    monkeypatch.setattr("sakura.infers.child.fit.nvidia_levels", lambda: levels)
    try:
        assert torch_build(machine(12)) == build
    except SetupError as error:
        assert build in str(error) and not build.startswith("cu")


def test_the_estimate_follows_the_card_and_the_reserve():
    def fit(name, size, **options):
        model = release(name)
        settings = Settings(model_name_or_path=model.file, **options)
        return fit_tuned(settings, model.shape, model.size, machine(size).gpus[0])

    roomy, tight = fit("sakura-7b-v1.0-iq4xs", 24), fit("sakura-7b-v1.0-iq4xs", 8, reserve_vram=1.5)
    assert roomy.slots == 32 and roomy.gpu_bytes < 7.5 * GIB
    assert 1 <= tight.slots < 32 and tight.gpu_bytes <= 6 * GIB
    with pytest.raises(DoesNotFit, match=r"llama\.cpp"):
        fit("sakura-14b-v1.0-q6k", 8)
    with pytest.raises(DoesNotFit, match="--max_model_len"):
        fit("sakura-14b-v1.0-iq4xs", 10, max_model_len=32000)


def test_a_hook_gets_a_head_start_on_llamacpp_even_where_that_took_over(engines, settings, monkeypatch):
    monkeypatch.setattr("sakura.infers.admission.time", SimpleNamespace(monotonic=lambda: 0.0))
    for broken, running in ((set(), 2), ({"transformers"}, 1)):
        engines.broken = broken
        ours = changed(settings, transformers=True)
        with loaded_engine(ours) as engine, engine.session(), engine.session(background=True):
            assert engine.admission.running == running
