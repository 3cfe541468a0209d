"""Allot the cells of a KV cache, one to a token, and let requests that begin alike share theirs."""

from array import array
from collections import OrderedDict

from sakura.infers.hf.request import EngineRequest

_MOST_IDLE = 2**18
"""Each idle cell takes some 200 bytes of RAM, and a large GPU has millions of cells."""
_UNLISTED = -1


class Cells:
    """A cell's content is decided by its token and the cell before it, so that pair finds it again.

    A cell that no request uses stays idle until its room is needed. Requests give up their cells last first, so a cell
    is always dropped before the one that it follows, and no pair ever names a cell whose content has changed.
    """

    def __init__(self, count: int) -> None:
        """Cell 0 is left for padding."""
        self._empty = array("i", range(count, 0, -1))
        self._users = array("i", [0]) * (count + 1)
        self._keys = array("q", [_UNLISTED]) * (count + 1)
        self._listed: dict[int, int] = {}
        self._idle: OrderedDict[int, None] = OrderedDict()
        """Least recently used first."""
        self.shared_tokens = 0
        """How many tokens have not had to be read."""

    def share(self, request: EngineRequest) -> int:
        """Give a new request the cells of its longest cached beginning, and return their number.

        Its last token is always computed, for the logits. A request with a seed shares nothing: rounding depends on how
        a prompt is read, and would keep the seed from repeating its reply.
        """
        if request.sampling.seed is not None:
            return 0
        cells, cell = request.cells, 0
        for token in request.tokens[: request.length - 1]:
            if not (cell := self._listed.get(_key(cell, token), 0)):
                break
            if not self._users[cell]:
                del self._idle[cell]
            self._users[cell] += 1
            cells.append(cell)
        self.shared_tokens += len(cells)
        return len(cells)

    def extend(self, request: EngineRequest, end: int) -> None:
        """Give it new cells, up to position `end`, for the step that is being planned.

        Others may share a prompt's cells in that very step, since each layer stores its keys before it reads any.
        """
        cells, start = request.cells, len(request.cells)
        for _ in range(end - start):
            if not self._empty:
                self._drop_oldest()
            cells.append(cell := self._empty.pop())
            self._users[cell] = 1
        if start < request.prompt_length:
            self._list(request, start, min(end, request.prompt_length))

    def release(self, request: EngineRequest) -> None:
        """Its reply is listed only now, as a token is not yet known when it gets its cell."""
        cells = request.cells
        self._list(request, request.prompt_length, min(len(cells), len(request.tokens)))
        for cell in reversed(cells):
            self._users[cell] -= 1
            if not self._users[cell]:
                self._idle[cell] = None
        del cells[:]
        while len(self._idle) > _MOST_IDLE:
            self._drop_oldest()

    def _list(self, request: EngineRequest, start: int, end: int) -> None:
        cells = request.cells
        for position in range(start, end):
            key, cell = _key(cells[position - 1] if position else 0, request.tokens[position]), cells[position]
            if self._listed.setdefault(key, cell) == cell:
                self._keys[cell] = key

    def _drop_oldest(self) -> None:
        cell, _ = self._idle.popitem(last=False)
        self._listed.pop(self._keys[cell], None)
        self._keys[cell] = _UNLISTED
        self._empty.append(cell)


def _key(previous_cell: int, token: int) -> int:
    return token << 32 | previous_cell
