"""The command line that we choose, for builds and GPUs that the test describes."""

import os
import sys
from dataclasses import replace

import pytest

from sakura.cli import serve
from sakura.cli.shared.flags import Parser
from sakura.errors import SetupError
from sakura.infers.llamacpp import launch, program
from sakura.infers.registry import chosen_backend, make_plan
from sakura.settings import Settings
from sakura.settings.sources import load_settings
from sakura.utils.hardware import Gpu, Hardware

GIB = 2**30
OLD = """
-m,    --model FNAME                    the file
--port PORT                             the port
-c,    --ctx-size N                     total context
-np,   --parallel N                     slots
-ngl,  --gpu-layers, --n-gpu-layers N   layers
--no-mmap                               read it all
--metrics                               metrics
--slots                                 slots route
--temp N                                temperature
--api-prefix PREFIX                     prefix
-hft,  --hf-token TOKEN                 token
-fa,   --flash-attn                     flash attention
--no-webui                              no page
"""
NEW = (
    OLD.partition("-fa,")[0]
    + """-fa,   --flash-attn [on|off|auto]       flash attention
--ui,  --no-ui                          the page
-bs,   --backend-sampling               sample on the GPU
-cram, --cache-ram N                    cache
-ctk,  --cache-type-k TYPE              type of K
-ctv,  --cache-type-v TYPE              type of V
-dev,  --device <dev1,dev2,..>          devices
--list-devices                          list them
--draft, --draft-max N                  the argument has been removed. use --spec-draft-n-max
"""
)
SHAPE_14B = {"num_hidden_layers": 48, "hidden_size": 5120, "num_attention_heads": 40, "num_key_value_heads": 8}
SHAPE_14B |= {"intermediate_size": 13824, "vocab_size": 152064, "max_position_embeddings": 131072}
RTX = "  CUDA0: NVIDIA GeForce RTX 3060 (12287 MiB, 11200 MiB free)\n"
LAUNCHER = "-c 2048 -ngl 200 -a NAME --host 127.0.0.1 --port 8080 -np 1 --metrics --slots -fa --no-mmap"


@pytest.fixture
def command(monkeypatch, tmp_path, gguf_model):
    """The words after `llama-server --model F`, for a 14B model in 4 bits."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / program.NAME).touch()

    def command(flags="", build=NEW, devices=RTX, machine=()):
        answers = {"--help": build, "--list-devices": f"Available devices:\n  BLAS: MKL (0 MiB, 0 MiB free)\n{devices}"}
        monkeypatch.setattr(program, "_run", lambda path, flag: answers[flag])
        monkeypatch.setattr(launch, "detect", lambda: Hardware(machine, 32 * GIB, 28 * GIB))
        words = ["--model", str(gguf_model), "--llama_server", str(tmp_path), *flags.split()]
        settings = load_settings(Parser("serve", "", serve.GROUPS).read(words)[0])
        model = replace(make_plan(settings).model, config=SHAPE_14B, meta={"size": 8_180_228_096})
        return " ".join(launch.command_line(settings, model)[3:]) + " "

    return command


def number(words, flag):
    return int(words.split()[words.split().index(flag) + 1])


def test_with_no_flags_the_gpu_is_used_with_several_slots(command, caplog):
    words = command()
    assert number(words, "--n-gpu-layers") == 49
    assert number(words, "--parallel") > 2
    assert number(words, "--ctx-size") == 2048 * number(words, "--parallel")
    assert all(flag in words for flag in ("--backend-sampling", "--no-ui", "--cache-ram 0"))
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize(("build", "attention"), [(NEW, "-fa on --"), (OLD, "-fa --")], ids=["new", "old"])
def test_the_launchers_command_line_works_on_any_build(command, build, attention):
    words = command(LAUNCHER, build, machine=(Gpu("RTX", "nvidia", 12 * GIB, 11 * GIB),))
    assert words.startswith("--ctx-size 2048 --parallel 1 --n-gpu-layers 49 ")
    assert words.endswith(f"--metrics --slots {attention}no-mmap ")
    assert words.count("--slots") == 1
    assert ("--backend-sampling" in words, "--no-webui" in words) == (build == NEW, build == OLD)


@pytest.mark.parametrize(
    ("flags", "total", "slots"),
    [
        ("--ctx-size 6144 --parallel 4 --gpu-layers all --device CUDA0", 6144, 4),
        ("-c 4096", 4096, 1),
        ("-c 8192 --max_model_len 1024", 8192, 8),
        ("-c 4096 --max_concurrency 2", 4096, 2),
        ("--max_model_len 1024 --max_concurrency 3", 3072, 3),
        ("--max_model_len 1024 -np 2 --max_concurrency 9", 2048, 2),
    ],
)
def test_c_is_the_total_and_max_model_len_is_one_slots(command, flags, total, slots):
    assert command(flags).startswith(f"--ctx-size {total} --parallel {slots} ")


@pytest.mark.parametrize(
    ("flags", "layers"),
    [
        ("--llama_cpp --use_gpu", 49),
        ("--use_gpu --n_gpu_layers 0", 49),
        ("--use_gpu --n_gpu_layers 20", 20),
        ("--n-gpu-layers -1", 49),
        ("-ngl auto", 49),
        ("-ngl 0", 0),
        ("--device none -ngl 99", 0),
    ],
)
def test_gpu_layers(command, flags, layers):
    assert number(command(flags), "--n-gpu-layers") == layers


def test_memory_flags_change_what_fits(command, caplog):
    assert number(command("-ctk q8_0 -ctv q8_0"), "--parallel") > number(command(), "--parallel")
    assert 0 < number(command("--reserve_vram 6"), "--n-gpu-layers") < 49
    assert "layers fit the GPU" in caplog.text


def test_the_users_flag_beats_ours(command):
    words = command("-cram 100 -bs off")
    assert ("-cram 100" in words, "--cache-ram" in words, "sampling" in words) == (True, False, False)


def test_a_build_that_cannot_use_the_gpu_is_warned_of(command, caplog):
    words = command(devices="", machine=(Gpu("RTX 4090", "nvidia", 24 * GIB, 23 * GIB),))
    assert number(words, "--n-gpu-layers") == 0
    assert "--backend-sampling" not in words
    assert "RTX 4090" in caplog.text
    assert "sakura engine install" in caplog.text


@pytest.mark.parametrize("integrated", ["Intel(R) UHD Graphics 770", "AMD Radeon(TM) Graphics", "AMD Radeon 780M"])
@pytest.mark.parametrize("card", ["Intel(R) Arc(TM) A750 Graphics", "AMD Radeon RX 6600M", "AMD Radeon RX 7600"])
def test_an_integrated_gpus_memory_is_not_added_to_a_cards(command, integrated, card):
    alone = f"  Vulkan1: {card} (8000 MiB, 7000 MiB free)\n"
    assert command(devices=f"  Vulkan0: {integrated} (16000 MiB, 16000 MiB free)\n{alone}") == command(devices=alone)


def test_a_flag_that_can_have_no_effect_is_warned_of(command, caplog):
    command("--temp 0.3")
    assert "--temp has no effect" in caplog.text


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--ctx-sise 9", "Did you mean --ctx-size"),
        ("--n_gpu_layer 9", "Did you mean --n.gpu.layers"),
        ("--draft-max 4", "use --spec-draft-n-max"),
        ("--api-prefix /x", "cannot be passed on"),
        ("--ui", "cannot be passed on"),
        ("-hft secret", "Set HF_TOKEN"),
        ("-c big", "whole number"),
        ("-cram", "needs a value"),
        ("--metrics 5", "takes no value"),
        ("-c 2048 -np 4 --max_model_len 2048", "total over all slots"),
        ("-np 300", "at most 256"),
        ("--device CUDA1", "only CUDA0, none"),
        ("-ngl 99 -np 16 --max_model_len 2048", "It would fit with"),
        ("--dtype float16", "backend is llamacpp"),
        ("--vllm", "Leave out --vllm"),
        ("--llama_cpp --ollama", "Keep one"),
    ],
)
def test_refusals(command, flags, words):
    with pytest.raises(SetupError, match=words):
        command(flags)


def test_a_gguf_path_chooses_llama_cpp():
    chosen = [chosen_backend(Settings(model_name_or_path=name)) for name in ("D:\\模型\\A.GGUF", "folder")]
    assert chosen == ["llamacpp", "transformers"]


def test_where_the_program_is_looked_for(tmp_path, monkeypatch):
    def place(folder):
        folder.mkdir(parents=True)
        (folder / program.NAME).touch(0o755)
        return folder / program.NAME

    settings = Settings(data_dir=tmp_path / "data")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(SetupError, match="sakura engine install"):
        program.require_program(settings)
    assert place(tmp_path / "bin") == program.find_program(settings)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "app" / "sakura"))
    assert place(tmp_path / "app") == program.find_program(settings)
    os.utime(place(tmp_path / "data" / "llama.cpp" / "b1-vulkan").parent, (1, 1))
    assert place(tmp_path / "data" / "llama.cpp" / "b1-cpu") == program.find_program(settings)
    assert place(tmp_path / "my 工具") == program.find_program(Settings(llama_server=tmp_path / "my 工具"))
    with pytest.raises(SetupError, match="--llama_server"):
        program.find_program(Settings(llama_server=tmp_path / "nowhere"))


def test_a_bare_name_is_looked_up_as_text(monkeypatch, tmp_path):
    """On Windows, Python 3.11's `which` calls the methods of a string."""
    monkeypatch.setattr(program.shutil, "which", lambda name: str(tmp_path / name.lower()))
    assert program.find_program(Settings(llama_server="my-server")) == tmp_path / "my-server"


def test_another_program_or_one_that_cannot_run_is_refused(tmp_path):
    with pytest.raises(SetupError, match="is not llama-server"):
        program.Build.probe(sys.executable)
    (tmp_path / "broken").write_bytes(b"\0")
    with pytest.raises(SetupError, match="Cannot run"):
        program.Build.probe(tmp_path / "broken")
