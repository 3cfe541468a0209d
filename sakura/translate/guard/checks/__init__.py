"""Judge one line's translation. The bounds are those that human translations keep."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sakura.i18n import msg
from sakura.translate.faces import cover_faces, face_spans
from sakura.translate.glossary import obeyed, targets
from sakura.translate.guard.checks.language import is_foreign, is_garbled, is_refusal
from sakura.translate.guard.checks.numbers import changed_number
from sakura.translate.guard.original import Original
from sakura.translate.results import Fault, GuardWarning
from sakura.utils.japanese import HAN, KANA

_KANA = re.compile(f"[{KANA}]+")
# The arms of a face that has no brackets of the usual kind, such as _(ツ)_/ or ｡ﾟノ.
_FACE_PART = re.compile(f"(?<![{KANA}{HAN}])[ノﾉツﾂシヮヘへつ](?![{KANA}{HAN}])")
_PLAIN = re.compile("[「『“（…]*+[一-锞锠-鿿][一-锞锠-鿿，、。！？：；…—「」『』“”（）]*+")
"""锟, which is left out, is the sign of a broken character."""
_SPEECH = re.compile("「[^「」]*[ぁ-ゖ。！？!?…]」(?:と(?!い[うっ]|は|か|「)|って|[「、。 　]|[^ぁ-ゖ])")
_SETS_OFF_SPEECH = re.compile('[「」『』“”‘’"《【：]')
_MAY_SHRINK = re.compile(r"(.{1,8}?)\1{2,}|[A-Za-z]+|\s+")

LOOPED = GuardWarning(Fault.LOOP, msg("The model repeated itself, and was stopped."))
REPEATED = GuardWarning(Fault.LOOP, msg("The model repeated itself."))
OVERRAN = GuardWarning(Fault.LENGTH, msg("The model wrote far more than the source holds, and was stopped."))
CUT = GuardWarning(Fault.CUT, msg("The reply reached the token limit before it was complete."))
EMPTY = GuardWarning(Fault.EMPTY, msg("The model returned nothing."))
NO_ROOM = GuardWarning(
    Fault.FAILED,
    msg("The line does not fit in the model's context. Raise --max_model_len.").on_page(
        msg("The line does not fit in the model's context. Shorten the notes of its terms, or translate it yourself.")
    ),
)
COPIED = GuardWarning(Fault.COPY, msg("The translation is the same as that of another, different line."))
SHIFTED = GuardWarning(Fault.LINES, msg("The reply's lines seem to be out of step with the source's."))
MISSHAPEN = GuardWarning(
    Fault.FORM, msg("The reply has lost marks of the source, has additions, or is in the wrong script.")
)


@dataclass(slots=True)
class Translated:
    text: str
    words: str
    """The text without its codes."""
    plain: bool
    """Whether it has hanzi and Chinese punctuation alone, as most have. Several checks then have nothing to find."""


Check = Callable[[Original, Translated], Iterator[GuardWarning]]


def codes(original: Original, translated: Translated) -> Iterator[GuardWarning]:
    has_codes = len(original.parts) > 1 or len(translated.words) < len(translated.text)
    if has_codes and (message := original.codes.fault(original.text, translated.text)):
        yield GuardWarning(Fault.CODE, message)


def length(original: Original, translated: Translated) -> Iterator[GuardWarning]:
    source, size = original.words, len(translated.words)
    if size > longest(source) and size > longest(source) + sum(len(term.target) for term in original.terms):
        yield GuardWarning(Fault.LENGTH, msg("The translation is far longer than its source."))
    elif size < _shortest(source) and size < _shortest(_MAY_SHRINK.sub(lambda run: run[1] or " ", source)):
        yield GuardWarning(Fault.LENGTH, msg("The translation is far shorter than its source."))


def kana(original: Original, translated: Translated) -> Iterator[GuardWarning]:
    text = translated.words
    if translated.plain or not _KANA.search(text):
        return
    for term in original.terms:
        for target in targets(term):
            text = text.replace(target, " ")
    if face_spans(original.words):
        text = cover_faces(text)
    parts = set(_FACE_PART.findall(original.words))
    if left := _KANA.search(_FACE_PART.sub(lambda part: "" if part[0] in parts else part[0], text)):
        yield GuardWarning(Fault.KANA, msg("Japanese is left in the translation: {text}", text=left[0][:20]))


def language(original: Original, translated: Translated) -> Iterator[GuardWarning]:
    if translated.plain:
        return
    text = translated.words
    for term in original.terms:
        for target in targets(term):
            text = text.replace(target, "某")
    if is_foreign(original.words, text):
        yield GuardWarning(Fault.LANGUAGE, msg("The reply is not in Chinese, or not all of it."))


def refusal(original: Original, translated: Translated) -> Iterator[GuardWarning]:
    if is_refusal(original.words, translated.words):
        yield GuardWarning(Fault.REFUSAL, msg("The model did not translate the line, but refused or answered it."))


def garbled(original: Original, translated: Translated) -> Iterator[GuardWarning]:
    if not translated.plain and is_garbled(original.text, translated.words):
        yield GuardWarning(Fault.GARBLED, msg("The translation has a broken character."))


def speech(original: Original, translated: Translated) -> Iterator[GuardWarning]:
    """A repair cannot tell where the speech of `「…」と言った` ends in the translation."""
    opens = original.words.startswith("「") and "quotes" not in original.off
    if opens and _SPEECH.match(original.words) and not _SETS_OFF_SPEECH.search(translated.words):
        yield GuardWarning(Fault.FORM, msg("The translation has lost the quotation marks around speech."))


def numbers(original: Original, translated: Translated) -> Iterator[GuardWarning]:
    words = original.words
    for term in original.terms:  # Its number is the glossary's to render.
        words = words.replace(term.source, " ")
    if number := changed_number(words, translated.words):
        yield GuardWarning(Fault.NUMBER, msg("The number {number} is changed or missing.", number=number))


def terms(original: Original, translated: Translated) -> Iterator[GuardWarning]:
    for term in original.terms:
        if not obeyed(term, translated.text):
            yield GuardWarning(
                Fault.TERM, msg("{source} is not translated as {target}.", source=term.source, target=term.target)
            )


CHECKS: Sequence[Check] = (codes, length, kana, language, refusal, garbled, speech, numbers, terms)
"""For a model's line. Loops are found while the reply arrives, and shifts and copies among its lines."""

EDIT_CHECKS: Sequence[Check] = (codes, kana, terms)
"""For a person's, whose length and wording are their own affair."""


def inspect(original: Original, translation: str, checks: Sequence[Check] = CHECKS) -> list[GuardWarning]:
    plain = _PLAIN.fullmatch(translation) is not None and len(original.parts) == 1
    translated = Translated(translation, translation if plain else original.codes.without(translation).strip(), plain)
    if not translated.words and checks is CHECKS:
        return [EMPTY]
    return [doubt for check in checks for doubt in check(original, translated)]


def miscounted(wanted: int, found: int) -> GuardWarning:
    return GuardWarning(
        Fault.LINES,
        msg("The source has {wanted} line(s) to translate, but the reply has {found}.", wanted=wanted, found=found),
    )


def longest(source: str) -> int:
    """The most characters that a translation takes. A few more are allowed, for a very short line's sake."""
    return 2 * len(source) + 8


def _shortest(source: str) -> float:
    """A set phrase such as ありがとうございました may shrink to two characters."""
    return 0.3 * (len(source) - 12)
