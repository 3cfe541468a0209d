"""`sakura bench`."""

import argparse
import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sakura.errors import SetupError
from sakura.settings import ENGINE_GROUPS, Settings
from sakura.settings.base import flag_name

if TYPE_CHECKING:
    from sakura.bench.load import Ask

log = logging.getLogger(__name__)

GROUPS = ENGINE_GROUPS

_MAX_STREAMS = 4096
_SECONDS = 20
_USED_WITH_URL = {"model_name_or_path", "model_version"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", nargs="?", metavar="URL", help="An OpenAI-style server. Default: load your own model.")
    parser.add_argument("--key", help="That server's API key.")
    parser.add_argument(
        "--compare",
        action="store_true",
        help="Time llama.cpp and the GPU engine on a GGUF file, and make the faster its default on this card.",
    )
    parser.add_argument(
        "--streams", type=_counts, metavar="N,N", help="Requests at once, such as 1,8,32. Default: 1, then every slot."
    )
    parser.add_argument(
        "--seconds", type=_positive, metavar="N", help="How long to begin new requests for. Default: 20; comparing, 8."
    )
    parser.add_argument(
        "--characters", type=_positive, metavar="N", help="Source characters in a request. Default: as in a file job."
    )


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    if arguments.compare:
        return _compare(settings, arguments)
    if arguments.url:
        from sakura.bench.remote import RemoteModel

        engine_settings = {name for group in GROUPS for name in group.model_fields} - _USED_WITH_URL
        if unused := sorted(engine_settings & settings.model_fields_set):
            log.warning("That server has its own settings, so these do not apply: %s", " ".join(map(flag_name, unused)))
        remote = RemoteModel(arguments.url, arguments.key, settings.model_name_or_path, settings.model_version)
        _report(f"{remote.name} at {remote.url}", remote.ask, remote.slots(), settings, arguments)
        return 0
    if arguments.key:
        raise SetupError("--key goes with a server's URL. For --upstream, use --upstream_key.")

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
            "--compare times this machine's engines at their own slots. Leave out URL, --key and --streams."
        )
    if settings.llama_cpp or settings.transformers:
        raise SetupError("--compare runs both engines. Leave out --llama_cpp and --transformers.")
    settings = settings.model_copy(update={"text_length": arguments.characters or settings.text_length})
    return print_comparison(prepare(settings, llamacpp=False), arguments.seconds or SECONDS)


def print_comparison(settings: Settings, seconds: float) -> int:
    """Compare the engines on the settings' model. The status is 1 if one of them did not run."""
    from sakura.bench.compare import check_comparable, compare
    from sakura.bench.load import BOOK_CHARACTERS
    from sakura.infers.child.comparisons import ENGINE_NAMES

    check_comparable(settings)
    comparison = compare(settings, seconds)
    print(f"{Path(settings.model_name_or_path or '').name}, in tokens a second\n")
    print(f"{'':<14}  One stream  First token  Slots  All slots  {BOOK_CHARACTERS:,} characters")
    for backend, name in ENGINE_NAMES.items():
        if timing := comparison.timings.get(backend):
            print(
                f"{name:<14}  {timing.single:>10,.1f}  {timing.first_token * 1000:>8,.0f} ms  {timing.slots:>5}"
                f"  {timing.batch:>9,.1f}  {timing.book_minutes:>14,.1f} min"
            )
        else:
            print(f"{name:<14}  did not run. {comparison.failures[backend]}")
    print(f"\nFrom now on, this model runs on {ENGINE_NAMES[comparison.faster]} here, unless a flag says otherwise.")
    return int(bool(comparison.failures))


def _report(title: str, ask: "Ask", slots: int, settings: Settings, arguments: argparse.Namespace) -> None:
    from sakura.bench.load import BOOK_CHARACTERS, measure
    from sakura.bench.passages import passages

    characters = arguments.characters or settings.text_length
    print(f"{title}, about {characters} characters a request\n", flush=True)
    ask(next(passages(1)))  # A server's first reply is often slow.
    print(f"Streams  Requests  Tokens/s  First token  {BOOK_CHARACTERS:,} characters", flush=True)
    cut = 0
    for streams in arguments.streams or sorted({1, slots}):
        run = measure(ask, passages(characters), streams, arguments.seconds or _SECONDS)
        cut += sum(sample.cut for sample in run.samples)
        print(
            f"{streams:>7}  {len(run.samples):>8}  {run.rate:>8,.1f}  {run.first_token * 1000:>8,.0f} ms"
            f"  {run.book_minutes:>14,.1f} min",
            flush=True,
        )
    if cut:
        print(f"\nReplies that looped or ran into their token limit: {cut}. The time for a book is then only rough.")


def _positive(text: str) -> int:
    if not (text.strip().isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _counts(text: str) -> list[int]:
    counts = [_positive(count) for count in text.split(",")]
    if max(counts) > _MAX_STREAMS:
        raise argparse.ArgumentTypeError(f"at most {_MAX_STREAMS} streams can be measured")
    return counts
