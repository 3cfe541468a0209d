"""Warnings and errors in Chinese. A warning is stored as its English, and has to be known again by that."""

import re

import pytest

from sakura.errors import FileError
from sakura.i18n import Audience, localize, recognized
from sakura.translate import Glossary, GuardWarning, Rules
from sakura.translate.guard import checks
from sakura.translate.guard.original import Original
from sakura.types import Term
from tests.support.scripted import Scripted
from tests.translate.helpers import translate

CHINESE, ON_PAGE = Audience("zh"), Audience("zh", page=True)
ENGLISH = re.compile("[A-Za-z]+ [a-z]+")

RELEASED = [
    "The model repeated itself, and was stopped.",
    "The model repeated itself.",
    "The model wrote far more than the source holds, and was stopped.",
    "The model went on after the last line, which was left out.",
    "The model returned nothing.",
    "The reply reached the token limit before it was complete.",
    "The reply's lines seem to be out of step with the source's.",
    "The reply does not match the source line.",
    "The reply has lost marks of the source, has additions, or is in the wrong script.",
    "The source has 1 line(s) to translate, but the reply has 3.",
    "The line does not fit in the model's context. Raise --max_model_len.",
    "The translation is the same as that of another, different line.",
    "The translation is far longer than its source.",
    "The translation is far shorter than its source.",
    "Japanese is left in the translation: です",
    "The number 1,500 is changed or missing.",
    "ソラ is not translated as 索拉.",
    "The control code {0} is missing.",
    r"The control code \C[2] was added.",
    "The control codes are out of order.",
]
FAULTY = {
    "codes": ("{0}が来た", "来了"),
    "length": ("朝だ", "早上" * 20),
    "kana": ("朝です", "早上です"),
    "language": ("朝です", "It is morning"),
    "refusal": ("彼女は静かに服を脱いだ", "抱歉，我无法翻译。"),
    "garbled": ("朝です", "早\ufffd"),
    "speech": ("「朝だ」と言った", "说是早上"),
    "numbers": ("報酬は1500円", "报酬是150日元"),
    "terms": ("ソラが来た", "天空来了"),
}


@pytest.mark.parametrize("english", RELEASED)
def test_a_warning_that_a_release_stored_is_shown_in_chinese(english):
    message = recognized(english)
    assert localize(message, Audience()) == english
    assert not ENGLISH.search(localize(message, CHINESE))
    assert not re.search(f"{ENGLISH.pattern}|--", localize(message, ON_PAGE))


@pytest.mark.parametrize("check", checks.CHECKS, ids=lambda check: check.__name__)
def test_each_checks_warning_reads_the_same_after_it_was_stored(check):
    source, reply = FAULTY[check.__name__]
    [doubt] = checks.inspect(Original(source, glossary=Glossary([Term("ソラ", "索拉")])), reply, [check])
    assert not ENGLISH.search(chinese := localize(doubt.message, CHINESE))
    assert localize(recognized(localize(doubt.message, Audience())), CHINESE) == chinese


def test_so_does_each_fixed_warning():
    messages = [value.message for value in vars(checks).values() if isinstance(value, GuardWarning)]
    stored = [recognized(localize(message, Audience())) for message in messages]
    assert [localize(text, ON_PAGE) for text in stored] == [localize(text, ON_PAGE) for text in messages] != []


def test_a_translated_lines_warning_names_its_number_in_chinese():
    [line] = translate(Scripted("报酬是150日元"), ["報酬は1500円"])
    assert [localize(doubt.message, CHINESE) for doubt in line.warnings] == [
        "原文中的数字 1500 在译文中被改动或遗漏了。"
    ]


@pytest.mark.parametrize("rule", ["保留这个", "before => 新", "off 引号", "after 学姐"])
def test_a_bad_rule_is_explained_in_chinese(rule):
    with pytest.raises(FileError) as caught:
        Rules.parse(f"# 注释\n{rule}")
    chinese = localize(caught.value.message, ON_PAGE)
    assert chinese.startswith("规则第 2 行有误：") and not ENGLISH.search(chinese)
