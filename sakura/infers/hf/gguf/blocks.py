"""Take ggml's quantized blocks apart, on any device.

The `gguf` package does this with numpy, and the tests hold the results to its own.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from sakura.models.gguf.header import BLOCKS

IQ4_LEVELS = (-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)
"""What each of IQ4_XS's sixteen codes stands for."""


class Fields(NamedTuple):
    """weight = block_scale * scale * level - block_minimum * minimum. A group is 16 or 32 weights of a block."""

    codes: Tensor
    """uint8 [blocks, weights]. A level is a code less its type's zero, or for IQ4_XS one of `IQ4_LEVELS`."""
    block_scales: Tensor
    """float16 [blocks, 1], or [blocks, 2] with the block's minimum."""
    scales: Tensor | None = None
    """int8 [blocks, groups]"""
    minimums: Tensor | None = None
    """int8 [blocks, groups]"""


class Blocks(NamedTuple):
    """A quantized matrix, as its file stores it."""

    data: Tensor
    """uint8 [outputs, bytes]"""
    type: str

    @property
    def shape(self) -> tuple[int, int]:
        weights, size = BLOCKS[self.type]
        return len(self.data), self.data.shape[1] // size * weights

    def fields(self) -> Fields:
        return _READERS[self.type](self.data.reshape(-1, BLOCKS[self.type][1]))

    def pieces(self, weights: int) -> Iterator["Blocks"]:
        """Runs of rows with about that many weights each, which bound the memory that unpacking takes."""
        rows = max(1, weights // self.shape[1])
        return (Blocks(self.data[start : start + rows], self.type) for start in range(0, len(self.data), rows))

    def dequantize(self) -> Tensor:
        """float32 [outputs, inputs]"""
        codes, block_scales, scales, minimums = self.fields()
        if self.type == "IQ4_XS":
            table = torch.tensor(IQ4_LEVELS, dtype=torch.float32, device=codes.device)
            levels = table.index_select(0, codes.flatten().int())
        else:
            levels = codes.float().sub_(ZEROS[self.type])
        block_scales = block_scales.float()
        factors = block_scales[:, :1] if scales is None else block_scales[:, :1] * scales
        weights = levels.view(*factors.shape, -1).mul_(factors[..., None])
        if minimums is not None:
            weights -= (block_scales[:, 1:] * minimums)[..., None]
        return weights.view(self.shape)


def _bits(data: Tensor, bits: int, run: int) -> Tensor:
    """The fields of each run of bytes: the lowest `bits` of every byte in the run, then the next, and so on."""
    shifts = torch.arange(0, 8, bits, dtype=torch.uint8, device=data.device)[:, None]
    return (data.reshape(len(data), -1, 1, run) >> shifts & (1 << bits) - 1).flatten(1)


def _halves(data: Tensor) -> Tensor:
    return data.clone(memory_format=torch.contiguous_format).view(torch.float16)


def _scales_and_minimums(data: Tensor) -> tuple[Tensor, Tensor]:
    """Of eight 6-bit numbers each, the last four keep their top two bits above the first four."""
    scales, minimums, nibbles = data[:, :4], data[:, 4:8], data[:, 8:]
    return (
        torch.cat([scales & 63, nibbles & 15 | scales >> 6 << 4], 1).view(torch.int8),
        torch.cat([minimums & 63, nibbles >> 4 | minimums >> 6 << 4], 1).view(torch.int8),
    )


def _iq4_xs(block: Tensor) -> Fields:
    scales = _bits(block[:, 4:8], 4, 1) | _bits(block[:, 2:4], 2, 1) << 4
    return Fields(_bits(block[:, 8:], 4, 16), _halves(block[:, :2]), scales.view(torch.int8) - 32)


def _q4_k(block: Tensor) -> Fields:
    return Fields(_bits(block[:, 16:], 4, 32), _halves(block[:, :4]), *_scales_and_minimums(block[:, 4:16]))


def _q5_k(block: Tensor) -> Fields:
    codes = _bits(block[:, 48:], 4, 32) | _bits(block[:, 16:48], 1, 32) << 4
    return Fields(codes, _halves(block[:, :4]), *_scales_and_minimums(block[:, 4:16]))


def _q6_k(block: Tensor) -> Fields:
    codes = _bits(block[:, :128], 4, 64) | _bits(block[:, 128:192], 2, 32) << 4
    return Fields(codes, _halves(block[:, 208:]), block[:, 192:208].view(torch.int8))


def _q8_0(block: Tensor) -> Fields:
    return Fields(block[:, 2:] ^ 128, _halves(block[:, :2]))


_READERS: dict[str, Callable[[Tensor], Fields]] = {
    "IQ4_XS": _iq4_xs,
    "Q4_K": _q4_k,
    "Q5_K": _q5_k,
    "Q6_K": _q6_k,
    "Q8_0": _q8_0,
}
ZEROS = {"Q4_K": 0, "Q5_K": 0, "Q6_K": 32, "Q8_0": 128}
"""The code that stands for a level of zero."""
