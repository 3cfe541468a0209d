"""vLLM's engine arguments as RunPod's worker takes them: in capitals, in a file, and as a command line."""

import logging
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import TypeAdapter, ValidationError

from sakura.errors import SetupError
from sakura.i18n import Text, join, msg, recognized
from sakura.infers.vllm import source
from sakura.runpod.options import variable
from sakura.settings.sources import engine_key
from sakura.utils.decoding import read_text
from sakura.utils.paths import with_home

log = logging.getLogger(__name__)

ENGINE_ARG = "engine_args__"

FlagReader = Callable[[Sequence[str]], dict[str, Any]]
"""From a command line to the flags of `load_settings`."""

_SETTINGS = (
    *("dtype", "enforce_eager", "gpu_memory_utilization", "max_model_len", "quantization", "served_model_name"),
    *("tensor_parallel_size", "trust_remote_code"),
)
"""Engine arguments that are settings of ours too, and so serve other backends as well."""
_SETTINGS_IN_FILE = {"model": "model_name_or_path", **{name: name for name in (*_SETTINGS, "revision", "lora_modules")}}
_ALIASES = {
    "MODEL_NAME": "model_name_or_path",
    "MODEL_REVISION": "revision",
    "OPENAI_SERVED_MODEL_NAME_OVERRIDE": "served_model_name",
    "NUM_GPU_SHARD": "tensor_parallel_size",
    "TOKENIZER": f"{ENGINE_ARG}tokenizer",
    "TOKENIZER_NAME": f"{ENGINE_ARG}tokenizer",
}
_COMMON_WORDS = {
    *("block_size", "config_format", "device_ids", "download_dir", "ignore_patterns", "log_config_file", "log_level"),
    *("logging_config", "master_addr", "master_port", "node_rank", "optimization_level", "shutdown_timeout"),
}
"""With every name of one word, these may be meant for a shell, a launcher or any other program."""
_USUAL = {
    *("cpu_offload_gb", "disable_log_requests", "distributed_executor_backend", "enable_chunked_prefill"),
    *("enable_lora", "enable_prefix_caching", "guided_decoding_backend", "kv_cache_dtype", "load_format"),
    *("max_lora_rank", "max_loras", "max_num_batched_tokens", "max_num_seqs", "max_seq_len_to_capture"),
    *("num_speculative_tokens", "pipeline_parallel_size", "rope_scaling", "rope_theta", "speculative_model"),
    *("swap_space", "tokenizer_mode", "tokenizer_revision", "worker_use_ray"),
}
"""Those of RunPod's templates, which get a word even where no vLLM is installed, or it has dropped them."""
_UNSET = {"max_model_len": "0", "max_num_batched_tokens": "0", "revision": "main", "quantization": "none"}
_SWITCH = re.compile(r"^    (\w+): bool(?: \| None)? = (False$)?", re.MULTILINE)


class Given(NamedTuple):
    name: str
    """As `load_settings` takes it."""
    value: Any
    origin: str
    """How the user would know it."""


def read_arguments(read_flags: FlagReader) -> list[Given]:
    """Weakest first."""
    package = source.package_folder()
    known = source.engine_flags(package) if package else set()
    extra = _command_line(read_flags)
    file = extra.pop("config", None) or variable("VLLM_CONFIG_FILE")
    found = [
        *(_from_file(with_home(file), known) if file else ()),
        *_from_capitals(known),
        *(Given(name, value, alias) for alias, name in _ALIASES.items() if (value := variable(alias))),
        *(Given(name, value, _within(flag_of(name), "VLLM_EXTRA_ARGS")) for name, value in extra.items()),
    ]
    switches = _switches(package) if known and package else {}
    return [_plain(given, switches) for given in found]


def flag_of(name: str) -> str:
    key = name.removeprefix(ENGINE_ARG)
    return key if key.startswith("-") else f"--{key}"


def _within(key: object, container: object) -> Text:
    return msg("{member} in {name}", member=key, name=container)


def _from_capitals(known: set[str]) -> Iterator[Given]:
    for name in sorted({*_SETTINGS, *_USUAL, *known} - {"hf_token", "tokenizer"}):  # The hub's client reads HF_TOKEN.
        if not (value := variable(origin := name.upper())):
            continue
        if name in _SETTINGS:
            yield Given(name, value, origin)
        elif "_" not in name or name in _COMMON_WORDS:
            log.warning(
                msg("{name} is not read, as it may be another program's. For vLLM, use VLLM_EXTRA_ARGS.", name=origin)
            )
        elif known and name not in known:
            log.warning(msg("{name} has no effect: this vLLM no longer has that argument.", name=origin))
        else:
            yield Given(ENGINE_ARG + name, value, origin)


def _from_file(path: Path, known: set[str]) -> Iterator[Given]:
    try:
        arguments = yaml.safe_load(read_text(path)) or {}
    except (yaml.YAMLError, ValueError) as error:
        cause = recognized(" ".join(str(error).split()))
        raise SetupError(msg("VLLM_CONFIG_FILE, {path}, is not valid YAML: {cause}", path=path, cause=cause)) from None
    if not isinstance(arguments, dict):
        raise SetupError(msg("VLLM_CONFIG_FILE, {path}, must hold lines such as `max-model-len: 4096`.", path=path))
    for key, value in arguments.items():
        name, origin = engine_key(str(key)), _within(key, path)
        if known and name not in known and name not in _SETTINGS_IN_FILE:
            raise SetupError(msg("{name} is not an engine argument of this vLLM. Leave it out.", name=origin))
        yield Given(_SETTINGS_IN_FILE.get(name, ENGINE_ARG + name), value, origin)


def _command_line(read_flags: FlagReader) -> dict[str, Any]:
    try:
        return read_flags(shlex.split(variable("VLLM_EXTRA_ARGS")))
    except ValueError as error:
        raise SetupError(msg("VLLM_EXTRA_ARGS is not a command line: {cause}.", cause=error)) from None
    except SetupError as error:
        raise SetupError(*(join(": ", ["VLLM_EXTRA_ARGS", problem]) for problem in error.args)) from None


def _switches(package: Path) -> dict[str, bool]:
    """The arguments that take no value, each with whether it is plainly off unless given."""
    text = (package / "engine" / "arg_utils.py").read_text(encoding="utf-8")
    return {name: bool(off) for name, off in _SWITCH.findall(text)}


def _plain(given: Given, switches: dict[str, bool]) -> Given:
    """Templates write 1 and 0 for a switch, and have words for a value that is left open, which becomes None."""
    name, value = given.name.removeprefix(ENGINE_ARG), given.value
    if name in ("dtype", "quantization") and isinstance(value, str):
        value = value.lower()
    if str(value) == _UNSET.get(name):
        value = None
    elif name in switches and name not in _SETTINGS and value is not None:
        try:
            value = TypeAdapter(bool).validate_python(value)
        except ValidationError:
            message = msg(
                "{name} has a bad value {value}. It must be true or false.", name=given.origin, value=repr(value)
            )
            raise SetupError(message) from None
        if not value and switches[name]:
            value = None  # Some of these have no flag that turns them off.
    return given._replace(value=value)
