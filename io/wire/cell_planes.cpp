#include "io/wire/cell_planes.h"

#include "io/wire/value_checks.h"

#include <bit>
#include <cstring>

namespace tl::wire {
namespace {

/// The count with the flags, the minimum, the maximum and the sum.
using CellWords = std::array<std::uint64_t, 4>;
using PlaneSet = std::uint32_t;

constexpr std::size_t planeCount = sizeof(CellWords);

/// A cell of one element has three equal numbers, so two of its words come out as zero.
CellWords wordsOf(const Pool& cell, Pooling pooling)
{
    const auto min = std::bit_cast<std::uint64_t>(cell.min);
    const double sum = pooling == Pooling::Mean && cell.min < cell.max ? cell.sum : 0;
    const std::uint64_t flags = cell.hasNan | cell.hasPosInf << 1 | cell.hasNegInf << 2;
    return {std::uint64_t{cell.finite} << 3 | flags, min, std::bit_cast<std::uint64_t>(cell.max) ^ min,
            std::bit_cast<std::uint64_t>(sum)};
}

Pool cellOf(const CellWords& words)
{
    Pool cell{std::bit_cast<double>(words[1]), std::bit_cast<double>(words[2] ^ words[1]),
              std::bit_cast<double>(words[3])};
    cell.finite = words[0] >> 3;
    cell.hasNan = words[0] & 1;
    cell.hasPosInf = words[0] >> 1 & 1;
    cell.hasNegInf = words[0] >> 2 & 1;
    if (cell.min == cell.max)
        cell.sum = cell.min * static_cast<double>(cell.finite);
    return cell;
}

} // namespace

std::string packCells(const std::vector<Pool>& cells, Pooling pooling)
{
    std::vector<CellWords> words;
    words.reserve(cells.size());
    // The first plane always goes, so that each cell costs its sender a byte.
    CellWords used{1};
    for (const Pool& cell : cells)
        std::ranges::transform(used, words.emplace_back(wordsOf(cell, pooling)), used.begin(), std::bit_or<>());

    const auto* bytes = reinterpret_cast<const char*>(words.data());
    PlaneSet present = 0;
    std::string packed(sizeof present, '\0');
    for (std::size_t plane = 0; plane < planeCount; ++plane) {
        if (reinterpret_cast<const char*>(used.data())[plane] == 0)
            continue;
        present |= PlaneSet{1} << plane;
        packed.resize(packed.size() + cells.size());
        char* out = packed.data() + packed.size() - cells.size();
        for (std::size_t i = 0; i < cells.size(); ++i)
            out[i] = bytes[i * planeCount + plane];
    }
    std::memcpy(packed.data(), &present, sizeof present);
    return packed;
}

std::vector<Pool> unpackCells(std::string_view packed, std::size_t count)
{
    PlaneSet present = 0;
    require(packed.size() >= sizeof present, "picture");
    std::memcpy(&present, packed.data(), sizeof present);
    packed.remove_prefix(sizeof present);
    require(present != 0 && count <= packed.size() && packed.size() == count * std::popcount(present), "picture");

    std::vector<CellWords> words(count);
    auto* bytes = reinterpret_cast<char*>(words.data());
    for (std::size_t plane = 0; plane < planeCount; ++plane) {
        if ((present >> plane & 1) == 0)
            continue;
        for (std::size_t i = 0; i < count; ++i)
            bytes[i * planeCount + plane] = packed[i];
        packed.remove_prefix(count);
    }
    std::vector<Pool> cells(count);
    std::ranges::transform(words, cells.begin(), cellOf);
    return cells;
}

} // namespace tl::wire
