"""Linear layers whose weights stay packed in memory."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sakura.infers.hf.checkpoint import Codes
from sakura.infers.hf.devices import has_bfloat16

_KERNEL_GROUPS = (256, 128, 64, 32)


def packed_linear(layer: Codes, bias: Tensor | None, dtype: torch.dtype, exact: bool) -> nn.Module:
    """Torch's 4-bit kernel where it applies. It computes in bfloat16, so `exact`, which keeps to `dtype`, shuns it."""
    device, (outputs, inputs) = layer.codes.device, layer.codes.shape
    group = next((size for size in _KERNEL_GROUPS if layer.group_size % size == 0), None)
    has_kernel = device.type == "cpu" or (has_bfloat16(device) and not torch.version.hip)
    fits = layer.bits == 4 and outputs % 16 == 0 and inputs % 128 == 0
    if group and has_kernel and fits and (dtype == torch.bfloat16 or not exact):
        return KernelLinear(layer.regrouped(group), bias)
    return UnpackingLinear(layer, bias, dtype)


class _PackedLinear(nn.Module):
    order: Tensor | None
    bias: Tensor | None
    packed: Tensor
    scales: Tensor

    def __init__(self, layer: Codes, bias: Tensor | None, **buffers: Tensor) -> None:
        super().__init__()
        self.group_size = layer.group_size
        for name, tensor in {"order": layer.order, "bias": bias, **buffers}.items():
            self.register_buffer(name, tensor)

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        product = self._multiply(rows if self.order is None else rows[:, self.order]).view(*x.shape[:-1], -1)
        return product if self.bias is None else product + self.bias

    def _multiply(self, rows: Tensor) -> Tensor:
        raise NotImplementedError


class UnpackingLinear(_PackedLinear):
    """Unpacks its weights for each call, which works on any device."""

    zeros: Tensor

    def __init__(self, layer: Codes, bias: Tensor | None, dtype: torch.dtype) -> None:
        packed = layer.codes.view(len(layer.codes), -1, layer.group_size)
        if layer.bits == 4:
            low, high = packed.chunk(2, -1)
            packed = low | high << 4
        super().__init__(
            layer, bias, packed=packed, zeros=layer.zeros[..., None], scales=layer.scales[..., None].to(dtype)
        )

    def _multiply(self, rows: Tensor) -> Tensor:
        codes = self.packed
        if codes.shape[-1] < self.group_size:
            codes = torch.cat([codes & 15, codes >> 4], -1)
        return functional.linear(rows, codes.to(rows.dtype).sub_(self.zeros).mul_(self.scales).flatten(1))


class KernelLinear(_PackedLinear):
    """Multiplies by the packed weights directly, which is many times faster for the few rows of a decoding step."""

    def __init__(self, layer: Codes, bias: Tensor | None) -> None:
        if layer.codes.is_cuda:
            packed = torch.ops.aten._convert_weight_to_int4pack(layer.codes[:, ::2] << 4 | layer.codes[:, 1::2], 8)
        else:
            packed = torch.ops.aten._convert_weight_to_int4pack_for_cpu(layer.codes.int(), 1)
        # The kernel's weight is (code - 8) * scale + offset.
        scales = layer.scales.T.bfloat16()
        offsets = (8 - layer.zeros.T.bfloat16()) * scales
        super().__init__(layer, bias, packed=packed, scales=torch.stack([scales, offsets], -1).contiguous())

    def _multiply(self, rows: Tensor) -> Tensor:
        kernel = torch.ops.aten._weight_int4pack_mm if rows.is_cuda else torch.ops.aten._weight_int4pack_mm_for_cpu
        product: Tensor = kernel(rows.bfloat16().contiguous(), self.packed, self.group_size, self.scales)
        return product.to(rows.dtype)
