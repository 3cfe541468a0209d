"""Whether the server holds under a crowd: many streams, clients that dawdle or leave, and a long run.

    python benchmarks/crowd.py [--streams 500] [--requests 50000]

A real `sakura serve` is in front. Its engine is in another process, as llama.cpp and vLLM are: a second server, around
a scripted engine. Every request passes through both, and both are watched. The exit status is 1 if a check fails.
"""

import argparse
import json
import random
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import psutil
from overhead import server
from scripted import HANZI, MODEL

from sakura.bench.load import measure
from sakura.bench.passages import passages
from sakura.bench.remote import RemoteModel

CHAT = "/v1/chat/completions"
STEPS = 20
"""The engine's, a second."""
CLIENTS = 64
DEAF = 100
WARM_UP = 5000


class Footprint(NamedTuple):
    mebibytes: float
    threads: int
    sockets: int

    @classmethod
    def at_rest(cls, process: psutil.Process) -> "Footprint":
        time.sleep(2)
        return cls(process.memory_info().rss / 2**20, process.num_threads(), len(process.net_connections()))


def chat(text: str, stream: bool = True) -> dict[str, Any]:
    return {"messages": [turn._asdict() for turn in MODEL.profile.prompt.messages(text)], "stream": stream}


@contextmanager
def sent(url: str, path: str, body: Any = None, *, narrow: bool = False) -> Iterator[HTTPConnection]:
    """A request whose answer is still unread. A `narrow` connection is full after a few events."""
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=300)) as connection:
        if narrow:
            connection.sock = socket.socket()
            connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            connection.sock.connect((connection.host, connection.port))
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body))
        yield connection


def ask(url: str, path: str, body: Any = None) -> tuple[int, bytes]:
    with sent(url, path, body) as connection, connection.getresponse() as response:
        return response.status, response.read()


def streamed_text(data: bytes) -> str:
    events = [json.loads(line[6:]) for line in data.splitlines() if line.startswith(b"data: {")]
    return "".join(choice["delta"].get("content", "") for event in events for choice in event.get("choices", ()))


def leave(url: str, text: str, patient: bool) -> None:
    with sent(url, CHAT, chat(text)) as connection:
        if patient:
            with connection.getresponse() as response:
                response.read1()


def own_texts(url: str, streams: int) -> bool:
    start = threading.Barrier(streams)

    def listen(text: str) -> tuple[float, float, bool]:
        start.wait()
        with sent(url, CHAT, chat(text)) as connection, connection.getresponse() as response:
            began, data = time.monotonic(), response.read()
        return began, time.monotonic(), streamed_text(data) == text.translate(HANZI)

    texts = [f"第{number}番、{text}" for number, text in enumerate(islice(passages(600, 1), streams))]
    with ThreadPoolExecutor(streams) as pool:
        firsts, lasts, right = zip(*pool.map(listen, texts), strict=True)
    together = sum(first < min(lasts) for first in firsts)
    print(f"{streams} streams: {sum(right)} got exactly their own text, and {together} were under way at once")
    return all(right) and together == streams


def bad_neighbours(url: str) -> bool:
    """The good clients' rate alone, and then beside clients that never read, and ten a second that leave."""
    remote, done = RemoteModel(url), threading.Event()

    def keep_leaving() -> None:
        for number, text in enumerate(passages(600)):
            if done.wait(0.1):
                return
            leave(url, text, patient=bool(number % 2))

    alone = measure(remote.ask, passages(200), CLIENTS, 10)
    with ExitStack() as stack, ThreadPoolExecutor(DEAF) as pool:
        # This reply is more than any buffer holds, so its thread is soon stuck in a write.
        stack.enter_context(sent(url, "/v1/translate", {"text": ["-" * 1000] * 12_000, "stream": True}, narrow=True))
        time.sleep(5)
        texts = list(islice(passages(600), DEAF))
        deaf = [stack.enter_context(sent(url, CHAT, chat(text), narrow=True)) for text in texts]
        leaving = pool.submit(keep_leaving)
        beside = measure(remote.ask, passages(200), CLIENTS, 10)
        done.set()
        leaving.result()
        late = list(pool.map(lambda one: streamed_text(one.getresponse().read()), deaf))
    whole = sum(got == text.translate(HANZI) for got, text in zip(late, texts, strict=True))
    print(f"Beside slow readers and leavers, {CLIENTS} good clients keep {beside.rate / alone.rate:.1%} of their rate")
    print(f"  {whole} of the {DEAF} slow readers got their whole text once they read it")
    return whole == DEAF and beside.rate > 0.8 * alone.rate


def one_request(url: str, number: int) -> bool:
    """No two have the same text, so a cache that never forgets would show."""
    text = f"猫が{number}匹います。"
    wanted = text.translate(HANZI)
    kinds: list[Callable[[], bool]] = [
        lambda: streamed_text(ask(url, CHAT, chat(text))[1]) == wanted,
        lambda: wanted.encode() in ask(url, CHAT, chat(text, stream=False))[1],
        lambda: ask(url, f"/translate?text={quote(text)}")[1] == wanted.encode(),
        lambda: wanted.encode() in ask(url, "/v1/translate", {"text": text, "glossary": {f"犬{number}": "狗"}})[1],
        lambda: ask(url, CHAT, chat(text) | {f"option{number}": 1})[0] == 400,
        lambda: leave(url, text * 3, patient=bool(number % 2)) is None,
    ]
    return random.Random(number).choices(kinds, [8, 3, 3, 3, 1, 2])[0]()


def long_run(url: str, numbers: range) -> int:
    """How many got a wrong answer."""
    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(not right for right in pool.map(lambda number: one_request(url, number), numbers))


def report(url: str, processes: dict[str, psutil.Process], arguments: argparse.Namespace) -> bool:
    def footprints() -> list[Footprint]:
        return [Footprint.at_rest(process) for process in processes.values()]

    idle = footprints()
    checks = [own_texts(url, arguments.streams), bad_neighbours(url)]
    wrong = long_run(url, range(-WARM_UP, 0))
    warm = footprints()
    wrong += long_run(url, range(arguments.requests))
    print(f"{arguments.requests:,} requests after a warm-up of {WARM_UP:,}: {wrong} wrong answers")
    for name, first, before, after in zip(processes, idle, warm, footprints(), strict=True):
        growth = after.mebibytes / before.mebibytes - 1
        print(
            f"  {name}: {before.mebibytes:.1f} to {after.mebibytes:.1f} MiB ({growth:+.1%}); {after.threads} threads "
            f"and {after.sockets} sockets, against {first.threads} and {first.sockets} before any request"
        )
        checks.append(growth < 0.1 and after.threads <= first.threads and after.sockets <= first.sockets)
    return all(checks) and not wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--streams", type=int, default=500)
    parser.add_argument("--requests", type=int, default=50_000)
    arguments = parser.parse_args()
    slots = max(arguments.streams, 300)
    engine = [Path(__file__).with_name("http_load.py"), "--serve", "--streams", slots, "--steps", STEPS]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([sys.executable, *map(str, engine)], text=True, **pipes) as behind,
    ):
        flags = ["--upstream", behind.stdout.readline().split()[0], "--max_concurrency", str(slots)]
        command = shlex.join([sys.executable, "-m", "sakura", *flags, "--data_dir", folder])
        with server(command + " --port {port}") as url:
            front = next(child for child in psutil.Process().children() if child.pid != behind.pid)
            return not report(url, {"in front": front, "behind": psutil.Process(behind.pid)}, arguments)


if __name__ == "__main__":
    sys.exit(main())
