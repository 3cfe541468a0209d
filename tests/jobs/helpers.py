"""A pretend model whose translations can be foretold, and ways to put it to work."""

import io
import re
from contextlib import closing, contextmanager

from sakura.api.app import create_app
from sakura.api.auth import Credentials
from sakura.settings import Settings
from tests.support.scripted import Scripted, scripted_engine, wait_until

_TERM = re.compile(r"^(\S+)->(\S+)", re.MULTILINE)


def chinese(text):
    """Each kana becomes a hanzi of its own, which passes every check of the guard."""
    return re.sub("[ぁ-ー]", lambda kana: chr(ord(kana[0]) + 0x2000), text)


def asked(prompt):
    return prompt.rpartition("翻译成中文：")[2].partition("<|im_end|>")[0]


def translating(prompt, sampling=None):
    text = asked(prompt)
    for source, target in _TERM.findall(prompt):
        text = text.replace(source, target)
    return [chinese(text)]


def model(reply=translating, **options):
    return Scripted(reply, **options)


def lines_sent(backend):
    return [line for prompt, _ in backend.calls for line in asked(prompt).split("\n")]


def book(count):
    return [f"第{number}の朝が来た。" for number in range(count)]


def text_of(lines):
    return "".join(line + "\n" for line in lines)


class Api:
    def __init__(self, app):
        self.client = app.test_client()
        self.desk = app.extensions["jobs"]

    def __call__(self, method, path, status=200, **arguments):
        response = self.client.open(f"/v1/{path}", method=method, **arguments)
        assert response.status_code == status, response.text
        return response.json

    def send(self, method, path, content, name="book.txt", status=200, **fields):
        data = content if isinstance(content, bytes) else text_of(content).encode()
        return self(method, path, status, data={"file": (io.BytesIO(data), name), **fields})

    def upload(self, content, name="book.txt", **fields):
        return self.send("POST", "jobs", content, name, 201, **fields)["id"]

    def wait(self, job, state="done"):
        return wait_until(lambda: (found := self("GET", f"jobs/{job}"))["state"] == state and found)

    def translated(self, content, name="book.txt", **fields):
        return self.wait(self.upload(content, name, **fields))["id"]

    def segments(self, job, **query):
        return self("GET", f"jobs/{job}/segments", query_string=query)["data"]

    def download(self, job, **query):
        response = self.client.get(f"/v1/jobs/{job}/download", query_string=query)
        assert response.status_code == 200, response.text
        return response.text


@contextmanager
def serving(backend, version="1.0", **options):
    settings = Settings(**options)
    with scripted_engine(backend, version) as engine:
        app = create_app(engine, settings, Credentials.choose(settings))
        if "jobs" not in app.extensions:
            from sakura.api import jobs
            from sakura.translate import Translator

            jobs.register(app, engine, settings, Translator(text_length=settings.text_length))
        with closing(app.extensions["jobs"]):
            yield Api(app)
