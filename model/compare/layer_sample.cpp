#include "model/compare/layer_sample.h"

#include "model/compare/paired_values.h"
#include "model/tensor/decode.h"

namespace tl {
namespace {

/// Where the last row that the mask keeps ends. It gives up after some rows, since each costs a read.
std::uint64_t endOfKeptRows(const Tensor& masked, std::uint64_t width)
{
    constexpr std::uint64_t mostRowsTried = 4096;
    const SideReader reader(masked);
    std::uint64_t end = reader.size();
    for (std::uint64_t tried = 0; tried < mostRowsTried && end > width; ++tried, end -= width) {
        if (!std::isnan(reader.readValues(end - 1, 1).front()))
            break;
    }
    return end;
}

} // namespace

DType workingDType(const TensorPair& pair, WhichSide side)
{
    const DType stored = (side == WhichSide::A ? pair.a : pair.b)->dtype;
    const ValueGrain& grain = side == WhichSide::A ? pair.metrics.value().grainA : pair.metrics.value().grainB;
    if (isNarrow(stored) || !grain.votes || !(grain.fitsBf16 || grain.fitsF16))
        return stored;
    return grain.fitsBf16 ? DType::BF16 : DType::F16;
}

LayerSample::LayerSample(const Comparison& comparison, const TensorPair& output, std::vector<const TensorPair*> inputs)
    : m_comparison(comparison),
      m_output(output),
      m_inputs(std::move(inputs)),
      m_width(rowLengthOf(output.comparedShape())),
      m_end(comparison.masks(output) ? endOfKeptRows(alignedSides(comparison, output).a, m_width)
                                     : elementsOf(output.comparedShape()))
{
}

std::vector<double> LayerSample::output(WhichSide side, std::size_t count) const
{
    return read(m_output, side, count);
}

std::vector<double> LayerSample::input(WhichSide side, std::size_t count) const
{
    std::vector<double> sum;
    for (const TensorPair* term : m_inputs) {
        const bool isOfA = side == WhichSide::A;
        const bool isFollowed = (isOfA ? term->a : term->b)->isFollowed;
        std::vector<double> values = read(*term, isFollowed == isOfA ? WhichSide::B : WhichSide::A, count);
        if (isFollowed)
            roundAll(workingDType(*term, side), values);
        for (std::size_t i = 0; i < sum.size(); ++i)
            values[i] += sum[i];
        sum = std::move(values);
    }
    return sum;
}

std::vector<double> LayerSample::read(const TensorPair& pair, WhichSide side, std::size_t count) const
{
    const AlignedPair sides = alignedSides(m_comparison, pair);
    return SideReader(side == WhichSide::A ? sides.a : sides.b).readValues(m_end - count, count);
}

} // namespace tl
