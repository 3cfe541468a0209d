"""Turn text into chat turns, and chat turns into the prompt that a model was trained on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn, Protocol, Self

from sakura.errors import BadRequest
from sakura.i18n import msg
from sakura.types import Message, Term

_TRAINING_TAG = re.compile(r"\{%(-?)\s*(?:end)?generation\s*(-?)%\}")
"""transformers' own tag, which only marks text for training. A comment in its place trims the same white space."""


class ChatFormat(Protocol):
    @property
    def end_markers(self) -> Sequence[str]:
        """Tokens that end a reply, beside the tokenizer's own."""

    def render(self, messages: Sequence[Message], *, thinking: bool = True) -> str:
        """The prompt for the assistant's next turn. Without `thinking`, a format that can do so turns it off."""


@dataclass(frozen=True)
class Turns:
    """A catalog version's turn markers."""

    user: str
    assistant: str
    reply: str
    system: str = ""
    end_markers: Sequence[str] = ()

    def render(self, messages: Sequence[Message], *, thinking: bool = True) -> str:
        markers = {"system": self.system, "user": self.user, "assistant": self.assistant}
        return "".join([markers[role].format(content=content) for role, content in messages]) + self.reply


class ChatTemplate:
    """The Jinja chat template that any other model brings."""

    end_markers: Sequence[str] = ()

    def __init__(self, source: str, special_tokens: Mapping[str, str]) -> None:
        from datetime import datetime

        from jinja2 import TemplateError
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        def refuse(reason: str) -> NoReturn:
            raise TemplateError(reason)

        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        helpers = {"raise_exception": refuse, "strftime_now": lambda layout: datetime.now().strftime(layout)}
        source = _TRAINING_TAG.sub(r"{#\1 \2#}", source)
        self._template = environment.from_string(source, globals={**special_tokens, **helpers})

    @classmethod
    def usable(cls, source: str, special_tokens: Mapping[str, str]) -> Self | None:
        """None for a template that is damaged, or that needs more than plain Jinja."""
        from jinja2 import TemplateError

        try:
            template = cls(source, special_tokens)
        except (TemplateError, RecursionError, SyntaxError):
            return None
        return template if takes(template, "user") else None

    def render(self, messages: Sequence[Message], *, thinking: bool = True) -> str:
        turns = [message._asdict() for message in messages]
        switches = {} if thinking else {"enable_thinking": False, "thinking": False}
        try:
            return self._template.render(messages=turns, add_generation_prompt=True, **switches)
        except Exception as error:  # A template is a program, and can fail in any way.
            raise BadRequest(
                msg("The model's chat template refuses these messages: {cause}", cause=error), "messages"
            ) from error


def takes(chat: ChatFormat, *roles: str) -> bool:
    """Whether a format allows turns in that order."""
    try:
        chat.render([Message(role, "a") for role in roles])
    except BadRequest:
        return False
    return True


@dataclass(frozen=True)
class Prompt:
    """The words with which a version is asked to translate. catalog.toml explains the fields."""

    plain: str
    system: str = ""
    glossary: str = ""
    history: str = ""
    plain_after_history: str = ""
    glossary_after_history: str = ""

    def messages(self, text: str, terms: Sequence[Term] = (), history: str = "") -> list[Message]:
        """Ask for `text`. Pass `terms` only where `glossary` is set; `history` is left out where it is not taken."""
        messages = [Message("system", self.system)] if self.system else []
        opening, request = "", self.glossary if terms else self.plain
        if history and self.history == "turn":
            messages.append(Message("assistant", history))
        elif history and self.history:
            opening = self.history.format(history=history)
            request = (self.glossary_after_history if terms else self.plain_after_history) or request
        glossary = "\n".join(map(glossary_line, terms))
        return [*messages, Message("user", opening + request.format(text=text, glossary=glossary))]


def glossary_line(term: Term) -> str:
    return f"{term.source}->{term.target}" + (f" #{term.prompt_note}" if term.prompt_note else "")
