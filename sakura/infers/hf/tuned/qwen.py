"""Qwen2 and Qwen3, as a sequence of kernels."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers.models.qwen2.modeling_qwen2 import Qwen2RotaryEmbedding

from sakura.infers.hf.checkpoint import Checkpoint, Codes
from sakura.infers.hf.tuned.kernels.attention import attend
from sakura.infers.hf.tuned.kernels.layers import add_and_norm, embed, rotate_and_cache
from sakura.infers.hf.tuned.kernels.linear import GATE_RUN, Linear
from sakura.infers.hf.tuned.support import Untunable, head_size


class State(NamedTuple):
    """What the GPU remembers between steps."""

    cache: Tensor
    """[layers, cells, key or value, heads, head size]"""
    cells: Tensor
    """[slots, positions]: where each token's key and value are."""
    tallies: Tensor
    """[slots, vocabulary]: how each token has occurred, for the penalties."""
    picked: Tensor
    """[slots]: the latest token."""


class _Layer(NamedTuple):
    attention_norm: Tensor
    qkv: Linear
    qkv_bias: Tensor
    qk_norms: Tensor | None
    output: Linear
    mlp_norm: Tensor
    gate_up: Linear
    down: Linear


class Qwen:
    def __init__(
        self, checkpoint: Checkpoint, config: Any, device: torch.device, dtype: torch.dtype, context: int, frugal: bool
    ) -> None:
        """`frugal` leaves the embedding, of which a step reads only a few rows, in the host's memory."""
        self.config, self.device, self.dtype = config, device, dtype
        self.cell_shape = (2, config.num_key_value_heads, head_size(config))
        self._checkpoint = checkpoint
        self._layers = [self._read_layer(f"model.layers.{index}") for index in range(config.num_hidden_layers)]
        self._norm = self._read("model.norm.weight")
        if checkpoint.is_packed("lm_head"):
            raise Untunable("the model's output layer is quantized")
        embedding = "model.embed_tokens.weight"
        if config.tie_word_embeddings:
            self.head = self._embedding = self._read(embedding)
        else:
            self.head = self._read("lm_head.weight")
            self._embedding = checkpoint[embedding].to(dtype).pin_memory() if frugal else self._read(embedding)
        if not self.head.shape == self._embedding.shape == (config.vocab_size, config.hidden_size):
            raise Untunable("the model's vocabulary is not the size that config.json states")
        cos, sin = Qwen2RotaryEmbedding(config)(torch.empty(0), torch.arange(context)[None])
        self._angles = torch.cat([cos[0].chunk(2, 1)[0], sin[0].chunk(2, 1)[0]], 1).to(device)
        del self._checkpoint

    def forward(self, tokens: Tensor, tiles: Tensor, decoding: bool, state: State, out: Tensor) -> None:
        """Write each token's last hidden state to `out`, which holds each norm's result on the way."""
        epsilon = self.config.rms_norm_eps
        residual = torch.zeros_like(out, dtype=torch.float32)
        parts = embed(tokens, self._embedding, state.picked, state.cells, state.tallies)
        for layer, cache in zip(self._layers, state.cache, strict=True):
            parts = layer.qkv(add_and_norm(parts, residual, layer.attention_norm, epsilon, out))
            queries = rotate_and_cache(parts, layer.qkv_bias, layer.qk_norms, epsilon, self._angles, tokens, cache)
            parts = layer.output(attend(queries, cache, state.cells, tiles, decoding))
            parts = layer.down(layer.gate_up(add_and_norm(parts, residual, layer.mlp_norm, epsilon, out)))
        add_and_norm(parts, residual, self._norm, epsilon, out)

    def _read(self, name: str) -> Tensor:
        return self._checkpoint[name].to(self.device).to(self.dtype).contiguous()

    def _read_layer(self, name: str) -> _Layer:
        attention, mlp, config = f"{name}.self_attn", f"{name}.mlp", self.config
        hidden, inner, size = config.hidden_size, config.intermediate_size, head_size(config)
        queries, qkv = config.num_attention_heads * size, [f"{attention}.{part}_proj" for part in "qkv"]
        width = queries + 2 * config.num_key_value_heads * size
        if config.model_type == "qwen2":
            bias, norms = torch.cat([self._read(f"{part}.bias") for part in qkv]).float(), None
        else:
            bias = torch.zeros(width, device=self.device)
            norms = torch.cat([self._read(f"{attention}.{part}_norm.weight") for part in "qk"])
        return _Layer(
            self._read(f"{name}.input_layernorm.weight"),
            self._read_linear(qkv, (width, hidden)),
            bias,
            norms,
            self._read_linear([f"{attention}.o_proj"], (hidden, queries)),
            self._read(f"{name}.post_attention_layernorm.weight"),
            self._read_linear([f"{mlp}.gate_proj", f"{mlp}.up_proj"], (2 * inner, hidden), gated=True),
            self._read_linear([f"{mlp}.down_proj"], (hidden, inner)),
        )

    def _read_linear(self, names: list[str], shape: tuple[int, int], gated: bool = False) -> Linear:
        """Layers that share an input, as one."""

        def fuse(tensors: list[Tensor]) -> Tensor:
            if gated:
                return torch.stack([t.view(-1, GATE_RUN.value, t.shape[1]) for t in tensors], 1).flatten(0, 2)
            return torch.cat(tensors)

        def checked(weight: Tensor) -> Tensor:
            if weight.shape != shape:  # A kernel would read past its end.
                raise Untunable(f"{names[0]} is not the size that config.json states")
            return weight

        packed = {self._checkpoint.is_packed(name) for name in names}
        if packed == {False}:
            return Linear(checked(fuse([self._read(f"{name}.weight") for name in names])), self.dtype, gated)
        layers = [self._checkpoint.codes(name, self.device) for name in names] if packed == {True} else []
        if len({layer.order if layer.order is None else tuple(layer.order.tolist()) for layer in layers}) != 1:
            raise Untunable(f"{' and '.join(names)} are not quantized alike")
        codes, zeros, scales = (fuse([getattr(layer, part) for layer in layers]) for part in Codes._fields[:3])
        return Linear(Codes(checked(codes), zeros, scales, layers[0].order, layers[0].bits), self.dtype, gated)
