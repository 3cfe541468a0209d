"""Bring a checkpoint's tensors to the GPU, joined and packed as the kernels take them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby

import torch
from torch import Tensor

from sakura.i18n import join, msg
from sakura.infers.hf.checkpoint import Checkpoint, Codes
from sakura.infers.hf.gguf.blocks import Blocks
from sakura.infers.hf.gguf.checkpoint import GgufCheckpoint
from sakura.infers.hf.tuned.kernels.linear import GATE_RUN, Linear
from sakura.infers.hf.tuned.packing import Packed, Stored, pack
from sakura.infers.hf.tuned.support import Untunable


class WeightReader:
    """It checks every size, since a kernel would read past the end of a tensor that is too small."""

    def __init__(self, checkpoint: Checkpoint | GgufCheckpoint, device: torch.device, dtype: torch.dtype) -> None:
        self._checkpoint, self.device, self._dtype = checkpoint, device, dtype
        self._scratch = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]

    def vector(self, name: str, size: int) -> Tensor:
        vector = self._checkpoint[name]
        _require_shape(name, tuple(vector.shape), (size,))
        return vector.to(self.device).float()

    def matrix(self, name: str, shape: tuple[int, int], pinned: bool = False) -> Packed:
        """The embedding or the output layer."""
        with self._in_scratch_memory():
            stored = self._read(name, shape)
            if isinstance(stored, Codes):
                raise Untunable(msg("the model's output layer is quantized"))
            if shape[0] % 32 and isinstance(stored, Blocks):
                raise Untunable(msg("the model's vocabulary is no multiple of 32"))
            packed = pack(stored, self._dtype)
        return packed.copy(pinned)

    def linear(self, layers: Mapping[str, int], inputs: int, gated: bool = False) -> Linear:
        """Layers that share an input, each given with its outputs, as one."""
        with self._in_scratch_memory():
            stored = [self._read(name, (outputs, inputs)) for name, outputs in layers.items()]
            orders = [matrix.order if isinstance(matrix, Codes) else None for matrix in stored]
            if len({None if order is None else tuple(order.tolist()) for order in orders}) > 1:
                raise Untunable(msg("{layers} are not quantized alike", layers=join(msg(" and "), layers)))
            packed = [pack(_join(list(run), gated), self._dtype) for _, run in groupby(stored, _format)]
        return Linear([matrix.copy() for matrix in packed], gated, orders[0])

    @contextmanager
    def _in_scratch_memory(self) -> Iterator[None]:
        """torch keeps each stream's memory apart. A weight among the temporaries would keep their memory taken."""
        current = torch.cuda.current_stream(self.device)
        self._scratch.wait_stream(current)
        with torch.cuda.stream(self._scratch):
            yield
        current.wait_stream(self._scratch)

    def _read(self, name: str, shape: tuple[int, int]) -> Stored:
        stored: Stored
        if self._checkpoint.is_packed(name):
            stored = self._checkpoint.packed(name, self.device)
        else:
            stored = self._checkpoint[f"{name}.weight"].to(self.device).to(self._dtype).contiguous()
        _require_shape(name, tuple(stored.shape), shape)
        if isinstance(stored, Blocks) and self._dtype != torch.float16:
            raise Untunable(msg("the model has {type} weights, which need --dtype float16", type=stored.type))
        return stored


def _require_shape(name: str, found: tuple[int, ...], stated: tuple[int, ...]) -> None:
    if found != stated:
        raise Untunable(msg("{name} is not the size that the model states", name=name))


def _format(matrix: Stored) -> object:
    return matrix.type if isinstance(matrix, Blocks) else type(matrix)


def _join(matrices: list[Stored], gated: bool) -> Stored:
    """Matrices of one format, as one."""

    def rows(tensors: list[Tensor]) -> Tensor:
        if gated:
            return torch.stack([t.view(-1, GATE_RUN.value, t.shape[1]) for t in tensors], 1).flatten(0, 2)
        return torch.cat(tensors)

    first = matrices[0]
    if len(matrices) == 1:
        return first
    if isinstance(first, Tensor):
        return rows(matrices)  # type: ignore[arg-type]
    parts = ("data",) if isinstance(first, Blocks) else ("codes", "zeros", "scales")
    return first._replace(**{part: rows([getattr(one, part) for one in matrices]) for part in parts})  # type: ignore[arg-type]
