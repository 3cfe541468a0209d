"""What a file job costs beyond the engine's own work.

    python benchmarks/jobs.py            # every figure; a few minutes
    python benchmarks/jobs.py --quick    # a tenth of the sizes

The engine is scripted, and everything else is real: parsing, the guard, admission, the store and the output.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Generator, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path

import psutil
from scripted import MODEL, Scripted, reply_to

from sakura.infers.plan import Plan
from sakura.infers.supervisor import Supervisor
from sakura.jobs.foreground import Foreground
from sakura.settings import Settings
from sakura.types import Chunk, Sampling

SLOTS = 16
STEP = 0.02
"""Seconds that the paced engine takes for each chunk of a reply."""
CHUNK = 8
_CHAPTER = 400
"""Paragraphs in a page of the EPUB."""


class Engine(Scripted):
    """A character is a token."""

    slots = SLOTS

    def __init__(self, paced: bool) -> None:
        self.paced = paced
        self.requests = 0
        self.prompts: list[str] = []
        self.chunks: list[tuple[float, int]] = []

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        self.requests += 1
        reply = reply_to(prompt)
        if self.paced:
            self.prompts.append(prompt)
        started = time.monotonic()
        size = CHUNK if self.paced else len(reply)  # As from any engine that is ahead of its reader.
        for step, start in enumerate(range(0, len(reply), size), 1):
            text = reply[start : start + size]
            if self.paced:
                time.sleep(max(started + step * STEP - time.monotonic(), 0))
                self.chunks.append((time.monotonic(), len(text)))
            yield Chunk(text, len(text))
        yield Chunk(finish="stop", prompt_tokens=len(prompt))

    def rate(self, start: float, end: float) -> float:
        return sum(tokens for at, tokens in self.chunks if start <= at < end) / (end - start)


def lines(characters: int) -> Iterator[str]:
    """Lines of about 40 characters, all different, so that memory saves nothing."""
    chance = random.Random(1)
    nouns = [chr(chance.randrange(0x4E00, 0x6000)) + chr(chance.randrange(0x4E00, 0x6000)) for _ in range(3000)]
    while characters > 0:
        words = [chance.choice(nouns) + chance.choice("はがをにとの") for _ in range(chance.randint(2, 20))]
        line = chance.choice(["　{}見ていた。\n", "「{}どうなの？」\n"]).format("".join(words))
        characters -= len(line)
        yield line


def paragraph(number: int, line: str) -> str:
    """As in a light novel, one in three has a ruby reading, and one in twenty an emphasis."""
    word = f"<ruby>{line[1:3]}<rt>よみ</rt></ruby>" if number % 3 == 0 else line[1:3]
    stressed = f"<em>{line[4:6]}</em>" if number % 20 == 0 else line[4:6]
    return f"<p>{line[0]}{word}{line[3]}{stressed}{line[6:-1]}</p>\n"


def write_epub(path: Path, characters: int) -> None:
    paragraphs = [paragraph(number, line) for number, line in enumerate(lines(characters))]
    starts = range(0, len(paragraphs), _CHAPTER)
    items = "".join(f'<item id="c{at}" href="{at}.xhtml" media-type="application/xhtml+xml"/>' for at in starts)
    spine = "".join(f'<itemref idref="c{at}"/>' for at in starts)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="book.opf"/></container>')
        book.writestr("book.opf", f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>")
        for at in starts:
            body = "".join(paragraphs[at : at + _CHAPTER])
            book.writestr(f"{at}.xhtml", f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{body}</body></html>')


def write_book(path: Path, characters: int) -> None:
    """In a folder of its own, which also takes its store."""
    path.parent.mkdir()
    if path.suffix == ".epub":
        write_epub(path, characters)
    else:
        with path.open("w", encoding="utf-8") as file:
            file.writelines(lines(characters))


@contextmanager
def workspace(folder: Path, engine: Engine) -> Iterator[tuple[Foreground, Supervisor]]:
    settings = Settings(data_dir=folder / "store", model_name_or_path="scripted")
    supervisor = Supervisor(lambda session: None, settings.max_queue)
    with closing(Foreground(settings, supervisor, lambda: Plan(MODEL, "scripted", lambda: engine))) as work:
        yield work, supervisor


def translate(work: Foreground, book: Path) -> None:
    (result,) = work.translate_files([book])
    if not result.complete or result.doubtful:
        sys.exit(f"The job did not end cleanly: {result.error or result.doubtful[0]}")


def peak_megabytes() -> float:
    if sys.platform == "win32":
        return float(psutil.Process().memory_info().peak_wset) / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def instant_run(book: Path) -> tuple[float, float, float, int]:
    """Seconds, CPU seconds, the whole process's peak memory, and requests."""
    engine, started, cpu = Engine(paced=False), time.perf_counter(), time.process_time()
    with workspace(book.parent, engine) as (work, _):
        translate(work, book)
    return time.perf_counter() - started, time.process_time() - cpu, peak_megabytes(), engine.requests


def overhead(book: Path, characters: int) -> tuple[float, float]:
    write_book(book, characters)
    runs = []
    for label in ("first run", "rerun"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            seconds, cpu, megabytes, requests = process.submit(instant_run, book).result()
        figures = f"{seconds:.2f} s, {cpu:.2f} CPU s, {megabytes:.0f} MB at peak, {requests} requests"
        print(f"{characters:,} characters in {book.name}, {label}: {figures}", flush=True)
        runs.append((seconds, cpu))
    return runs[0]


def saturated_rate(supervisor: Supervisor, engine: Engine, seconds: float) -> float:
    """Tokens a second while twice as many clients as slots resend the job's prompts, with no ramp at either end."""
    prompts, end = cycle(list(engine.prompts)), time.monotonic() + seconds

    def client() -> None:
        while time.monotonic() < end:
            with supervisor.session() as session:
                session.complete(next(prompts), MODEL.profile.sampling)

    clients = [threading.Thread(target=client) for _ in range(2 * SLOTS)]
    for thread in clients:
        thread.start()
    for thread in clients:
        thread.join()
    return engine.rate(end - 0.8 * seconds, end)


def saturation(book: Path, characters: int) -> None:
    """The job is timed whole, from reading the source to writing the output."""
    write_book(book, characters)
    engine = Engine(paced=True)
    with workspace(book.parent, engine) as (work, supervisor):
        started = time.monotonic()
        translate(work, book)
        seconds = time.monotonic() - started
        job = sum(tokens for _, tokens in engine.chunks) / seconds
        first, last = engine.chunks[0][0] - started, engine.chunks[-1][0] - started
        steady = engine.rate(started + 0.1 * seconds, started + 0.9 * seconds)
        load = saturated_rate(supervisor, engine, seconds / 3)
    print(f"{characters:,} characters on {SLOTS} paced slots: the job draws {job:,.0f} tokens/s, ", end="")
    print(f"a saturating load {load:,.0f}: {job / load:.1%}")
    print(
        f"  Of {seconds:.1f} s, {first:.2f} pass before the first token and {seconds - last:.2f} after the last. ",
        end="",
    )
    print(f"Over the middle four fifths it draws {steady / load:.1%}.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="A tenth of the sizes.")
    size = 100_000 if parser.parse_args().quick else 1_000_000
    with tempfile.TemporaryDirectory() as name:
        saturation(Path(name, "paced", "book.txt"), size // 4)
        overhead(Path(name, "epub", "book.epub"), size)
        small = overhead(Path(name, "small", "book.txt"), size)
        large = overhead(Path(name, "large", "book.txt"), 10 * size)
    print(f"Ten times the text takes {large[0] / small[0]:.1f} times as long ({large[1] / small[1]:.1f} in CPU time).")


if __name__ == "__main__":
    main()
