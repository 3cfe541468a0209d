"""The language codes that clients send. The models translate Japanese into Chinese, and nothing else."""

from typing import Annotated

from pydantic import AfterValidator, Field

from sakura.i18n import msg

_JAPANESE = {"", "auto", "ja", "ja-jp", "jp", "jpn", "japanese"}
_SIMPLIFIED = {"", "zh", "zh-cn", "zh-sg", "zh-hans", "zh-hans-cn", "zh-chs", "chs", "zho", "chinese"}
_TRADITIONAL = {"zh-tw", "zh-hk", "zh-hant", "zh-hant-tw", "zh-cht", "cht"}


def is_traditional(code: str | None) -> bool:
    return _plain(code) in _TRADITIONAL


def _plain(code: str | None) -> str:
    return (code or "").strip().lower().replace("_", "-")


def _quoted(code: str | None) -> str:
    return repr((code or "")[:40])


def _check_source(code: str | None) -> str | None:
    if _plain(code) not in _JAPANESE:
        raise ValueError(msg("the model translates from Japanese, not from {code}. Use ja or auto", code=_quoted(code)))
    return code


def _check_target(code: str | None) -> str | None:
    if _plain(code) not in _SIMPLIFIED | _TRADITIONAL:
        raise ValueError(msg("the model translates into Chinese, not into {code}. Use zh or zh-TW", code=_quoted(code)))
    return code


SourceLanguage = Annotated[str | None, AfterValidator(_check_source), Field(description="ja or auto.")]
TargetLanguage = Annotated[
    str | None, AfterValidator(_check_target), Field(description="zh, or zh-TW for Traditional characters.")
]
