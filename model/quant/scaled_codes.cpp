#include "model/quant/scaled_codes.h"

#include "model/core/arithmetic.h"
#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/quant/simd_decoders.h"
#include "model/runtime/scratch.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/decode.h"
#include "model/tensor/tensor_reader.h"

#include <algorithm>
#include <cassert>
#include <fmt/format.h>

namespace tl {
namespace {

void readAsFloats(const TensorReader& codes, std::uint64_t first, std::span<float> values)
{
    if (codes.dtype() == DType::F32)
        return codes.read(first, values.size(), values.data());
    if (elementBytes(codes.dtype()) != 1) {
        std::ranges::copy(codes.readValues(first, values.size()), values.begin());
        return;
    }
    thread_local Scratch scratch;
    auto* bytes = scratch.take<std::uint8_t>(values.size());
    codes.read(first, values.size(), bytes);
    if (codes.dtype() == DType::I8)
        return simd::widenCodes(reinterpret_cast<const std::int8_t*>(bytes), values);
    if (codes.dtype() == DType::U8)
        return simd::widenCodes(bytes, values);
    std::transform(bytes, bytes + values.size(), values.begin(),
                   [levels = patternValues(codes.dtype()).data()](std::uint8_t code) { return levels[code]; });
}

using GroupList = std::vector<std::uint32_t>;

std::shared_ptr<const GroupList> readGroups(const Tensor& groups, std::uint64_t groupCount)
{
    if (groups.elementCount() > limits::auxiliaryValues)
        limits::refuse("group numbers of a quantized weight", limits::auxiliaryValues);
    auto list = std::make_shared<GroupList>();
    for (const double group : TensorReader(groups).readValues(0, groups.elementCount())) {
        if (!(group >= 0 && group < static_cast<double>(std::min<std::uint64_t>(groupCount, UINT32_MAX))))
            throw Error(fmt::format("its part '{}' names the group {}, and there are scales for {}", groups.name,
                                    displayExactNumber(group), counted(groupCount, "group")));
        list->push_back(static_cast<std::uint32_t>(group));
    }
    return list;
}

/// The scales, the zero points and the biases of a range of tiles. A kind that the weight lacks is empty.
struct LoadedFactors {
    std::uint64_t first = 0;
    std::array<std::vector<double>, 3> kinds;

    bool startsAt(std::uint64_t tile) const { return !kinds[0].empty() && first == tile; }
    simd::GroupFactors from(std::uint64_t tile) const
    {
        const auto start = [&](std::size_t kind) { return kinds[kind].empty() ? nullptr : &kinds[kind][tile - first]; };
        return {start(0), start(1), start(2)};
    }
};

class CodeScaler {
public:
    CodeScaler(const Tensor& codes, const Scaling& scaling, const CacheScope& cache)
        : m_codes(codes), m_matrix(scaling.matrix), m_tile(scaling.tile), m_grid(m_matrix.inTilesOf(m_tile))
    {
        m_factors[0].emplace(scaling.scales);
        if (scaling.zeroPoints)
            m_factors[1].emplace(*scaling.zeroPoints);
        if (scaling.biases)
            m_factors[2].emplace(*scaling.biases);

        // A reader is made for each tile of a comparison, so the groups are read and checked only once.
        const auto groupsOf = [&](const Tensor& groups, std::uint64_t groupCount) {
            return cache.get<GroupList>(
                {CacheKind::Groups}, [&] { return readGroups(groups, groupCount); },
                [](const GroupList& list) { return list.size() * sizeof(std::uint32_t); });
        };
        if (scaling.groupOfRow) {
            m_groupOfRow = groupsOf(*scaling.groupOfRow, scaling.scales.elementCount() / m_grid.columns);
        } else if (scaling.groupOfColumn) {
            m_grid.columns = scaling.scales.elementCount() / m_grid.rows;
            m_groupOfColumn = groupsOf(*scaling.groupOfColumn, m_grid.columns);
        }
    }

    void operator()(std::uint64_t first, std::size_t count, std::byte* out) const
    {
        std::span rest(reinterpret_cast<float*>(out), count);
        readAsFloats(m_codes, first, rest);
        const std::uint64_t last = first + count - 1;
        const std::uint64_t lastRow = last / m_matrix.columns;
        const bool needsWholeRows = first / m_matrix.columns != lastRow || m_groupOfColumn;
        const std::uint64_t firstColumn = needsWholeRows ? 0 : first % m_matrix.columns / m_tile.columns;
        const std::uint64_t endColumn = needsWholeRows ? m_grid.columns : last % m_matrix.columns / m_tile.columns + 1;

        LoadedFactors loaded;
        if (!m_groupOfRow)
            loaded = load(firstTileOf(first / m_matrix.columns) + firstColumn, firstTileOf(lastRow) + endColumn);
        while (!rest.empty()) {
            const std::uint64_t column = first % m_matrix.columns;
            const std::uint64_t rowTile = firstTileOf(first / m_matrix.columns);
            const std::span part = rest.first(std::min<std::uint64_t>(m_matrix.columns - column, rest.size()));
            if (m_groupOfRow && !loaded.startsAt(rowTile + firstColumn))
                loaded = load(rowTile + firstColumn, rowTile + endColumn);
            if (m_groupOfColumn)
                scaleByGroupOfColumn(part, column, loaded.from(rowTile));
            else
                simd::scaleCodes(part, m_tile.columns - column % m_tile.columns, m_tile.columns,
                                 loaded.from(rowTile + column / m_tile.columns));
            first += part.size();
            rest = rest.subspan(part.size());
        }
    }

private:
    /// `row` counts through the whole stack.
    std::uint64_t firstTileOf(std::uint64_t row) const
    {
        if (m_groupOfRow)
            return (*m_groupOfRow)[row] * m_grid.columns;
        return (row / m_matrix.rows * m_grid.rows + row % m_matrix.rows / m_tile.rows) * m_grid.columns;
    }

    LoadedFactors load(std::uint64_t first, std::uint64_t end) const
    {
        LoadedFactors loaded{first};
        for (std::size_t kind = 0; kind < m_factors.size(); ++kind) {
            if (m_factors[kind])
                loaded.kinds[kind] = m_factors[kind]->readValues(first, end - first);
        }
        return loaded;
    }

    void scaleByGroupOfColumn(std::span<float> codes, std::uint64_t column, simd::GroupFactors ofRow) const
    {
        for (float& code : codes) {
            const std::uint32_t group = (*m_groupOfColumn)[column++];
            const double zeroPoint = ofRow.zeroPoints != nullptr ? ofRow.zeroPoints[group] : 0;
            code = static_cast<float>((code - zeroPoint) * ofRow.scales[group]);
        }
    }

    TensorReader m_codes;
    MatrixSize m_matrix;
    MatrixSize m_tile;
    /// The tiles of one matrix.
    MatrixSize m_grid;
    std::array<std::optional<TensorReader>, 3> m_factors;
    std::shared_ptr<const GroupList> m_groupOfRow;
    std::shared_ptr<const GroupList> m_groupOfColumn;
};

} // namespace

MatrixSize MatrixSize::inTilesOf(MatrixSize tile) const
{
    return {divideRoundingUp(rows, tile.rows), divideRoundingUp(columns, tile.columns)};
}

Tensor scaledTensor(const Tensor& codes, Scaling scaling)
{
    assert(scaling.tile.count() != 0 && "a tile holds something");
    assert(!(scaling.groupOfColumn && (scaling.biases || scaling.groupOfRow)) && "no scheme has both");
    std::vector<SourcePtr> inputs{codes.source, scaling.scales.source};
    for (const auto* part : {&scaling.zeroPoints, &scaling.biases, &scaling.groupOfRow, &scaling.groupOfColumn}) {
        if (*part)
            inputs.push_back((*part)->source);
    }
    const auto prepare = [codes, how = std::move(scaling)](const CacheScope& cache) -> ElementFiller {
        return CodeScaler(codes, how, cache);
    };
    return computedTensor(DType::F32, codes.shape, std::move(inputs), prepare);
}

} // namespace tl
