#include "model/values/pooling.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/decode.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"
#include <algorithm>

namespace tl {
namespace {

constexpr std::uint64_t patchElements = 1 << 18;
constexpr std::uint64_t widestPatch = 4096;

PooledMatrix emptyMatrix(BlockedSpan rows, BlockedSpan columns)
{
    return {rows, columns, std::vector<Pool>(rows.blocks() * columns.blocks()), std::vector<Profile>(rows.blocks()),
            std::vector<Profile>(columns.blocks())};
}

/// The whole blocks that hold some elements.
BlockedSpan blocksAround(std::uint64_t first, std::uint64_t count, std::uint64_t block)
{
    return {first - first % block, count + first % block, block};
}

/// Running figures for each column of a patch, in arrays that the compiler vectorises.
class ColumnTotals {
public:
    explicit ColumnTotals(std::size_t width)
        : m_min(width, HUGE_VAL), m_max(width, -HUGE_VAL), m_sum(width), m_squares(width)
    {
    }

    void addRow(const double* values)
    {
        ++m_rows;
        for (std::size_t i = 0; i < m_min.size(); ++i) {
            m_min[i] = std::min(m_min[i], values[i]);
            m_max[i] = std::max(m_max[i], values[i]);
            m_sum[i] += values[i];
            m_squares[i] += values[i] * values[i];
        }
    }

    /// Adds one column to a cell and its profile, and clears it. `values` are its elements, `stride` apart.
    void drain(std::size_t column, const double* values, std::size_t stride, Pool& cell, Profile& profile)
    {
        Pool pool{std::exchange(m_min[column], HUGE_VAL), std::exchange(m_max[column], -HUGE_VAL),
                  std::exchange(m_sum[column], 0)};
        pool.finite = m_rows;
        double squares = std::exchange(m_squares[column], 0);
        if (!std::isfinite(pool.sum)) {
            pool = {};
            squares = 0;
            for (std::size_t row = 0; row < m_rows; ++row) {
                const double value = values[row * stride];
                pool.merge(std::isfinite(value)
                               ? Pool{value, value, value, 1}
                               : Pool{.hasNan = std::isnan(value), .hasPosInf = (value > 0), .hasNegInf = (value < 0)});
                squares += std::isfinite(value) ? value * value : 0;
            }
        }
        cell.merge(pool);
        profile = {squares, std::max({0.0, -pool.min, pool.max}), pool.finite};
    }

    void startNextBlock() { m_rows = 0; }

private:
    std::vector<double> m_min;
    std::vector<double> m_max;
    std::vector<double> m_sum;
    std::vector<double> m_squares;
    std::size_t m_rows = 0;
};

/// Pools a rectangle small enough to hold, whose edges may cut through blocks.
PooledMatrix poolPatch(Tensor matrix, BlockedSpan rows, BlockedSpan columns)
{
    matrix.byteOffset +=
        (rows.first * matrix.strides[0] + columns.first * matrix.strides[1]) * elementBytes(matrix.dtype);
    matrix.shape = {rows.count, columns.count};
    thread_local Scratch elementScratch;
    thread_local Scratch valueScratch;
    std::byte* elements = elementScratch.take(matrix.byteCount());
    auto* values = valueScratch.take<double>(matrix.elementCount());
    TensorReader(matrix).read(0, matrix.elementCount(), elements);

    PooledMatrix pooled = emptyMatrix(blocksAround(rows.first, rows.count, rows.block),
                                      blocksAround(columns.first, columns.count, columns.block));
    ColumnTotals totals(columns.count);
    for (std::size_t row = 0, blockRow = 0; row < rows.count; ++blockRow) {
        const std::size_t height = std::min(rows.block - (rows.first + row) % rows.block, rows.count - row);
        for (std::size_t i = 0; i < height; ++i, ++row) {
            decode(matrix.dtype, elements + row * columns.count * elementBytes(matrix.dtype), columns.count,
                   values + i * columns.count);
            totals.addRow(values + i * columns.count);
        }
        std::uint64_t leftInBlock = columns.block - columns.first % columns.block;
        for (std::size_t column = 0, blockColumn = 0; column < columns.count; ++column) {
            Profile profile;
            totals.drain(column, values + column, columns.count,
                         pooled.cells[blockRow * pooled.columnProfile.size() + blockColumn], profile);
            pooled.rowProfile[blockRow].merge(profile);
            pooled.columnProfile[blockColumn].merge(profile);
            if (--leftInBlock == 0) {
                leftInBlock = columns.block;
                ++blockColumn;
            }
        }
        totals.startNextBlock();
    }
    return pooled;
}

void mergeInto(PooledMatrix& whole, const PooledMatrix& part)
{
    const std::size_t top = (part.rows.first - whole.rows.first) / whole.rows.block;
    const std::size_t left = (part.columns.first - whole.columns.first) / whole.columns.block;
    for (std::size_t row = 0; row < part.rowProfile.size(); ++row) {
        whole.rowProfile[top + row].merge(part.rowProfile[row]);
        for (std::size_t column = 0; column < part.columnProfile.size(); ++column)
            whole.cells[(top + row) * whole.columnProfile.size() + left + column].merge(part.at(row, column));
    }
    for (std::size_t column = 0; column < part.columnProfile.size(); ++column)
        whole.columnProfile[left + column].merge(part.columnProfile[column]);
}

PooledMatrix transposed(const PooledMatrix& matrix)
{
    PooledMatrix result{matrix.columns, matrix.rows, {}, matrix.columnProfile, matrix.rowProfile};
    result.cells.reserve(matrix.cells.size());
    for (std::size_t column = 0; column < matrix.columnProfile.size(); ++column) {
        for (std::size_t row = 0; row < matrix.rowProfile.size(); ++row)
            result.cells.push_back(matrix.at(row, column));
    }
    return result;
}

} // namespace

BlockedSpan BlockedSpan::covering(double low, double high, std::uint64_t size, double pixelsPerElement)
{
    const auto clamped = [size](double position) {
        return static_cast<std::uint64_t>(std::clamp(position, 0.0, static_cast<double>(size)));
    };
    const std::uint64_t block = std::max<std::uint64_t>(clamped(std::ceil(1 / pixelsPerElement - 1e-9)), 1);
    const std::uint64_t first = clamped(std::floor(low)) / block * block;
    const std::uint64_t end = std::min(divideRoundingUp(clamped(std::ceil(high)), block) * block, size);
    return {first, end - std::min(first, end), block};
}

std::size_t BlockedSpan::blocks() const
{
    return divideRoundingUp(count, block);
}

void Pool::merge(const Pool& other)
{
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    sum += other.sum;
    finite += other.finite;
    hasNan |= other.hasNan;
    hasPosInf |= other.hasPosInf;
    hasNegInf |= other.hasNegInf;
}

void Profile::merge(const Profile& other)
{
    squares += other.squares;
    maxAbs = std::max(maxAbs, other.maxAbs);
    finite += other.finite;
}

PooledMatrix poolMatrix(const Tensor& matrix, BlockedSpan rows, BlockedSpan columns, const std::stop_token& stop)
{
    const Tensor view = stridedView(matrix);
    const bool liesByColumns = view.shape[0] > 1 && (view.shape[1] == 1 || view.strides[0] < view.strides[1]);
    if (liesByColumns)
        return transposed(poolMatrix(permutedTensor(view, std::array<std::size_t, 2>{1, 0}), columns, rows, stop));

    PooledMatrix whole = emptyMatrix(rows, columns);
    if (whole.cells.empty())
        return whole;
    const std::uint64_t width = std::min(columns.count, std::max(widestPatch, patchElements / 16 / rows.count));
    const std::uint64_t height = patchElements / width;
    const std::uint64_t across = divideRoundingUp(columns.count, width);
    const auto poolOne = [&](std::uint64_t patch) {
        const std::uint64_t top = patch / across * height;
        const std::uint64_t left = patch % across * width;
        return poolPatch(view, {rows.first + top, std::min(height, rows.count - top), rows.block},
                         {columns.first + left, std::min(width, columns.count - left), columns.block});
    };
    try {
        parallelInOrder(across * divideRoundingUp(rows.count, height), stop, poolOne,
                        [&](const PooledMatrix& part) { mergeInto(whole, part); });
    } catch (const Error& error) {
        throw matrix.blame(error);
    }
    return whole;
}

} // namespace tl
