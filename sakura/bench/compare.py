"""Time llama.cpp and the GPU engine on one GGUF file, and make the faster its default."""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from sakura.bench.load import measure
from sakura.bench.local import ask_engine
from sakura.bench.passages import passages
from sakura.errors import Cancelled, SakuraError, SetupError
from sakura.i18n import Text, first_line, msg, recognized, sentences
from sakura.infers.child.comparisons import ENGINE_NAMES, Comparison, Timing, remember
from sakura.infers.child.environment import engine_command
from sakura.infers.child.launch import require_tuned
from sakura.infers.registry import make_plan, on_backend
from sakura.infers.supervisor import Supervisor
from sakura.models.gguf.identify import is_gguf
from sakura.settings import Settings

log = logging.getLogger(__name__)

SECONDS = 8
"""For which each of an engine's two measurements begins new requests."""


def check_comparable(settings: Settings) -> None:
    if not is_gguf(settings.model_name_or_path) or settings.upstream or settings.ollama or settings.vllm:
        raise SetupError(msg("Only a GGUF file on this machine runs on both engines. Set --model_name_or_path to one."))
    engine_command(settings)


def compare(settings: Settings, seconds: float, cancelled: Callable[[], bool] = lambda: False) -> Comparison:
    """Each engine has the card to itself, the same passages, and those of the settings that it takes.

    One that fails loses. Where both do, that is raised, and nothing is remembered.
    """
    comparison, seed = Comparison(), time.time_ns()
    for backend, name in ENGINE_NAMES.items():
        log.info(msg("Timing {engine}", engine=name))
        with closing(Supervisor(lambda session: None, settings.max_queue)) as engine:
            try:
                engine.load(replace(make_plan(on_backend(settings, backend)), fallback=lambda: None))
                if backend == "transformers":
                    require_tuned(engine.backend)
                comparison.timings[backend] = _time(engine, settings.text_length, seconds, seed, cancelled)
            except Cancelled:
                raise
            except SakuraError as error:
                log.warning(_not_timed(name, error.message))
                comparison.failures[backend] = first_line(error)
    if not comparison.timings:
        raise SetupError(
            *(_not_timed(ENGINE_NAMES[name], recognized(why)) for name, why in comparison.failures.items())
        )
    remember(settings, comparison)
    return comparison


def _not_timed(engine: Text, cause: Text) -> Text:
    return sentences(msg("Cannot time {engine}.", engine=engine), cause)


def _time(engine: Supervisor, characters: int, seconds: float, seed: int, cancelled: Callable[[], bool]) -> Timing:
    # The guard is off, as its retries would go by each engine's luck.
    ask = partial(ask_engine, engine, False, cancelled=cancelled)
    slots = engine.admission.slots
    measure(ask, [next(passages(1))] * slots, slots)  # The first reply and the first batch are slow.
    single = measure(ask, passages(characters, seed), 1, seconds)
    batch = measure(ask, passages(characters, seed + 1), slots, seconds)
    return Timing(
        slots=slots,
        single=single.rate,
        batch=batch.rate,
        first_token=single.first_token,
        book_minutes=batch.book_minutes,
    )
