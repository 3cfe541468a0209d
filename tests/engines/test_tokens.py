"""A prompt is tokenized once, however often it is counted and sent."""

from contextlib import closing
from types import SimpleNamespace

from sakura.infers.supervisor import Plan, Supervisor
from sakura.infers.tokens import Encoder
from sakura.types import Sampling
from tests.support.scripted import Scripted, scripted_model


def test_an_encoder_keeps_a_prompts_tokens_and_hands_out_copies():
    calls = []

    def encode(prompt, add_special_tokens):
        calls.append(prompt)
        return [0] * add_special_tokens + list(prompt.encode())

    encoder = Encoder(SimpleNamespace(bos_token="^", encode=encode))
    encoder("a").append(5)
    assert (encoder("a"), encoder("^a"), calls) == ([0, 97], [94, 97], ["a", "^a"])


def test_a_session_counts_a_prompt_once():
    backend, counted = Scripted(["好"]), []
    backend.count_tokens = lambda prompt: counted.append(prompt) or len(prompt)
    with closing(Supervisor(lambda session: None, 1)) as engine:
        engine.load(Plan(scripted_model(), "scripted", lambda: backend))
        with engine.session() as session:
            session.fit("朝", Sampling())
            assert session.complete("朝", Sampling()).text == "好"
    assert counted == ["朝"]
