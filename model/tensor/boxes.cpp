#include "model/tensor/boxes.h"

#include "model/runtime/scratch.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/tensor_reader.h"

#include <algorithm>
#include <cassert>
#include <set>

namespace tl {
namespace {

/// A box as the whole tensor sees it: runs of elements, which are all of one length.
class BoxRuns {
public:
    BoxRuns(PlacedBox box, const Shape& whole)
        : m_box(std::move(box)), m_wholeStrides(rowMajorStrides(whole)), m_boxStrides(rowMajorStrides(m_box.shape))
    {
        for (std::size_t axis = whole.size(); axis-- > 0;) {
            m_runLength *= m_box.shape[axis];
            if (m_box.shape[axis] != whole[axis])
                break;
        }
    }

    const Tensor& values() const { return m_box.values; }

    /// How many of the box's elements lie before a position of the whole.
    std::uint64_t countBefore(std::uint64_t position) const
    {
        std::uint64_t count = 0;
        for (std::size_t axis = 0; axis < m_boxStrides.size(); position %= m_wholeStrides[axis++]) {
            const std::uint64_t index = position / m_wholeStrides[axis];
            if (index < m_box.origin[axis])
                return count;
            if (index - m_box.origin[axis] >= m_box.shape[axis])
                return count + m_box.shape[axis] * m_boxStrides[axis];
            count += (index - m_box.origin[axis]) * m_boxStrides[axis];
        }
        // Only the end of a scalar is left over.
        return count + position;
    }

    /// Reads its elements from `begin` to `end` at once, however short the runs are. `out` holds the whole tensor from
    /// position `first` on.
    void copy(const TensorReader& reader, std::uint64_t begin, std::uint64_t end, std::uint64_t first,
              std::byte* out) const
    {
        const std::size_t width = elementBytes(reader.dtype());
        if (begin / m_runLength == (end - 1) / m_runLength)
            return reader.read(begin, end - begin, out + (positionOf(begin) - first) * width);
        Scratch scratch;
        std::byte* elements = scratch.take((end - begin) * width);
        reader.read(begin, end - begin, elements);
        for (std::uint64_t index = begin; index < end;) {
            const std::uint64_t run = std::min(m_runLength - index % m_runLength, end - index);
            std::copy_n(elements + (index - begin) * width, run * width, out + (positionOf(index) - first) * width);
            index += run;
        }
    }

private:
    std::uint64_t positionOf(std::uint64_t element) const
    {
        std::uint64_t position = 0;
        for (std::size_t axis = 0; axis < m_boxStrides.size(); element %= m_boxStrides[axis++])
            position += (m_box.origin[axis] + element / m_boxStrides[axis]) * m_wholeStrides[axis];
        return position;
    }

    PlacedBox m_box;
    Shape m_wholeStrides;
    Shape m_boxStrides;
    std::uint64_t m_runLength = 1;
};

/// `gapWidth` is the size of an element if some are in no box, and otherwise 0.
ElementFiller fillerOfBoxes(const std::shared_ptr<const std::vector<BoxRuns>>& boxes, std::size_t gapWidth)
{
    // A reader holds a file open, so those of a thousand ranks are made anew for each read.
    constexpr std::size_t mostReadersKept = 16;
    std::vector<TensorReader> readers;
    for (std::size_t i = 0; boxes->size() <= mostReadersKept && i < boxes->size(); ++i)
        readers.emplace_back((*boxes)[i].values());
    return [boxes, readers, gapWidth](std::uint64_t first, std::size_t count, std::byte* out) {
        std::fill_n(out, count * gapWidth, std::byte{0});
        for (std::size_t i = 0; i < boxes->size(); ++i) {
            const BoxRuns& box = (*boxes)[i];
            const std::uint64_t begin = box.countBefore(first);
            const std::uint64_t end = box.countBefore(first + count);
            if (begin != end && readers.empty())
                box.copy(TensorReader(box.values()), begin, end, first, out);
            else if (begin != end)
                box.copy(readers[i], begin, end, first, out);
        }
    };
}

bool shareAnElement(const PlacedBox& one, const PlacedBox& other)
{
    for (std::size_t axis = 0; axis < one.shape.size(); ++axis) {
        if (one.origin[axis] >= other.origin[axis] + other.shape[axis] ||
            other.origin[axis] >= one.origin[axis] + one.shape[axis])
            return false;
    }
    return true;
}

std::size_t axisWithMostCuts(const std::vector<PlacedBox>& boxes)
{
    const auto cutsAlong = [&](std::size_t axis) {
        std::set<std::uint64_t> starts;
        for (const PlacedBox& box : boxes)
            starts.insert(box.origin[axis]);
        return starts.size();
    };
    return std::ranges::max(axesInOrder(boxes.front().shape.size()), {}, cutsAlong);
}

} // namespace

bool liesWithin(const PlacedBox& box, const Shape& whole)
{
    if (box.origin.size() != whole.size() || box.shape.size() != whole.size())
        return false;
    return std::ranges::all_of(axesInOrder(whole.size()), [&](std::size_t axis) {
        return box.origin[axis] <= whole[axis] && box.shape[axis] <= whole[axis] - box.origin[axis];
    });
}

bool anyOverlap(const std::vector<PlacedBox>& boxes)
{
    if (boxes.size() < 2 || boxes.front().shape.empty())
        return boxes.size() > 1;
    // In the order of one axis, a box can only meet those that begin before it ends.
    const std::size_t axis = axisWithMostCuts(boxes);
    std::vector<const PlacedBox*> sorted;
    sorted.reserve(boxes.size());
    for (const PlacedBox& box : boxes)
        sorted.push_back(&box);
    std::ranges::sort(sorted, {}, [axis](const PlacedBox* box) { return box->origin[axis]; });
    for (auto box = sorted.begin(); box != sorted.end(); ++box) {
        const std::uint64_t end = (*box)->origin[axis] + (*box)->shape[axis];
        for (auto later = box + 1; later != sorted.end() && (*later)->origin[axis] < end; ++later) {
            if (shareAnElement(**box, **later))
                return true;
        }
    }
    return false;
}

Tensor tensorOfBoxes(const Shape& shape, std::vector<PlacedBox> boxes)
{
    const DType dtype = boxes.front().values.dtype;
    std::vector<SourcePtr> sources;
    std::vector<BoxRuns> runs;
    std::uint64_t covered = 0;
    for (PlacedBox& box : boxes) {
        assert(box.values.dtype == dtype && "bytes are copied as they are");
        assert(liesWithin(box, shape) && box.values.elementCount() == elementsOf(box.shape));
        sources.push_back(box.values.source);
        covered += elementsOf(box.shape);
        if (elementsOf(box.shape) != 0)
            runs.emplace_back(std::move(box), shape);
    }
    const std::size_t gapWidth = covered != elementsOf(shape) ? elementBytes(dtype) : 0;
    const auto shared = std::make_shared<const std::vector<BoxRuns>>(std::move(runs));
    return computedTensor(dtype, shape, std::move(sources),
                          [shared, gapWidth](const CacheScope&) { return fillerOfBoxes(shared, gapWidth); });
}

} // namespace tl
