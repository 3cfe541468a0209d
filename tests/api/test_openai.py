"""OpenAI's routes, through the official client and real waitress."""

from contextlib import contextmanager

import openai
import pytest

from sakura.errors import GenerationFailed
from sakura.types import Chunk, Logprob, Sampling
from tests.api.helpers import CHAT, HELLO, client, events, streamed_text
from tests.support.scripted import Scripted, scripted_server, wait_until

NAME = "Sakura-Test-qwen2.5-v1.0-fp16"


@contextmanager
def sdk(backend):
    with (
        scripted_server(backend) as url,
        openai.DefaultHttpxClient(trust_env=False) as http,
        openai.OpenAI(base_url=f"{url}/v1", api_key="placeholder", max_retries=0, http_client=http) as api,
    ):
        yield api


def test_whole_chat():
    backend = Scripted("你好世界")
    with sdk(backend) as api:
        reply = api.chat.completions.create(model="anything", **HELLO)
        cut = api.chat.completions.create(model="", max_tokens=2, **HELLO)
        assert [model.id for model in api.models.list()] == [NAME]
    prompt = backend.calls[0][0]
    assert prompt == "<|im_start|>user\nhello<|im_end|>\n<|im_start|>assistant\n"
    assert (reply.model, reply.choices[0].message.content, reply.choices[0].finish_reason) == (NAME, "你好世界", "stop")
    assert reply.usage.to_dict() == {
        "prompt_tokens": len(prompt),
        "completion_tokens": 4,
        "total_tokens": len(prompt) + 4,
    }
    assert (cut.choices[0].message.content, cut.choices[0].finish_reason) == ("你好", "length")


def test_streamed_chat():
    with sdk(Scripted("你好世界")) as api:
        stream = api.chat.completions.create(model="", stream=True, stream_options={"include_usage": True}, **HELLO)
        *chunks, last = stream
    assert chunks[0].choices[0].delta.role == "assistant"
    assert [chunk.choices[0].delta.content for chunk in chunks] == ["", "你", "好", "世", "界", None]
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None] * 5 + ["stop"]
    assert (last.choices, last.usage.completion_tokens) == ([], 4)
    assert {(chunk.id, chunk.model) for chunk in chunks} == {(last.id, NAME)}


def test_a_token_reaches_the_reader_before_the_next_exists():
    def reply(prompt, sampling):
        yield "一"
        backend.gate.clear()
        yield "二"

    backend = Scripted(reply)
    with sdk(backend) as api, api.completions.create(model="", prompt="x", stream=True) as stream:
        assert next(stream).choices[0].text == "一"
        wait_until(lambda: not backend.gate.is_set())
        backend.gate.set()
        assert "".join(chunk.choices[0].text for chunk in stream) == "二"


def test_choices_of_several_prompts_keep_their_order_and_get_their_own_seeds():
    with sdk(Scripted(lambda prompt, sampling: f"{prompt}{sampling.seed}")) as api:
        whole = api.completions.create(model="", prompt=["a", "bbb"], n=2, seed=7)
        texts = [""] * 4
        for chunk in api.completions.create(model="", prompt=["a", "bbb"], n=2, seed=7, stream=True):
            texts[chunk.choices[0].index] += chunk.choices[0].text
    assert [choice.text for choice in whole.choices] == texts == ["a7", "a8", "bbb7", "bbb8"]
    assert (whole.usage.prompt_tokens, whole.usage.completion_tokens) == (4, 12)


def test_logprobs():
    tokens = [Chunk(text, 1, logprobs=(Logprob(text, -0.5, ((text, -0.5), ("x", float("-inf")))),)) for text in "早安"]
    backend = Scripted(tokens)
    with sdk(backend) as api:
        chat = api.chat.completions.create(model="", logprobs=True, top_logprobs=2, **HELLO).choices[0].logprobs
        text = api.completions.create(model="", prompt="x", logprobs=2).choices[0].logprobs
    assert [sampling.logprobs for _, sampling in backend.calls] == [2, 2]
    assert [(entry.token, entry.logprob) for entry in chat.content] == [("早", -0.5), ("安", -0.5)]
    assert chat.content[0].top_logprobs[1].logprob == -9999
    assert (text.tokens, text.text_offset) == (["早", "安"], [0, 1])


def test_a_failure_in_mid_stream_is_raised_by_the_client():
    def reply(prompt, sampling):
        yield "一"
        raise GenerationFailed("It broke.")

    with sdk(Scripted(reply)) as api, pytest.raises(openai.APIError, match="It broke"):
        list(api.chat.completions.create(model="", stream=True, **HELLO))


def test_awkward_characters_survive_a_reader_that_splits_at_any_line_break():
    text = 'a"\\\0\u2028b\x85\nc😀'
    with client(Scripted(text)) as api:
        assert streamed_text(api.post(CHAT, json=HELLO | {"stream": True})) == text


def sampling_of(fields, path=CHAT, version="1.0"):
    backend = Scripted()
    with client(backend, version) as api:
        response = api.post(path, json=(HELLO if "chat" in path else {"prompt": "x"}) | fields)
    assert response.status_code == 200, response.text
    return backend.calls[0][1]


@pytest.mark.parametrize("path", [CHAT, "/v1/completions", "/api/v1/generate", "/completion"])
def test_every_sampling_field_reaches_the_backend(path):
    fields = {
        **{"temperature": 0.7, "top_p": 0.9, "top_k": 5, "min_p": 0.1, "seed": 3, "max_tokens": 9, "ignore_eos": True},
        **{"frequency_penalty": 0.2, "presence_penalty": 0.3, "repetition_penalty": 1.1},
        **{"stop": ("。", "!"), "stop_token_ids": (4, 5)},
    }
    assert sampling_of(fields, path) == Sampling(**fields)


@pytest.mark.parametrize(
    ("fields", "name", "value"),
    [
        ({"seed": -1}, "seed", None),
        ({"seed": 0}, "seed", 0),
        ({"do_sample": False, "temperature": 0.5}, "temperature", 0),
        ({"temperature": 0}, "temperature", 0),
        ({"repeat_penalty": 1.2}, "repetition_penalty", 1.2),
        ({"top_k": -1}, "top_k", 0),
        ({"top_k": 0}, "top_k", 0),
        ({"stop": "。"}, "stop", ("。",)),
        ({"max_completion_tokens": 7}, "max_tokens", 7),
        ({"n_predict": 7}, "max_tokens", 7),
        ({"num_beams": 1, "user": "me", "tools": None}, "extra", {}),
    ],
)
def test_other_servers_spellings(fields, name, value):
    assert getattr(sampling_of(fields), name) == value


@pytest.mark.parametrize(("version", "expected"), [("1.0", (0.1, 0.3, 40)), ("galtransl-3", (0.3, 0.8, 40))])
def test_sampling_left_out_is_the_models(version, expected):
    sampling = sampling_of({"temperature": None}, version=version)
    assert (sampling.temperature, sampling.top_p, sampling.top_k) == expected


def test_the_query_string_fills_in_what_the_body_leaves_out():
    assert sampling_of({}, f"{CHAT}?repetition_penalty=1.3&num_beams=1").repetition_penalty == 1.3
    assert sampling_of({"top_k": 2}, f"{CHAT}?top_k=9").top_k == 2
    assert sampling_of({}, f"{CHAT}?do_sample=False").temperature == 0
    assert sampling_of({"temperature": 0.3}, f"{CHAT}?do_sample=false").temperature == 0.3


def test_an_engines_own_option_is_passed_on():
    backend = Scripted()
    backend.options |= {"dry_multiplier"}
    with client(backend) as api:
        events(api.post(CHAT, json=HELLO | {"dry_multiplier": 0.8, "stream": True}))
    assert backend.calls[0][1].extra == {"dry_multiplier": 0.8}
