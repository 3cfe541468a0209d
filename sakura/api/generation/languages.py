"""The language codes that clients send. The models translate Japanese into Chinese, and nothing else."""

from typing import Annotated

from pydantic import AfterValidator, Field

_JAPANESE = {"", "auto", "ja", "ja-jp", "jp", "jpn", "japanese"}
_SIMPLIFIED = {"", "zh", "zh-cn", "zh-sg", "zh-hans", "zh-hans-cn", "zh-chs", "chs", "zho", "chinese"}
_TRADITIONAL = {"zh-tw", "zh-hk", "zh-hant", "zh-hant-tw", "zh-cht", "cht"}


def is_traditional(code: str | None) -> bool:
    return _plain(code) in _TRADITIONAL


def _plain(code: str | None) -> str:
    return (code or "").strip().lower().replace("_", "-")


def _check_source(code: str | None) -> str | None:
    if _plain(code) not in _JAPANESE:
        raise ValueError(f"the model translates from Japanese, not from {(code or '')[:40]!r}. Use ja or auto")
    return code


def _check_target(code: str | None) -> str | None:
    if _plain(code) not in _SIMPLIFIED | _TRADITIONAL:
        raise ValueError(f"the model translates into Chinese, not into {(code or '')[:40]!r}. Use zh or zh-TW")
    return code


SourceLanguage = Annotated[str | None, AfterValidator(_check_source), Field(description="ja or auto.")]
TargetLanguage = Annotated[
    str | None, AfterValidator(_check_target), Field(description="zh, or zh-TW for Traditional characters.")
]
