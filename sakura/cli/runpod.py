"""`sakura runpod`."""

import argparse
import json
import logging
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from sakura.cli.shared.flags import Parser
from sakura.cli.shared.terminal import say
from sakura.errors import EngineDown, Problems
from sakura.i18n import msg, sentences, verbatim
from sakura.settings import ENGINE_GROUPS, Settings
from sakura.settings.translation import TranslationOptions

if TYPE_CHECKING:
    from sakura.runpod.answers import Answerer

log = logging.getLogger(__name__)

GROUPS = (*ENGINE_GROUPS, TranslationOptions)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--test_input",
        metavar="JSON",
        type=_job,
        help=msg(
            "Run one job, such as {example}, and print each output as a line. It needs no RunPod.",
            example=json.dumps({"input": {"text": "..."}}),
        ),
    )


def read_flags(words: Sequence[str]) -> dict[str, Any]:
    return Parser("runpod", verbatim(""), GROUPS).read(words)[0]


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.cli.shared.first_run import prepare
    from sakura.runpod.answers import Answerer
    from sakura.runpod.options import MAX_JOBS, WorkerOptions
    from sakura.runpod.variables import Variables
    from sakura.runpod.worker import Worker, check_platform
    from sakura.runtime import loaded_engine

    problems = Problems()
    with problems:
        if arguments.test_input is None:
            check_platform()
    with problems:
        options = WorkerOptions.read()
    with problems:
        variables = Variables(settings, read_flags)
    problems.raise_any()
    try:
        with ExitStack() as stack:
            with variables.named():
                # RunPod holds the queue, so a job that has been taken is never turned away.
                settings = prepare(variables.settings).model_copy(update={"max_queue": MAX_JOBS})
                engine = stack.enter_context(loaded_engine(settings))
            answerer = Answerer(engine, settings, options)
            if arguments.test_input is not None:
                return _try(answerer, arguments.test_input)
            Worker(engine, answerer, settings, settings.max_concurrency or options.jobs).run()
    except EngineDown as error:
        log.critical(sentences(error.message, msg("This worker exits, so that RunPod starts another.")))
        return 1
    return 0


def _job(text: str) -> dict[str, Any]:
    try:
        return {"id": "test", "input": json.loads(text)["input"]}
    except (ValueError, KeyError, TypeError):
        raise argparse.ArgumentTypeError(msg('it must be a JSON object with an "input"')) from None


def _try(answerer: "Answerer", job: dict[str, Any]) -> int:
    output = None
    for output in answerer.outputs(job):
        say(verbatim(json.dumps(output, ensure_ascii=False)))
    return int(isinstance(output, dict) and "error" in output)
