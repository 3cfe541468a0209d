"""Our share of an engine's own throughput: the same load through us and straight at the engine's server, in turns.

    python benchmarks/overhead.py OURS THEIRS [--streams 1,16,64] [--pairs 4]

Each of OURS and THEIRS is the URL of a running server, or a command that starts one, with {port} for its port.
In OURS, {theirs} stands for the URL of THEIRS. Give both the same model, slots, context and threads.
A shared machine's speed drifts, so many short runs tell more than a few long ones.
"""

import argparse
import shlex
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import httpx

from sakura.bench.load import LoadResult, measure
from sakura.bench.passages import passages
from sakura.bench.remote import RemoteModel

# Every value is stated, because the two servers' defaults differ.
SAMPLING = {"temperature": 0.1, "top_p": 0.3, "top_k": 40, "min_p": 0, "frequency_penalty": 0}


@contextmanager
def server(target: str) -> Iterator[str]:
    if "{port}" not in target:
        yield target
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = shlex.split(target.replace("{port}", str(port)), posix=sys.platform != "win32")
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            while not ready(url := f"http://127.0.0.1:{port}"):
                if process.poll() is not None:
                    log.seek(0)
                    sys.exit(f"{command[0]} exited:\n{log.read()[-3000:].decode(errors='replace')}")
                time.sleep(0.5)
            yield url
        finally:
            process.terminate()


def ready(url: str) -> bool:
    with suppress(httpx.HTTPError):
        return httpx.get(f"{url}/health", trust_env=False).status_code == 200
    return False


def compare(models: list[RemoteModel], streams: int, arguments: argparse.Namespace) -> str:
    """Both get the same passages. Who goes first alternates, so that drift and a shared prompt cache favour neither."""
    requests = streams * arguments.rounds
    for model in models:
        measure(model.ask, islice(passages(arguments.characters, -1), streams), streams)
    runs: tuple[list[LoadResult], list[LoadResult]] = ([], [])
    for pair in range(arguments.pairs):
        texts = list(islice(passages(arguments.characters, seed=streams * 1000 + pair), requests))
        for side in (0, 1) if pair % 2 else (1, 0):
            runs[side].append(measure(models[side].ask, texts, streams))
    ours, theirs = (sum(run.tokens for run in side) / sum(run.seconds for run in side) for side in runs)
    ratios = [a.rate / b.rate for a, b in zip(*runs, strict=True)]
    firsts = " / ".join(f"{statistics.median(run.first_token for run in side) * 1000:,.0f}" for side in runs)
    tokens = " / ".join(f"{sum(run.tokens for run in side):,}" for side in runs)
    spread = f"{statistics.stdev(ratios) / len(ratios) ** 0.5:.1%}"
    return f"| {streams} | {ours:,.0f} / {theirs:,.0f} | {ours / theirs:.1%} | {spread} | {firsts} | {tokens} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ours")
    parser.add_argument("theirs")
    parser.add_argument("--streams", default="1,16,64")
    parser.add_argument("--pairs", type=int, default=4, help="Runs of each server at a stream count. Keep it even.")
    parser.add_argument("--rounds", type=int, default=2, help="Requests of each stream in a run.")
    parser.add_argument("--characters", type=int, default=200, help="Source characters in a request.")
    parser.add_argument("--no-guard", action="store_true", help="Leave out the guard's cost and its retries.")
    arguments = parser.parse_args()
    with server(arguments.theirs) as theirs, server(arguments.ours.replace("{theirs}", theirs)) as ours:
        models = [RemoteModel(ours), RemoteModel(theirs)]
        models[1].profile = models[0].profile
        for model in models:
            model.options |= SAMPLING
        if arguments.no_guard:
            models[0].options["guard"] = False
        print("| Streams | Tokens/s, ours / theirs | Ratio | Standard error | First token, ms | Tokens |")
        print("|--:|--:|--:|--:|--:|--:|", flush=True)
        for streams in map(int, arguments.streams.split(",")):
            print(compare(models, streams, arguments), flush=True)


if __name__ == "__main__":
    main()
