"""The dimensions of a model that decide how much memory it takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Shape:
    layers: int
    hidden: int
    heads: int
    kv_heads: int
    head_size: int
    intermediate: int
    vocabulary: int
    context: int | None = None
    """The longest context that it was trained for."""
    tied: bool = False
    """Whether the output layer is the input embedding."""

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Shape | None":
        """From config.json's keys. None for a model that does not state them, which only its engine can size."""

        def number(*keys: str) -> int:
            return next((value for key in keys if isinstance(value := config.get(key), int) and value > 0), 0)

        layers, hidden, heads = number("num_hidden_layers"), number("hidden_size"), number("num_attention_heads")
        if not (layers and heads and hidden >= heads and number("vocab_size")):
            return None
        return cls(
            layers,
            hidden,
            heads,
            number("num_key_value_heads") or heads,
            number("head_dim") or hidden // heads,
            number("intermediate_size") or 4 * hidden,
            number("vocab_size"),
            number("max_position_embeddings", "model_max_length", "seq_length") or None,
            bool(config.get("tie_word_embeddings")),
        )

    @property
    def layer_parameters(self) -> int:
        attention = 2 * self.hidden * self.head_size * (self.heads + self.kv_heads)
        return attention + 3 * self.hidden * self.intermediate

    @property
    def embedding_parameters(self) -> int:
        return self.vocabulary * self.hidden

    @property
    def parameters(self) -> int:
        return self.layers * self.layer_parameters + (1 if self.tied else 2) * self.embedding_parameters

    def kv_bytes(self, element: float = 2) -> int:
        """The cache that one token takes in all layers, at `element` bytes a number."""
        return int(2 * self.layers * self.kv_heads * self.head_size * element)
