"""The library routes, with real checks and downloads. Only the engine's start is scripted."""

import shutil
from contextlib import ExitStack, closing

import pytest

from sakura.api.app import create_app
from sakura.api.auth import Credentials
from sakura.infers.supervisor import Supervisor
from sakura.models.choice import Choice
from sakura.settings import Settings
from sakura.switcher import Switcher
from tests.models.machines import GIB, gguf_bytes, release
from tests.models.switching import script_switches
from tests.support.scripted import wait_until

SEVEN, FOURTEEN = release("sakura-7b-v1.0-iq4xs"), release("sakura-14b-v1.0-iq4xs")
DATA = bytes(range(256)) * 1000


@pytest.fixture
def serve(library, hub, monkeypatch, twelve_gigabytes):
    """Starts the application."""
    world = script_switches(monkeypatch, installed=True)
    hub.add(FOURTEEN.repository, FOURTEEN.file, DATA)

    def serve(**options):
        settings = Settings(**options)
        engine = stack.enter_context(closing(Supervisor(lambda session: None, 4)))
        world.switcher = Switcher(engine, settings)
        app = create_app(engine, settings, Credentials.choose(settings), world.switcher)
        stack.callback(app.extensions["jobs"].close)
        client = app.test_client()
        world.get = lambda **options: client.get("/v1/library", **options).json
        world.post = lambda action, **body: client.post(f"/v1/library/{action}", json=body)
        world.finished = lambda: wait_until(lambda: (seen := world.get())["task"]["state"] != "running" and seen)
        return world

    with ExitStack() as stack:
        yield serve


def entry(overview, name):
    return next(model for model in overview["models"] if model["name"] == name)


def test_the_first_run_shows_the_hardware_and_the_advice(serve, hub):
    overview = serve().get()
    assert overview["hardware"]["gpus"][0]["total"] == 12 * GIB
    assert (overview["engine"]["state"], overview["task"]) == ("none", None)
    assert overview["advice"]["name"] == FOURTEEN.name and "RTX 12" in overview["advice"]["reason"]
    advised = entry(overview, FOURTEEN.name)
    assert (advised["size"], advised["licence"], advised["runs"]) == (FOURTEEN.size, "CC BY-NC-SA 4.0", "gpu")
    assert entry(overview, "sakura-14b-v1.0-q6k")["runs"] == "split"
    assert hub.requests == []


def test_one_yes_installs_downloads_and_loads(serve, hub, library):
    server = serve()
    server.installed = False
    refusal = server.post("load", name=FOURTEEN.name)
    assert refusal.status_code == 409 and "llama.cpp" in refusal.json["detail"]
    assert hub.requests == [] and not server.installed
    assert server.post("load", name=FOURTEEN.name, download=True).status_code == 202
    overview = server.finished()
    assert (overview["task"]["state"], overview["engine"]["state"]) == ("done", "ready")
    assert overview["llamacpp_installed"] and entry(overview, FOURTEEN.name)["loaded"]
    assert library.last_used == FOURTEEN.name


def test_a_download_shows_progress_is_cancelled_and_resumes(serve, hub):
    server = serve()
    hub.hold_after = 100_000
    server.post("load", name=FOURTEEN.name, download=True)
    overview = wait_until(lambda: (seen := server.get())["task"]["done"] >= 100_000 and seen)
    assert (overview["task"]["total"], overview["engine"]["state"]) == (len(DATA), "downloading")
    assert server.post("download", name=SEVEN.name).status_code == 409
    assert server.post("remove", name=FOURTEEN.name).status_code == 409
    server.post("cancel")
    overview = server.finished()
    assert (overview["task"]["state"], overview["engine"]["state"]) == ("cancelled", "none")
    model = entry(overview, FOURTEEN.name)
    assert model["downloaded"] >= 100_000 and not model["on_disk"] and server.planned == []
    hub.hold_after = None
    server.post("download", name=FOURTEEN.name)
    overview = server.finished()
    assert entry(overview, FOURTEEN.name)["on_disk"] and overview["engine"]["state"] == "none"
    assert hub.transfers[-1][0] == model["downloaded"]


def test_a_failure_is_shown_and_the_present_model_goes_on(serve, library):
    server = serve()
    (library.folder / "good.gguf").write_bytes(b"good")
    (library.folder / "bad.gguf").write_bytes(b"broken")
    server.post("load", name="good.gguf")
    server.finished()
    for name, words in ((SEVEN.name, "HF_ENDPOINT"), ("bad.gguf", "It does not fit.")):
        server.post("load", name=name, download=True)
        overview = server.finished()
        assert overview["task"]["state"] == "failed" and words in overview["task"]["error"]
        assert overview["engine"]["state"] == "ready" and entry(overview, "good.gguf")["loaded"]
    assert library.last_used == "good.gguf"
    assert server.post("remove", name="good.gguf").status_code == 409
    assert server.post("remove", name="bad.gguf").status_code == 204
    assert [model.name for model in library.stored()] == ["good.gguf"]


def test_no_name_reaches_beyond_the_folder_and_the_releases(serve, library, hub, tmp_path):
    server = serve()
    outside = library.folder.parent / "outside.gguf"
    snapshot = tmp_path / "hub cache/models--fan--sakura/snapshots/abc"
    snapshot.mkdir(parents=True)
    for path in (outside, snapshot / "a.gguf"):
        path.write_bytes(b"weights")
    for name in (str(outside), "../outside.gguf", "fan/sakura/a.gguf", "owner/repository", "", "\0"):
        assert server.post("load", name=name, download=True).status_code == 404
        assert server.post("download", name=name).status_code == 404
        assert server.post("remove", name=name).status_code == 404
    assert outside.exists() and hub.requests == [] and server.planned == []


def test_a_switch_never_allows_remote_code_and_drops_the_first_models_flags(serve, library, gptq_model):
    shutil.copytree(gptq_model, library.folder / "checkpoint")
    (library.folder / "small.gguf").write_bytes(b"weights")
    first = {"model_name_or_path": "first", "trust_remote_code": True, "model_version": "0.8", "use_gptq_model": True}
    server = serve(
        **first, served_model_name="v0.8", vllm=True, dtype="half", engine_args={"seed": 1}, max_concurrency=3
    )
    assert server.post("load", name="checkpoint", trust_remote_code=True).status_code == 400
    for name in ("checkpoint", "small.gguf"):
        server.post("load", name=name)
        server.finished()
    checkpoint, gguf = (settings.model_dump(exclude_defaults=True) for settings in server.planned)
    assert checkpoint.keys() == {"model_name_or_path", "vllm", "dtype", "engine_args", "max_concurrency"}
    assert gguf.keys() == {"model_name_or_path", "max_concurrency"}


@pytest.mark.parametrize("first", [None, "first.gguf", SEVEN.family])
def test_a_switch_between_gguf_files_keeps_llama_servers_flags(serve, library, first):
    (library.folder / "small.gguf").write_bytes(b"weights")
    server = serve(model_name_or_path=first, engine_args={"-c": 8192})
    server.post("load", name="small.gguf")
    server.finished()
    assert server.planned[0].engine_args == {"-c": 8192}


def test_the_first_model_is_loaded_again_with_its_flags(serve, library):
    (path := library.folder / "small.gguf").write_bytes(b"weights")
    server = serve(model_name_or_path=str(path), model_version="0.9", served_model_name="mine")
    server.switcher.load_choice(Choice(server.switcher.settings), lambda *_: None)
    server.post("load", name="small.gguf")
    server.finished()
    assert [(one.model_version, one.served_model_name) for one in server.planned] == [("0.9", "mine")] * 2


def test_an_upstream_is_not_switched(serve, hub):
    server = serve(upstream=hub.url)
    assert not server.get()["can_switch"]
    assert server.post("load", name=FOURTEEN.name, download=True).status_code == 409


@pytest.mark.parametrize("content", [b"<html>Too many requests</html>", gguf_bytes()[:10]])
def test_a_cut_file_or_a_web_page_is_marked_and_fetched_again(serve, library, hub, content):
    server = serve()
    (library.folder / SEVEN.file).write_bytes(content)
    assert entry(server.get(), SEVEN.name)["damaged"]
    hub.add(SEVEN.repository, SEVEN.file, gguf_bytes(100))
    server.post("load", name=SEVEN.name, download=True)
    model = entry(server.finished(), SEVEN.name)
    assert model["loaded"] and not model["damaged"]


def test_the_command_lines_model_is_listed_wherever_it_lies(serve, library, tmp_path):
    for path in (outside := tmp_path / "mine.gguf", library.folder / "mine.gguf"):
        path.write_bytes(gguf_bytes())
    server = serve(model_name_or_path=str(outside), model_version="0.9")
    for name in ("mine.gguf", str(outside)):
        server.post("load", name=name)
        assert entry(server.finished(), name)["loaded"]
    assert [one.model_version for one in server.planned] == [None, "0.9"]
    server.post("load", name="mine.gguf")
    server.finished()
    assert server.post("remove", name=str(outside)).status_code == 409 and outside.exists()


def test_the_mirrors_are_chosen_once_for_every_download(serve, hub, monkeypatch):
    monkeypatch.delenv("HF_ENDPOINT")
    assert serve().post("mirrors", mainland_china=True).status_code == 204
    downloads = serve().get()["downloads"]
    assert downloads["mainland_china"] and set(downloads["hosts"].values()) == {hub.storage[7:]}


def test_a_build_that_fails_on_the_card_gives_way_to_the_next(serve, library):
    server = serve()
    (library.folder / "small.gguf").write_bytes(gguf_bytes())
    server.wrong_builds = 2
    server.post("load", name="small.gguf")
    assert server.finished()["task"]["reason"] == "wrong_build"
    server.post("load", name="small.gguf", download=True)
    assert server.finished()["engine"]["state"] == "ready"


def test_the_model_that_a_failed_switch_brings_back_cannot_be_removed_meanwhile(serve, library):
    server = serve()
    (library.folder / "good.gguf").write_bytes(gguf_bytes())
    (library.folder / "bad.gguf").write_bytes(b"broken")
    server.post("load", name="good.gguf")
    server.finished()
    server.gate.clear()
    server.post("load", name="bad.gguf")
    wait_until(lambda: server.get()["engine"]["state"] == "loading")
    status = server.post("remove", name="good.gguf").status_code
    server.gate.set()
    assert status == 409 and entry(server.finished(), "good.gguf")["loaded"]


def test_the_page_gets_a_tasks_failure_and_the_advice_in_its_own_terms(serve, monkeypatch):
    monkeypatch.delenv("HF_ENDPOINT")
    server = serve()
    server.post("load", name=SEVEN.name, download=True)
    assert "--mainland_china" in server.finished()["task"]["error"]
    overview = server.get(headers={"Accept-Language": "zh-Hans", "X-Sakura-Client": "page"})
    assert "“我在中国大陆”" in overview["task"]["error"] and "--" not in overview["task"]["error"]
    assert "空闲显存" in overview["advice"]["reason"] and overview["engine"]["detail"] == "还没有加载模型。"
