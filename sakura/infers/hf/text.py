"""Turn a reply's tokens into text that never has to be taken back."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sakura.types import Sampling

Decode = Callable[[list[int]], str]

_PROMPT_TAIL = 4
"""Tokens of the prompt that are decoded with the first of the reply, since a token's leading space depends on them."""


def decoder(tokenizer: Any, sampling: Sampling) -> Decode:
    """It is called twice for every token, so transformers' wrapper, which costs more than the work, is bypassed."""
    if hasattr(tokenizer, "backend_tokenizer"):  # This kind never spaces its special tokens.
        return partial(tokenizer.backend_tokenizer.decode, skip_special_tokens=sampling.skip_special_tokens)
    return partial(
        tokenizer.decode,
        skip_special_tokens=sampling.skip_special_tokens,
        spaces_between_special_tokens=sampling.spaces_between_special_tokens,
        clean_up_tokenization_spaces=False,
    )


class Detokenizer:
    """Gives out whole characters only, and holds back what may be the start of a stop string."""

    def __init__(self, decode: Decode, prompt: list[int], stops: tuple[str, ...]) -> None:
        self.stopped = False
        """Whether a stop string has come."""
        self._decode = decode
        self._stops = [stop for stop in stops if stop]
        self._window = prompt[-_PROMPT_TAIL:]
        self._settled = len(self._window)
        self._taken = len(decode(self._window))
        self._held = ""

    def add(self, token: int) -> str:
        text = self._new_characters(token)
        return self._until_stop(self._held + text) if self._stops else text

    def flush(self) -> str:
        """What was held back for a stop string that never came. Half a character is dropped."""
        held, self._held = self._held, ""
        return held

    def _new_characters(self, token: int) -> str:
        self._window.append(token)
        decoded = self._decode(self._window)
        whole = decoded.rstrip("\ufffd")
        text = whole[self._taken :]
        if text and len(whole) == len(decoded):
            # The window ends between two characters, so all but its latest part can go.
            del self._window[: self._settled]
            self._settled, self._taken = len(self._window), len(self._decode(self._window))
        else:
            self._taken += len(text)
        return text

    def _until_stop(self, text: str) -> str:
        if found := [index for stop in self._stops if (index := text.find(stop)) >= 0]:
            self.stopped, self._held = True, ""
            return text[: min(found)]
        starts = range(max(0, len(text) - max(map(len, self._stops)) + 1), len(text))
        cut = next((i for i in starts if any(stop.startswith(text[i:]) for stop in self._stops)), len(text))
        self._held = text[cut:]
        return text[:cut]
