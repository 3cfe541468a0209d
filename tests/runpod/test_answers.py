"""From a job's input to its outputs, on the scripted backend."""

import itertools
import json
from contextlib import contextmanager

import pytest

from sakura.errors import EngineDown, GenerationFailed
from sakura.runpod.answers import Answerer
from sakura.runpod.options import WorkerOptions
from sakura.settings import Settings
from sakura.types import Chunk, Logprob
from tests.api.helpers import CHAT, HELLO, chinese, faithful, translation
from tests.support.scripted import Scripted, scripted_engine


@contextmanager
def answerer(backend, **settings):
    with scripted_engine(backend) as engine:
        yield Answerer(engine, Settings(**settings), WorkerOptions.read())


def outputs(given, backend=None, **settings):
    with answerer(backend or Scripted(faithful), **settings) as answers:
        return list(answers.outputs({"id": "a", "input": given}))


def error_of(output):
    assert output.keys() == {"error"}
    return json.loads(output["error"])


def endless(*_):
    return itertools.repeat("a")


def failing(error):
    def reply(*_):
        yield from "abc"
        raise error

    return reply


def test_a_prompt_is_continued_as_it_is_with_no_credentials():
    backend = Scripted("你好", "再见")
    job = {"prompt": "abc", "sampling_params": {"n": 2, "top_k": 7, "stop": "x"}}
    assert outputs(job, backend, api_key="secret") == [
        {"choices": [{"tokens": ["你好"]}, {"tokens": ["再见"]}], "usage": {"input": 3, "output": 4}}
    ]
    prompt, sampling = backend.calls[0]
    assert (prompt, sampling.top_k, sampling.stop) == ("abc", 7, ("x",))


def test_the_chat_template_makes_a_prompt_the_users_turn():
    backend, templated = Scripted(), Scripted()
    outputs(HELLO, backend)
    outputs({"prompt": "hello", "apply_chat_template": True}, templated)
    assert templated.calls == backend.calls
    assert "<|im_start|>user\nhello<|im_end|>" in backend.calls[0][0]


@pytest.mark.parametrize(
    ("fields", "tokens"),
    [
        ({}, 100),
        ({"sampling_params": {"temperature": 1}}, 100),
        ({"sampling_params": {"max_completion_tokens": 300}}, 300),
        ({"sampling_params": {"max_tokens": None}}, 399),
        ({"temperature": 1.31, "best_of": None, "use_beam_search": False, "logprobs": None}, 256),
        ({"max_tokens": 7}, 7),
    ],
)
def test_each_form_of_input_has_its_workers_token_limit(fields, tokens):
    (output,) = outputs({"prompt": "a", **fields}, Scripted(endless, context=400))
    assert output == {"choices": [{"tokens": ["a" * tokens]}], "usage": {"input": 1, "output": tokens}}


@pytest.mark.parametrize(
    ("variables", "fields", "sizes"),
    [
        ({}, {}, [1, 3, 9, 27, 50, 10]),
        ({"DEFAULT_MIN_BATCH_SIZE": "20", "DEFAULT_BATCH_SIZE_GROWTH_FACTOR": "2"}, {}, [20, 40, 40]),
        ({"MIN_BATCH_SIZE": "30", "BATCH_SIZE_GROWTH_FACTOR": "1.5", "DEFAULT_BATCH_SIZE": ""}, {}, [30, 45, 25]),
        ({"DEFAULT_BATCH_SIZE": "60"}, {"batch_size_growth_factor": 1}, [60, 40]),
        ({"DEFAULT_BATCH_SIZE": "5"}, {"min_batch_size": 10, "max_batch_size": 35}, [10, 30, 35, 25]),
        ({}, {"min_batch_size": 70}, [50, 50, 0]),
    ],
)
def test_batches_grow_and_usage_is_cumulative(monkeypatch, variables, fields, sizes):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert outputs({"prompt": "abc", "stream": True, **fields}, Scripted(endless)) == [
        {"choices": [{"tokens": ["a"] * size}], "usage": {"input": 3, "output": total}}
        for size, total in zip(sizes, itertools.accumulate(sizes), strict=True)
    ]


def test_streamed_choices_stay_apart():
    batches = outputs({"prompt": "a", "stream": True, "n": 2}, Scripted("一二三四", "五六"))
    texts = ["".join(token for batch in batches for token in batch["choices"][n]["tokens"]) for n in (0, 1)]
    assert texts == ["一二三四", "五六"]


def test_best_of_keeps_the_likeliest():
    replies = [[Chunk(text, 1, logprobs=(Logprob(text, logprob),))] for text, logprob in (("差", -3), ("好", -1))]
    assert outputs({"prompt": "a", "best_of": 2}, Scripted(*replies))[0]["choices"] == [{"tokens": ["好"]}]


def test_a_translation_is_guarded_and_a_cut_one_says_so():
    source = "おはようございます\nおやすみなさい"
    backend = Scripted(chinese("おはようございます"), faithful)
    (output,) = outputs(translation(source), backend)
    assert (output["choices"], len(backend.calls) > 1) == ([{"tokens": [chinese(source)]}], True)
    for stream in (False, True):
        assert outputs(translation(source, max_tokens=4, stream=stream))[-1]["warnings"][0]["kind"] == "cut"


def test_openai_routes_answer_with_their_objects():
    (chat,) = outputs({"openai_route": CHAT, "openai_input": HELLO}, Scripted("你好"))
    assert chat["choices"][0]["message"]["content"] == "你好"
    (completion,) = outputs({"route": "/v1/completions", "body": {"prompt": "a"}}, Scripted("你好"))
    assert completion["choices"][0]["text"] == "你好"
    for job in ({"openai_route": "/v1/models"}, {"route": "/v1/models", "method": "get"}):
        assert outputs(job)[0]["data"][0]["object"] == "model"


def test_an_openai_stream_is_sse_text_or_lists_of_chunks(monkeypatch):
    job, text = {"openai_route": "/v1/completions", "openai_input": {"prompt": "a", "stream": True}}, "一\n\n二\u2028三"
    raw = outputs(job, Scripted(text))
    assert [batch.count("data: ") for batch in raw] == [1, 3, 4]
    *events, done, rest = "".join(raw).split("\n\n")
    assert (done, rest) == ("data: [DONE]", "")
    assert "".join(json.loads(event[6:])["choices"][0]["text"] for event in events) == text
    monkeypatch.setenv("RAW_OPENAI_OUTPUT", "0")
    lists = outputs(job, Scripted(text))
    assert [[chunk["choices"][0]["text"] for chunk in batch] for batch in lists] == [
        ["一"],
        ["\n", "\n", "二"],
        ["\u2028", "三", ""],
    ]


def test_our_own_translate_request():
    job = {"text": ["アリスです", "おはよう"], "glossary": {"アリス": "爱丽丝"}}
    expected = [chinese("爱丽丝です"), chinese("おはよう")]
    assert outputs(job)[0]["text"] == expected
    events = [event for batch in outputs(job | {"stream": True}) for event in batch]
    assert [event["type"] for event in events] == ["start", "line", "line", "done"]
    assert [event["text"] for event in events[1:3]] == expected


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (None, "openai_route"),
        ("text", "openai_route"),
        ({"promt": "a"}, "promt"),
        ({"prompt": "a", **HELLO}, "either"),
        ({"prompt": ["a"]}, "prompt"),
        ({"prompt": "a", "colour": 1}, "colour"),
        ({"prompt": "a", "colour": 1, "stream": True}, "colour"),
        ({"prompt": "a", "sampling_params": {"colour": 1}}, "colour"),
        ({"prompt": "a", "sampling_params": {}, "top_k": 1}, "top_k"),
        ({"prompt": "a", "sampling_params": {"stream": True}}, "stream must be beside"),
        ({"prompt": "a", "sampling_params": {"top_p": 5}}, "top_p"),
        ({"prompt": "a", "logprobs": 0}, "no place for logprobs"),
        ({"prompt": "a", "best_of": 2, "stream": True}, "cannot be streamed"),
        ({"prompt": "a", "tools": [{"type": "function"}]}, "tools"),
        ({"prompt": "a", "min_batch_size": 0}, "min_batch_size"),
        ({"prompt": "a" * 5000}, "context"),
        ({"prompt": "a" * 5_000_000}, "larger than"),
        ({"messages": [{"role": "robot", "content": "a"}]}, "messages.0.role"),
        ({"text": "あ", "colour": 1}, "colour"),
        ({"openai_route": CHAT, "openai_input": HELLO, "stream": True}, "no field stream"),
        ({"openai_route": CHAT}, "messages"),
        ({"openai_route": "/v1/embeddings", "openai_input": {}}, "no route"),
        ({"openai_route": 5}, "must be a path"),
        ({"route": "/health", "method": "DELETE"}, "GET or POST"),
        ({"\ud800": 1}, "This one has"),
        ({"prompt": "\ud800"}, "JSON"),
    ],
)
def test_bad_input_fails_the_job_and_names_the_cause(given, words):
    backend = Scripted()
    (output,) = outputs(given, backend)
    error = error_of(output)
    assert words in error["message"]
    assert (error["type"], backend.calls) == ("invalid_request_error", [])
    assert output["error"].encode()


def test_a_job_reaches_neither_the_job_store_nor_the_model_library(tmp_path):
    from sakura.api.app import create_app
    from sakura.api.auth import Credentials
    from sakura.switcher import Switcher

    with scripted_engine(Scripted()) as engine:
        settings = Settings(data_dir=tmp_path / "served")
        server = create_app(engine, settings, Credentials(), Switcher(engine, settings))
        server.extensions["jobs"].close()
        answers = Answerer(engine, Settings(data_dir=tmp_path / "worker"), WorkerOptions())
        paths = {
            rule.rule.replace("<", "").replace(">", "")
            for rule in server.url_map.iter_rules()
            if server.view_functions[rule.endpoint].__module__.startswith(
                ("sakura.api.workspace", "sakura.api.library")
            )
        }
        assert len(paths) > 5
        for path, method in itertools.product(paths, ("GET", "POST")):
            (output,) = answers.outputs({"input": {"route": path, "method": method}})
            assert error_of(output)["code"] == "not_found"
    assert not (tmp_path / "worker").exists()


@pytest.mark.parametrize(
    "job", [{"prompt": "a", "stream": True}, {"route": "/completion", "body": {"prompt": "a", "stream": True}}]
)
@pytest.mark.parametrize("error", [GenerationFailed("It broke."), EngineDown("It broke.")])
def test_a_stream_that_breaks_ends_in_an_error_and_is_not_sent_twice(job, error):
    backend = Scripted(failing(error))
    *sent, last = outputs(job, backend)
    assert sent
    assert (error_of(last)["code"], len(backend.calls)) == ("generation_failed", 1)


def test_a_job_that_the_engine_fails_before_any_output_is_run_once_more():
    lost = failing(EngineDown("It died."))
    assert outputs({"prompt": "a"}, Scripted(lost, "好"))[0]["choices"] == [{"tokens": ["好"]}]
    (output,) = outputs({"prompt": "a"}, Scripted(lost, lost, "好"))
    assert error_of(output)["code"] == "generation_failed"


@pytest.mark.parametrize("job", [{"prompt": "a"}, {"prompt": "a", "stream": True, "min_batch_size": 50}])
def test_a_cancelled_job_stops_the_engine_and_says_nothing(job):
    backend = Scripted(endless)
    with answerer(backend) as answers:
        assert list(answers.outputs({"input": job}, lambda: backend.generated >= 10)) == []
        assert (backend.generated, backend.open_streams) == (10, 0)
