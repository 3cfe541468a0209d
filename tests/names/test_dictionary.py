import io
from importlib.metadata import version

import pytest

from sakura.models.downloads.files import DownloadFailed
from sakura.models.downloads.wheels import package_index
from sakura.names.dictionary import WHEEL, Dictionary
from sakura.settings import Settings
from tests.jobs.helpers import model, serving

STORY = ["三郎は笑った。", "三郎が走る。", "ルカとルカ。"]


def install(index):
    dictionary = Dictionary(Settings(package_index=index.url))
    dictionary.install(lambda done, total: None)
    return dictionary


def test_the_tests_have_the_version_that_users_get():
    assert f"-{version(WHEEL.project)}-" in WHEEL.file


def test_a_broken_download_is_resumed_and_leaves_only_the_dictionary(index):
    index.cut_after = [2000]
    path = install(index).path
    assert (index.offsets, path.read_bytes()) == ([0, 2000], b"words" * 1000)
    assert [file.name for file in path.parent.iterdir() if file.suffix != ".lock"] == [path.name]


def test_another_file_under_its_name_is_refused(index):
    index.data = index.data[::-1]
    with pytest.raises(DownloadFailed, match="damaged"):
        install(index)
    assert not Dictionary(Settings()).installed


def test_a_wheel_that_was_fetched_by_hand_needs_no_index(index):
    index.listed = False
    with pytest.raises(DownloadFailed, match="does not list") as failure:
        install(index)
    folder = Dictionary(Settings()).path.parent
    assert f"put it in {folder}" in str(failure.value)
    (folder / WHEEL.file).write_bytes(index.data)
    assert (install(index).installed, index.offsets) == (True, [])


def test_the_index_is_the_one_that_pip_is_set_to(tmp_path, monkeypatch):
    for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "pip.ini").write_text("[global]\nindex-url = https://file.invalid/simple\n", encoding="utf-8")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.ini"))
    assert package_index(Settings()) == "https://file.invalid/simple"
    monkeypatch.setenv("PIP_INDEX_URL", "https://variable.invalid/simple")
    assert package_index(Settings()) == "https://variable.invalid/simple"
    assert package_index(Settings(package_index="https://ours.invalid")) == "https://ours.invalid"


@pytest.mark.parametrize(
    ("flags", "answer", "fetched"), [([], None, False), (["--yes"], None, True), ([], "y", True), ([], "n", False)]
)
def test_the_command_fetches_it_only_after_a_yes(index, sakura, write, monkeypatch, flags, answer, fetched):
    monkeypatch.setattr("sakura.cli.names.has_terminal", lambda: answer is not None)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    result = sakura("names", write("a.txt", STORY), "--scan_only", *flags)
    assert (bool(index.offsets), "三郎" in result.out, "spelling alone" not in result.err) == (fetched,) * 3
    assert "ルカ" in result.out


def test_the_command_goes_on_without_it_if_the_download_fails(index, sakura, write):
    index.listed = False
    result = sakura("names", write("a.txt", STORY), "--scan_only", "--yes")
    assert "does not list" in result.err and "spelling alone" in result.err and "ルカ" in result.out


def test_a_server_says_whether_it_had_it_and_fetches_it_when_asked(index):
    def scan():
        found = api("POST", "names", json={"jobs": [job], "translate": False})
        return found["dictionary"]["installed"], {proposal["source"] for proposal in found["data"]}

    with serving(model(), package_index=index.url) as api:
        job = api.upload(STORY, paused="true")
        assert (scan(), index.offsets) == ((False, {"ルカ"}), [])
        assert api("POST", "names/dictionary")["installed"]
        assert scan() == (True, {"三郎", "ルカ"})
