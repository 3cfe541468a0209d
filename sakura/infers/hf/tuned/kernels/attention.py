# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-calls, allow-untyped-decorators
"""Causal attention over a cache whose cells lie anywhere. One kernel serves prompts and replies alike."""

import math
from typing import NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from sakura.infers.hf.tuned import inputs
from sakura.infers.hf.tuned.kernels.launch import Gpu, await_inputs, gpu, launch

_FIELDS = tl.constexpr(inputs.TILE_FIELDS)
_MAX_SPLITS = tl.constexpr(16)


class Tiling(NamedTuple):
    queries: int
    """Tokens times the query heads that share a key head."""
    keys: int
    warps: int
    stages: int
    waves: float = 0
    """If there are too few requests to give each processor this many blocks of threads, their keys are split."""


def tiling(decoding: bool, device: Gpu) -> Tiling:
    if not device.matrix_units:
        return Tiling(16, 16, 4, 1, 4 * decoding)
    if decoding:
        return Tiling(16, 64, 2, 3, 2)
    return Tiling(128, 32, 8, 5) if device.large_tiles else Tiling(64, 32, 4, 5)


def attend(queries: Tensor, cache: Tensor, cells: Tensor, tiles: Tensor, decoding: bool) -> Tensor:
    """[rows, heads * head size]. `decoding` promises that tile i is row i alone."""
    (rows, heads, size), kv_heads, device = queries.shape, cache.shape[2], gpu(queries.device)
    shape = tiling(decoding, device)
    splits = max(1, min(int(shape.waves * device.processors / (rows * kv_heads)), _MAX_SPLITS.value))
    out = torch.empty_like(queries)
    partial = queries.new_empty(rows, heads, splits, size, dtype=torch.float32) if splits > 1 else out
    weights = queries.new_empty(rows, heads, splits, dtype=torch.float32) if splits > 1 else None
    launch(
        _attend,
        (kv_heads, len(tiles), splits),
        *(queries, cache, cells, tiles, partial, weights, cells.shape[1], math.log2(math.e) / math.sqrt(size)),
        early=rows < 16,
        HEADS=heads,
        KV_HEADS=kv_heads,
        SIZE=size,
        QUERIES=shape.queries,
        KEYS=shape.keys,
        num_warps=shape.warps,
        num_stages=shape.stages,
    )
    if splits > 1:
        launch(_merge, (rows * heads,), partial, weights, out, splits, SIZE=size, num_warps=1)
    return out.flatten(1)


@triton.jit
def _attend(
    queries, cache, cells, tiles, out, weights, context, scale,
    HEADS: tl.constexpr, KV_HEADS: tl.constexpr, SIZE: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr,
    OVERLAP: tl.constexpr,
):  # fmt: skip
    SHARED: tl.constexpr = HEADS // KV_HEADS
    kv_head, split, splits = tl.program_id(0), tl.program_id(2), tl.num_programs(2)
    fields = tiles + tl.program_id(1) * _FIELDS
    slot, row, count, position = tl.load(fields), tl.load(fields + 1), tl.load(fields + 2), tl.load(fields + 3)
    await_inputs(OVERLAP)
    if count == 0:
        return
    token, feature = tl.arange(0, QUERIES) // SHARED, tl.arange(0, SIZE)
    at, live = (row + token) * HEADS + kv_head * SHARED + tl.arange(0, QUERIES) % SHARED, token < count
    query = tl.load(queries + at[:, None] * SIZE + feature, live[:, None], 0.0)

    length = position + count
    span = tl.cdiv(length, splits)
    end = tl.minimum(length, split * span + span)
    last_visible = tl.minimum(position + token, end - 1)
    best = tl.full((QUERIES,), -1e30, tl.float32)
    mass = tl.zeros((QUERIES,), tl.float32)
    total = tl.zeros((QUERIES, SIZE), tl.float32)
    for start in range(split * span, end, KEYS):
        seen = start + tl.arange(0, KEYS)
        # Past the end the last key is read again, which costs less than a mask.
        cell = tl.load(cells + slot * context + tl.minimum(seen, end - 1)).to(tl.int64)
        keys = cache + (cell[:, None] * (2 * KV_HEADS) + kv_head) * SIZE + feature
        scores = tl.dot(query, tl.load(keys).T) * scale
        scores = tl.where(seen <= last_visible[:, None], scores, float("-inf"))
        new_best = tl.maximum(best, tl.max(scores, 1))
        shares, fade = tl.exp2(scores - new_best[:, None]), tl.exp2(best - new_best)
        total = tl.dot(shares.to(query.dtype), tl.load(keys + KV_HEADS * SIZE), total * fade[:, None])
        mass, best = mass * fade + tl.sum(shares, 1), new_best
    mass = tl.maximum(mass, 1e-30)  # A split may have no keys.
    at = at * splits + split
    tl.store(out + at[:, None] * SIZE + feature, total * (1 / mass)[:, None], live[:, None])
    if weights is not None:
        tl.store(weights + at, best + tl.log2(mass), live)


@triton.jit(do_not_specialize=["splits"])
def _merge(partial, weights, out, splits, SIZE: tl.constexpr, OVERLAP: tl.constexpr):
    split, feature = tl.arange(0, _MAX_SPLITS)[:, None], tl.arange(0, SIZE)
    at = tl.program_id(0) * splits + split
    await_inputs(OVERLAP)
    logs = tl.load(weights + at, split < splits, float("-inf"))
    parts = tl.load(partial + at * SIZE + feature, split < splits, 0.0)
    shares = tl.exp2(logs - tl.max(logs))
    tl.store(out + tl.program_id(0) * SIZE + feature, tl.sum(parts * shares, 0) / tl.sum(shares))
