"""Does the work of `ls`, `stats` or `diff` with PyTorch. The last line is its seconds, without the imports."""

import argparse
import gc
import json
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file

# The F32 copy of a piece stays in the cache between the passes over it.
PIECE_ELEMENTS = 1 << 18
BINS = 256
CORES = torch.get_num_threads()
# A core for each share of the pieces is faster than every core on each piece.
WORKERS = ThreadPoolExecutor(CORES, initializer=lambda: torch.set_num_threads(1))

Result = TypeVar("Result")
Pieces = tuple[torch.Tensor, ...]


def mapped_tensors(path: Path) -> Iterator[tuple[str, torch.Tensor]]:
    if path.suffix == ".pt":
        yield from torch.load(path, mmap=True, weights_only=True).items()
        return
    yield from load_file(path).items()


def in_storage_order(tensor: torch.Tensor) -> torch.Tensor:
    """Flat, in the order that spares copying a transposed tensor."""
    if not tensor.is_contiguous():
        tensor = tensor.permute(sorted(range(tensor.dim()), key=tensor.stride, reverse=True))
    return tensor.reshape(-1)


def on_each_core(work: Callable[..., Result], *flat: torch.Tensor) -> list[Result]:
    """Calls `work` with one core's pieces of each tensor."""
    if len(flat[0]) <= PIECE_ELEMENTS:
        return [work(*((tensor,) for tensor in flat))]
    shares = [[share.split(PIECE_ELEMENTS) for share in tensor.tensor_split(CORES)] for tensor in flat]
    return list(WORKERS.map(work, *shares))


def listing(path: Path) -> dict[str, object]:
    if path.suffix == ".pt":
        return {name: (str(value.dtype), value.shape) for name, value in torch.load(path, "meta").items()}
    found: dict[str, object] = {}
    for shard in sorted(path.glob("*.safetensors")) if path.is_dir() else [path]:
        # This checks nothing, which makes it faster than the library.
        with shard.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            entries = json.loads(file.read(length))
        entries.pop("__metadata__", None)
        found.update((name, (entry["dtype"], entry["shape"])) for name, entry in entries.items())
    return found


def census_statistics(flat: torch.Tensor) -> dict[str, object]:
    """For 16 bits, counting each bit pattern as we do is several times faster than passes over the values."""

    def census_of(pieces: Pieces) -> torch.Tensor:
        counts = torch.zeros(1 << 16, dtype=torch.int64)
        wide = torch.empty(PIECE_ELEMENTS, dtype=torch.int32)
        for piece in pieces:
            counts += torch.bincount(wide[: len(piece)].copy_(piece), minlength=len(counts))
        return counts

    everything = torch.stack(on_each_core(census_of, flat.view(torch.uint16))).sum(0)
    patterns = everything.nonzero().squeeze(1)
    values, counts = patterns.to(torch.uint16).view(flat.dtype).double(), everything[patterns].double()
    found: dict[str, object] = {
        "nan": counts[values.isnan()].sum().item(),
        "inf": counts[values.isinf()].sum().item(),
        "zeros": counts[values == 0].sum().item(),
    }
    values, counts = values[values.isfinite()], counts[values.isfinite()]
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


def sums_of(pieces: Pieces) -> tuple[float, ...]:
    low, high = math.inf, -math.inf
    total = squares = 0.0
    nan = finite = zeros = 0
    for piece in pieces:
        piece = piece.float()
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
    return low, high, total, squares, nan, finite, zeros


def statistics(tensor: torch.Tensor) -> dict[str, object]:
    flat = in_storage_order(tensor)
    if flat.itemsize == 2 and len(flat) > PIECE_ELEMENTS:
        return census_statistics(flat)
    lows, highs, *columns = zip(*on_each_core(sums_of, flat), strict=True)
    total, squares, nan, finite, zeros = map(sum, columns)
    found: dict[str, object] = {"nan": nan, "inf": len(flat) - finite - nan, "zeros": zeros}
    if finite == 0:
        return found
    low, high, mean = min(lows), max(highs), total / finite

    def counts_of(pieces: Pieces) -> torch.Tensor:
        if len(pieces) == 1 or finite < len(flat) or low == high:
            return torch.cat(pieces).float().histc(BINS, low, high).long()
        # For many values, working out the bins by hand beats histc.
        counts = torch.zeros(BINS + 1, dtype=torch.int64)
        for piece in pieces:
            counts += torch.bincount(piece.sub(low).mul_(BINS / (high - low)).int(), minlength=BINS + 1)
        counts[BINS - 1] += counts[BINS]
        return counts[:BINS]

    first, *others = on_each_core(counts_of, flat)
    deviation = math.sqrt(max(squares / finite - mean * mean, 0))
    return found | {"min": low, "max": high, "mean": mean, "std": deviation, "counts": sum(others, first).tolist()}


def differences(a: torch.Tensor, b: torch.Tensor) -> dict[str, float]:
    def sums_of_pair(pieces_a: Pieces, pieces_b: Pieces) -> tuple[float, ...]:
        aa = bb = squared = absolute = largest = 0.0
        # The same two buffers for every piece, so that they stay in the cache.
        buffers = torch.empty(2, len(pieces_a[0]))
        x, y = buffers
        for piece_a, piece_b in zip(pieces_a, pieces_b, strict=True):
            if len(piece_a) != len(x):
                x, y = buffers[:, : len(piece_a)]
            aa += x.copy_(piece_a).dot(x).item()
            bb += y.copy_(piece_b).dot(y).item()
            error = y.sub_(x).abs_()
            squared += error.dot(error).item()
            absolute += error.sum().item()
            largest = max(largest, error.amax().item())
        return largest, aa, bb, squared, absolute

    largest, *columns = zip(*on_each_core(sums_of_pair, a.reshape(-1), b.reshape(-1)), strict=True)
    aa, bb, squared, absolute = map(sum, columns)
    return {
        "rel_l2": math.sqrt(squared / aa),
        "max_abs": max(largest),
        "mean_abs": absolute / a.numel(),
        "rmse": math.sqrt(squared / a.numel()),
        "cosine": (aa + bb - squared) / (2 * math.sqrt(aa * bb)),
    }


def answer(verb: str, paths: list[Path]) -> dict[str, object]:
    if verb == "ls":
        return listing(paths[0])
    if verb == "stats":
        return {name: statistics(tensor) for name, tensor in mapped_tensors(paths[0])}
    others = dict(mapped_tensors(paths[1]))
    return {name: differences(tensor, others[name]) for name, tensor in mapped_tensors(paths[0])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", choices=["ls", "stats", "diff"])
    parser.add_argument("paths", nargs="+", type=Path)
    arguments = parser.parse_args()
    gc.disable()  # Collecting would go over all the results again and again.
    start = time.perf_counter()
    print(json.dumps(answer(arguments.verb, arguments.paths)))
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
