"""What a table's own notes on an entry say of it: the places where the game uses it, its key, or its kind."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sakura.formats.account import Reason

# untranslated: the extractors' own words

_HIDDEN = {
    reason: re.compile(pattern, re.IGNORECASE)
    for reason, pattern in {
        Reason.FILE_NAME: r"file_?name|(?:face|character|battler|parallax|back\d|title\d|animation\d)_?name$"
        r"|(?:bg[ms]|[/_.][sm]e|(?-i:[a-z]Me)|sounds[/.]\d+)[/.]name$|tilesetNames"
        r"|(?:^|/)(?:Play (?:BG[MS]|[SM]E|Movie)|Show Picture|Change (?:Parallax|Battle ?back|\w+ Images?))(?:/|$)"
        r"|ファイル名",
        Reason.NOT_SHOWN: r"(?:events|Tilesets|MapInfos|Animations|Troops)(?:\.json)?[/.]\d+[/.]name$"
        r"|[/.](?:switches|variables)[/.]\d+$",
        Reason.COMMENT: r"/(?:Comment|DebugMessage)\b",
        Reason.IDENTIFIER: r"/(?:Jump to |Set|Jump)?(?-i:Label)\b|/Database/stringArgs/[1-9]\d*$"
        r"|/CommonEvent(?:ByName)?/stringArgs/0$",
        Reason.PLUGIN: r"^(?!.*(?:text|message)).*MZ Plugin Command|(?<!MZ )\bPlugin ?Command\b|プラグインコマンド",
    }.items()
}
_SHOWN = re.compile(
    r"(?:^|[/.])(?:message\d?|(?:Show )?Choices?|Show Text|Scrolling Text|terms|description|profile"
    r"|nickname|displayName)(?:[/.]|$)"
    r"|\b(?:Actors|Classes|Skills|Items|Weapons|Armors|Enemies|States)(?:\.json)?[/.]\d+[/.]name$",
    re.IGNORECASE,
)


_ADDRESS = re.compile(r"[/.]\d+[/.]|(?:^|/)(?:Map\d+|System)(?:\.json)?/")
_KIND = re.compile(r"ファイル名|プラグインコマンド|Plugin ?Command|Show Picture|Play (?:BG[MS]|[SM]E)", re.IGNORECASE)


class Context(NamedTuple):
    hidden: Reason | None = None
    """The table's own reason to keep the entry."""
    shown: bool = False
    """Whether the game is known to show it, so that nothing need be guessed from its spelling."""


def context_of(uses: Sequence[str]) -> Context:
    """An entry serves all its uses. One use as a file's name outweighs the others, and a comment does not."""
    reasons = [next((reason for reason, pattern in _HIDDEN.items() if pattern.search(use)), None) for use in uses]
    if Reason.FILE_NAME in reasons:
        return Context(Reason.FILE_NAME)
    if reasons and all(reasons):
        return Context(reasons[0])
    return Context(shown=any(map(_SHOWN.search, uses)))


def notes_on(*notes: str) -> Context:
    """From an entry's key, context or comments. They are free text, so `UI/Label` or `filename.c` says nothing.

    Only an address in a game's data counts, or the bare name of a kind of entry.
    """
    return context_of([note for note in notes if len(note) < 500 and (_ADDRESS.search(note) or _KIND.fullmatch(note))])


def is_looked_up(uses: Sequence[str]) -> bool:
    return any(map(_HIDDEN[Reason.IDENTIFIER].search, uses))
