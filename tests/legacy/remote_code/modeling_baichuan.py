"""A minimal model with Baichuan-13B's weight names and its ALiBi attention, written for these tests."""

import torch
from torch import nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import CausalLMOutputWithPast

from .configuration_baichuan import BaichuanConfig


class Norm(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(config.hidden_size))
        self.epsilon = config.rms_norm_eps

    def forward(self, x):
        return self.weight * x * (x.pow(2).mean(-1, keepdim=True) + self.epsilon).rsqrt()


def linears(**shapes):
    return nn.ModuleDict({name: nn.Linear(*shape, bias=False) for name, shape in shapes.items()})


class DecoderLayer(nn.Module):
    def __init__(self, config):
        super().__init__()
        width, inner, self.heads = config.hidden_size, config.intermediate_size, config.num_attention_heads
        self.input_layernorm, self.post_attention_layernorm = Norm(config), Norm(config)
        self.self_attn = linears(W_pack=(width, 3 * width), o_proj=(width, width))
        self.mlp = linears(gate_proj=(width, inner), up_proj=(width, inner), down_proj=(inner, width))

    def forward(self, x):
        packed = self.self_attn.W_pack(self.input_layernorm(x))
        query, key, value = packed.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        distance = torch.arange(x.shape[1]) - torch.arange(x.shape[1])[:, None]
        slopes = 2 ** (-8 * torch.arange(1, self.heads + 1) / self.heads)
        bias = (slopes[:, None, None] * distance).masked_fill(distance > 0, -torch.inf)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, bias[None])
        x = x + self.self_attn.o_proj(mixed.transpose(1, 2).flatten(2))
        normed = self.post_attention_layernorm(x)
        return x + self.mlp.down_proj(nn.functional.silu(self.mlp.gate_proj(normed)) * self.mlp.up_proj(normed))


class BaichuanForCausalLM(PreTrainedModel):
    config_class = BaichuanConfig

    def __init__(self, config):
        super().__init__(config)
        self.model = nn.Module()
        self.model.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        self.model.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.num_hidden_layers))
        self.model.norm = Norm(config)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)

    def prepare_inputs_for_generation(self, input_ids, attention_mask=None, **options):
        return {"input_ids": input_ids}

    def forward(self, input_ids, **options):
        x = self.model.embed_tokens(input_ids)
        for layer in self.model.layers:
            x = layer(x)
        return CausalLMOutputWithPast(logits=self.lm_head(self.model.norm(x)))
