"""The end of `sakura doctor`: load the model, translate a few lines, and report the speed and the faults."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sakura.cli.doctor.checks import Finding
from sakura.cli.shared.first_run import prepare
from sakura.i18n import Text, join, listed, msg, sentences
from sakura.infers.session import Session
from sakura.runtime import loaded_engine
from sakura.settings import Settings
from sakura.translate import Fault, Glossary, Line, Translator
from sakura.types import Chunk, Term
from sakura.utils.logs import message_of

_LINES = (
    "私は猫が好きです。",
    "「おはよう、アリサ。今日はいい天気だね」",
    "アリサは王都の図書館で古い本を読んでいた。",
    r"\C[2]ポーション\C[0]を手に入れた！",
    "{name}さん、明日また会いましょう。",
)
_TERMS = (Term("アリサ", "亚里沙", "女性"), Term("ポーション", "药水"))
_FAULTS = {
    Fault.FAILED: msg("engine failed"),
    Fault.EMPTY: msg("empty reply"),
    Fault.REFUSAL: msg("refused"),
    Fault.LANGUAGE: msg("not Chinese"),
    Fault.GARBLED: msg("broken characters"),
    Fault.LOOP: msg("looping"),
    Fault.CUT: msg("cut short"),
    Fault.LINES: msg("lines out of step"),
    Fault.CODE: msg("code lost"),
    Fault.COPY: msg("another line's translation"),
    Fault.LENGTH: msg("odd length"),
    Fault.KANA: msg("Japanese left"),
    Fault.NUMBER: msg("number changed"),
    Fault.TERM: msg("term not used"),
    Fault.FORM: msg("marks or form changed"),
}
_SLOW = 5
"""Tokens a second under which a page takes minutes."""


def trial(settings: Settings) -> Iterator[Finding]:
    if not (settings.model_name_or_path or settings.upstream):
        yield Finding("note", msg("Add --model_name_or_path to try a model."))
        if settings.engine_args:
            flags = " ".join(key if key.startswith("-") else f"--{key}" for key in settings.engine_args)
            yield Finding(
                "warning", msg("Not known as flags of ours, and with no model not checked: {flags}.", flags=flags)
            )
        return
    settings = prepare(settings)
    started = time.monotonic()
    with _collected_warnings() as warnings, loaded_engine(settings) as engine:
        assert engine.plan
        slots, context = engine.admission.slots, engine.backend.context
        room = (
            msg("{count} slots of {tokens} tokens", count=slots, tokens=context)
            if context
            else msg("{count} slots", count=slots)
        )
        took = f"{time.monotonic() - started:.1f}"
        yield Finding(
            "ok",
            msg(
                "{model} loaded on {engine} in {seconds} seconds, with {slots}.",
                model=engine.model.id,
                engine=engine.plan.engine,
                seconds=took,
                slots=room,
            ),
        )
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
        text = join("\n", [line.source, line.text, *(doubt.message for doubt in line.warnings)])
        yield Finding("warning" if line.warnings else "ok", text)
    tally = translator.tally
    rate = (sum(step.tokens for step in steps if isinstance(step, Chunk)) + tally.discarded_tokens) / seconds
    speed = msg(
        "{rate} tokens a second on one stream, the prompt's time included; {seconds} seconds in all.",
        rate=f"{rate:.1f}",
        seconds=f"{seconds:.1f}",
    )
    if rate < _SLOW:
        fix = msg("That is slow: use a GPU, or a model that `sakura models list` puts on it.")
        yield Finding("warning", sentences(speed, fix))
    else:
        yield Finding("ok", speed)
    found = listed(
        msg("{fault} {count} ({mended} mended)", fault=_FAULTS[kind], count=count, mended=tally.mended[kind])
        for kind, count in tally.found.items()
        if count
    )
    faults = msg("Faults: {faults}.", faults=found) if found else msg("Faults: none.")
    if sum(bool(line.warnings) for line in lines) > len(lines) / 2:
        fix = msg("Check that it is a Sakura model and that --model_version is right; if so, download it again.")
        yield Finding("problem", sentences(msg("Most lines went wrong."), faults, fix))
    else:
        yield Finding("ok", faults)


@contextmanager
def _collected_warnings() -> Iterator[list[Text]]:
    """What an engine warns of as it starts, such as layers that did not fit the GPU, belongs in the report."""
    warnings: list[Text] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warnings.append(message_of(record))

    logger, handler = logging.getLogger("sakura"), Collector(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield warnings
    finally:
        logger.removeHandler(handler)
