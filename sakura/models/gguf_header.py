"""Read the header of a GGUF file.

The `gguf` package makes an array of every string, and so takes many seconds over a vocabulary that this skips.
"""

import math
import mmap
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sakura.errors import SetupError

_STRING, _ARRAY = 8, 9
_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_LENGTH = struct.Struct("<Q")
_LONGEST_KEPT_ARRAY = 1024
_MOST_ITEMS = 4_000_000
"""In any list of a header. The largest vocabularies have a tenth of that."""

# fmt: off
_BLOCKS = {
    0: (1, 4), 1: (1, 2), 2: (32, 18), 3: (32, 20), 6: (32, 22), 7: (32, 24), 8: (32, 34), 9: (32, 40), 10: (256, 84),
    11: (256, 110), 12: (256, 144), 13: (256, 176), 14: (256, 210), 15: (256, 292), 16: (256, 66), 17: (256, 74),
    18: (256, 98), 19: (256, 50), 20: (32, 18), 21: (256, 110), 22: (256, 82), 23: (256, 136), 24: (1, 1), 25: (1, 2),
    26: (1, 4), 27: (1, 8), 28: (1, 8), 29: (256, 56), 30: (1, 2), 34: (256, 54), 35: (256, 66), 39: (32, 17),
}
"""A tensor type's number, to the weights and the bytes in one of its blocks."""
# fmt: on


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    """The innermost dimension first."""
    size: int
    """In bytes."""


@dataclass(frozen=True)
class Header:
    values: dict[str, Any]
    """The metadata. A long array, such as the vocabulary, stands as a `range` of its length."""
    tensors: dict[str, Tensor]


def read_header(path: Path, *, whole: bool = False) -> Header:
    """Raise `SetupError` for a file that is not GGUF, or is cut short. `whole` keeps the long arrays too."""
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise SetupError(
                    f"{path} is not a GGUF file. A failed download often leaves a web page or a pointer "
                    "under the model's name. Download it again."
                )
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return _Reader(data, path, _MOST_ITEMS if whole else _LONGEST_KEPT_ARRAY).header()
    except OSError as error:
        raise SetupError(f"Cannot read {path} ({error.strerror}). Check --model_name_or_path.") from None
    except (struct.error, ValueError, LookupError, ArithmeticError, TypeError, RecursionError):
        raise SetupError(f"The header of {path} is damaged or cut short. Download it again.") from None


class _Reader:
    def __init__(self, data: mmap.mmap, path: Path, longest_kept: int) -> None:
        self._data, self._path, self._longest_kept = data, path, longest_kept
        self._at = len(b"GGUF")

    def header(self) -> Header:
        if (version := self._scalar("I")) not in (2, 3):
            raise SetupError(
                f"{self._path} is GGUF version {version}, which llama.cpp does not load. Get a newer file."
            )
        tensor_count, value_count = self._count(), self._count()
        values = {self._string(): self._value(self._scalar("I")) for _ in range(value_count)}
        listed = [(self._string(), self._shape(), self._scalar("I"), self._scalar("Q")) for _ in range(tensor_count)]
        start = self._at + -self._at % values.get("general.alignment", 32)
        held = len(self._data) - start
        tensors, needed, following = {}, 0, held
        for name, shape, kind, offset in sorted(listed, key=lambda entry: -entry[3]):
            if kind in _BLOCKS:
                weights, size = _BLOCKS[kind]
                size *= math.prod(shape) // weights
            else:  # A type newer than the table takes the room up to the next tensor.
                size = max(following - offset, 0)
            tensors[name], needed, following = Tensor(shape, size), max(needed, offset + size), offset
        if tensors and needed > held:
            raise SetupError(
                f"{self._path} is incomplete: it has {len(self._data):,} of {start + needed:,} bytes. "
                "Finish the download, or download it again."
            )
        return Header(values, tensors)

    def _scalar(self, code: str) -> Any:
        (value,) = struct.unpack_from("<" + code, self._data, self._at)
        self._at += struct.calcsize("<" + code)
        return value

    def _count(self) -> int:
        if (count := int(self._scalar("Q"))) > _MOST_ITEMS:
            raise ValueError(count)
        return count

    def _shape(self) -> tuple[int, ...]:
        if (rank := self._scalar("I")) > 4:
            raise ValueError(rank)
        return tuple(self._scalar("Q") for _ in range(rank))

    def _string(self) -> str:
        length = self._scalar("Q")
        self._at += length
        if self._at > len(self._data):
            raise ValueError(length)
        return self._data[self._at - length : self._at].decode(errors="replace")

    def _value(self, kind: int) -> Any:
        if kind == _STRING:
            return self._string()
        if kind != _ARRAY:
            return self._scalar(_SCALARS[kind])
        kind, count = self._scalar("I"), self._count()
        if count <= self._longest_kept:
            return [self._value(kind) for _ in range(count)]
        if kind == _STRING:
            for _ in range(count):
                self._at += _LENGTH.size + _LENGTH.unpack_from(self._data, self._at)[0]
        else:
            self._at += count * struct.calcsize("<" + _SCALARS[kind])
        return range(count)
