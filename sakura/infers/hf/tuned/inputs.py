"""Describe a step to the GPU, as rows of 32-bit numbers in one buffer."""

import math
import struct
from array import array
from dataclasses import dataclass
from typing import NamedTuple

from sakura.infers.hf.request import EngineRequest
from sakura.infers.hf.sampler import GREEDY, NEGLIGIBLE
from sakura.infers.hf.scheduler import Limits, Work

TOKEN_FIELDS = 5
"""id, position, slot, cell, and what it adds to the slot's tally of that id."""
TILE_FIELDS = 4
"""slot, first row of the step, rows, first position: tokens of one request whose attention is computed together."""
PICK_FIELDS = 12
"""Row of the step, slot, position, top_k and a 64-bit seed; then as floats 1 / temperature, top_p, the widest gap
to the best score that a candidate may have, and the frequency, presence and repetition penalties."""

LAST_PICKED = -1
"""In place of the id of a token that the step before picks, which only the GPU knows yet."""
IN_PROMPT, IN_REPLY = 1, 2

_OPTIONS = struct.Struct("=iq6f")


class Rows(NamedTuple):
    """Slot 0 and cell 0 belong to no request, so a row of zeros is padding."""

    tokens: "array[int]"
    tiles: "array[int]"
    picks: "array[int]"
    fresh_slots: list[int]
    """Slots whose tallies must be cleared first."""
    shared: "array[int]"
    """As `tokens`, for those that a new request finds in the cache. They are noted in its slot, but not computed."""


@dataclass(slots=True)
class _Seat:
    slot: int
    options: bytes
    penalized: bool


class Allocator:
    """Gives each running request a slot: its row in the GPU's tables of cells, tallies and picked tokens."""

    def __init__(self, limits: Limits) -> None:
        self._slots = list(range(limits.slots, 0, -1))
        self._seats: dict[EngineRequest, _Seat] = {}

    def release(self, request: EngineRequest) -> None:
        self._slots.append(self._seats.pop(request).slot)

    def describe(self, step: list[Work], tile_tokens: int) -> Rows:
        rows = Rows(array("i"), array("i"), array("i"), [], array("i"))
        row = 0
        for request, start, end, samples in step:
            if (seat := self._seats.get(request)) is None:
                seat = self._seat(request, rows.fresh_slots)
                _describe_tokens(request, seat, 0, start, rows.shared)
            slot = seat.slot
            _describe_tokens(request, seat, start, end, rows.tokens)
            for first in range(start, end, tile_tokens):
                rows.tiles.extend((slot, row + first - start, min(tile_tokens, end - first), first))
            row += end - start
            if samples:
                rows.picks.extend((row - 1, slot, end))
                rows.picks.frombytes(seat.options)
        return rows

    def _seat(self, request: EngineRequest, fresh_slots: list[int]) -> _Seat:
        options = request.sampling
        penalties = options.frequency_penalty, options.presence_penalty, options.repetition_penalty
        if options.temperature < GREEDY:
            sharpness, reach = 1.0, 0.0
        else:
            sharpness, reach = 1 / options.temperature, -math.log(max(options.min_p, NEGLIGIBLE))
        floats = [max(-1e30, min(value, 1e30)) for value in (sharpness, options.top_p, reach, *penalties)]
        packed = _OPTIONS.pack(max(0, min(options.top_k, 2**30)), request.seed, *floats)
        self._seats[request] = seat = _Seat(self._slots.pop(), packed, penalties != (0, 0, 1))
        if seat.penalized:
            fresh_slots.append(seat.slot)
        return seat


def _describe_tokens(request: EngineRequest, seat: _Seat, start: int, end: int, rows: "array[int]") -> None:
    tokens, cells, known = request.tokens, request.cells, len(request.tokens)
    for position in range(start, end):
        mark = seat.penalized and (IN_PROMPT if position < request.prompt_length else IN_REPLY)
        rows.extend((tokens[position] if position < known else LAST_PICKED, position, seat.slot, cells[position], mark))
