#include "model/tensor/strided_gather.h"

#include "model/runtime/scratch.h"

#include <algorithm>
#include <cstring>

namespace tl {
namespace {

using Axis = StridedGather::Axis;

constexpr std::uint64_t tileBytes = 128 << 10;
/// About what a read call costs, as bytes copied.
constexpr std::uint64_t readOverheadBytes = 4096;

template <std::size_t Bytes>
void copyRun(const Axis& axis, const std::byte* source, std::byte* target)
{
    for (std::uint64_t i = 0; i < axis.size; ++i)
        std::memcpy(target + i * axis.targetStep, source + i * axis.sourceStep, Bytes);
}

void copyBox(std::span<const Axis> box, std::size_t elementBytes, const std::byte* source, std::byte* target)
{
    const Axis& axis = box.front();
    if (box.size() > 1) {
        for (std::uint64_t i = 0; i < axis.size; ++i)
            copyBox(box.subspan(1), elementBytes, source + i * axis.sourceStep, target + i * axis.targetStep);
        return;
    }
    switch (elementBytes) {
    case 1:
        return copyRun<1>(axis, source, target);
    case 2:
        return copyRun<2>(axis, source, target);
    case 4:
        return copyRun<4>(axis, source, target);
    case 8:
        return copyRun<8>(axis, source, target);
    default:
        return copyRun<16>(axis, source, target);
    }
}

/// Reads boxes of elements by halving them until each is one read, or one tile that fits the cache.
class BoxReader {
public:
    BoxReader(const ByteReader& bytes, std::size_t elementBytes) : m_bytes(bytes), m_elementBytes(elementBytes) {}

    void read(std::span<Axis> box, std::uint64_t offset, std::byte* target)
    {
        const std::uint64_t useful = usefulBytes(box);
        const std::uint64_t span = spanBytes(box);
        if (isOneRun(box)) {
            m_bytes.read(offset, {target, useful});
        } else if (span <= tileBytes && span <= 8 * useful + readOverheadBytes) {
            std::byte* staged = m_span.take(tileBytes);
            m_bytes.read(offset, {staged, span});
            copyBox(box, m_elementBytes, staged, target);
        } else if (useful <= tileBytes && !isInSourceOrder(box)) {
            readTransposed(box, offset, target);
        } else {
            readHalves(box, offset, target);
        }
    }

private:
    std::uint64_t usefulBytes(std::span<const Axis> box) const
    {
        std::uint64_t bytes = m_elementBytes;
        for (const Axis& axis : box)
            bytes *= axis.size;
        return bytes;
    }

    std::uint64_t spanBytes(std::span<const Axis> box) const
    {
        std::uint64_t bytes = m_elementBytes;
        for (const Axis& axis : box)
            bytes += (axis.size - 1) * axis.sourceStep;
        return bytes;
    }

    bool isOneRun(std::span<const Axis> box) const
    {
        std::uint64_t step = m_elementBytes;
        for (auto axis = box.rbegin(); axis != box.rend(); step *= axis->size, ++axis) {
            if (axis->size > 1 && (axis->sourceStep != step || axis->targetStep != step))
                return false;
        }
        return true;
    }

    static bool isInSourceOrder(std::span<const Axis> box)
    {
        return std::ranges::is_sorted(box, std::greater<>(), &Axis::sourceStep);
    }

    void readHalves(std::span<Axis> box, std::uint64_t offset, std::byte* target)
    {
        Axis& widest =
            *std::ranges::max_element(box, {}, [](const Axis& axis) { return axis.size > 1 ? axis.sourceStep : 0; });
        const std::uint64_t size = widest.size;
        const std::uint64_t half = size / 2;
        widest.size = half;
        read(box, offset, target);
        widest.size = size - half;
        read(box, offset + half * widest.sourceStep, target + half * widest.targetStep);
        widest.size = size;
    }

    /// Packs the box in the order of the source, then rearranges it in memory.
    void readTransposed(std::span<const Axis> box, std::uint64_t offset, std::byte* target)
    {
        std::vector<Axis> packing(box.begin(), box.end());
        std::ranges::sort(packing, std::greater<>(), &Axis::sourceStep);
        std::vector<Axis> unpacking = packing;
        std::uint64_t step = m_elementBytes;
        for (std::size_t i = packing.size(); i-- > 0; step *= packing[i].size)
            packing[i].targetStep = unpacking[i].sourceStep = step;
        std::byte* tile = m_tile.take(tileBytes);
        read(packing, offset, tile);
        std::ranges::sort(unpacking, std::greater<>(), &Axis::targetStep);
        copyBox(unpacking, m_elementBytes, tile, target);
    }

    const ByteReader& m_bytes;
    std::size_t m_elementBytes;
    Scratch m_span;
    Scratch m_tile;
};

} // namespace

StridedGather::StridedGather(std::span<const std::uint64_t> shape, std::span<const std::uint64_t> strides,
                             std::size_t elementBytes)
    : m_elementBytes(elementBytes)
{
    std::uint64_t targetStep = elementBytes;
    for (std::size_t i = shape.size(); i-- > 0; targetStep *= shape[i]) {
        if (shape[i] == 1)
            continue;
        const std::uint64_t sourceStep = strides[i] * elementBytes;
        if (!m_axes.empty() && sourceStep == m_axes.back().sourceStep * m_axes.back().size)
            m_axes.back().size *= shape[i];
        else
            m_axes.push_back({shape[i], sourceStep, targetStep});
    }
    if (m_axes.empty())
        m_axes.push_back({1, elementBytes, elementBytes});
    std::ranges::reverse(m_axes);
}

void StridedGather::read(const ByteReader& bytes, std::uint64_t origin, std::uint64_t first, std::size_t count,
                         std::byte* out) const
{
    BoxReader reader(bytes, m_elementBytes);
    std::uint64_t position = first * m_elementBytes;
    const std::uint64_t end = position + count * m_elementBytes;
    while (position < end) {
        // The largest box that starts here: part of one axis, and all of those after it.
        std::uint64_t offset = origin;
        for (auto axis = m_axes.begin();; ++axis) {
            const std::uint64_t index = position / axis->targetStep % axis->size;
            offset += index * axis->sourceStep;
            if (position % axis->targetStep != 0 || end - position < axis->targetStep)
                continue;
            std::vector<Axis> box(axis, m_axes.end());
            box.front().size = std::min(axis->size - index, (end - position) / axis->targetStep);
            reader.read(box, offset, out);
            position += box.front().size * axis->targetStep;
            out += box.front().size * axis->targetStep;
            break;
        }
    }
}

} // namespace tl
