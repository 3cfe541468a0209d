"""Where settings come from, and which source wins."""

import os
from unittest import mock

import pytest

from sakura.cli import serve, translate
from sakura.cli.shared.flags import Parser
from sakura.errors import FileError, SetupError
from sakura.settings.sources import load_settings


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):  # .env is exported.
        yield


def read(line=""):
    return load_settings(Parser("serve", "", serve.GROUPS).read(line.split())[0])


def test_a_flag_beats_a_variable_beats_dotenv_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "c.yaml").write_text("max_queue: 1\ntext_length: 1\nmax_model_len: 101\nport: 1", encoding="utf-8")
    (tmp_path / ".env").write_text(
        "SAKURA_MAX_QUEUE=2\nSAKURA_TEXT_LENGTH=2\nSAKURA_MAX_MODEL_LEN=102", encoding="utf-8"
    )
    monkeypatch.setenv("SAKURA_MAX_QUEUE", "3")
    monkeypatch.setenv("SAKURA_TEXT_LENGTH", "3")
    settings = read("--config c.yaml --max_queue 4")
    assert (settings.max_queue, settings.text_length, settings.max_model_len, settings.port) == (4, 3, 102, 1)


def test_flags_take_underscores_or_hyphens():
    underscores = read("--model_name_or_path a-b_c --use_gptq_model --no_auth --gpu_memory_utilization=0.5 -l DEBUG")
    assert underscores == read(
        "--model-name-or-path a-b_c --use-gptq_model --no-auth --gpu-memory-utilization 0.5 --log debug"
    )
    assert (underscores.model_name_or_path, underscores.no_auth, underscores.log) == ("a-b_c", True, "debug")


def test_a_flag_can_turn_off_what_a_variable_turned_on(monkeypatch):
    monkeypatch.setenv("SAKURA_VLLM", "true")
    assert read().vllm
    assert not read("--no-vllm").vllm


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / ".env").write_bytes("SAKURA_CONFIG=设置.yaml\r\nHF_ENDPOINT=http://localhost\r\n".encode(encoding))
    (tmp_path / "设置.yaml").write_bytes("Model-Name-Or-Path: D:\\模型\\new\r\n\r\nvllm: yes\r\n".encode(encoding))
    os.environ.pop("HF_ENDPOINT", None)
    settings = read()
    assert (settings.model_name_or_path, settings.vllm) == ("D:\\模型\\new", True)
    assert os.environ["HF_ENDPOINT"] == "http://localhost"


def test_yaml_scalars_are_taken_as_typed(tmp_path):
    (tmp_path / "c.yaml").write_text("model_version: 0.10\napi_key: 0123\nauth: 12:30\nrevision:", encoding="utf-8")
    settings = read("--config c.yaml")
    assert (settings.model_version, settings.revision) == ("0.10", None)
    assert (settings.api_key.get_secret_value(), settings.auth.get_secret_value()) == ("0123", "12:30")


def test_engine_arguments_merge_from_every_source(tmp_path, monkeypatch):
    (tmp_path / "c.yaml").write_text(
        "engine_args:\n  seed: 1\n  block-size: 16\n  hf_overrides: {a: 1}", encoding="utf-8"
    )
    monkeypatch.setenv("SAKURA_ENGINE_ARGS__SEED", "2")
    settings = read("--config c.yaml --block-size 32 --no-enable-prefix-caching --sizes 1 2 -pp 2 --offset -1")
    assert settings.engine_args == {
        "seed": "2",
        "block_size": "32",
        "hf_overrides": {"a": 1},
        "no_enable_prefix_caching": True,
        "sizes": ["1", "2"],
        "-pp": "2",
        "offset": "-1",
    }


def test_every_bad_value_is_named_as_it_was_written(tmp_path, monkeypatch):
    (tmp_path / "c.yaml").write_text("listen: nowhere", encoding="utf-8")
    monkeypatch.setenv("SAKURA_MAX_QUEUE", "many")
    with pytest.raises(SetupError) as refusal:
        read("--config c.yaml --gpu_memory_utilization 95 --auth hunter2")
    origins = sorted(problem.partition(" has ")[0] for problem in refusal.value.args)
    assert origins == ["--auth", "--gpu_memory_utilization", "SAKURA_MAX_QUEUE", "listen in c.yaml"]
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [("max_que: 1", "Did you mean max_queue"), ("a: b\n c: d: e", "line 2"), ("- listen", "name: value")],
)
def test_a_bad_config_file_is_explained(tmp_path, text, words):
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(SetupError, match=words):
        read("--config c.yaml")


def test_a_missing_config_file_is_named():
    with pytest.raises(FileError, match=r"absent\.yaml"):
        read("--config absent.yaml")


def test_a_misspelt_variable_gets_a_warning_and_kubernetes_own_do_not(monkeypatch, caplog):
    monkeypatch.setenv("SAKURA_MAX_QUE", "1")
    monkeypatch.setenv("SAKURA_PORT", "tcp://127.0.0.1:5000")
    monkeypatch.setenv("SAKURA_PORT_5000_TCP_ADDR", "127.0.0.1")
    assert read().port is None
    assert caplog.messages == ["SAKURA_MAX_QUE is not a setting. Did you mean SAKURA_MAX_QUEUE?"]


@pytest.mark.parametrize(
    ("line", "address"),
    [
        ("", ("127.0.0.1", 5000)),
        ("--listen [::1]:80", ("::1", 80)),
        ("--listen :80", ("0.0.0.0", 80)),
        ("--host localhost --port 8080", ("localhost", 8080)),
    ],
)
def test_addresses(line, address):
    assert read(line).address == address


def test_the_data_folder_moves(monkeypatch, tmp_path):
    monkeypatch.setenv("SAKURA_DATA_DIR", str(tmp_path / "数据"))
    assert read().data_folder == tmp_path / "数据"


def test_adapters_may_follow_one_flag_as_in_vllm():
    settings = read("--lora-modules a=/x b=/y c=/z --port 1 --lora_modules d=/w")
    assert ([adapter.name for adapter in settings.lora_modules], settings.port) == (["a", "b", "c", "d"], 1)


def test_a_misspelt_flag_of_the_command_is_not_taken_for_an_engines():
    parser = Parser("translate", "", translate.GROUPS)
    translate.add_arguments(parser)
    with pytest.raises(SetupError, match="Did you mean --bilingual"):
        parser.read(["a.txt", "--bilingal"])
    assert parser.read(["a.txt", "--data-parallel-size", "2"])[0] == {"engine_args__data_parallel_size": "2"}


def test_a_variable_named_after_a_flags_other_spelling_gets_a_warning(monkeypatch, caplog):
    monkeypatch.setenv("SAKURA_MODEL", "mine.gguf")
    assert read().model_name_or_path is None
    assert caplog.messages == ["SAKURA_MODEL is not a setting. Did you mean SAKURA_MODEL_NAME_OR_PATH?"]


def test_a_file_whose_name_starts_with_a_tilde_is_only_a_file(tmp_path):
    (tmp_path / "~mine.yaml").write_text("max_queue: 7", encoding="utf-8")
    assert read("--config ~mine.yaml").max_queue == 7
