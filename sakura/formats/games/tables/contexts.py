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
        r"|[/.:](?:storage|graphic)$|ファイル名",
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
    """From several notes on one use, such as its key and a comment. Any of them may tell."""
    found = [context_of([note]) for note in notes if 0 < len(note) < 500]
    return next((context for context in found if context != Context()), Context())


def is_looked_up(uses: Sequence[str]) -> bool:
    return any(map(_HIDDEN[Reason.IDENTIFIER].search, uses))
