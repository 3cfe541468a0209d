"""The end of `sakura doctor`: load the model, translate a few lines, and report the speed and the faults."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sakura.cli.doctor.checks import Finding
from sakura.cli.shared.first_run import prepare
from sakura.infers.session import Session
from sakura.runtime import loaded_engine
from sakura.settings import Settings
from sakura.translate import Glossary, Line, Translator
from sakura.types import Chunk, Term

_LINES = (
    "私は猫が好きです。",
    "「おはよう、アリサ。今日はいい天気だね」",
    "アリサは王都の図書館で古い本を読んでいた。",
    r"\C[2]ポーション\C[0]を手に入れた！",
    "{name}さん、明日また会いましょう。",
)
_TERMS = (Term("アリサ", "亚里沙", "女性"), Term("ポーション", "药水"))
_SLOW = 5
"""Tokens a second under which a page takes minutes."""


def trial(settings: Settings) -> Iterator[Finding]:
    if not (settings.model_name_or_path or settings.upstream):
        yield Finding("note", "Add --model_name_or_path to try a model.")
        if settings.engine_args:
            flags = " ".join(key if key.startswith("-") else f"--{key}" for key in settings.engine_args)
            yield Finding("warning", f"Not known as flags of ours, and with no model not checked: {flags}.")
        return
    settings = prepare(settings)
    started = time.monotonic()
    with _collected_warnings() as warnings, loaded_engine(settings) as engine:
        assert engine.plan
        room = f"{engine.admission.slots} slots" + (f" of {size} tokens" if (size := engine.backend.context) else "")
        took = time.monotonic() - started
        yield Finding("ok", f"{engine.model.id} loaded on {engine.plan.engine} in {took:.1f} seconds, with {room}.")
        yield from (Finding("warning", warning) for warning in list(warnings))
        with engine.session() as session:
            yield from translate_lines(session)


def translate_lines(session: Session) -> Iterator[Finding]:
    translator = Translator(glossary=Glossary(_TERMS))
    started = time.perf_counter()
    steps = list(translator.stream(session, _LINES))
    seconds = time.perf_counter() - started
    lines = [step for step in steps if isinstance(step, Line)]
    for line in lines:
        text = "\n".join([line.source, line.text, *(doubt.message for doubt in line.warnings)])
        yield Finding("warning" if line.warnings else "ok", text)
    tally = translator.tally
    rate = (sum(step.tokens for step in steps if isinstance(step, Chunk)) + tally.discarded_tokens) / seconds
    speed = f"{rate:.1f} tokens a second on one stream, the prompt's time included; {seconds:.1f} seconds in all."
    if rate < _SLOW:
        yield Finding("warning", f"{speed} That is slow: use a GPU, or a model that `sakura models list` puts on it.")
    else:
        yield Finding("ok", speed)
    faults = ", ".join(f"{kind} {count} ({tally.mended[kind]} mended)" for kind, count in tally.found.items() if count)
    fix = "Check that it is a Sakura model and that --model_version is right; if so, download it again."
    if sum(bool(line.warnings) for line in lines) > len(lines) / 2:
        yield Finding("problem", f"Most lines went wrong. Faults: {faults}. {fix}")
    else:
        yield Finding("ok", f"Faults: {faults or 'none'}.")


@contextmanager
def _collected_warnings() -> Iterator[list[str]]:
    """What an engine warns of as it starts, such as layers that did not fit the GPU, belongs in the report."""
    warnings: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warnings.append(record.getMessage())

    logger, handler = logging.getLogger("sakura"), Collector(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield warnings
    finally:
        logger.removeHandler(handler)
