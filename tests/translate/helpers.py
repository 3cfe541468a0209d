"""A fake translator, and short ways to call the guard."""

import re
from contextlib import contextmanager

from sakura.translate import ChatReply, Translator
from sakura.types import Chunk, Message, Sampling
from tests.support.scripted import scripted_engine

ASK = "将下面的日文文本翻译成中文："


def chinese(text):
    """Each kana becomes a hanzi of its own, so a line's translation tells its source."""
    return re.sub("[ぁ-ゖァ-ヺ]", lambda kana: chr(ord(kana[0]) + 0x2000), text)


def source_of(prompt):
    return re.search(r".*中文：\n?(.*?)(?:<\|im_end\|>|<reserved_107>)", prompt, re.DOTALL)[1]


def sources(backend):
    return [source_of(prompt) for prompt, _ in backend.calls]


def model(spoil=lambda lines: lines):
    """A scripted reply that translates what it is asked, and then lets `spoil` change the lines."""
    return lambda prompt, sampling: "\n".join(spoil(chinese(source_of(prompt)).split("\n")))


def endless(opening, unit):
    def reply(prompt, sampling):
        yield from opening
        while True:
            yield from unit

    return reply


@contextmanager
def session_on(backend, version="1.0"):
    with scripted_engine(backend, version) as engine, engine.session() as session:
        yield session


def translate(backend, texts, version="1.0", context=(), speakers=(), **options):
    with session_on(backend, version) as session:
        return Translator(**options).translate(session, texts, context=context, speakers=speakers)


def chat(backend, turn, sampling=None, **options):
    """The reply's chunks joined, and its warnings. `turn` is a source to ask for, or whole messages."""
    messages = [Message("user", ASK + turn)] if isinstance(turn, str) else turn
    with session_on(backend) as session:
        reply = ChatReply(session, messages, sampling or Sampling(temperature=0.1, max_tokens=512), **options)
        chunks = list(reply.chunks())
    assert [bool(chunk.finish) for chunk in chunks] == [False] * (len(chunks) - 1) + [True]
    assert backend.open_streams == 0
    return Chunk.join(chunks), reply.warnings


def kinds(warnings):
    return [str(warning.kind) for warning in warnings]
