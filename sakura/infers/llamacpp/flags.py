"""Check the flags that the user meant for llama-server against that build's own list."""

import json
import logging
from collections.abc import Iterable, Mapping
from typing import Any

from sakura.i18n import Text, msg, recognized, sentences
from sakura.infers.llamacpp.program import Build, Option
from sakura.models.fixes import about_flags
from sakura.settings import Settings
from sakura.settings.sources import suggestion

log = logging.getLogger(__name__)

_OURS = msg("llama-server runs privately, behind this server.")
_REFUSED = {
    **dict.fromkeys(("--api-prefix", "--path", "--ui", "--webui", "--tools", "--props", "--reuse-port"), _OURS),
    **dict.fromkeys(("--host", "--port"), msg("Use --listen.")),
    **dict.fromkeys(("--api-key", "--api-key-file"), msg("Use --api_key.")),
    **dict.fromkeys(("--ssl-key-file", "--ssl-cert-file"), msg("Put a reverse proxy in front of this server for TLS.")),
    **dict.fromkeys(
        ("--embedding", "--rerank", "--models-dir", "--models-preset"), msg("This server runs one translator.")
    ),
    **dict.fromkeys(
        ("--model", "--hf-repo", "--hf-file", "--model-url", "--docker-repo"),
        msg("Name the model with --model_name_or_path; `sakura models pull` downloads one."),
    ),
    "--hf-token": msg("Set HF_TOKEN: a command line is logged, and other users can read it."),
    "--n-gpu-layers": msg("Use --n_gpu_layers."),
}
_SENT_WITH_EACH_REQUEST = {
    *("--temp", "--top-k", "--top-p", "--min-p", "--repeat-penalty", "--presence-penalty", "--frequency-penalty"),
    *("--ignore-eos", "--reverse-prompt"),
}
_CHAT_FORMAT = {"--chat-template", "--chat-template-file", "--chat-template-kwargs", "--reasoning"}
_OFF = ("off", "false", "0", "disabled")


class Flags:
    """The user's flags for one build. What is wrong with them is added to `problems`."""

    def __init__(self, given: Mapping[str, Any], build: Build, problems: list[Text]) -> None:
        self._build = build
        self._words: dict[Option, list[str]] = {}
        for key, value in given.items():
            try:
                self._add(key if key.startswith("-") else "--" + key.replace("_", "-"), value)
            except ValueError as error:
                problems.append(about_flags(recognized(error)))
        self.total_context = self._take_number("--ctx-size", problems)
        """Over all slots, as llama-server counts it. 0 is the model's own."""
        parallel = self._take_number("--parallel", problems)
        self.slots = parallel if parallel and parallel > 0 else None

    def has(self, flag: str) -> bool:
        """Whether the user gave it, in any of its spellings or their opposites."""
        return self._build.options.get(flag) in self._words

    def spelt(self, *spellings: str) -> bool:
        return any(words[0] in spellings for words in self._words.values() if words)

    def value(self, flag: str) -> str | None:
        return self._words[self._build.options[flag]][-1] if self.has(flag) else None

    def words(self, defaults: Iterable[tuple[str, ...]] = ()) -> list[str]:
        """The user's flags, after each of `defaults` that the build has and the user left out."""
        ours = [words for words in defaults if words[0] in self._build.options and not self.has(words[0])]
        return [word for words in (*ours, *self._words.values()) for word in words]

    def warn_of_idle_flags(self) -> None:
        for option in self._words:
            flag = option.spellings[-1]
            if _SENT_WITH_EACH_REQUEST.intersection(option.spellings):
                log.warning(
                    msg(
                        "{flag} has no effect: a request's own value is used, or the model's recommended one.",
                        flag=flag,
                    )
                )
            elif _CHAT_FORMAT.intersection(option.spellings):
                log.warning(msg("{flag} has no effect: the prompt format follows --model_version.", flag=flag))

    def _add(self, flag: str, value: Any) -> None:
        options = self._build.options
        if (option := options.get(flag)) is None:
            known = [*Settings.model_fields, *(name[2:] for name in options if name.startswith("--"))]
            hint = suggestion(flag.lstrip("-"), known) or msg("See `{program} --help`.", program=self._build.path)
            raise ValueError(sentences(msg("{flag} is not a flag of ours, nor of this llama-server.", flag=flag), hint))
        if option.removed:
            raise ValueError(
                msg("This llama-server refuses {flag}: {words}.", flag=flag, words=option.removed.rstrip("."))
            )
        advice = next(filter(None, map(_REFUSED.get, option.spellings)), None)
        if advice and not flag.startswith("--no-"):
            raise ValueError(sentences(msg("{flag} cannot be passed on to llama-server.", flag=flag), advice))
        self._words[option] = _spell(flag, value, option)

    def _take_number(self, flag: str, problems: list[Text]) -> int | None:
        if not self.has(flag):
            return None
        spelling, *values = self._words.pop(self._build.options[flag])
        try:
            return int(" ".join(values))
        except ValueError:
            problems.append(
                about_flags(msg("{flag} needs a whole number, not {value}.", flag=spelling, value=" ".join(values)))
            )
            return None


def _spell(flag: str, value: Any, option: Option) -> list[str]:
    """`-fa` was once a switch and now takes `on`; either way of writing it is put as this build wants it."""
    if not option.value:
        if str(value).lower() in ("true", "on", "1"):
            return [flag]
        if str(value).lower() not in (*_OFF, "auto"):
            raise ValueError(msg("{flag} takes no value, but was given {value}.", flag=flag, value=value))
        opposite = f"--no-{flag.lstrip('-')}"
        return [opposite] if opposite in option.spellings and str(value).lower() in _OFF else []
    if isinstance(value, bool):
        if "on|off" in option.value:
            return [flag, "on" if value else "off"]
        if "0|1" in option.value:
            return [flag, str(int(value))]
        raise ValueError(msg("{flag} needs a value: {flag} {value}.", flag=flag, value=option.value))
    values = value if isinstance(value, list) else [value]
    return [flag, *(json.dumps(item) if isinstance(item, dict) else str(item) for item in values)]
