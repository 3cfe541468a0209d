"""What the tests of the HTTP layer share."""

import json
import re
import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

from tests.support.scripted import Scripted, scripted_app

SYSTEM = (
    "你是一个轻小说翻译模型，可以流畅通顺地以日本轻小说的风格将日文翻译成简体中文，"
    "并联系上下文正确使用人称代词，不擅自添加原文中没有的代词。"
)
ASK = "将下面的日文文本翻译成中文："
CHAT = "/v1/chat/completions"
HELLO = {"messages": [{"role": "user", "content": "hello"}]}


def chinese(text):
    """A translation that the guard accepts: a hanzi for each kana."""
    return re.sub("[ぁ-ヺ]", lambda kana: chr(ord(kana[0]) + 0x2000), text)


def source_in(prompt):
    return prompt.rpartition("中文：")[2].partition("<|im_end|>")[0].strip("\n")


def faithful(prompt, sampling):
    """A model that translates each line, and obeys the glossary in its prompt."""
    text = source_in(prompt)
    for source, target in re.findall(r"^(\S+)->(\S+)", prompt, re.MULTILINE):
        text = text.replace(source, target)
    return chinese(text)


def translation(source, **fields):
    return {"messages": [{"role": "system", "content": SYSTEM}, {"role": "user", "content": ASK + source}], **fields}


@contextmanager
def client(backend=None, version="1.0", **options):
    with scripted_app(backend or Scripted(faithful), version, **options) as app:
        yield app.test_client()


def events(response):
    """A stream's JSON events, read as the strictest client does."""
    assert response.status_code == 200, response.text
    lines = [line for line in response.text.splitlines() if line and not line.startswith(":")]
    assert all(line.startswith("data: ") for line in lines)
    return [json.loads(line[6:]) for line in lines if line != "data: [DONE]"]


def streamed_text(response):
    return "".join(choice["delta"].get("content", "") for event in events(response) for choice in event["choices"])


def whole_text(response):
    assert response.status_code == 200, response.text
    return response.json["choices"][0]["message"]["content"]


def metrics(text):
    """As a launcher reads them: a name, one space and a value."""
    pairs = [line.split(" ") for line in text.splitlines() if not line.startswith("#")]
    return {name: float(value) for name, value in pairs}


def send(url, path, body):
    """Post without reading the answer. Closing the socket is a client that leaves."""
    address, data = urlsplit(url), json.dumps(body).encode()
    connection = socket.create_connection((address.hostname, address.port), timeout=10)
    connection.sendall(
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data
    )
    return connection
