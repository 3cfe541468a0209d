"""Requests that rank several replies, or ask about their prompt: best_of, beam search and prompt_logprobs."""

import pytest

from sakura.infers.base import OPTIONS
from sakura.types import Candidate, Chunk, Findings, Logprob, Sampling
from tests.api.helpers import CHAT, HELLO, client, translation, whole_text
from tests.support.scripted import Scripted


def capable(*replies):
    backend = Scripted(*replies)
    backend.options = OPTIONS
    return backend


def scored(text, logprob):
    return [Chunk(token, 1, logprobs=(Logprob(token, logprob),)) for token in text]


def texts(response):
    assert response.status_code == 200, response.text
    return [choice["message"]["content"] for choice in response.json["choices"]]


def test_best_of_returns_the_likeliest_a_token_and_counts_only_those():
    backend = Scripted(scored("甲", -0.9), scored("乙乙乙乙乙", -0.2), scored("丙丙", -0.3))
    with client(backend) as api:
        response = api.post(CHAT, json=HELLO | {"best_of": 3, "n": 2, "seed": 5})
    assert texts(response) == ["乙乙乙乙乙", "丙丙"]
    assert [(choice["index"], choice["logprobs"]) for choice in response.json["choices"]] == [(0, None), (1, None)]
    assert response.json["usage"]["completion_tokens"] == 7
    assert [sampling.seed for _, sampling in backend.calls] == [5, 6, 7]


def test_best_of_ranks_a_loop_last_however_likely_it_is():
    replies = scored("啊" * 200, -0.01), scored("早上好。", -0.5), scored("早安。", -0.4)
    with client(Scripted(*replies)) as api:
        response = api.post(CHAT, json=translation("おはよう。", best_of=3))
    assert texts(response) == ["早安。"]
    assert "warnings" not in response.json


def test_a_warning_follows_its_reply_to_its_new_place():
    replies = scored("啊" * 200, -0.01), scored("啊" * 200, -0.02), scored("早安。", -0.4)
    with client(Scripted(*replies)) as api:
        response = api.post(CHAT, json=translation("おはよう。", best_of=3, n=2))
    assert [(warning["choice"], warning["kind"]) for warning in response.json["warnings"]] == [(1, "loop")]


def test_best_of_ranks_each_prompt_by_itself():
    backend = Scripted(scored("a", -2), scored("b", -1), scored("c", -3), scored("d", -4))
    with client(backend) as api:
        reply = api.post("/v1/completions", json={"prompt": ["x", "yy"], "best_of": 2, "logprobs": 0}).json
    assert [(choice["text"], choice["logprobs"]["token_logprobs"]) for choice in reply["choices"]] == [
        ("b", [-1]),
        ("c", [-3]),
    ]
    assert reply["usage"]["prompt_tokens"] == 3


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [
        ({"num_beams": 3}, ["甲"]),
        ({"num_beams": 3, "do_sample": False, "temperature": 0.1, "stop": ["<|im_end|>"]}, ["甲"]),
        ({"num_beams": 3, "n": 2}, ["甲", "乙"]),
        ({"use_beam_search": True, "n": 3}, ["甲", "乙", "丙"]),
        ({"use_beam_search": True, "best_of": 3}, ["甲"]),
    ],
)
def test_a_beam_search_runs_once_and_gives_its_best_n(fields, wanted):
    others = Findings(runners_up=(Chunk("乙", 2, "stop"), Chunk("丙\n", 2, "length")))
    backend = capable([Chunk(findings=Findings()), Chunk("甲", 2, "stop", findings=others)])
    with client(backend) as api:
        response = api.post(CHAT, json=translation("猫", length_penalty=2, **fields))
    assert texts(response) == wanted
    assert response.json["usage"]["completion_tokens"] == 2 * len(wanted)
    ((_, sampling),) = backend.calls
    assert (sampling.num_beams, sampling.length_penalty, sampling.max_tokens) == (3, 2, 512)


def test_one_beam_is_greedy():
    backend = Scripted()
    with client(backend) as api:
        api.post(CHAT, json=HELLO | {"use_beam_search": True, "temperature": 1})
    assert (backend.calls[0][1].temperature, backend.calls[0][1].num_beams) == (0, Sampling().num_beams)


def test_prompt_logprobs_come_in_vllms_shapes():
    places = Findings(((), (Candidate(7, "猫", -2.0, 3), Candidate(8, "犬", float("-inf"), 1))))
    wanted = [
        None,
        {
            "7": {"logprob": -2, "rank": 3, "decoded_token": "猫"},
            "8": {"logprob": -9999, "rank": 1, "decoded_token": "犬"},
        },
    ]
    with client(capable([Chunk("好", 1, "stop", findings=places)])) as api:
        assert api.post(CHAT, json=translation("猫", prompt_logprobs=1)).json["prompt_logprobs"] == wanted
        reply = api.post("/v1/completions", json={"prompt": "x", "prompt_logprobs": 1}).json
    assert reply["choices"][0]["prompt_logprobs"] == wanted


def test_special_tokens_that_were_asked_for_are_not_cleaned_away():
    with client(capable("甲<|im_start|>乙")) as api:
        assert whole_text(api.post(CHAT, json=translation("猫", skip_special_tokens=False))) == "甲<|im_start|>乙"
        assert whole_text(api.post(CHAT, json=translation("猫", spaces_between_special_tokens=False))) == "甲"


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"best_of": 2, "n": 3}, "best_of"),
        ({"best_of": 17}, "best_of"),
        ({"best_of": 2, "stream": True}, "best_of"),
        ({"prompt_logprobs": 0, "stream": True}, "prompt_logprobs"),
        ({"num_beams": 9}, "num_beams"),
        ({"use_beam_search": True, "n": 9}, "use_beam_search"),
        ({"num_beams": 2, "n": 3}, "num_beams"),
        ({"num_beams": 2, "n": 2, "stream": True}, "beam search"),
        ({"num_beams": 2, "frequency_penalty": 0.2}, "frequency_penalty"),
        ({"num_beams": 2, "stop": "。"}, "stop"),
        ({"num_beams": 2, "do_sample": True}, "do_sample"),
        ({"num_beams": 2, "temperature": 0.7}, "temperature"),
        ({"num_beams": 2, "max_tokens": -1}, "max_tokens"),
        ({"num_beams": 2, "length_penalty": -10}, "length_penalty"),
        ({"length_penalty": 2}, "length_penalty"),
        ({"early_stopping": True}, "early_stopping"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"functions": [{"name": "f"}]}, "functions"),
        ({"logits_processors": ["a.B"]}, "logits_processors"),
        ({"messages": [{"role": "assistant", "content": None, "tool_calls": [{}]}]}, "tool_calls"),
        ({"messages": [{"role": "assistant", "tool_calls": [{}]}]}, "tool_calls"),
        ({"adapter": "x"}, "adapter"),
    ],
)
def test_what_no_engine_could_honour_is_refused_by_name(fields, name):
    backend = capable()
    backend.options |= {"tool_choice", "functions", "logits_processors"}
    with client(backend) as api:
        response = api.post(CHAT, json=HELLO | fields)
    assert (response.status_code, backend.calls) == (400, [])
    assert name in response.json["error"]["message"]
