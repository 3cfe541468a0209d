"""The Dockerfile's own bake step, entry point and health check, run in a folder that stands for the image."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import httpx
import pytest

from sakura.infers.supervisor import State
from tests.deploy.files import image_command, instructions, loaded, server_with_key
from tests.models.mock_hub import mock_hub
from tests.support.programs import ROOT, free_port, program, running

pytestmark = pytest.mark.program

RELEASE_FILE = "sakura-7b-qwen2.5-v1.0-iq4xs.gguf"


class Image:
    def __init__(self, root):
        self.root = root
        for folder in ("opt/sakura", "run/secrets", "tmp"):
            (root / folder).mkdir(parents=True)
        for line in instructions("COPY"):
            *sources, target = [word for word in line.split() if not word.startswith("--")]
            for source in sources:
                shutil.copy(ROOT / source, self._inside(target))
        self.variables = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "TMPDIR": str(root / "tmp"),
            "HF_HOME": str(root / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1,localhost",
        }
        words = image_command("ENTRYPOINT")
        self.entry_point = [self._inside(word) for word in words[words.index("--") + 1 :]]

    def bake(self, hub, **arguments):
        arguments["HF_ENDPOINT"] = hub.url
        assert arguments.keys() <= set(instructions("ARG"))
        (step,) = [line for line in instructions("RUN") if "models pull" in line]
        secret, script = re.fullmatch(r"--mount=type=secret,id=(\S+) (.*)", step).groups()
        if hub.token:
            (self.root / "run" / "secrets" / secret).write_text(f"{hub.token}\n", encoding="utf-8")
        return self._run(["sh", "-c", self._inside(script)], arguments)

    def health_check(self, **variables):
        return self._run([self._inside(word) for word in image_command("HEALTHCHECK")], variables)

    def enter(self, *words):
        """The words that the entry point hands to `sakura`."""
        script = Path(self.entry_point[-1])
        with (
            mock.patch("os.execv") as execv,
            mock.patch("logging.disable"),
            mock.patch("tempfile.tempdir", self.variables["TMPDIR"]),
            mock.patch("sys.path", [str(script.parent), *sys.path]),
            mock.patch("sys.argv", [str(script), *words]),
        ):
            sys.modules.pop("healthcheck", None)
            runpy.run_path(str(script), run_name="__main__")
        command = execv.call_args.args[1]
        return command[command.index("sakura") + 1 :]

    def _inside(self, text):
        return re.sub(r"(?=/opt/|/run/)", str(self.root), text)

    def _run(self, command, variables):
        return subprocess.run(command, env=self.variables | variables, capture_output=True, encoding="utf-8")


@pytest.fixture
def image(tmp_path):
    return Image(tmp_path / "image")


@pytest.fixture
def baked(image):
    (path := image.root / "opt/sakura/models" / RELEASE_FILE).parent.mkdir()
    path.touch()
    return str(path)


@pytest.mark.engine
def test_a_baked_model_is_served_with_no_flag_and_no_hub(image, gguf_model):
    with mock_hub() as hub:
        hub.token = "hf_secret"
        hub.add("group/private", gguf_model.name, gguf_model.read_bytes(), revision="v2")
        result = image.bake(hub, MODEL_NAME=f"group/private/{gguf_model.name}", MODEL_REVISION="v2")
        assert result.returncode == 0, result.stderr
        hub.requests.clear()
        port = free_port()
        variables = {"SAKURA_LISTEN": f"127.0.0.1:{port}", "SAKURA_LLAMA_SERVER": program("llama-server")}
        with running(image.entry_point, image.variables | variables | {"HF_ENDPOINT": hub.url}) as server:
            server.wait_for(lambda: "Ready in" in server.log, 60)
            assert image.health_check().returncode == 0
            reply = httpx.get(f"http://127.0.0.1:{port}/translate?text=私は猫が好きです。", trust_env=False)
            assert (reply.text, hub.requests, server.stop()) == ("我喜欢猫。", [], 0)


def test_a_checkpoint_is_baked_as_its_folder(image):
    with mock_hub() as hub:
        hub.add("group/model", "config.json", b"{}")
        hub.add("group/model", "model.safetensors", b"weights")
        assert image.bake(hub, MODEL_NAME="group/model").returncode == 0
    for words in ([], ["-m", "group/model"]):
        assert (Path(image.enter("doctor", *words)[-1]) / "model.safetensors").read_bytes() == b"weights"


def test_a_build_bakes_nothing_unasked_and_fails_if_it_cannot_bake(image):
    with mock_hub() as hub:
        assert (image.bake(hub).returncode, hub.requests) == (0, [])
        for arguments, cause in (({"MODEL_NAME": "no/one"}, "no such"), ({"MODEL_REVISION": "v2"}, "--revision")):
            result = image.bake(hub, **arguments)
            assert result.returncode != 0
            assert cause in result.stderr
    assert image.enter("doctor") == ["doctor"]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", "baked"),
        ("model_name_or_path: sakura-7b-v1.0", "baked"),
        ("model_name_or_path: sakura-14b-v1.0-q6k", "sakura-14b-v1.0-q6k"),
        ("model_name_or_path: sakura-7b-v1.0\nrevision: old", "sakura-7b-v1.0"),
        ("model_name_or_path: sakura-7b-v1", "sakura-7b-v1"),
        ("ollama: true", None),
    ],
)
def test_the_baked_model_yields_even_to_a_config_file(image, baked, config, expected, monkeypatch):
    Path("config.yaml").write_text(config, encoding="utf-8")
    settings = loaded(image.enter("serve", "--config", "config.yaml"), {}, monkeypatch)
    assert settings.model_name_or_path == (baked if expected == "baked" else expected)


@pytest.mark.parametrize(("name", "used"), [("", True), ("sakura-7b-v1.0", True), ("group/other", False)])
def test_the_baked_model_yields_to_runpods_variable(image, baked, name, used, monkeypatch):
    monkeypatch.setenv("MODEL_NAME", name)
    assert image.enter("runpod") == ["runpod", *["--model_name_or_path", baked] * used]
    assert image.health_check().returncode == 0


def test_other_commands_get_the_baked_model_only_if_they_load_one(image, baked):
    assert image.enter("translate", "--", "a.txt") == ["translate", "--model_name_or_path", baked, "--", "a.txt"]
    for words in (
        ["models"],
        ["bench", "http://127.0.0.1"],
        ["--help"],
        ["--version"],
        ["no-command"],
        ["--port", "bad"],
    ):
        assert image.enter(*words) == words


@pytest.mark.parametrize(
    ("config", "address"),
    [("port: 81", ("0.0.0.0", 81)), ("listen: 127.0.0.1:82", ("127.0.0.1", 82)), ("listen: '[::]:83'", ("::", 83))],
)
def test_it_listens_on_every_interface_unless_told_where(image, config, address, monkeypatch):
    Path("config.yaml").write_text(config, encoding="utf-8")
    assert loaded(image.enter("serve", "--config", "config.yaml"), {}, monkeypatch).address == address


@pytest.mark.parametrize("source", ["flag", "variable", "file"])
def test_the_health_check_follows_the_address(image, source, monkeypatch):
    with server_with_key() as (_, port):
        Path("config.yaml").write_text(f"port: {port}", encoding="utf-8")
        monkeypatch.setenv("SAKURA_PORT", str(port) if source == "variable" else "")
        image.enter(*{"flag": ["--listen", f":{port}"], "variable": [], "file": ["--config", "config.yaml"]}[source])
        assert image.health_check().returncode == 0


def test_a_node_that_serves_no_http_is_healthy(image):
    image.enter("--vllm", "--nnodes", "2", "--node-rank", "1")
    assert image.health_check().returncode == 0


def test_the_health_check_passes_only_while_the_server_is_ready(image):
    assert image.health_check().returncode == 1
    with server_with_key() as (engine, port), mock_hub() as proxy:
        image.enter("--port", str(port))
        assert image.health_check(http_proxy=proxy.url, no_proxy="").returncode == 0
        assert proxy.requests == []
        engine.state = State.LOADING
        assert "503" in image.health_check().stderr
    result = image.health_check()
    assert (result.returncode, result.stderr.startswith("Not ready")) == (1, True)
