#pragma once

#include "model/quant/grid_blocks.h"
#include "model/quant/grid_data.h"
#include "model/quant/k_blocks.h"
#include "model/quant/level_blocks.h"
#include "model/quant/linear_blocks.h"

#include <span>
#include <string_view>

namespace tl::blocks {

template <class... Types>
struct TypeList {};

/// The table of formats, the vectorised decoders and the kernels are all made from this list.
using AllTypes = TypeList<Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q2_K, Q3_K, Q4_K, Q5_K, Q6_K, IQ2_XXS, IQ2_XS, IQ2_S, IQ3_XXS,
                          IQ3_S, IQ1_S, IQ1_M, IQ4_NL, IQ4_XS, TQ1_0, TQ2_0, MXFP4, NVFP4, Q1_0, Q2_0>;

/// Undoes the packing that `make_grid_data.py` describes.
inline void expandGrid(std::string_view text, std::initializer_list<std::int8_t> levels, std::span<std::int8_t> grid)
{
    const std::size_t bits = levels.size() > 4 ? 3 : 2;
    const std::size_t perCharacter = 6 / bits;
    for (std::size_t i = 0; i < grid.size(); ++i) {
        const std::size_t digit = gridDigits.find(text[i / perCharacter]);
        grid[i] = std::data(levels)[digit >> (i % perCharacter * bits) & ((1U << bits) - 1)];
    }
}

inline const Grids& sharedGrids()
{
    static const Grids grids = [] {
        Grids made{};
        expandGrid(iq2xxsGrid, {8, 25, 43}, made.iq2xxs);
        expandGrid(iq2xsGrid, {8, 25, 43}, made.iq2xs);
        expandGrid(iq2sGrid, {8, 25, 43}, made.iq2s);
        expandGrid(iq3xxsGrid, {4, 12, 20, 28, 36, 44, 52, 62}, made.iq3xxs);
        expandGrid(iq3sGrid, {1, 3, 5, 7, 9, 11, 13, 15}, made.iq3s);
        expandGrid(iq1Grid, {-1, 0, 1}, made.iq1);
        return made;
    }();
    return grids;
}

} // namespace tl::blocks
