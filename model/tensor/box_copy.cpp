#include "model/tensor/box_copy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace tl {
namespace {

/// The elements of a row lie side by side in the target. Rows follow each other in the order of the source.
struct CopyPlan {
    std::size_t columns = 0;
    /// Empty if the columns are those of one axis, which are `columnStep` apart.
    std::vector<std::uint64_t> columnSources;
    std::uint64_t columnStep = 0;
    std::vector<std::uint64_t> rowSources;
    std::vector<std::uint64_t> rowTargets;

    std::uint64_t columnSource(std::size_t column) const
    {
        return columnSources.empty() ? column * columnStep : columnSources[column];
    }
};

constexpr std::size_t columnsAtOnce = 8;
constexpr std::size_t rowsAtOnce = 16;
/// This bounds the tables of a plan.
constexpr std::uint64_t mostPlannedElements = 1 << 18;

/// The offset of each element, with the first of `axes` changing fastest.
std::vector<std::uint64_t> offsetsAlong(std::span<const BoxAxis> axes, std::uint64_t BoxAxis::* step)
{
    std::vector<std::uint64_t> offsets(elementsIn(axes));
    std::uint64_t known = 1;
    for (const BoxAxis& axis : axes) {
        std::uint64_t* next = offsets.data() + known;
        for (std::uint64_t index = 1; index < axis.size; ++index) {
            for (std::uint64_t i = 0; i < known; ++i)
                *next++ = offsets[i] + index * axis.*step;
        }
        known *= axis.size;
    }
    return offsets;
}

template <std::size_t Bytes>
void copyByPlan(const CopyPlan& plan, const std::byte* source, std::byte* target)
{
    const std::size_t rows = plan.rowSources.size();
    const std::size_t columns = plan.columns;
    const std::uint64_t* rowSources = plan.rowSources.data();
    const std::uint64_t* rowTargets = plan.rowTargets.data();
    for (std::size_t firstRow = 0; firstRow < rows; firstRow += rowsAtOnce) {
        const std::size_t endRow = std::min(firstRow + rowsAtOnce, rows);
        std::size_t column = 0;
        for (; column + columnsAtOnce <= columns; column += columnsAtOnce) {
            // A local copy stays in registers, since no store to the target can change it.
            std::array<std::uint64_t, columnsAtOnce> offsets;
#pragma GCC unroll 8
            for (std::size_t i = 0; i < columnsAtOnce; ++i)
                offsets[i] = plan.columnSource(column + i);
            for (std::size_t row = firstRow; row < endRow; ++row) {
                const std::byte* from = source + rowSources[row];
                std::byte* to = target + rowTargets[row] + column * Bytes;
                // The rows of the target lie too far apart for the processor to foresee them.
                __builtin_prefetch(target + rowTargets[std::min(row + rowsAtOnce, rows - 1)] + column * Bytes, 1, 2);
#pragma GCC unroll 8
                for (std::size_t i = 0; i < columnsAtOnce; ++i)
                    std::memcpy(to + i * Bytes, from + offsets[i], Bytes);
            }
        }
        for (; column < columns; ++column) {
            const std::byte* from = source + plan.columnSource(column);
            for (std::size_t row = firstRow; row < endRow; ++row)
                std::memcpy(target + rowTargets[row] + column * Bytes, from + rowSources[row], Bytes);
        }
    }
}

void copySmallBox(std::vector<BoxAxis> rowAxes, std::size_t elementBytes, const std::byte* source, std::byte* target)
{
    constexpr std::uint64_t shortestRow = 2 * columnsAtOnce;
    std::vector<BoxAxis> columnAxes;
    while (!rowAxes.empty() && elementsIn(columnAxes) < shortestRow &&
           rowAxes.back().targetStep == elementsIn(columnAxes) * elementBytes) {
        columnAxes.push_back(rowAxes.back());
        rowAxes.pop_back();
    }
    std::ranges::sort(rowAxes, {}, &BoxAxis::sourceStep);
    CopyPlan plan{.columns = elementsIn(columnAxes),
                  .rowSources = offsetsAlong(rowAxes, &BoxAxis::sourceStep),
                  .rowTargets = offsetsAlong(rowAxes, &BoxAxis::targetStep)};
    if (columnAxes.size() == 1)
        plan.columnStep = columnAxes.front().sourceStep;
    else
        plan.columnSources = offsetsAlong(columnAxes, &BoxAxis::sourceStep);
    if (plan.columnStep == elementBytes) {
        for (std::size_t row = 0; row < plan.rowSources.size(); ++row)
            std::memcpy(target + plan.rowTargets[row], source + plan.rowSources[row], plan.columns * elementBytes);
        return;
    }
    switch (elementBytes) {
    case 1:
        return copyByPlan<1>(plan, source, target);
    case 2:
        return copyByPlan<2>(plan, source, target);
    case 4:
        return copyByPlan<4>(plan, source, target);
    case 8:
        return copyByPlan<8>(plan, source, target);
    default:
        return copyByPlan<16>(plan, source, target);
    }
}

} // namespace

std::uint64_t elementsIn(std::span<const BoxAxis> box)
{
    std::uint64_t count = 1;
    for (const BoxAxis& axis : box)
        count *= axis.size;
    return count;
}

void copyBox(std::span<const BoxAxis> box, std::size_t elementBytes, const std::byte* source, std::byte* target)
{
    std::vector<BoxAxis> axes(box.begin(), box.end());
    std::erase_if(axes, [](const BoxAxis& axis) { return axis.size == 1; });
    if (elementsIn(axes) <= mostPlannedElements) {
        copySmallBox(std::move(axes), elementBytes, source, target);
        return;
    }
    const BoxAxis outer = axes.front();
    const std::uint64_t half = outer.size / 2;
    axes.front().size = half;
    copyBox(axes, elementBytes, source, target);
    axes.front().size = outer.size - half;
    copyBox(axes, elementBytes, source + half * outer.sourceStep, target + half * outer.targetStep);
}

} // namespace tl
