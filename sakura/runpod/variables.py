"""Put the variables of RunPod's vLLM worker under the user's own settings."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sakura.errors import SetupError
from sakura.i18n import Audience, Text, localize, msg
from sakura.infers.registry import chosen_backend
from sakura.infers.vllm import source
from sakura.models.choice import choose
from sakura.models.library import Library
from sakura.runpod.options import variable
from sakura.runpod.vllm_variables import ENGINE_ARG, FlagReader, Given, flag_of, read_arguments
from sakura.settings import Settings
from sakura.settings.sources import load_settings
from sakura.utils.hardware import detect

VOLUME = Path("/runpod-volume")
"""Where RunPod mounts a network volume."""

_TEMPLATE = msg("The prompt format follows the model's version. Unset it, and set SAKURA_MODEL_VERSION if need be.")
_TOOLS = msg("Tool calls are not supported. Unset it.")
_REFUSED = {
    "CUSTOM_CHAT_TEMPLATE": _TEMPLATE,
    "CHAT_TEMPLATE": _TEMPLATE,
    "ENABLE_AUTO_TOOL_CHOICE": _TOOLS,
    "TOOL_CALL_PARSER": _TOOLS,
}
_FLAG = re.compile(r"(?<![\w-])--\w+", re.ASCII)
_OFF = ("", "0", "false", "none")
_OTHER_SPLITS = {"pipeline_parallel_size", "-pp", "data_parallel_size", "-dp", "nnodes", "-n", "device_ids"}
_HUB_CACHE_VARIABLES = ("HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE")


class _Renamed(Text):
    """A message in which some flags have other names, in whatever language it is shown."""

    original: Text
    names: dict[str, str]

    @classmethod
    def of(cls, original: Text, names: dict[str, str]) -> Text:
        renamed = cls(_FLAG.sub(lambda flag: names.get(flag[0], flag[0]), original))
        renamed.original, renamed.names = original, names
        return renamed

    def _localize(self, audience: Audience) -> str:
        names = {flag: localize(name, audience) for flag, name in self.names.items()}
        return _FLAG.sub(lambda flag: names.get(flag[0], flag[0]), localize(self.original, audience))


class Variables:
    """`settings` is the user's own, with what they leave open filled in. It also moves the hub's cache."""

    def __init__(self, own: Settings, read_flags: FlagReader) -> None:
        _refuse_unsupported()
        self._ours = {name: getattr(own, name) for name in own.model_fields_set}
        taken = {*self._ours, *(ENGINE_ARG + key for key in own.engine_args)}
        strongest = {given.name: given for given in (*_storage(), *read_arguments(read_flags))}
        self._theirs = {
            name: given
            for name, given in strongest.items()
            # An engine argument that is None overrules ours, and leaves it to vLLM.
            if name not in taken and (given.value is not None or name.startswith(ENGINE_ARG))
        }
        self._find_model()
        with self.named():
            self.settings = self._settings()

    @contextmanager
    def named(self) -> Iterator[None]:
        """Reword start-up problems, so that they name the variable that the user set and not our flag for it."""
        origins = {flag_of(name): given.origin for name, given in self._theirs.items()}
        try:
            yield
        except SetupError as error:
            raise SetupError(*(_Renamed.of(problem, origins) for problem in error.args)) from error

    def _find_model(self) -> None:
        """The older worker kept each model in a folder of its repository's name."""
        base, model = variable("MODEL_BASE_PATH"), self._theirs.get("model_name_or_path")
        if base and model and ((folder := Path(base, Path(str(model.value)).name)) / "config.json").is_file():
            self._theirs[model.name] = model._replace(value=str(folder))
            self._theirs.pop("revision", None)

    def _settings(self) -> Settings:
        values: dict[str, Any] = {"yes": True} if "model_name_or_path" in self._theirs else {}
        values |= {name: given.value for name, given in self._theirs.items()}
        settings = load_settings(values | self._ours)
        backend = _backend(settings)
        if backend != "vllm":
            return self._without_vllm(settings, backend)
        if settings.lora_modules and not settings.engine_args.get("enable_lora", True):
            raise SetupError(msg("LoRA adapters are listed, but --enable_lora is off. Turn it on, or leave it out."))
        update: dict[str, Any] = {"vllm": True}
        splits = [value for key, value in settings.engine_args.items() if key in _OTHER_SPLITS and str(value) != "1"]
        if "tensor_parallel_size" not in settings.model_fields_set and not splits:
            update["tensor_parallel_size"] = len(detect().sized_gpus) or 1  # Every GPU of a worker is paid for.
        return settings.model_copy(update=update)

    def _without_vllm(self, settings: Settings, backend: str) -> Settings:
        problems = [
            msg("{name} is for vLLM, but the backend is {backend}. Leave it out.", name=given.origin, backend=backend)
            for name, given in self._theirs.items()
            if name.startswith(ENGINE_ARG) and str(given.value).lower() not in _OFF
        ]
        if problems:
            raise SetupError(*problems)
        return settings.model_copy(update={"engine_args": self._ours.get("engine_args", {})})


def _refuse_unsupported() -> None:
    problems = [
        msg("{name} cannot be honoured. {fix}", name=name, fix=fix)
        for name, fix in _REFUSED.items()
        if variable(name).lower() not in _OFF
    ]
    if variable("OPENAI_RESPONSE_ROLE") not in ("", "assistant"):
        problems.append(msg("OPENAI_RESPONSE_ROLE cannot be honoured. A reply's role is always assistant. Unset it."))
    if problems:
        raise SetupError(*problems)


def _storage() -> Iterator[Given]:
    """Downloads go to the network volume, where that worker has its own. This must precede the hub client's import."""
    origin = next(filter(variable, ("BASE_PATH", "MODEL_BASE_PATH")), None)
    if origin or VOLUME.is_dir():
        base = Path(variable(origin)) if origin else VOLUME
        if not any(map(variable, _HUB_CACHE_VARIABLES)):
            os.environ["HF_HUB_CACHE"] = str(base / "huggingface-cache" / "hub")
        yield Given("data_dir", base / "sakura", origin or "BASE_PATH")


def _backend(settings: Settings) -> str:
    """vLLM takes the place of transformers where it is installed, unless --no-vllm says otherwise."""
    backend = chosen_backend(settings)
    if backend == "transformers":  # A short name, or none, may yet stand for a GGUF file.
        backend = chosen_backend(choose(settings, Library(settings.data_folder)).settings)
    if backend == "transformers" and "vllm" not in settings.model_fields_set and source.package_folder():
        return "vllm"
    return backend
