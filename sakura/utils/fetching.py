"""What the parts that talk HTTP to other servers share."""

import os
import ssl
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from queue import Empty, Queue
from typing import TypeVar

import httpx

T = TypeVar("T")

NETWORK_ERRORS = (httpx.HTTPError, httpx.InvalidURL, ImportError, ValueError)
"""The last two are for a SOCKS proxy."""

_TIMEOUT = httpx.Timeout(20, connect=10)
_TICK = 0.1
_READ_AHEAD = 64


def web_client() -> httpx.Client:
    """For downloads. It trusts the system's certificates too: game accelerators re-sign what they relay."""
    import certifi
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(os.environ.get("SSL_CERT_FILE") or certifi.where())
    direct = {f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")}
    # httpx drops a token when it is redirected to another host.
    return httpx.Client(verify=context, timeout=_TIMEOUT, follow_redirects=True, mounts=direct)


def watched(items: Generator[T, None, None], tick: Callable[[], object]) -> Generator[T, None, None]:
    """Read `items` on a thread, and call `tick` while none comes. So a stalled connection can be left at once."""
    queue: Queue[tuple[T] | Exception | None] = Queue(_READ_AHEAD)
    left = threading.Event()

    def read() -> None:
        try:
            with closing(items):
                for item in items:
                    if left.is_set():
                        return
                    queue.put((item,))
            queue.put(None)
        except Exception as error:
            queue.put(error)

    threading.Thread(target=read, name="download", daemon=True).start()
    try:
        for entry in _entries(queue, tick):
            if entry is None:
                return
            if isinstance(entry, Exception):
                raise entry
            yield entry[0]
    finally:
        left.set()
        while not queue.empty():  # The thread may be waiting for room.
            queue.get()


def wait_for(work: Callable[[], T], tick: Callable[[], object]) -> T:
    """The same for one result."""
    with closing(watched((work() for _ in range(1)), tick)) as results:
        return next(results)


def _entries(queue: Queue[T], tick: Callable[[], object]) -> Iterator[T]:
    while True:
        try:
            yield queue.get(timeout=_TICK)
        except Empty:
            tick()
