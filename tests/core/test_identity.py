"""Knowing a model from its name and its small files."""

import errno
import json
from pathlib import Path

import pytest

from sakura.errors import BadRequest, SetupError
from sakura.infers.registry import make_plan
from sakura.models import catalog
from sakura.models.folder import read_checkpoint
from sakura.models.identity import Model, quant_in_name
from sakura.settings import Settings
from sakura.types import Message, Term


def identify(folder, files, **settings):
    folder.mkdir(parents=True)
    for name, content in ({"config.json": {"model_type": "qwen2"}} | files).items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    problems = []
    model = read_checkpoint(Settings(model_name_or_path=str(folder), **settings), problems)
    assert problems == []
    return model


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("Sakura-13B-LNovel-v0_8-4bit", "0.8"),
        ("Sakura-13B-LNovel-v0.9b", "0.9"),
        ("sakura-14b-qwen2beta-v0.9.2-iq4xs", "0.9"),
        ("sakura-32b-qwen2beta-v0.10pre0-iq4xs", "0.10"),
        ("Sakura-13B-Galgame-v0.1", "0.1"),
        ("sakura-1.5b-qwen2.5-v1.0-fp16", "1.0"),
        ("sakura-14b-qwen3-v1.5-q6k", "1.5"),
        ("sakura-smol-0.9-Q8_0", "0.9"),
        ("Sakura-Galtransl-14B-v3.8-Q4_K_M", "galtransl-3"),
        ("Galtransl-v4-4B-2601", "galtransl-4"),
        ("GalTransl-7B-v2.6", "galtransl-2"),
        ("sakura-1.5b-qwen2.5", None),
        ("Mistral-7B-v0.1", None),
    ],
)
def test_the_version_in_a_name(name, version):
    assert catalog.version_in_name(name) == version


@pytest.mark.parametrize(
    ("text", "name", "version"),
    [
        ("v0.9.2", "", "0.9"),
        ("0.10", "", "0.10"),
        ("1", "", "1.0"),
        ("GalTransl", "", "galtransl-3"),
        ("galtransl-v2.6", "", "galtransl-2"),
        ("3.7", "Sakura-GalTransl-7B", "galtransl-3"),
        ("latest", "", None),
    ],
)
def test_a_version_as_typed(text, name, version):
    assert catalog.parse_version(text, name) == version


@pytest.mark.parametrize(
    ("name", "version", "served"),
    [
        ("sakura-14b-qwen2.5-v1.0-iq4xs", "1.0", "sakura-14b-qwen2.5-v1.0-iq4xs"),
        ("Galtransl-v4-4B-2601", "galtransl-4", "Galtransl-v4-4B-2601"),
        ("sakura-7b-v1.0-q8_0", "1.0", "sakura-7b-qwen2.5-v1.0-q8_0"),
        ("model-q6k", "0.10", "sakura-model-q6k-v0.10"),
    ],
)
def test_the_served_name_lets_clients_find_the_version(name, version, served):
    assert Model("", name, version, quant_in_name(name), catalog.versions()[version]).id == served


@pytest.mark.parametrize(
    ("folder", "files", "expected"),
    [
        ("a", {"config.json": {"quantization_config": {"quant_method": "AWQ", "bits": 4}}}, ("awq", 4, 128)),
        ("a", {"quantize_config.json": {"bits": 8, "group_size": -1}}, ("gptq", 8, -1)),
        ("a", {"quant_config.json": {"w_bit": 4, "q_group_size": 64}}, ("awq", 4, 64)),
        ("a", {"config.json": {"sakura_quant": "3bit"}}, ("gptq", 3, 128)),
        ("Sakura-13B-LNovel-v0_8-4bit-AWQ", {}, ("awq", 4, 128)),
    ],
)
def test_quantization_is_found_with_no_flag(tmp_path, folder, files, expected):
    found = identify(tmp_path / folder, files, model_version="0.8").quantization
    assert (found.method, found.bits, found.group_size) == expected


def test_a_snapshot_in_the_hub_cache_is_known_by_its_repository(tmp_path):
    model = identify(tmp_path / "models--SakuraLLM--Sakura-7B-Qwen2.5-v1.0" / "snapshots" / "0123abc", {})
    assert (model.id, model.version, model.quantization) == ("Sakura-7B-Qwen2.5-v1.0", "1.0", None)


def test_any_other_model_uses_its_own_chat_template(tmp_path, caplog):
    template = (
        "{{ bos_token }}{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no system') }}{% endif %}"
        "[{{ m.content }}]{% endfor %}{% if add_generation_prompt %}>{% endif %}"
    )
    tokenizer = {"chat_template": template, "bos_token": {"content": "<s>"}}
    model = identify(tmp_path / "Mistral-7B-v0.1", {"tokenizer_config.json": tokenizer})
    assert (model.id, model.version) == ("Mistral-7B-v0.1", None)
    assert model.profile.chat.render([Message("user", "{{ 猫 }}")]) == "<s>[{{ 猫 }}]>"
    assert "chat template" in caplog.text
    with pytest.raises(BadRequest, match="no system"):
        model.profile.chat.render([Message("system", "a")])


@pytest.mark.parametrize(
    ("version", "prompt"),
    [
        ("0.1", "Human: \n{猫}\n\nAssistant: \n"),
        ("0.4", "User: {猫}\nAssistant: "),
        ("0.5", "<reserved_106>{猫}<reserved_107>"),
        ("0.8", "<reserved_106>{猫}<reserved_107>"),
        ("0.7", "<|im_start|>user\n{猫}<|im_end|>\n<|im_start|>assistant\n"),
        ("0.10", "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\n{猫}<|im_end|>\n<|im_start|>assistant\n"),
    ],
)
def test_turn_markers(version, prompt):
    assert catalog.versions()[version].chat.render([Message("system", "S"), Message("user", "{猫}")]) == prompt


def test_terms_and_history_go_where_the_version_takes_them():
    terms = [Term("ソラ", "索拉", "人名"), Term("剣", "剑")]
    _, history, request = catalog.versions()["1.0"].prompt.messages("ソラの剣", terms, "早上了。")
    assert history == Message("assistant", "早上了。")
    assert request.content == (
        "根据以下术语表（可以为空）：\nソラ->索拉 #人名\n剣->剑\n将下面的日文文本根据对应关系和备注翻译成中文：ソラの剣"
    )
    _, request = catalog.versions()["galtransl-3"].prompt.messages("剣", terms[1:], "早上了。")
    assert request.content.startswith(
        "历史翻译：早上了。\n\n参考以下术语表（可为空，格式为src->dst #备注）：\n剣->剑\n"
    )


def test_a_file_that_may_not_be_read_is_a_refusal(gptq_model, monkeypatch):
    def open_unless_weights(path, *arguments, real=Path.open, **options):
        if path.suffix == ".safetensors":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_unless_weights)
    with pytest.raises(SetupError, match=r"Cannot read .*\.safetensors \(Permission denied\)"):
        make_plan(Settings(model_name_or_path=str(gptq_model)))


def test_a_hub_that_fails_without_a_word_is_a_refusal(monkeypatch):
    def time_out(*_, **__):
        raise TimeoutError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", time_out)
    with pytest.raises(SetupError, match="TimeoutError"):
        read_checkpoint(Settings(model_name_or_path="owner/name"), [])
