"""What each client tool sends, and what it needs of the reply. The model here ends every reply untidily."""

import json
from dataclasses import replace

import pytest

from sakura.api.app import create_app
from sakura.api.auth import Credentials
from sakura.settings import Settings
from tests.api.helpers import (
    ASK,
    CHAT,
    HELLO,
    SYSTEM,
    chinese,
    client,
    events,
    faithful,
    metrics,
    streamed_text,
    translation,
    whole_text,
)
from tests.support.scripted import Scripted, scripted_engine

WITH_TERMS = "根据以下术语表（可以为空）：\nソラ->索拉 #人名\n{gap}将下面的日文文本根据对应关系和备注翻译成中文："
SOURCE = "雨が降っている。\n「傘はある？」"


@pytest.fixture
def backend():
    return Scripted(lambda *asked: f"<think>\n\n</think>\n\n{faithful(*asked)}\n<|im_end|>", slots=6)


@pytest.fixture
def api(backend):
    with client(backend) as api:
        yield api


def turns(*pairs):
    return [{"role": role, "content": content} for role, content in [("system", SYSTEM), *pairs]]


@pytest.mark.parametrize(
    ("version", "tag"),
    [("0.9", "v0.9"), ("0.10", "v0.10"), ("1.0", "qwen2.5-v1.0"), ("1.5", "qwen3-v1.5"), ("galtransl-3", "galtransl")],
)
def test_lunatranslator_picks_its_prompt_from_the_name_in_a_reply(version, tag):
    messages = [{"role": "system", "content": "You are a translator."}, {"role": "user", "content": "雨だ。"}]
    with client(Scripted("下雨了。"), version) as api:
        response = api.post(CHAT, json={"model": "", "messages": messages, "stream": True, "repetition_penalty": 1})
        assert streamed_text(response) == "下雨了。"
        listed = api.get("/v1/models", headers={"Authorization": "Bearer "}).json["data"][0]["id"]
    assert all(event["choices"] and event["model"] == listed for event in events(response))
    assert "sakura" in listed.lower() and tag in listed.lower()


def test_galtransl_streams_with_history_and_a_tight_limit(api, backend):
    request = WITH_TERMS.format(gap="\n") + "ソラは笑った。\nソラ「行こう」"
    messages = turns(("user", "(上轮翻译请求)"), ("assistant", "天亮了。"), ("user", request))
    response = api.post(CHAT, json={"model": "sakura", "messages": messages, "stream": True, "max_tokens": 60})
    assert streamed_text(response) == chinese("索拉は笑った。\n索拉「行こう」")
    assert "assistant\n天亮了。<|im_end|>" in backend.calls[0][0]


def test_auto_novel_calls_from_its_site_and_splits_without_trimming(api, backend):
    site = {"Origin": "https://n.novelia.top"}
    names = "authorization,content-type,ngrok-skip-browser-warning"
    asking = {"Access-Control-Request-Method": "GET", "Access-Control-Request-Headers": names}
    preflight = api.options("/v1/models", headers=site | asking | {"Access-Control-Request-Private-Network": "true"})
    assert preflight.headers["Access-Control-Allow-Headers"] == names
    assert preflight.headers["Access-Control-Allow-Private-Network"] == "true"

    body = {"model": "", "messages": turns(("assistant", "天亮了。"), ("user", ASK + SOURCE)), "max_tokens": 100}
    response = api.post(CHAT, json=body, headers=site | {"Authorization": "Bearer no-key"})
    assert whole_text(response) == chinese(SOURCE)
    assert response.json["usage"]["completion_tokens"] < 100
    assert f"{SYSTEM}<|im_end|>\n<|im_start|>assistant\n天亮了。" in backend.calls[0][0]


def test_auto_novel_reads_the_files_own_meta():
    meta = {"vocab_type": 2, "n_vocab": 9, "n_ctx_train": 8, "n_embd": 7, "n_params": 6, "size": 5}
    name = "sakura-14b-qwen2.5-v1.0-iq4xs"
    with scripted_engine(Scripted(context=2048)) as engine:
        engine.plan = replace(engine.plan, model=replace(engine.model, name=name, meta=meta))
        entry = create_app(engine, Settings(), Credentials()).test_client().get("/v1/models").json["data"][0]
    assert (entry["id"], entry["meta"]) == (name, meta | {"n_ctx": 2048})


def test_ainiee_counts_slots_and_numbers_its_lines(api):
    assert len(api.get("/slots").json) == 6
    source = "1.雨が降っている。\n2.↓傘はある？"
    body = translation(f"\n{source}", model="Sakura-v1.0", max_tokens=512)
    response = api.post(f"{CHAT}?do_sample=true&num_beams=1&repetition_penalty=1.0", json=body)
    assert whole_text(response) == chinese(source)
    assert api.post(CHAT, json=HELLO).status_code == 200


def test_linguagacha_adds_no_v1_and_no_sampling(api, backend):
    assert api.get("/models").json == api.get("/v1/models").json
    body = translation(f"\n{SOURCE}", stream=True, stream_options={"include_usage": True}, max_tokens=768)
    response = api.post("/chat/completions", json=body, headers={"Authorization": "Bearer no_key_required"})
    assert streamed_text(response) == chinese(SOURCE)
    *_, finish, usage = events(response)
    assert finish["choices"][0]["finish_reason"] == "stop"
    assert usage["usage"]["prompt_tokens"] == len(backend.calls[0][0])
    assert (backend.calls[0][1].temperature, backend.calls[0][1].top_p) == (0.1, 0.3)


def test_xunitys_sakura_translator_always_parses_usage(api, backend):
    habits = {"seed": -1, "do_sample": True, "num_beams": 1, "repetition_penalty": 1.0, "stream": False}
    response = api.post(CHAT, json=translation("雨だ。", model="sukinishiro", **habits))
    assert whole_text(response) == chinese("雨だ。")
    assert type(response.json["usage"]["completion_tokens"]) is int
    assert backend.calls[0][1].seed is None


def test_rpgmaker_sends_consecutive_assistant_turns(api, backend):
    messages = turns(("assistant", "一。"), ("assistant", "二。"), ("user", f"根据上文，{ASK}雨だ。"))
    response = api.post(CHAT, json={"messages": messages, "repeat_penalty": 1, "seed": -1, "frequency_penalty": 0.2})
    assert whole_text(response) == chinese("雨だ。")
    assert "assistant\n一。<|im_end|>\n<|im_start|>assistant\n二。" in backend.calls[0][0]


@pytest.mark.parametrize("opening", [ASK, WITH_TERMS.format(gap="")], ids=["manga-image-translator", "Ballons"])
def test_the_manga_tools_retry_at_a_higher_temperature(api, backend, opening):
    bubbles = "「待つて！」\n「雨だ。」"
    for temperature in (0.1, 0.3):
        body = {"messages": turns(("user", opening + bubbles)), "temperature": temperature, "seed": -1}
        response = api.post(f"{CHAT}?do_sample=false&num_beams=1&repetition_penalty=1.0", json=body)
        assert whole_text(response) == chinese(bubbles)
    assert [sampling.temperature for _, sampling in backend.calls] == [0.1, 0.3]


def test_the_launcher_relays_with_no_content_type_and_reads_metrics():
    with client() as api:
        assert api.get("/health").json["status"] == "ok"
        data = json.dumps(translation(SOURCE)).encode()
        usage = api.post(CHAT, data=data).json["usage"]
        api.post(CHAT, data=b"\xef\xbb\xbf" + data, content_type="application/x-www-form-urlencoded")
        values = {name.split(":")[-1]: value for name, value in metrics(api.get("/metrics").text).items()}
    assert values["prompt_tokens_total"] == 2 * usage["prompt_tokens"]
    assert values["tokens_predicted_total"] == 2 * usage["completion_tokens"]
    assert values["prompt_tokens_seconds"] == values["prompt_tokens_total"] / values["prompt_seconds_total"]
    assert values["predicted_tokens_seconds"] > 0 < values["tokens_predicted_seconds_total"]
    assert (values["n_decode_total"], values["n_busy_slots_per_decode"]) == (values["tokens_predicted_total"], 1)
    assert values["kv_cache_tokens"] == values["kv_cache_usage_ratio"] == 0
    assert values["requests_processing"] == values["requests_deferred"] == 0
    assert values["sakura_request_seconds_count"] == values['sakura_generations_total{outcome="stop"}'] == 2


def test_sakurallms_own_routes():
    preset = {"max_new_tokens": 512, "do_sample": True, "temperature": 0.1, "top_p": 0.3, "repetition_penalty": 1.0}
    body = preset | {"prompt": "<reserved_106>x<reserved_107>", "num_beams": 1, "top_k": 40, "seed": -1}
    info = {"model_name": "Sakura-Test", "model_version": "0.8", "model_quant": "fp16"}
    results = {"results": [{"new_token": 2, "text": "你好"}]}
    with client(Scripted("你好"), "0.8") as api:
        assert api.get("/v1/chat/model_info").json == info | {"model_name_or_path": "scripted"}
        assert info.items() <= api.get("/v1/models").json["data"][0].items()
        assert api.get("/api/core/version").json == {"name": "Sakura-Test", "version": "0.8", "quant": "fp16"}
        assert api.post("/api/v1/generate", json=body).json == results
        assert events(api.post("/api/v1/stream/generate", json=body | {"stream": True})) == [results]
        assert streamed_text(api.post(CHAT, json={"prompt": "x", "stream": True})) == "你好"


def test_llama_servers_own_routes():
    with client(Scripted("你好世界", slots=3, context=2048)) as api:
        whole = api.post("/completion", json={"prompt": "abc", "n_predict": 2, "cache_prompt": True}).json
        *parts, last = events(api.post("/completion", json={"prompt": "abc", "n_predict": -1, "stream": True}))
        props = api.get("/props").json
    expected = {"content": "你好", "stop": True, "stop_type": "limit", "tokens_predicted": 2, "tokens_evaluated": 3}
    assert expected.items() <= whole.items()
    assert [(part["content"], part["stop"]) for part in parts] == [(text, False) for text in "你好世界"]
    assert (last["content"], last["stop"], last["stop_type"], last["tokens_predicted"]) == ("", True, "eos", 4)
    assert (props["total_slots"], props["default_generation_settings"]["n_ctx"]) == (3, 2048)
