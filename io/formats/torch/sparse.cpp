#include "io/formats/torch/sparse.h"

#include "model/core/display.h"
#include "model/core/limits.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/decode.h"
#include "model/tensor/tensor_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace tl::io {
namespace {

using Layout = SparseParts::Layout;
using Positions = std::vector<std::uint64_t>;

std::uint64_t product(std::span<const std::uint64_t> sizes)
{
    return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{1}, std::multiplies<>());
}

Error inconsistent(const SparseParts& parts)
{
    return Error(fmt::format("sparse indices {} and values {} do not fit the shape {}",
                             displayList(parts.indices.shape), displayList(parts.values.shape),
                             displayList(parts.shape)));
}

std::vector<double> allValues(const Tensor& tensor)
{
    return TensorReader(tensor).readValues(0, tensor.elementCount());
}

std::uint64_t checkedIndex(double index, std::uint64_t size)
{
    if (!(index >= 0 && index < static_cast<double>(size)))
        throw Error::mismatch("sparse index", "less than " + std::to_string(size), displayNumber(index, 17));
    return static_cast<std::uint64_t>(index);
}

/// The dense position of each of the values. These are [count, dense axes…].
Positions cooPositions(const SparseParts& parts)
{
    const Shape& indexShape = parts.indices.shape;
    if (indexShape.size() != 2 || indexShape[0] > parts.shape.size())
        throw inconsistent(parts);
    const std::uint64_t sparseAxes = indexShape[0];
    const std::uint64_t count = indexShape[1];
    const std::uint64_t run = product(std::span(parts.shape).subspan(sparseAxes));
    if (parts.values.elementCount() / run != count || parts.values.elementCount() % run != 0)
        throw inconsistent(parts);
    const std::vector<double> indices = allValues(parts.indices);
    const Shape strides = rowMajorStrides(parts.shape);
    Positions positions(count * run);
    for (std::uint64_t i = 0; i < count; ++i) {
        std::uint64_t start = 0;
        for (std::uint64_t axis = 0; axis < sparseAxes; ++axis)
            start += checkedIndex(indices[axis * count + i], parts.shape[axis]) * strides[axis];
        std::iota(&positions[i * run], &positions[i * run] + run, start);
    }
    return positions;
}

/// Dense is [batch…, rows, columns, dense axes…], and the values [batch…, count, block rows and columns, dense axes…].
class CompressedLayout {
public:
    explicit CompressedLayout(const SparseParts& parts)
        : m_parts(parts), m_byRow(parts.layout == Layout::Csr || parts.layout == Layout::Bsr)
    {
        const bool blocked = parts.layout == Layout::Bsr || parts.layout == Layout::Bsc;
        const std::size_t batchAxes = parts.indices.shape.size() - 1;
        const std::span shape(parts.shape);
        if (parts.indices.shape.empty() || shape.size() < batchAxes + 2 ||
            parts.values.shape.size() != shape.size() + (blocked ? 2 : 0) - 1)
            throw inconsistent(parts);
        m_batches = product(shape.first(batchAxes));
        m_rows = shape[batchAxes];
        m_columns = shape[batchAxes + 1];
        m_run = product(shape.subspan(batchAxes + 2));
        m_count = parts.indices.shape.back();
        m_blockRows = blocked ? parts.values.shape[batchAxes + 1] : 1;
        m_blockColumns = blocked ? parts.values.shape[batchAxes + 2] : 1;
        if (m_rows % m_blockRows != 0 || m_columns % m_blockColumns != 0 ||
            parts.indices.elementCount() != m_batches * m_count ||
            parts.compressedIndices.elementCount() != m_batches * (lines(m_byRow) + 1))
            throw inconsistent(parts);
    }

    Positions positions() const
    {
        const std::vector<double> starts = allValues(m_parts.compressedIndices);
        const std::vector<double> indices = allValues(m_parts.indices);
        Positions positions;
        for (std::uint64_t batch = 0; batch < m_batches; ++batch) {
            const auto batchStarts = std::span(starts).subspan(batch * (lines(m_byRow) + 1), lines(m_byRow) + 1);
            if (batchStarts.front() != 0 || batchStarts.back() != static_cast<double>(m_count) ||
                !std::ranges::is_sorted(batchStarts))
                throw Error("the compressed sparse indices do not ascend from 0 to the number of values");
            for (std::uint64_t i = 0, line = 0; i < m_count; ++i) {
                while (batchStarts[line + 1] <= static_cast<double>(i))
                    ++line;
                const std::uint64_t across = checkedIndex(indices[batch * m_count + i], lines(!m_byRow));
                addBlock(batch, m_byRow ? line : across, m_byRow ? across : line, positions);
            }
        }
        if (positions.size() != m_parts.values.elementCount())
            throw inconsistent(m_parts);
        return positions;
    }

private:
    std::uint64_t lines(bool rows) const { return rows ? m_rows / m_blockRows : m_columns / m_blockColumns; }

    void addBlock(std::uint64_t batch, std::uint64_t blockRow, std::uint64_t blockColumn, Positions& positions) const
    {
        if (positions.size() + m_blockRows * m_blockColumns * m_run > m_parts.values.elementCount())
            throw inconsistent(m_parts);
        for (std::uint64_t row = blockRow * m_blockRows; row < (blockRow + 1) * m_blockRows; ++row) {
            const std::uint64_t start = ((batch * m_rows + row) * m_columns + blockColumn * m_blockColumns) * m_run;
            for (std::uint64_t i = 0; i < m_blockColumns * m_run; ++i)
                positions.push_back(start + i);
        }
    }

    const SparseParts& m_parts;
    bool m_byRow;
    std::uint64_t m_batches;
    std::uint64_t m_rows;
    std::uint64_t m_columns;
    std::uint64_t m_run;
    std::uint64_t m_count;
    std::uint64_t m_blockRows;
    std::uint64_t m_blockColumns;
};

/// Values given twice for one position add up, in their own dtype.
void addElement(DType dtype, std::byte* sum, const std::byte* term)
{
    if (isInteger(dtype)) {
        std::uint64_t a = 0;
        std::uint64_t b = 0;
        std::memcpy(&a, sum, elementBytes(dtype));
        std::memcpy(&b, term, elementBytes(dtype));
        a = dtype == DType::Bool ? a | b : a + b;
        std::memcpy(sum, &a, elementBytes(dtype));
        return;
    }
    const DType component = componentType(dtype);
    for (std::size_t offset = 0; offset < elementBytes(dtype); offset += elementBytes(component)) {
        double a = 0;
        double b = 0;
        decode(component, sum + offset, 1, &a);
        decode(component, term + offset, 1, &b);
        encode(component, std::array{a + b}, sum + offset);
    }
}

/// The values by ascending dense position, one to a position.
struct SparseIndex {
    explicit SparseIndex(const SparseParts& parts) : width(elementBytes(parts.values.dtype))
    {
        if (parts.values.elementCount() == 0 || product(parts.shape) == 0)
            return;
        const Positions given = parts.layout == Layout::Coo ? cooPositions(parts) : CompressedLayout(parts).positions();
        std::vector<std::byte> values(given.size() * width);
        TensorReader(parts.values).read(0, given.size(), values.data());
        std::vector<std::uint32_t> order(given.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return given[i]; });
        positions.reserve(given.size());
        elements.reserve(values.size());
        for (const std::size_t i : order) {
            const std::byte* value = &values[i * width];
            if (!positions.empty() && positions.back() == given[i]) {
                addElement(parts.values.dtype, &elements[elements.size() - width], value);
            } else {
                positions.push_back(given[i]);
                elements.insert(elements.end(), value, value + width);
            }
        }
    }

    void fillDense(std::uint64_t first, std::size_t count, std::byte* out) const
    {
        std::fill_n(out, count * width, std::byte{});
        auto i = static_cast<std::size_t>(std::ranges::lower_bound(positions, first) - positions.begin());
        for (; i < positions.size() && positions[i] < first + count; ++i)
            std::copy_n(&elements[i * width], width, out + (positions[i] - first) * width);
    }

    /// The values side by side, and zeros after them.
    void fillStored(std::uint64_t first, std::size_t count, std::byte* out) const
    {
        std::fill_n(out, count * width, std::byte{});
        if (first < positions.size())
            std::copy_n(&elements[first * width], std::min<std::uint64_t>(count, positions.size() - first) * width,
                        out);
    }

    std::size_t width;
    Positions positions;
    std::vector<std::byte> elements;
};

using Fill = void (SparseIndex::*)(std::uint64_t, std::size_t, std::byte*) const;

Tensor viewOf(const std::shared_ptr<const SparseParts>& parts, Shape shape, Fill fill)
{
    std::vector<SourcePtr> inputs{parts->values.source, parts->indices.source, parts->compressedIndices.source};
    return computedTensor(parts->values.dtype, std::move(shape), std::move(inputs),
                          [parts, fill](const CacheScope& cache) -> ElementFiller {
                              const auto index = cache.get<SparseIndex>(
                                  {CacheKind::SparseIndex}, [&] { return std::make_shared<SparseIndex>(*parts); },
                                  [](const SparseIndex& made) {
                                      return made.positions.size() * sizeof(std::uint64_t) + made.elements.size();
                                  });
                              return std::bind_front(fill, index);
                          });
}

} // namespace

Tensor densified(const SparseParts& parts)
{
    if (!isInteger(parts.indices.dtype) || (parts.layout != Layout::Coo && !isInteger(parts.compressedIndices.dtype)) ||
        isPacked(parts.values.dtype))
        throw Error("the parts of a sparse tensor have the wrong dtypes");
    if (parts.values.elementCount() > limits::auxiliaryValues)
        limits::refuse("stored values in a sparse tensor", limits::auxiliaryValues);
    if (std::max(parts.indices.elementCount(), parts.compressedIndices.elementCount()) > 2 * limits::auxiliaryValues)
        limits::refuse("indices in a sparse tensor", 2 * limits::auxiliaryValues);

    const auto shared = std::make_shared<const SparseParts>(parts);
    Tensor tensor = viewOf(shared, parts.shape, &SparseIndex::fillDense);
    const std::uint64_t stored = std::min(parts.values.elementCount(), tensor.elementCount());
    tensor.storedValues = std::make_shared<Tensor>(viewOf(shared, {stored}, &SparseIndex::fillStored));
    constexpr std::array<std::string_view, 5> names{"COO", "CSR", "CSC", "BSR", "BSC"};
    tensor.storageNote = fmt::format("sparse {} with {}", names[static_cast<std::size_t>(parts.layout)],
                                     counted(stored, "stored value"));
    return tensor;
}

} // namespace tl::io
