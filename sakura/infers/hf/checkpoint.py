"""Read a checkpoint's tensors one at a time, and bring GPTQ's and AWQ's packings into one form."""

from collections.abc import Callable
from functools import partial
from math import gcd
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import safe_open
from torch import Tensor

from sakura.errors import SetupError
from sakura.i18n import msg
from sakura.infers.hf.files import weight_files
from sakura.models.identity import Model, Quantization

EMBEDDING = "model.embed_tokens"

_AWQ_NIBBLES = [0, 4, 1, 5, 2, 6, 3, 7]
"""Which nibble of an AWQ word holds each of its eight outputs."""


class Codes(NamedTuple):
    """A quantized linear layer: weight = (code - zero) * scale, with a zero and a scale for each group of inputs."""

    codes: Tensor
    """uint8 [outputs, inputs], each group's inputs side by side."""
    zeros: Tensor
    """uint8 [outputs, groups]"""
    scales: Tensor
    """[outputs, groups]"""
    order: Tensor | None
    """For act-order, the input feature that each column of `codes` multiplies."""
    bits: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.codes.shape[0], self.codes.shape[1]

    @property
    def group_size(self) -> int:
        return self.codes.shape[1] // self.scales.shape[1]

    def regrouped(self, size: int) -> "Codes":
        """The same weights in smaller groups, whose size must divide the present one."""
        times = self.group_size // size
        return self._replace(
            zeros=self.zeros.repeat_interleave(times, 1), scales=self.scales.repeat_interleave(times, 1)
        )


class Checkpoint:
    """The tensors of a model's folder, by name. Files are mapped, not read whole."""

    def __init__(self, folder: Path, model: Model) -> None:
        self.folder = folder
        self.quantization = model.quantization
        self.files = weight_files(folder, model)
        self.size = sum(path.stat().st_size for path in self.files)
        self._readers: dict[str, Callable[[], Tensor]] = {}
        for path in self.files:
            try:
                self._readers |= _open(path)
            except Exception as error:
                raise SetupError(
                    msg("{path} is damaged ({cause}). Download it again.", path=path, cause=error)
                ) from error

    def __contains__(self, name: str) -> bool:
        return name in self._readers

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._readers:
            raise SetupError(
                msg(
                    "The weights in {folder} lack {name}, which its config.json calls for.",
                    folder=self.folder,
                    name=name,
                )
            )
        return self._readers[name]()

    def is_packed(self, layer: str) -> bool:
        return f"{layer}.qweight" in self

    def packed_bits(self, layer: str) -> float:
        """About what one weight of a packed layer takes, with its share of the scales."""
        return self._stated().bits + 0.25

    def packed(self, layer: str, device: torch.device) -> Codes:
        """Unpack one linear layer, on the device where it will stay."""
        words, zero_words, scales = (self[f"{layer}.{part}"].to(device) for part in ("qweight", "qzeros", "scales"))
        quantization = self._stated()
        bits, config = quantization.bits, quantization.config
        zeros, order = _split(zero_words, bits), None
        if zeros.shape != scales.shape:
            found = 32 * zero_words.shape[1] // scales.shape[1]
            raise SetupError(
                msg(
                    "{folder} is said to be {bits}-bit, but holds {found}-bit weights. Mend its config.",
                    folder=self.folder,
                    bits=bits,
                    found=found,
                )
            )
        if quantization.method == "awq":
            codes, zeros = (t.view(len(t), -1, 8)[..., _AWQ_NIBBLES].flatten(1) for t in (_split(words, 4), zeros))
            codes = codes.T
        else:
            codes = _split(words.T, bits)
            if (config.get("checkpoint_format") or config.get("format")) != "gptq_v2":
                zeros = (zeros + 1) & (2**bits - 1)  # The first format stores each zero point less one.
            if f"{layer}.g_idx" in self:
                groups = self[f"{layer}.g_idx"]
                if bool((groups[1:] < groups[:-1]).any()):
                    order = groups.argsort(stable=True).to(device)
                    codes = codes[:, order]
        size = quantization.group_size
        if size > 0 and codes.shape[1] > size and codes.shape[1] % size:
            # A short last group: cut all of them to a size that divides it too.
            part = gcd(size, codes.shape[1])
            zeros, scales = (t.repeat_interleave(size // part, 0)[: codes.shape[1] // part] for t in (zeros, scales))
        return Codes(codes.contiguous(), zeros.T.contiguous(), scales.T.contiguous(), order, bits)

    def _stated(self) -> Quantization:
        if self.quantization is None:
            raise SetupError(
                msg(
                    "The weights in {folder} are quantized, but its quantize_config.json is missing.",
                    folder=self.folder,
                )
            )
        return self.quantization


def _split(words: Tensor, bits: int) -> Tensor:
    """The codes in each row of 32-bit words, lowest first, as bytes."""
    data = words.contiguous().view(torch.uint8)
    return data if bits == 8 else torch.stack([data & 15, data >> 4], -1).flatten(1)


def _open(path: Path) -> dict[str, Callable[[], Tensor]]:
    if path.suffix == ".safetensors":
        file: Any = safe_open(path, "pt")
        return {name: partial(file.get_tensor, name) for name in file.keys()}  # noqa: SIM118
    tensors = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    return {name: partial(tensors.get, name) for name in tensors}
