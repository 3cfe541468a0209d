"""Read the header of a GGUF file.

The `gguf` package makes an array of every string, and so takes many seconds over a vocabulary that this skips.
"""

import math
import mmap
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sakura.errors import SetupError
from sakura.i18n import msg, recognized, sentences
from sakura.models.fixes import CHECK_MODEL_PATH

_STRING, _ARRAY = 8, 9
_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_LENGTH = struct.Struct("<Q")
_LONGEST_KEPT_ARRAY = 1024
_MOST_ITEMS = 4_000_000
"""In any list of a header. The largest vocabularies have a tenth of that."""

# fmt: off
_TYPES = {
    0: ("F32", 1, 4), 1: ("F16", 1, 2), 2: ("Q4_0", 32, 18), 3: ("Q4_1", 32, 20), 6: ("Q5_0", 32, 22),
    7: ("Q5_1", 32, 24), 8: ("Q8_0", 32, 34), 9: ("Q8_1", 32, 40), 10: ("Q2_K", 256, 84), 11: ("Q3_K", 256, 110),
    12: ("Q4_K", 256, 144), 13: ("Q5_K", 256, 176), 14: ("Q6_K", 256, 210), 15: ("Q8_K", 256, 292),
    16: ("IQ2_XXS", 256, 66), 17: ("IQ2_XS", 256, 74), 18: ("IQ3_XXS", 256, 98), 19: ("IQ1_S", 256, 50),
    20: ("IQ4_NL", 32, 18), 21: ("IQ3_S", 256, 110), 22: ("IQ2_S", 256, 82), 23: ("IQ4_XS", 256, 136),
    24: ("I8", 1, 1), 25: ("I16", 1, 2), 26: ("I32", 1, 4), 27: ("I64", 1, 8), 28: ("F64", 1, 8),
    29: ("IQ1_M", 256, 56), 30: ("BF16", 1, 2), 34: ("TQ1_0", 256, 54), 35: ("TQ2_0", 256, 66), 39: ("MXFP4", 32, 17),
}
"""A tensor type's number, to its name, and the weights and the bytes in one of its blocks."""
# fmt: on
BLOCKS = {name: (weights, size) for name, weights, size in _TYPES.values()}


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    """The innermost dimension first."""
    size: int
    """In bytes."""
    type: str
    """Such as `Q6_K`."""
    path: Path
    offset: int
    """Where in that file its bytes start."""


@dataclass(frozen=True)
class UnreadArray:
    """A long array of the metadata, such as the vocabulary. An item is read from the file when it is asked for."""

    path: Path
    kind: int
    offset: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> Any:
        if not 0 <= index < self.length:
            raise IndexError(index)
        with _reading(self.path, _LONGEST_KEPT_ARRAY) as reader:
            return reader.item(self, index)


@dataclass(frozen=True)
class Header:
    values: dict[str, Any]
    """The metadata. A long array, such as the vocabulary, stands as an `UnreadArray`."""
    tensors: dict[str, Tensor]


def read_header(path: Path, *, whole: bool = False) -> Header:
    """Raise `SetupError` for a file that is not GGUF, or is cut short. `whole` keeps the long arrays too."""
    with _reading(path, _MOST_ITEMS if whole else _LONGEST_KEPT_ARRAY) as reader:
        return reader.header()


@contextmanager
def _reading(path: Path, longest_kept: int) -> Iterator["_Reader"]:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise SetupError(
                    msg(
                        "{path} is not a GGUF file. A failed download often leaves a web page or a pointer under the "
                        "model's name. Download it again.",
                        path=path,
                    )
                )
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield _Reader(data, path, longest_kept)
    except OSError as error:
        cause = msg("Cannot read {path} ({cause}).", path=path, cause=recognized(error.strerror))
        raise SetupError(sentences(cause, CHECK_MODEL_PATH)) from None
    except (struct.error, ValueError, LookupError, ArithmeticError, TypeError, RecursionError):
        raise SetupError(msg("The header of {path} is damaged or cut short. Download it again.", path=path)) from None


class _Reader:
    def __init__(self, data: mmap.mmap, path: Path, longest_kept: int) -> None:
        self._data, self._path, self._longest_kept = data, path, longest_kept
        self._at = len(b"GGUF")

    def header(self) -> Header:
        if (version := self._scalar("I")) not in (2, 3):
            raise SetupError(
                msg(
                    "{path} is GGUF version {version}, which llama.cpp does not load. Get a newer file.",
                    path=self._path,
                    version=version,
                )
            )
        tensor_count, value_count = self._count(), self._count()
        values = {self._string(): self._value(self._scalar("I")) for _ in range(value_count)}
        listed = [(self._string(), self._shape(), self._scalar("I"), self._scalar("Q")) for _ in range(tensor_count)]
        start = self._at + -self._at % values.get("general.alignment", 32)
        held = len(self._data) - start
        tensors, needed, following = {}, 0, held
        for name, shape, kind, offset in sorted(listed, key=lambda entry: -entry[3]):
            if kind in _TYPES:
                label, weights, size = _TYPES[kind]
                size *= math.prod(shape) // weights
            else:  # A type newer than the table takes the room up to the next tensor.
                label, size = f"number {kind}", max(following - offset, 0)
            tensors[name] = Tensor(shape, size, label, self._path, start + offset)
            needed, following = max(needed, offset + size), offset
        if tensors and needed > held:
            raise SetupError(
                msg(
                    "{path} is incomplete: it has {held} of {size} bytes. Finish the download, or download it again.",
                    path=self._path,
                    held=f"{len(self._data):,}",
                    size=f"{start + needed:,}",
                )
            )
        return Header(values, tensors)

    def item(self, array: UnreadArray, index: int) -> Any:
        self._at = array.offset
        self._skip(array.kind, index)
        return self._value(array.kind)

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
        array = UnreadArray(self._path, kind, self._at, count)
        self._skip(kind, count)
        return array

    def _skip(self, kind: int, count: int) -> None:
        if kind == _STRING:
            for _ in range(count):
                self._at += _LENGTH.size + _LENGTH.unpack_from(self._data, self._at)[0]
        else:
            self._at += count * struct.calcsize("<" + _SCALARS[kind])
