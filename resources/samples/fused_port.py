"""A port of reference.py to NumPy, laid out as an inference engine would be: `fused_port.py OUTPUT.npz [--bug]`.

It has names of its own, fuses q, k and v, folds the attention's scale into q, and pads the vocabulary. The bug is
that one layer forgets its causal mask.
"""

import math
import sys

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
WIDTH, HEADS, LAYERS, TOKENS, VOCABULARY, PADDED_VOCABULARY = 32, 4, 4, 24, 96, 128


class Port:
    def __init__(self) -> None:
        self.dump: dict[str, Array] = {}
        self.state = 1

    def record(self, name: str, values: Array) -> Array:
        self.dump[name] = values.astype(np.float32)
        return self.dump[name]

    def next_weights(self, rows: int, columns: int) -> Array:
        """The same sequence as the reference's."""
        values = []
        for _ in range(rows * columns):
            self.state = self.state * 48271 % 2147483647
            values.append((self.state % 1024 - 512) / 2048)
        return np.array(values, np.float32).reshape(rows, columns)

    def normalize(self, name: str, x: Array) -> Array:
        return self.record(name, (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5))

    def attend(self, name: str, x: Array, is_causal: bool) -> Array:
        weights = self.next_weights(3 * WIDTH, WIDTH)
        weights[:WIDTH] /= math.sqrt(WIDTH / HEADS)
        q, k, v = self.record(f"{name}.qkv", x @ weights.T).reshape(TOKENS, 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = np.exp(q @ k.transpose(0, 2, 1))
        if is_causal:
            scores = np.tril(scores)
        mixed = self.record(f"{name}.heads", scores / scores.sum(-1, keepdims=True) @ v)
        merged = mixed.transpose(1, 0, 2).reshape(TOKENS, WIDTH)
        return self.record(f"{name}.attn_out", merged @ self.next_weights(WIDTH, WIDTH).T)

    def feed_forward(self, name: str, x: Array) -> Array:
        hidden = self.record(f"{name}.ffn_in", x @ self.next_weights(2 * WIDTH, WIDTH).T)
        active = self.record(f"{name}.gelu", hidden * (1 + np.vectorize(math.erf)(hidden / math.sqrt(2))) / 2)
        return self.record(f"{name}.ffn_out", active @ self.next_weights(WIDTH, 2 * WIDTH).T)

    def run(self, has_bug: bool) -> None:
        x = self.record("tok_emb", self.next_weights(VOCABULARY, WIDTH)[np.arange(TOKENS) * 7 % VOCABULARY])
        for layer in range(LAYERS):
            name = f"blk.{layer}"
            x = x + self.attend(name, self.normalize(f"{name}.norm1", x), not (has_bug and layer == 2))
            x = self.record(f"{name}.out", x + self.feed_forward(name, self.normalize(f"{name}.norm2", x)))
        head = np.pad(self.next_weights(VOCABULARY, WIDTH), ((0, PADDED_VOCABULARY - VOCABULARY), (0, 0)))
        self.record("logits", x @ head.T)


if __name__ == "__main__":
    port = Port()
    port.run("--bug" in sys.argv)
    np.savez(sys.argv[1], allow_pickle=False, **port.dump)
