"""Identify a transformers checkpoint, on disk or on the hub, from its small files alone."""

import json
import logging
import re
from pathlib import Path
from typing import Any

from sakura.errors import SetupError
from sakura.i18n import Text, msg, sentences
from sakura.models import catalog
from sakura.models.fixes import ANOTHER_MODEL, CHECK_MODEL_PATH, CHECK_NETWORK, about_flags
from sakura.models.identify import choose_profile
from sakura.models.identity import Model, Quantization, quant_in_name
from sakura.models.prompts import ChatTemplate
from sakura.settings import Settings
from sakura.utils.network import cause_of
from sakura.utils.paths import with_home

log = logging.getLogger(__name__)

HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_PRECISIONS = {"bfloat16": "bf16", "float16": "fp16", "float32": "fp32"}


class _Files:
    """A model's files by name, wherever it is."""

    def __init__(self, source: str, revision: str | None) -> None:
        self._source, self._revision = source, revision
        path = with_home(source)
        self.folder = path.absolute() if path.is_dir() else None
        if path.is_file():
            cause = msg("{source} is a file.", source=source)
            fix = msg("Set --model_name_or_path to the folder that holds config.json.").on_page(ANOTHER_MODEL)
            raise SetupError(sentences(cause, fix))
        if self.folder is None and not HUB_ID.fullmatch(source):
            cause = msg(
                "There is no folder {source}, and it is not a Hugging Face id such as owner/name.", source=source
            )
            raise SetupError(sentences(cause, CHECK_MODEL_PATH))
        if self.folder is not None and revision is not None:
            problem = msg(
                "--revision {revision} is for a Hugging Face id, but {source} is a folder. Leave it out.",
                revision=revision,
                source=source,
            )
            raise SetupError(about_flags(problem))

    def text(self, name: str) -> str | None:
        path = self.folder / name if self.folder else self._download(name)
        return path.read_text(encoding="utf-8-sig", errors="replace") if path and path.is_file() else None

    def json(self, name: str) -> dict[str, Any]:
        try:
            value = json.loads(self.text(name) or "{}")
        except ValueError as error:
            value = error
        if not isinstance(value, dict):
            reason = value if isinstance(value, ValueError) else msg("it is not a JSON object")
            raise SetupError(
                msg(
                    "{name} of {source} is damaged ({cause}). Download it again.",
                    name=name,
                    source=self._source,
                    cause=reason,
                )
            )
        return value

    def _download(self, name: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download

        try:
            return Path(hf_hub_download(self._source, name, revision=self._revision))
        except Exception as error:
            # Offline, a file that the repository lacks cannot be told from one that was never fetched.
            absent = isinstance(error, errors.EntryNotFoundError)
            if absent and not (name == "config.json" and isinstance(error, errors.LocalEntryNotFoundError)):
                return None
            cause = msg(
                "There is no folder {source}, and Hugging Face did not give a model of that name: {cause}.",
                source=self._source,
                cause=cause_of(error),
            )
            fix = msg(
                "Check the name, add --mainland_china, set HF_ENDPOINT to a mirror, or download the model and "
                "give its folder."
            ).on_page(sentences(CHECK_NETWORK, ANOTHER_MODEL))
            raise SetupError(sentences(cause, fix)) from error


def read_checkpoint(settings: Settings, problems: list[Text]) -> Model:
    """Identify --model_name_or_path. Flags that contradict it are added to `problems`."""
    source = settings.model_name_or_path
    if not source:
        cause = msg("No model is named.")
        fix = msg("Set --model_name_or_path to a folder or a Hugging Face id, or --upstream.").on_page(ANOTHER_MODEL)
        raise SetupError(sentences(cause, fix))
    files = _Files(source, settings.revision)
    config = files.json("config.json")
    if not config and files.folder and any(files.folder.glob("*.gguf")):
        cause = msg("{source} is a folder of GGUF files.", source=source)
        fix = msg("Set --model_name_or_path to one of them.").on_page(ANOTHER_MODEL)
        raise SetupError(sentences(cause, fix))
    if not config:
        cause = msg("{source} has no config.json, so it is not a transformers model.", source=source)
        raise SetupError(sentences(cause, CHECK_MODEL_PATH))
    label = _label(files.folder or Path(source))
    name = str(config.get("sakura_name") or label)
    if config.get("sakura_version"):
        stated = catalog.parse_version(str(config["sakura_version"]), name)
    else:
        stated = catalog.version_in_name(name) or catalog.version_in_name(label)
    version, profile = choose_profile(name, stated, settings.model_version, problems, lambda: _chat_template(files))
    quantization = _quantization(files, config, label)
    problems += _method_problems(settings, name, quantization)
    if not settings.trust_remote_code and ("auto_map" in config or "auto_map" in files.json("tokenizer_config.json")):
        cause = msg("{name} comes with Python code of its own.", name=name)
        fix = msg("If you trust its source, add --trust_remote_code.").on_page(
            sentences(msg("The page cannot allow that code to run."), ANOTHER_MODEL)
        )
        problems.append(sentences(cause, fix))
    if quantization:
        quant = f"{quantization.method}-{quantization.bits}bit"
    else:
        quant = _PRECISIONS.get(str(config.get("dtype") or config.get("torch_dtype")), "unquantized")
    return Model(source, name, version, quant, profile, quantization, config, files.folder)


def _label(path: Path) -> str:
    """A folder's name; in the hub's cache, where that is a commit, the repository's."""
    path = path.resolve() if path.name in ("", "..") else path
    return path.parent.parent.name.rpartition("--")[2] if path.parent.name == "snapshots" else path.name


def _quantization(files: _Files, config: dict[str, Any], label: str) -> Quantization | None:
    """Old checkpoints keep these settings in a file beside config.json, or say no more than a name does."""
    found, method = config.get("quantization_config"), "gptq"
    if not found:
        found = files.json("quantize_config.json")
    if not found:
        found, method = files.json("quant_config.json"), "awq"
    if not found:
        hint = quant_in_name(str(config.get("sakura_quant") or label)).lower()
        bits = re.search(r"(\d)bit", hint)
        if not (bits or "gptq" in hint or "awq" in hint):
            return None
        found, method = {"bits": int(bits[1]) if bits else 4}, "awq" if "awq" in hint else "gptq"
    try:
        method = str(found.get("quant_method") or ("bitsandbytes" if "load_in_4bit" in found else method)).lower()
        return Quantization(
            method,
            bits=int(
                found.get("bits") or found.get("w_bit") or (8 if "8" in method or found.get("load_in_8bit") else 4)
            ),
            group_size=int(found.get("group_size") or found.get("q_group_size") or 128),
            act_order=bool(found.get("desc_act")),
            symmetric=bool(found.get("sym", method != "awq")),
            config=found,
        )
    except (AttributeError, TypeError, ValueError) as error:
        raise SetupError(
            msg(
                "The quantization settings of {name} are damaged ({cause}). Download it again.", name=label, cause=error
            )
        ) from None


def _method_problems(settings: Settings, name: str, quantization: Quantization | None) -> list[Text]:
    actual = quantization.method if quantization else None
    claims = {"--use_gptq_model": "gptq" * settings.use_gptq_model, "--use_awq_model": "awq" * settings.use_awq_model}
    # vLLM's other methods, such as fp8, it can apply to plain weights itself.
    claims[f"--quantization {settings.quantization}"] = next(
        (method for method in ("gptq", "awq") if method in (settings.quantization or "").lower()), ""
    )
    if actual in ("gptq", "awq") and not any(claims.values()):
        log.info("%s is quantized with %s, and is loaded as such", name, actual.upper())
    truth = (
        msg("{name} is quantized with {method}", name=name, method=actual.upper())
        if actual
        else msg("{name} is not quantized", name=name)
    )
    fix = msg("Leave it out.")
    if actual in ("gptq", "awq"):
        fix = msg("Use {flag}, or leave it out.", flag=f"--use_{actual}_model")
    return [
        about_flags(
            sentences(msg("{flag} asks for {method}, but {cause}.", flag=flag, method=method.upper(), cause=truth), fix)
        )
        for flag, method in claims.items()
        if method and method != actual
    ]


def _chat_template(files: _Files) -> ChatTemplate | None:
    tokenizer = files.json("tokenizer_config.json")
    source = files.text("chat_template.jinja") or tokenizer.get("chat_template")
    if isinstance(source, list):
        source = next((entry["template"] for entry in source if entry["name"] == "default"), None)
    if not source:
        return None
    tokens = {
        key: value["content"] if isinstance(value, dict) else value
        for key in ("bos_token", "eos_token", "pad_token", "unk_token")
        if (value := tokenizer.get(key))
    }
    return ChatTemplate.usable(source, tokens)
