"""Run steps as CUDA graphs, with the next step queued before the last one's tokens are read."""

from array import array
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from itertools import cycle

import torch
from torch import Tensor

from sakura.i18n import msg
from sakura.infers.hf.cells import Cells
from sakura.infers.hf.engine import Results
from sakura.infers.hf.request import EngineRequest, Sample
from sakura.infers.hf.sampler import NOT_FINITE, logprobs, with_logprobs
from sakura.infers.hf.scheduler import Limits, Work
from sakura.infers.hf.tuned.inputs import PICK_FIELDS, TILE_FIELDS, TOKEN_FIELDS, Allocator
from sakura.infers.hf.tuned.kernels.attention import tiling
from sakura.infers.hf.tuned.kernels.launch import capture, compiling, gpu
from sakura.infers.hf.tuned.kernels.layers import note_tokens
from sakura.infers.hf.tuned.kernels.sampling import pick
from sakura.infers.hf.tuned.qwen import Qwen, State

Pass = Callable[[], None]


def _sizes(small: list[int], largest: int) -> list[int]:
    """The sizes that have a graph. A step is padded to the next one."""
    sizes = [*small, *range(128, 512, 64), *range(512, 1024, 128), *range(1024, largest, 256)]
    return [*(size for size in sizes if size < largest), largest]


class _Staging:
    """Pinned memory for one step's inputs and tokens."""

    def __init__(self, size: int, slots: int) -> None:
        self.inputs = torch.zeros(size, dtype=torch.int32, pin_memory=True)
        self.tokens = torch.zeros(slots, dtype=torch.int32, pin_memory=True)
        # Unlike torch's and numpy's, a memoryview's operations never hand the interpreter to another thread.
        self.input_bytes, self.token_view = self.inputs.numpy().data.cast("B"), self.tokens.numpy().data
        self.done = torch.cuda.Event()  # type: ignore[no-untyped-call]
        self._grow_shared(2**16)

    def put_shared(self, rows: "array[int]") -> Tensor:
        """A kernel reads them where they lie."""
        if len(rows) > len(self._shared_view):
            self._grow_shared(2 * len(rows))
        self._shared_view[: len(rows)] = rows
        return self._shared

    def _grow_shared(self, size: int) -> None:
        self._shared = torch.zeros(size, dtype=torch.int32, pin_memory=True)
        self._shared_view = self._shared.numpy().data.cast("B").cast("i")


class TunedRunner:
    """Construct it, `rehearse` to learn what memory a step takes, then `start` it with a cache."""

    overlaps = True
    cells: Cells | None = None

    def __init__(self, model: Qwen, slots: int, step_tokens: int, context: int) -> None:
        config, device = model.config, model.device
        self.limits = Limits(slots, step_tokens, 0)
        self._model = model
        # cuBLAS sets up its workspace for a stream on first use, which a capture forbids: the rehearsal does.
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self._tile_tokens = (
            tiling(False, gpu(device)).queries * config.num_key_value_heads // config.num_attention_heads
        )
        self._row_sizes = _sizes([1, 2, 4, 8, 16, 24, 32, 48, 64, 96], slots)
        self._token_sizes = _sizes([16, 32, 48, 64, 80, 96], step_tokens)

        integers = partial(torch.zeros, dtype=torch.int32, device=device)
        shapes = (slots, PICK_FIELDS), (self._tile_count(step_tokens), TILE_FIELDS), (step_tokens, TOKEN_FIELDS)
        lengths = [rows * fields for rows, fields in shapes]
        self._inputs = integers(sum(lengths))
        sections = self._inputs.split_with_sizes(lengths)
        self._picks, self._tiles, self._tokens = (t.view(shape) for t, shape in zip(sections, shapes, strict=True))
        self._staging = cycle([_Staging(sum(lengths), slots) for _ in range(2)])
        self._hidden = torch.zeros(step_tokens, config.hidden_size, dtype=model.dtype, device=device)
        self._logits = self._hidden.new_zeros(slots, config.vocab_size)
        self._sampled = integers(slots)
        cells, tallies = integers(slots + 1, -(-context // 16) * 16), integers(slots + 1, config.vocab_size)
        self._state = State(self._new_cache(0), cells, tallies, integers(slots + 1))
        # Largest first, so that the others fit in the memory that it leaves.
        self._passes: dict[tuple[str, int], Pass] = {
            **{("mixed", size): partial(self._forward, size, False) for size in reversed(self._token_sizes)},
            **{("pick", size): partial(self._pick, size) for size in reversed(self._row_sizes)},
            **{("decode", size): partial(self._forward, size, True) for size in reversed(self._row_sizes)},
        }

    def rehearse(self) -> int:
        """Compile every kernel and run it on padding. Returns the bytes that the passes need while they run."""
        passes: list[Pass] = [*self._passes.values(), partial(self._note_shared, self._tokens, 1)]
        torch.cuda.synchronize()
        with self._model.abridged(), torch.cuda.stream(self._stream):
            with compiling():
                for run in passes:
                    run()
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
            for run in passes:
                run()
        torch.cuda.synchronize()
        logprobs(self._logits, self._sampled, 1)
        torch.cuda.synchronize()
        peak = torch.cuda.max_memory_reserved()
        torch.cuda.empty_cache()
        return peak - torch.cuda.memory_reserved()

    def start(self, cache_tokens: int) -> None:
        self.limits = self.limits._replace(cache_tokens=cache_tokens)
        self._allocator, self.cells = Allocator(self.limits), Cells(cache_tokens)
        self._state = self._state._replace(cache=self._new_cache(cache_tokens))
        pool = torch.cuda.graph_pool_handle()
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            for key, run in self._passes.items():
                self._passes[key] = capture(run, pool).replay
        torch.cuda.synchronize()

    def release(self, request: EngineRequest) -> None:
        self._allocator.release(request)

    def launch(self, step: list[Work]) -> Results:
        rows, staging = self._allocator.describe(step, self._tile_tokens), next(self._staging)
        requests = [work.request for work in step if work.samples]
        count = len(rows.tokens) // TOKEN_FIELDS
        kind, sizes = ("decode", self._row_sizes) if count == len(step) else ("mixed", self._token_sizes)
        size = sizes[bisect_left(sizes, count)]
        data = b"".join(
            section.tobytes().ljust(length, b"\0")
            for section, length in (
                (rows.picks, self._picks.nbytes),
                (rows.tiles, self._tiles.nbytes),
                (rows.tokens, self._tokens.nbytes),
            )
        )
        staging.input_bytes[:] = data
        with torch.cuda.device(self._model.device):
            for slot in rows.fresh_slots:
                self._state.tallies[slot].zero_()
            if rows.shared:
                self._note_shared(staging.put_shared(rows.shared), len(rows.shared) // TOKEN_FIELDS)
            self._inputs.copy_(staging.inputs, non_blocking=True)
            self._passes[kind, size]()
            if requests:
                self._passes["pick", self._row_sizes[bisect_left(self._row_sizes, len(requests))]]()
                staging.tokens.copy_(self._sampled, non_blocking=True)
            details = self._start_logprobs(requests)
            staging.done.record()
        return partial(_read_results, requests, staging, details)

    def _start_logprobs(self, requests: list[EngineRequest]) -> list[Tensor]:
        counts = [request.sampling.logprobs for request in requests if request.sampling.logprobs is not None]
        if not counts:
            return []
        try:
            found = logprobs(self._logits[: len(requests)], self._sampled[: len(requests)], max(counts))
        except torch.OutOfMemoryError:
            return []  # This is all that a step allocates. Only the requests that wanted it fail.
        return [tensor.to("cpu", non_blocking=True) for tensor in found]

    def _forward(self, size: int, decoding: bool) -> None:
        tiles = self._tiles[: size if decoding else self._tile_count(size)]
        self._model.forward(self._tokens[:size], tiles, decoding, self._state, self._hidden[:size])

    def _note_shared(self, tokens: Tensor, count: int) -> None:
        note_tokens(tokens, count, self._state.picked, self._state.cells, self._state.tallies, None)

    def _pick(self, size: int) -> None:
        picks = self._picks[:size]
        self._model.head(self._hidden.index_select(0, picks[:, 0]), self._logits[:size])
        pick(self._logits[:size], picks, self._state.tallies, self._state.picked, self._sampled)

    def _tile_count(self, tokens: int) -> int:
        return min(tokens, tokens // self._tile_tokens + self.limits.slots)

    def _new_cache(self, tokens: int) -> Tensor:
        return self._hidden.new_empty(self._model.config.num_hidden_layers, tokens + 1, *self._model.cell_shape)


def _read_results(
    requests: list[EngineRequest], staging: _Staging, details: list[Tensor]
) -> list[tuple[EngineRequest, Sample | Exception]]:
    staging.done.synchronize()
    values, ids = [tensor.tolist() for tensor in details] or ([], [])
    results: list[tuple[EngineRequest, Sample | Exception]] = []
    for row, request in enumerate(requests):
        token, count = staging.token_view[row], request.sampling.logprobs
        if token < 0:
            results.append((request, ArithmeticError(NOT_FINITE)))
        elif count is None:
            results.append((request, Sample(token)))
        elif not details:
            results.append((request, MemoryError(msg("The GPU ran out of memory for log probabilities."))))
        else:
            results.append((request, with_logprobs(ids[row][: count + 1], values[row][: count + 1])))
    return results
