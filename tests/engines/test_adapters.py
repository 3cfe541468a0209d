"""LoRA adapters on vLLM."""

import json

import httpx
import numpy as np
import pytest
from safetensors.numpy import save_file

from sakura.errors import SetupError
from sakura.infers.registry import make_plan
from sakura.infers.vllm.adapters import check_adapters, engine_arguments
from sakura.settings import Settings
from sakura.settings.sources import load_settings
from tests.api.helpers import CHAT, translation
from tests.support.programs import ROOT, running, sakura_server
from tests.support.scripted import scripted_model
from tests.support.vllm import vllm_environment, vllm_python

CAT, CAT_IN_CHINESE = "私は猫が好きです。", "我喜欢猫。"
FLAGS = ("--vllm", "--enforce_eager", "--max_model_len", 512, "--max_concurrency", 4)


def write_adapter(folder, strength=0.0, rank=8, module="q_proj"):
    """For the stand-in. At no strength it changes nothing."""
    folder.mkdir()
    chance, tensors = np.random.default_rng(1), {}
    for layer in range(7):
        name = f"base_model.model.model.layers.{layer}.self_attn.{module}"
        tensors[f"{name}.lora_A.weight"] = chance.standard_normal((rank, 512), np.float32)
        tensors[f"{name}.lora_B.weight"] = chance.standard_normal((512, rank), np.float32) * strength
    save_file(tensors, folder / "adapter_model.safetensors")
    config = {"peft_type": "LORA", "r": rank, "lora_alpha": rank, "target_modules": [module]}
    (folder / "adapter_config.json").write_text(json.dumps(config), encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "given",
    [
        ["a=C:\\x=1", "b=/y"],
        '[{"name": "a", "path": "C:\\\\x=1", "base_model_name": "sakura"}, {"name": "b", "path": "/y"}]',
        [{"name": "a", "path": "C:\\x=1"}, '{"name": "b", "path": "/y"}'],
    ],
)
def test_each_way_of_writing_them_means_the_same(given):
    assert load_settings({"lora_modules": given}).lora_modules == (("a", "C:\\x=1"), ("b", "/y"))


def test_the_variable_of_other_servers_is_read_and_ours_outranks_it(monkeypatch):
    monkeypatch.setenv("LORA_MODULES", '[{"name": "a", "path": "/x"}]')
    assert load_settings({}).lora_modules == (("a", "/x"),)
    monkeypatch.setenv("SAKURA_LORA_MODULES", "b=/y")
    assert load_settings({}).lora_modules == (("b", "/y"),)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("[{'name': 'a'}]", "not valid JSON"),
        ('[{"name": "a"}]', "NAME=PATH"),
        ("/just/a/path", "NAME=PATH"),
        ("[3]", "NAME=PATH"),
        ('[{"name": "a", "path": "/x", "rank": 8}]', "no rank"),
        ('["a=/x", "a=/y"]', "two adapters are named a"),
    ],
)
def test_a_bad_entry_stops_the_start(monkeypatch, value, cause):
    monkeypatch.setenv("LORA_MODULES", value)
    with pytest.raises(SetupError, match=f"LORA_MODULES.*{cause}"):
        load_settings({})


def test_bad_folders_are_all_named_before_an_engine_starts(tmp_path):
    (write_adapter(tmp_path / "rankless") / "adapter_config.json").write_text("{}", encoding="utf-8")
    model = scripted_model()
    entries = [f"gone={tmp_path}/gone", f"rankless={tmp_path}/rankless", f"{model.id}=someone/on-the-hub"]
    gone, rankless, namesake = check_adapters(Settings(lora_modules=entries), model)
    assert "gone has no weights" in gone
    assert "rankless has no config that states its rank" in rankless
    assert "the model's own name" in namesake


def test_vllm_gets_room_for_the_highest_rank(tmp_path):
    entries = [f"r{rank}={write_adapter(tmp_path / str(rank), rank=rank)}" for rank in (8, 48)]
    assert engine_arguments(Settings(lora_modules=entries)) == {
        "enable_lora": True,
        "max_loras": 2,
        "max_lora_rank": 64,
    }


def test_another_backend_refuses_them(gguf_model):
    with pytest.raises(SetupError, match="--lora_modules is for vllm"):
        make_plan(Settings(model_name_or_path=str(gguf_model), lora_modules=["a=/x"]))


@pytest.mark.engine
def test_a_requests_model_chooses_its_adapter(unquantized_model, tmp_path):
    folders = {"idle": write_adapter(tmp_path / "idle"), "wild": write_adapter(tmp_path / "wild", 0.3, rank=32)}
    entries = json.dumps([{"name": name, "path": str(path)} for name, path in folders.items()])
    env = vllm_environment() | {"LORA_MODULES": entries}
    with (
        sakura_server("-m", unquantized_model, *FLAGS, "--log_format", "json", python=vllm_python(), env=env) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=300) as http,
    ):

        def ask(model):
            body = translation(CAT, model=model, temperature=0, max_tokens=8, guard=False)
            reply = http.post(CHAT, json=body).json()
            return reply["model"], reply["choices"][0]["message"]["content"] == CAT_IN_CHINESE

        base, *adapters = http.get("/v1/models").json()["data"]
        assert [(one["id"], one["parent"]) for one in adapters] == [("idle", base["id"]), ("wild", base["id"])]
        assert [ask(model) for model in ("wild", "idle", "any")] == [
            ("wild", False),
            ("idle", True),
            (base["id"], True),
        ]
        own = http.post("/v1/translate", json={"text": CAT, "model": "wild", "guard": False}).json()
        assert (own["model"], own["text"] == CAT_IN_CHINESE) == ("wild", False)
        loggers = {json.loads(line)["logger"].partition(".")[0] for line in server.log.splitlines() if line[:1] == "{"}
        assert {"sakura", "vllm"} <= loggers


@pytest.mark.engine
@pytest.mark.full
def test_an_adapter_for_another_model_stops_the_start(unquantized_model, tmp_path):
    entry = f"alien={write_adapter(tmp_path / 'alien', module='c_attn')}"
    command = [vllm_python(), ROOT / "server.py", "-m", unquantized_model, *FLAGS, "--lora_modules", entry, "--port", 0]
    with running(command, vllm_environment()) as server:
        assert server.popen.wait(500) == 2
        assert "error: vLLM cannot load the adapter alien" in server.log
