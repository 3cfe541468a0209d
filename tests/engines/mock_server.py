"""A loopback HTTP server whose answers a test writes."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Raw:
    """A whole response, head included, sent piece by piece. The connection is closed after it."""

    def __init__(self, pieces):
        self.pieces = pieces


def chunked(pieces, ended=True):
    def wire():
        yield b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        for piece in pieces:
            yield b"%x\r\n%b\r\n" % (len(piece), piece)
        if ended:
            yield b"0\r\n\r\n"

    return Raw(wire())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        self.body = json.loads(content) if content else None
        self.server.requests.append(self)
        answer = self.server.routes.get(self.path, (404, {"detail": "Not Found"}))
        answer = answer(self) if callable(answer) else answer
        if isinstance(answer, Raw):
            with suppress(OSError):
                for piece in answer.pieces:
                    self.wfile.write(piece)
                    time.sleep(0.0005)
            return
        status, body = answer if isinstance(answer, tuple) else (200, answer)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def mock_server(routes):
    """A path's answer is JSON, bytes, `(status, either)`, a `Raw`, or a function from the request to one of those."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.routes, server.requests = routes, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.sent_to = lambda path: [request for request in server.requests if request.path == path]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
