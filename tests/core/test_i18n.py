"""A message is English until it is localized, wherever it has been meanwhile."""

import copy
import json
import pickle

import pytest

from sakura.errors import FileError, SetupError, TooLong
from sakura.i18n import (
    Audience,
    catalog,
    first_line,
    join,
    listed,
    localize,
    msg,
    plural,
    recognized,
    sentences,
    verbatim,
)

CHINESE = Audience("zh")
WORDS = {
    ", ": "、",
    "{name} cannot be read: {cause}.": "无法读取 {name}：{cause}。",
    "{name} cannot be read: it is empty.": "{name} 是空的。",
    "{count} line": "{count} 行",
    "{count} lines": "{count} 行",
    "{count} characters": "{count} 字",
    "Permission denied": "没有权限",
    "Try again.": "请重试。",
    "Write {{}} in {name} instead.": "请在 {name} 中改写为 {{}}。",
}


@pytest.fixture
def words(monkeypatch):
    monkeypatch.setattr(catalog, "chinese", lambda: WORDS)
    for cached in ("match", "_patterns"):
        monkeypatch.setattr(catalog, cached, getattr(catalog, cached).__wrapped__)


def unreadable(name="a.txt"):
    return msg("{name} cannot be read: {cause}.", name=name, cause=PermissionError("Permission denied"))


def test_a_message_is_its_english_text(words):
    assert unreadable() == "a.txt cannot be read: Permission denied."
    assert json.dumps(unreadable()) == '"a.txt cannot be read: Permission denied."'
    assert localize(unreadable(), CHINESE) == "无法读取 a.txt：没有权限。"
    assert type(localize(unreadable(), Audience())) is type(localize(verbatim("a"), CHINESE)) is str


@pytest.mark.parametrize("name", ["Try again.", "{cause}", "{0.__class__}", "%s"])
def test_a_users_text_is_never_taken_for_a_message(words, name):
    expected = f"无法读取 {name}：没有权限。"
    assert localize(unreadable(name), CHINESE) == expected
    assert localize(recognized(str.__str__(unreadable(name))), CHINESE) == expected
    assert localize(name, CHINESE) == localize(verbatim(name), CHINESE) == name


@pytest.mark.parametrize("carry", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_an_error_keeps_its_message_across_processes(words, carry):
    error = carry(FileError(sentences(unreadable(), "", msg("Try again.")), reason="unreadable"))
    assert str(error) == "a.txt cannot be read: Permission denied. Try again."
    assert localize(error.message, CHINESE) == "无法读取 a.txt：没有权限。请重试。"


def test_each_problem_of_a_set_up_is_localized(words):
    assert localize(SetupError(unreadable(), msg("Try again.")).message, CHINESE).splitlines()[1] == "请重试。"


def test_a_first_line_is_still_a_message(words):
    line = first_line(FileError(join("\n", [unreadable(), "the engine's output"])))
    assert (line, localize(line, CHINESE)) == (unreadable(), "无法读取 a.txt：没有权限。")


def test_lists_and_plurals(words):
    counts = listed(plural("{count} line", "{count} lines", n, count=f"{n:,}") for n in (1, 2000))
    assert (counts, localize(counts, CHINESE)) == ("1 line, 2,000 lines", "1 行、2,000 行")
    assert localize(join("\n", []), CHINESE) == ""
    assert localize(join(" ", ["朝だ。", "->"]), Audience()) == "朝だ。 ->"


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("a.txt cannot be read: it is empty.", "a.txt 是空的。"),
        ("a\nb cannot be read: a new cause.", "无法读取 a\nb：a new cause。"),
        ("Write {} in a.json instead.", "请在 a.json 中改写为 {}。"),
        ("A new cause. Try again.\nTry again. Try again. Or not.", "A new cause. 请重试。\n请重试。请重试。Or not."),
        ("A wording that no catalog has.", "A wording that no catalog has."),
        ("He wrote three lines", "He wrote three lines"),
        ("1,200 characters", "1,200 字"),
        ("Invalid control characters", "Invalid control characters"),
    ],
)
def test_stored_english_is_translated_where_it_is_known_and_otherwise_shown(words, stored, shown):
    assert localize(recognized(stored), CHINESE) == shown
    assert localize(recognized(stored), Audience()) == stored


def test_an_error_of_a_chinese_windows_brings_no_second_full_stop():
    text = msg("Cannot read {path} ({cause}).", path="完。", cause=recognized("拒绝访问。"))
    assert localize(text, Audience("zh")) == "无法读取 完。（拒绝访问）。"


def test_the_page_is_told_of_no_flag():
    message = TooLong.counted(9000, 8192).message
    for language in ("en", "zh"):
        assert "--max_model_len" in localize(message, Audience(language))
        assert "--" not in localize(message, Audience(language, page=True))
    assert "8192 个" in localize(message, CHINESE)


@pytest.mark.parametrize(
    "stored",
    [
        "Generation failed: CUDA out of memory. Lower --max_concurrency or --max_model_len.",
        "The request hung: it got no token for 60 seconds. If the engine is only that slow, raise --hang_timeout.",
        "Vol. 1.ks is not utf-8 text (byte 3). Save it as UTF-8, or set --encoding.",
    ],
)
def test_nor_is_it_by_a_message_that_was_stored(stored):
    message = recognized(stored)
    assert localize(message, Audience()) == stored and "--" in localize(message, CHINESE)
    assert "--" not in localize(message, Audience("zh", page=True))
    for_the_page = localize(message, Audience(page=True))
    assert "--" not in for_the_page and for_the_page.startswith(stored.rpartition(". ")[0] + ". ")
