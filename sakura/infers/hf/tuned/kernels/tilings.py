"""How a matrix product is cut into tiles."""

from bisect import bisect_left
from typing import NamedTuple

from sakura.infers.hf.tuned.kernels.launch import Gpu
from sakura.infers.hf.tuned.packing import DENSE, Format

_ROW_TILES = (8, 16, 32, 48, 64, 80, 96, 128, 192, 256, 384, 512, 1024, 2048)


class Product(NamedTuple):
    formats: tuple[Format, ...]
    outputs: int
    inputs: int
    gated: bool


class Tiling(NamedTuple):
    rows: int
    outputs: int
    warps: int
    stages: int
    waves: float
    """Blocks of threads that each processor should get."""


_LONGEST_LAYER = 2**16
"""Outputs. Only the vocabulary has more."""
_HOPPER = {
    8: (Tiling(8, 64, 2, 4, 14), Tiling(8, 64, 2, 4, 4)),
    16: (Tiling(16, 64, 2, 3, 5), Tiling(16, 64, 2, 3, 4)),
    32: (Tiling(32, 128, 4, 3, 7), Tiling(32, 64, 4, 3, 4)),
    48: (Tiling(48, 128, 4, 3, 0), Tiling(48, 64, 4, 3, 3)),
    64: (Tiling(64, 128, 4, 3, 0), Tiling(64, 64, 4, 3, 3)),
    80: (Tiling(80, 128, 8, 3, 0), Tiling(80, 128, 8, 3, 2)),
    96: (Tiling(96, 128, 8, 3, 0), Tiling(96, 128, 4, 3, 2)),
    128: (Tiling(128, 256, 8, 3, 0), Tiling(128, 128, 8, 3, 1)),
    192: (Tiling(192, 128, 8, 3, 0), Tiling(192, 128, 8, 3, 1)),
    256: (Tiling(128, 256, 8, 3, 0), Tiling(128, 256, 8, 3, 1)),
    384: (Tiling(128, 256, 8, 3, 0), None),
    512: (Tiling(128, 256, 8, 3, 0), None),
}
"""For each tile of rows, the packed layers with many outputs and then the others.

They were timed within whole steps of the 7B and the 14B, in IQ4_XS and Q6_K, on an H200.
"""


def row_tile(rows: int) -> int:
    """Steps whose rows round up to the same number share a tiling."""
    return _ROW_TILES[bisect_left(_ROW_TILES[:-1], rows)]


def candidates(product: Product, tile: int, device: Gpu) -> list[Tiling | None]:
    """The tilings worth timing, or the one that was measured. None is cuBLAS, with the weights unpacked for it."""
    if device.capability == (9, 0):
        return [_on_hopper(product, tile)]
    waves = 0 if product.gated else 4
    if DENSE in product.formats:
        small = Tiling(16, 64, 2 if product.gated else 4, 3, waves // 2)
        return [small, None] if tile <= 16 and device.matrix_units else [None]
    if not device.matrix_units:
        if tile > 32:
            return [None]
        return [Tiling(8, 64, 4, 1, waves), Tiling(8, 32, 4, 1, waves), None]
    if tile <= 32:
        return [Tiling(tile, 64, 2, 3, waves), Tiling(tile, 64, 4, 4, waves), Tiling(tile, 128, 4, 3, waves)]
    rows = tile if tile <= 96 else 64
    return [Tiling(rows, 128, 4, 3, waves // 2), Tiling(rows if tile <= 96 else 128, 128, 8, 2, waves // 2), None]


def _on_hopper(product: Product, tile: int) -> Tiling | None:
    if DENSE in product.formats:
        if product.outputs > _LONGEST_LAYER or tile > 64:
            return None
        if tile <= 16:
            return Tiling(16, 64, 2, 3, 0) if product.gated else Tiling(16, 64, 4, 3, 2)
        return Tiling(32 if tile == 32 else 64, 64, 4, 4, 1)
    wide, narrow = _HOPPER.get(tile, (None, None))
    if not (product.gated or product.outputs > _LONGEST_LAYER):
        return narrow
    # GPTQ's and AWQ's codes take so little work to unpack that one block of threads keeps up with memory.
    return wide._replace(waves=0) if wide and product.formats[0].name == "uniform" and tile <= 16 else wide
