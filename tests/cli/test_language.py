"""Where the terminal's language comes from, and what it does to the log."""

import ctypes
import json
import logging
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from sakura.cli import serve
from sakura.cli.shared.flags import Parser
from sakura.errors import SetupError
from sakura.i18n import msg, system
from sakura.utils import logs
from tests.support.programs import ROOT


@pytest.fixture
def spoken(sakura):
    """The language of an error that comes after the settings are read, and of one that comes before."""

    def spoken(*flags):
        errors = [sakura("models", "remove", *flags, *more, status=2, named=False).err for more in ([], ["--nope"])]
        (prefix,) = {error[:2] for error in errors}
        return {"错误": "zh", "er": "en"}[prefix]

    return spoken


def test_each_source_outranks_those_before_it(spoken, monkeypatch):
    assert spoken() == "en"
    for variable, value in [("LANG", "zh_CN.GBK"), ("LC_MESSAGES", "en_GB"), ("LC_ALL", "zh_TW"), ("LANGUAGE", "en")]:
        monkeypatch.setenv(variable, value)
        assert spoken() == value[:2], variable
    Path("c.yaml").write_text("language: zh-CN", encoding="utf-8")
    assert spoken("--config", "c.yaml") == "zh"
    monkeypatch.setattr(os, "environ", dict(os.environ, SAKURA_CONFIG="c.yaml"))  # .env is exported into it.
    assert spoken() == "zh"
    Path(".env").write_text("SAKURA_LANGUAGE=en", encoding="utf-8")
    assert spoken() == "en"
    os.environ["SAKURA_LANGUAGE"] = "zh"
    assert spoken() == "zh"
    assert spoken("--language", "en") == spoken("--language=auto") == "en"


@pytest.mark.parametrize(("value", "expected"), [("ja:zh_CN:en", "zh"), ("fr", "en"), ("C", "en"), ("", "zh")])
def test_the_first_language_of_the_list_that_we_have(spoken, monkeypatch, value, expected):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    monkeypatch.setenv("LANGUAGE", value)
    assert spoken() == expected


@pytest.mark.parametrize("name", ["zh", "ZH", "zh_CN", "zh-CN", "zh-Hans", "zh_CN.UTF-8", "cn", "Chinese", "中文"])
def test_the_spellings_that_people_type(spoken, name):
    assert spoken("--language", name) == "zh"


@pytest.mark.parametrize(("identifier", "expected"), [(0x0804, "zh"), (0x0404, "zh"), (0x0411, "en"), (0x0409, "en")])
def test_windows_display_language_comes_last(monkeypatch, identifier, expected):
    kernel32 = SimpleNamespace(GetUserDefaultUILanguage=lambda: identifier)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel32), raising=False)
    monkeypatch.setattr(system, "sys", SimpleNamespace(platform="win32"))
    assert system.system_language() == "en"
    monkeypatch.delenv("LANG")
    assert system.system_language() == expected


@pytest.mark.parametrize(
    "line", ["--language zh models remove", "--language=zh models remove", "models --language zh remove"]
)
def test_the_flag_may_stand_before_the_command(sakura, line):
    assert "请指定要删除的模型" in sakura(*line.split(), status=2, named=False).err


def test_a_language_that_we_lack_is_refused(sakura):
    assert (
        "--language has a bad value 'ja': it must be zh"
        in sakura("models", "--language", "ja", status=2, named=False).err
    )


def test_a_config_files_own_fault_is_told_in_its_language(sakura):
    Path("c.yaml").write_bytes("# 这是我的设置文件，请不要删除\nlanguage: zh\nprot: 1".encode("gbk"))
    errors = sakura("--config", "c.yaml", status=2).err
    assert "错误：c.yaml 中的 prot 不是可用的设置。你是不是想写 port？" in errors
    assert errors.count("Reading c.yaml") == 1


def test_vllms_flag_of_a_like_name_is_passed_on():
    flags, _ = Parser("serve", "", serve.GROUPS).read(["--language-model-only"])
    assert flags == {"engine_args__language_model_only": True}


@pytest.mark.parametrize("script", ["server.py", "translate_novel.py"])
@pytest.mark.parametrize(("code_page", "written"), [("cp1252", "utf-8"), ("cp932", "utf-8"), ("gbk", "gbk")])
def test_a_pipe_gets_readable_chinese_in_any_code_page(tmp_path, script, code_page, written):
    variables = os.environ | {"LANG": "zh_CN.UTF-8", "PYTHONIOENCODING": code_page}
    command = [sys.executable, ROOT / script, "--a小说", "--a小说", "--text_length", "0"]
    errors = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True).stderr.decode(written)
    assert "WARNING --a小说 is given more than once" in errors
    assert "错误：--text_length 的值 '0' 有误：必须大于或等于 1。" in errors


@pytest.fixture
def logged(sakura, capsys):
    def logged(form, language):
        logs.configure("info", form, language)
        log = logging.getLogger("sakura.test")
        log.info("Using %s", "a")
        log.info(msg("Wrote {path}", path="100%s.txt"))
        log.warning("%s", SetupError(msg("No model is loaded.")))
        log.error("What no catalog has")
        logging.captureWarnings(False)
        return capsys.readouterr().err.splitlines()

    return logged


def test_the_log_stays_english_and_a_message_follows_it_in_chinese(logged):
    assert [line.split(" ", 2)[2] if line[0].isdigit() else line for line in logged("text", "zh")] == [
        "INFO Using a",
        "INFO Wrote 100%s.txt",
        "已写入 100%s.txt",
        "WARNING No model is loaded.",
        "警告：还没有加载模型。",
        "ERROR What no catalog has",
    ]
    assert len(logged("text", "en")) == 4


def test_a_json_log_gets_nothing_but_english_json(logged):
    messages = [json.loads(line)["message"] for line in logged("json", "zh")]
    assert messages == ["Using a", "Wrote 100%s.txt", "No model is loaded.", "What no catalog has"]
