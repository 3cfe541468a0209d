"""Measure what the guard mends, beside the same engine unguarded and beside the client tools' own retries.

    python benchmarks/fidelity.py --upstream http://127.0.0.1:8080 --book novel.txt --pairs test.tsv --human human.tsv

It takes any model through the server's own flags. All its figures are counts, so a busy machine does not change them.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fidelity_faults
from fidelity_policies import POLICIES, Metered, Result
from fidelity_texts import CODE, Batch, in_batches, invent_glossary, read_book, read_pairs, read_paragraphs, with_codes
from sacrebleu.metrics import CHRF

from sakura.cli.shared.flags import Parser
from sakura.infers.supervisor import Supervisor
from sakura.runtime import loaded_engine
from sakura.settings import ENGINE_GROUPS
from sakura.settings.sources import load_settings
from sakura.translate import Fault, Glossary
from sakura.translate.batching import split_text
from sakura.translate.glossary import obeyed
from sakura.types import Chunk

BATCH = 500
# A loop by a definition that owes nothing to the detector under test: ten times running, and not so in the source.
_LOOP = re.compile(r"(.{1,20}?)\1{9}", re.DOTALL)


def main() -> None:
    parser = Parser("fidelity", __doc__, ENGINE_GROUPS)
    parser.add_argument("--book", type=Path, help="A Japanese text, in any format that `sakura translate` reads.")
    parser.add_argument("--pairs", type=Path, help="Tab-separated Japanese and Chinese that the model has not seen.")
    parser.add_argument("--human", type=Path, help="Human translations in the same form, to put faults into.")
    parser.add_argument("--batches", type=int, help="Use only this many batches of each text.")
    parser.add_argument("--policies", default=",".join(POLICIES), help="Which to compare, separated by commas.")
    flags, arguments = parser.read(sys.argv[1:])
    if not (arguments.book or arguments.pairs or arguments.human):
        parser.error("Give at least one of --book, --pairs and --human")
    if arguments.human:
        fidelity_faults.report(*read_pairs(arguments.human))
    if arguments.book or arguments.pairs:
        with loaded_engine(load_settings(flags)) as engine:
            for title, work, glossary in workloads(arguments.book, arguments.pairs, arguments.batches):
                compare(engine, title, work, glossary, arguments.policies.split(","))


def workloads(book: Path | None, pairs: Path | None, most: int | None) -> Iterator[tuple[str, list[Batch], Glossary]]:
    texts = [(book.name, read_book(book), []), (f"{book.name} in paragraphs", _paragraphs(book), [])] if book else []
    texts += [(pairs.name, *read_pairs(pairs))] if pairs else []
    for name, lines, references in texts:
        work, glossary = in_batches(lines, references, BATCH, most), invent_glossary(lines)
        yield name, work, Glossary()
        named = [Batch(batch.lines, []) for batch in work if glossary.matches("\n".join(batch.lines))]
        yield f"{name} with a glossary", named, glossary
        if references:
            yield f"{name} with control codes", list(map(with_codes, work)), Glossary()


def _paragraphs(book: Path) -> list[str]:
    """As the book has them, cut only where one is longer than a batch."""
    return [part for paragraph in read_paragraphs(book) for part in split_text(paragraph, BATCH)]


def compare(engine: Supervisor, title: str, work: Sequence[Batch], glossary: Glossary, policies: Sequence[str]) -> None:
    replies: dict[str, list[Chunk]] = {}

    def run(batch: Batch) -> list[tuple[Result, Metered]]:
        with engine.session() as session:
            meters = [Metered(session, replies) for _ in policies]
            return [(POLICIES[n](m, batch.lines, glossary), m) for n, m in zip(policies, meters, strict=True)]

    with ThreadPoolExecutor(engine.backend.slots) as pool:
        outcomes = list(zip(*pool.map(run, work), strict=True))
    columns = [score(work, glossary, outcome) for outcome in outcomes]
    print(f"\n{title}: {len(work)} batches, {sum(len(batch.lines) for batch in work)} lines\n")
    print("| |", " | ".join(policies), "|\n|---|" + "--:|" * len(policies))
    for row in columns[0] if columns else ():
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|", flush=True)


def score(work: Sequence[Batch], glossary: Glossary, outcome: Sequence[tuple[Result, Metered]]) -> dict[str, str]:
    count, warnings = Counter[str](), Counter[str]()
    for batch, (result, meter) in zip(work, outcome, strict=True):
        source, text = "\n".join(batch.lines), "\n".join(result.lines)
        even = len(result.lines) == len(batch.lines)
        looped = bool(_LOOP.search(text)) and not _LOOP.search(source)
        count.update(even=even, silent=looped and Fault.LOOP not in result.warnings, discarded=result.discarded)
        count.update(tokens=meter.tokens, requests=meter.requests, codes=len(CODE.findall(source)))
        warnings.update(result.warnings)
        # Where the lines do not correspond, a term or a code counts wherever in the reply it is.
        for line, translation in zip(batch.lines, result.lines, strict=True) if even else [(source, text)]:
            count["lost"] += (Counter(CODE.findall(line)) - Counter(CODE.findall(translation))).total()
        for index, line in enumerate(batch.lines):
            for term in glossary.required(line):
                used, alone = obeyed(term, result.lines[index] if even else text), len(batch.lines) == 1
                count.update(terms=1, obeyed=used, terms_alone=alone, obeyed_alone=used and alone)
    rows = {
        "Right line count": f"{count['even'] / len(work):.1%}",
        "Loops without a warning": f"{count['silent']:d}",
        "Tokens thrown away": f"{count['discarded']:,}",
        "Tokens generated": f"{count['tokens']:,}",
        "Requests": f"{count['requests']:,}",
        "Warnings": ", ".join(f"{kind} {number}" for kind, number in warnings.most_common()) or "0",
    }
    if count["terms"]:
        rows[f"Terms obeyed, of {count['terms']:,}"] = f"{count['obeyed'] / count['terms']:.1%}"
    if alone := count["terms_alone"]:
        rows[f"Of those, the {alone:,d} in requests of one line"] = f"{count['obeyed_alone'] / alone:.1%}"
    if count["codes"]:
        rows[f"Codes lost, of {count['codes']:,}"] = str(count["lost"])
    if work[0].references:
        # A batch is scored as one text, so that a reply which is out of step is not punished twice.
        written = ["".join(result.lines) for result, _ in outcome]
        rows["chrF"] = f"{CHRF().corpus_score(written, [[''.join(batch.references) for batch in work]]).score:.2f}"
    return rows


if __name__ == "__main__":
    main()
