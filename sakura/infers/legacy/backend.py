"""The legacy backend: `generate()` with a streamer, one reply at a time."""

import gc
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import transformers

from sakura.errors import EngineDown, GenerationFailed
from sakura.i18n import msg
from sakura.infers.base import SPECIAL_TOKEN_OPTIONS, STANDARD_OPTIONS
from sakura.infers.hf.failures import loading
from sakura.infers.hf.files import download
from sakura.infers.hf.request import EngineRequest, Sample
from sakura.infers.hf.sampler import sample
from sakura.infers.hf.text import decoder
from sakura.infers.hf.unbatched import Unbatched
from sakura.infers.legacy.loading import load_model
from sakura.infers.messages import STOPPED, STOPPED_MIDWAY
from sakura.infers.tokens import UNSTATED_CONTEXT, Encoder, default_context, end_token_ids
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.types import Chunk, Sampling


class _Steering:
    """One request's logits processor and streamer. That release's own sampling lacks most of our options."""

    def __init__(self, request: EngineRequest) -> None:
        self._request = request
        self._picked: Sample | None = None

    def __call__(self, tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        self._picked = sample(logits[0], self._request)
        forced = torch.zeros_like(logits)
        forced[0, self._picked.token] = 1
        return forced

    def put(self, tokens: torch.Tensor) -> None:
        if self._picked is not None:  # The first call brings the prompt.
            self._request.mailbox.put(self._request.accept(self._picked))

    def end(self) -> None:
        """The last chunk has said so already."""


class LegacyBackend:
    slots = 1
    options = STANDARD_OPTIONS | SPECIAL_TOKEN_OPTIONS | Unbatched.options

    def __init__(self, settings: Settings, model: Model) -> None:
        folder = model.path or download(model, settings.revision)
        with loading(model):
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, use_fast=False, trust_remote_code=settings.trust_remote_code
            )
            self._model: Any = load_model(folder, model, settings)
        self._encode = Encoder(self._tokenizer)
        self._unbatched = Unbatched(self._model)
        self._context = settings.max_model_len or default_context(model) or UNSTATED_CONTEXT
        self.context: int | None = self._context
        self._end_tokens = end_token_ids(self._tokenizer, model)
        self._worker = ThreadPoolExecutor(1, "legacy")
        self._closed = False

    def stream(self, prompt: str, sampling: Sampling) -> Generator[Chunk, None, None]:
        tokens, decode = self._encode(prompt), decoder(self._tokenizer, sampling)
        return self._unbatched.stream(
            EngineRequest(tokens, sampling, self._context, self._end_tokens, decode), self._sample
        )

    def count_tokens(self, prompt: str) -> int:
        return len(self._encode(prompt))

    def check(self) -> None:
        if self._closed:
            raise EngineDown(STOPPED)

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown()
        self._unbatched.close()
        self._model = None
        gc.collect()
        torch.cuda.empty_cache()

    def _sample(self, request: EngineRequest) -> Generator[Chunk, None, None]:
        try:
            self._worker.submit(self._generate, request)
        except RuntimeError:
            raise EngineDown(STOPPED) from None
        return request.mailbox.read()

    def _generate(self, request: EngineRequest) -> None:
        def over(*_: object, **__: object) -> bool:
            return request.done or self._closed

        steering = _Steering(request)
        try:
            if not over():
                self._model.generate(
                    torch.tensor([request.tokens], device=self._model.device),
                    generation_config=transformers.GenerationConfig(max_length=request.limit),
                    logits_processor=transformers.LogitsProcessorList([steering]),
                    stopping_criteria=transformers.StoppingCriteriaList([over]),
                    streamer=steering,
                )
        except Exception as error:
            request.mailbox.put(GenerationFailed(msg("The model failed the request: {cause}", cause=f"{error!r}")))
        else:
            if not request.done:
                request.mailbox.put(EngineDown(STOPPED_MIDWAY))
