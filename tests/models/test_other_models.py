"""Models outside the catalog, which are prompted through their own chat templates."""

import json

import pytest

from sakura.errors import BadRequest
from sakura.models.folder import read_checkpoint
from sakura.settings import Settings
from sakura.types import Message

ANY_TURNS = "{% for turn in messages %}[{{ turn.role }}]{% endfor %}"
USER_FIRST = "{% if messages[0].role != 'user' %}{{ raise_exception('The user begins') }}{% endif %}" + ANY_TURNS


@pytest.fixture
def identify(tmp_path):
    def identify(template, problems):
        (tmp_path / "config.json").write_text(json.dumps({"model_type": "gemma"}), encoding="utf-8")
        (tmp_path / "chat_template.jinja").write_text(template, encoding="utf-8")
        return read_checkpoint(Settings(model_name_or_path=str(tmp_path)), problems).profile

    return identify


@pytest.mark.parametrize(("template", "prompt"), [(ANY_TURNS, "[system][assistant][user]"), (USER_FIRST, "[user]")])
def test_a_translation_is_asked_for_in_the_turns_that_the_template_takes(identify, template, prompt):
    profile = identify(template, problems := [])
    assert profile.chat.render(profile.prompt.messages("猫", history="狗")) == prompt
    assert problems == []


def test_a_clients_turns_are_refused_in_the_templates_words(identify):
    with pytest.raises(BadRequest, match="The user begins"):
        identify(USER_FIRST, []).chat.render([Message("system", "a"), Message("user", "b")])


@pytest.mark.parametrize("template", ["{% unknown %}", "{{ messages[0].content + nothing.here }}"])
def test_a_template_that_cannot_run_is_a_refusal_and_no_traceback(identify, template):
    identify(template, problems := [])
    assert len(problems) == 1 and "--model_version" in problems[0]
