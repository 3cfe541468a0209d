"""A Baichuan-era checkpoint on both of its routes. They need two more environments: see scripts/test-full."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import openai
import pytest

from tests.support.programs import sakura_server, venv_python
from tests.support.vllm import vllm_environment

pytestmark = [pytest.mark.engine, pytest.mark.full]

_FLAGS = "--use_gptq_model --model_version 0.8 --trust_remote_code --no-auth"
_VLLM_FLAGS = "--vllm --tensor_parallel_size 2 --enforce_eager --gpu_memory_utilization 0.95"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return {"HF_HOME": str(tmp_path_factory.mktemp("hub"))}


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory, home):
    folder = tmp_path_factory.mktemp("baichuan")
    command = [venv_python(".venv-legacy"), Path(__file__).with_name("make_baichuan.py"), folder]
    return folder, json.loads(subprocess.check_output(command, env=os.environ | home))


@pytest.fixture(scope="module", params=["legacy", "vllm-legacy-cpu"])
def client(request, checkpoint, home):
    flags, env = _FLAGS, home
    if request.param != "legacy":
        flags, env = f"{_FLAGS} {_VLLM_FLAGS}", home | vllm_environment(ranks=2, quantized=True)
    python = venv_python(f".venv-{request.param}")
    with sakura_server("--model_name_or_path", checkpoint[0], *flags.split(), python=python, env=env) as server:
        with openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0) as client:
            yield client
        assert server.stop() == 0


def chat(client, **fields):
    turns = [{"role": "system", "content": "0.8 has no system turn."}]
    turns.append({"role": "user", "content": "将下面的日文文本翻译成中文：私は猫が好きです。"})
    return client.chat.completions.create(model="", messages=turns, extra_body={"guard": False}, **fields)


def test_it_says_what_the_dequantized_weights_say(client, checkpoint):
    reply = chat(client, temperature=0, max_tokens=12, logprobs=True)
    expected = checkpoint[1]
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == (expected["text"], "length")
    logprobs = [entry.logprob for entry in reply.choices[0].logprobs.content]
    assert logprobs == pytest.approx(expected["logprobs"], abs=0.05)
    assert "v0.8" in reply.model


def test_clients_that_stream_at_once_each_get_the_whole_text(client, checkpoint):
    def listen(_):
        return "".join(
            event.choices[0].delta.content or "" for event in chat(client, temperature=0, max_tokens=12, stream=True)
        )

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(listen, range(4))) == [checkpoint[1]["text"]] * 4


def test_a_beam_search_gives_different_replies(client):
    ask = partial(client.completions.create, model="", prompt="猫", max_tokens=4, n=2, extra_body={"num_beams": 2})
    assert len({choice.text for choice in ask().choices}) == 2


def test_a_seed_repeats_its_reply_after_a_client_has_left(client):
    # On a CPU, vLLM 0.23 ignores every seed of a batch in which one request has none.
    with chat(client, max_tokens=900, stream=True, seed=3) as stream:
        next(stream)
    replies = [chat(client, temperature=2, top_p=1, max_tokens=8, seed=seed) for seed in (1, 1, 2)]
    first, again, other = (reply.choices[0].message.content for reply in replies)
    assert first == again != other
