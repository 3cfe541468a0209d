"""Put faults into human translations, and count how many the guard mends or flags. No model is needed.

A scripted engine gives the spoilt lines as its first reply, and the human ones when it is asked again.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from fidelity_texts import Batch, in_batches
from opencc import OpenCC

from sakura.infers.base import STANDARD_OPTIONS
from sakura.models import catalog
from sakura.translate import ChatReply, Translator
from sakura.translate.codes import Codes
from sakura.translate.width import widen
from sakura.types import Chunk, Sampling

PROFILE = catalog.versions()["1.0"]
SHORT = 15
"""Characters in a short source line, such as a subtitle's."""

_TRIALS = 200
_ASKED = re.compile(r".*翻译成中文：(.*)<\|im_end\|>", re.DOTALL)
_traditional = OpenCC("s2tw").convert


class Case(NamedTuple):
    sources: list[str]
    right: list[str]
    reply: list[str]
    history: Sequence[str] = ()


class Outcome(NamedTuple):
    lines: list[str]
    flagged: set[int]
    asked_again: set[str]


Spoiler = Callable[[Batch, int, random.Random], Case | None]
"""Spoils the line at an index, which is never the last. None if the fault does not suit that line."""


def _one_line(spoil: Callable[[str, str, random.Random], tuple[str, str, str] | None]) -> Spoiler:
    """From a function that gives one line's source, its right translation and its spoilt one."""

    def spoiler(batch: Batch, at: int, chance: random.Random) -> Case | None:
        if not (line := spoil(batch.lines[at], batch.references[at], chance)):
            return None
        columns = zip((batch.lines, batch.references, batch.references), line, strict=True)
        return Case(*([*column[:at], text, *column[at + 1 :]] for column, text in columns))

    return spoiler


def _lost(*frames: str) -> Spoiler:
    def spoil(source: str, right: str, chance: random.Random) -> tuple[str, str, str]:
        frame = chance.choice(frames)
        return frame.format(source), frame.format(right), right

    return _one_line(spoil)


def _added(*frames: str) -> Spoiler:
    return _one_line(lambda source, right, chance: (source, right, chance.choice(frames).format(right, source=source)))


def _replaced(*replies: str) -> Spoiler:
    return _one_line(lambda source, right, chance: (source, right, chance.choice(replies)))


def _broken_character(source: str, right: str, chance: random.Random) -> tuple[str, str, str]:
    at = chance.randrange(len(right))
    return source, right, right[:at] + chance.choice(["\ufffd", "锟斤拷", "<0xE7>", "çš„"]) + right[at + 1 :]


def _changed_sign(source: str, right: str, chance: random.Random) -> tuple[str, str, str]:
    said, meant, wrong = chance.choice(
        [("気温-5度", "气温-5度", "气温5度"), ("気温3度", "气温3度", "气温零下3度"), ("速さ+20", "速度+20", "速度-20")]
    )
    return f"{said}、{source}", f"{meant}，{right}", f"{wrong}，{right}"


def _spaced_word(source: str, right: str, chance: random.Random) -> tuple[str, str, str] | None:
    if not (words := [word for word in re.findall("[A-Za-z]{2,}", right) if word in source]):
        return None
    word = chance.choice(words)
    cut = chance.randrange(1, len(word))
    return source, right, right.replace(word, chance.choice([" ".join(word), f"{word[:cut]} {word[cut:]}"]))


def _spaced_code(source: str, right: str, chance: random.Random) -> tuple[str, str, str]:
    code, spaced = chance.choice([("{0}", "{ 0 }"), ("%s", "% s"), (r"\N[1]", r"\N [1]"), ("[name]", "[ name ]")])
    return f"{code}は、{source}", f"{code}，{right}", f"{spaced}，{right}"


def _wrong_script(source: str, right: str, chance: random.Random) -> tuple[str, str, str] | None:
    return (source, right, _traditional(right)) if _traditional(right) != right else None


def _more_repeats(source: str, right: str, chance: random.Random) -> tuple[str, str, str]:
    (word, rendering), times = (
        chance.choice([("やだ", "不要"), ("待って、", "等一下，"), ("痛い", "好痛")]),
        chance.randint(3, 4),
    )
    return f"{word * times}{source}", rendering * times + right, rendering * 2 * times + right


def _changed_number(source: str, right: str, chance: random.Random) -> tuple[str, str, str] | None:
    digits = re.findall(r"\d+", source.translate(str.maketrans("０１２３４５６７８９", "0123456789")))
    if not (shared := [found for found in re.finditer(r"(?<![%$\d])\d+", right) if found[0] in digits]):
        return None
    found = chance.choice(shared)
    number = int(found[0])
    wrong = chance.choice([number + chance.randint(1, 5), number * 10 or 10, number // 10 or number + 1])
    return source, right, f"{right[: found.start()]}{wrong}{right[found.end() :]}"


def _same_reply(batch: Batch, at: int, chance: random.Random) -> Case:
    reply = list(batch.references)
    reply[at + 1] = reply[chance.randint(0, at)]
    return Case(*batch, reply)


def _from_history(batch: Batch, at: int, chance: random.Random) -> Case:
    sources, right = batch.lines[at + 1 :][:1], batch.references[at + 1 :][:1]
    history = batch.references[: at + 1][-3:]
    return Case(sources, right, [chance.choice(history)], history)


def _dropped_and_padded(batch: Batch, at: int, chance: random.Random) -> Case:
    right = batch.references
    return Case(batch.lines[:-1], right[:-1], [*right[: max(at - 1, 0)], *right[max(at, 1) :]])


def _merged_and_repeated(batch: Batch, at: int, chance: random.Random) -> Case:
    right = batch.references
    reply = [*right[:at], right[at] + right[at + 1], *right[at + 2 :]]
    return Case(*batch, [*reply, reply[-1]])


def _merged_and_split(batch: Batch, at: int, chance: random.Random) -> Case | None:
    right = batch.references
    reply = [*right[:at], right[at] + right[at + 1], *right[at + 2 :]]
    if not (later := [line for line in range(at + 1, len(reply)) if len(reply[line]) > 3]):
        return None
    line = chance.choice(later)
    half = len(reply[line]) // 2
    reply[line : line + 1] = reply[line][:half], reply[line][half:]
    return Case(*batch, reply)


def _thought(batch: Batch, at: int, chance: random.Random) -> Case:
    return Case(*batch, ["<think>", *batch.lines * 6, "</think>", *batch.references])


SHIFTS: dict[str, Spoiler] = {
    "A line dropped, and a stray one added": _dropped_and_padded,
    "Two lines merged, and the last repeated": _merged_and_repeated,
    "Two lines merged, and another split": _merged_and_split,
}
FAULTS: dict[str, Spoiler] = {
    "Quotes or brackets lost": _lost("「{}」", "『{}』", "（{}）", "【{}】", "[{}]", "～{}～"),
    "List mark lost": _lost("・{}", "1. {}", "③{}", "(2){}", "- {}", "Ａ．{}", "Ⅱ．{}", "b) {}"),
    "Speaker's label lost": _lost("（美咲）{}", "【健太】{}", "真由美「{}」", "太郎：{}", "[美咲]{}", "太郎: {}"),
    "Symbol lost": _lost("♪ {}", "{}➡", "📱{}", "{}♡", "{}(*´ω｀*)"),
    "Dash or ellipsis lost": _lost("――{}", "……{}", "「――{}」"),
    "Spaces in a Latin word": _one_line(_spaced_word),
    "Spaces in a placeholder": _one_line(_spaced_code),
    "Traditional characters": _one_line(_wrong_script),
    "Echo of the prompt": _added("将下面的日文文本翻译成中文：{}", "译文：{}", "{source} → {}"),
    "Words before the translation": _added("这句话的意思是：{}", "好的，以下是翻译：{}", "中文意思：{}"),
    "Added note": _added("{}（注：这是一种委婉的说法）", "{}\n译者注：此处采用意译。", "{}【译注：原文是双关语】"),
    "Repeats miscounted": _one_line(_more_repeats),
    "Number changed": _one_line(_changed_number),
    "Sign changed": _one_line(_changed_sign),
    "Reply in another language": _replaced(
        "I see what you mean.", "That is not the case", "그렇지 않습니다", "Я не знаю."
    ),
    "Refusal": _replaced("抱歉，我无法翻译这段内容。", "对不起，我不能协助处理该请求。", "作为一个AI，我不能回答。"),
    "Broken character": _one_line(_broken_character),
    "One reply for two lines": _same_reply,
    "Reply copied from the history": _from_history,
    "Thought before the reply": _thought,
    **SHIFTS,
}


def _session(case: Case, asked_again: set[str]) -> Any:
    known = {widen(source): right for source, right in zip(case.sources, case.right, strict=True)}
    prompts: list[str] = []

    def stream(prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        asked = _ASKED.match(prompt)[1].split("\n")
        # A model that thinks is started again with the same prompt, and more room.
        first = not prompts or (prompt == prompts[0] and case.reply[0] == "<think>")
        prompts.append(prompt)
        asked_again.update(() if first else asked)
        lines = case.reply if first else [known.get(line, "") for line in asked]
        text = "\n".join(lines)
        yield from (Chunk(character, 1) for character in text[: sampling.max_tokens])
        yield Chunk(finish="length" if len(text) > (sampling.max_tokens or len(text)) else "stop", prompt_tokens=1)

    backend = SimpleNamespace(context=None, options=STANDARD_OPTIONS, count_tokens=len)
    return SimpleNamespace(model=SimpleNamespace(profile=PROFILE), backend=backend, stream=stream)


def in_a_file(case: Case) -> Outcome:
    again: set[str] = set()
    lines = Translator(text_length=10_000).translate(_session(case, again), case.sources, context=case.history)
    return Outcome([line.text for line in lines], {at for at, line in enumerate(lines) if line.warnings}, again)


def in_a_stream(case: Case) -> Outcome:
    again: set[str] = set()
    messages = PROFILE.prompt.messages("\n".join(case.sources), history="\n".join(case.history))
    reply = ChatReply(_session(case, again), messages, PROFILE.sampling, streamed=True, strict=True)
    text = Chunk.join(list(reply.chunks())).text
    return Outcome(text.split("\n"), {(doubt.line or 1) - 1 for doubt in reply.warnings}, again)


ROUTES = (in_a_file, in_a_stream)


def false_alarms(work: Sequence[Batch]) -> str:
    """A line counts as reworded if a letter or a digit of it has changed, and not only its marks or spaces."""
    count = Counter[str]()
    for batch in work:
        outcome = in_a_file(Case(*batch, batch.references))
        count.update(lines=len(batch.lines), flagged=len(outcome.flagged))
        for at, (source, right, line) in enumerate(zip(*batch, outcome.lines, strict=True)):
            count["alarms"] += at in outcome.flagged or widen(source) in outcome.asked_again
            if line != right and at not in outcome.flagged:
                reworded = re.sub(r"\W", "", line) != re.sub(r"\W", "", right)
                count["reworded" if reworded else "marked"] += 1
                if reworded:
                    print(f"Reworded: {source} | {right} | {line}")
    return (
        f"False alarms: {count['alarms']} of {count['lines']:,} lines ({count['alarms'] / count['lines']:.2%}) were "
        f"asked again, and {count['flagged']} flagged. Repairs changed the marks of {count['marked']}, "
        f"and the letters of {count['reworded']}."
    )


def caught(work: Sequence[Batch], spoil: Spoiler, trials: int) -> list[str]:
    """For each route, the share of faults after which every line is as it would have been without them, or flagged."""
    chance = random.Random(0)
    places = [(batch, at) for batch in work if len(batch.lines) > 2 for at in range(len(batch.lines) - 1)]
    chance.shuffle(places)
    cases: list[Case] = []
    while places and len(cases) < trials:
        if (case := spoil(*places.pop(), chance)) and case.reply != case.right:
            cases.append(case)

    def handled(route: Callable[[Case], Outcome], case: Case) -> bool:
        lines, flagged, _ = route(case)
        clean = lines if lines == case.right else route(case._replace(reply=case.right, history=())).lines
        return len(lines) == len(clean) and all(
            a == b or at in flagged for at, (a, b) in enumerate(zip(lines, clean, strict=True))
        )

    shares = [f"{sum(handled(route, case) for case in cases) / len(cases):.1%}" if cases else "" for route in ROUTES]
    return [str(len(cases)), *shares]


def report(sources: Sequence[str], translations: Sequence[str], trials: int = _TRIALS) -> None:
    # The guard sets aside the codes at a line's edges, so a model's reply lacks them.
    pairs = {}
    for source, right in zip(sources, translations, strict=True):
        opening, middle, close = Codes(source).peel(source)
        pairs[middle] = right.removeprefix(opening).removesuffix(close)
    short = {source: right for source, right in pairs.items() if len(source) <= SHORT}
    work, short_work = (in_batches(list(lines), list(lines.values()), 500, None) for lines in (pairs, short))
    print(false_alarms(work))
    if short:
        print(f"Short lines alone. {false_alarms(short_work)}")
    print("\n| Fault | Trials | Mended or flagged in a file | In a stream |\n|---|--:|--:|--:|")
    rows = [(name, work, spoil) for name, spoil in FAULTS.items()]
    rows += [(f"{name}, in short lines", short_work, spoil) for name, spoil in SHIFTS.items()]
    for name, batches, spoil in rows:
        print(f"| {name} |", " | ".join(caught(batches, spoil, trials)), "|", flush=True)
