"""A server with the page on it, and a browser to open it in."""

from contextlib import ExitStack, closing, contextmanager

import httpx

from sakura.api.app import create_app
from sakura.api.auth import Credentials
from sakura.api.waitress.server import HttpServer, listen
from sakura.infers.supervisor import Supervisor
from sakura.settings import Settings
from sakura.switcher import Switcher
from tests.jobs.helpers import text_of
from tests.support.programs import program
from tests.support.scripted import scripted_engine, wait_until

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    executable = program("chromium")
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=executable, args=_FLAGS)) as browser,
    ):
        yield browser


class Site:
    """The whole application over `backend`, or with no model. Its methods set the scene and look behind the page."""

    def __init__(self, backend=None, **options):
        self.backend = backend
        self._settings = settings = Settings(**{"max_concurrency": 4, "max_queue": 8} | options)
        self._stack = stack = ExitStack()
        idle = closing(Supervisor(lambda session: None, 8))
        self.engine = stack.enter_context(scripted_engine(backend) if backend else idle)
        self._app = create_app(self.engine, settings, Credentials.choose(settings), Switcher(self.engine, settings))
        stack.callback(self._app.extensions["jobs"].close)
        self._serving = stack.enter_context(ExitStack())
        self._port = 0
        self.come_back()
        headers = {"Authorization": f"Bearer {options.get('api_key')}".encode()}
        self._client = stack.enter_context(
            httpx.Client(base_url=f"{self.url}/v1/", headers=headers, trust_env=False, timeout=60)
        )

    def go_away(self):
        self._serving.close()

    def come_back(self):
        listener = self._serving.enter_context(listen("127.0.0.1", self._port))
        self._port = listener.getsockname()[1]
        self.url = self._serving.enter_context(closing(HttpServer(self._app, listener, self._settings))).url

    def close(self):
        self._stack.close()

    def api(self, method, path, **arguments):
        return self._client.request(method, path, **arguments).raise_for_status().json()

    def glossary(self, name, terms):
        entries = [{"source": source, "target": target} for source, target in terms.items()]
        return self.api("POST", "glossaries", json={"name": name, "terms": entries})["id"]

    def terms(self, glossary):
        return {term["source"]: term["target"] for term in self.api("GET", f"glossaries/{glossary}")["terms"]}

    def upload(self, lines, name="book.txt", **fields):
        return self.api("POST", "jobs", files={"file": (name, text_of(lines).encode())}, data=fields)["id"]

    def translated(self, lines, name="book.txt", **fields):
        job = self.upload(lines, name, **fields)
        wait_until(lambda: self.api("GET", f"jobs/{job}")["state"] == "done", 60)
        return job

    def new_edition(self, job, lines):
        self.api("PUT", f"jobs/{job}/source", files={"file": ("book.txt", text_of(lines).encode())})

    def delete(self, path):
        self._client.delete(path).raise_for_status()

    def texts(self, job, **query):
        return [segment["text"] for segment in self.api("GET", f"jobs/{job}/segments", params=query)["data"]]
