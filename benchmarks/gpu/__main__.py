"""The transformers backend on one NVIDIA GPU, through the HTTP API with streaming on, beside stock `generate()`.

    python -m benchmarks.gpu [CASE ...] [--folder DIR] [--json FILE]

A case is SHAPE-WEIGHTS, such as 7b-4bit or 14b-bf16, and may end in -9gib (32 slots in that much memory) or -eager
(the plain path). The weights are random, and are written to --folder first: up to 30 GB a model.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.gpu import clients, work

CASES = ["7b-4bit", "7b-bf16", "14b-4bit", "14b-bf16", "7b-4bit-9gib", "7b-4bit-eager"]


def run_module(name: str, *arguments: object) -> str:
    command = [sys.executable, "-m", f"benchmarks.gpu.{name}", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def ask_driver(field: str) -> str:
    with suppress(FileNotFoundError):
        query = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
        return subprocess.check_output(query, text=True).splitlines()[0]
    return "nan"


@contextmanager
def serving(model: Path, flags: list[str]) -> Iterator[tuple[str, Path]]:
    """A server that is ready, and its log. It starts with no compiled kernels, as it does the first time."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch) / "log"
        command = [sys.executable, "-m", "sakura", "serve", "-m", str(model), "--listen", "127.0.0.1:0", *flags]
        variables = os.environ | {"TRITON_CACHE_DIR": scratch, "SAKURA_DATA_DIR": scratch}
        with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file, env=variables) as server:
            try:
                while "Ready in" not in (text := log.read_text("utf-8", "replace")):
                    if server.poll() is not None:
                        raise SystemExit(f"The server did not start:\n{text}")
                    time.sleep(0.1)
                print(text, file=sys.stderr)
                yield re.findall(r"listening on (http://\S+)", text)[0], log
            finally:
                server.terminate()


def measure(case: str, model: Path, pool: Executor, runs: int) -> dict[str, object]:
    flags, streams, prompt = [], [1, 16, 32, 128], work.prompt(model)
    if case.endswith("-9gib"):
        share = 8.9 * 1024 / float(ask_driver("memory.total"))  # The cache grows to fill whatever share it is given.
        flags, streams = ["--max_concurrency", "32", "--gpu_memory_utilization", f"{share:.4f}"], [32]
    elif case.endswith("-eager"):
        flags, streams, runs = ["--enforce_eager"], [1, 16], 1
    started = time.monotonic()
    with serving(model, flags) as (url, log):
        found: dict[str, object] = {"start_seconds": round(time.monotonic() - started, 1)}
        text = log.read_text("utf-8", "replace")
        if compiled := re.search(r"graphs took ([\d.]+)", text):
            found["compile_seconds"] = float(compiled[1])
        elif not case.endswith("-eager"):
            print(f"{case} did not take the tuned path.", file=sys.stderr)
        clients.rate(pool, url, prompt, 8, max(streams))
        delays = [timing.first_token - timing.sent for timing in (clients.ask(url, prompt, 2) for _ in range(9))]
        found["first_token_ms"] = round(statistics.median(delays) * 1000, 1)
        found["rates"] = {
            count: [round(clients.rate(pool, url, prompt, work.REPLY_TOKENS, count)) for _ in range(runs)]
            for count in streams
        }
        found["memory_gib"] = round(float(ask_driver("memory.used")) / 1024, 2)
    if case.endswith("-bf16"):
        found["generate"] = round(float(run_module("stock", model).split()[-1]), 1)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--folder", type=Path, help="Keep the models here. Default: a temporary folder.")
    parser.add_argument("--runs", type=int, default=3, help="Runs for each rate. The docs give their median.")
    parser.add_argument("--json", type=Path, help="Also write the results to this file.")
    arguments = parser.parse_args()
    results: dict[str, object] = {"gpu": ask_driver("name")}
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(clients.PROCESSES) as pool:
        for case in arguments.cases:
            shape, weights, *_ = case.split("-")
            model = (arguments.folder or Path(scratch)) / f"{shape}-{weights}"
            if not (model / "config.json").exists():
                run_module("random_model", model, shape, weights)
            results[case] = measure(case, model, pool, arguments.runs)
            print(case, json.dumps(results[case]), flush=True)
            if arguments.json:
                arguments.json.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
