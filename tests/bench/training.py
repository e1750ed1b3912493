"""The workloads and the peers of `./dev bench training`. Each command runs as a process of its own."""

import os
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from make_large import llama_shapes, weights
from safetensors import safe_open
from torch.distributed.checkpoint.format_utils import dcp_to_torch_save
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Shard

RANKS = 4


def save_rank(rank, folder):
    """As FSDP with tensor parallelism cuts it: most tensors by rows, and two in each layer by columns."""
    dist.init_process_group("gloo", f"file://{folder}.store", rank=rank, world_size=RANKS)
    mesh = init_device_mesh("cpu", (RANKS,))
    axes = {name: int("o_proj" in name or "down_proj" in name) for name in llama_shapes(22)}
    shapes = {
        name: tuple(size // RANKS if axis == axes[name] else size for axis, size in enumerate(shape))
        for name, shape in llama_shapes(22).items()
    }
    pieces = weights(shapes, torch.bfloat16)
    state = {name: DTensor.from_local(piece, mesh, [Shard(axes[name])]) for name, piece in pieces.items()}
    dcp.save(state, checkpoint_id=folder)
    dist.destroy_process_group()


def make(folder):
    torch.multiprocessing.spawn(save_rank, (folder,), nprocs=RANKS)


def consolidate(folder, output):
    """Prints the seconds that it takes once PyTorch is imported."""
    start = time.perf_counter()
    dcp_to_torch_save(folder, output)
    # Ours is on the disk when it ends, too.
    with open(output, "rb") as file:
        os.fsync(file.fileno())
    print(time.perf_counter() - start)


def series(*paths):
    """One tensor at a time, which is as little memory as a script can take."""
    start = time.perf_counter()
    files = [safe_open(path, "pt") for path in paths]
    for name in files[0].keys():  # noqa: SIM118
        before = None
        for file in files:
            now = file.get_tensor(name).float()
            print(now.norm(), now.abs().max(), now.isnan().sum(), None if before is None else torch.dist(now, before))
            before = now
    print(time.perf_counter() - start)


if __name__ == "__main__":
    {"make": make, "consolidate": consolidate, "series": series}[sys.argv[1]](*map(Path, sys.argv[2:]))
