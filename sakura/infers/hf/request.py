"""One reply in the making."""

import secrets
from array import array
from collections.abc import Callable
from typing import NamedTuple

from sakura.infers.hf.text import Decode, Detokenizer
from sakura.infers.mailbox import Mailbox
from sakura.types import Chunk, Finish, Logprob, Sampling


class Sample(NamedTuple):
    """A token that a runner picked, with its log probability and the likeliest tokens if the request wants them."""

    token: int
    logprob: float | None = None
    top: tuple[tuple[int, float], ...] = ()


class EngineRequest:
    """Only the engine's thread changes it, except that its reader may set `done`."""

    def __init__(
        self, prompt: list[int], sampling: Sampling, context: int, end_tokens: frozenset[int], decode: Decode
    ) -> None:
        self.sampling = sampling
        self.seed = secrets.randbits(63) if sampling.seed is None else sampling.seed % 2**63
        self.mailbox = Mailbox()
        self.deliver: Callable[[Chunk | Exception], None] = self.mailbox.put
        self.tokens = list(prompt)
        """The prompt, then the reply so far."""
        self.prompt_length = len(prompt)
        self.limit = min(context, len(prompt) + (sampling.max_tokens or context))
        """The most that `tokens` may hold."""
        self.length = len(prompt)
        """How many `tokens` there will be once the steps under way are done."""
        self.cached = 0
        """How many of them the model has been given."""
        self.cells = array("i")
        """Where each of those lies, in a cache of cells."""
        self.done = False
        """Finished, failed or cancelled."""
        self.ends = frozenset(sampling.stop_token_ids) | (frozenset() if sampling.ignore_eos else end_tokens)
        self._decode = decode
        self._text = Detokenizer(decode, prompt, sampling.stop)

    def spell(self, token: int) -> str:
        return self._decode([token])

    def whole(self, reply: list[int]) -> Chunk:
        """A reply that was found all at once, and may be padded after its end."""
        end = next((at for at, token in enumerate(reply) if token in self.ends), None)
        text = "".join(map(Detokenizer(self._decode, self.tokens, ()).add, reply[:end]))
        if end is None:
            return Chunk(text, len(reply), "length", self.prompt_length)
        return Chunk(text, end + 1, "stop", self.prompt_length)

    def accept(self, sample: Sample) -> Chunk:
        """Add a token to the reply, and give what the reader is to get for it."""
        self.tokens.append(sample.token)
        ended = sample.token in self.ends
        text = "" if ended else self._text.add(sample.token)
        finish: Finish | None = None
        if ended or self._text.stopped or len(self.tokens) >= self.limit:
            finish = "stop" if ended or self._text.stopped else "length"
            text += self._text.flush()
            self.done = True
        if sample.logprob is None:
            return Chunk(text, 1, finish, self.prompt_length)
        top = tuple((self.spell(token), logprob) for token, logprob in sample.top)
        return Chunk(text, 1, finish, self.prompt_length, (Logprob(self.spell(sample.token), sample.logprob, top),))
