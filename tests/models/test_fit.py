import re
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from sakura.models.releases import releases
from sakura.models.sizing.advice import advise
from sakura.models.sizing.fit import DoesNotFit, fit_llamacpp, fit_vllm
from sakura.models.sizing.shape import Shape
from sakura.settings import Settings
from sakura.utils.hardware import Gpu, Hardware
from tests.models.machines import GIB, machine, release
from tests.support.programs import ROOT, program

SEVEN, FOURTEEN = release("sakura-7b-v1.0-iq4xs"), release("sakura-14b-v1.0-iq4xs")
BAICHUAN = Shape(40, 5120, 40, 40, 128, 13696, 125696, context=4096)
BAICHUAN_4BIT = 9_100_000_000


def fit(model, hardware, **fixed):
    return fit_llamacpp(model.shape, model.size, hardware, **fixed)


@pytest.mark.parametrize(
    ("name", "kib"),
    [
        ("sakura-1.5b-v1.0", 28),
        ("sakura-7b-v1.0-iq4xs", 56),
        ("sakura-14b-v1.0-q6k", 192),
        ("galtransl-4b-v4-q6k", 144),
        ("sakura-8b-v1.1", 144),
        ("sakura-14b-v1.5-q6k", 160),
    ],
)
def test_cache_per_token(name, kib):
    assert release(name).shape.kv_bytes() == kib * 1024


def test_each_releases_size_agrees_with_its_shape_and_precision():
    bits = {"q6k": 6.56, "q5ks": 5.6, "q4km": 4.87, "iq4xs": 4.45, "fp16": 16}
    assert len(releases()) == 16
    for model in releases():
        assert 8 * model.size / model.shape.parameters == pytest.approx(bits[model.name.split("-")[-1]], rel=0.02)


def test_a_config_without_a_shape_is_left_to_its_engine():
    assert Shape.of({"n_layer": 12, "hidden_size": "768"}) is None


@pytest.mark.parametrize(
    ("card", "name", "least", "most"),
    [
        (8, "sakura-7b-v1.0-iq4xs", 6, 16),
        (12, "sakura-14b-v1.0-iq4xs", 6, 12),
        (16, "sakura-14b-v1.0-iq4xs", 12, 16),
        (24, "sakura-14b-v1.0-q6k", 16, 16),
    ],
)
def test_advice_agrees_with_the_launchers(card, name, least, most):
    advised, reason = advise(machine(card))
    chosen = fit(advised, machine(card))
    assert advised.name == name and f"RTX {card}" in reason
    assert least <= chosen.slots <= most
    assert chosen.gpu_layers == advised.shape.layers + 1 and chosen.context >= 2048 and not chosen.warning


def test_ten_gigabytes_hold_the_launchers_four_slots():
    assert fit(FOURTEEN, machine(10, used=0.2)).slots == 4


@pytest.mark.parametrize(("slots", "measured"), [(1, 4.4), (32, 6.2), (128, 11.5)])
def test_the_estimate_matches_llama_server_on_an_h100(slots, measured):
    assert fit(SEVEN, machine(80), slots=slots, context=1024).gpu_bytes / GIB == pytest.approx(measured, rel=0.03)


@pytest.mark.parametrize(
    ("hardware", "name", "words"),
    [
        (machine(4), "sakura-7b-v1.0-iq4xs", "holds only"),
        (machine(), "sakura-7b-v1.0-iq4xs", "no GPU"),
        (machine(ram=6), "galtransl-4b-v4-q5ks", "no GPU"),
        (replace(machine(), gpus=(Gpu("Arc", "intel", 0, 0),)), "sakura-7b-v1.0-iq4xs", "Arc is not known"),
        (machine(ram=2), None, "--upstream"),
    ],
)
def test_advice_for_small_machines(hardware, name, words):
    advised, reason = advise(hardware)
    assert (advised and advised.name) == name and words in reason


def test_reserved_memory_stays_free():
    chosen = fit(FOURTEEN, machine(12), reserve_vram=4)
    assert chosen.gpu_bytes <= 7.5 * GIB and 0 < chosen.gpu_layers < 49
    assert "--reserve_vram 4" in chosen.warning
    assert advise(machine(12), reserve_vram=4).release == SEVEN


def test_two_cards_add_up():
    assert fit(FOURTEEN, machine(8)).gpu_layers < 49 == fit(FOURTEEN, machine(8, 8)).gpu_layers


def test_unified_memory_is_not_counted_twice():
    mac = Hardware((Gpu("Apple M1", "apple", 5 * GIB, 5 * GIB, unified=True),), 8 * GIB, 5 * GIB)
    with pytest.raises(DoesNotFit, match="RAM"):
        fit(FOURTEEN, mac)


def test_a_short_trained_context_is_not_exceeded():
    assert fit_llamacpp(replace(SEVEN.shape, context=1024), SEVEN.size, machine(24)).context == 1024


def test_each_fix_that_a_refusal_names_fits():
    fixed = {"slots": 16, "context": 4096, "gpu_layers": -1}
    with pytest.raises(DoesNotFit, match=r"11\.5 GiB is free") as refusal:
        fit(FOURTEEN, machine(12), **fixed)
    fixes = dict(re.findall(r"--(\w+) (\d+)", str(refusal.value)))
    names = {"n_gpu_layers": "gpu_layers", "max_concurrency": "slots", "max_model_len": "context"}
    assert fixes.keys() == names.keys()
    for flag, value in fixes.items():
        assert fit(FOURTEEN, machine(12), **fixed | {names[flag]: int(value)}).gpu_bytes <= 11.5 * GIB


def test_too_little_ram_is_refused():
    with pytest.raises(DoesNotFit, match="smaller model"):
        fit(FOURTEEN, machine(ram=6))


@settings(max_examples=200, deadline=None, database=None)
@given(
    st.sampled_from(releases()),
    st.lists(st.integers(1, 48), max_size=2),
    st.integers(2, 64),
    st.integers(0, 12),
    st.fixed_dictionaries(
        {}, optional={"context": st.integers(16, 32768), "slots": st.integers(1, 64), "gpu_layers": st.integers(0, 28)}
    ),
)
def test_a_fit_keeps_what_was_fixed_and_stays_within_the_memory(model, cards, ram, reserve, fixed):
    hardware = machine(*cards, ram=ram)
    try:
        chosen = fit(model, hardware, reserve_vram=reserve, **fixed)
    except DoesNotFit as refusal:
        assert re.search("would fit|smaller model|Leave out", str(refusal))
        return
    assert {name: getattr(chosen, name) for name in fixed} == fixed
    assert chosen.ram_bytes <= hardware.ram_total
    assert not cards or chosen.gpu_bytes <= sum(max(0, gpu.free - reserve * GIB) for gpu in hardware.gpus)


def test_vllm_runs_a_13b_4bit_model_on_twelve_gigabytes():
    chosen = fit_vllm(BAICHUAN, BAICHUAN_4BIT, machine(12))
    assert 1024 <= chosen.context < 4096
    assert BAICHUAN_4BIT + chosen.context * BAICHUAN.kv_bytes() < chosen.gpu_memory_utilization * 12 * GIB < 11.5 * GIB


def test_vllm_refusals_say_what_would_fit():
    with pytest.raises(DoesNotFit) as refusal:
        fit_vllm(BAICHUAN, BAICHUAN_4BIT, machine(12), context=4096)
    shorter = int(re.search(r"--max_model_len (\d+)", str(refusal.value))[1])
    assert fit_vllm(BAICHUAN, BAICHUAN_4BIT, machine(12), context=shorter).context == shorter
    with pytest.raises(DoesNotFit, match="GGUF"):
        fit_vllm(BAICHUAN, BAICHUAN_4BIT, machine(8))
    with pytest.raises(DoesNotFit, match="--tensor_parallel_size 2"):
        fit_vllm(BAICHUAN, BAICHUAN_4BIT, machine(8, 8))
    assert fit_vllm(BAICHUAN, BAICHUAN_4BIT, machine(8, 8), tensor_parallel=2).context >= 1024


def test_vllms_share_is_lowered_to_what_is_free():
    assert fit_vllm(SEVEN.shape, 15 * GIB, machine(80)).gpu_memory_utilization == 0.9
    assert 0.6 < fit_vllm(SEVEN.shape, 15 * GIB, machine(80, used=20), reserve_vram=8).gpu_memory_utilization < 0.65


def test_vllm_on_a_cpu_is_held_to_its_cache():
    assert fit_vllm(BAICHUAN, GIB, machine(), cache_space=2 * GIB).context == 2048
    assert fit_vllm(BAICHUAN, GIB, machine()).gpu_memory_utilization is None
    with pytest.raises(DoesNotFit, match="holds 2621 tokens"):
        fit_vllm(BAICHUAN, GIB, machine(), cache_space=2 * GIB, context=4096)


@pytest.mark.parametrize(("typed", "gib"), [("2", 2), ("1.5", 1.5), ("4GB", 4), ("2 GiB", 2), ("512m", 0.5)])
def test_reserve_vram_takes_units(typed, gib):
    assert Settings(reserve_vram=typed).reserve_vram == gib


def test_reserve_vram_in_megabytes_by_mistake():
    with pytest.raises(ValidationError, match="2048M"):
        Settings(reserve_vram="2048")


@pytest.mark.engine
def test_the_estimate_is_within_a_tenth_of_llama_servers_buffers(gguf_model):
    command = [sys.executable, ROOT / "benchmarks/memory_fit.py", "llamacpp", "--program", program("llama-server")]
    result = subprocess.run([*command, gguf_model], capture_output=True, encoding="utf-8", errors="replace")
    assert result.returncode == 0 and result.stdout.count("MiB of RAM") == 2, result.stdout + result.stderr
