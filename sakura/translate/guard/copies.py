"""Notice one translation that is given for different sources."""

import re
from collections.abc import Iterable

from sakura.translate.guard.evidence import expected_in, found_in
from sakura.utils.japanese import HAN

REMEMBERED = 16
"""Lines of history that a reply is compared with."""

_NOT_LETTERS = re.compile(r"[\W_]+")
_CONTENT = re.compile(f"(?![私僕俺君])[{HAN}]|[ァ-ヺ][ァ-ヺー]{{2,}}|[A-Za-zＡ-Ｚａ-ｚ]+|\\d+")
_KANJI = re.compile(f"[{HAN}]")
_SPEECH = re.compile(r"[^「『“]{1,12}[「『“](.+)[」』”]")
_SHORT, _LONG = 4, 10


def gist(line: str) -> str:
    """Lines with one gist count as the same."""
    return _NOT_LETTERS.sub("", line)


def is_copy(source: str, other: str, reply: str) -> bool:
    """Whether `reply` cannot well be the translation of both. はい, ええ and うん may all come out as 嗯."""
    source, other, size = _said(source), _said(other), len(_said(reply))
    if source == other or not size:
        return False
    mine, theirs, found = expected_in(source)[0], expected_in(other)[0], found_in(reply)
    suits_both = bool(mine & found and theirs & found)
    named, also_named = set(_CONTENT.findall(source)), set(_CONTENT.findall(other))
    if named - also_named and also_named - named:
        return size > _SHORT or not suits_both
    if 2 * len(set(source) & set(other)) >= len(set(source) | set(other)):
        return False
    return size >= _LONG or (not suits_both and (size >= _SHORT or bool(mine and theirs)))


def _said(line: str) -> str:
    """Without the speaker's name, which would make any two of their lines look alike."""
    return gist(speech[1] if (speech := _SPEECH.fullmatch(line)) else line)


class Earlier:
    """The translations that come before a line, with their sources where those are known."""

    def __init__(self, history: Iterable[tuple[str, str]] = ()) -> None:
        self._sources: dict[str, str] = {}
        self._last = self._last_gist = ""
        for source, translation in history:
            self.add(source, translation)

    def add(self, source: str, translation: str) -> None:
        key = self._gist(translation)
        self._sources[key] = self._sources.get(key) or source

    def _gist(self, translation: str) -> str:
        """A line is added right after it was checked."""
        if translation != self._last:
            self._last, self._last_gist = translation, gist(translation)
        return self._last_gist

    def has_one_that_opens(self, text: str) -> bool:
        opening = gist(text)
        return any(translation.startswith(opening) for translation in self._sources)

    def copied(self, source: str, translation: str, *, shown: bool = True) -> bool:
        """Whether `translation` is another line's. `shown` says that the model had the earlier ones before it."""
        other = self._sources.get(self._gist(translation))
        if other is None:
            return False
        if other:
            return is_copy(source, other, translation)
        # The earlier source is unknown, and may have been this very line.
        expected, count = expected_in(source)
        shared, size = len(expected & found_in(translation)), len(_said(translation))
        if shown and size >= _SHORT:
            return not count or 4 * shared < 3 * count
        if shown:
            return 3 * shared < count
        return not shared and len(_KANJI.findall(source)) > 1 and size >= _SHORT
