"""From no model, or a short name, to one that loads. Nothing is downloaded without the user's yes."""

import logging
from contextlib import suppress
from pathlib import Path

from sakura.cli.shared.downloads import fetch, pull
from sakura.cli.shared.terminal import confirm, has_terminal, tell
from sakura.errors import Cancelled, SakuraError, SetupError
from sakura.i18n import Text, join, msg, sentences, verbatim
from sakura.infers.llamacpp.install import install
from sakura.infers.llamacpp.releases import release_origin
from sakura.infers.plan import Plan
from sakura.infers.registry import make_plan
from sakura.infers.supervisor import State
from sakura.models.catalog import version_in_name
from sakura.models.choice import Choice, choose, is_remote
from sakura.models.downloads.hub import HubModel, look_up
from sakura.models.identify import choose_profile
from sakura.models.library import Library
from sakura.models.sizing.fit import DoesNotFit
from sakura.settings import Settings
from sakura.settings.sources import suggestion
from sakura.switcher import LLAMACPP, Switcher, lacks_llamacpp
from sakura.utils.hardware import size_text
from sakura.utils.mirrors import host_of
from sakura.utils.paths import with_home

log = logging.getLogger(__name__)

_NO_MODEL = msg("No model is loaded.")
_WAYS_ON = msg("Choose one on the server's page, or start again with --yes or --model_name_or_path.").on_page(
    msg("Choose one under Model.")
)


def prepare(settings: Settings, llamacpp: bool = True) -> Settings:
    """For a command that needs its model now: the settings with that model on disk and its engine installed.

    Without `llamacpp`, that is fetched only along with a model.
    """
    library = Library(settings.data_folder)
    choice = choose(settings, library)
    if not (_missing(choice) if llamacpp else choice.download):
        if choice.reason:
            log.info(choice.reason)
        return choice.settings
    _check_flags(choice)
    if not _agrees(choice, ask=True):
        raise _refusal(choice)
    if lacks_llamacpp(choice.settings):
        fetch(settings, verbatim(LLAMACPP), install)
    if choice.download:
        pull(settings, library, choice.download)
    return choice.settings


def plan_at_start(settings: Settings) -> Plan | None:
    """For the server, before it listens: the plan of a named model that is all here, or None for `start` to go on."""
    named = _is_named(settings)
    try:
        choice = choose(settings, Library(settings.data_folder))
    except DoesNotFit:
        return None
    if named and not _missing(choice):
        return make_plan(choice.settings)
    _check_flags(choice)
    if named and not (settings.yes or has_terminal()):
        raise _refusal(choice)
    return None


def start(switcher: Switcher, ask: bool = True) -> None:
    """Get and load the first model, once the server listens. Only the failure of a named one is raised.

    Without `ask`, as when the page is being opened, no question is put in the terminal.
    """
    settings, engine = switcher.settings, switcher.engine
    named = _is_named(settings)
    try:
        choice = choose(settings, switcher.library)
        if not _missing(choice):
            log.info(choice.reason or msg("Using {model}", model=choice.name))
        else:
            lacking = msg("No model is loaded: {names} must be downloaded.", names=_all_of(_missing(choice)))
            engine.detail = sentences(lacking, _WAYS_ON)
            if not _agrees(choice, ask or named):
                if named:
                    raise _refusal(choice)
                if switcher.task is None:
                    log.warning(engine.detail)
                return
        if switcher.task is None:  # Otherwise the page answered while the terminal was asking.
            with suppress(Cancelled):
                fetch(
                    settings,
                    msg("Downloading"),
                    lambda agreed, report: switcher.load_choice(choice, report, agreed.allow_unverified),
                    ask,
                )
    except SakuraError as error:
        if named:
            raise
        log.error(error.message)
        log.warning(sentences(_NO_MODEL, _WAYS_ON))
        if engine.state is State.NONE:
            engine.detail = sentences(_NO_MODEL, error.message)


def _is_named(settings: Settings) -> bool:
    return bool(settings.model_name_or_path or settings.vllm or is_remote(settings))


def _missing(choice: Choice) -> list[str]:
    """What a download would bring. A mistyped path is left to the start-up checks, with no engine fetched for it."""
    here = choice.download or with_home(choice.settings.model_name_or_path or "").exists()
    return [choice.name] * bool(choice.download) + [LLAMACPP] * bool(here and lacks_llamacpp(choice.settings))


def _check_flags(choice: Choice) -> None:
    """Report the flags that are wrong now, and not after gigabytes. Their problems begin with the flag."""
    problems = []
    try:
        make_plan(choice.settings)
    except SetupError as error:
        problems = [problem for problem in error.args if problem.startswith("-")]
    if choice.download and (requested := choice.settings.model_version):
        choose_profile(choice.name, version_in_name(Path(choice.download.file or "").name), requested, problems)
    if lacks_llamacpp(choice.settings):  # Its flags cannot be known yet, but this slip would fetch the wrong model.
        hints = {key: suggestion(key, ["model_name_or_path", "model"]) for key in choice.settings.engine_args}
        problems += [
            sentences(msg("{flag} is not a known flag.", flag=f"--{key}"), hint) for key, hint in hints.items() if hint
        ]
    if problems:
        raise SetupError(*problems)


def _agrees(choice: Choice, ask: bool) -> bool:
    lines = [choice.reason] if choice.reason else []
    if source := choice.download:
        size = source.release.size if source.release else _size(choice.settings, source, ask)
        source = source.via(choice.settings)
        if source.release:
            licence = msg("Its licence is {licence}: no commercial use.", licence=source.release.licence)
        else:
            licence = msg("Its licence is stated there.")
        lines += [
            msg(
                "{model} is a download of {size} from {url}.",
                model=source.name,
                size=size_text(size),
                url=f"{source.host}/{source.repository}",
            ),
            sentences(licence, msg("It will be kept at {path}.", path=choice.settings.model_name_or_path)),
        ]
    if lacks_llamacpp(choice.settings):
        host = host_of(release_origin(choice.settings, []).url)
        lines.append(
            msg("llama.cpp, which runs it, is not installed. Its makers' release is a download from {host}.", host=host)
        )
    if choice.settings.yes or not (ask and has_terminal()):
        for line in lines:
            log.info(line)
        return choice.settings.yes
    tell(*lines)
    return confirm(msg("Download {names}?", names=_all_of(_missing(choice))))


def _size(settings: Settings, source: HubModel, ask: bool) -> int:
    files = fetch(settings, verbatim(source.name), lambda settings, _: look_up(source.via(settings)), ask)
    return sum(file.size for file in files)


def _refusal(choice: Choice) -> SetupError:
    # untranslated: commands to type
    commands = [f"`sakura models pull {choice.name}`"] * bool(choice.download)
    commands += ["`sakura engine install`"] * lacks_llamacpp(choice.settings)  # untranslated: a command to type
    other = "--model_name_or_path" if choice.download else "--llama_server"
    return SetupError(
        msg(
            "{names} must be downloaded first. Add --yes to agree, run {commands}, or set {flag} to one that you have.",
            names=_all_of(_missing(choice)),
            commands=_all_of(commands),
            flag=other,
        )
    )


def _all_of(names: list[str]) -> Text:
    return join(msg(" and "), names)
