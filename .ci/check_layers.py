#!/usr/bin/env python3
"""Fails if a source file includes something that its folder may not use (see docs/architecture.md)."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
QT = r"Q[A-Za-z]\w*$"
STANDARD = r"[a-z_]+$"
POSIX = r"(sys/\w+|fcntl|unistd)\.h$"
# The headers of model/ that need no library, so that gpu/ builds with nvcc alone.
PORTABLE = (
    r"model/(core/(arithmetic|error|limits)|reduce/(bins|host_device|moments|pair_totals|reducer)"
    r"|tensor/(dtype|element_stream|vector_stream|wide_types))\.h$"
)
# The first pattern that matches a file says what it may include besides the standard library.
RULES = (
    (PORTABLE, [PORTABLE]),
    (r"model/runtime/scheduler\.cpp", ["model/", "oneapi/tbb/"]),
    (r"model/reduce/simd_kernels\.cpp", ["model/", "hwy/"]),
    ("model/", ["model/", "fmt/", r"pcre2\.h$", POSIX]),
    ("io/recorder/", [POSIX]),
    (
        "io/",
        ["io/", "model/", "fmt/", "nlohmann/", r"(zip|archive\w*|zlib|bzlib|lz4frame|lzma|zstd\w*|png)\.h$", POSIX],
    ),
    ("gpu/", ["gpu/", PORTABLE, r"cuda_runtime\.h$"]),
    ("views/", ["views/", "model/", QT, r"qcustomplot\.h$"]),
    ("app/cli/", ["app/cli/", "io/", "model/", r"gpu/cuda_backend\.h$", "fmt/", "CLI/", POSIX]),
    ("app/gui/", ["app/gui/", "views/", "io/", "model/", r"gpu/cuda_backend\.h$", QT]),
)


def violations(path: Path) -> Iterator[str]:
    name = path.relative_to(ROOT).as_posix()
    allowed = next((allowed for pattern, allowed in RULES if re.match(pattern, name)), [])
    for header in re.findall(r'^#include [<"](.+)[>"]', path.read_text(), re.MULTILINE):
        if not any(re.match(pattern, header) for pattern in [STANDARD, *allowed]):
            yield f"{name} may not include {header}"


def main() -> int:
    sources = (path for folder in ("app", "gpu", "io", "model", "views") for path in (ROOT / folder).rglob("*"))
    found = [line for path in sources if path.suffix in (".h", ".cpp", ".cu") for line in violations(path)]
    print("\n".join(found) or "Includes follow the layers.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
