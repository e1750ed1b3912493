#include "model/tensor/strided_gather.h"

#include "model/runtime/scratch.h"

#include <algorithm>
#include <ranges>

namespace tl {
namespace {

using Axis = BoxAxis;

constexpr std::uint64_t stagedBytes = 256 << 10;
/// About what a read call costs, as bytes copied. A gap that is shorter is read along with what it separates.
constexpr std::uint64_t readOverheadBytes = 2048;
/// Shorter runs in the target would have each of its cache lines fetched many times over.
constexpr std::uint64_t shortestTargetRun = 32;

/// Reads boxes of elements by halving them until each is one read, or one block that fits the cache.
class BoxReader {
public:
    BoxReader(const ByteReader& bytes, std::size_t elementBytes) : m_bytes(bytes), m_elementBytes(elementBytes) {}

    void read(std::span<Axis> box, std::uint64_t offset, std::byte* target)
    {
        const std::uint64_t useful = elementsIn(box) * m_elementBytes;
        const std::uint64_t span = spanBytes(box);
        if (isOneRun(box)) {
            m_bytes.readUnconfirmed(offset, {target, useful});
        } else if (span <= stagedBytes && widestGap(box) < readOverheadBytes) {
            std::byte* staged = m_span.take(span);
            m_bytes.readUnconfirmed(offset, {staged, span});
            copyBox(box, m_elementBytes, staged, target);
        } else if (useful <= stagedBytes && !isInSourceOrder(box)) {
            readTransposed(box, offset, target);
        } else {
            readHalves(box, offset, target);
        }
    }

private:
    /// The longest stretch within the box's span of the source that holds none of its elements.
    std::uint64_t widestGap(std::span<const Axis> box) const
    {
        std::uint64_t widest = 0;
        for (const Axis& axis : box) {
            std::uint64_t covered = m_elementBytes;
            for (const Axis& inner : box)
                covered += inner.sourceStep < axis.sourceStep ? (inner.size - 1) * inner.sourceStep : 0;
            if (axis.size > 1 && axis.sourceStep > covered)
                widest = std::max(widest, axis.sourceStep - covered);
        }
        return widest;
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
        auto longAxes = box | std::views::filter([](const Axis& axis) { return axis.size > 1; });
        return std::ranges::is_sorted(longAxes, std::greater<>(), &Axis::sourceStep);
    }

    /// The axis with the longest step in the source, but if possible not one that the target's runs need.
    Axis& axisToHalve(std::span<Axis> box) const
    {
        const bool isReordered = !isInSourceOrder(box);
        return *std::ranges::max_element(box, {}, [&](const Axis& axis) {
            const bool keepsRuns = axis.size / 2 * axis.targetStep >= shortestTargetRun * m_elementBytes;
            return std::tuple(axis.size > 1, keepsRuns || !isReordered, axis.sourceStep);
        });
    }

    void readHalves(std::span<Axis> box, std::uint64_t offset, std::byte* target)
    {
        Axis& halved = axisToHalve(box);
        const std::uint64_t size = halved.size;
        const std::uint64_t half = size / 2;
        halved.size = half;
        read(box, offset, target);
        halved.size = size - half;
        read(box, offset + half * halved.sourceStep, target + half * halved.targetStep);
        halved.size = size;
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
        std::byte* packed = m_packed.take(elementsIn(box) * m_elementBytes);
        read(packing, offset, packed);
        std::ranges::sort(unpacking, std::greater<>(), &Axis::targetStep);
        copyBox(unpacking, m_elementBytes, packed, target);
    }

    const ByteReader& m_bytes;
    std::size_t m_elementBytes;
    Scratch m_span;
    Scratch m_packed;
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
    bytes.requireUnchanged();
}

} // namespace tl
