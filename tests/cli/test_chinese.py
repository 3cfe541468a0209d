"""What each command prints to a user who reads no English."""

import ast
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from sakura import runtime
from sakura.cli import COMMANDS, main
from sakura.cli.doctor import trial
from sakura.cli.shared.layout import wrap
from sakura.i18n import verbatim
from sakura.translate import Fault
from tests.cli.helpers import assert_chinese
from tests.support.programs import ROOT

BOOK = ["ルカは頷いた。", "ルカは｜猫《ねこ》が好きだ。", "朝だ。"]
SUMMARY = "Files written: 1 of 1. Segments: 3, of which 0 doubtful and 0 untranslated."


@pytest.fixture(autouse=True)
def chinese(sakura, monkeypatch):
    monkeypatch.setattr(runtime, "make_plan", sakura.plan)
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")


def test_only_the_terminal_module_prints():
    calls = [
        (path.name, ast.unparse(node.func))
        for path in (ROOT / "sakura" / "cli").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
    ]
    assert {name for name, call in calls if call in ("print", "input") or call.endswith(".write")} == {"terminal.py"}


@pytest.mark.parametrize("words", [["--help"], ["--language", "zh", "-h"], ["--help", "--language", "zh"]])
def test_the_list_of_commands(sakura, words):
    listing = sakura(*words).out
    assert listing.startswith("用法：sakura") and all(f"\n  {name} " in listing for name in COMMANDS)
    assert_chinese(listing)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_is_chinese_and_fits_the_terminal(sakura, command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    with pytest.raises(SystemExit):
        main([command, "--help"])
    text = capsys.readouterr().out
    assert text.startswith(f"用法：sakura {command} ")
    assert_chinese(text)
    for line in text.splitlines():
        assert cell_len(line) <= 80 and not line.lstrip().startswith(tuple("，。、：；）"))
        assert not (line.endswith(":") and line.isascii()) or line == "vLLM:"


def test_wrapping_keeps_words_whole_and_punctuation_with_its_character():
    assert wrap(verbatim("请用 --data_dir 指定（别的）文件夹。"), 10) == [
        "请用",
        "--data_dir",
        "指定（别",
        "的）文件",
        "夹。",
    ]
    assert wrap(verbatim("one two https://example.com/long"), 7) == ["one two", "https://example.com/long"]


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("translat", 2, "没有 translat 这个命令"),
        ("serve --port", 2, "--port 有误：后面缺少一个值"),
        ("serve --port x --listen y --log_format z", 2, "--port 的值 'x' 有误：必须是整数"),
        ("serve --auth secret", 2, "--auth 的值有误"),
        ("serve --open=1", 2, "它是开关"),
        ("serve book.txt", 2, "多余的参数：book.txt"),
        ("serve --engine_args {a}", 2, "不符合 JSON 格式"),
        ("serve --lora_modules a", 2, "每个适配器"),
        ("serve --config absent.yaml", 1, "文件或文件夹不存在"),
        ("translate", 2, "没有 data.txt"),
        ("translate absent.txt", 1, "absent.txt"),
        ("translate a.txt --bilingaul", 2, "你是不是想写 --bilingual？"),
        ("translate a.txt --encoding x", 2, "没有这种编码"),
        ("names", 2, "请指定要读取的文件"),
        ("names a.txt --limit x", 2, "'x' 不是整数"),
        ("export 甲 -o a.xlsx", 2, "没有名为“甲”的项目"),
        ("import absent.csv", 1, "absent.csv"),
        ("import --undo", 1, "导入"),
        ("import a --port 1", 2, "属于其他命令"),
        ("models fetch", 2, "不能是 'fetch'"),
        ("models remove x", 2, "没有模型 x"),
        ("engine", 2, "缺少必需的参数"),
        ("engine remove", 2, "只有 GPU 引擎可以移除"),
        ("bench --streams 0", 2, "不是大于 0 的整数"),
        ("bench ftp://a", 2, "这不是服务器地址"),
        ("runpod --test_input 1", 2, "JSON 对象"),
    ],
)
def test_failures(sakura, line, status, words):
    errors = sakura(*line.split(), status=status, named=False).err
    assert words in errors
    assert_chinese(errors)


def test_a_script_still_finds_the_summary_last_and_a_terminal_gets_chinese_alone(sakura, write, monkeypatch):
    write("a.txt", BOOK)
    piped = sakura("translate", "a.txt")
    *report, last = piped.out.splitlines()
    assert last == SUMMARY and "共 3 行，其中 0 行有警告" in report[-1] and "第 2 行" in report[0]
    assert "已写入 a_translated.txt" in piped.err
    assert_chinese("\n".join(report) + "\n" + piped.err)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert sakura("translate", "a.txt").out.splitlines() == report
    assert sakura("translate", "a.txt", "--language", "en").out.splitlines()[1:] == [SUMMARY]


def test_untranslated_lines_are_explained(sakura, write):
    write("a.txt", BOOK)
    sakura.reply = lambda prompt, sampling: ""
    report = sakura("translate", "a.txt", status=3).out.splitlines()
    assert report[0].startswith("a.txt，第 1 行：未译出：")
    assert_chinese("\n".join(line for line in report if not line.startswith("Files written: ")))


def test_names_export_and_import(sakura, write):
    write("a.txt", BOOK)
    outputs = [sakura("names", "a.txt", "--scan_only")]
    sakura("translate", "a.txt", "--project", "甲")
    outputs.append(sakura("export", "甲", "-o", "a.csv", named=False))
    Path("terms.csv").write_text("ルカ,卢卡\n", encoding="utf-8")
    for words in (["terms.csv", "--dry_run"], ["terms.csv"], ["--undo"], ["a.csv"]):
        outputs.append(sakura("import", *words, "--project", "甲", named=False))
    assert "改动：术语 ルカ：-> 卢卡" in outputs[3].out and "术语表已导入到项目“甲”。" in outputs[3].out
    for output in outputs:
        assert_chinese(output.out + output.err)


def test_the_list_of_models_is_aligned_by_width(sakura):
    listing = sakura("models", named=False).out
    assert_chinese(listing)
    heading, *rows = listing.split("\n\n")[1].splitlines()[1:]
    columns = {cell_len(row.replace("游戏", "小说").partition("小说")[0]) for row in rows}
    assert columns == {cell_len(heading.partition("适合")[0])}


def test_doctor(sakura):
    report = sakura("doctor", "--port", "0", named=False).out
    assert "\n硬件\n  正常     CPU" in report and "没有发现问题" in report
    assert_chinese(report)


def test_doctors_trial(sakura):
    report = sakura("doctor", "--port", "0").out
    assert "路并发" in report
    assert_chinese(report)


def test_doctor_has_a_name_for_every_fault():
    assert trial._FAULTS.keys() == set(Fault)


def test_bench_aligns_its_columns(sakura):
    report = sakura("bench", "--streams", "1,2", "--seconds", "1").out
    assert_chinese(report)
    assert len({cell_len(line) for line in report.split("\n\n")[1].splitlines()}) == 1


def test_a_flags_own_check_is_chinese_inside_argparses_words(sakura):
    assert sakura("bench", "--seconds", "x", status=2).err.startswith("错误：--seconds 有误：'x' 不是大于 0 的整数。")
