"""Writes the benchmark's workloads into a folder, and leaves those that are there already."""

import argparse
import json
import math
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file

Shapes = dict[str, tuple[int, ...]]
Tensors = dict[str, torch.Tensor]


def llama_shapes(layers: int, width: int = 2048, inner: int = 5632, key_width: int = 256, words: int = 32000) -> Shapes:
    """With 22 layers and the defaults, these are TinyLlama's."""
    layer: Shapes = {
        "input_layernorm": (width,),
        "self_attn.q_proj": (width, width),
        "self_attn.k_proj": (key_width, width),
        "self_attn.v_proj": (key_width, width),
        "self_attn.o_proj": (width, width),
        "post_attention_layernorm": (width,),
        "mlp.gate_proj": (inner, width),
        "mlp.up_proj": (inner, width),
        "mlp.down_proj": (width, inner),
    }
    return {
        "model.embed_tokens.weight": (words, width),
        **{f"model.layers.{index}.{name}.weight": shape for index in range(layers) for name, shape in layer.items()},
        "model.norm.weight": (width,),
        "lm_head.weight": (words, width),
    }


def expert_shapes(count: int, shape: tuple[int, ...], first: int = 0) -> Shapes:
    """`count` tensors of a mixture of experts, from the one numbered `first` on."""
    projections = ("gate_proj", "up_proj", "down_proj")
    experts_per_layer = 256
    shapes = {}
    for number in range(first, first + count):
        expert, projection = divmod(number, len(projections))
        layer, expert = divmod(expert, experts_per_layer)
        shapes[f"model.layers.{layer}.mlp.experts.{expert}.{projections[projection]}.weight"] = shape
    return shapes


def weights(shapes: Shapes, dtype: torch.dtype) -> Tensors:
    """The same values at each call, spread as those of a trained model are."""
    generator = torch.Generator().manual_seed(0)
    return {name: torch.randn(shape, generator=generator).mul_(0.02).to(dtype) for name, shape in shapes.items()}


def fine_tuned(tensors: Tensors) -> Tensors:
    generator = torch.Generator().manual_seed(1)
    for tensor in tensors.values():
        tensor.add_(torch.randn(tensor.shape, generator=generator), alpha=1e-3)
    return tensors


def write_hollow_shards(folder: Path, shards: int, weights_per_shard: int, shape: tuple[int, ...]) -> None:
    """FP8 weights, each with a tensor of scales. Their data is a hole in the file, so that they take no room."""
    folder.mkdir()
    parts = (("", "F8_E4M3", shape, 1), ("_scale_inv", "F32", tuple(size // 128 for size in shape), 4))
    shard_of = {}
    total = 0
    for shard in range(shards):
        file_name = f"model-{shard + 1:05}-of-{shards:05}.safetensors"
        entries = {}
        end = 0
        for name in expert_shapes(weights_per_shard, shape, shard * weights_per_shard):
            for suffix, dtype, sizes, width in parts:
                start, end = end, end + width * math.prod(sizes)
                entries[name + suffix] = {"dtype": dtype, "shape": sizes, "data_offsets": [start, end]}
                shard_of[name + suffix] = file_name
        header = json.dumps(entries, separators=(",", ":")).encode()
        header += b" " * (-len(header) % 8)
        with (folder / file_name).open("wb") as file:
            file.write(len(header).to_bytes(8, "little") + header)
            file.truncate(file.tell() + end)
        total += end
    index = {"metadata": {"total_size": total}, "weight_map": shard_of}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index, indent=2))


WORKLOADS: dict[str, Callable[[Path], None]] = {
    "llm-bf16.safetensors": lambda path: save_file(weights(llama_shapes(22), torch.bfloat16), path),
    "llm-bf16-tuned.safetensors": lambda path: save_file(fine_tuned(weights(llama_shapes(22), torch.bfloat16)), path),
    "llm-bf16-copy.safetensors": lambda path: save_file(weights(llama_shapes(22), torch.bfloat16), path),
    "llm-pt.pt": lambda path: torch.save(weights(llama_shapes(22), torch.bfloat16), path),
    "llm-f16.safetensors": lambda path: save_file(weights(llama_shapes(9), torch.float16), path),
    "llm-f32.safetensors": lambda path: save_file(weights(llama_shapes(9), torch.float32), path),
    "zeros-bf16.safetensors": lambda path: save_file({"zeros": torch.zeros(16384, 16384, dtype=torch.bfloat16)}, path),
    "transposed-pt.pt": lambda path: torch.save({"w": weights({"w": (8000, 8400)}, torch.float32)["w"].T}, path),
    "huge-tensor.safetensors": lambda path: save_file(weights({"w": (32768, 16384)}, torch.bfloat16), path),
    "many-10k.safetensors": lambda path: save_file(weights(expert_shapes(10_000, (8, 16)), torch.bfloat16), path),
    "many.safetensors": lambda path: save_file(weights(expert_shapes(100_000, (8, 16)), torch.bfloat16), path),
    "many-tuned.safetensors": lambda path: save_file(
        fine_tuned(weights(expert_shapes(100_000, (8, 16)), torch.bfloat16)), path
    ),
    "many-pt.pt": lambda path: torch.save(weights(expert_shapes(100_000, (8, 16)), torch.bfloat16), path),
    "sharded-1tb": lambda path: write_hollow_shards(path, shards=160, weights_per_shard=285, shape=(3072, 7168)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    # A workload gets its place only when it is whole, so an interrupted run leaves none half written.
    unfinished = folder / "unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    for name, write in WORKLOADS.items():
        if not (folder / name).exists():
            print(f"Writing {name}", file=sys.stderr)
            write(unfinished / name)
            (unfinished / name).rename(folder / name)
    unfinished.rmdir()


if __name__ == "__main__":
    main()
