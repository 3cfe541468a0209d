"""What every backend must do, seen from outside through the official client."""

import http.client
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import fmean

import httpx
import openai
import psutil
import pytest
from tokenizers import Tokenizer

from sakura.models import catalog
from tests.api.helpers import metrics
from tests.support.scripted import wait_until
from tests.support.standin import GPTQ

pytestmark = pytest.mark.engine

PROFILE = catalog.versions()["1.0"]
TOKENIZER = Tokenizer.from_file(str(GPTQ / "tokenizer.json"))
CAT, CAT_IN_CHINESE = "私は猫が好きです。", "我喜欢猫。"
WILD = {"temperature": 2, "top_p": 1, "top_k": 100, "max_tokens": 10, "ignore_eos": True}
"""Sampling under which two replies all but never agree by chance."""


def messages(text):
    return [message._asdict() for message in PROFILE.prompt.messages(text)]


def prompt(text):
    return PROFILE.chat.render(PROFILE.prompt.messages(text))


def count(text):
    return len(TOKENIZER.encode(text).ids)


@pytest.fixture
def complete(server, client):
    """A raw completion. Where the engine lacks one of the fields, it must be refused by name, and None is returned."""

    def call(text=CAT, **fields):
        body = {"temperature": 0, "max_tokens": 24, "guard": False} | fields
        lacking = server.refuses & body.keys()
        if not lacking:
            return client.completions.create(model="", prompt=prompt(text), extra_body=body)
        with pytest.raises(openai.BadRequestError, match=min(lacking)):
            client.completions.create(model="", prompt=prompt(text), extra_body=body)
        return None

    return call


@pytest.fixture
def text_of(complete):
    def call(**fields):
        for _ in range(3):
            try:
                reply = complete(**fields)
                return reply and reply.choices[0].text
            except openai.InternalServerError:  # llama.cpp fails a reply whose random bytes are not UTF-8.
                fields["seed"] += 1000
        return pytest.fail("the engine failed with three seeds in a row")

    return call


def test_a_whole_reply_has_true_usage(client):
    reply = client.chat.completions.create(model="any", messages=messages(CAT))
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == (CAT_IN_CHINESE, "stop")
    assert reply.usage.prompt_tokens == count(prompt(CAT))
    assert reply.usage.completion_tokens == count(CAT_IN_CHINESE) + 1
    assert reply.model == client.models.list().data[0].id
    assert "qwen2.5-v1.0" in reply.model


def test_a_stream_says_the_same(client):
    options = {"stream": True, "stream_options": {"include_usage": True}}
    *events, last = client.chat.completions.create(model="", messages=messages(CAT), **options)
    assert "".join(event.choices[0].delta.content or "" for event in events) == CAT_IN_CHINESE
    assert [event.choices[0].finish_reason for event in events][-2:] == [None, "stop"]
    assert last.usage.completion_tokens == count(CAT_IN_CHINESE) + 1


def test_sixteen_clients_stream_at_once(server, client):
    start = threading.Barrier(16)
    endless = "ignore_eos" not in server.refuses
    more = "" if endless else "猫、犬、" * 12  # The stand-in goes on with such a list for ever.

    def listen(number):
        start.wait()
        body = {"ignore_eos": endless, "guard": False}
        stream = client.chat.completions.create(
            model="", messages=messages(f"猫が{number}匹います。{more}"), max_tokens=96, stream=True, extra_body=body
        )
        return [(time.monotonic(), text) for event in stream if (text := event.choices[0].delta.content)]

    with ThreadPoolExecutor(16) as pool:
        heard = list(pool.map(listen, range(101, 117)))
    # Batched: every client has its first token before any has its last.
    assert max(pieces[0][0] for pieces in heard) < min(pieces[-1][0] for pieces in heard)
    assert all(len(pieces) > 4 for pieces in heard)
    texts = ["".join(text for _, text in pieces) for pieces in heard]
    assert sum(str(number) in text[:12] for number, text in zip(range(101, 117), texts, strict=True)) >= 14


def test_a_character_split_over_tokens_stays_whole(client):
    text = "「鬱」と「薔薇」と「麒麟」と「☆」と「♪」"
    options = {"model": "", "prompt": prompt(text), "temperature": 0, "max_tokens": 60, "extra_body": {"guard": False}}
    streamed = "".join(event.choices[0].text for event in client.completions.create(stream=True, **options))
    assert any(count(character) > 1 for character in streamed), streamed
    assert "\ufffd" not in streamed


def test_max_tokens_ends_with_length(complete):
    reply = complete(max_tokens=2)
    assert (reply.choices[0].text, reply.choices[0].finish_reason) == ("我喜欢猫", "length")
    assert reply.usage.completion_tokens == 2


def test_ignore_eos_goes_on(complete):
    if reply := complete(ignore_eos=True, max_tokens=12):
        assert (reply.choices[0].finish_reason, reply.usage.completion_tokens) == ("length", 12)


@pytest.mark.parametrize("fields", [{"stop": "欢猫"}, {"stop_token_ids": TOKENIZER.encode("猫").ids}], ids=min)
def test_a_stop_is_not_shown(complete, fields):
    if reply := complete(**fields):
        assert (reply.choices[0].text, reply.choices[0].finish_reason) == (
            "我喜" if "stop" in fields else "我喜欢",
            "stop",
        )


@pytest.fixture
def wild(server):
    return {name: value for name, value in WILD.items() if name not in server.refuses}


def test_a_seed_repeats_its_reply(text_of, wild):
    text_of(max_tokens=1)  # So that each reply below meets the same prefix cache.
    first, again, *others = (text_of(**wild, seed=seed) for seed in (7, 7, 8, 9))
    assert first == again
    assert others != [first, first]


@pytest.mark.parametrize("cut", [{"top_k": 1}, {"top_p": 0.001}, {"min_p": 0.99}], ids=min)
def test_each_cut_off_tames_a_high_temperature(text_of, wild, cut):
    assert {text_of(**wild | {"max_tokens": 3, "seed": seed} | cut) for seed in range(5)} == {CAT_IN_CHINESE}


@pytest.mark.parametrize("penalty", ["frequency_penalty", "presence_penalty", "repetition_penalty"])
def test_each_penalty_changes_a_repetitive_reply(text_of, penalty):
    text = "猫がいます。猫がいます。猫がいます。犬がいます。犬がいます。"
    assert text_of(text=text, **{penalty: 2}) != text_of(text=text)


def test_n_gives_that_many_choices(complete):
    reply = complete(n=3)
    assert [(choice.index, choice.text) for choice in reply.choices] == [(index, CAT_IN_CHINESE) for index in range(3)]
    assert reply.usage.completion_tokens == 3 * (count(CAT_IN_CHINESE) + 1)


def test_logprobs_name_the_tokens_and_their_rivals(complete):
    if reply := complete(logprobs=2, max_tokens=3):
        report = reply.choices[0].logprobs
        assert "".join(report.tokens) == CAT_IN_CHINESE
        for token, logprob, top in zip(report.tokens, report.token_logprobs, report.top_logprobs, strict=True):
            assert -1 < logprob < 0
            assert len(top) == 2
            assert max(top, key=top.get) == token


def test_best_of_picks_the_likeliest_of_its_tries(complete):
    def mean(choice):
        return fmean(choice.logprobs.token_logprobs)

    options = {"temperature": 1.5, "top_p": 1, "top_k": 5, "seed": 3, "max_tokens": 3, "logprobs": 0}
    tries = complete("明日は雨が降るかもしれない。", n=4, **options).choices
    (best,) = complete("明日は雨が降るかもしれない。", best_of=4, **options).choices
    assert len({choice.text for choice in tries}) > 1
    assert best.text == max(tries, key=mean).text


def test_prompt_logprobs_agree_with_those_of_a_reply(server, client, complete):
    if complete(prompt_logprobs=0, max_tokens=1):
        said = complete(logprobs=0, max_tokens=3).choices[0].logprobs.token_logprobs
        whole = prompt(CAT) + CAT_IN_CHINESE
        reply = client.completions.create(model="", prompt=whole, max_tokens=1, extra_body={"prompt_logprobs": 2})
        first, *places = reply.choices[0].prompt_logprobs
        own = [place[str(token)] for place, token in zip(places, TOKENIZER.encode(whole).ids[1:], strict=True)]
        assert first is None
        assert all({1, 2} <= {entry["rank"] for entry in place.values()} for place in places)
        assert "".join(entry["decoded_token"] for entry in own[-3:]) == CAT_IN_CHINESE
        assert [entry["logprob"] for entry in own[-3:]] == pytest.approx(said, abs=0.05)


def test_special_tokens_are_shown_on_request(complete):
    if reply := complete(skip_special_tokens=False, spaces_between_special_tokens=False, ignore_eos=True, max_tokens=5):
        assert reply.choices[0].text.startswith(CAT_IN_CHINESE + "<|im_end|>")
        assert "<|" not in complete(ignore_eos=True, max_tokens=5).choices[0].text


@pytest.mark.parametrize("fields", [{"num_beams": 3, "early_stopping": True}, {"use_beam_search": True}], ids=min)
def test_a_beam_search_gives_different_replies_best_first(complete, fields):
    if reply := complete(n=3, max_tokens=8, **fields):
        assert (reply.choices[0].text, reply.choices[0].finish_reason) == (CAT_IN_CHINESE, "stop")
        assert len({choice.text for choice in reply.choices}) == 3


def test_a_length_penalty_steers_a_beam_search(complete):
    def tokens(penalty):
        texts = (CAT, "彼女はとても嬉しそうに笑った。")
        replies = [complete(text, num_beams=3, n=3, max_tokens=12, length_penalty=penalty) for text in texts]
        return all(replies) and sum(reply.usage.completion_tokens for reply in replies)

    if short := tokens(-2):
        assert short < tokens(10)


def test_metrics_count_what_the_engine_did(server, complete):
    def read():
        return metrics(httpx.get(f"{server.url}/metrics", trust_env=False).text)

    before, usage, after = read(), complete(max_tokens=12, text=CAT * 3).usage, read()
    rise = {name.removeprefix("sakura_"): after[name] - before.get(name, 0) for name in after}
    assert rise["prompt_tokens_total"] == usage.prompt_tokens
    assert rise["generated_tokens_total"] == usage.completion_tokens
    assert rise["time_to_first_token_seconds_count"] == rise["request_seconds_count"] == 1
    assert 0 < rise["time_to_first_token_seconds_sum"] < rise["request_seconds_sum"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_long_prompt_is_a_400_with_both_counts(server, client, stream):
    long = prompt(CAT * server.context)
    with pytest.raises(openai.BadRequestError) as refusal:
        client.completions.create(model="", prompt=long, stream=stream, extra_body={"guard": False})
    assert refusal.value.code == "context_length_exceeded"
    # Ollama has no route that counts tokens, and its refusal gives no count.
    counts = {server.context} if server.engine == "ollama" else {server.context, count(long)}
    assert counts <= set(map(int, re.findall(r"\d+", refusal.value.message)))


def test_max_tokens_past_the_context_is_cut_to_fit(complete):
    assert complete(max_tokens=100_000).choices[0].text == CAT_IN_CHINESE


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_stops_its_reply(server, stream):
    def busy():
        return sum(slot["is_processing"] for slot in httpx.get(f"{server.url}/slots", trust_env=False).json())

    wait_until(lambda: not busy())
    finished = server.log.count("Output generated")
    body = {"prompt": prompt(CAT * 20), "max_tokens": 800, "n": 4, "stream": stream, "guard": False}
    body |= {} if "ignore_eos" in server.refuses else {"ignore_eos": True}
    with unread_request(server.url, body):
        wait_until(busy, 60)
    wait_until(lambda: not busy())
    assert server.log.count("Output generated") == finished


def unread_request(url, body):
    """Send a request, and return its connection without waiting for the answer."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    connection.request("POST", "/v1/completions", json.dumps(body))
    return closing(connection)


def test_the_log_has_each_reply_but_no_text_or_secret(server, complete):
    complete(text="秘密の手紙です。")
    line = r"Output generated in \d+\.\d\d seconds \(\d+\.\d\d tokens/s, \d+ tokens, context \d+ tokens\)"
    assert re.search(line, server.log)
    assert "手紙" not in server.log
    assert "upstream-secret" not in server.log


def test_shutdown_leaves_no_child(server):
    """It stops the server, so it is the last test of this file."""

    def alive(child):
        try:
            return child.is_running() and child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    children = server.children()
    assert server.stop() == 0
    wait_until(lambda: not any(map(alive, children)))
    assert "Traceback" not in server.log
