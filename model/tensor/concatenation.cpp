#include "model/tensor/concatenation.h"

#include "model/runtime/scratch.h"
#include "model/tensor/computed_source.h"
#include "model/tensor/rearrange.h"
#include "model/tensor/tensor_reader.h"
#include <algorithm>
#include <cassert>

namespace tl {
namespace {

/// A part as the whole tensor sees it: a run of its elements at the same offset in every period.
struct PeriodicRuns {
    TensorReader reader;
    std::uint64_t period;
    std::uint64_t offset;
    std::uint64_t length;

    /// How many of the part's elements lie before a position of the whole.
    std::uint64_t countBefore(std::uint64_t position) const
    {
        return position / period * length + std::clamp(position % period, offset, offset + length) - offset;
    }

    /// Reads its share of a stretch of the whole at once, however short the runs are.
    void fill(std::uint64_t first, std::size_t count, std::byte* out) const
    {
        const std::size_t width = elementBytes(reader.dtype());
        const std::uint64_t begin = countBefore(first);
        const std::uint64_t end = countBefore(first + count);
        if (begin == end)
            return;
        Scratch scratch;
        std::byte* elements = scratch.take((end - begin) * width);
        reader.read(begin, end - begin, elements);
        for (std::uint64_t index = begin; index < end;) {
            const std::uint64_t run = std::min(length - index % length, end - index);
            const std::uint64_t position = index / length * period + offset + index % length;
            std::copy_n(elements + (index - begin) * width, run * width, out + (position - first) * width);
            index += run;
        }
    }
};

} // namespace

Tensor concatenatedTensor(const Shape& shape, std::size_t axis, std::uint64_t block, std::vector<PlacedTensor> parts)
{
    std::vector<SourcePtr> sources;
    for (PlacedTensor& part : parts) {
        part.tensor = stridedView(part.tensor);
        assert(part.tensor.dtype == parts.front().tensor.dtype && "bytes are copied as they are");
        sources.push_back(part.tensor.source);
    }
    const DType dtype = parts.front().tensor.dtype;
    const std::uint64_t inner = rowMajorStrides(shape)[axis];
    const std::uint64_t blocks = shape[axis] / block;
    const auto prepare = [=](const CacheScope&) -> ElementFiller {
        std::vector<PeriodicRuns> runs;
        runs.reserve(parts.size());
        for (const auto& [tensor, start] : parts)
            runs.push_back({TensorReader(tensor), block * inner, start * inner, tensor.shape[axis] / blocks * inner});
        return [runs, dtype](std::uint64_t first, std::size_t count, std::byte* out) {
            std::fill_n(out, count * elementBytes(dtype), std::byte{0});
            for (const PeriodicRuns& part : runs)
                part.fill(first, count, out);
        };
    };
    Tensor whole = computedTensor(dtype, shape, std::move(sources), prepare);
    whole.name = parts.front().tensor.name;
    whole.id = newTensorId();
    return whole;
}

} // namespace tl
