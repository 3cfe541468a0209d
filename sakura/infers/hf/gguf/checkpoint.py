"""The tensors of a GGUF model, by the names that transformers has for them."""

import torch
from torch import Tensor

from sakura.errors import SetupError
from sakura.i18n import msg
from sakura.infers.hf.gguf.blocks import Blocks
from sakura.infers.hf.gguf.config import BLOCK_TYPES, tensor_name
from sakura.models.gguf import header as gguf_header

_CHUNK = 2**24
_FLOATS = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}


class GgufCheckpoint:
    """Each tensor is read when it is asked for. No file stays open or mapped, so Windows lets the user move it."""

    def __init__(self, header: gguf_header.Header) -> None:
        self._tensors = header.tensors
        self.size = sum(tensor.size for tensor in header.tensors.values())

    def __contains__(self, name: str) -> bool:
        return tensor_name(name) in self._tensors

    def __getitem__(self, name: str) -> Tensor:
        stored = self._find(name)
        data = _read(stored, torch.device("cpu"))
        values = data.view(_FLOATS[stored.type]) if stored.type in _FLOATS else Blocks(data, stored.type).dequantize()
        return values.view(stored.shape[::-1])

    def is_packed(self, layer: str) -> bool:
        stored = self._tensors.get(tensor_name(f"{layer}.weight"))
        return stored is not None and stored.type in BLOCK_TYPES and len(stored.shape) == 2

    def packed_bits(self, layer: str) -> float:
        weights, size = gguf_header.BLOCKS[self._find(f"{layer}.weight").type]
        return 8 * size / weights

    def packed(self, layer: str, device: torch.device) -> Blocks:
        stored = self._find(f"{layer}.weight")
        return Blocks(_read(stored, device), stored.type)

    def _find(self, name: str) -> gguf_header.Tensor:
        if name not in self:
            raise SetupError(
                msg(
                    "The GGUF file lacks {name}, which its header calls for. Download it again.", name=tensor_name(name)
                )
            )
        return self._tensors[tensor_name(name)]


def _read(stored: gguf_header.Tensor, device: torch.device) -> Tensor:
    """uint8 [rows, bytes]. They pass through a small pinned buffer, the fastest way to a GPU."""
    data = torch.empty(stored.size, dtype=torch.uint8, device=device)
    buffer = torch.empty(min(stored.size, _CHUNK), dtype=torch.uint8, pin_memory=data.is_cuda)
    with stored.path.open("rb") as file:
        file.seek(stored.offset)
        for start in range(0, stored.size, _CHUNK):
            part = data[start : start + _CHUNK]
            if file.readinto(buffer[: len(part)].numpy().data) != len(part):
                raise SetupError(
                    msg("{path} was cut short while it was being read. Download it again.", path=stored.path)
                )
            part.copy_(buffer[: len(part)])
    return data.view(*stored.shape[:0:-1] or [1], -1)
