"""What a transformers model does for one request alone, outside any batch: beam search, and scoring a prompt."""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import torch
import transformers

from sakura.errors import EngineDown, GenerationFailed
from sakura.i18n import msg
from sakura.infers.base import BEAM_OPTIONS
from sakura.infers.hf.request import EngineRequest
from sakura.infers.hf.sampler import logprobs
from sakura.infers.messages import STOPPED_MIDWAY
from sakura.types import Candidate, Chunk, Findings

Chunks = Generator[Chunk, None, None]

_ROWS_AT_A_TIME = 256


class Unbatched:
    """One such task at a time, on a thread of its own, so that the batch goes on meanwhile."""

    options = BEAM_OPTIONS | {"prompt_logprobs"}

    def __init__(self, model: Any) -> None:
        model.generation_config = transformers.GenerationConfig()  # Every option is the request's.
        self._model = model
        self._worker = ThreadPoolExecutor(1, "unbatched")
        self._closed = threading.Event()

    def stream(self, request: EngineRequest, sample: Callable[[EngineRequest], Chunks]) -> Chunks:
        """Do what the request needs of this. `sample` generates its reply, unless a beam search does."""
        try:
            if request.sampling.num_beams > 1:
                self._submit(self._search, request)
                yield from request.mailbox.read()
                return
            findings = None
            if request.sampling.prompt_logprobs is not None:
                self._submit(self._score, request)
                for chunk in request.mailbox.read():
                    yield chunk
                    if findings := chunk.findings:
                        break
            with closing(sample(request)) as chunks:
                for chunk in chunks:
                    yield chunk._replace(findings=findings) if findings and not chunk.idle else chunk
        finally:
            request.done = True

    def close(self) -> None:
        self._closed.set()
        self._worker.shutdown()
        self._model = None

    def _submit(self, task: Callable[[EngineRequest], Chunk], request: EngineRequest) -> None:
        def run() -> None:
            try:
                with torch.inference_mode():
                    result = None if self._over(request) else task(request)
                request.mailbox.put(EngineDown(STOPPED_MIDWAY) if result is None or self._over(request) else result)
            except Exception as error:
                request.mailbox.put(
                    GenerationFailed(msg("The model failed the request: {cause}", cause=f"{error!r:.300}"))
                )

        try:
            self._worker.submit(run)
        except RuntimeError:
            raise EngineDown(STOPPED_MIDWAY) from None

    def _over(self, request: EngineRequest) -> bool:
        return request.done or self._closed.is_set()

    def _search(self, request: EngineRequest) -> Chunk:
        def step(*_: object, **__: object) -> bool:
            request.mailbox.put(Chunk(findings=Findings()))
            return self._over(request)

        sampling, ends = request.sampling, sorted(request.ends)
        config = transformers.GenerationConfig(
            max_length=request.limit,
            num_beams=sampling.num_beams,
            num_return_sequences=sampling.num_beams,
            length_penalty=sampling.length_penalty,
            early_stopping=sampling.early_stopping,
            repetition_penalty=sampling.repetition_penalty,
            eos_token_id=ends or None,
            pad_token_id=ends[0] if ends else 0,
        )
        prompt = torch.tensor([request.tokens], device=self._model.device)
        rows = self._model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            generation_config=config,
            stopping_criteria=transformers.StoppingCriteriaList([step]),
        )
        first, *others = (request.whole(row[request.prompt_length :].tolist()) for row in rows)
        return first._replace(findings=Findings(runners_up=tuple(others)))

    def _score(self, request: EngineRequest) -> Chunk:
        prompt = torch.tensor(request.tokens, device=self._model.device)
        logits = self._model(input_ids=prompt[None], use_cache=False).logits[0, :-1]
        places: list[tuple[Candidate, ...]] = [()]
        for start in range(0, len(logits), _ROWS_AT_A_TIME):
            rows = logits[start : start + _ROWS_AT_A_TIME]
            actual = prompt[start + 1 : start + 1 + len(rows)].to(rows.device)
            values, tokens = logprobs(rows, actual, request.sampling.prompt_logprobs or 0)
            ranks = (rows > rows.gather(1, actual[:, None])).sum(1) + 1
            for ids, scores, rank in zip(tokens.tolist(), values.tolist(), ranks.tolist(), strict=True):
                found = zip(ids, scores, [rank, *range(1, len(ids))], strict=True)
                places.append(tuple(Candidate(id_, request.spell(id_), value, at) for id_, value, at in found))
        return Chunk(findings=Findings(tuple(places)))
