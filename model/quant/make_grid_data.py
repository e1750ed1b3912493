#!/usr/bin/env python3
"""Writes grid_data.h from the grids of the `gguf` package.

Each value becomes its rank among the grid's levels, in 2 or 3 bits. A character holds 6 bits, the first value lowest.
"""

import string
import textwrap
from pathlib import Path

from gguf import quants

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
GRIDS = {"iq2xxs": "IQ2_XXS", "iq2xs": "IQ2_XS", "iq2s": "IQ2_S", "iq3xxs": "IQ3_XXS", "iq3s": "IQ3_S", "iq1": "IQ1_S"}
HEADER = f"""#pragma once

// Written by make_grid_data.py. The grids are data of the GGUF format, and come from ggml under the MIT licence in
// resources/licences/ggml.txt.

#include <string_view>

namespace tl::blocks {{

inline constexpr std::string_view gridDigits = "{DIGITS}";
"""


def packed(type_name: str) -> str:
    block_type = getattr(quants, type_name)
    block_type.init_grid()
    levels = sorted(block_type.grid_map)
    ranks = [levels.index(value) for value in block_type.grid.flatten()]
    bits = 3 if len(levels) > 4 else 2
    runs = (ranks[start : start + 6 // bits] for start in range(0, len(ranks), 6 // bits))
    return "".join(DIGITS[sum(rank << (place * bits) for place, rank in enumerate(run))] for run in runs)


def main() -> None:
    text = HEADER
    for name, type_name in GRIDS.items():
        lines = "".join(f'\n    "{line}"' for line in textwrap.wrap(packed(type_name), 112))
        text += f"\ninline constexpr std::string_view {name}Grid ={lines};\n"
    Path(__file__).with_name("grid_data.h").write_text(text + "\n} // namespace tl::blocks\n")


if __name__ == "__main__":
    main()
