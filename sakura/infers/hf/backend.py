"""The transformers backend."""

import gc
from collections.abc import Callable, Generator

import torch

from sakura.errors import BadRequest, EngineDown, TooLong
from sakura.i18n import msg
from sakura.infers.base import SPECIAL_TOKEN_OPTIONS, STANDARD_OPTIONS
from sakura.infers.hf.engine import Engine
from sakura.infers.hf.failures import loading
from sakura.infers.hf.opening import open_runner, read_files
from sakura.infers.hf.request import EngineRequest
from sakura.infers.hf.text import decoder
from sakura.infers.messages import EMPTY_PROMPT
from sakura.infers.tokens import UNSTATED_CONTEXT, Encoder, default_context, end_token_ids
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.types import Chunk, Sampling


class TransformersBackend:
    """Runs a model in this process, batching whatever requests are open."""

    options = STANDARD_OPTIONS | SPECIAL_TOKEN_OPTIONS

    def __init__(self, settings: Settings, model: Model) -> None:
        with loading(model):
            files = read_files(settings, model)
            context = settings.max_model_len or default_context(model)
            context = context or getattr(files.config, "max_position_embeddings", UNSTATED_CONTEXT)
            runner, plain_model = open_runner(files, settings, model, context)
        self.tuned = plain_model is None
        self._tokenizer = files.tokenizer
        self._encode = Encoder(files.tokenizer)
        self.slots = runner.limits.slots
        self.context: int | None = min(context, runner.limits.cache_tokens)
        self._context: int = self.context
        self._vocabulary = files.vocabulary
        self._end_tokens = end_token_ids(self._tokenizer, model)
        self._unbatched = None
        if plain_model is not None:
            from sakura.infers.hf.unbatched import Unbatched  # It imports transformers.

            self._unbatched = Unbatched(plain_model)
            self.options |= self._unbatched.options
        self._engine = Engine(runner)

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        request = self._request(prompt, sampling)
        run = self._engine.stream
        yield from self._unbatched.stream(request, run) if self._unbatched else run(request)

    def submit(self, prompt: str, sampling: Sampling, deliver: Callable[[Chunk | Exception], None]) -> EngineRequest:
        """Start a reply that needs no reading thread: the engine's own calls `deliver`. Its `done` cancels it."""
        request = self._request(prompt, sampling)
        request.deliver = deliver
        self._engine.submit(request)
        return request

    def _request(self, prompt: str, sampling: Sampling) -> EngineRequest:
        tokens = self._encode(prompt)
        if not tokens:
            raise BadRequest(EMPTY_PROMPT, "prompt")
        if len(tokens) >= self._context:
            raise TooLong.counted(len(tokens), self._context)
        if max(tokens) >= self._vocabulary:
            unknown = self._tokenizer.convert_ids_to_tokens(max(tokens))
            raise BadRequest(
                msg("The prompt holds {token}, which the model has no weights for. Remove it.", token=unknown), "prompt"
            )
        return EngineRequest(tokens, sampling, self._context, self._end_tokens, decoder(self._tokenizer, sampling))

    def count_tokens(self, prompt: str) -> int:
        return len(self._encode(prompt))

    def check(self) -> None:
        if self._engine.failure:
            raise EngineDown(self._engine.failure)

    def close(self) -> None:
        self._engine.close()
        if self._unbatched:
            self._unbatched.close()
        gc.collect()
        torch.cuda.empty_cache()
