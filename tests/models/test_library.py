"""The models on disk, the choice among them, and `sakura models`."""

import pytest

from sakura.cli import main
from sakura.errors import SetupError
from sakura.models.choice import choose
from sakura.settings import Settings
from tests.models.machines import release
from tests.support.systems import needs_links

pytestmark = pytest.mark.usefixtures("twelve_gigabytes")

SEVEN, FOURTEEN = release("sakura-7b-v1.0-iq4xs"), release("sakura-14b-v1.0-iq4xs")


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"weights")
    return folder / names[0]


def cached(tmp_path, repository, *names):
    return put(tmp_path / "hub cache" / f"models--{repository.replace('/', '--')}" / "snapshots" / "abc", *names)


def chosen(library, name=None, **options):
    return choose(Settings(model_name_or_path=name, **options), library)


def test_what_is_on_disk_is_listed(library, tmp_path, capsys):
    put(library.folder, SEVEN.file.upper(), "我的/my [model].gguf", "notes.txt", "awq/config.json", "awq/a.safetensors")
    cached(tmp_path, FOURTEEN.repository, FOURTEEN.file)
    cached(tmp_path, "SakuraLLM/Sakura-13B-GPTQ", "config.json", "model.safetensors")
    cached(tmp_path, "SakuraLLM/only-looked-at", "config.json")
    cached(tmp_path, "other/model", "other.gguf")
    names = {SEVEN.name, "我的/my [model].gguf", "awq", FOURTEEN.name, "SakuraLLM/Sakura-13B-GPTQ"}
    assert {model.name for model in library.stored()} == names
    assert main(["models", "list"]) == 0
    listing = capsys.readouterr().out
    assert all(name in listing.partition("Released")[0] for name in names)
    assert "CC BY-NC-SA" in listing and f"{FOURTEEN.name} is advised" in listing


@pytest.mark.parametrize(
    "name",
    [
        "sakura-14b-v1.0-iq4xs",
        "Sakura-14B-v1.0-IQ4_XS",
        "sakura-14b-v1.0",
        FOURTEEN.file,
        FOURTEEN.repository,
        f"{FOURTEEN.repository}/{FOURTEEN.file}",
    ],
)
def test_a_release_goes_by_several_names(library, name):
    choice = chosen(library, name)
    assert choice.download.release == FOURTEEN
    path = put(library.folder, FOURTEEN.file)
    assert choice.settings.model_name_or_path == str(path)
    assert chosen(library, name).settings == choice.settings and chosen(library, name).download is None


def test_a_family_means_its_file_on_disk(library, tmp_path):
    path = cached(tmp_path, FOURTEEN.repository, release("sakura-14b-v1.0-q6k").file)
    choice = chosen(library, "sakura-14b-v1.0")
    assert (choice.settings.model_name_or_path, choice.download) == (str(path), None)


def test_paths_hub_ids_and_tags_are_left_alone(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(tmp_path, SEVEN.file, "models/a/b.gguf")
    for options in (
        {"model_name_or_path": SEVEN.file},
        {"model_name_or_path": "models/a/mistyped.gguf"},
        {"model_name_or_path": "owner/checkpoint", "revision": "v2"},
        {"model_name_or_path": SEVEN.name, "ollama": True},
        {"vllm": True},
    ):
        choice = choose(Settings(**options), library)
        assert (choice.settings, choice.download) == (Settings(**options), None)


def test_mistakes_in_a_name_are_explained(library):
    with pytest.raises(SetupError, match=f"Did you mean {SEVEN.name}"):
        chosen(library, "sakura-7b")
    with pytest.raises(SetupError, match="Leave out --vllm"):
        chosen(library, SEVEN.name, vllm=True)


def test_with_no_name_the_disk_comes_before_a_download(library):
    assert chosen(library).download.release == FOURTEEN and "RTX 12" in chosen(library).reason
    own = put(library.folder, "own.gguf")
    assert chosen(library).settings.model_name_or_path == str(own)
    put(library.folder, release("sakura-14b-v1.0-q6k").file, SEVEN.file)
    choice = chosen(library)
    assert (choice.name, choice.download) == (SEVEN.name, None) and "own.gguf" in choice.reason
    library.note_used(own)
    assert chosen(library).name == "own.gguf"


@pytest.mark.parametrize("spoil", [lambda data: data[: len(data) // 2], lambda data: bytes(len(data))])
def test_pull_mends_a_cut_or_blank_file_which_is_then_used_offline_and_removed(library, hub, capsys, gguf_model, spoil):
    hub.add(SEVEN.repository, SEVEN.file, data := gguf_model.read_bytes())
    (library.folder / SEVEN.file).write_bytes(spoil(data))
    assert main(["models", "pull", "sakura-7b-v1.0"]) == 0
    output = capsys.readouterr()
    assert output.out.strip() == str(library.folder / SEVEN.file) and "CC BY-NC-SA" in output.err
    assert (library.folder / SEVEN.file).read_bytes() == data
    hub.requests.clear()
    assert main(["models", "pull", SEVEN.name]) == 0 and chosen(library, SEVEN.name).download is None
    assert hub.requests == []
    assert main(["models", "remove", SEVEN.name]) == 0 and library.stored() == []


def test_pull_with_no_name_needs_a_yes(library, hub, capsys):
    hub.add(FOURTEEN.repository, FOURTEEN.file, b"weights")
    assert main(["models", "pull"]) == 2 and "--yes" in capsys.readouterr().err
    assert hub.requests == []
    assert main(["models", "pull", "--yes"]) == 0 and library.find(FOURTEEN.name).complete


def test_remove_takes_only_the_models_own_files(library):
    put(library.folder, "a/b/m-00001-of-00002.gguf", "a/b/m-00002-of-00002.gguf", "a/other.gguf", "a/notes.txt")
    assert main(["models", "remove", "a/b/m-00001-of-00002.gguf"]) == 0
    assert sorted(path.name for path in (library.folder / "a").iterdir()) == ["notes.txt", "other.gguf"]


def test_remove_reaches_nothing_outside_the_folder(library, tmp_path, capsys):
    outside, shared = put(tmp_path / "data", "outside.gguf"), cached(tmp_path, SEVEN.repository, SEVEN.file)
    for name in (str(outside), "../outside.gguf", "..", ".", "", SEVEN.name):
        assert main(["models", "remove", name, "--yes"]) == 2
    assert outside.exists() and shared.exists() and "hf cache rm" in capsys.readouterr().err


@needs_links
def test_removing_a_link_keeps_its_target(library, tmp_path):
    target = put(tmp_path / "elsewhere", "model.gguf")
    (library.folder / "link.gguf").symlink_to(target)
    (library.folder / "folder").symlink_to(target.parent)
    assert main(["models", "remove", "folder/model.gguf"]) == 2
    assert main(["models", "remove", "link"]) == 0
    assert target.exists() and not (library.folder / "link.gguf").is_symlink()


def test_a_folder_of_gguf_files_is_not_called_a_broken_checkpoint(tmp_path, capsys):
    (tmp_path / "a.gguf").touch()
    assert main(["serve", "--listen", "127.0.0.1:0", "-m", str(tmp_path)]) == 2
    assert "folder of GGUF files" in capsys.readouterr().err
