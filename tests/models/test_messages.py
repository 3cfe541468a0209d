"""Real failures of choosing, downloading and fitting a model, as a reader of Chinese gets them."""

import json
import re
from collections import namedtuple

import polib
import pytest

from sakura.errors import SakuraError
from sakura.i18n.catalog import CHINESE
from sakura.infers.registry import make_plan
from sakura.models.choice import choose
from sakura.models.downloads.hub import HubModel
from sakura.models.folder import read_checkpoint
from sakura.models.gguf.identify import read_gguf
from sakura.models.sizing.advice import advise
from sakura.models.sizing.fit import fit_llamacpp, fit_vllm
from sakura.settings import Settings
from tests.engines.test_gguf import SAKURA, write
from tests.models.machines import gguf_bytes, machine, release
from tests.models.wording import in_chinese
from tests.support.programs import ROOT, free_port

SEVEN, FOURTEEN = release("sakura-7b-v1.0-iq4xs"), release("sakura-14b-v1.0-q6k")


def failure(work, *arguments, **options):
    with pytest.raises(SakuraError) as raised:
        work(*arguments, **options)
    return raised.value.message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "不存在"),
        (lambda whole: b"<html>", "不是 GGUF 文件"),
        (lambda whole: whole[:100], "文件头已损坏"),
        (lambda whole: whole[:-100], "不完整"),
        (lambda whole: gguf_bytes(), "不是语言模型"),
    ],
)
def test_a_bad_model_file(tmp_path, content, cause):
    whole, path = write(tmp_path / SAKURA).read_bytes(), tmp_path / "模型.gguf"
    if content:
        path.write_bytes(content(whole))
    assert all(cause in shown and "请" in shown for shown in in_chinese(failure(read_gguf, path, None, [])))


def test_a_folder_that_is_no_model(tmp_path):
    terminal, page = in_chinese(failure(read_checkpoint, Settings(model_name_or_path=str(tmp_path)), []))
    assert "--model_name_or_path" in terminal and "“模型列表”" in page


def test_several_problems_at_once(tmp_path):
    path = write(tmp_path / "renamed.gguf")
    settings = Settings(model_name_or_path=str(path), llama_server=tmp_path / "nowhere", enforce_eager=True)
    terminal, page = in_chinese(failure(make_plan, settings))
    assert len(terminal.splitlines()) == 3 and "--enforce_eager" in terminal and "改回发布时的名字" in page


@pytest.mark.parametrize("cards", [(), (2,), (4,), (24,)])
@pytest.mark.parametrize("ram", [1, 32])
def test_the_advice(cards, ram):
    in_chinese(advise(machine(*cards, ram=ram)).reason)


def test_the_reason_for_a_choice(library, twelve_gigabytes):
    reason = choose(Settings(), library).reason
    assert "推荐使用 sakura-14b-v1.0-iq4xs" in in_chinese(reason)[0]


@pytest.mark.parametrize(
    ("fit", "hardware", "options"),
    [
        (fit_llamacpp, machine(ram=4), {}),
        (fit_llamacpp, machine(8), {"gpu_layers": -1, "reserve_vram": 1}),
        (fit_vllm, machine(8), {}),
    ],
)
def test_a_model_that_does_not_fit(fit, hardware, options):
    _, page = in_chinese(failure(fit, FOURTEEN.shape, FOURTEEN.size, hardware, **options))
    assert "模型约需" in page and "换一个更小的模型" in page


def test_a_model_that_fits_only_in_part():
    assert "速度较慢" in in_chinese(fit_llamacpp(FOURTEEN.shape, FOURTEEN.size, machine(8)).warning)[0]


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        ("unreachable", "无法建立连接"),
        ("missing", "没有这个文件"),
        ("cut", "会保留"),
        ("corrupt", "已被删除"),
        ("full", "空间不足"),
    ],
)
def test_a_failed_download(hub, library, monkeypatch, mishap, cause):
    hub.add(SEVEN.repository, "other.gguf" if mishap == "missing" else SEVEN.file, bytes(range(256)) * 100)
    hub.corrupt, hub.cut_after = mishap == "corrupt", [100, 0, 0, 0] * (mishap == "cut")
    if mishap == "unreachable":
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    if mishap == "full":
        monkeypatch.setattr("shutil.disk_usage", lambda folder: namedtuple("Usage", "free")(0))
    terminal, page = in_chinese(failure(library.pull, HubModel.of(SEVEN), lambda done, total: None))
    assert cause in terminal and "--" in terminal and cause in page and "“重试”" in page


def test_every_control_that_a_fix_names_is_on_the_page():
    files = (ROOT / "sakura" / "web" / "words").glob("*.zh.json")
    controls = {words for file in files for words in json.loads(file.read_bytes()).values()}
    entries = [entry for name in ("switcher", "models", "infers") for entry in polib.pofile(CHINESE / f"{name}.po")]
    named = {name for entry in entries for name in re.findall("[点在从择]“(.+?)”", entry.msgstr)}
    assert "重试" in named and named <= controls
