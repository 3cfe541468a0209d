"""What only the vLLM backend does. tests/contract has the rest."""

import shutil

import pytest

from sakura.infers.vllm.arguments import command_line
from sakura.infers.vllm.sizing import sized_by_hand
from sakura.models.folder import read_checkpoint
from sakura.settings import Settings
from tests.support.programs import ROOT, running
from tests.support.vllm import vllm_environment, vllm_python


def test_settings_become_its_command_line(gptq_model):
    engine_args = {"seed": 3, "enable_prefix_caching": "false", "-pp": "2", "sizes": [1, 2], "hf_overrides": {"a": 1}}
    settings = Settings(model_name_or_path=str(gptq_model), enforce_eager=True, dtype="half", engine_args=engine_args)
    line = " ".join(command_line(settings, read_checkpoint(settings, [])))
    assert line == (
        f"--model {gptq_model} --tensor_parallel_size 1 --enforce_eager --gpu_memory_utilization 0.9 "
        "--max_model_len 4096 --dtype half --disable_log_stats "
        '--seed 3 --no-enable_prefix_caching -pp 2 --sizes 1 2 --hf_overrides {"a": 1}'
    )


def test_one_field_of_an_argument_that_moves_memory_leaves_the_sizing_to_vllm(gptq_model):
    settings = Settings(model_name_or_path=str(gptq_model), engine_args={"speculative_config.model": "draft"})
    assert sized_by_hand(settings, read_checkpoint(settings, [])) == "speculative_config"


@pytest.mark.program
@pytest.mark.parametrize("flags", [["--headless"], ["--nnodes", "2", "--node_rank", "1"]])
def test_a_headless_node_cannot_be_asked_to_translate(gptq_model, flags):
    with running([vllm_python(), "-m", "sakura", "bench", "-m", gptq_model, "--vllm", *flags]) as command:
        assert command.popen.wait(60) == 2
        assert "only works for another" in command.log


@pytest.mark.engine
def test_a_failure_in_its_worker_reaches_the_user_with_its_cause(unquantized_model, tmp_path):
    folder = shutil.copytree(unquantized_model, tmp_path / "model")
    with (folder / "model.safetensors").open("r+b") as weights:
        weights.truncate(1_000_000)
    command = [vllm_python(), ROOT / "server.py", "-m", folder, "--vllm", "--enforce_eager", "--port", "0"]
    with running(command, vllm_environment()) as server:
        assert server.popen.wait(500) == 2
        (error,) = [line for line in server.log.splitlines() if line.startswith("error: ")]
    assert "vLLM failed to start" in error
    assert "SafetensorError" in error
