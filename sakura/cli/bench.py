"""`sakura bench`."""

import argparse
import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from sakura.bench.load import BOOK_CHARACTERS, Ask
from sakura.cli.shared.layout import left, right
from sakura.cli.shared.terminal import printable, say
from sakura.errors import SetupError
from sakura.i18n import Text, join, msg, sentences, verbatim
from sakura.settings import ENGINE_GROUPS, Settings
from sakura.settings.base import flag_name

log = logging.getLogger(__name__)

GROUPS = ENGINE_GROUPS

_MAX_STREAMS = 4096
_SECONDS = 20
_USED_WITH_URL = {"model_name_or_path", "model_version"}
_BOOK = msg("{count} characters", count=f"{BOOK_CHARACTERS:,}")
_COMPARISON_COLUMNS = {msg("One stream"): 10, msg("First token"): 11, msg("Slots"): 5, msg("All slots"): 9, _BOOK: 18}
_RUN_COLUMNS = {msg("Streams"): 7, msg("Requests"): 8, msg("Tokens/s"): 8, msg("First token"): 11, _BOOK: 18}
"""Each heading, with its column's width."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "url", nargs="?", metavar="URL", help=msg("An OpenAI-style server. Default: load your own model.")
    )
    parser.add_argument("--key", help=msg("That server's API key."))
    parser.add_argument(
        "--compare",
        action="store_true",
        help=msg("Time llama.cpp and the GPU engine on a GGUF file, and make the faster its default on this card."),
    )
    parser.add_argument(
        "--streams",
        type=_counts,
        metavar="N,N",
        help=msg("Requests at once, such as 1,8,32. Default: 1, then every slot."),
    )
    parser.add_argument(
        "--seconds",
        type=_positive,
        metavar="N",
        help=msg("How long to begin new requests for. Default: 20; comparing, 8."),
    )
    parser.add_argument(
        "--characters",
        type=_positive,
        metavar="N",
        help=msg("Source characters in a request. Default: as in a file job."),
    )


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    if arguments.compare:
        return _compare(settings, arguments)
    if arguments.url:
        from sakura.bench.remote import RemoteModel

        engine_settings = {name for group in GROUPS for name in group.model_fields} - _USED_WITH_URL
        if unused := sorted(engine_settings & settings.model_fields_set):
            flags = " ".join(map(flag_name, unused))
            log.warning(msg("That server has its own settings, so these do not apply: {flags}", flags=flags))
        remote = RemoteModel(arguments.url, arguments.key, settings.model_name_or_path, settings.model_version)
        title = msg("{model} at {url}", model=printable(remote.name), url=remote.url)
        _report(title, remote.ask, remote.slots(), settings, arguments)
        return 0
    if arguments.key:
        raise SetupError(msg("--key goes with a server's URL. For --upstream, use --upstream_key."))

    from sakura.bench.local import ask_engine
    from sakura.cli.shared.first_run import prepare
    from sakura.runtime import loaded_engine

    with loaded_engine(prepare(settings)) as engine:
        _report(
            engine.model.id, partial(ask_engine, engine, settings.guard), engine.admission.slots, settings, arguments
        )
    return 0


def _compare(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.bench.compare import SECONDS
    from sakura.cli.shared.first_run import prepare

    if arguments.url or arguments.key or arguments.streams:
        raise SetupError(
            msg("--compare times this machine's engines at their own slots. Leave out URL, --key and --streams.")
        )
    if settings.llama_cpp or settings.transformers:
        raise SetupError(msg("--compare runs both engines. Leave out --llama_cpp and --transformers."))
    settings = settings.model_copy(update={"text_length": arguments.characters or settings.text_length})
    return print_comparison(prepare(settings, llamacpp=False), arguments.seconds or SECONDS)


def print_comparison(settings: Settings, seconds: float) -> int:
    """Compare the engines on the settings' model. The status is 1 if one of them did not run."""
    from sakura.bench.compare import check_comparable, compare
    from sakura.infers.child.comparisons import ENGINE_NAMES

    check_comparable(settings)
    comparison = compare(settings, seconds)
    say(msg("{model}, in tokens a second", model=Path(settings.model_name_or_path or "").name))
    say()
    say(join("  ", [" " * 14, _row(_COMPARISON_COLUMNS, _COMPARISON_COLUMNS)]))
    for backend, name in ENGINE_NAMES.items():
        if timing := comparison.timings.get(backend):
            single, batch = f"{timing.single:,.1f}", f"{timing.batch:,.1f}"
            cells = (single, _milliseconds(timing.first_token), timing.slots, batch, _minutes(timing.book_minutes))
            result = _row(_COMPARISON_COLUMNS, cells)
        else:
            result = sentences(msg("did not run."), comparison.failure(backend))
        say(join("  ", [left(name, 14), result]))
    faster = ENGINE_NAMES[comparison.faster]
    say()
    say(msg("From now on, this model runs on {engine} here, unless a flag says otherwise.", engine=faster))
    return int(bool(comparison.failures))


def _report(title: str, ask: Ask, slots: int, settings: Settings, arguments: argparse.Namespace) -> None:
    from sakura.bench.load import measure
    from sakura.bench.passages import passages

    characters = arguments.characters or settings.text_length
    say(msg("{model}, about {count} characters a request", model=title, count=characters))
    say()
    ask(next(passages(1)))  # A server's first reply is often slow.
    say(_row(_RUN_COLUMNS, _RUN_COLUMNS))
    cut = 0
    for streams in arguments.streams or sorted({1, slots}):
        run = measure(ask, passages(characters), streams, arguments.seconds or _SECONDS)
        cut += sum(sample.cut for sample in run.samples)
        times = (_milliseconds(run.first_token), _minutes(run.book_minutes))
        say(_row(_RUN_COLUMNS, (streams, len(run.samples), f"{run.rate:,.1f}", *times)))
    if cut:
        say()
        say(
            msg(
                "Replies that looped or ran into their token limit: {count}. The time for a book is then only rough.",
                count=cut,
            )
        )


def _row(columns: dict[Text, int], cells: Iterable[object]) -> Text:
    return join("  ", map(right, map(verbatim, cells), columns.values()))


def _milliseconds(seconds: float) -> Text:
    return msg("{count} ms", count=f"{seconds * 1000:,.0f}")


def _minutes(minutes: float) -> Text:
    return msg("{count} min", count=f"{minutes:,.1f}")


def _positive(text: str) -> int:
    if not (text.strip().isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(msg("{value} is not a whole number above 0", value=repr(text)))
    return int(text)


def _counts(text: str) -> list[int]:
    counts = [_positive(count) for count in text.split(",")]
    if max(counts) > _MAX_STREAMS:
        raise argparse.ArgumentTypeError(msg("at most {count} streams can be measured", count=_MAX_STREAMS))
    return counts
