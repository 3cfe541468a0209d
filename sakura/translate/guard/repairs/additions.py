"""Tell the lines of a reply that translate from those that the model has added."""

import re
from collections.abc import Sequence

from sakura.translate.batching import sentences
from sakura.translate.cleaning import lines_of
from sakura.translate.guard.original import Original
from sakura.translate.guard.repairs.echoes import without_echo
from sakura.translate.guard.repairs.notes import MAY_OPEN_NOTE, is_note
from sakura.translate.thinking import CLOSE
from sakura.utils.japanese import has_kana

_FENCE = re.compile(r"```\w*")


def may_be_addition(line: str) -> bool:
    """False for most lines: those that `translated_lines` keeps as they are, unless they come first or are too many."""
    return line[0] in MAY_OPEN_NOTE or line[0] == "`" or CLOSE in line


def is_one_paragraph(source: str, lines: Sequence[str]) -> bool:
    """Whether the lines are surely one source line's translation, broken at its sentences."""
    size = len(source)
    return len(lines) <= len(sentences(source)) and len(lines[0]) < 0.6 * size and sum(map(len, lines)) <= 1.2 * size


def may_be_whole(source: str, line: str) -> bool:
    """Whether a line is long enough to translate all of the source, so that what follows it may be invention."""
    return len(line) >= 0.4 * len(source)


def translated_lines(original: Original, reply: str) -> list[str]:
    """The lines of a reply, without an opening echo, and without those that are additions alone."""
    if CLOSE in reply and CLOSE not in original.text:  # The engine's own template opened the thought.
        reply = reply.rpartition(CLOSE)[2]
    lines, sources = lines_of(reply), original.text.split("\n")
    if "echo" not in original.off:
        if "```" in reply and "```" not in original.text:
            lines = [line for line in lines if not _FENCE.fullmatch(line)]
        while lines and (rest := without_echo(original, lines[0])) != lines[0]:
            lines[:1] = [rest] if rest else []
        if len(lines) > len(sources):
            lines = [line for line in lines if without_echo(original, line)]
            own = [line for line in lines if not (line in sources and has_kana(line))]
            lines = own if len(own) >= len(sources) else lines
    if "notes" not in original.off and not MAY_OPEN_NOTE.isdisjoint([line[0] for line in lines]):
        kept: list[str] = []
        for line in lines:
            source = sources[len(kept)] if len(kept) < len(sources) else ""
            if not is_note(original, line, source):
                kept.append(line)
        return kept
    return lines
