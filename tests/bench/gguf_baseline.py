"""A GGUF of 1 GiB, and its statistics by the `gguf` package and NumPy on every core.

`gguf_baseline.py make FILE` writes it. `gguf_baseline.py stats FILE` prints the seconds of work as its last line.
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache

# Each core gets a process of its own.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import gguf
import numpy as np

Type = gguf.GGMLQuantizationType
ROWS, COLUMNS, ROWS_AT_ONCE = 8192, 2048, 128
# Each type, how many matrices have it, and where the F16 scales of a block lie.
MIX = [(Type.Q4_K, 72, (0, 2)), (Type.Q6_K, 22, (208,)), (Type.Q8_0, 5, (0,))]


def make(path):
    random = np.random.default_rng(0)
    writer = gguf.GGUFWriter(path, "none")
    for kind, count, scales in MIX:
        length, size = gguf.GGML_QUANT_SIZES[kind]
        blocks = random.integers(256, size=(ROWS * COLUMNS // length, size), dtype=np.uint8)
        for place in scales:
            blocks.view(np.float16)[:, place // 2] = random.uniform(1e-4, 2e-4, len(blocks))
        for number in range(count):
            writer.add_tensor(f"{kind.name}.{number}", blocks.reshape(ROWS, -1), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@cache
def tensors_of(path):
    return gguf.GGUFReader(path).tensors


def summary(path, position):
    tensor = tensors_of(path)[position]
    decode = getattr(gguf.quants, tensor.tensor_type.name).dequantize_blocks
    size = gguf.GGML_QUANT_SIZES[tensor.tensor_type][1]
    low, high, total, squares = np.inf, -np.inf, 0.0, 0.0
    for start in range(0, len(tensor.data), ROWS_AT_ONCE):
        values = decode(np.asarray(tensor.data[start : start + ROWS_AT_ONCE]).reshape(-1, size)).ravel()
        low, high = min(low, values.min()), max(high, values.max())
        total, squares = total + float(values.sum()), squares + float(values @ values)
    mean = total / tensor.n_elements
    return tensor.name, low, high, mean, (squares / tensor.n_elements - mean**2) ** 0.5


def stats(path):
    start = time.perf_counter()
    count = len(tensors_of(path))
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for row in pool.map(summary, [path] * count, range(count)):
            print(*row)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    {"make": make, "stats": stats}[sys.argv[1]](sys.argv[2])
