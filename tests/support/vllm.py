"""Run the server on vLLM's CPU build, which has an environment of its own."""

import os
import subprocess
import warnings
from functools import cache
from pathlib import Path

from tests.support.programs import venv_python

_HAS_KERNEL = "import torch; print(bool(torch.cpu.get_capabilities().get('avx512_f')))"


def vllm_python():
    return venv_python(".venv-vllm")


@cache
def has_4bit_kernel():
    return subprocess.check_output([vllm_python(), "-c", _HAS_KERNEL], text=True).strip() == "True"


def vllm_environment(ranks=1, quantized=False):
    env = {
        "VLLM_CPU_KVCACHE_SPACE": "1",
        "VLLM_HOST_IP": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
        "DO_NOT_TRACK": "1",
    }
    if ranks > 1:
        env["VLLM_CPU_OMP_THREADS_BIND"] = "|".join(map(str, sorted(os.sched_getaffinity(0))[:ranks]))
    if quantized and not has_4bit_kernel():
        warnings.warn("This CPU has no AVX-512, so a substitute runs in place of vLLM's 4-bit kernel.", stacklevel=1)
        env["PYTHONPATH"] = str(Path(__file__).with_name("vllm_site"))
    return env
