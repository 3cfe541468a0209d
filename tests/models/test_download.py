"""Downloads from a hub on loopback."""

import random
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import httpx
import pytest
from huggingface_hub import constants

from sakura.errors import Cancelled, SetupError
from sakura.infers.hf import files as weights
from sakura.models.downloads.files import DownloadFailed, download
from sakura.models.downloads.hub import HubModel, look_up
from tests.models.machines import release
from tests.support.programs import free_port, running
from tests.support.scripted import scripted_model, wait_until

MODEL = release("sakura-7b-v1.0-iq4xs")
SOURCE = HubModel.of(MODEL)
DATA = random.Random(0).randbytes(300_000)


@pytest.fixture(autouse=True)
def published(hub):
    hub.add(MODEL.repository, MODEL.file, DATA)


def pull(library, source=SOURCE):
    return library.pull(source, lambda done, total: None)


def interrupt(library, source=SOURCE):
    def report(done, total):
        if done > 100_000:
            raise Cancelled("Stop.")

    with pytest.raises(Cancelled):
        library.pull(source, report)


def test_a_release_arrives_with_progress(library):
    reports = []
    path = library.pull(SOURCE, lambda *progress: reports.append(progress))
    assert path == library.folder / MODEL.file and path.read_bytes() == DATA
    reports = [(done, total) for done, total in reports if total]
    assert reports == sorted(reports) and reports[0] == (0, len(DATA)) and reports[-1] == (len(DATA), len(DATA))
    assert [(model.name, model.complete) for model in library.stored()] == [(MODEL.name, True)]


def test_a_broken_line_is_resumed_for_as_long_as_it_gets_further(library, hub):
    hub.cut_after = [50_000] * 4
    assert pull(library).read_bytes() == DATA
    assert [start for start, _ in hub.transfers] == [0, 50_000, 100_000, 150_000, 200_000]


def test_a_dead_line_names_the_ways_out_and_the_next_try_resumes(library, hub):
    hub.cut_after = [120_000, 0, 0]
    with pytest.raises(DownloadFailed, match=r"(?s)is kept.*HF_ENDPOINT.*--model_name_or_path") as failure:
        pull(library)
    assert "secret" not in str(failure.value)
    assert [(model.name, model.size, model.complete) for model in library.stored()] == [(MODEL.name, 120_000, False)]
    assert pull(library).read_bytes() == DATA
    assert hub.transfers[-1][0] == 120_000


def test_a_killed_download_is_resumed(library, hub):
    hub.hold_after = 200_000
    command = [sys.executable, "-m", "sakura", "models", "pull", MODEL.name, "--data_dir", library.folder.parent]
    with running(command) as process:
        process.wait_for(lambda: any(model.size > 150_000 for model in library.stored()))
        with pytest.raises(DownloadFailed, match="being downloaded already"):
            pull(library)
        process.popen.kill()
        wait_until(lambda: process.popen.poll() is not None)
    hub.hold_after = None
    assert pull(library).read_bytes() == DATA
    assert hub.transfers[-1][0] > 150_000


def test_a_mirror_that_ignores_ranges(library, hub):
    interrupt(library)
    hub.ranges = False
    assert pull(library).read_bytes() == DATA


def test_a_file_that_changed_on_the_hub_is_not_joined_to_the_old_start(library, hub):
    interrupt(library)
    hub.add(MODEL.repository, MODEL.file, DATA[::-1])
    assert pull(library).read_bytes() == DATA[::-1]
    assert not list(library.folder.glob("*.partial"))


def test_damage_is_caught_by_the_digest(library, hub):
    hub.corrupt = True
    with pytest.raises(DownloadFailed, match="damaged"):
        pull(library)
    assert library.stored() == []


def test_a_revision_is_kept_beside_the_main_one(library, hub):
    hub.add(MODEL.repository, MODEL.file, b"older", revision="v1")
    older, newer = pull(library, HubModel.of(MODEL, "v1")), pull(library)
    assert (older.read_bytes(), newer.read_bytes()) == (b"older", DATA)
    assert library.find(MODEL.name).path == newer


def test_the_token_goes_to_the_hub_alone(library, hub, monkeypatch):
    hub.token = "hf_test"
    with pytest.raises(DownloadFailed, match="HF_TOKEN"):
        pull(library)
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    assert pull(library).read_bytes() == DATA
    assert hub.transfers == [(0, None)]


def test_the_public_mirror_gets_no_token(library, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    assert pull(library, HubModel.of(MODEL, mirror=True)).read_bytes() == DATA
    assert {token for _, token in hub.requests} == {None}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (HubModel("nobody/nothing", "a.gguf"), "no such repository"),
        (HubModel(MODEL.repository, "a.gguf"), "no such file"),
        (HubModel.of(MODEL, "v9"), "no revision v9"),
    ],
)
def test_what_the_hub_lacks_is_named(library, source, cause):
    with pytest.raises(DownloadFailed, match=cause):
        pull(library, source)


def test_an_unreachable_hub_names_the_mirror_and_the_local_file(library, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://user:secret@127.0.0.1:{free_port()}/")
    with pytest.raises(DownloadFailed, match=rf"HF_ENDPOINT.*{MODEL.file}.*--model_name_or_path") as failure:
        pull(library)
    assert "secret" not in str(failure.value)


def test_a_mirror_with_no_scheme(library, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "127.0.0.1")
    with pytest.raises(SetupError, match="whole address"):
        pull(library)


def test_offline_asks_nothing_of_the_hub(library, hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadFailed, match="HF_HUB_OFFLINE"):
        pull(library)
    assert hub.requests == []


def test_a_full_disk_is_found_before_the_first_byte(library, hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1000))
    with pytest.raises(DownloadFailed, match="--data_dir"):
        pull(library)
    assert hub.transfers == []


def test_every_part_of_a_split_model_arrives(library, hub):
    for number in (1, 2):
        hub.add("fan/big", f"q8/big-0000{number}-of-00002.gguf", DATA[number:])
    source = HubModel.parse("fan/big/q8/big-00001-of-00002.gguf")
    interrupt(library, source)
    assert not library.find(source.name).complete
    pull(library, source)
    (model,) = library.stored()
    assert model.complete and [file.read_bytes() for file in model.files] == [DATA[1:], DATA[2:]]


def test_a_checkpoint_is_a_model_only_once_it_is_whole(library, hub):
    files = {"config.json": b"{}", "model.safetensors": DATA, "pytorch_model.bin": b"x", "../out.json": b"{}"}
    for name, data in files.items():
        hub.add("fan/tuned", name, data)
    interrupt(library, HubModel("fan/tuned"))
    assert not library.find("fan/tuned").complete
    folder = pull(library, HubModel("fan/tuned"))
    assert library.find("fan/tuned").complete
    assert sorted(file.name for file in folder.parent.rglob("*.*")) == ["config.json", "model.safetensors"]


def test_a_repository_of_gguf_files_lists_them(library):
    with pytest.raises(SetupError, match=f"{MODEL.repository}/{MODEL.file}"):
        pull(library, HubModel(MODEL.repository))


@pytest.mark.parametrize("name", ["../a/b.gguf", "a/b/../../../c.gguf", "/a/b/c.gguf", "C:/a/b.gguf", "a/b.gguf", "a"])
def test_a_path_is_not_a_name_on_the_hub(name):
    assert HubModel.parse(name) is None


def test_a_proxy_of_an_unknown_kind_is_a_failed_download(library, monkeypatch):
    (file,) = look_up(SOURCE)
    monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{free_port()}")  # As GNOME spells it.
    with pytest.raises(DownloadFailed, match="the proxy's HTTP port"):
        download(SOURCE.origin, [(file, library.path_of(SOURCE))], lambda done, total: None)


def test_a_hub_that_fails_to_list_a_checkpoint_is_named_unless_its_weights_are_cached(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.list_repo_files", lambda *_, **__: httpx.get(f"{hub.url}/x").raise_for_status()
    )
    model, cache = replace(scripted_model(), source="owner/name"), tmp_path / "hub cache" / "models--owner--name"
    for folder in (cache / "refs", snapshot := cache / "snapshots" / "abc"):
        folder.mkdir(parents=True)
    (cache / "refs" / "main").write_text("abc", encoding="ascii")
    (snapshot / "config.json").touch()
    with pytest.raises(SetupError, match=r"could not be downloaded \(it answered with status 404"):
        weights.download(model, None)
    (snapshot / "model.safetensors").touch()
    assert weights.download(model, None) == snapshot
