"""Does the work of benchmark.cpp with PyTorch on the GPU: `torch_on_gpu.py FOLDER GIB`. Its imports are not timed."""

import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import torch

TENSOR_BYTES = 128 << 20
TENSORS_PER_FILE = 32
PIECE_BYTES = 16 << 20
own = threading.local()


def uploaded(file, number, dtype):
    """Each thread reads into one pinned piece while its other one goes up."""
    values = torch.empty(TENSOR_BYTES, dtype=torch.uint8, device="cuda")
    for i, part in enumerate(values.split(PIECE_BYTES)):
        pinned, sent = own.pieces[i % 2]
        sent.synchronize()
        os.preadv(file, [pinned.numpy()], number % TENSORS_PER_FILE * TENSOR_BYTES + i * PIECE_BYTES)
        part.copy_(pinned, non_blocking=True)
        sent.record()
    return values.view(dtype)


def histogram(values):
    values = values.float()
    low, high = values.aminmax()
    return torch.std_mean(values), values.count_nonzero().item(), values.histc(256, low.item(), high.item()).tolist()


def pair_metrics(a, b):
    a, b = a.float(), b.float()
    error = (b - a).abs_()
    return torch.stack([a.dot(a), b.dot(b), a.dot(b), error.dot(error), error.sum(), error.max()]).tolist()


def prepare_thread():
    torch.cuda.set_stream(torch.cuda.Stream())
    own.pieces = [(torch.empty(PIECE_BYTES, dtype=torch.uint8, pin_memory=True), torch.cuda.Event()) for _ in range(2)]


def seconds_of(reduce, dtype, paths, tensors):
    files = [os.open(path, os.O_RDONLY) for path in paths]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)), initializer=prepare_thread) as pool:
        list(pool.map(lambda number: reduce(*(uploaded(file, number, dtype) for file in files)), range(tensors)))
    return time.perf_counter() - start


def main():
    folder, tensors = sys.argv[1], (int(sys.argv[2]) << 30) // TENSOR_BYTES
    works = {
        "Histograms, BF16": (histogram, torch.bfloat16, [f"{folder}/bf16"]),
        "Histograms, F32": (histogram, torch.float32, [f"{folder}/f32"]),
        "Pair metrics, BF16": (pair_metrics, torch.bfloat16, [f"{folder}/bf16", f"{folder}/bf16-tuned"]),
    }
    print(f"\n| PyTorch {torch.__version__} on the GPU, {len(os.sched_getaffinity(0))} cores | s |\n|---|--:|")
    for title, work in works.items():
        # A process of its own, so that each row pays for starting CUDA, as ours do.
        sys.stdout.flush()
        if os.fork() == 0:
            print(f"| {title} | {seconds_of(*work, tensors):.2f} |", flush=True)
            os._exit(0)
        if os.wait()[1] != 0:
            sys.exit(f"{title} has failed")


if __name__ == "__main__":
    main()
