"""Make of a game's translated files the patch that a player needs, and the report on it."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sakura.formats.account import Notice, Omission
from sakura.formats.games.codes import CODE
from sakura.formats.places import worded
from sakura.games.engine import Engine, Patch, Translated
from sakura.games.fonts import Font
from sakura.i18n import join, msg, sentences

_LISTED = 200


class Spelling(NamedTuple):
    """One translation of a text that has to have the same everywhere."""

    source: str
    text: str
    edited: bool


@dataclass
class Result:
    patch: Patch
    omissions: list[Omission] = field(default_factory=list)
    """Their places start with the file's name."""
    font: str = ""
    """The family that was set."""


def agree(
    spellings: Iterable[Spelling], linked: Sequence[str], ids: Sequence[str]
) -> tuple[dict[str, str], list[Notice]]:
    """One translation for each source: a person's before the model's, and otherwise the first.

    A name that the game looks up must not come out as any other name does, so then it stays as it is.
    """
    agreed: dict[str, str] = {}
    disputed = set()
    for source, text, edited in sorted(spellings, key=lambda spelling: not spelling.edited):
        if agreed.setdefault(source, text) != text and edited:
            disputed.add(source)
    notices = []
    if disputed:
        texts = "、".join(sorted(disputed)[:10])
        message = msg(
            "The game can show one translation of each text, and these were corrected in two ways: {texts}.",
            texts=texts,
        )
        notices.append(Notice("two_corrections", message, {"texts": texts}))
    uses = Counter([*(text.strip() for text in agreed.values()), *(name for name in ids if name not in agreed)])
    if clashing := [name for name in linked if name in agreed and uses[agreed[name].strip()] > 1]:
        names = "、".join(clashing)
        message = msg(
            "The game tells these names from others that have the same translation, so they stay: {names}. "
            "Correct them to be different.",
            names=names,
        )
        notices.append(Notice("same_name", message, {"names": names}))
    return agreed | {name: name for name in clashing}, notices


def make_patch(
    engine: Engine, translated: Iterable[Translated], agreed: Mapping[str, str], patch: Patch, font: Font | None
) -> Result:
    """`translated` is gone through once, so that one document at a time is in memory."""
    result = Result(patch)
    shown: set[str] = set()
    overflows: list[str] = []

    def in_step() -> Iterator[Translated]:
        for document, own in translated:
            document.rename(agreed)
            texts = [
                agreed.get(segment.text) if engine.shared_kind in (None, segment.kind) else text
                for segment, text in zip(document.segments, own, strict=True)
            ]
            shown.update(CODE.sub("", "".join(filter(None, texts))))
            overflows.extend(f"{document.name}, {place}" for place in document.overflows(texts))
            result.omissions += (item._replace(place=f"{document.name}, {item.place}") for item in document.omissions)
            yield Translated(document, texts)

    engine.write(in_step(), patch)
    if overflows:
        places = "; ".join(overflows[:_LISTED])
        message = msg(
            "{count} descriptions need more than their window's two rows. Shorten them: {places}.",
            count=f"{len(overflows):,}",
            places=join("; ", map(worded, overflows[:_LISTED])),
        )
        patch.notices.append(Notice("too_long", message, {"count": len(overflows), "places": places}))
    if not font:
        message = sentences(
            msg("No Chinese font was set, so some characters may not show."),
            msg("Give one with --font.").on_page(msg("Use “Choose a font file”, or “Download Noto Sans SC”.")),
        )
        patch.notices.append(Notice("no_font", message, {}))
    elif not engine.set_font(font, patch):
        message = msg("No Chinese font was set, since the game has no Config.tjs with a userFace to set it in.")
        patch.notices.append(Notice("font_not_set", message, {}))
    else:
        result.font = font.family
        patch.notices += _font_notices(font, shown)
    return result


def _font_notices(font: Font, shown: set[str]) -> Iterator[Notice]:
    drawn = (character for character in shown if unicodedata.category(character)[0] not in "CZM")
    if missing := sorted(character for character in drawn if ord(character) not in font.characters):
        listed = "".join(missing[:_LISTED])
        message = msg(
            "{family} lacks {count} of the characters in the translation: {characters}.",
            family=font.family,
            count=f"{len(missing):,}",
            characters=listed,
        )
        yield Notice(
            "missing_characters",
            sentences(message, msg("To show them, choose another font.")),
            {"family": font.family, "count": len(missing), "characters": listed},
        )
    if font.proprietary:
        message = msg(
            "{family} came with this computer, and its licence may forbid passing it on with the patch.",
            family=font.family,
        )
        yield Notice("proprietary_font", message, {"family": font.family})
