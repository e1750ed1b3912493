"""Does the work of `ls`, `stats` or `diff` with PyTorch. The last line is its seconds, without the imports."""

import argparse
import json
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from safetensors import safe_open

# The F32 copy of a piece stays in the cache between the passes over it.
PIECE_ELEMENTS = 1 << 19
BINS = 256
CORES = torch.get_num_threads()
# bincount uses one thread, so each core gets a share of the pieces.
WORKERS = ThreadPoolExecutor(CORES, initializer=lambda: torch.set_num_threads(1))


def mapped_tensors(path: Path) -> Iterator[tuple[str, torch.Tensor]]:
    if path.suffix == ".pt":
        yield from torch.load(path, mmap=True, weights_only=True).items()
        return
    with safe_open(path, "pt") as file:
        for name in file.keys():  # noqa: SIM118 (it is not a dict)
            yield name, file.get_tensor(name)


def in_storage_order(tensor: torch.Tensor) -> torch.Tensor:
    """Flat, in the order that spares copying a transposed tensor."""
    if not tensor.is_contiguous():
        tensor = tensor.permute(sorted(range(tensor.dim()), key=tensor.stride, reverse=True))
    return tensor.reshape(-1)


def float_pieces(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    return (piece.float() for piece in in_storage_order(tensor).split(PIECE_ELEMENTS))


def listing(path: Path) -> dict[str, object]:
    if path.suffix == ".pt":
        return {name: (str(tensor.dtype), tensor.shape) for name, tensor in mapped_tensors(path)}
    found: dict[str, object] = {}
    shards = [path]
    if path.is_dir():
        index = json.loads((path / "model.safetensors.index.json").read_text())
        shards = [path / name for name in sorted(set(index["weight_map"].values()))]
    for shard in shards:
        # For PyTorch it would make a private map of the whole shard, which may be larger than the memory.
        with safe_open(shard, "numpy") as file:
            for name in file.keys():  # noqa: SIM118 (it is not a dict)
                entry = file.get_slice(name)
                found[name] = (entry.get_dtype(), entry.get_shape())
    return found


def census_statistics(tensor: torch.Tensor) -> dict[str, object]:
    """For 16 bits, counting each bit pattern as we do is several times faster than passes over the values."""

    def census_of(pieces: tuple[torch.Tensor, ...]) -> torch.Tensor:
        counts = torch.zeros(1 << 16, dtype=torch.int64)
        for piece in pieces:
            counts += torch.bincount(piece.int(), minlength=len(counts))
        return counts

    pieces = in_storage_order(tensor).view(torch.uint16).split(PIECE_ELEMENTS // 2)
    counts = torch.stack(list(WORKERS.map(census_of, [pieces[i::CORES] for i in range(CORES)]))).sum(0).double()
    values = torch.arange(1 << 16).to(torch.uint16).view(tensor.dtype).double()
    found: dict[str, object] = {
        "nan": counts[values.isnan()].sum().item(),
        "inf": counts[values.isinf()].sum().item(),
        "zeros": counts[values == 0].sum().item(),
    }
    occurs = values.isfinite() & (counts > 0)
    values, counts = values[occurs], counts[occurs]
    if len(values) == 0:
        return found
    mean = (values * counts).sum() / counts.sum()
    return found | {
        "min": values.min().item(),
        "max": values.max().item(),
        "mean": mean.item(),
        "std": (((values - mean).square() * counts).sum() / counts.sum()).sqrt().item(),
        "counts": torch.histogram(values, BINS, weight=counts).hist.tolist(),
    }


def statistics(tensor: torch.Tensor, has_histogram: bool) -> dict[str, object]:
    if tensor.itemsize == 2 and tensor.numel() >= PIECE_ELEMENTS:
        return census_statistics(tensor)
    low, high = math.inf, -math.inf
    total = squares = 0.0
    nan = finite = zeros = 0
    for piece in float_pieces(tensor):
        piece_sum = piece.sum().item()
        # A finite sum proves that every value is finite, which spares two passes.
        if not math.isfinite(piece_sum):
            nan += int(piece.isnan().sum())
            piece = piece[piece.isfinite()]
            piece_sum = piece.sum().item()
        if piece.numel() == 0:
            continue
        smallest, largest = piece.aminmax()
        low, high = min(low, smallest.item()), max(high, largest.item())
        total += piece_sum
        squares += piece.dot(piece).item()
        finite += piece.numel()
        zeros += piece.numel() - int(piece.count_nonzero())
    found: dict[str, object] = {"nan": nan, "inf": tensor.numel() - finite - nan, "zeros": zeros}
    if finite == 0:
        return found
    mean = total / finite
    found |= {"min": low, "max": high, "mean": mean, "std": math.sqrt(max(squares / finite - mean * mean, 0))}
    if has_histogram:
        found["counts"] = torch.stack([p.histc(BINS, low, high).long() for p in float_pieces(tensor)]).sum(0).tolist()
    return found


def differences(a: torch.Tensor, b: torch.Tensor) -> dict[str, float]:
    aa = bb = ab = squared = absolute = largest = 0.0
    for x, y in zip(float_pieces(a.contiguous()), float_pieces(b.contiguous()), strict=True):
        error = (y - x).abs_()
        aa += x.dot(x).item()
        bb += y.dot(y).item()
        ab += x.dot(y).item()
        squared += error.dot(error).item()
        absolute += error.sum().item()
        largest = max(largest, error.max().item())
    return {
        "rel_l2": math.sqrt(squared / aa),
        "max_abs": largest,
        "mean_abs": absolute / a.numel(),
        "rmse": math.sqrt(squared / a.numel()),
        "cosine": ab / math.sqrt(aa * bb),
    }


def answer(verb: str, paths: list[Path]) -> object:
    if verb == "ls":
        return listing(paths[0])
    if verb == "stats":
        # As in run.py, the files of many small tensors get no histograms.
        has_histograms = "many" not in paths[0].name
        return {name: statistics(tensor, has_histograms) for name, tensor in mapped_tensors(paths[0])}
    others = dict(mapped_tensors(paths[1]))
    return {name: differences(tensor, others[name]) for name, tensor in mapped_tensors(paths[0])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", choices=["ls", "stats", "diff"])
    parser.add_argument("paths", nargs="+", type=Path)
    arguments = parser.parse_args()
    start = time.perf_counter()
    print(json.dumps(answer(arguments.verb, arguments.paths)))
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
