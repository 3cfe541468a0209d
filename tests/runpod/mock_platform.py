"""RunPod's side of a queue endpoint, on loopback."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support.scripted import wait_until


class Platform:
    """A poll is held until there is something to say, as RunPod holds it. While `accepting` is clear, so is a post."""

    def __init__(self):
        self.queued, self.to_stop, self.polls = [], [], []
        self.streams, self.results = defaultdict(list), {}
        self.accepting = threading.Event()
        self.accepting.set()
        self.closed = False
        self.changed = threading.Condition()
        self.variables = {}
        self._count = 0

    def submit(self, *inputs):
        with self.changed:
            jobs = [{"id": f"job-{self._count + n}", "input": given} for n, given in enumerate(inputs)]
            self._count += len(jobs)
            self.queued += jobs
            self.changed.notify_all()
        return [job["id"] for job in jobs]

    def stop(self, job):
        with self.changed:
            self.to_stop.append(job)
            self.changed.notify_all()

    def result(self, job):
        return wait_until(lambda: self.results.get(job), 60)

    def run(self, given):
        return self.result(*self.submit(given))

    def take(self, items, most):
        with self.changed:
            self.changed.wait_for(lambda: items or self.closed)
            taken, items[:most] = items[:most], []
            return taken


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        platform, url = self.server.platform, urlsplit(self.path)
        if url.path.startswith("/job-stop/"):
            return self._answer({"jobsToStop": platform.take(platform.to_stop, 100)})
        size = int(parse_qs(url.query).get("batch_size", [1])[0])
        platform.polls.append(size)
        jobs = platform.take(platform.queued, size)
        return self._answer(jobs if url.path.startswith("/job-take-batch/") else next(iter(jobs), None))

    def do_POST(self):
        platform, (_, kind, job) = self.server.platform, urlsplit(self.path).path.split("/")
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if kind == "job-stream":
            platform.streams[job].append(body["output"])
            platform.accepting.wait()
        else:
            platform.results[job] = body
        self._answer({})

    def _answer(self, body):
        with suppress(OSError):  # The worker has left.
            self.send_response(200 if body else 204)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode() if body else b"")

    def log_message(self, *_):
        pass


@contextmanager
def mock_platform():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.platform = platform = Platform()
        url = f"http://127.0.0.1:{server.server_port}"
        platform.variables = {
            "RUNPOD_WEBHOOK_GET_JOB": f"{url}/job-take/$ID?x=1",
            "RUNPOD_WEBHOOK_POST_STREAM": f"{url}/job-stream/$ID?x=1",
            "RUNPOD_WEBHOOK_POST_OUTPUT": f"{url}/job-done/$ID?x=1",
            "RUNPOD_SKIP_AUTO_SYSTEM_CHECKS": "true",  # One of them dials a public address.
            "RUNPOD_SKIP_GPU_CHECK": "true",
        }
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield platform
        finally:
            platform.accepting.set()
            with platform.changed:
                platform.closed = True
                platform.changed.notify_all()
            server.shutdown()
