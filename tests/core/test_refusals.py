"""A set-up that cannot work is refused in plain lines, before any engine is imported."""

import json
import shutil
import socket
import subprocess
import sys

import pytest

from tests.support.programs import ROOT
from tests.support.standin import GPTQ
from tests.support.vllm import vllm_python

_GPTQ = {"quant_method": "gptq", "bits": 4, "group_size": 128}
_BAICHUAN_13B = {
    "architectures": ["BaichuanForCausalLM"],
    "model_type": "baichuan",
    "auto_map": {"AutoConfig": "configuration_baichuan.BaichuanConfig"},
    "hidden_size": 5120,
    "intermediate_size": 13696,
    "num_attention_heads": 40,
    "num_key_value_heads": None,
    "sakura_version": "0.8",
}


@pytest.fixture
def refuse(tmp_path):
    """Start the server on a model with these changes to its config.json, and return the lines of its refusal."""

    def run(flags, python=sys.executable, **changes):
        folder = tmp_path / "模型 a"
        shutil.copytree(GPTQ, folder, ignore=shutil.ignore_patterns("*.safetensors", "quantize_config.json"))
        (folder / "model.safetensors").write_bytes(b"No check may read this.")
        config = json.loads((GPTQ / "config.json").read_bytes()) | changes
        (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
        command = [python, "-X", "utf8", "-X", "importtime", ROOT / "server.py", "-m", folder, "--port", "0"]
        result = subprocess.run(
            [*command, *flags.split()], capture_output=True, encoding="utf-8", cwd=tmp_path, timeout=60
        )
        lines = [line for line in result.stderr.splitlines() if " INFO " not in line]
        imported = {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time:")}
        said = [line for line in lines if not line.startswith("import time:")]
        assert result.returncode == 2, said
        assert "sakura.settings" in imported
        assert not imported & {"torch", "transformers", "vllm"}
        assert all(line.startswith("error: ") for line in said), said
        return said

    return run


def has_all(line, *words):
    return all(word in line for word in words)


@pytest.mark.parametrize(
    ("flags", "changes", "words"),
    [
        ("--model_version 0.1", {"sakura_version": "0.10"}, ["is 0.1,", "--model_version 0.10"]),
        ("--model_version 7.7", {}, ["7.7", "1.0, "]),
        ("--use_awq_model", {}, ["AWQ", "GPTQ", "--use_gptq_model"]),
        ("--use_gptq_model", {"quantization_config": None, "sakura_quant": "bf16"}, ["GPTQ", "not quantized"]),
        ("", {"auto_map": {"AutoConfig": "a.B"}}, ["--trust_remote_code"]),
        ("--tensor_parallel_size 2", {}, ["--tensor_parallel_size", "--vllm"]),
        ("--max_quue 3", {}, ["--max_quue", "--max_queue"]),
        ("--no-auth --api_key k", {}, ["--no-auth", "--api_key"]),
        ("--trust_remote_code", _BAICHUAN_13B, ["4.33.2", "requirements.legacy.txt"]),
        ("--vllm", {}, ["--vllm", "vLLM"]),
        ("--max_queue", {}, ["--max_queue", "expected one argument"]),
    ],
)
def test_one_contradiction_is_one_line(refuse, flags, changes, words):
    (line,) = refuse(flags, **changes)
    assert has_all(line, *words)


def test_all_contradictions_are_reported_together(refuse):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        lines = refuse(f"--model_version 0.9 --use_awq_model --vllm --upstream 127.0.0.1:{port} --port {port}")
    expected = [("--vllm", "--upstream"), ("0.9", "1.0"), ("AWQ", "GPTQ"), (str(port), "--listen")]
    assert all(any(has_all(line, *words) for line in lines) for words in expected), lines


@pytest.mark.program
@pytest.mark.parametrize(
    ("flags", "changes", "words"),
    [
        ("--tensor_parallel_size 3", {}, ["8 attention heads", "Sizes that do: 1, 2, 4."]),
        ("", {"quantization_config": _GPTQ | {"desc_act": True}}, ["desc_act", "--vllm"]),
        ("", {"quantization_config": _GPTQ | {"bits": 3}}, ["3-bit", "cannot run"]),
        ("--quantization awq", {}, ["AWQ", "GPTQ"]),
        ("--max-num-seq 4", {}, ["--max_num_seq ", "--max_num_seqs?"]),
        ("--swap-space 4", {}, ["--swap_space", "engine argument"]),
        ("--trust_remote_code", _BAICHUAN_13B, ["0.23", "requirements.vllm-legacy.txt", "requirements.legacy.txt"]),
    ],
)
def test_what_the_installed_vllm_cannot_run(refuse, flags, changes, words):
    (line,) = refuse(f"--vllm --no-enable-prefix-caching -pp 1 {flags}", vllm_python(), **changes)
    assert has_all(line, *words)


def test_baichuan_13b_in_4_bits_does_not_split_in_two(refuse):
    lines = refuse("--vllm --trust_remote_code --tensor_parallel_size 2", **_BAICHUAN_13B)
    assert any(has_all(line, "13696", "128 x 2", "Sizes that do: 1.") for line in lines)
