# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-calls, allow-untyped-decorators
"""Linear layers, with 16-bit or packed weights.

Each gives partial sums [parts, rows, outputs], which the next kernel adds up: a layer with few outputs fills the GPU
only if it is also split along its inputs. A gated layer holds the gate and up projections, alternating in runs of
`GATE_RUN` outputs, and gives silu(gate) * up, [rows, outputs / 2].
"""

from math import gcd
from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from sakura.infers.hf.checkpoint import Codes
from sakura.infers.hf.tuned.kernels.launch import Gpu, await_inputs, gpu, launch

GATE_RUN = tl.constexpr(8)
"""A tensor core leaves outputs this far apart in the same thread."""
BLOCK = tl.constexpr(128)
"""Inputs that are packed together."""
MAX_PARTS = 8


class Tiling(NamedTuple):
    rows: int
    outputs: int
    warps: int
    stages: int
    waves: float
    """Blocks of threads that each processor should get."""


def _tiling(rows: int, gated: bool, packed: bool, device: Gpu) -> Tiling | None:
    """As measured on an H100. None where cuBLAS is faster, even if the weights must be unpacked for it."""
    tile = max(8, triton.next_power_of_2(rows))
    if not device.matrix_units:
        return Tiling(8, 64, 4, 1, 4) if packed and rows <= 32 else None
    if not packed:
        if tile <= 16:
            return Tiling(16, 64, 2 if gated else 4, 3, 2)
        return Tiling(tile, 64, 4, 4, 1) if tile <= 64 and device.large_tiles else None
    if rows > 640:
        return None
    if tile <= 16:
        return Tiling(tile, 64, 2, 4 if tile == 8 else 3, 4)
    if tile == 32:
        return Tiling(32, 128, 8, 3, 1) if gated else Tiling(32, 64, 4, 3, 4)
    if tile == 64 or not device.large_tiles:
        return Tiling(64, 128, 8 if device.large_tiles else 4, 3, 2)
    return Tiling(128, 256 if gated and tile > 128 else 128, 8, 3, 2)


class Linear:
    """Packed weights are 16-bit words, [blocks, outputs, 8 * bits].

    Field f of word w holds input `f * words + w` of its block, so one mask turns a tile of words into a tile of
    weights, in the registers where a tensor core wants them.
    """

    def __init__(self, weight: Tensor | Codes, dtype: torch.dtype, gated: bool) -> None:
        self._gated = gated
        self._groups: Tensor | None = None
        self._order: Tensor | None = None
        if isinstance(weight, Tensor):
            self._outputs, self._inputs = weight.shape
            self._words, self._format = weight, {"BITS": 16, "GROUP": BLOCK.value}
            return
        layer = weight.regrouped(min(weight.group_size, BLOCK.value))
        self._outputs, self._inputs = layer.codes.shape
        fields = layer.codes.view(self._outputs, -1, 16 // layer.bits, 8 * layer.bits).transpose(0, 1)
        self._words = torch.zeros(fields[:, :, 0].shape, dtype=torch.int16, device=fields.device)
        for index, field in enumerate(fields.unbind(2)):
            self._words |= field.short() << index * layer.bits
        # A group's scale and zero point share 32 bits, the least that can be fetched ahead.
        pairs = [layer.scales.to(dtype).view(torch.int16).T, layer.zeros.short().T]
        self._groups = torch.stack(pairs, -1).contiguous().view(torch.int32)
        self._format, self._order = {"BITS": layer.bits, "GROUP": layer.group_size}, layer.order

    def __call__(self, x: Tensor) -> Tensor:
        if self._order is not None:
            x = x.index_select(1, self._order)
        rows, outputs, blocks, device = len(x), self._outputs, self._inputs // BLOCK.value, gpu(x.device)
        tiling = _tiling(rows, self._gated, self._groups is not None, device)
        if tiling is None:
            return self._with_cublas(x)
        width = gcd(tiling.outputs, outputs)
        grid = triton.cdiv(rows, tiling.rows), outputs // width
        parts = 1 if self._gated else int(tiling.waves * device.processors / (grid[0] * grid[1]))
        span = triton.cdiv(blocks, min(max(parts, 1), MAX_PARTS))
        parts = triton.cdiv(blocks, span)
        out = x.new_empty(rows, outputs // 2) if self._gated else x.new_empty(parts, rows, outputs, dtype=torch.float32)
        launch(
            _multiply,
            (*grid, parts),
            *(x, self._words, self._groups, out, rows, outputs, self._inputs, span),
            early=rows <= 16,
            **self._format,
            GATED=self._gated,
            ROWS=tiling.rows,
            OUTPUTS=width,
            num_warps=tiling.warps,
            num_stages=tiling.stages,
        )
        return out

    def _with_cublas(self, x: Tensor) -> Tensor:
        weight, outputs = self._words, self._outputs
        if self._groups is not None:
            weight = x.new_empty(outputs, self._inputs)
            grid = len(self._words), outputs // 32
            launch(_unpack, grid, self._words, self._groups, weight, outputs, **self._format)
        product = x @ weight.T
        if not self._gated:
            return product[None]
        out = x.new_empty(len(x), outputs // 2)
        launch(_gate, (triton.cdiv(out.numel(), 1024),), product, out, out.numel())
        return out


@triton.constexpr_function
def _field_code(field, bits, bfloat):
    """PTX for two weights at once. A code set into the mantissa of a power of two is that power plus the code."""
    shift, lift = field * bits, 0
    if bfloat:
        power = 0x4300
        # Ampere has no bfloat16 subtraction or product, only the two fused.
        scale = "mov.b32 c, 0xbf80bf80; fma.rn.bf16x2 w, z, c, w; mov.b32 c, 0x80008000; fma.rn.bf16x2 $0, w, $2, c;"
    else:
        lift = shift % 8  # float16 has room for a byte's upper code where it lies, which saves a shift.
        power = 0x6400 - (lift << 10)
        scale = "sub.f16x2 w, w, z; mul.f16x2 $0, w, $2;"
    mask, power = ((1 << bits) - 1 << lift) * 0x10001, power * 0x10001
    return (
        f"{{ .reg .b32 w, z, c; shr.u32 w, $1, {shift - lift}; lop3.b32 w, w, {mask}, {power}, 0xea; "
        f"mad.lo.u32 z, $3, {1 << lift}, {power}; {scale} }}"
    )


@triton.jit
def _weights(words, groups, FIELD: tl.constexpr, BITS: tl.constexpr, DTYPE: tl.constexpr):
    """(code - zero) * scale for one field of a tile of words."""
    operands = [words, groups.to(tl.int16)[:, None], (groups >> 16).to(tl.int16)[:, None]]
    code: tl.constexpr = _field_code(FIELD, BITS, DTYPE == tl.bfloat16)  # noqa: SIM300
    return tl.inline_asm_elementwise(code, "=r,r,r,r", operands, tl.int16, True, 2).to(DTYPE, bitcast=True)


@triton.jit
def _silu_times(gate, up):
    return gate * tl.sigmoid(gate) * up


@triton.jit(do_not_specialize=["rows", "span"])
def _multiply(
    x, words, groups, out, rows, outputs, inputs, span,
    BITS: tl.constexpr, GROUP: tl.constexpr, GATED: tl.constexpr, ROWS: tl.constexpr, OUTPUTS: tl.constexpr,
    OVERLAP: tl.constexpr,
):  # fmt: skip
    WORDS: tl.constexpr = 8 * BITS
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    output = tl.program_id(1) * OUTPUTS + tl.arange(0, OUTPUTS)
    word = tl.arange(0, WORDS)
    first = tl.program_id(2) * span
    await_inputs(OVERLAP, not GATED)  # What follows a gated product is another large one, which must not start early.
    # The weights are the left operand, since only that may be taken from registers and be as tall as the tile needs.
    total = tl.zeros((OUTPUTS, ROWS), tl.float32)
    for block in range(first, tl.minimum(first + span, inputs // BLOCK)):
        if groups is None:
            tile = tl.load(words + output[:, None] * inputs + block * BLOCK + word)
        else:
            tile = tl.load(words + (block * outputs + output)[:, None] * WORDS + word)
        for field in tl.static_range(16 // BITS):
            values = tl.load(x + row * inputs + (block * BLOCK + field * WORDS + word)[:, None], row[None, :] < rows)
            if groups is None:
                total = tl.dot(tile, values, total)
            else:
                if field * WORDS % GROUP == 0:
                    group = tl.load(groups + (block * (BLOCK // GROUP) + field * WORDS // GROUP) * outputs + output)
                total = tl.dot(_weights(tile, group, field, BITS, x.dtype.element_ty), values, total)
    if GATED:
        gate, up = total.reshape(OUTPUTS // 2 // GATE_RUN, 2, GATE_RUN, ROWS).permute(0, 2, 3, 1).split()
        column = tl.program_id(1) * (OUTPUTS // 2) + tl.arange(0, OUTPUTS // 2)
        width = tl.multiple_of(outputs // 2, 16)
        result = _silu_times(gate, up).reshape(OUTPUTS // 2, ROWS)
        tl.store(out + row * width + column[:, None], result, row[None, :] < rows)
    else:
        tl.store(out + (tl.program_id(2) * rows + row) * outputs + output[:, None], total, row[None, :] < rows)


@triton.jit
def _unpack(words, groups, weight, outputs, BITS: tl.constexpr, GROUP: tl.constexpr, OVERLAP: tl.constexpr):
    WORDS: tl.constexpr = 8 * BITS
    block, word = tl.program_id(0), tl.arange(0, WORDS)
    output = tl.program_id(1) * 32 + tl.arange(0, 32)
    tile = tl.load(words + (block * outputs + output)[:, None] * WORDS + word)
    target = weight + (output[:, None] * tl.num_programs(0) + block) * BLOCK + word
    await_inputs(OVERLAP)
    for field in tl.static_range(16 // BITS):
        if field * WORDS % GROUP == 0:
            group = tl.load(groups + (block * (BLOCK // GROUP) + field * WORDS // GROUP) * outputs + output)
        tl.store(target + field * WORDS, _weights(tile, group, field, BITS, weight.dtype.element_ty))


@triton.jit
def _gate(product, out, size, OVERLAP: tl.constexpr):
    run = tl.program_id(0) * (1024 // GATE_RUN) + tl.arange(0, 1024 // GATE_RUN)
    at = run[:, None] * GATE_RUN + tl.arange(0, GATE_RUN)
    gates = product + at + run[:, None] * GATE_RUN
    await_inputs(OVERLAP)
    gate, up = tl.load(gates, at < size), tl.load(gates + GATE_RUN, at < size)
    tl.store(out + at, _silu_times(gate.to(tl.float32), up.to(tl.float32)), at < size)
