"""A small transformer, recorded in PyTorch: `reference.py OUTPUT`. port.cpp is its twin."""

import sys

import tensorloupe
import torch
from torch import Tensor, nn

WIDTH, HEADS, LAYERS, TOKENS, VOCABULARY = 32, 4, 4, 24, 96


class Context(nn.Module):
    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        q, k, v = (part.view(TOKENS, HEADS, -1).transpose(0, 1) for part in (query, key, value))
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return mixed.transpose(0, 1).reshape(TOKENS, WIDTH)


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(4))
        self.context = Context()

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.output(self.context(self.query(x), self.key(x), self.value(x)))
        return result


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = (nn.LayerNorm(WIDTH, elementwise_affine=False) for _ in range(2))
        self.attention = Attention()
        self.up, self.down = nn.Linear(WIDTH, 2 * WIDTH, bias=False), nn.Linear(2 * WIDTH, WIDTH, bias=False)
        self.activation = nn.GELU()

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(self.attention_norm(x))
        result: Tensor = x + self.down(self.activation(self.up(self.mlp_norm(x))))
        return result


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.layers = nn.ModuleList(Block() for _ in range(LAYERS))
        self.head = nn.Linear(WIDTH, VOCABULARY, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens)
        for layer in self.layers:
            x = layer(x)
        logits: Tensor = self.head(x)
        return logits


def fill_weights(model: nn.Module) -> None:
    """From the sequence of C++'s std::minstd_rand, so that the twin needs no weight file."""
    state = 1
    for weight in model.parameters():
        values = [((state := state * 48271 % 2147483647) % 1024 - 512) / 2048 for _ in range(weight.numel())]
        weight.copy_(torch.tensor(values).view_as(weight))


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    network = Network()
    fill_weights(network)
    with tensorloupe.record(network, sys.argv[1], exclude=["*.attention", "output"]):
        network(torch.arange(TOKENS) * 7 % VOCABULARY)
