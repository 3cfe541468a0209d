"""The variables of RunPod's vLLM worker."""

import os
from types import SimpleNamespace

import pytest

from sakura.cli.runpod import read_flags
from sakura.errors import SetupError
from sakura.i18n import Audience, localize
from sakura.infers.registry import make_plan
from sakura.infers.vllm import source
from sakura.runpod import variables
from sakura.settings.sources import load_settings
from tests.support.programs import venv_python

ADAPTERS = '[{"name": "a", "path": "."}]'
_FLAGS = "model seed runner tokenizer hf-token log-level master-port max-num-seqs max-num-batched-tokens dtype"
_FLAGS += " enable-prefix-caching disable-log-stats pipeline-parallel-size hf-overrides enable-lora"
_FIELDS = "class EngineArgs:\n    enable_prefix_caching: bool | None = None\n    disable_log_stats: bool = False\n"
_FIELDS += "    enable_lora: bool = False\n"


@pytest.fixture
def read(monkeypatch, tmp_path):
    """Read these variables on a machine with two GPUs and, until a test says otherwise, a small vLLM."""
    (tmp_path / "vllm" / "engine").mkdir(parents=True)
    calls = "".join(f"parser.add_argument('--{flag}')\n" for flag in _FLAGS.split())
    (tmp_path / "vllm" / "engine" / "arg_utils.py").write_text(_FIELDS + calls, encoding="utf-8")
    monkeypatch.setattr(source, "package_folder", lambda: tmp_path / "vllm")
    monkeypatch.setattr(variables, "detect", lambda: SimpleNamespace(sized_gpus=("a", "b")))

    def run(*flags, **given):
        os.environ.update({"MODEL_NAME": "owner/name"} | given)
        return variables.Variables(load_settings(read_flags(flags)), read_flags)

    return run


def fields(settings, *names):
    return [getattr(settings, name) for name in names]


def test_a_template_for_that_worker_becomes_our_settings(read):
    settings = read(
        MODEL_REVISION="v2",
        OPENAI_SERVED_MODEL_NAME_OVERRIDE="mine",
        MAX_MODEL_LEN="4096",
        QUANTIZATION="AWQ",
        TRUST_REMOTE_CODE="1",
        GPU_MEMORY_UTILIZATION=" 0.95 ",
        TOKENIZER_NAME="owner/words",
        MAX_NUM_SEQS="64",
        ENABLE_PREFIX_CACHING="0",
        DISABLE_LOG_STATS="False",
        MAX_NUM_BATCHED_TOKENS="0",
        DTYPE="None",
        HF_OVERRIDES="",
    ).settings
    assert fields(settings, "model_name_or_path", "revision", "served_model_name") == ["owner/name", "v2", "mine"]
    assert fields(settings, "max_model_len", "quantization", "gpu_memory_utilization") == [4096, "awq", 0.95]
    assert fields(settings, "vllm", "trust_remote_code", "yes", "dtype") == [True, True, True, "auto"]
    assert settings.engine_args == {
        "tokenizer": "owner/words",
        "max_num_seqs": "64",
        "enable_prefix_caching": False,
        "disable_log_stats": None,
        "max_num_batched_tokens": None,
    }


def test_adapters_are_kept(read):
    assert [adapter.name for adapter in read(ENABLE_LORA="true", LORA_MODULES=ADAPTERS).settings.lora_modules] == ["a"]


def test_no_other_command_reads_them(read):
    read(MAX_MODEL_LEN="4096")
    assert fields(load_settings({}), "model_name_or_path", "max_model_len") == [None, None]


def test_each_source_outranks_the_one_before(read, tmp_path):
    lines = ["served-model-name: file", "dtype: half", "max_model_len: 100", "max-num-seqs: 1", "quantization: gptq"]
    (tmp_path / "vllm.yaml").write_text("\n".join([*lines, "seed: 3"]), encoding="utf-8")
    settings = read(
        *("--max_num_seqs", "5"),
        VLLM_CONFIG_FILE="vllm.yaml",
        DTYPE="float16",
        MAX_MODEL_LEN="200",
        VLLM_EXTRA_ARGS="""--max-model-len 300 -q fp8 --max-num-seqs 3 --hf-overrides '{"a": 1}'""",
        SAKURA_QUANTIZATION="awq",
    ).settings
    assert fields(settings, "served_model_name", "dtype", "max_model_len") == ["file", "float16", 300]
    assert settings.quantization == "awq"
    assert settings.engine_args == {"seed": 3, "max_num_seqs": "5", "hf_overrides": '{"a": 1}'}


def test_a_containers_own_variables_do_no_harm(read, caplog):
    ordinary = {"MODEL": "x", "SEED": "x", "RUNNER": "ci", "LOG_LEVEL": "x", "MASTER_PORT": "1", "SWAP_SPACE": "4"}
    settings = read(**ordinary, HF_TOKEN="hf_secret", REVISION="abc", PORT="80", GLOSSARY="x", CONFIG="x").settings
    assert fields(settings, "model_name_or_path", "engine_args", "revision") == ["owner/name", {}, None]
    assert fields(settings, "port", "glossary", "config") == [None, None, None]
    assert {message.split()[0] for message in caplog.messages} == ordinary.keys()


@pytest.mark.parametrize(
    ("given", "size"),
    [({}, 2), ({"PIPELINE_PARALLEL_SIZE": "1"}, 2), ({"PIPELINE_PARALLEL_SIZE": "2"}, 1), ({"NUM_GPU_SHARD": "1"}, 1)],
)
def test_vllm_gets_every_gpu_unless_told_otherwise(read, given, size):
    assert read(**given).settings.tensor_parallel_size == size


@pytest.mark.parametrize(
    ("flags", "model"),
    [([], "owner/name/a.gguf"), ([], "sakura-7b-v1.0"), (["--no-vllm"], "a/b"), (["--ollama"], "sakura")],
)
def test_other_backends_still_work(read, flags, model):
    settings = read(*flags, MODEL_NAME=model, MODEL_REVISION="main", ENABLE_PREFIX_CACHING="false").settings
    assert fields(settings, "vllm", "tensor_parallel_size", "revision", "engine_args") == [False, 1, None, {}]


def test_with_no_vllm_installed_its_arguments_are_refused(read, monkeypatch):
    monkeypatch.setattr(source, "package_folder", lambda: None)
    assert not read().settings.vllm
    with pytest.raises(SetupError, match="MAX_NUM_SEQS is for vLLM, but the backend is transformers"):
        read(MAX_NUM_SEQS="8")


def test_downloads_go_to_the_volume(read, tmp_path):
    del os.environ["SAKURA_DATA_DIR"]
    assert (read().settings.data_dir, os.environ.get("HF_HUB_CACHE")) == (None, None)
    variables.VOLUME.mkdir()
    assert read().settings.data_dir == variables.VOLUME / "sakura"
    assert os.environ.pop("HF_HUB_CACHE") == str(variables.VOLUME / "huggingface-cache" / "hub")
    assert read(BASE_PATH=str(tmp_path), HF_HOME="mine").settings.data_dir == tmp_path / "sakura"
    assert "HF_HUB_CACHE" not in os.environ


def test_the_older_workers_copy_of_a_model_is_used(read, tmp_path):
    assert read(MODEL_BASE_PATH=str(tmp_path)).settings.model_name_or_path == "owner/name"
    (tmp_path / "name").mkdir()
    (tmp_path / "name" / "config.json").touch()
    settings = read(MODEL_REVISION="v2").settings
    assert fields(settings, "model_name_or_path", "revision") == [str(tmp_path / "name"), None]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"MAX_MODEL_LEN": "long"}, "MAX_MODEL_LEN has a bad value 'long'"),
        ({"ENABLE_PREFIX_CACHING": "maybe"}, "ENABLE_PREFIX_CACHING has a bad value"),
        ({"CUSTOM_CHAT_TEMPLATE": "{{ a }}"}, "CUSTOM_CHAT_TEMPLATE cannot .* SAKURA_MODEL_VERSION"),
        ({"ENABLE_AUTO_TOOL_CHOICE": "true"}, "ENABLE_AUTO_TOOL_CHOICE cannot"),
        ({"ENABLE_LORA": "0", "LORA_MODULES": ADAPTERS}, "ENABLE_LORA is off"),
        ({"OPENAI_RESPONSE_ROLE": "bot"}, "OPENAI_RESPONSE_ROLE cannot"),
        ({"VLLM_EXTRA_ARGS": "--seed '1"}, "VLLM_EXTRA_ARGS is not a command line"),
        ({"VLLM_EXTRA_ARGS": "--port 80"}, "VLLM_EXTRA_ARGS: --port"),
        ({"VLLM_EXTRA_ARGS": "--max-num-seq 1"}, "--max_num_seq in VLLM_EXTRA_ARGS is neither .* --max_num_seqs"),
        ({"VLLM_CONFIG_FILE": "port.yaml"}, "port in port.yaml is not an engine argument"),
        ({"VLLM_CONFIG_FILE": "broken.yaml"}, "VLLM_CONFIG_FILE, broken.yaml, is not valid YAML"),
        ({"MODEL_NAME": "a.gguf", "TOKENIZER": "a/b"}, "TOKENIZER is for vLLM, but the backend is llamacpp"),
        ({"MODEL_NAME": "a.gguf", "DTYPE": "half"}, "DTYPE is for .* but the backend is llamacpp"),
        ({"MODEL_NAME": "./absent/model/folder"}, "Check MODEL_NAME"),
    ],
)
def test_a_refusal_names_the_variable(read, tmp_path, gptq_model, given, words):
    (tmp_path / "port.yaml").write_text("port: 80", encoding="utf-8")
    (tmp_path / "broken.yaml").write_text("a: [", encoding="utf-8")
    with pytest.raises(SetupError, match=words):
        found = read(**{"MODEL_NAME": str(gptq_model)} | given)
        with found.named():
            make_plan(found.settings)


def test_a_refusal_names_the_variable_in_chinese_too(read):
    with pytest.raises(SetupError) as raised:
        found = read(MODEL_NAME="./absent/model/folder")
        with found.named():
            make_plan(found.settings)
    shown = localize(raised.value.message, Audience("zh"))
    assert "MODEL_NAME" in shown and "--model" not in shown and shown.endswith("。")


@pytest.mark.program
def test_the_real_vllms_arguments_and_switches_are_found(read, monkeypatch):
    (package,) = venv_python(".venv-vllm").parents[1].glob("lib/*/site-packages/vllm")
    monkeypatch.setattr(source, "package_folder", lambda: package)
    settings = read(ENABLE_CHUNKED_PREFILL="1", DISABLE_LOG_STATS="0", MAX_LOGPROBS="1", HELP="1").settings
    assert settings.engine_args == {"enable_chunked_prefill": True, "disable_log_stats": None, "max_logprobs": "1"}
