#include "model/tensor/tiling.h"

#include "model/core/arithmetic.h"
#include "model/runtime/scheduler.h"
#include "model/runtime/scratch.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"
#include <algorithm>
#include <cassert>

namespace tl {
namespace {

/// A tile of this size stays in the cache.
constexpr std::uint64_t cachedTileElements = 1 << 17;
/// Shorter runs spend much of their time on the read call. Only a large tile gives a transposed matrix such runs.
constexpr std::uint64_t longRunElements = 4096;
constexpr std::uint64_t largestTileBytes = 16 << 20;
constexpr std::uint64_t mostDecodedElements = 1 << 19;

/// The axes along which the place in the source changes, from the one with the shortest step to that with the longest.
std::vector<std::size_t> axesByStride(const Shape& shape, const Shape& strides)
{
    std::vector<std::size_t> axes;
    for (std::size_t axis = strides.size(); axis-- > 0;) {
        if (shape[axis] > 1 && strides[axis] != 0)
            axes.push_back(axis);
    }
    std::ranges::stable_sort(axes, {}, [&](std::size_t axis) { return strides[axis]; });
    return axes;
}

void addPermutedLayouts(const Tensor& tensor, std::vector<Shape>& layouts)
{
    if (const Derivation* derivation = derivationOf(tensor)) {
        for (const Tensor& input : derivation->inputs)
            addPermutedLayouts(input, layouts);
    } else if (!std::ranges::is_sorted(axesByStride(tensor.shape, tensor.strides), std::greater<>())) {
        layouts.push_back(tensor.strides);
    }
}

std::vector<Shape> permutedLayoutsOf(std::span<const Tensor> tensors)
{
    std::vector<Shape> layouts;
    for (const Tensor& tensor : tensors) {
        assert(tensor.shape == tensors.front().shape && "a tile is the same block of each tensor");
        addPermutedLayouts(tensor, layouts);
    }
    return layouts;
}

} // namespace

bool isPermuted(const Tensor& tensor)
{
    return !permutedLayoutsOf({&tensor, 1}).empty();
}

Tensor partIn(const Tile& tile, const Tensor& tensor)
{
    if (tile.shape == tensor.shape)
        return tensor;
    if (const Derivation* derivation = derivationOf(tensor)) {
        Derivation narrowed = *derivation;
        for (Tensor& input : narrowed.inputs)
            input = partIn(tile, input);
        Tensor part = elementwiseTensor(tensor.dtype, std::move(narrowed));
        part.name = tensor.name;
        return part;
    }
    Tensor part = stridedView(tensor);
    part.shape = tile.shape;
    for (std::size_t axis = 0; axis < tile.origin.size(); ++axis)
        part.byteOffset += tile.origin[axis] * part.strides[axis] * elementBytes(part.dtype);
    return part;
}

Tiling Tiling::forCopying(std::span<const Tensor> tensors)
{
    std::size_t widest = 1;
    for (const Tensor& tensor : tensors) {
        if (derivationOf(tensor) != nullptr)
            return forDecoding(tensors);
        widest = std::max(widest, elementBytes(tensor.dtype));
    }
    return {tensors.front().shape, permutedLayoutsOf(tensors), cachedTileElements, largestTileBytes / widest};
}

Tiling Tiling::forDecoding(std::span<const Tensor> tensors)
{
    return {tensors.front().shape, permutedLayoutsOf(tensors), cachedTileElements, mostDecodedElements};
}

Tiling Tiling::inStretches(const Shape& shape, std::uint64_t mostElements)
{
    return {shape, {}, mostElements, mostElements};
}

Tiling::Tiling(Shape shape, std::vector<Shape> layouts, std::uint64_t enoughElements, std::uint64_t mostElements)
    : m_shape(std::move(shape))
{
    layouts.insert(layouts.begin(), rowMajorStrides(m_shape));
    std::vector<std::vector<std::size_t>> orders;
    orders.reserve(layouts.size());
    for (const Shape& strides : layouts)
        orders.push_back(axesByStride(m_shape, strides));

    // The tile grows from one element, always along the axis that ends the shortest run.
    m_tileShape.assign(m_shape.size(), 1);
    while (true) {
        std::optional<std::size_t> growing;
        std::uint64_t shortestRun = 0;
        for (const std::vector<std::size_t>& order : orders) {
            std::uint64_t run = 1;
            for (const std::size_t axis : order) {
                run *= m_tileShape[axis];
                if (m_tileShape[axis] == m_shape[axis])
                    continue;
                if (!growing || run < shortestRun)
                    std::tie(growing, shortestRun) = std::pair(axis, run);
                break;
            }
        }
        if (!growing)
            break;
        std::uint64_t& size = m_tileShape[*growing];
        const std::uint64_t room =
            (shortestRun < longRunElements ? mostElements : enoughElements) / (elementsOf(m_tileShape) / size);
        const std::uint64_t grown = std::min({2 * size, m_shape[*growing], room});
        if (grown <= size)
            break;
        size = grown;
    }
    for (std::size_t axis = 0; axis < m_shape.size(); ++axis) {
        m_counts.push_back(divideRoundingUp(m_shape[axis], m_tileShape[axis]));
        // Tiles of equal size leave no sliver at the end.
        if (m_counts.back() != 0)
            m_tileShape[axis] = divideRoundingUp(m_shape[axis], m_counts.back());
    }
}

std::uint64_t Tiling::count() const
{
    return elementsOf(m_counts);
}

Tile Tiling::tile(std::uint64_t number) const
{
    Tile tile{unravelIndex(number, m_counts), m_tileShape};
    for (std::size_t axis = 0; axis < m_shape.size(); ++axis) {
        tile.origin[axis] *= m_tileShape[axis];
        tile.shape[axis] = std::min(m_tileShape[axis], m_shape[axis] - tile.origin[axis]);
    }
    return tile;
}

Tile Tiling::tileHolding(std::uint64_t position) const
{
    Shape index = unravelIndex(position, m_shape);
    std::ranges::transform(index, m_tileShape, index.begin(), std::divides<>());
    return tile(ravelIndex(index, m_counts));
}

std::uint64_t Tiling::runLength(const Tile& tile) const
{
    std::uint64_t length = 1;
    for (std::size_t axis = m_shape.size(); axis-- > 0;) {
        length *= tile.shape[axis];
        if (tile.shape[axis] != m_shape[axis])
            break;
    }
    return length;
}

std::uint64_t Tiling::positionOf(const Tile& tile, std::uint64_t positionInTile) const
{
    std::uint64_t position = 0;
    std::uint64_t stride = 1;
    for (std::size_t axis = m_shape.size(); axis-- > 0; stride *= m_shape[axis]) {
        position += (tile.origin[axis] + positionInTile % tile.shape[axis]) * stride;
        positionInTile /= tile.shape[axis];
    }
    return position;
}

void copyInTiles(const Tensor& tensor, const std::stop_token& stop, const RunWriter& write)
{
    assert(!isPacked(tensor.dtype) && "runs start at whole bytes");
    const std::size_t width = elementBytes(tensor.dtype);
    const Tiling tiling = Tiling::forCopying({&tensor, 1});
    parallelFor(tiling.count(), stop, [&](std::uint64_t number) {
        const Tile tile = tiling.tile(number);
        const TensorReader reader(partIn(tile, tensor));
        thread_local Scratch scratch;
        std::byte* bytes = scratch.take(reader.size() * width);
        reader.read(0, reader.size(), bytes);
        const std::uint64_t run = tiling.runLength(tile);
        for (std::uint64_t first = 0; first < reader.size(); first += run)
            write(tiling.positionOf(tile, first) * width, {bytes + first * width, run * width});
    });
}

} // namespace tl
