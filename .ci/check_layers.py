#!/usr/bin/env python3
"""Fails if a source file includes something that its folder may not use (see docs/change-the-code.md), if sibling
folders include one another in a circle, or if a call that only Linux has stands outside its one file."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
QT = r"Q[A-Za-z]\w*$"
STANDARD = r"[a-z_]+$"
POSIX = r"(sys/(file|poll|stat|statvfs|types|utsname|wait)|fcntl|unistd|io/system/system)\.h$"
LINUX_FILE = "io/system/linux.cpp"
# The headers of POSIX declare these too, so the includes alone would not show them.
LINUX_ONLY = re.compile(
    r"\b(O_TMPFILE|O_PATH|O_DIRECT|renameat2|fallocate|posix_fadvise|sync_file_range|copy_file_range|pipe2|dup3|ppoll"
    r"|fdatasync|statx|gettid|syscall|secure_getenv|strverscmp|memrchr|st_[acm]tim)\b|\"/(proc|sys)/"
)
# The headers of model/ that need no library, so that gpu/ builds with nvcc alone.
PORTABLE = (
    r"model/(core/(arithmetic|error|host_device|limits)|runtime/scheduler"
    r"|reduce/(bins|cuts|device|moments|pair_totals|pass|reducer|row_errors|run_sums)"
    r"|quant/(block|block_types|\w+_blocks|grid_data)"
    r"|tensor/(dtype|element_stream|packed_blocks|vector_stream|wide_types))\.h$"
)
# The window asks an engine, so it may include nothing that reads a tensor file or reduces values.
WINDOW_MODEL = r"model/(?!reduce/\w*(reducer|router)|tensor/tensor_reader|stats/inspector|compare/pairing\.h)"
WINDOW_IO = [
    r"io/base/(file/output_policy|json/unfold|python_line)\.h$",
    r"io/documents/(comparison_report|document_file|next_step|rule_file|scan_report)\.h$",
    r"io/(export/format_list|open/extensions|open/model_cache)\.h$",
]
# The first pattern that matches a file says what it may include besides the standard library.
RULES = (
    (PORTABLE, [PORTABLE]),
    (r"model/runtime/(scheduler|spare_threads)\.cpp", ["model/", "oneapi/tbb/", POSIX]),
    (r"model/(reduce/simd_\w+|quant/simd_decoders)\.cpp", ["model/", "hwy/"]),
    (r"model/lora/update_figures\.cpp", ["model/", "Eigen/"]),
    ("model/", ["model/", "fmt/", r"pcre2\.h$", POSIX]),
    ("io/recorder/", [r"(sys/\w+|fcntl|unistd)\.h$"]),
    ("io/system/", [r"(gnu/libc-version|malloc|sched|sys/\w+)\.h$", POSIX]),
    ("io/wire/", ["io/", "model/", "cereal/", "fmt/", r"(zstd|zlib|poll)\.h$", POSIX]),
    (
        "io/",
        ["io/", "model/", "fmt/", "nlohmann/", r"(zip|archive\w*|zlib|bzlib|lz4frame|lzma|zstd\w*|png)\.h$", POSIX],
    ),
    ("gpu/", ["gpu/", PORTABLE, r"(cuda_runtime|dlfcn)\.h$"]),
    ("views/", ["views/", WINDOW_MODEL, QT, r"qcustomplot\.h$"]),
    ("app/engine/", ["app/engine/", "io/", "model/", "fmt/", r"spawn\.h$", POSIX]),
    (
        "app/cli/",
        ["app/cli/", "app/engine/", "io/", "model/", r"gpu/cuda_backend\.h$", "fmt/", "CLI/", POSIX],
    ),
    ("app/gui/", ["app/gui/", "app/engine/", "views/", *WINDOW_IO, WINDOW_MODEL, QT, POSIX]),
)


def includes_of(path: Path) -> list[str]:
    return re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE)


def violations(path: Path) -> Iterator[str]:
    name = path.relative_to(ROOT).as_posix()
    allowed = next((allowed for pattern, allowed in RULES if re.match(pattern, name)), [])
    for header in includes_of(path):
        if not any(re.match(pattern, header) for pattern in [STANDARD, *allowed]):
            yield f"{name} may not include {header}"
    if name != LINUX_FILE and (call := LINUX_ONLY.search(path.read_text())):
        yield f"{name} uses {call[0]}, which belongs in {LINUX_FILE}"


def siblings_holding(source: str, header: str) -> tuple[str, str] | None:
    """The two siblings at which the paths part. The files directly in a folder are the sibling `folder/*`."""
    here, there = ([*name.split("/")[:-1], "*"] for name in (source, header))
    for depth, (mine, theirs) in enumerate(zip(here, there, strict=False)):
        if mine != theirs:
            # RULES orders the top folders.
            return ("/".join(here[: depth + 1]), "/".join(there[: depth + 1])) if depth > 0 else None
    return None


def sibling_includes(sources: list[Path]) -> dict[str, dict[str, str]]:
    """For each folder, the siblings that it uses, with one include that shows it."""
    uses: dict[str, dict[str, str]] = defaultdict(dict)
    for path in sources:
        name = path.relative_to(ROOT).as_posix()
        for header in includes_of(path):
            if step := siblings_holding(name, header):
                uses[step[0]].setdefault(step[1], f"{name} includes {header}")
    return uses


def circles(sources: list[Path]) -> Iterator[str]:
    uses = sibling_includes(sources)
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
        steps = [uses[user][used] for user, used in pairwise(circle)]
        yield "\n    ".join([f"Includes go in a circle: {' -> '.join(circle)}", *steps])
        # Without one of its steps, this circle no longer hides the others.
        del uses[circle[-2]][circle[-1]]


def main() -> int:
    paths = (path for folder in ("app", "gpu", "io", "model", "views") for path in (ROOT / folder).rglob("*"))
    sources = sorted(path for path in paths if path.suffix in (".h", ".cpp", ".cu"))
    found = [line for path in sources for line in violations(path)] + list(circles(sources))
    print("\n".join(found) or "Includes follow the layers.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
