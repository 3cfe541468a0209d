"""Start one of vLLM's layouts, translate, stop it, and print what happened. Run it in a new network namespace."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from secrets import token_hex

import httpx
import psutil

from tests.support.programs import ROOT, program, running, sakura_server
from tests.support.vllm import vllm_environment, vllm_python

TEXTS = {"私は猫が好きです。": "我喜欢猫。", "彼は学生です。": "他是个学生。"}
COMMON = ("--vllm", "--enforce_eager", "--dtype", "float32", "--max_model_len", 512, "--max_concurrency", 4)
UNBOUND = {"OMP_NUM_THREADS": "1", "VLLM_CPU_OMP_THREADS_BIND": "nobind"}


def one_machine(*flags):
    def start(stack, model):
        env = vllm_environment() | UNBOUND
        return [stack.enter_context(sakura_server("-m", model, *COMMON, *flags, python=vllm_python(), env=env))]

    return start


def two_nodes(stack, model):
    flags = ("-m", model, *COMMON, "-tp", 2, "--distributed_executor_backend", "mp", "--nnodes", 2)
    flags += ("--master_addr", "127.0.0.1", "--master_port", 29511)
    return _head_and_node(stack, flags, ("--node_rank", 1))


def a_copy_on_each_node(stack, model):
    flags = ("-m", model, *COMMON, "--data_parallel_size", 2, "--data_parallel_size_local", 1)
    flags += ("--data_parallel_address", "127.0.0.1", "--data_parallel_rpc_port", 29512)
    return _head_and_node(stack, flags, ("--headless", "--data_parallel_start_rank", 1))


def _head_and_node(stack, flags, node_flags):
    env = vllm_environment() | UNBOUND
    node = stack.enter_context(running([vllm_python(), ROOT / "server.py", *flags, *node_flags], env))
    return [stack.enter_context(sakura_server(*flags, python=vllm_python(), env=env)), node]


def on_ray(stack, model):
    """The CPU build refuses Ray unless its cores pass for GPUs, which ray_site has them do."""
    env = vllm_environment() | UNBOUND | {"PYTHONPATH": str(Path(__file__).with_name("ray_site"))}
    env |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ADDRESS": "127.0.0.1:6379", "RAY_AUTH_TOKEN": token_hex()}
    options = "--head --block --num-cpus 2 --num-gpus 2 --include-dashboard false --node-ip-address 127.0.0.1"
    ray = stack.enter_context(running([vllm_python().with_name("ray"), "start", *options.split()], env))
    ray.wait_for(lambda: "Ray runtime started" in ray.log)
    flags = ("-m", model, *COMMON, "-tp", 2, "--distributed_executor_backend", "ray")
    return [stack.enter_context(sakura_server(*flags, python=vllm_python(), env=env)), ray]


SCENARIOS = {
    # In eager mode the CPU build skips the warm-up that makes the buffers between stages, and dies at a request.
    "pipeline": one_machine("--pipeline_parallel_size", 2, "--no-enforce_eager"),
    "data": one_machine("--data_parallel_size", 2),
    "nodes": two_nodes,
    "copies": a_copy_on_each_node,
    "ray": on_ray,
}


def main(scenario, model):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    subprocess.run([program("ip"), "link", "set", "lo", "up"], check=True)
    with ExitStack() as stack:
        programs = SCENARIOS[scenario](stack, model)

        def translate(text):
            return httpx.get(f"{programs[0].url}/translate", params={"text": text}, trust_env=False, timeout=300).text

        texts = list(ThreadPoolExecutor().map(translate, TEXTS))
        children = [child for one in programs for child in one.children()]
        workers = sum("Worker" in " ".join(child.cmdline()[:1]) for child in children)
        assert programs[0].stop() == 0, programs[0].log
        for other in programs[1:]:
            other.stop()
        time.sleep(3)
        left = [child.name() for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
        print(*(one.log for one in programs), file=sys.stderr)
    print(json.dumps({"texts": texts, "workers": workers, "left": left}))


if __name__ == "__main__":
    os.environ["CI"] = "true"  # A missing program is a failure here, since there is no test to skip.
    main(*sys.argv[1:])
