"""Gather the user's settings. A flag beats a variable, which beats `.env`, which beats the config file."""

import io
import json
import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sakura.errors import SetupError
from sakura.i18n import Language, Text, msg, recognized, sentences
from sakura.i18n.system import language_named
from sakura.i18n.validation import reason
from sakura.settings import Settings
from sakura.settings.base import flag_name, flag_of
from sakura.settings.remembered import choose_mirrors
from sakura.utils.decoding import guess_encoding, read_text
from sakura.utils.paths import with_home

log = logging.getLogger(__name__)

PREFIX = "SAKURA_"
_SECRETS = {"auth", "api_key", "translate_key", "upstream_key"}

Layer = dict[str, tuple[Any, str]]
"""A setting's name, to its value and the words for where that came from."""


def load_settings(flags: Mapping[str, Any]) -> Settings:
    """Raise `SetupError` with every bad value, each named as the user wrote it. `name__key` is a mapping's key."""
    _export_dotenv(Path(".env"))
    layers = [_from_environment(), {name: (value, flag_name(name)) for name, value in flags.items()}]
    if config := (layers[0] | layers[1]).get("config"):
        layers.insert(0, _from_yaml(with_home(config[0])))
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for layer in layers:
        if "listen" in layer:  # It outranks either half of the address from a weaker source.
            values = {name: value for name, value in values.items() if name not in ("host", "port")}
        for name, (value, origin) in layer.items():
            name, _, key = name.partition("__")
            value = {key: value} if key else _structured(name, value, origin)
            if name == "engine_args" and isinstance(value, dict):
                value = {engine_key(str(key)): item for key, item in value.items()}
            below = values.get(name)
            values[name] = below | value if isinstance(below, dict) and isinstance(value, dict) else value
            origins[name] = origin
    try:
        settings = Settings(**values)
    except ValidationError as error:
        raise SetupError(*(_bad_value(detail, origins) for detail in error.errors())) from None
    return choose_mirrors(settings, settings.mainland_china) if "mainland_china" in values else settings


def read_language(flags: Mapping[str, str | None]) -> Language | None:
    """That one setting, ahead of the rest, so that their faults can be told in it. This reports none of them."""
    variables: dict[str, str | None] = dict(os.environ)
    if text := _peek(Path(".env")):
        from dotenv import dotenv_values

        variables = dotenv_values(stream=io.StringIO(text, newline=None), interpolate=False) | variables
    variables = {name.upper(): value for name, value in variables.items()}
    language, config = (flags.get(name) or variables.get(PREFIX + name.upper()) for name in ("language", "config"))
    if config and not language:
        import yaml

        with suppress(yaml.YAMLError, AttributeError):  # The file may hold no mapping.
            keys = yaml.load(_peek(with_home(config)), yaml.BaseLoader)
            language = {key.lower(): value for key, value in keys.items()}.get("language")
    return language_named(str(language or ""))


def engine_key(flag: str) -> str:
    """A long flag's name with underscores and no dashes. A short flag keeps its dash."""
    return flag if flag.startswith("-") and not flag.startswith("--") else flag.removeprefix("--").replace("-", "_")


def suggestion(name: str, known: Iterable[str], layout: str = "--{}", likeness: float = 0.75) -> Text | Literal[""]:
    """A sentence with the known name nearest to a misspelt one, or an empty string."""
    close = get_close_matches(name, list(known), n=1, cutoff=likeness)
    return msg("Did you mean {name}?", name=layout.format(close[0])) if close else ""


def _bad_value(detail: ErrorDetails, origins: Mapping[str, str]) -> Text:
    name, cause = str(detail["loc"][0]), reason(detail)
    if name in _SECRETS:
        return msg("{origin} has a bad value: {cause}.", origin=origins[name], cause=cause)
    return msg(
        "{origin} has a bad value {value}: {cause}.", origin=origins[name], value=repr(detail["input"]), cause=cause
    )


def _peek(path: Path) -> str:
    """A file's text, with no word about its encoding or its absence."""
    try:
        data = path.read_bytes() if path.is_file() else b""  # A pipe can be read only once.
    except OSError:
        return ""
    return data.decode(guess_encoding(data), errors="replace") if data else ""


def _export_dotenv(path: Path) -> None:
    """Export all of it, because the engines and the hub client read variables of their own."""
    if path.is_file():
        from dotenv import load_dotenv

        load_dotenv(stream=io.StringIO(read_text(path), newline=None), interpolate=False)


def _from_environment() -> Layer:
    layer: Layer = {}
    if adapters := os.environ.get("LORA_MODULES"):  # The name that other servers' deployments have for it.
        layer["lora_modules"] = (adapters, "LORA_MODULES")
    for variable, value in sorted(os.environ.items()):
        if not variable.upper().startswith(PREFIX) or not value:
            continue
        name = variable[len(PREFIX) :].lower()
        if name == "port" and "://" in value:
            continue  # Kubernetes sets this for a service that is named sakura.
        if name.partition("__")[0] in Settings.model_fields:
            layer[name] = (value, variable)
        elif hint := suggestion(_spelt_out(name).upper(), map(str.upper, Settings.model_fields), PREFIX + "{}"):
            log.warning(sentences(msg("{name} is not a setting.", name=variable), hint))
    return layer


def _spelt_out(name: str) -> str:
    """The setting that has `name` as another spelling of its flag, or else `name`."""
    fields = Settings.model_fields.items()
    return next((setting for setting, field in fields if name in map(engine_key, flag_of(field).aliases)), name)


def _from_yaml(path: Path) -> Layer:
    import yaml

    text = read_text(path)
    try:
        typed, verbatim = yaml.safe_load(text) or {}, yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError) as error:  # The last is for a value that looks like a date, and is none.
        cause = recognized(getattr(error, "problem", error))
        if mark := getattr(error, "problem_mark", None):
            problem = msg(
                "{path} is not valid YAML at line {line}: {cause}.", path=path, line=mark.line + 1, cause=cause
            )
        else:
            problem = msg("{path} is not valid YAML: {cause}.", path=path, cause=cause)
        raise SetupError(problem) from None
    if not isinstance(typed, dict):
        raise SetupError(msg("{path} must hold lines of `name: value`, such as `listen: 127.0.0.1:5000`.", path=path))
    layer: Layer = {}
    problems = []
    for key, as_typed in verbatim.items() if typed else ():
        value = typed.get(key, as_typed)  # YAML reads the key `yes` as true.
        name, origin = key.lower().replace("-", "_"), msg("{key} in {path}", key=key, path=path)
        if name not in Settings.model_fields:
            problems.append(
                sentences(msg("{name} is not a setting.", name=origin), suggestion(name, Settings.model_fields, "{}"))
            )
        elif value is not None:
            # A scalar is taken as it was typed: YAML itself would read version 0.10 as 0.1.
            layer[name] = (value if isinstance(value, dict | list) else as_typed, origin)
    if problems:
        raise SetupError(*problems)
    return layer


def _structured(name: str, value: Any, origin: str) -> Any:
    """Read a mapping or a list that was given as one string: JSON, or for a list a single item."""
    kind = get_origin(Settings.model_fields[name].annotation)
    if kind not in (dict, list, tuple) or not isinstance(value, str):
        return value
    if kind is not dict and not value.startswith("["):
        return [value]
    try:
        return json.loads(value)
    except ValueError as error:
        raise SetupError(msg("{origin} is not valid JSON: {cause}.", origin=origin, cause=error)) from None
