#!/usr/bin/env python3
"""Rewrites the sample pair: the activations of a small transformer in f32, and of a bf16 port with one bug.

The port has forgotten to transpose the weight of `layers.2.attention.output`.
"""

import copy
import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

WIDTH, HEADS, LAYERS, TOKENS, VOCABULARY = 32, 4, 4, 24, 96


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (part(x).view(TOKENS, HEADS, -1).transpose(0, 1) for part in (self.query, self.key, self.value))
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        result: Tensor = self.output(mixed.transpose(0, 1).reshape(TOKENS, WIDTH))
        return result


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.attention, self.mlp_norm = nn.LayerNorm(WIDTH), Attention(), nn.LayerNorm(WIDTH)
        self.up, self.activation, self.down = nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(self.attention_norm(x))
        result: Tensor = x + self.down(self.activation(self.up(self.mlp_norm(x))))
        return result


def build() -> nn.Sequential:
    model = nn.Sequential()
    model.add_module("embedding", nn.Embedding(VOCABULARY, WIDTH))
    model.add_module("layers", nn.Sequential(*(Block() for _ in range(LAYERS))))
    model.add_module("norm", nn.LayerNorm(WIDTH))
    model.add_module("head", nn.Linear(WIDTH, VOCABULARY))
    return model


def record(model: nn.Module, tokens: Tensor, path: Path) -> None:
    outputs = {"input_ids": tokens}
    names = {module: name for name, module in model.named_modules() if not any(module.children())}
    for module in names:
        module.register_forward_hook(lambda hooked, _, output: outputs.update({names[hooked]: output.clone()}))
    model(tokens)
    save_file(outputs, path, {"tensorloupe.version": "1", "tensorloupe.order": json.dumps(list(outputs))})


def main() -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    reference = build()
    port = copy.deepcopy(reference).bfloat16()
    weight = port.get_parameter("layers.2.attention.output.weight")
    weight.copy_(weight.T.clone())
    tokens = torch.randint(VOCABULARY, (TOKENS,))
    record(reference, tokens, Path(__file__).with_name("reference.safetensors"))
    record(port, tokens, Path(__file__).with_name("port.safetensors"))


if __name__ == "__main__":
    main()
