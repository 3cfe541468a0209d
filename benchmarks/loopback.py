"""What sakura/infers/upstream/loopback.py saves: our CPU time for each token of an upstream on this machine.

    python -m benchmarks.loopback

The same streams are read through that client and through httpx on an event loop, which serves any other host.
The upstream is a process that sends one token to every stream in each step, as llama-server does.
"""

import asyncio
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import patch

from sakura.errors import EngineDown
from sakura.infers.upstream import transport
from sakura.infers.upstream.discovery import Endpoint
from sakura.infers.upstream.wire import ReplyReader

STEP, TOKENS, ROUNDS = 0.01, 150, 3
TOKEN = 'data: {"choices": [{"text": "字", "finish_reason": null}]}\n\n'.encode()
END = b'data: {"choices": [{"text": "", "finish_reason": "stop"}]}\n\n'


async def reply(reader, writer):
    await reader.readuntil(b"{}")
    writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    for event in [TOKEN] * TOKENS + [END, b""]:
        await asyncio.sleep(STEP - time.perf_counter() % STEP)
        writer.write(b"%x\r\n%s\r\n" % (len(event), event))
    writer.close()


async def serve():
    server = await asyncio.start_server(reply, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


def cost(url, streams, own_client):
    """Microseconds of CPU time for each token."""
    with patch.object(transport, "is_loopback", lambda host: own_client):
        carrier = transport.Transport(Endpoint(url), EngineDown)

    def read(_):
        return sum(chunk.tokens for chunk in carrier.stream("/v1/completions", {}, ReplyReader(None)))

    with closing(carrier), ThreadPoolExecutor(streams) as pool:
        read(0)  # The first request imports what it needs.
        started = time.process_time()
        tokens = sum(pool.map(read, range(streams)))
        return 1e6 * (time.process_time() - started) / tokens


def main():
    command = [sys.executable, "-m", "benchmarks.loopback", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}"
            print("Streams  loopback.py     httpx  Ratio")
            for streams in (1, 16):
                rounds = [[cost(url, streams, own) for own in (True, False)] for _ in range(ROUNDS)]
                ours, httpx = map(statistics.median, zip(*rounds, strict=True))
                print(f"{streams:>7}  {ours:>8.0f} µs  {httpx:>5.0f} µs  {httpx / ours:>5.1f}")
        finally:
            server.kill()


if __name__ == "__main__":
    asyncio.run(serve()) if "--serve" in sys.argv else main()
