"""Run the real Ollama, with stores of its own."""

import hashlib
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.programs import free_port, program, running

TAG = "sakura-standin:20m-v1.0"


@contextmanager
def ollama_server(gguf, slots=16, port=None):
    """Ollama on a free loopback port, with `gguf` under `TAG`. Its `.env` is what a client of it needs."""
    host = f"127.0.0.1:{port or free_port()}"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        shared = {"OLLAMA_HOST": host, "OLLAMA_NUM_PARALLEL": str(slots)}
        private = {"HOME": home, "USERPROFILE": home, "OLLAMA_MODELS": home, "OLLAMA_NO_CLOUD": "1"}
        # In a conda environment that has llama.cpp too, Ollama would load that one's ggml, and crash.
        if (ggml := Path(program("ollama")).parents[1] / "lib" / "ollama" / "libggml-base.so.0").exists():
            private["LD_PRELOAD"] = str(ggml)
        with (
            running([program("ollama"), "serve"], shared | private) as process,
            httpx.Client(base_url=f"http://{host}", trust_env=False, timeout=120) as client,
        ):
            process.url, process.env = f"http://{host}", shared
            process.wait_for(lambda: f"Listening on {host}" in process.log)
            data = gguf.read_bytes()
            digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
            client.post(f"/api/blobs/{digest}", content=data).raise_for_status()
            recipe = {"model": TAG, "files": {gguf.name: digest}, "parameters": {"num_thread": 1}, "stream": False}
            client.post("/api/create", json=recipe).raise_for_status()
            yield process
