"""Derive a command's flags from the settings."""

import argparse
import json
import logging
import re
from collections.abc import Sequence
from typing import Any, Literal, NoReturn, get_origin

from pydantic.fields import FieldInfo

from sakura.cli.shared.language import local
from sakura.cli.shared.layout import wrap
from sakura.errors import SetupError
from sakura.i18n import Text, msg, recognized, sentences, verbatim
from sakura.settings import Settings
from sakura.settings.base import Options, flag_name, flag_of
from sakura.settings.general import GeneralOptions
from sakura.settings.sources import engine_key, suggestion

log = logging.getLogger(__name__)

_FLAG = re.compile(r"--?[A-Za-z]")
_ABOUT_ARGUMENT = re.compile(r"argument (\S+): (.+)")
"""argparse puts this around its own words and around ours."""
_EPILOG = msg(
    "Flags take underscores or hyphens. A setting, unlike the command's own options, is also a variable, such as "
    "SAKURA_LOG, in the environment or in .env, and a key in the --config file."
)


class _Help(argparse.HelpFormatter):
    """In the terminal's language, argparse's own words included."""

    def add_usage(self, usage: str | None, actions: Any, groups: Any, prefix: str | None = None) -> None:
        super().add_usage(usage, actions, groups, local(msg("usage: ")))

    def start_section(self, heading: str | None) -> None:
        super().start_section(heading and local(recognized(heading)))

    def _get_help_string(self, action: argparse.Action) -> str:
        return local(recognized(action.help)).replace("%", "%%")

    def _split_lines(self, text: str, width: int) -> list[str]:
        return wrap(verbatim(text), width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(indent + line for line in wrap(verbatim(text), width - len(indent)))


class Parser(argparse.ArgumentParser):
    """A command's own arguments, beside the flags of its groups of settings."""

    def __init__(self, command: str, summary: Text, groups: Sequence[type[Options]]) -> None:
        super().__init__(
            f"sakura {command}", description=summary, epilog=_EPILOG, allow_abbrev=False, formatter_class=_Help
        )
        self._settings: set[str] = set()
        for group in list[type[Options]]([*groups, GeneralOptions]):
            section = self.add_argument_group(group.heading)
            for name, field in group.model_fields.items():
                self._settings.add(name)
                _add_flag(section, name, field)

    def error(self, message: str) -> NoReturn:
        cause = recognized(message)
        if about := _ABOUT_ARGUMENT.fullmatch(message):
            cause = msg("argument {name}: {cause}", name=about[1], cause=recognized(about[2]))
        raise SetupError(msg("{cause}. See `{command} --help`.", cause=cause, command=self.prog))

    def format_help(self) -> str:
        operands = [f"[{action.metavar or action.dest}]" for action in self._get_positional_actions()]
        self.usage = " ".join([self.prog, *operands, local(msg("[flags]"))])
        return super().format_help()

    def read(self, words: Sequence[str]) -> tuple[dict[str, Any], argparse.Namespace]:
        """The settings that were given as flags, and the command's own arguments."""
        ours, foreign = self._split(list(words))
        arguments = self.parse_intermixed_args(ours)
        flags = {name: vars(arguments).pop(name) for name in self._settings & vars(arguments).keys()}
        passed_on = "engine_args" in self._settings
        if unknown := [name for name in foreign if not passed_on or _is_setting(name) or self._misspelt(name)]:
            raise SetupError(*map(self._unknown, unknown))
        return flags | {f"engine_args__{name}": value for name, value in foreign.items()}, arguments

    def _split(self, words: list[str]) -> tuple[list[str], dict[str, Any]]:
        """Respell our own flags as they are declared, and take out the others, with their values, for the engine."""
        spellings = {engine_key(flag): flag for flag in self._option_string_actions}
        most_values = 1 if self._get_positional_actions() else len(words)
        ours: list[str] = []
        foreign: dict[str, Any] = {}
        while words and words[0] != "--":
            flag, equals, value = (word := words.pop(0)).partition("=")
            if not _FLAG.match(word):
                ours.append(word)
            elif engine_key(flag) in spellings:
                ours.append((spelling := spellings[engine_key(flag)]) + equals + value)
                field = Settings.model_fields.get(self._option_string_actions[spelling].dest)
                several = most_values > 1 and field and flag_of(field).several
                if several and len(words) > 1 and not (equals or _FLAG.match(words[1])):
                    words.insert(1, spelling)
            else:
                values = [value] if equals else []
                while words and not equals and len(values) < most_values and not _FLAG.match(words[0]):
                    values.append(words.pop(0))
                if engine_key(flag) in foreign:
                    log.warning(msg("{flag} is given more than once, and only the last is used.", flag=flag))
                foreign[engine_key(flag)] = values if len(values) > 1 else values[0] if values else True
        return ours + words, foreign

    def _unknown(self, name: str) -> Text:
        flag = name if name.startswith("-") else f"--{name}"
        hint = msg("It is another command's: leave it out.") if _is_setting(name) else self._misspelt(name)
        return sentences(
            msg("{flag} is not a flag of `{command}`.", flag=flag, command=self.prog),
            hint or suggestion(name, self._settings) or msg("See --help."),
        )

    def _misspelt(self, name: str) -> Text | Literal[""]:
        """An engine's check knows the settings, but not the command's own flags. Few real flags come this close."""
        own = [flag for flag, action in self._option_string_actions.items() if action.dest not in self._settings]
        return suggestion(name, map(engine_key, own), likeness=0.85)


def _is_setting(name: str) -> bool:
    return name in Settings.model_fields or name.removeprefix("no_") in Settings.model_fields


def default_text(field: FieldInfo) -> str:
    """A default worth showing, or an empty string."""
    default = field.default
    if isinstance(default, bool) or default is None or default in ({}, [], ()):
        return ""
    return default if isinstance(default, str) else json.dumps(default)


def shown_flag(name: str, field: FieldInfo) -> str:
    """The flag that changes a setting from its default."""
    return f"--no-{name}" if field.default is True else flag_name(name)


def _add_flag(section: Any, name: str, field: FieldInfo) -> None:
    flag = flag_of(field)
    default = default_text(field)
    text = sentences(verbatim(field.description), msg("Default: {value}.", value=default) if default else "")
    common = {"dest": name, "default": argparse.SUPPRESS}
    spellings = (shown_flag(name, field), *flag.aliases)
    if field.annotation is bool:
        section.add_argument(*spellings, action="store_const", const=not field.default, help=text, **common)
        if not name.startswith("no_"):
            # The way back to the default, for overriding a variable or the config file.
            inverse = f"--{name}" if field.default else f"--no-{name}"
            section.add_argument(inverse, action="store_const", const=field.default, help=argparse.SUPPRESS, **common)
    else:
        action = "append" if get_origin(field.annotation) in (list, tuple) else "store"
        metavar = flag.metavar or name.rpartition("_")[2].upper()
        section.add_argument(*spellings, action=action, metavar=metavar, help=text, **common)
