"""Runs the programs beside PyTorch on large workloads, in turns and with a warm cache, and prints medians."""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
CLI = ROOT / "build/bin/tensorloupe-cli"
TOOLS = ROOT / "build/tests"
# Our command and its files.
CASES = [
    ("check", ["llm-bf16.safetensors"]),
    ("stats", ["llm-bf16.safetensors"]),
    ("stats", ["llm-pt.pt"]),
    ("stats", ["llm-f16.safetensors"]),
    ("stats", ["llm-f32.safetensors"]),
    ("stats", ["zeros-bf16.safetensors"]),
    ("stats", ["transposed-pt.pt"]),
    ("stats", ["huge-tensor.safetensors"]),
    ("stats", ["many-10k.safetensors"]),
    ("stats", ["many.safetensors"]),
    ("diff", ["llm-bf16.safetensors", "llm-bf16-tuned.safetensors"]),
    ("diff", ["llm-bf16.safetensors", "llm-bf16-copy.safetensors"]),
    ("ls", ["many-10k.safetensors"]),
    ("ls", ["many.safetensors"]),
    ("ls", ["many-pt.pt"]),
    ("ls", ["sharded-1tb"]),
    ("export", ["llm-bf16.safetensors"]),
]
# A title, a shape of 256 MiB or so in F32, and the order in which the other side has its axes.
PERMUTATIONS = [
    ("NCHW against NHWC", (1, 64, 1024, 1024), (0, 2, 3, 1)),
    ("NHWC against NCHW", (1, 1024, 1024, 64), (0, 3, 1, 2)),
    ("RGB planes against pixels", (1, 3, 4096, 5461), (0, 2, 3, 1)),
    ("a matrix against its transpose", (8000, 8400), (1, 0)),
    ("six axes reversed", (16, 16, 16, 24, 24, 28), (5, 4, 3, 2, 1, 0)),
]


def timed(command):
    """Seconds and peak MiB of a whole process."""
    start = time.perf_counter()
    # A small parent in between, since a child's peak starts from that of the process that forked it.
    done = subprocess.run(["time", "-qf", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def one_round(verb, paths, peer, data):
    for path in paths:
        timed([CLI, "ls" if verb == "ls" else "check", path])
    if verb == "export":
        copy = data / "copy.safetensors"
        ours = timed([CLI, verb, *paths, "-o", copy])
        copy.unlink()
        os.sync()
        theirs = timed(["sh", "-c", 'cp --reflink=never "$0" "$1" && sync "$1"', *paths, copy])[0]
        copy.unlink()
        os.sync()
        return *ours, theirs
    bins = ["--bins", "256"] if verb == "stats" else []
    baseline = [sys.executable, peer / "torch_baseline.py", verb, *paths]
    theirs = math.nan
    if verb != "check":
        theirs = float(subprocess.run(baseline, capture_output=True, check=True).stdout.split()[-1])
    return *timed([CLI, verb, *paths, *bins, "--json", "--device", "cpu"]), theirs


def read_limit(verb, paths):
    # Reading is next to nothing beside the listing of tiny tensors.
    is_moot = verb in ("ls", "export") or "many" in paths[0].name
    return math.nan if is_moot else timed([TOOLS / "read_limit", *paths])[0]


def print_commands(data, rounds, peer, words):
    print("| Work | Ours, s | Read, s | Ours over read | Peer, s | Peer over ours | Peak, MiB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for verb, names in CASES:
        title = f"`{verb}` {' and '.join(name.split('.')[0] for name in names)}"
        if words and not any(word in title for word in words):
            continue
        paths = [data / name for name in names]
        turns = [(*one_round(verb, paths, peer, data), read_limit(verb, paths)) for _ in range(rounds)]
        ours, memory, theirs, reading = map(statistics.median, zip(*turns, strict=True))
        cells = f"{ours:.3f} | {reading:.3f} | {ours / reading:.1f} | {theirs:.2f} | {theirs / ours:.1f} | {memory:.0f}"
        print(f"| {title} | {cells.replace('nan', '')} |", flush=True)


def write_workloads(data, scripts=HERE):
    subprocess.run([sys.executable, scripts / "make_large.py", data], check=True, stdout=sys.stderr)


def print_slow_reads(data, rounds):
    write_workloads(data)
    print("\n| Work | Cached, s | 5 ms on each read, s | Speed lost | Peak, MiB |\n|---|--:|--:|--:|--:|")
    delayed = ["env", f"LD_PRELOAD={TOOLS / 'libslow_reads.so'}"]
    with tempfile.TemporaryDirectory(dir=data) as folder:
        # The same file eight times, so that the few reads of a header count for little.
        for copy in range(8):
            Path(folder, f"copy-{copy}.safetensors").hardlink_to(data / "llm-bf16.safetensors")
        works = {
            "`stats` of llm-bf16": ["stats", data / "llm-bf16.safetensors", "--bins", "256"],
            "`stats` of eight times that": ["stats", folder, "--bins", "256"],
            "the same on one core": ["stats", folder, "--bins", "256"],
            "`check` of eight times llm-bf16": ["check", folder],
        }
        for title, words in works.items():
            cores = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if "one core" in title else []
            command = [*cores, CLI, *words, "--json", "--device", "cpu"]
            timed(command)
            turns = [(timed(command)[0], *timed([*delayed, *command])) for _ in range(rounds)]
            cached, slow, memory = map(statistics.median, zip(*turns, strict=True))
            print(f"| {title} | {cached:.2f} | {slow:.2f} | {1 - cached / slow:.0%} | {memory:.0f} |", flush=True)


def print_parts(data, rounds):
    write_workloads(data)
    print("\n| Work | One process, s | The longest of 8 parts, s | Gathering them, s |\n|---|--:|--:|--:|")
    for verb, names in (("diff", ["llm-bf16", "llm-bf16-tuned"]), ("check", ["llm-bf16"]), ("stats", ["many"])):
        command = [CLI, verb, *(data / f"{name}.safetensors" for name in names), "--json", "--device", "cpu"]
        timed(command)
        with tempfile.TemporaryDirectory(dir=data) as folder:
            divided = [*command, "--results", folder]
            turns = [
                (timed(command)[0], max(timed([*divided, "--part", f"{i}/8"])[0] for i in range(8)), timed(divided)[0])
                for _ in range(rounds)
            ]
        cells = " | ".join(f"{statistics.median(column):.3f}" for column in zip(*turns, strict=True))
        print(f"| `{verb}` {' and '.join(names)} | {cells} |", flush=True)


def print_modelled_gpu(data, _rounds):
    data.mkdir(parents=True, exist_ok=True)
    print(flush=True)
    with tempfile.TemporaryDirectory(dir=data) as folder:
        subprocess.run([TOOLS / "gpu/modelled_benchmark", folder], check=True)


def permuted_commands(folder):
    """Yields a title, a command on permuted files, and the same command on files in order."""
    import torch

    def saved(name, tensor):
        torch.save({"x": tensor}, folder / name)
        return folder / name

    generator = torch.Generator().manual_seed(0)
    for title, shape, order in PERMUTATIONS:
        values = torch.randn(shape, generator=generator)
        # Equal sides would end the search among the possible orders at once, which a real port does not.
        port = values * (1 + 1e-7 * torch.randn(shape, generator=generator))
        a, b, permuted = saved("a.pt", values), saved("b.pt", port), saved("p.pt", port.permute(order).contiguous())
        yield f"`diff` {title}", ["diff", a, permuted], ["diff", a, b]
        if shape != PERMUTATIONS[0][1]:
            continue
        last_a = saved("last_a.pt", values.contiguous(memory_format=torch.channels_last))
        last_b = saved("last_b.pt", port.contiguous(memory_format=torch.channels_last))
        yield "`diff` with one side `channels_last`", ["diff", a, last_b], ["diff", a, b]
        yield "`diff` with both sides `channels_last`", ["diff", last_a, last_b], ["diff", a, b]
        for suffix, flags in (("safetensors", []), ("safetensors", ["--dtype", "bf16"]), ("pt", [])):
            output = [*flags, "-o", folder / f"out.{suffix}", "--force"]
            work = " ".join([f"`export` `channels_last` to .{suffix}", *flags])
            yield work, ["export", last_a, *output], ["export", a, *output]


def print_permuted(data, rounds):
    print("\n| Work | Permuted, s | In order, s | Ratio | Peak, MiB |\n|---|--:|--:|--:|--:|")
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as folder:
        for title, permuted, plain in permuted_commands(Path(folder)):
            os.sync()
            turns = [[timed([CLI, *words, "--device", "cpu"]) for words in (permuted, plain)] for _ in range(rounds)]
            ours, memory, base = map(statistics.median, zip(*((*x, y[0]) for x, y in turns), strict=True))
            cells = f"{ours:.2f} | {base:.2f} | {ours / base:.1f} | {memory:.0f}"
            print(f"| {title} | {cells} |", flush=True)


def fused_sides(count, has_layers):
    """About `count` tensors a side. B is in BF16 and fuses q, k and v; without layers its names say nothing."""
    import torch

    generator = torch.Generator().manual_seed(0)
    a, b = {}, {}
    for layer in range(count // 10):
        parts = [torch.randn(16, width, generator=generator) for width in (256, 64, 64)]
        a |= {f"layers.{layer}.{name}": part for name, part in zip("qkv", parts, strict=True)}
        b[f"blk.{layer}.fused"] = torch.cat(parts, -1)
        for name in "abcdefgh":
            a[f"layers.{layer}.{name}"] = b[f"blk.{layer}.{name.upper()}"] = torch.randn(16, 256, generator=generator)
    if not has_layers:
        order = torch.randperm(len(b), generator=generator).tolist()
        b = {f"node_{number}": tensor for number, tensor in zip(order, b.values(), strict=True)}
    return a, {name: tensor.bfloat16() for name, tensor in b.items()}


def print_matching(data, rounds):
    from safetensors.torch import save_file

    print("\n| Names in B | Tensors a side | By values, s | By saved rules, s | Ratio | Peak, MiB |")
    print("|---|--:|--:|--:|--:|--:|")
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as folder:
        *paths, rules = (Path(folder, name) for name in ("a.safetensors", "b.safetensors", "rules.json"))
        for has_layers, count in itertools.product((True, False), (3000, 6000, 12000)):
            for tensors, path in zip(fused_sides(count, has_layers), paths, strict=True):
                save_file(tensors, path)
            command = [CLI, "diff", *paths, "--device", "cpu"]
            # Exit 0 says that every tensor found its partner.
            subprocess.run([*command, "--match-values", "--save-rules", rules], check=True, capture_output=True)
            turns = [
                (*timed([*command, "--match-values"]), timed([*command, "--rules", rules])[0]) for _ in range(rounds)
            ]
            ours, memory, base = map(statistics.median, zip(*turns, strict=True))
            cells = f"{count:,} | {ours:.2f} | {base:.2f} | {ours / base:.1f} | {memory:.0f}"
            print(f"| {'by layer' if has_layers else 'shuffled numbers'} | {cells} |", flush=True)


def layer_outputs(layers, tokens, width, dtype):
    """The outputs of a small transformer's modules. Every one is a candidate for a wrong norm or activation."""
    import torch

    generator = torch.Generator().manual_seed(0)
    outputs = {}
    for layer in range(layers):
        # Two steps, so that a port in 16 bits is not just the reference rounded.
        x, wide = (
            torch.randn(1, tokens, size, generator=generator).to(getattr(torch, dtype)) * 0.7
            for size in (width, 4 * width)
        )
        outputs |= {
            f"layers.{layer}.attention": x,
            f"layers.{layer}.norm": torch.layer_norm(x, [width]),
            f"layers.{layer}.up": wide,
            f"layers.{layer}.activation": torch.nn.functional.gelu(wide),
        }
    return outputs


def print_dumps(data, rounds):
    from safetensors.torch import save_file

    print("\n| Dumps | Ours, s | As weights, s | Peer, s | Ratio | Peak, MiB |\n|---|--:|--:|--:|--:|--:|")
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as folder:
        paths = [Path(folder, name) for name in ("a.safetensors", "b.safetensors")]
        for layers, tokens, width in ((8, 1024, 2048), (250, 32, 512)):
            outputs = layer_outputs(layers, tokens, width, "float32")
            metadata = {"tensorloupe.version": "1", "tensorloupe.order": json.dumps(list(outputs))}
            save_file(outputs, paths[0], metadata)
            save_file(layer_outputs(layers, tokens, width, "bfloat16"), paths[1], metadata)
            os.sync()
            as_weights = [CLI, "diff", *paths, "--json", "--device", "cpu", "--rule", "weights"]
            turns = [(*one_round("diff", paths, HERE, data), timed(as_weights)[0]) for _ in range(rounds)]
            ours, memory, theirs, base = map(statistics.median, zip(*turns, strict=True))
            cells = f"{ours:.2f} | {base:.2f} | {theirs:.2f} | {theirs / ours:.1f} | {memory:.0f}"
            print(f"| {len(outputs):,} tensors of {tokens:,} tokens | {cells} |", flush=True)


def print_quantized(data, rounds):
    import torch

    print("\n| Work | Ours, s | Beside it, s | Ours over that | Peak, MiB |\n|---|--:|--:|--:|--:|")

    def print_row(title, ours, beside):
        turns = [(*timed([CLI, "stats", *ours, "--json", "--device", "cpu"]), beside()) for _ in range(rounds)]
        seconds, memory, base = map(statistics.median, zip(*turns, strict=True))
        print(f"| {title} | {seconds:.3f} | {base:.3f} | {seconds / base:.2f} | {memory:.0f} |", flush=True)

    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as folder:
        model, plain, quantized = (Path(folder, name) for name in ("model.gguf", "plain.pt", "quantized.pt"))
        script = [sys.executable, HERE / "gguf_baseline.py"]
        subprocess.run([*script, "make", model], check=True)
        os.sync()
        print_row(
            "`stats` of a GGUF, beside `gguf` and NumPy",
            [model],
            lambda: float(subprocess.check_output([*script, "stats", model]).split()[-1]),
        )

        values = torch.randn(16384, 16384, generator=torch.Generator().manual_seed(0))
        scales = values.abs().amax(1).double() / 127
        kinds = {
            "one scale": torch.quantize_per_tensor(values, 0.04, 0, torch.qint8),
            "a scale for each row": torch.quantize_per_channel(
                values, scales, torch.zeros(16384).long(), 0, torch.qint8
            ),
        }
        for (title, tensor), flags in itertools.product(kinds.items(), ([], ["--bins", "256"])):
            torch.save(tensor, quantized)
            torch.save(tensor.int_repr(), plain)
            os.sync()
            print_row(
                f"`{' '.join(['stats', *flags])}` of PyTorch's int8 with {title}, beside plain I8",
                [quantized, *flags],
                lambda flags=flags: timed([CLI, "stats", plain, *flags, "--json", "--device", "cpu"])[0],
            )


def print_training(data, rounds):
    print("\n| Work | Ours, s | Peer, s | Ratio | Our peak, MiB | Peer's peak, MiB |\n|---|--:|--:|--:|--:|--:|")
    script = [sys.executable, HERE / "training.py"]

    def print_row(title, ours, theirs, output=None):
        turns = []
        for _ in range(rounds):
            figures = timed([CLI, *ours])
            if output:
                output.unlink()
                os.sync()
            peer = subprocess.run(["time", "-qf", "%M", *script, *theirs], capture_output=True, check=True)
            turns.append((*figures, float(peer.stdout.split()[-1]), int(peer.stderr.split()[-1]) / 1024))
            if output:
                output.unlink()
                os.sync()
        seconds, memory, base, base_memory = map(statistics.median, zip(*turns, strict=True))
        print(f"| {title} | {seconds:.2f} | {base:.2f} | {base / seconds:.1f} | {memory:.0f} | {base_memory:.0f} |")

    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as folder:
        pieces, output = Path(folder, "dcp").resolve(), Path(folder, "whole.pt")
        subprocess.run([*script, "make", pieces], check=True, stdout=sys.stderr)
        os.sync()
        export = ["export", pieces, "--consolidate", "-o", output]
        print_row("`export --consolidate`, beside `dcp_to_torch_save`", export, ["consolidate", pieces, output], output)
        steps = [Path(folder, f"step-{step}.safetensors") for step in (1, 2, 3)]
        subprocess.run([CLI, "export", pieces, "-o", steps[0]], check=True, stdout=sys.stderr)
        for step in steps[1:]:
            step.hardlink_to(steps[0])
        print_row("`series` of three checkpoints, beside a script", ["series", *steps, "--json"], ["series", *steps])


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT / "build-bench", help="where the 14 GB of workloads go")
    parser.add_argument("--peer", type=Path, default=HERE, help="a folder with other versions of the two scripts")
    parser.add_argument("--rounds", type=int, default=3)
    tables = {
        "slow": print_slow_reads,
        "parts": print_parts,
        "modelled": print_modelled_gpu,
        "permuted": print_permuted,
        "matching": print_matching,
        "dumps": print_dumps,
        "quantized": print_quantized,
        "training": print_training,
    }
    parser.add_argument("only", nargs="*", help=f"run the rows with these words, or: {', '.join(tables)}, window")
    arguments = parser.parse_args()
    if len(arguments.only) == 1 and arguments.only[0] in tables:
        return tables[arguments.only[0]](arguments.data, arguments.rounds)
    if not all((arguments.peer / script).exists() for script in ("make_large.py", "torch_baseline.py")):
        sys.exit(f"{arguments.peer} must hold make_large.py and torch_baseline.py")
    write_workloads(arguments.data, arguments.peer)
    write_workloads(arguments.data)  # Another peer's script writes only some of them.
    print_commands(arguments.data, arguments.rounds, arguments.peer, arguments.only)

    for word, print_table in tables.items():
        if not arguments.only or word in arguments.only:
            print_table(arguments.data, arguments.rounds)

    if not arguments.only or "window" in arguments.only:
        for name in ("llm-bf16", "llm-bf16-tuned", "llm-f32"):
            timed([CLI, "check", arguments.data / f"{name}.safetensors"])
        command = [TOOLS / "window_bench", arguments.data]
        runs = [subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(arguments.rounds)]
        print("\n| The window | Median |\n|---|--:|")
        for lines in zip(*(run.stdout.splitlines() for run in runs), strict=True):
            what, _, unit = lines[0].split("\t")
            median = statistics.median(float(line.split("\t")[1]) for line in lines)
            print(f"| {what} | {median:.0f} {unit} |")


if __name__ == "__main__":
    main()
