# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-calls, allow-untyped-decorators
"""Pick each row's token by its own options, as `sampler.sample` does, but with no sort.

A token's gap is the logarithm of how much less likely it is than the best. The whole GPU lists the tokens whose gap is
not negligible, usually few. One block of threads a row then searches for the gaps at which top_k and top_p cut that
list, and draws from the rest. Tokens that tie at a cut are all kept.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from sakura.infers.hf.tuned import inputs
from sakura.infers.hf.tuned.kernels.launch import await_inputs, launch

_FIELDS = tl.constexpr(inputs.PICK_FIELDS)
_IN_REPLY = tl.constexpr(inputs.IN_REPLY)
_CHUNK = tl.constexpr(2048)
_TILE = tl.constexpr(1024)
_PIVOTS = tl.constexpr(8)
_ROUNDS = tl.constexpr(8)
"""Each narrows a cut to one of `_PIVOTS` parts. Together they reach the precision of float32."""


def pick(logits: Tensor, picks: Tensor, tallies: Tensor, picked: Tensor, out: Tensor) -> None:
    """Write each row's token to `out`, and to its slot of `picked`. It is -1 where the logits are not finite."""
    rows, vocabulary = logits.shape
    chunks = triton.cdiv(vocabulary, _CHUNK.value)
    maxima = logits.new_empty(rows, chunks, dtype=torch.float32)
    counts = picks.new_empty(rows)
    gaps, ids = torch.empty_like(logits, dtype=torch.float32), torch.empty_like(logits, dtype=torch.int32)
    shared = logits, picks, tallies, maxima, counts, vocabulary
    launch(_find_maxima, (chunks, rows), *shared)
    launch(_list_candidates, (chunks, rows), *shared, gaps, ids, CHUNKS=triton.next_power_of_2(chunks))
    launch(_draw, (rows,), gaps, ids, counts, picks, picked, out, vocabulary, num_warps=8)


@triton.jit
def _float(field):
    return tl.load(field).to(tl.float32, bitcast=True)


@triton.jit
def _scores(logits, fields, tallies, vocabulary):
    """This block's chunk of the logits, penalized."""
    token = tl.program_id(0) * _CHUNK + tl.arange(0, _CHUNK)
    scores = tl.load(logits + tl.program_id(1) * vocabulary + token, token < vocabulary, float("-inf")).to(tl.float32)
    frequency, presence, repetition = _float(fields + 9), _float(fields + 10), _float(fields + 11)
    if (frequency != 0) | (presence != 0) | (repetition != 1):
        tally = tl.load(tallies + tl.load(fields + 1) * vocabulary + token, token < vocabulary, 0)
        scores = tl.where(tally == 0, scores, tl.where(scores > 0, scores / repetition, scores * repetition))
        scores -= tl.where(tally >= _IN_REPLY, tl.fma((tally // _IN_REPLY).to(tl.float32), frequency, presence), 0.0)
    return token, tl.where(scores == scores, scores, float("inf"))


@triton.jit
def _find_maxima(logits, picks, tallies, maxima, counts, vocabulary, OVERLAP: tl.constexpr):
    await_inputs(OVERLAP)
    chunk, row = tl.program_id(0), tl.program_id(1)
    _, scores = _scores(logits, picks + row * _FIELDS, tallies, vocabulary)
    tl.store(maxima + row * tl.num_programs(0) + chunk, tl.max(scores))
    tl.store(counts + row, 0, chunk == 0)


@triton.jit
def _list_candidates(
    logits, picks, tallies, maxima, counts, vocabulary, gaps, ids, CHUNKS: tl.constexpr, OVERLAP: tl.constexpr
):
    await_inputs(OVERLAP)
    row, chunks = tl.program_id(1), tl.num_programs(0)
    fields, maxima = picks + row * _FIELDS, maxima + row * chunks
    sharpness, reach = _float(fields + 6), _float(fields + 8)
    peaks = tl.load(maxima + tl.arange(0, CHUNKS), tl.arange(0, CHUNKS) < chunks, float("-inf"))
    best, top_k = tl.max(peaks), tl.load(fields + 3)
    if top_k > 0:
        # Nothing below the best of k different chunks is among the best k.
        ranks = tl.sum((peaks[None, :] >= peaks[:, None]).to(tl.int32), 1)
        reach = tl.minimum(reach, (best - tl.max(tl.where(ranks >= top_k, peaks, float("-inf")))) * sharpness)
    # Padding has no sharpness, and lists nothing.
    if (sharpness > 0) & (best < float("inf")) & ((best - tl.load(maxima + tl.program_id(0))) * sharpness <= reach):
        token, scores = _scores(logits, fields, tallies, vocabulary)
        gap = (best - scores) * sharpness
        kept = (gap <= reach).to(tl.int32)
        at = row * vocabulary + tl.atomic_add(counts + row, tl.sum(kept), sem="relaxed") + tl.cumsum(kept) - 1
        tl.store(gaps + at, gap, kept > 0)
        tl.store(ids + at, token, kept > 0)


@triton.jit
def _cut(gaps, ids, count, high, wanted, BY_MASS: tl.constexpr):
    """The least gap that takes in `wanted` tokens, or that share of their mass. The list is thinned on the way."""
    low = 0.0
    step = tl.arange(0, _PIVOTS)
    for attempt in range(_ROUNDS):
        pivots = tl.where(step == _PIVOTS - 1, high, low + (high - low) * (step + 1) / _PIVOTS)
        sums = tl.zeros((_PIVOTS, _TILE), tl.float32)
        left = 0
        for start in range(0, count, _TILE):
            at = start + tl.arange(0, _TILE)
            gap, token = tl.load(gaps + at, at < count, float("inf")), tl.load(ids + at, at < count)
            sums += tl.where(gap <= pivots[:, None], tl.exp(-gap) if BY_MASS else 1.0, 0.0)
            if count > _TILE:
                kept = (gap <= high).to(tl.int32)
                target = left + tl.cumsum(kept) - 1
                tl.debug_barrier()
                tl.store(gaps + target, gap, kept > 0)
                tl.store(ids + target, token, kept > 0)
                left += tl.sum(kept)
        if count > _TILE:
            tl.debug_barrier()
            count = left
        within = tl.sum(sums, 1)
        if BY_MASS:
            wanted = tl.where(attempt == 0, wanted * tl.max(within), wanted)
        high = tl.min(tl.where(within >= wanted, pivots, high))
        low = tl.max(tl.where(pivots < high, pivots, low))
    return count, high


@triton.jit
def _draw(gaps, ids, counts, picks, picked, out, vocabulary, OVERLAP: tl.constexpr):
    await_inputs(OVERLAP)
    row = tl.program_id(0)
    fields, gaps, ids = picks + row * _FIELDS, gaps + row * vocabulary, ids + row * vocabulary
    count, top_k, top_p, reach = tl.load(counts + row), tl.load(fields + 3), _float(fields + 7), _float(fields + 8)
    is_greedy = reach == 0
    if (top_k > 0) & (top_k < count):
        count, reach = _cut(gaps, ids, count, reach, top_k.to(tl.float32), False)
    if (top_p < 1) & (count > 1):
        count, reach = _cut(gaps, ids, count, reach, top_p, True)
    # The Gumbel trick, with noise that depends on the seed, the position and the token, and not on the list's order.
    seed = tl.load((fields + 4).to(tl.pointer_type(tl.int64))) + tl.load(fields + 2).to(tl.int64) * 0x1E3779B97F4A7C15
    best = tl.full((_TILE,), float("-inf"), tl.float32)
    winners = tl.full((_TILE,), -1, tl.int32)
    for start in range(0, count, _TILE):
        at = start + tl.arange(0, _TILE)
        gap, token = tl.load(gaps + at, at < count, float("inf")), tl.load(ids + at, at < count, 0)
        key = tl.where(
            is_greedy, -token.to(tl.float32), -gap - tl.log(-tl.log(tl.maximum(tl.rand(seed, token), 1e-20)))
        )
        wins = (gap <= reach) & (key > best)
        best, winners = tl.where(wins, key, best), tl.where(wins, token, winners)
    winner = tl.max(tl.where(best == tl.max(best), winners, -1))
    tl.store(out + row, winner)
    tl.store(picked + tl.load(fields + 1), winner)
