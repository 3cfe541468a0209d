"""Choose the backend, and refuse a set-up that cannot work before any engine is imported."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sakura.errors import Problems, SetupError
from sakura.i18n import Text, join, msg, recognized, sentences
from sakura.infers.base import Backend
from sakura.infers.child.comparisons import recall
from sakura.infers.child.environment import has_own_torch, has_python
from sakura.infers.plan import Plan, Runs
from sakura.models.fixes import about_flags
from sakura.models.folder import read_checkpoint
from sakura.models.gguf.identify import is_gguf
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.settings.base import flag_name, flag_of
from sakura.settings.sources import suggestion

log = logging.getLogger(__name__)

_LLAMACPP_HEAD_START = 1.0
"""llama-server reads a new prompt in one long step, during which no other slot gets a token."""


@dataclass(frozen=True)
class _Kind:
    setting: str
    """The setting that chooses it."""
    runs: Runs
    examine: Callable[[Settings, list[Text]], Model]
    """Identify the model and add what stands in its way to the list, without importing the engine."""
    open: Callable[[Settings, Model], Backend]
    head_start: float = 0


def _examine_transformers(settings: Settings, problems: list[Text]) -> Model:
    from sakura.infers.child.launch import examine

    return examine(settings, problems)


def _open_transformers(settings: Settings, model: Model) -> Backend:
    from sakura.infers.child.launch import start

    return start(settings, model)


def _examine_vllm(settings: Settings, problems: list[Text]) -> Model:
    from sakura.infers.vllm.adapters import check_adapters
    from sakura.infers.vllm.check import check_installation, check_model

    problems += map(about_flags, check_installation(settings))
    model = read_checkpoint(settings, problems)
    problems += check_model(settings, model)
    problems += map(about_flags, check_adapters(settings, model))
    return model


def _open_vllm(settings: Settings, model: Model) -> Backend:
    from sakura.infers.vllm.backend import VllmBackend
    from sakura.infers.vllm.cluster import is_headless

    if is_headless(settings):
        raise SetupError(
            msg("A node with --headless or a --node_rank above 0 only works for another. Use `sakura serve`.")
        )
    return VllmBackend(settings, model)


def _examine_llamacpp(settings: Settings, problems: list[Text]) -> Model:
    from sakura.infers.llamacpp.launch import examine

    return examine(settings, problems)


def _open_llamacpp(settings: Settings, model: Model) -> Backend:
    from sakura.infers.llamacpp.fallback import start

    return start(settings, model)


def _examine_ollama(settings: Settings, problems: list[Text]) -> Model:
    from sakura.infers.ollama.discovery import identify

    return identify(settings, problems)


def _open_ollama(settings: Settings, model: Model) -> Backend:
    from sakura.infers.ollama.backend import OllamaBackend

    return OllamaBackend(settings, model)


def _examine_upstream(settings: Settings, problems: list[Text]) -> Model:
    from sakura.infers.upstream.discovery import identify

    return identify(settings, problems)


def _open_upstream(settings: Settings, model: Model) -> Backend:
    from sakura.infers.upstream.backend import UpstreamBackend
    from sakura.infers.upstream.discovery import Endpoint

    return UpstreamBackend(Endpoint.from_settings(settings), model)


_KINDS = {
    "transformers": _Kind("transformers", Runs.AS_CHILD, _examine_transformers, _open_transformers),
    "vllm": _Kind("vllm", Runs.AS_CHILD, _examine_vllm, _open_vllm),
    "llamacpp": _Kind("llama_cpp", Runs.AS_CHILD, _examine_llamacpp, _open_llamacpp, _LLAMACPP_HEAD_START),
    "ollama": _Kind("ollama", Runs.REMOTELY, _examine_ollama, _open_ollama),
    "upstream": _Kind("upstream", Runs.REMOTELY, _examine_upstream, _open_upstream),
}


def chosen_backend(settings: Settings) -> str:
    """The backend's name, with no checks."""
    if flagged := _flagged(settings):
        return flagged[0]
    return "llamacpp" if is_gguf(settings.model_name_or_path) and not _won_comparison(settings) else "transformers"


def on_backend(settings: Settings, backend: str) -> Settings:
    """The settings that choose `backend`, less those that it does not take."""
    dropped = [*(kind.setting for kind in _KINDS.values()), *foreign_settings(backend)]
    return settings.without(dropped).model_copy(update={_KINDS[backend].setting: True})


def foreign_settings(backend: str) -> list[str]:
    """The names of those that only other backends take."""
    fields = Settings.model_fields
    return [name for name, field in fields.items() if backend not in (flag_of(field).backends or [backend])]


def make_plan(settings: Settings) -> Plan:
    """Run every start-up check, and raise `SetupError` with all that fail.

    llama.cpp stands by for the GPU engine on a GGUF file. Where only a comparison chose that engine, llama.cpp also
    takes a set-up that the checks refuse.
    """
    name = chosen_backend(settings)
    if name != "transformers" or not is_gguf(settings.model_name_or_path):
        return _plan(settings, name)
    fallback = partial(_on_llamacpp, settings)
    try:
        return replace(_plan(settings, name), fallback=fallback)
    except SetupError as error:
        if settings.transformers or (plan := fallback()) is None:
            raise
        log.warning(msg("The GPU engine cannot start, so llama.cpp takes over. {cause}", cause=error))
        return plan


def _on_llamacpp(settings: Settings) -> Plan | None:
    """None if llama.cpp is not installed, or would not honour every setting."""
    try:
        return _plan(settings.without(["transformers"]), "llamacpp")
    except SetupError as error:
        log.debug("llama.cpp cannot take over. %s", error)
        return None


def _plan(settings: Settings, name: str) -> Plan:
    problems = Problems()
    others = _flagged(settings)[1:]
    if others:
        flags = join(msg(" and "), (flag_name(_KINDS[chosen].setting) for chosen in (name, *others)))
        problems.append(about_flags(msg("{flags} each choose a backend. Keep one of them.", flags=flags)))
    else:
        problems += map(about_flags, _misplaced_settings(settings, name))
    if settings.llama:
        log.warning(msg("--llama is no longer needed: the architecture is read from the model."))
    kind = _KINDS[name]
    if name == "vllm" and is_gguf(settings.model_name_or_path):
        raise SetupError(*problems, about_flags(msg("A GGUF file runs on llama.cpp, not on vLLM. Leave out --vllm.")))
    try:
        model = kind.examine(settings, problems)
    except SetupError as error:
        raise SetupError(*problems, *error.args) from error
    except OSError as error:
        cause = msg(
            "Cannot read {path} ({cause}).",
            path=error.filename or settings.model_name_or_path,
            cause=recognized(error.strerror),
        )
        raise SetupError(*problems, sentences(cause, msg("Check its permissions."))) from error
    problems.raise_any()
    model = replace(model, alias=settings.served_model_name, adapters=tuple(one.name for one in settings.lora_modules))
    opener = partial(kind.open, settings, model)
    timeouts = settings.hang_timeout, settings.drain_timeout
    return Plan(model, name, opener, settings.max_concurrency, kind.runs, *timeouts, head_start=kind.head_start)


def _flagged(settings: Settings) -> list[str]:
    return [name for name, kind in _KINDS.items() if getattr(settings, kind.setting)]


def _won_comparison(settings: Settings) -> bool:
    """Whether the GPU engine was the faster on this card and model, and no flag of llama.cpp's is given."""
    if _given(settings, foreign_settings("transformers")) or (comparison := recall(settings)) is None:
        return False
    return comparison.faster == "transformers" and (has_python(settings) or has_own_torch())


def _given(settings: Settings, names: list[str]) -> list[str]:
    return [name for name in names if getattr(settings, name) != Settings.model_fields[name].default]


def _misplaced_settings(settings: Settings, backend: str) -> list[Text]:
    problems = []
    for name in _given(settings, foreign_settings(backend)):
        takers = flag_of(Settings.model_fields[name]).backends
        where = join(msg(" or "), (f"{taker} ({flag_name(_KINDS[taker].setting)})" for taker in takers))
        if name != "engine_args":
            problems.append(
                msg(
                    "{flag} is for {where}, but the backend is {backend}. Leave it out.",
                    flag=flag_name(name),
                    where=where,
                    backend=backend,
                )
            )
            continue
        for key in settings.engine_args:
            hint = suggestion(key, Settings.model_fields) or msg(
                "An engine's own flags are passed on only to {where}.", where=where
            )
            problems.append(
                sentences(msg("{flag} is not a known flag.", flag=key if key.startswith("-") else "--" + key), hint)
            )
    return problems
