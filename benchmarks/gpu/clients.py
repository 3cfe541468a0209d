"""Streaming clients, spread over several processes so that they are not the limit."""

import json
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.gpu.work import PROMPT_TOKENS, SAMPLING

PROCESSES = 8

open_url = build_opener(ProxyHandler({})).open


class Timing(NamedTuple):
    sent: float
    first_token: float
    ended: float


def ask(url: str, prompt: str, tokens: int) -> Timing:
    body = {"prompt": prompt, "max_tokens": tokens, "ignore_eos": True, **SAMPLING}
    body |= {"stream": True, "stream_options": {"include_usage": True}}
    request = Request(f"{url}/v1/completions", json.dumps(body).encode(), {"Content-Type": "application/json"})
    sent, first_token, event = time.time(), 0.0, {}
    with open_url(request) as response:
        for line in response:
            if line.startswith(b"data: {"):
                event = json.loads(line[6:])
                first_token = first_token or time.time()
    usage = event.get("usage") or {}
    if (usage.get("prompt_tokens"), usage.get("completion_tokens")) != (PROMPT_TOKENS, tokens):
        raise RuntimeError(f"The reply ended with {event}")
    return Timing(sent, first_token, time.time())


def _ask_together(url: str, prompt: str, tokens: int, streams: int) -> list[Timing]:
    with ThreadPoolExecutor(streams) as pool:
        return list(pool.map(lambda _: ask(url, prompt, tokens), range(streams)))


def rate(pool: Executor, url: str, prompt: str, tokens: int, streams: int) -> float:
    """Output tokens a second, from the first request's sending to the last reply's end."""
    shares = [len(range(index, streams, PROCESSES)) for index in range(min(streams, PROCESSES))]
    timings = [timing for part in pool.map(partial(_ask_together, url, prompt, tokens), shares) for timing in part]
    return streams * tokens / (max(timing.ended for timing in timings) - min(timing.sent for timing in timings))
