"""What the engines that hold a transformers tokenizer do with it."""

from functools import lru_cache
from typing import Any

from sakura.models.identity import Model

DEFAULT_CONTEXT = 8192
"""Translation needs no more, and a model's own limit can be too long for a consumer GPU to cache."""

UNSTATED_CONTEXT = 2048
"""For a model that states no limit."""

_KEPT_PROMPTS = 256
_LONGEST_KEPT = 4096
"""Characters."""


class Encoder:
    """A prompt is counted before it is sent, so the latest are kept, and each is tokenized once."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._kept = lru_cache(_KEPT_PROMPTS)(self._encode)

    def __call__(self, prompt: str) -> list[int]:
        """Its tokens, with the start token that the tokenizer asks for, but not twice."""
        return list(self._kept(prompt) if len(prompt) <= _LONGEST_KEPT else self._encode(prompt))

    def _encode(self, prompt: str) -> tuple[int, ...]:
        start = self._tokenizer.bos_token
        return tuple(self._tokenizer.encode(prompt, add_special_tokens=not (start and prompt.startswith(start))))


def end_token_ids(tokenizer: Any, model: Model) -> frozenset[int]:
    """The tokens that end a turn: the tokenizer's own, config.json's, and the markers of the model's version."""
    configured = model.config.get("eos_token_id")
    ids = {tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])}
    return frozenset({*ids, *_marker_ids(tokenizer, model)} - {None})


def turn_end_id(tokenizer: Any, model: Model) -> int:
    """The one token with which the model usually ends its turn."""
    return next(iter(_marker_ids(tokenizer, model)), tokenizer.eos_token_id)


def _marker_ids(tokenizer: Any, model: Model) -> list[int]:
    markers = [tokenizer.encode(marker, add_special_tokens=False) for marker in model.profile.chat.end_markers]
    return [tokens[0] for tokens in markers if len(tokens) == 1]


def default_context(model: Model) -> int | None:
    """The context to use when --max_model_len is not set, if config.json states a limit."""
    limit = model.config.get("max_position_embeddings") or model.config.get("model_max_length")
    return min(int(limit), DEFAULT_CONTEXT) if limit else None
