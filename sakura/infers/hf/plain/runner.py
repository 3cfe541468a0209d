"""Run any causal model of transformers on a batch that requests join and leave."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import DynamicCache

from sakura.infers.hf.cells import Cells
from sakura.infers.hf.engine import Results
from sakura.infers.hf.request import EngineRequest, Sample
from sakura.infers.hf.sampler import sample
from sakura.infers.hf.scheduler import Limits, Work

_SLOTS = {"cuda": 64, "mps": 16, "cpu": 16}
_STEP_TOKENS = {"cuda": 1024, "mps": 512, "cpu": 256}
_CACHE_NAMES = ("cache", "past_key_values", "cache_params")
"""What a model calls its cache depends on its kind and on the release of transformers."""
_CACHE_OVERHEAD = 2
"""Memory that the cache takes for each byte of a request's own, with padding and the copy made when one joins."""


class _Batch:
    """Requests that share a transformers cache. Shorter rows are padded on the left."""

    def __init__(self, request: EngineRequest, cache: Any) -> None:
        self.requests = [request]
        self.lengths = [0]
        self.cache = cache

    def keep(self, rows: list[int]) -> None:
        self.requests, self.lengths = [self.requests[row] for row in rows], [self.lengths[row] for row in rows]
        width = max(self.lengths)
        for layer in self.cache.layers:
            layer.keys, layer.values = layer.keys[rows, :, -width:], layer.values[rows, :, -width:]

    def absorb(self, others: "list[_Batch]") -> None:
        self.requests += [request for other in others for request in other.requests]
        self.lengths += [length for other in others for length in other.lengths]
        width = max(self.lengths)
        for layers in zip(*(batch.cache.layers for batch in (self, *others)), strict=True):
            for name in ("keys", "values"):
                parts = [getattr(layer, name) for layer in layers]
                setattr(layers[0], name, torch.cat([functional.pad(t, (0, 0, width - t.shape[2], 0)) for t in parts]))


class PlainRunner:
    """Reads each prompt alone, and decodes all running replies in one forward pass."""

    overlaps = False
    cells: Cells | None = None

    def __init__(self, model: Any, context: int, slots: int | None, spare: Callable[[torch.device], int]) -> None:
        """`spare` gives the bytes that the cache may take on a GPU."""
        self.model = model
        self._device = model.get_input_embeddings().weight.device
        self._arguments = set(inspect.signature(model.forward).parameters)
        self._cache_name = next((name for name in _CACHE_NAMES if name in self._arguments), "past_key_values")
        self._batches: dict[EngineRequest, _Batch] = {}
        torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for every shape, and no two steps have the same.
        with torch.inference_mode():
            probe = model(input_ids=torch.zeros(1, 1, dtype=torch.long, device=self._device), use_cache=True)
        cache = probe[self._cache_name]
        # Recurrent state and caches of a model's own cannot be padded, so there each request is a batch to itself.
        self._joins = type(cache) is DynamicCache and all(
            type(layer).__name__ in ("DynamicLayer", "DynamicSlidingWindowLayer") and layer.keys is not None
            for layer in cache.layers
        )
        slots = slots or _SLOTS[self._device.type]
        cache_tokens = slots * context
        if self._joins and self._device.type == "cuda":
            for device in {layer.keys.device for layer in cache.layers}:
                size = sum(one.keys.nbytes + one.values.nbytes for one in cache.layers if one.keys.device == device)
                cache_tokens = min(cache_tokens, spare(device) // (size * _CACHE_OVERHEAD))
        # One request alone has no padding, so it may always try for the whole context.
        self.limits = Limits(slots, slots + _STEP_TOKENS[self._device.type], max(cache_tokens, context))

    @torch.inference_mode()
    def launch(self, step: list[Work]) -> Results:
        results: list[tuple[EngineRequest, Sample | Exception]] = []
        if not self._joins:
            # Some of these models forget their state when given several tokens, so a prompt is read in one go.
            step = [one if one.request in self._batches else one._replace(start=0) for one in step if one.samples]
        decoding = [work for work in step if self._joins and work.start and work.samples and work.end - work.start == 1]
        joined = {work.request for work in decoding}
        for works in filter(None, [decoding, *([work] for work in step if work.request not in joined)]):
            try:
                logits = self._forward(self._gather(works), {work.request: work for work in works})
            except Exception as error:
                if self._device.type == "cuda":
                    torch.cuda.synchronize()  # Raises, and so ends the engine, if the GPU itself is lost.
                results += [(work.request, error.with_traceback(None)) for work in works]
                for work in works:
                    self.release(work.request)
                continue
            for request in [work.request for work in works if work.samples]:
                try:
                    results.append((request, sample(logits[request], request)))
                except Exception as error:
                    results.append((request, error))
        return lambda: results

    def release(self, request: EngineRequest) -> None:
        self._batches.pop(request, None)

    def _gather(self, works: list[Work]) -> _Batch:
        """One batch of just these requests."""
        requests = [work.request for work in works]
        if works[0].start == 0:
            # Without a config, a cache keeps every token even for a sliding window, so its rows stay aligned.
            self._batches[requests[0]] = _Batch(requests[0], DynamicCache() if self._joins else None)
        first, *others = batches = list(dict.fromkeys(self._batches[request] for request in requests))
        for batch in batches:
            rows = [row for row, request in enumerate(batch.requests) if request in requests]
            rows = [row for row in rows if self._batches[batch.requests[row]] is batch]
            if len(rows) < len(batch.requests):
                batch.keep(rows)
        if others:
            first.absorb(others)
            self._batches |= dict.fromkeys(requests, first)
        return first

    def _forward(self, batch: _Batch, works: dict[EngineRequest, Work]) -> dict[EngineRequest, Tensor]:
        rows = [works[request] for request in batch.requests]
        batch.lengths = [work.end for work in rows]
        tokens = torch.tensor([work.request.tokens[work.start : work.end] for work in rows])
        ends, width = torch.tensor(batch.lengths)[:, None], max(batch.lengths)
        inputs: dict[str, Any] = {"position_ids": ends + torch.arange(-tokens.shape[1], 0)}
        if self._joins:
            inputs["attention_mask"] = (torch.arange(width) >= width - ends).long()
        inputs = {name: value.to(self._device) for name, value in inputs.items() if name in self._arguments}
        if "logits_to_keep" in self._arguments:
            inputs["logits_to_keep"] = 1
        inputs[self._cache_name] = batch.cache
        output = self.model(input_ids=tokens.to(self._device), use_cache=True, **inputs)
        batch.cache = output[self._cache_name]
        # Sampling is many small operations on one row, which a CPU does without waiting for a GPU at each.
        return dict(zip(batch.requests, output.logits[:, -1].cpu(), strict=True))
