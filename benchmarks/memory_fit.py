"""Compare the memory estimate with what the engines report.

    python benchmarks/memory_fit.py llamacpp --program path/to/llama-server [--gpu_layers N] [MODEL ...]
    python benchmarks/memory_fit.py vllm --python path/to/python/with/vllm [--space GIB] [MODEL ...]

A MODEL is a release's short name, or for llama.cpp a GGUF file. A release is stood in for by its shape alone: a
sparse file of zeros with the real file's tensor types, or a config.json with vLLM's dummy weights.
The exit status is 1 if an estimate is out by more than 10%.
"""

import argparse
import json
import math
import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from sakura.models.gguf.identify import read_gguf
from sakura.models.releases import Release, find_releases
from sakura.models.sizing.memory import GIB, Buffers, llamacpp_buffers, vllm_cache_tokens
from sakura.models.sizing.shape import Shape

MIB = 2**20
TOLERANCE = 0.1
RELEASES = {
    "llamacpp": ["galtransl-4b-v4-q6k", "sakura-7b-v1.0-iq4xs", "sakura-14b-v1.0-iq4xs", "sakura-14b-v1.5-q6k"],
    "vllm": ["sakura-1.5b-v1.0"],
}
BUFFER = re.compile(r"(\S+) +(model|KV|compute|output) buffer size = +([\d.]+) MiB")
VLLM = """
import sys, vllm
vllm.LLM(sys.argv[1], load_format="dummy", skip_tokenizer_init=True, enforce_eager=True, max_model_len=1024)
"""


def tensors(release: Release) -> dict[str, tuple[tuple[int, ...], str]]:
    """Each tensor's dimensions and type, as llama-quantize chooses them."""
    shape = release.shape
    kinds = {"iq4xs": "IQ4_XS", "q6k": "Q6_K", "fp16": "F16"}
    kind = kinds.get(release.name.rpartition("-")[2]) or sys.exit(f"Choose a release in {', '.join(kinds)}.")
    head, finer = "F16" if kind == "F16" else "Q6_K", "Q5_K" if kind == "IQ4_XS" else kind
    hidden, wide = shape.hidden, shape.intermediate
    queries, keys = shape.heads * shape.head_size, shape.kv_heads * shape.head_size
    found = {"token_embd.weight": ((shape.vocabulary, hidden), head if shape.tied else kind)}
    found["output_norm.weight"] = ((hidden,), "F32")
    if not shape.tied:
        found["output.weight"] = ((shape.vocabulary, hidden), head)
    for layer in range(shape.layers):
        block = {
            "attn_norm.weight": ((hidden,), "F32"),
            "attn_q.weight": ((queries, hidden), kind),
            "attn_k.weight": ((keys, hidden), kind),
            "attn_v.weight": ((keys, hidden), finer),
            "attn_output.weight": ((hidden, queries), kind),
            "ffn_norm.weight": ((hidden,), "F32"),
            "ffn_gate.weight": ((wide, hidden), kind),
            "ffn_up.weight": ((wide, hidden), kind),
            "ffn_down.weight": ((hidden, wide), finer if layer < shape.layers // 8 else kind),
        }
        if architecture(shape) == "qwen3":
            block |= {f"attn_{part}_norm.weight": ((shape.head_size,), "F32") for part in "qk"}
        else:
            block |= {f"attn_{part}.bias": ((queries if part == "q" else keys,), "F32") for part in "qkv"}
        found |= {f"blk.{layer}.{name}": tensor for name, tensor in block.items()}
    return found


def architecture(shape: Shape) -> str:
    return "qwen3" if shape.layers in (36, 40) else "qwen2"


def write_hollow(release: Release, path: Path) -> Path:
    import gguf
    import numpy

    shape = release.shape
    with closing(gguf.GGUFWriter(path, architecture(shape))) as writer:
        writer.add_block_count(shape.layers)
        writer.add_context_length(32768)
        writer.add_embedding_length(shape.hidden)
        writer.add_feed_forward_length(shape.intermediate)
        writer.add_head_count(shape.heads)
        writer.add_head_count_kv(shape.kv_heads)
        writer.add_key_length(shape.head_size)
        writer.add_value_length(shape.head_size)
        writer.add_layer_norm_rms_eps(1e-6)
        writer.add_tokenizer_model("llama")
        writer.add_token_list([f"<0x{number:02X}>" for number in range(shape.vocabulary)])
        data = 0
        for name, (dimensions, kind) in tensors(release).items():
            block, block_bytes = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[kind]]
            size = math.prod(dimensions) // block * block_bytes
            writer.add_tensor_info(name, dimensions, numpy.dtype("f4"), size, gguf.GGMLQuantizationType[kind])
            data += writer.ggml_pad(size, writer.data_alignment)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
    os.truncate(path, writer.ggml_pad(path.stat().st_size, writer.data_alignment) + data)
    return path


def output_until(command: list[object], last_line: str, environment: dict[str, str] | None = None) -> str:
    """An engine's log, up to a line. It is then stopped."""
    log = ""
    with subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=os.environ | (environment or {}),
    ) as process:
        try:
            for line in process.stdout:
                log += line
                if re.search(last_line, line):
                    return log
        finally:
            with suppress(psutil.Error):
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    member.kill()
    sys.exit(f"The engine stopped early:\n{log[-3000:]}")


def llamacpp_report(program: str, path: Path, context: int, slots: int, layers: int) -> tuple[Buffers, Buffers]:
    """The buffers that llama-server logs, on the GPUs and in RAM."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [program, "-m", path, "--host", "127.0.0.1", "--port", port, "--offline", "--no-warmup", "-t", 1, "-v"]
    command += ["--fit", "off", "--no-repack", "-np", slots, "-c", context * slots, "-ngl", layers]
    if layers:
        command.append("--no-mmap")  # A mapping is reported whole, with the parts that went to the GPU.
    sizes = {
        (device, kind): float(size) for device, kind, size in BUFFER.findall(output_until(command, "graph splits"))
    }

    def side(in_ram: bool) -> Buffers:
        def total(*kinds: str) -> int:
            chosen = [key for key in sizes if key[1] in kinds and bool(re.search("^CPU|_Host$", key[0])) == in_ram]
            return int(sum(sizes[key] for key in chosen) * MIB)

        return Buffers(total("model"), total("KV"), total("compute", "output"))

    return side(False), side(True)


def compare_llamacpp(name: str, folder: Path, arguments: argparse.Namespace) -> list[tuple[str, float, float]]:
    if not (path := Path(name)).is_file():
        release = find_releases(name)[0]
        cut = replace(release.shape, vocabulary=arguments.vocabulary or release.shape.vocabulary)
        path = write_hollow(replace(release, shape=cut), folder / f"{name}.gguf")
    shape = Shape.of(read_gguf(path, None, []).config)
    rows = []
    for slots in arguments.slots:
        size = (arguments.context, slots, arguments.gpu_layers)
        reported = llamacpp_report(arguments.program, path, *size)
        estimated = llamacpp_buffers(shape, path.stat().st_size, *size)
        for side, ours, theirs in zip(("GPU", "RAM"), estimated, reported, strict=True):
            if ours.total or theirs.total:
                if arguments.parts:
                    print(f"{side}: {[part // MIB for part in ours]} against {[part // MIB for part in theirs]} MiB")
                label = f"{path.stem}, {slots} × {arguments.context}, MiB of {side}"
                rows.append((label, ours.total / MIB, theirs.total / MIB))
    return rows


def compare_vllm(name: str, folder: Path, arguments: argparse.Namespace) -> list[tuple[str, float, float]]:
    """For the CPU build, whose cache is given a fixed space."""
    shape = find_releases(name)[0].shape
    config = {
        "architectures": [f"{architecture(shape).title()}ForCausalLM"],
        "model_type": architecture(shape),
        "dtype": "bfloat16",
        "num_hidden_layers": shape.layers,
        "hidden_size": shape.hidden,
        "num_attention_heads": shape.heads,
        "num_key_value_heads": shape.kv_heads,
        "head_dim": shape.head_size,
        "intermediate_size": shape.intermediate,
        "vocab_size": shape.vocabulary,
        "tie_word_embeddings": shape.tied,
    }
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    environment = {
        "VLLM_CPU_KVCACHE_SPACE": str(arguments.space),
        "VLLM_NO_USAGE_STATS": "1",
        "VLLM_HOST_IP": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
    }
    pattern = r"KV cache size: ([\d,]+) tokens"
    log = output_until([arguments.python, "-c", VLLM, folder], pattern, environment)
    reported = int(re.search(pattern, log)[1].replace(",", ""))
    return [(f"{name}, tokens in {arguments.space} GiB", vllm_cache_tokens(shape, arguments.space * GIB), reported)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engine", choices=RELEASES)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--program", default="llama-server")
    parser.add_argument("--context", type=int, default=2048)
    parser.add_argument("--slots", type=lambda text: list(map(int, text.split(","))), default=[1, 8])
    parser.add_argument("--gpu_layers", type=int, default=0)
    parser.add_argument("--vocabulary", type=int, help="a smaller one, for a device that cannot hold the output layer")
    parser.add_argument("--parts", action="store_true", help="show weights, cache and compute apart")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--space", type=int, default=1)
    arguments = parser.parse_intermixed_args()
    compare = compare_llamacpp if arguments.engine == "llamacpp" else compare_vllm
    worst = 0.0
    print("| Case | Estimated | Reported | Error |\n|---|--:|--:|--:|")
    for name in arguments.models or RELEASES[arguments.engine]:
        with tempfile.TemporaryDirectory() as folder:
            for label, estimated, reported in compare(name, Path(folder), arguments):
                error = estimated / reported - 1 if reported else math.inf
                worst = max(worst, abs(error))
                print(f"| {label} | {estimated:,.0f} | {reported:,.0f} | {error:+.1%} |", flush=True)
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
