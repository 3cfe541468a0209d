"""Read the deployment files as their tools do."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path

import yaml
from platformdirs.unix import Unix

from sakura.api.app import create_app
from sakura.api.auth import Credentials
from sakura.api.waitress.server import HttpServer, listen
from sakura.cli.shared.flags import Parser
from sakura.infers.vllm.backend import _SHUTDOWN_SECONDS
from sakura.settings import Settings
from sakura.settings.sources import PREFIX, load_settings
from tests.support.programs import ROOT, program
from tests.support.scripted import Scripted, scripted_engine

DEPLOY = ROOT / "deploy"
ENGINES = ("llamacpp", "llamacpp-cuda", "vllm")
SECONDS_TO_STOP = _SHUTDOWN_SECONDS + 20
"""What may pass beside the drain: vLLM's own shutdown, and the waits for the jobs, its workers and the sockets."""


def tool(name, *arguments, **options):
    """What a checker prints, if it passes. Some are in this Python's environment, which need not be on PATH."""
    beside = Path(sys.executable).with_name(name)
    command = [beside if beside.exists() else program(name), *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def instructions(keyword, engine="llamacpp"):
    """The text of each such instruction of the Dockerfile that goes into one image."""
    text = re.sub(r"(?m)^\s*#.*\n", "", (DEPLOY / "Dockerfile").read_text(encoding="utf-8")).replace("\\\n", "")
    *bases, shared = re.split(r"(?m)^(?=FROM )", text)
    (base,) = [stage for stage in bases if re.match(rf"FROM \S+ AS {engine}\n", stage)]
    return re.findall(rf"(?m)^{keyword} (.*)$", base + shared)


def image_variables(engine):
    return dict(word.split("=", 1) for line in instructions("ENV", engine) for word in shlex.split(line))


def image_command(keyword):
    """The words of the ENTRYPOINT or the HEALTHCHECK."""
    (line,) = instructions(keyword)
    return json.loads(line[line.index("[") :])


@cache
def rendered_manifests():
    return tool("kustomize", "build", DEPLOY / "kubernetes")


def manifests(kind=None):
    return [item for item in yaml.safe_load_all(rendered_manifests()) if kind in (None, item["kind"])]


def loaded(words, variables, monkeypatch):
    """The settings of `sakura WORDS` under those variables, each of ours among which must be a setting."""
    for name in [name for name in os.environ if name.startswith(PREFIX)]:
        monkeypatch.delenv(name)
    for name, value in variables.items():
        if name.startswith(PREFIX):
            assert name.removeprefix(PREFIX).lower().partition("__")[0] in Settings.model_fields, name
        if name.startswith((PREFIX, "XDG_")):
            monkeypatch.setenv(name, value)
    monkeypatch.setattr("platformdirs.user_data_path", lambda name, **_: Unix(name).user_data_path)
    command = import_module(f"sakura.cli.{words[0]}")
    parser = Parser(words[0], "", command.GROUPS)
    command.add_arguments(parser)
    return load_settings(parser.read(words[1:])[0])


def repeated_defaults(settings):
    defaults = Settings()
    same = {name for name in settings.model_fields_set if getattr(settings, name) == getattr(defaults, name)}
    halves = zip(("host", "port"), defaults.address, strict=True)
    return same | {name for name, default in halves if getattr(settings, name) == default}


@contextmanager
def server_with_key():
    """A scripted server's supervisor, whose state a test may set, and its port."""
    settings = Settings(api_key="secret", max_concurrency=1, max_queue=0)
    with scripted_engine(Scripted()) as engine, listen("127.0.0.1", 0) as listener:
        app = create_app(engine, settings, Credentials.choose(settings))
        with closing(app.extensions["jobs"]), closing(HttpServer(app, listener, settings)):
            yield engine, listener.getsockname()[1]
