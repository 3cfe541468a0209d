"""SubRip, and WebVTT, which grew out of it."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import ClassVar

from sakura.formats.account import Noted, Reason
from sakura.formats.base import FileLine, clean, lines
from sakura.formats.inline import Mark, pair_up, write
from sakura.formats.ruby import without_html_ruby
from sakura.formats.subtitles.base import Subtitles
from sakura.formats.subtitles.broadcast import PICTURED, pictured
from sakura.formats.subtitles.languages import Cue

_TAG_NAME = re.compile(r"</?([A-Za-z]*)")


class Srt(Subtitles):
    format = "srt"
    suffixes: ClassVar[tuple[str, ...]] = (".srt",)
    _example = "00:00:01,000 --> 00:00:03,000"

    _TIMING = re.compile(r"\s*-?\d+[:：][\d:：,.，]+\s*[-–—]{1,3} ?>\s*-?\d+[:：]")
    _TAG = re.compile(r"(</?[A-Za-z][^<>\n]*>|<\d[\d:.]+:[\d.]+>|\{\\[^{}\n]*\}|" + PICTURED + ")")
    _STYLED_SPACE = re.compile(r"<([A-Za-z]++)[ -;=?-~]*>([ 　]+)</\1>")
    _SYLLABLE_TIME = re.compile(r"<\d[\d:.]+:[\d.]+>")
    _VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")

    def _cues(self) -> Iterator[Cue]:
        numbered = list(lines(self._text))
        timings = [index for index, line in enumerate(numbered) if self._TIMING.match(line.text)]
        seen: Counter[str] = Counter()  # A translation may be a second cue with the same times.
        for number, (timing, following) in enumerate(zip(timings, [*timings[1:], None], strict=False), 1):
            body = self._body(numbered[timing + 1 : following], last=following is None)
            start, end = (body[0].start, body[-1].end) if body else (0, 0)
            voice = self._VOICE.search(self._text, start, end)
            place = f"cue {number}, line {numbered[timing].number + 1}"
            clocks = numbered[timing].text
            seen[clocks] += 1
            yield Cue(start, end, place, clocks, voice[1].strip() if voice else "", track=str(seen[clocks]))

    def _body(self, following: list[FileLine], last: bool) -> list[FileLine]:
        """Players read up to the next cue's number, whether blank lines are missing or too many."""
        body = [line for line in following if line.text.strip()]
        return body[:-1] if body and not last and body[-1].text.strip("\ufeff \t").isdecimal() else body

    def _shown(self, cue: str) -> str:
        """A file that was converted from ASS may keep that format's line breaks."""
        return super()._shown(cue).replace("\\N", "\n\n")

    def _tokens(self, cue: str, noted: Noted) -> list[str | Mark[str]]:
        text = self._STYLED_SPACE.sub(r"\2", without_html_ruby(clean(cue), noted))
        text = "\n".join(line.rstrip() for line in text.split("\n") if line.strip())
        tokens: list[str | Mark[str]] = []
        for index, piece in enumerate(self._TAG.split(text)):
            if index % 2 == 0:
                tokens.append(self._unescape(piece))
            elif piece[0] == "[":
                tokens.append(pictured(piece))
            elif piece[1] == "/" or piece[1].isalpha():
                tokens.append(Mark("close" if piece[1] == "/" else "open", piece))
            else:
                tokens.append(Mark("atom", piece))
        return _without_seams(pair_up(tokens, _tag_name))

    def _is_timed(self, cue: str) -> bool:
        return bool(self._SYLLABLE_TIME.search(cue))

    def _unescape(self, text: str) -> str:
        return text

    def _escape(self, text: str) -> str:
        # The format has no escapes, so what a player would take for markup gets its full-width twin.
        text = re.sub(r"<(?=[A-Za-z/])", "＜", text).replace("{\\", "｛\\")
        return re.sub(r"(?<=[-–—])( ?)>", r"\1＞", text)

    def _write(self, index: int, original: str, translation: str, bilingual: bool) -> str:
        inline = self._read(original, [])
        tokens = [*inline.head, *inline.fill(translation), *inline.tail]
        if bilingual:
            # Positions and times are given once, on the source.
            tokens = [token for token in tokens if isinstance(token, str) or token.role != "atom"]
        # A blank line would end the cue, and some players drop one that has no text.
        written = [line for line in write(tokens, self._escape).split("\n") if line.strip()] or ["\u200b"]
        return self._newline.join([original, *written] if bilingual else written)


class Vtt(Srt):
    format = "vtt"
    suffixes = (".vtt",)
    _example = "00:01.000 --> 00:03.000"

    _OUTSIDE: ClassVar[Mapping[str, Reason]] = {"webvtt": Reason.METADATA, "note": Reason.COMMENT}
    _ENTITY = re.compile(r"&#?\w{1,32};")

    def _may_be_empty(self) -> bool:
        return self._text.startswith("WEBVTT")

    def _body(self, following: list[FileLine], last: bool) -> list[FileLine]:
        """After a blank line come notes, styles and the next cue's name."""
        body: list[FileLine] = []
        for line in following:
            if line.text.strip():
                body.append(line)
            elif body or not line.text:
                break
        return body

    def _unescape(self, text: str) -> str:
        return self._ENTITY.sub(lambda entity: clean(html.unescape(entity[0])), text)

    def _escape(self, text: str) -> str:
        return html.escape(text, quote=False)


def _without_seams(tokens: list[str | Mark[str]]) -> list[str | Mark[str]]:
    """Where a style ends only to start again, it goes on. Streaming services style each row by itself."""
    kept: list[str | Mark[str]] = []
    opened: list[Mark[str]] = []
    closed: list[tuple[Mark[str], int]] = []  # Since the last words: each opening mark, and where its end is kept.
    for token in tokens:
        if isinstance(token, str) or token.role == "atom":
            if isinstance(token, Mark) or token.strip():
                closed.clear()
        elif token.role == "close":
            closed.append((opened.pop(), len(kept)))
        elif closed and closed[-1][0].value == token.value and not token.value.startswith("<v"):
            first, end = closed.pop()
            opened.append(first)
            kept[end] = ""
            continue
        else:
            opened.append(token)
            closed.clear()
        kept.append(token)
    return kept


def _tag_name(tag: str) -> str:
    match = _TAG_NAME.match(tag)
    return match[1].lower() if match else ""
