import json
import os
import shutil
from pathlib import Path

import pytest

from tests.deploy.files import (
    DEPLOY,
    ENGINES,
    SECONDS_TO_STOP,
    image_variables,
    instructions,
    loaded,
    repeated_defaults,
    tool,
)
from tests.support.programs import ROOT

pytestmark = pytest.mark.program


def services(dotenv=None):
    """Compose's own reading of a copy of the file, so that the developer's .env stays out."""
    (folder := Path("deploy")).mkdir()
    shutil.copy(DEPLOY / "compose.yaml", folder)
    if dotenv:
        (folder / ".env").write_text(dotenv, encoding="utf-8")
    flags = ["--file", folder / "compose.yaml", "--profile", "*", "config", "--format", "json"]
    return json.loads(tool("docker-compose", *flags, env={"PATH": os.environ["PATH"]}))["services"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_service_builds_its_image_and_publishes_the_port_that_it_listens_on(engine, monkeypatch):
    service = services()[engine]
    build = service["build"]
    assert Path(build["context"]) == Path.cwd()
    assert ROOT / build["dockerfile"] == DEPLOY / "Dockerfile"
    assert build.get("args", {"ENGINE": ENGINES[0]}) == {"ENGINE": engine}
    settings = loaded(["serve"], image_variables(engine) | service["environment"], monkeypatch)
    assert repeated_defaults(settings) == set()
    assert [port["target"] for port in service["ports"]] == [settings.address[1]]
    assert [volume["target"] for volume in service["volumes"]] == instructions("VOLUME")
    minutes, _, seconds = service["stop_grace_period"].removesuffix("s").rpartition("m")
    assert 60 * int(minutes or 0) + int(seconds) >= settings.drain_timeout + SECONDS_TO_STOP


def test_settings_in_the_env_file_reach_the_server(monkeypatch):
    service = services("SAKURA_PORT=9000\nSAKURA_API_KEY=key\n")["vllm"]
    settings = loaded(["serve"], service["environment"], monkeypatch)
    assert (settings.address[1], settings.api_key.get_secret_value()) == (9000, "key")
    assert [(port["published"], port["target"]) for port in service["ports"]] == [("9000", 9000)]
